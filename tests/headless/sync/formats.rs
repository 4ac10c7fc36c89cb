//! Scenes of every format open, and run on.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::{
    joints::{saving::spawn_machine, wheels::Model},
    support::{scenery::*, *},
    sync::scenes::{self, load, named, save},
};

// These files are never edited: every later version must load them as they are.
const FORMAT_1: &str = include_str!("../../data/format_1.scn.ron");
const FORMAT_1_VIEW: &str = include_str!("../../data/format_1_view.scn.ron");
pub const FORMAT_2: &str = include_str!("../../data/format_2.scn.ron");
const FORMAT_3: &str = include_str!("../../data/format_3.scn.ron");
const FORMAT_3_WHEELS: &str = include_str!("../../data/format_3_wheels.scn.ron");
const FORMAT_3_FLUIDS: &str = include_str!("../../data/format_3_fluids.scn.ron");

/// The world that the third was saved from. The second has all of it but the far body, the weightless one and the yard.
fn every_new_component() -> Sim {
    let mut sim = scenes::sim();
    spawn_machine(&mut sim);
    let slide = sim
        .world_mut()
        .query_filtered::<Entity, With<PrismaticJoint>>()
        .single(sim.world())
        .unwrap();
    sim.insert(slide, (SlidePosition::default(), SlideSpeed::default()));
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
    let model = sim.spawn((FillHoles, ConvexDecomposition::new(32, 0.1), ConvexHulls::default()));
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
    let far = WorldPosition(bevy::math::DVec3::new(1e6 + 0.01, 0.0, 0.0));
    sim.spawn((block(1.0, Vec3::ONE), GravityScale(0.0), far, Name::new("far")));
    spawn_yard(&mut sim);
    sim.seconds(1.25);
    sim.spawn((
        block(1.0, Vec3::ONE),
        Collider,
        GravityScale(0.0),
        Transform::from_xyz(70.0, 0.0, 0.0),
    ));
    sim.seconds(0.25);
    sim.insert(walker, Jump(G));
    sim.insert(model, (WaitingForAssets, DropThrough, Grab::new(walker, 0.0)));
    sim
}

/// A hull that has fallen through a lid that it ignores and through a hole, onto bare triangles.
fn spawn_yard(sim: &mut Sim) {
    let at = |y: f32| Transform::from_xyz(120.0, y, 0.0);
    let corners = [vec3(-3.0, 0.0, -3.0), vec3(0.0, 0.0, 3.0), vec3(3.0, 0.0, -3.0)];
    let ice = TriangleMaterials::new([TriangleMaterial::default().with_friction(0.1)], [0]);
    sim.spawn((fixture(TriangleMesh::new(corners, [[0, 1, 2]]), at(0.0)), ice));
    let mut roof = Heightfield::new(Vec2::splat(6.0), 4, vec![0.0; 16]);
    roof.set_hole(UVec2::ONE, true);
    sim.spawn(fixture(roof, at(0.3)));
    let lid = sim.spawn(fixture(Cuboid::new(4.0, 0.1, 4.0), at(0.2)));
    sim.spawn((fixture(Sphere::new(0.1), at(5.0)), Sensor, DetectsSensors));
    let hull =
        Shape::from(ConvexHull::new([Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|it| it / 2.0)));
    sim.spawn((
        RigidBody,
        Collider,
        hull,
        IgnoreCollisions::new([lid]),
        Name::new("hull"),
        at(0.4),
    ));
}

#[test]
fn the_third_format_keeps_bare_shapes_holes_and_what_is_ignored() {
    let (mut sim, _) = load(FORMAT_3);
    let hull = named(&mut sim, "hull");
    sim.edit::<Transform>(hull).translation.y = 0.5;
    sim.seconds(1.5);
    assert_near(sim.position(hull), Vec3::X * 120.0, 0.01);
}

