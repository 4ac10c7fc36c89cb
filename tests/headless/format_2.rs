//! The second format of scenes, which adds the types under `tumble`.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::{
    joints::saving::spawn_machine,
    scenes::{self, load, named, save},
    support::{scenery::*, *},
};

/// The file is never edited: every later version must load it as it is.
pub const FIXTURE: &str = include_str!("../data/format_2.scn.ron");

/// The world that the fixture was saved from.
fn every_new_component() -> Sim {
    let mut sim = scenes::sim();
    spawn_machine(&mut sim);
    let [rubber, ice] = [1, 2].map(SurfaceMaterial);
    sim.insert_resource(
        MaterialPairs::default().with_friction(rubber, ice, 0.4).with_restitution(ice, ice, 0.1),
    );
    let terrain = Heightfield::new(Vec2::splat(20.0), 2, vec![0.0; 4]);
    let rules = (
        FrictionCombine(CoefficientCombine::Min),
        RestitutionCombine(CoefficientCombine::Multiply),
    );
    sim.spawn((
        fixture(terrain, Transform::from_xyz(30.0, 0.0, 0.0)),
        Conveyor(Vec3::X),
        OneWay::default(),
        ice,
        rules,
    ));
    sim.spawn((
        block(1.0, Vec3::ONE),
        Collider,
        rubber,
        Name::new("parcel"),
        Transform::from_xyz(30.0, 0.5, 5.0),
    ));
    sim.spawn((wall(vec3(50.0, -1.0, -1.0), vec3(52.0, 0.0, 1.0)), Name::new("shelf")));
    sim.spawn((
        block(1.0, Vec3::ONE),
        Collider,
        Name::new("sleeper"),
        Transform::from_xyz(51.0, 0.5, 0.0),
    ));
    let lift = (VelocityFromTransform::default(), Collider, Shape::default(), Bumper(2.0));
    sim.spawn((lift, Transform::from_xyz(60.0, 0.0, 0.0)));
    sim.spawn((FillHoles, ConvexDecomposition::new(32, 0.1), ConvexHulls::default()));
    sim.spawn((PointGravity::at_surface(1.0, 2.0), Transform::from_xyz(0.0, 1e4, 0.0)));
    sim.spawn((block(1.0, Vec3::ONE), Draining::default(), Transform::from_xyz(90.0, 0.0, 0.0)));
    let walker = sim.spawn((
        (
            CharacterController::default().with_step_height(0.2),
            WalkVelocity(Vec3::X * 2.0),
            Crouch,
            Name::new("walker"),
        ),
        (Shape::from(Capsule3d::new(0.3, 1.2)), Transform::from_xyz(22.0, 0.9, 0.0)),
    ));
    sim.seconds(1.5);
    sim.insert(walker, Jump(G));
    sim
}

#[test]
fn the_fixture_and_a_fresh_save_both_run_on() {
    for text in [FIXTURE, &save(&mut every_new_component())] {
        let (mut sim, _) = load(text);
        let [axle, rack, rope, parcel, walker, sleeper] =
            ["axle", "rack", "rope", "parcel", "walker", "sleeper"]
                .map(|name| named(&mut sim, name));
        let before = (sim.get::<HingeAngle>(axle).0, sim.position(rack).x, sim.position(walker));
        for _ in 0..64 {
            sim.ticks(1);
            assert!(sim.has::<Sleeping>(sleeper));
        }
        assert_close(sim.get::<HingeAngle>(axle).0, before.0 + 5.0, 1e-5);
        assert_close(sim.position(rack).x, before.1 + 1.0, 1e-5);
        assert!(sim.has::<Broken>(rope) && sim.has::<Crouching>(walker));
        assert_near(sim.velocity(parcel), Vec3::X, 1e-3);
        assert_near(sim.position(walker) - before.2, vec3(3.0, G / 2.0, 0.0), 0.01);
        assert_eq!(sim.world_mut().query::<&Fault>().iter(sim.world()).count(), 0);
    }
}
