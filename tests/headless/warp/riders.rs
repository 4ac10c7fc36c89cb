//! Under time warp, what rests on something that moves is carried by it.

use core::f32::consts::TAU;

use bevy::{math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{space::*, *};

const RADIUS: f32 = 50.0;

/// A ring of 24 slabs that spins about Z for 1 g. Returns it, and the rate.
fn habitat(sim: &mut Sim) -> (Entity, f32) {
    let rate = (G / RADIUS).sqrt();
    let ring =
        sim.spawn((RigidBody, Collider, AngularVelocity(Vec3::Z * rate), WorldPosition::default()));
    for index in 0..24_u8 {
        let turn = Transform::from_rotation(Quat::from_rotation_z(f32::from(index) / 24.0 * TAU));
        let pose = turn * Transform::from_xyz(0.0, -RADIUS - 0.5, 0.0);
        sim.spawn((Shape::from(Cuboid::new(13.0, 1.0, 10.0)), Mass(1e4), pose, ChildOf(ring)));
    }
    (ring, rate)
}

/// A crate that moves along with what spins about the origin.
fn crate_at(sim: &mut Sim, at: DVec3, spin: Vec3) -> Entity {
    let motion = (LinearVelocity(spin.as_dvec3().cross(at).as_vec3()), AngularVelocity(spin));
    sim.spawn((block(20.0, Vec3::ONE), Collider, WorldPosition(at), motion))
}

#[test]
fn a_stack_stays_in_a_habitat_at_full_speed() {
    for (is_kinematic, speed) in [(true, 300.0), (false, 300.0), (true, 1e5), (false, 1e5)] {
        let mut sim = Sim::in_space();
        let (ring, rate) = habitat(&mut sim);
        if is_kinematic {
            sim.insert(ring, Kinematic);
        }
        let crates = [0.5, 1.5].map(|height| {
            crate_at(&mut sim, DVec3::Y * f64::from(height - RADIUS), Vec3::Z * rate)
        });
        warp(&mut sim, speed, 4);
        let (before, bodies) =
            (crates.map(|it| beside(&sim, it, ring)), [ring, crates[0], crates[1]]);
        let momentum = sim.totals(&bodies).1;
        let seconds = warp(&mut sim, speed, 300);
        assert!(
            seconds > 0.98 * f64::from(300.0 * speed * DT),
            "{seconds} s, {is_kinematic}, {speed}"
        );
        for (body, before) in crates.into_iter().zip(before) {
            assert!(beside(&sim, body, ring).distance(before) < 0.01);
            assert!((before.length() - f64::from(RADIUS) + 1.0).abs() < 0.52);
        }
        assert_near(sim.totals(&bodies).1, momentum, 2e-5);
    }
}

#[test]
fn a_lander_and_a_walker_stay_on_a_turning_planet_of_any_size() {
    for (radius, day) in [(200.0, 300.0), (6e5, 21_600.0), (EARTH.radius, 86_164.0)] {
        let (mut sim, spin) = (Sim::in_space(), Vec3::Z * TAU / day);
        let ball =
            (Kinematic, Collider, Shape::from(Sphere::new(radius)), WorldPosition::default());
        let planet = sim.spawn((ball, PointGravity::at_surface(G, radius), AngularVelocity(spin)));
        let lander = crate_at(&mut sim, DVec3::Y * (f64::from(radius) + 0.5), spin);
        let feet = DVec3::X * (f64::from(radius) + 0.9);
        let person =
            (CharacterController::default(), Shape::from(Capsule3d::new(0.3, 1.2)), Mass(80.0));
        let walker =
            sim.spawn((person, WorldPosition(feet), LinearVelocity(spin.cross(feet.as_vec3()))));
        warp(&mut sim, 1000.0, 4);
        let before = [lander, walker].map(|it| beside(&sim, it, planet));
        let seconds = warp(&mut sim, 1000.0, 500);
        assert!(seconds > 0.9 * 500_000.0 * f64::from(DT), "{seconds} s on {radius} m");
        for ((body, before), height) in [lander, walker].into_iter().zip(before).zip([0.5, 0.9]) {
            let now = beside(&sim, body, planet);
            assert!(
                (now.length() - f64::from(radius) - height).abs() < 0.01,
                "{now} on {radius} m"
            );
            // A rotation in `f32` places its surface no better.
            assert!(now.distance(before) < 0.05 + 3e-7 * f64::from(radius), "{now} from {before}");
        }
    }
}

#[test]
fn a_lander_that_burns_fuel_stays_on_the_ground() {
    let mut sim = Sim::new();
    sim.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    let lander = sim.spawn((
        block(900.0, Vec3::ONE),
        Collider,
        Draining::default(),
        Transform::from_xyz(0.0, 0.5, 0.0),
    ));
    let burn = move |mut masses: Query<&mut Mass>| masses.get_mut(lander).unwrap().0 -= 1.0;
    sim.add_systems(FixedUpdate, burn.before(TumbleSystems));
    assert!(warp(&mut sim, 2000.0, 200) > 0.98 * 400_000.0 * f64::from(DT));
    assert_near(sim.position(lander), Vec3::Y * 0.5, 2e-3);
}

#[test]
fn a_crate_slides_off_a_slowly_tilting_table_at_the_angle_of_its_friction() {
    let (mut sim, rate) = (Sim::new(), 2e-4);
    let top =
        (Kinematic, Collider, Shape::from(Cuboid::new(9.0, 1.0, 9.0)), WorldPosition::default());
    let table = sim.spawn((top, AngularVelocity(Vec3::Z * rate), Friction(0.4)));
    let body = crate_at(&mut sim, DVec3::Y, Vec3::Z * rate);
    sim.insert(body, Friction(0.4));
    let (mut seconds, mut runs) = (0.0, 0);
    while runs == 0 || beside(&sim, body, table).x.abs() < 0.1 {
        (seconds, runs) = (seconds + warp(&mut sim, 1e4, 1), runs + 1);
    }
    assert_close(seconds as f32 * rate, 0.4_f32.atan(), 0.1);
    assert!(runs < 100, "{runs}");
}

#[test]
fn welded_modules_tumble_in_orbit_as_one_body() {
    let [(mut slow, bodies), (mut fast, twins)] = [(); 2].map(|()| {
        let mut sim = Sim::in_space();
        sim.spawn(EARTH);
        let core =
            sim.spawn((ship(Quat::IDENTITY, 3e5, 1.0), AngularVelocity(vec3(0.3, 0.1, 0.5))));
        let module = sim.spawn(ship(Quat::IDENTITY, 3e5, 1.0));
        sim.edit::<WorldPosition>(module).0 += DVec3::new(3.0, 1.0, 0.0);
        sim.spawn(FixedJoint::new(core, module));
        sim.ticks(1);
        (sim, [core, module])
    });
    slow.ticks(4000);
    assert!(skip(&mut fast, 4000) <= 2);
    for (body, twin) in bodies.into_iter().zip(twins) {
        assert!(place(&fast, twin).distance(place(&slow, body)) < 0.1);
        assert!(angle_between(fast.rotation(twin), slow.rotation(body).as_dquat()) < 0.01);
    }
}

#[test]
fn a_snapshot_taken_under_warp_runs_on_to_the_same_bits() {
    let mut sim = Sim::in_space();
    let (ring, rate) = habitat(&mut sim);
    let body = crate_at(&mut sim, DVec3::Y * f64::from(0.5 - RADIUS), Vec3::Z * rate);
    for runs in [1, 1, 3] {
        warp(&mut sim, 300.0, runs);
        let snapshot = Snapshot::take(sim.world());
        let [first, second] = [(); 2].map(|()| {
            let seconds = warp(&mut sim, 300.0, 5);
            let bits = [ring, body].map(|it| sim.bits(it));
            snapshot.restore(sim.world_mut());
            (seconds, bits)
        });
        assert_eq!(first, second);
    }
}
