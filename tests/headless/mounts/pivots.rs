//! Pendulums and tops.

use core::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::*;

/// A 1 kg rod that hangs from the world's origin, `angle` from the vertical.
fn pendulum(length: f32, angle: f32) -> impl Bundle {
    let (rotation, end) = (Quat::from_rotation_z(angle), Vec3::Y * length / 2.0);
    let place = Transform::from_translation(rotation * -end).with_rotation(rotation);
    (RigidBody, Shape::from(Segment3d::new(-end, end)), Mass(1.0), place)
}

/// The mean time between upward crossings of the vertical.
fn period(sim: &mut Sim, body: Entity, seconds: f32) -> f32 {
    let (mut last, mut crossings) = (sim.position(body).x, Vec::new());
    for tick in 0..(seconds / DT) as usize {
        sim.ticks(1);
        let x = sim.position(body).x;
        if last < 0.0 && x >= 0.0 {
            crossings.push((tick as f32 + last / (last - x)) * DT);
        }
        last = x;
    }
    (crossings[crossings.len() - 1] - crossings[0]) / (crossings.len() - 1) as f32
}

/// About a mount at the world's origin.
fn energy(sim: &Sim, body: Entity) -> f32 {
    0.5 * sim.momentum(body).dot(sim.spin(body)) + sim.mass(body).mass() * G * sim.center(body).y
}

fn top(spin: f32) -> impl Bundle {
    let tilt = Quat::from_rotation_x(0.5);
    let place = Transform::from_translation(tilt * Vec3::Y * 0.3).with_rotation(tilt);
    (
        RigidBody,
        Mass(1.0),
        moments(0.02, 0.04, 0.02),
        place,
        Pivot(Vec3::Y * -0.3),
        AngularVelocity(tilt * Vec3::Y * spin),
    )
}

#[test]
fn a_rod_swings_with_its_true_period_at_any_size() {
    for (length, angle, expected) in
        [(1.0, 0.01, 1.6379), (1.0, FRAC_PI_2, 1.9333), (0.01, FRAC_PI_2, 0.19333)]
    {
        let (mut sim, end) = (Sim::new(), Vec3::Y * length / 2.0);
        let pivoted = sim.spawn((pendulum(length, angle), Pivot(end)));
        assert_close(period(&mut sim, pivoted, 10.0), expected, 2e-4);
        let hinged = sim.spawn((pendulum(length, angle), Hinge::new(Dir3::Z).at(end)));
        assert_close(period(&mut sim, hinged, 10.0), expected, 2e-4);
    }
}

#[test]
fn a_pendulum_keeps_its_energy_and_its_pin_for_an_hour() {
    let mut sim = Sim::new();
    let end = Vec3::Y * 0.5;
    let bodies = [
        sim.spawn((pendulum(1.0, FRAC_PI_2), Pivot(end))),
        sim.spawn((pendulum(1.0, FRAC_PI_2), Hinge::new(Dir3::Z).at(end))),
    ];
    for _ in 0..3600 * 64 / 50 {
        sim.ticks(50);
        for body in bodies {
            assert!(energy(&sim, body).abs() < 0.002 * G);
            assert_near(sim.get::<Transform>(body) * end, Vec3::ZERO, 3e-7);
        }
    }
}

#[test]
fn a_top_precesses_at_the_true_rate() {
    for (spin, seconds, expected) in
        [(40.0, 20.0, 2.0761), (150.0, 20.0, 0.49475), (400.0, 10.0, 0.18415)]
    {
        let mut sim = Sim::new();
        let body = sim.spawn(top(spin));
        let (mut swept, mut last) = (0.0, 0.0);
        for _ in 0..(seconds / DT) as usize {
            sim.ticks(1);
            let azimuth = sim.position(body).x.atan2(sim.position(body).z);
            swept += (azimuth - last + PI).rem_euclid(TAU) - PI;
            last = azimuth;
        }
        assert_close(swept / seconds, expected, 1e-3);
    }
}

