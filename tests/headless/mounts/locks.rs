//! Locked axes.

use bevy::{math::DQuat, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::*;

#[test]
fn a_tilted_body_turns_about_its_free_axis_with_its_true_moment() {
    let mut sim = Sim::new();
    let tilt = Transform::from_rotation(Quat::from_rotation_z(45_f32.to_radians()));
    let body =
        sim.spawn((moments(1.0, 2.0, 3.0), tilt, LockedAxes::ROTATION_LOCKED.unlock_rotation_y()));
    sim.push(body, |body| body.apply_angular_impulse(vec3(7.0, 3.0, 0.0)));
    sim.seconds(1.0);
    assert_near(sim.spin(body), Vec3::Y * 2.0, 1e-6);
    assert!(
        angle_between(sim.rotation(body), (Quat::from_rotation_y(2.0) * tilt.rotation).as_dquat())
            < 1e-5
    );
}

#[test]
fn every_combination_of_locks_holds_its_axes_and_keeps_the_rest() {
    let mut sim = Sim::new();
    let bodies: Vec<_> = (0..64)
        .map(|bits| {
            let lock = |first: u32| [0, 1, 2].map(|axis| bits >> (first + axis) & 1 == 1);
            let locks = LockedAxes { translation: lock(0), rotation: lock(3) };
            let moving = (
                AngularVelocity(vec3(1.0, 2.0, 3.0)),
                LinearVelocity(Vec3::ONE),
                Force(Vec3::X * 2.0),
            );
            (sim.spawn((lopsided(), locks, moving)), locks)
        })
        .collect();
    sim.ticks(1);
    let start: Vec<_> =
        bodies.iter().map(|&(body, _)| (sim.momentum(body), sim.spin(body))).collect();
    sim.ticks(319);
    for (&(body, locks), (momentum, spin)) in bodies.iter().zip(start) {
        let [moves, turns] = [locks.translation, locks.rotation]
            .map(|locked| Vec3::from(locked.map(|it| f32::from(!it))));
        let flight = (Vec3::ONE * 5.0 + vec3(1.0, -G, 0.0) * 12.5) * moves;
        assert_near(sim.center(body) - sim.mass(body).center(), flight, 2e-5);
        assert_eq!(sim.spin(body) * (1.0 - turns), Vec3::ZERO);
        assert_eq!(sim.momentum(body) * turns, momentum * turns);
        assert_close(sim.momentum(body).dot(sim.spin(body)), momentum.dot(spin), 2e-5);
        assert_near(
            sim.get::<InverseInertiaWorld>(body).0 * sim.momentum(body),
            sim.spin(body),
            1e-5,
        );
    }
}

#[test]
fn a_body_with_one_locked_axis_follows_an_independent_integration() {
    let mut sim = Sim::new();
    let body = sim.spawn((
        the_box(),
        Transform::from_rotation(tilted()),
        AngularMomentum(vec3(4.0, 0.0, 5.0)),
        LockedAxes::new().lock_rotation_y(),
    ));
    sim.seconds(2.0);
    // The lock adds whatever momentum along Y leaves no spin about Y.
    let spin = |rotation: DQuat| {
        let free = |momentum| {
            rotation * (the_box().inverse_moments().as_dvec3() * (rotation.inverse() * momentum))
        };
        let (own, lock) = (free(vec3(4.0, 0.0, 5.0).as_dvec3()), free(Vec3::Y.as_dvec3()));
        own - lock * (own.y / lock.y)
    };
    let turned = |by, from: DQuat| (DQuat::from_scaled_axis(by) * from).normalize();
    let expected = (0..100_000).fold(tilted().as_dquat(), |now, _| {
        turned(spin(turned(spin(now) * 1e-5, now)) * 2e-5, now)
    });
    assert!(angle_between(sim.rotation(body), expected) < 2e-5);
}

#[test]
fn unlocking_a_body_leaves_its_spin_as_it_was() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((
        lopsided(),
        AngularVelocity(Vec3::Y * 0.01),
        LockedAxes::ROTATION_LOCKED.unlock_rotation_y(),
    ));
    sim.ticks(10);
    sim.remove::<LockedAxes>(body);
    sim.ticks(1);
    assert_near(sim.spin(body), Vec3::Y * 0.01, 2e-4);
}
