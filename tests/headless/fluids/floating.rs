//! How things float.

use core::f32::consts::{PI, TAU};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::*;
use crate::support::{random::Random, scenery::*};

/// The mean time from one fall through zero to the next, over the first three periods.
fn period(samples: &[f32]) -> f32 {
    let falls = samples.windows(2).enumerate().filter(|(_, it)| it[0] > 0.0 && it[1] <= 0.0);
    let times =
        Vec::from_iter(falls.map(|(tick, it)| DT * (tick as f32 + it[0] / (it[0] - it[1]))));
    (times[3] - times[0]) / 3.0
}

/// A bar with a square metre for its section, along Z or in 2D.
fn bar(sim: &mut Sim, is_planar: bool, relative: f32, height: f32, roll: f32) -> Entity {
    let shape = if is_planar {
        Shape::from(Rectangle::new(1.0, 1.0))
    } else {
        Cuboid::new(1.0, 1.0, 8.0).into()
    };
    let place = Transform::from_xyz(0.0, height, 0.0).with_rotation(Quat::from_rotation_z(roll));
    let bar = sim.spawn((floater(shape, relative), place));
    if is_planar {
        sim.insert(bar, Planar);
    }
    bar
}

fn roll(sim: &Sim, body: Entity) -> f32 {
    let side = sim.rotation(body) * Vec3::X;
    side.y.atan2(side.x)
}

#[test]
fn a_bar_heaves_and_rolls_with_the_periods_of_its_waterplane() {
    for is_planar in [false, true] {
        let (mut sim, _) = sea();
        let heaving = bar(&mut sim, is_planar, 0.1, 0.41, 0.0);
        let rolling = bar(&mut sim, is_planar, 0.1, 0.4, 0.02);
        let both = record(&mut sim, 384, |sim| (sim.position(heaving).y - 0.4, roll(sim, rolling)));
        let (heights, rolls): (Vec<_>, Vec<_>) = both.into_iter().unzip();
        assert_close(period(&heights), 0.6344, 0.005);
        assert_close(period(&rolls), 1.3228, 0.005);
    }
}

#[test]
fn a_square_log_floats_at_the_angle_for_its_density() {
    for is_planar in [false, true] {
        let (mut sim, _) = sea();
        let cases = [(0.2, 0.0), (0.22, 13.675), (0.25, 26.565), (0.5, 45.0), (0.78, 13.675)];
        let logs =
            cases.map(|(relative, _)| bar(&mut sim, is_planar, relative, 0.6 - relative, 0.1));
        sim.seconds(90.0);
        for (log, (relative, expected)) in logs.into_iter().zip(cases) {
            let angle = roll(&sim, log).to_degrees().rem_euclid(90.0);
            assert!((angle.min(90.0 - angle) - expected).abs() < 0.2, "{relative}: {angle}°");
        }
    }
}

#[test]
fn what_is_thrown_in_calm_water_sleeps_where_it_displaces_its_mass() {
    let (mut sim, _) = sea();
    let mut random = Random::new(3);
    let bodies = Vec::from_iter((0..24_u8).map(|index| {
        let size = random.magnitude(0.1, 2.0);
        let shape = match index % 4 {
            0 => Shape::from(Cuboid::from_length(size)),
            1 => Cone::new(size / 2.0, size).into(),
            2 => Capsule3d::new(size / 4.0, size).into(),
            _ => Cuboid::from_size((random.vector(0.4) + 0.6) * size).into(),
        };
        let place = Transform::from_xyz(20.0 * f32::from(index), size, 0.0)
            .with_rotation(random.rotation());
        let motion = (LinearVelocity(random.vector(1.0)), AngularVelocity(random.vector(1.0)));
        sim.spawn((
            floater(shape, random.between(0.1, 0.9)),
            Collider,
            Buoyancy::default(),
            place,
            motion,
        ))
    }));
    sim.seconds(60.0);
    for body in bodies {
        assert!(
            sim.has::<Sleeping>(body),
            "{:?} at {} and {}",
            sim.get::<Shape>(body),
            sim.velocity(body),
            sim.spin(body)
        );
        assert_close(sim.get::<Buoyancy>(body).mass, sim.mass(body).mass(), 0.005);
    }
}

#[test]
fn bobbing_dies_away_within_some_periods() {
    for size in [0.05, 1.0, 20.0] {
        let (mut sim, _) = sea();
        let raft = sim.spawn((
            floater(Cuboid::new(4.0 * size, size, 4.0 * size), 0.5),
            Transform::from_xyz(0.0, 0.1 * size, 0.0),
        ));
        let period = (TAU * (0.5 * size / G).sqrt() / DT) as usize;
        let heights = record(&mut sim, 9 * period, |sim| sim.position(raft).y.abs() / (0.1 * size));
        let swing =
            |index: usize| heights[index * period..][..period].iter().copied().fold(0.0, f32::max);
        assert!(swing(1) > 0.3 && swing(8) < 0.05, "{size} m: {} and {}", swing(1), swing(8));
    }
}