#[test]
fn the_later_formats_and_a_fresh_save_all_run_on() {
    for text in [FORMAT_2, FORMAT_3, &save(&mut every_new_component())] {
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

/// The world that the wheels were saved from: a car half way through steering.
fn driving() -> Sim {
    let mut sim = scenes::sim();
    sim.spawn(fixture(InfinitePlane3d::default(), default()));
    let car = Model::default().spawn(&mut sim, default(), 3.5);
    sim.insert(car.chassis, Name::new("car"));
    sim.spawn(Differential::new(car.joints[2], car.joints[3]).with_motor(Motor::speed(10.0, 1e3)));
    sim.spawn(AntiRollBar::new(car.joints[0], car.joints[1], 2e4));
    car.steer(&mut sim, 0.13);
    sim.ticks(1);
    sim
}

#[test]
fn a_saved_car_drives_on_round_its_bend() {
    for text in [FORMAT_3_WHEELS, &save(&mut driving())] {
        let (mut sim, _) = load(text);
        sim.seconds(2.0);
        let car = named(&mut sim, "car");
        assert_close(sim.spin(car).y, 3.5 * 0.13 / 2.6, 0.02);
    }
}

/// The world that the fluids were saved from: a raft on a river, and a ball and a wing in the air above it.
fn afloat() -> Sim {
    let mut sim = scenes::sim();
    sim.spawn(Fluid::new(1.0).with_velocity(Vec3::X));
    sim.spawn((Fluid::WATER.with_velocity(Vec3::X), Shape::from(InfinitePlane3d::default())));
    let hull = (Displacement(Cuboid::new(2.0, 1.0, 2.0).into()), Buoyancy::default());
    sim.spawn((block(1000.0, Vec3::ONE), hull, LinearVelocity(Vec3::X), Name::new("raft")));
    let high = Transform::from_xyz(0.0, 1e3, 0.0);
    let ball = (RigidBody, Shape::from(Sphere::new(0.1)), Mass(0.1), Name::new("ball"));
    sim.spawn((ball, DragCoefficient(2.0), MagnusCoefficient(0.2), LinearVelocity(Vec3::X), high));
    sim.spawn((block(1.0, vec3(2.0, 0.01, 0.3)), Wing::default(), high));
    sim.ticks(1);
    sim
}

#[test]
fn a_saved_raft_floats_and_a_saved_ball_falls_at_its_terminal_speed() {
    for text in [FORMAT_3_FLUIDS, &save(&mut afloat())] {
        let (mut sim, _) = load(text);
        sim.seconds(20.0);
        let [raft, ball] = ["raft", "ball"].map(|name| named(&mut sim, name));
        assert_near(sim.position(raft), vec3(20.0, 0.25, 0.0), 0.03);
        let area = core::f32::consts::PI * 0.01;
        let weight = (0.1 - area * 0.4 / 3.0) * G;
        assert_close(-sim.velocity(ball).y, (weight / area).sqrt(), 1e-3);
    }
}

#[test]
fn the_third_format_keeps_a_position_in_f64() {
    let (mut sim, _) = load(FORMAT_3);
    sim.ticks(1);
    let far = named(&mut sim, "far");
    assert!((sim.get::<WorldPosition>(far).x - (1e6 + 0.01)).abs() < 1e-3);
}

#[test]
fn sleepers_of_every_format_sleep_on_with_no_message_until_they_are_disturbed() {
    for (format, text) in (1..).zip([FORMAT_1, FORMAT_2, FORMAT_3]) {
        let (mut sim, _) = load(text);
        let mut asleep = sim.world_mut().query_filtered::<Entity, With<Sleeping>>();
        let sleepers = Vec::from_iter(asleep.iter(sim.world()));
        let touches = |sim: &Sim| {
            Vec::from_iter(
                sleepers.iter().map(|&it| sim.world().resource::<Contacts>().of(it).count()),
            )
        };
        let before = touches(&sim);
        assert!(before.iter().sum::<usize>() > 0, "format {format}");
        for _ in 0..8 {
            sim.ticks(1);
            let started = sim.world().resource::<Messages<ContactStarted>>();
            let ended = sim.world().resource::<Messages<ContactEnded>>();
            let told = started.iter_current_update_messages().map(|it| it.0);
            let mut told = told.chain(ended.iter_current_update_messages().map(|it| it.0));
            assert!(!told.any(|it| it.bodies.iter().any(|body| sleepers.contains(body))));
            assert!(sleepers.iter().all(|&body| sim.has::<Sleeping>(body)), "format {format}");
            assert_eq!(touches(&sim), before, "format {format}");
        }
        sleepers.iter().for_each(|&body| {
            sim.edit::<Transform>(body).translation.y += 0.1 * body.index_u32() as f32
        });
        sim.ticks(1);
        assert!(!sleepers.iter().any(|&body| sim.has::<Sleeping>(body)), "format {format}");
    }
}

#[test]
fn every_component_and_resource_is_in_the_fixture_of_some_format() {
    let sim = scenes::sim();
    let registry = sim.world().resource::<AppTypeRegistry>().read();
    let paths =
        registry.iter_with_data::<ReflectComponent>().map(|(it, _)| it.type_info().type_path());
    let is_saved = |path: &&str| {
        [FORMAT_1, FORMAT_1_VIEW, FORMAT_2, FORMAT_3, FORMAT_3_WHEELS, FORMAT_3_FLUIDS]
            .iter()
            .any(|it| it.contains(&format!("\"{path}\"")))
    };
    let (found, missing): (Vec<_>, Vec<_>) =
        paths.filter(|it| it.contains("tumble::")).partition(is_saved);
    assert!(missing.is_empty() && found.len() > 60, "{missing:?}");
}