#[test]
fn no_spin_of_a_top_resonates_with_the_tick() {
    let mut sim = Sim::new();
    // The nod, at 4/11 of the spin, and the spin itself come round once a tick or every two.
    let resonant = [0.5, 1.0, 2.0]
        .into_iter()
        .flat_map(|turns| [1.0, 2.75].map(|ratio| turns * ratio * TAU / DT));
    let spins = (0..=40).map(|step| 10.0 * 200_f32.powf(step as f32 / 40.0)).chain(resonant);
    let tops: Vec<_> = spins.map(|spin| sim.spawn(top(spin))).collect();
    for _ in 0..100 {
        sim.ticks(13);
        for &body in &tops {
            // The spin's own energy is constant, and so large that it would hide the rest.
            let across = sim.spin(body).reject_from(sim.position(body)).length_squared();
            let gained = 0.5 * 0.11 * across + G * (sim.position(body).y - 0.3 * 0.5_f32.cos());
            assert!(gained.abs() < 2e-3 * G * 0.3, "{gained} at {}", sim.spin(body).length());
        }
    }
}

#[test]
fn a_pin_that_comes_or_goes_converts_the_momentum() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((pendulum(1.0, 0.0), LinearVelocity(Vec3::X * 2.0)));
    sim.ticks(1);
    sim.insert(body, Pivot(Vec3::Y * 0.5));
    sim.ticks(20);
    // m·v·L/2 over m·L²/3.
    assert_near(sim.spin(body), Vec3::Z * 3.0, 1e-5);
    let velocity = sim.velocity(body);
    assert_near(velocity, sim.rotation(body) * Vec3::X * 1.5, 1e-5);

    sim.remove::<Pivot>(body);
    sim.ticks(20);
    assert_near(sim.spin(body), Vec3::Z * 3.0, 1e-5);
    assert_eq!((sim.velocity(body), sim.world().get::<MountAnchor>(body)), (velocity, None));
}

#[test]
fn a_teleport_takes_the_pin_along_and_scale_applies_to_it() {
    let mut sim = Sim::new();
    let body = sim.spawn((pendulum(1.0, 1.0), Pivot(Vec3::Y * 0.5)));
    sim.ticks(20);
    sim.insert(body, (Transform::from_scale(Vec3::splat(4.0)), AngularVelocity(Vec3::Z * 0.01)));

    assert_close(period(&mut sim, body, 10.0), 2.0 * 1.6379, 2e-4);
    assert_near(sim.get::<Transform>(body) * (Vec3::Y * 0.5), Vec3::Y * 2.0, 1e-6);
}

#[test]
fn a_pinned_body_keeps_its_momentum_about_the_pin_when_its_mass_moves() {
    let mut sim = Sim::in_space();
    let arm = sim.spawn((RigidBody, Pivot::default(), AngularVelocity(Vec3::Y)));
    let weight = sim.spawn((Mass(1.0), Transform::from_xyz(2.0, 0.0, 0.0), ChildOf(arm)));
    sim.ticks(5);
    sim.edit::<Transform>(weight).translation.x = 1.0;
    sim.ticks(5);
    assert_near(sim.spin(arm), Vec3::Y * 4.0, 1e-6);
    assert_eq!(sim.position(arm), Vec3::ZERO);
}

#[test]
fn a_pivoted_child_is_carried_with_its_momentum() {
    let mut sim = Sim::in_space();
    let parent = sim.spawn((the_box(), AngularVelocity(vec3(1.0, 2.0, 3.0))));
    let body = (lopsided(), Pivot(Vec3::X), AngularVelocity(vec3(3.0, 0.0, 1.0)));
    let [child, alone] = [sim.spawn((body.clone(), ChildOf(parent))), sim.spawn(body)];
    sim.seconds(2.0);
    assert!(angle_between(sim.rotation(child), sim.rotation(alone).as_dquat()) < 1e-4);
    assert_near(sim.momentum(child), sim.rotation(parent) * sim.momentum(alone), 1e-5);
}