#[test]
fn a_sleeper_follows_the_tide_and_then_the_current() {
    let (mut sim, water) = sea();
    let raft = sim.spawn((floater(Cuboid::new(2.0, 0.5, 2.0), 0.5), Collider));
    sim.seconds(3.0);
    assert!(sim.has::<Sleeping>(raft));
    sim.edit::<Transform>(water).translation.y = 0.1;
    sim.seconds(12.0);
    assert!(sim.has::<Sleeping>(raft));
    assert_close(sim.position(raft).y, 0.1, 0.02);
    sim.edit::<Fluid>(water).velocity = Vec3::X;
    sim.seconds(40.0);
    assert_near(sim.velocity(raft), Vec3::X, 0.01);
    sim.world_mut().despawn(water);
    sim.seconds(1.0);
    assert_close(sim.velocity(raft).y, -G, 0.01);
}

#[test]
fn a_raft_rides_a_long_swell() {
    let (mut sim, water) = sea();
    let raft = sim.spawn((floater(Cuboid::new(2.0, 0.2, 2.0), 0.5), Collider));
    for tick in 0..1280_u16 {
        let phase = f32::from(tick) * DT;
        sim.insert(water, Waves::new(move |point| 0.5 * (0.1 * point.x - phase).sin()));
        sim.ticks(1);
        let (place, up) = (sim.position(raft), sim.rotation(raft) * Vec3::Y);
        let (sine, cosine) = (0.1 * place.x - phase - DT / 2.0).sin_cos();
        assert!(
            tick < 640
                || (place.y - 0.5 * sine).abs() < 0.03 && (up.x + 0.05 * cosine).abs() < 0.01,
            "{tick}: {place} {up}"
        );
    }
}

#[test]
fn a_boat_of_steel_floats_by_its_hull_and_sinks_by_its_cargo() {
    let (mut sim, _) = sea();
    let hull =
        (Displacement(Cuboid::new(3.0, 1.0, 6.0).into()), Transform::from_xyz(0.0, 0.5, 0.0));
    let deck = (RigidBody, Collider, Shape::from(Cuboid::new(3.0, 0.02, 6.0)), Density(7850.0));
    let boat = sim.spawn(deck);
    sim.spawn((hull, ChildOf(boat)));
    // Half of the plate is under the hull, and half displaces again what the hull does.
    let draught = |mass: f32| mass / 18_000.0 - 0.02;
    sim.seconds(15.0);
    assert_close(-sim.position(boat).y, draught(2826.0), 0.01);
    sim.spawn((
        block(3000.0, Vec3::new(2.0, 0.1, 2.0)),
        Collider,
        Transform::from_xyz(0.0, -0.07, 0.0),
        Displacement(Sphere::new(1e-3).into()),
    ));
    sim.seconds(20.0);
    assert_close(-sim.position(boat).y, draught(5826.0), 0.01);
}

#[test]
fn a_top_heavy_barge_capsizes_once_its_metacentre_is_under_its_mass() {
    // With a draught of 0.25 m and a beam of 2 m, the metacentre is 0.125 + 4 / 3 m above the keel.
    for (height, capsizes) in [(1.40, false), (1.75, true)] {
        let (mut sim, _) = sea();
        let mass = MassProperties::new(
            3000.0,
            Vec3::Y * (height - 0.5),
            Mat3::from_diagonal(Vec3::splat(3000.0)),
        );
        let place = Transform::from_xyz(0.0, 0.25, 0.0).with_rotation(Quat::from_rotation_z(0.02));
        let barge = sim.spawn((
            RigidBody,
            Shape::from(mass),
            Displacement(Cuboid::new(2.0, 1.0, 6.0).into()),
            place,
        ));
        sim.seconds(40.0);
        let angle = roll(&sim, barge).abs();
        assert!(if capsizes { angle > 2.0 } else { angle < 0.01 }, "{height} m: {angle}");
    }
}

#[test]
fn a_moored_buoy_and_a_sunk_stone_bear_by_what_they_displace() {
    let (mut sim, _) = sea();
    let bed = sim.spawn(fixture(InfinitePlane3d::default(), Transform::from_xyz(0.0, -9.0, 0.0)));
    let buoy = sim.spawn((floater(Sphere::new(0.5), 0.2), Transform::from_xyz(0.0, -5.0, 0.0)));
    let rope = sim.spawn((DistanceJoint::new(bed, buoy), JointForces::default()));
    // It slips at a push of friction times its weight in water, which is 7,358 N.
    let [held, slipping] = [(3.0, 7000.0), (6.0, 7700.0)].map(|(z, push)| {
        let place = Transform::from_xyz(0.0, -8.75, z);
        sim.spawn((
            floater(Cuboid::new(2.0, 0.5, 1.0), 2.5),
            Collider,
            Force(Vec3::X * push),
            place,
        ))
    });
    sim.seconds(2.0);
    assert_close(sim.get::<JointForces>(rope).force.length(), 800.0 * G * PI / 6.0, 0.005);
    assert!(sim.position(held).x.abs() < 1e-3 && sim.position(slipping).x > 0.1);
}
