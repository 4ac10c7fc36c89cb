//! Lanes, edits, rollback and bad values.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::*;
use crate::support::random::Random;

fn thrown(seed: u64) -> impl Bundle {
    let mut random = Random::new(seed);
    let place = Transform::from_xyz(3.0 * seed as f32, random.between(1.0, 9.0), 0.0)
        .with_rotation(random.rotation());
    let motion = (LinearVelocity(random.vector(4.0)), AngularVelocity(random.vector(6.0)));
    (
        floater(Cuboid::from_size(random.vector(0.3) + 0.4), random.magnitude(0.002, 2.0)),
        place,
        motion,
    )
}

fn windy_sea() -> Sim {
    let (mut sim, _) = sea();
    sim.spawn(Fluid::AIR.with_velocity(Vec3::Z * 3.0));
    sim
}

#[test]
fn a_body_has_the_same_bits_in_a_crowd_as_alone() {
    let mut crowd = windy_sea();
    let bodies = Vec::from_iter((0..50).map(|seed| crowd.spawn(thrown(seed))));
    crowd.ticks(100);
    for (seed, body) in (0..).zip(bodies).step_by(4) {
        let mut alone = windy_sea();
        let twin = alone.spawn(thrown(seed));
        alone.ticks(100);
        assert_eq!(alone.bits(twin), crowd.bits(body), "seed {seed}");
    }
}

#[test]
fn a_snapshot_replays_splashes_and_a_change_of_wind() {
    for at in [1, 70, 900] {
        let mut sim = windy_sea();
        let wind = sim.spawn(Fluid::AIR.with_density(1.3));
        let bodies = Vec::from_iter((0..20).map(|seed| sim.spawn((thrown(seed), Collider))));
        sim.ticks(at);
        let snapshot = Snapshot::take(sim.world());
        let run = |sim: &mut Sim| {
            sim.ticks(20);
            sim.edit::<Fluid>(wind).velocity.x = 9.0;
            sim.ticks(40);
            Vec::from_iter(bodies.iter().map(|&body| sim.bits(body)))
        };
        let first = run(&mut sim);
        snapshot.restore(sim.world_mut());
        assert!(run(&mut sim) == first, "from {at}");
    }
}

#[test]
fn an_edit_of_a_shape_a_scale_or_a_coefficient_counts_on_the_next_tick() {
    let mut sim = weightless(Fluid::new(1.0).with_velocity(Vec3::X * 10.0));
    let body = sim.spawn((block(1e4, Vec3::ONE), DragCoefficient(1.0)));
    let assert_drag = |sim: &mut Sim, expected: f32| {
        sim.insert(body, LinearVelocity::default());
        sim.ticks(1);
        assert_close(1e4 * sim.velocity(body).x / DT, expected, 1e-3);
    };
    assert_drag(&mut sim, 50.0);
    sim.insert(body, DragCoefficient(2.0));
    assert_drag(&mut sim, 100.0);
    sim.insert(body, Shape::from(Cuboid::new(1.0, 3.0, 1.0)));
    assert_drag(&mut sim, 300.0);
    sim.edit::<Transform>(body).scale.z = 2.0;
    assert_drag(&mut sim, 600.0);
    let part = sim.spawn((Shape::from(Cuboid::default()), Mass(0.0), ChildOf(body)));
    assert_drag(&mut sim, 800.0);
    sim.world_mut().despawn(part);
    assert_drag(&mut sim, 600.0);
}

#[test]
fn a_bad_fluid_has_a_fault_and_acts_on_nothing_until_it_is_mended() {
    for bad in [
        Fluid::new(-1.0),
        Fluid::AIR.with_viscosity(f32::NAN),
        Fluid::AIR.with_velocity(Vec3::INFINITY),
    ] {
        let mut sim = Sim::in_space();
        let (fluid, body) =
            (sim.spawn(bad), sim.spawn((block(1.0, Vec3::ONE), LinearVelocity(Vec3::X))));
        sim.ticks(2);
        assert!(sim.fault(fluid).is_some_and(|it| it.to_string().contains("Fluid")));
        assert_eq!(sim.velocity(body), Vec3::X);
        sim.insert(fluid, Fluid::AIR);
        sim.ticks(1);
        assert!(sim.fault(fluid).is_none() && sim.velocity(body).x < 1.0);
    }
}

#[test]
fn a_bad_coefficient_wing_or_wave_freezes_its_body_and_is_named() {
    let spoilers: [(&str, fn(&mut Sim, Entity, Entity)); 5] = [
        ("DragCoefficient", |sim, body, _| sim.insert(body, DragCoefficient(-1.0))),
        ("MagnusCoefficient", |sim, body, _| sim.insert(body, MagnusCoefficient(f32::NAN))),
        ("Wing", |sim, body, _| sim.insert(body, Wing::new(0.0))),
        ("Fluid", |sim, _, water| sim.insert(water, Waves::new(|_| f32::NAN))),
        ("Fluid", |sim, _, water| {
            sim.insert(water, FluidField::new(|_, it| it.with_density(-1.0)))
        }),
    ];
    for (name, spoil) in spoilers {
        let (mut sim, water) = sea();
        let body = sim.spawn((floater(Cuboid::default(), 0.5), LinearVelocity(Vec3::X)));
        spoil(&mut sim, body, water);
        sim.ticks(2);
        assert!(
            sim.fault(body).is_some_and(|it| it.to_string().contains(name)),
            "{name}: {:?}",
            sim.fault(body)
        );
        assert_eq!((sim.position(body), sim.velocity(body)), (Vec3::ZERO, Vec3::X));
        sim.remove::<(DragCoefficient, MagnusCoefficient, Wing)>(body);
        sim.remove::<(Waves, FluidField)>(water);
        sim.ticks(1);
        assert!(sim.fault(body).is_none() && sim.position(body).x > 0.0);
    }
}
