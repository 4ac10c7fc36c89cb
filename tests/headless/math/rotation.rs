//! Rotation as a game sees it, against closed forms.

use core::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use approx::{assert_abs_diff_eq, assert_relative_eq};
use bevy::{math::DQuat, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

#[test]
fn a_unit_cube_has_a_moment_of_one_sixth() {
    assert_relative_eq!(
        InverseInertiaLocal::cuboid(1.0, Vec3::ONE).moments(),
        Vec3::splat(1.0 / 6.0)
    );
    assert_relative_eq!(the_box().moments(), vec3(13.0, 10.0, 5.0) / 12.0);
}

#[test]
fn a_cube_answers_a_torque_the_same_on_every_axis_at_any_orientation() {
    let (mut sim, mut random) = (Sim::new(), Random::new(1));
    let mut bodies = Vec::new();
    for _ in 0..10 {
        for axis in [Vec3::X, Vec3::Y, Vec3::Z, random.direction()] {
            let start = random.rotation();
            let cube = InverseInertiaLocal::cuboid(1.0, Vec3::ONE);
            bodies.push((
                sim.spawn((cube, Transform::from_rotation(start), Torque(axis))),
                start,
                axis,
            ));
        }
    }
    sim.seconds(1.0);
    for (body, start, axis) in bodies {
        assert_relative_eq!(sim.spin(body), axis * 6.0, epsilon = 2e-5);
        assert!(
            angle_between(
                sim.rotation(body),
                (Quat::from_axis_angle(axis, 3.0) * start).as_dquat()
            ) < 1e-5
        );
    }
}

#[test]
fn a_tumbling_box_keeps_its_momentum_while_its_velocity_changes() {
    let mut sim = Sim::new();
    let body = sim.spawn((the_box(), AngularVelocity(vec3(1.0, 2.0, 3.0)), Torque::default()));
    sim.ticks(1);
    let (momentum, spin, stamp) =
        (sim.momentum(body), sim.spin(body), sim.stamp::<AngularMomentum>(body));
    assert_relative_eq!(momentum, vec3(13.0, 20.0, 15.0) / 12.0);
    sim.seconds(0.5);
    assert_eq!((sim.momentum(body), sim.stamp::<AngularMomentum>(body)), (momentum, stamp));
    assert!(sim.spin(body).distance(spin) > 1.0);
}

#[test]
fn a_turned_body_answers_with_the_moment_that_now_lies_along_the_torque() {
    let mut sim = Sim::new();
    let turned = |rotation| (moments(1.0, 2.0, 3.0), Transform::from_rotation(rotation));
    let quarter = sim.spawn((turned(Quat::from_rotation_z(FRAC_PI_2)), Torque(Vec3::X)));
    let eighth = sim.spawn(turned(Quat::from_rotation_z(FRAC_PI_4)));
    // This takes the body's Z to world X. The transposed product would put its Y there.
    let cyclic = sim.spawn((turned(Quat::from_xyzw(0.5, 0.5, 0.5, 0.5)), Torque(Vec3::X)));
    sim.seconds(1.0);
    assert_relative_eq!(sim.spin(quarter), Vec3::X / 2.0, epsilon = 1e-6);
    assert_relative_eq!(sim.spin(cyclic), Vec3::X / 3.0, epsilon = 1e-6);
    assert_relative_eq!(
        sim.get::<InverseInertiaWorld>(eighth).x_axis,
        vec3(0.75, 0.25, 0.0),
        epsilon = 1e-6
    );
}

#[test]
fn a_spin_about_the_middle_axis_flips_on_time() {
    let mut sim = Sim::new();
    let body = sim.spawn((moments(1.0, 2.0, 3.0), AngularVelocity(vec3(0.1, 5.0, 0.0))));
    let (mut last, mut flips) = (1.0, Vec::new());
    for tick in 0..640 {
        sim.ticks(1);
        let along = (sim.rotation(body).inverse() * sim.spin(body)).y;
        if along * last < 0.0 {
            flips.push((tick as f32 + last / (last - along)) * DT);
        }
        last = along;
    }
    assert_abs_diff_eq!(flips[..], [1.835, 5.506, 9.176][..], epsilon = DT / 4.0);
}

#[test]
fn there_is_no_cap_on_speed() {
    let mut sim = Sim::new();
    let body = sim.spawn((moments(0.5, 0.5, 0.5), Torque(Vec3::Y * 50.0)));
    sim.seconds(10.0);
    assert_relative_eq!(sim.spin(body), Vec3::Y * 1000.0, max_relative = 1e-6);
    assert!(angle_between(sim.rotation(body), DQuat::from_rotation_y(5000.0)) < 1e-4);
}

#[test]
fn a_spin_at_or_near_zero_gives_no_nan() {
    let mut sim = Sim::new();
    for speed in [0.0, 1e-45, 1e-38, 1e-30, 1e-20, 1e-10] {
        for inertia in [the_box(), moments(1.0, 1e-4, 1.0)] {
            let body = sim.spawn((
                inertia,
                AngularVelocity(Vec3::splat(speed)),
                Transform::from_rotation(tilted()),
            ));
            sim.ticks(3);
            assert_eq!((sim.fault(body), sim.rotation(body)), (None, tilted()));
            assert!(sim.spin(body).length() <= 2.0 * speed + 1e-40);
        }
    }
}

#[test]
fn the_rotation_is_unit_length_after_a_million_ticks() {
    let mut sim = Sim::new();
    let bodies = [1.0, 30.0]
        .map(|speed| sim.spawn((the_box(), AngularVelocity(vec3(1.0, 2.0, 3.0) * speed))));
    let tick = sim.world().resource::<Time<Fixed>>().timestep();
    sim.world_mut().resource_mut::<Time>().advance_by(tick);
    for _ in 0..1_000_000 {
        sim.world_mut().run_schedule(FixedUpdate);
    }
    for body in bodies {
        assert_ne!(sim.rotation(body), Quat::IDENTITY);
        assert_abs_diff_eq!(sim.rotation(body).as_dquat().length(), 1.0, epsilon = 2e-7);
    }
}

#[test]
fn damping_of_any_strength_decays_at_its_rate_and_ends_at_true_zero() {
    for rate in [0.01, 2.0, 15.0, 100.0, 1e4, 1e30] {
        let mut sim = Sim::new();
        let body = sim.spawn((
            moments(1.0, 1.0, 1.0),
            AngularMomentum(Vec3::Z * 3.0),
            AngularDamping(rate),
        ));
        sim.ticks(8);
        let kept = (-f64::from(rate) / 8.0).exp();
        assert_relative_eq!(
            sim.momentum(body).z,
            3.0 * kept as f32,
            epsilon = 1e-30,
            max_relative = 2e-6
        );
        let angle = 3.0 * (1.0 - kept) / f64::from(rate);
        assert!(
            angle_between(sim.rotation(body), DQuat::from_rotation_z(angle))
                <= angle * 1e-5 + 1e-15,
            "{rate}"
        );
        if rate > 1.0 {
            sim.seconds(20.0);
            assert_eq!((sim.momentum(body), sim.spin(body)), (Vec3::ZERO, Vec3::ZERO));
        }
    }
}

#[test]
fn torque_against_damping_settles_at_their_ratio() {
    let mut sim = Sim::new();
    let rates = [3.0, 500.0];
    let bodies = rates.map(|rate| sim.spawn((the_box(), Torque(Vec3::X), AngularDamping(rate))));
    sim.seconds(10.0);
    for (body, rate) in bodies.into_iter().zip(rates) {
        assert_near(sim.momentum(body), Vec3::X / rate, 1e-5);
    }
}

#[test]
fn a_dead_axis_takes_no_push_and_builds_no_flywheel() {
    let mut sim = Sim::new();
    let pose = Transform::from_rotation(tilted());
    let (along, across) = (tilted() * Vec3::Y, tilted() * Vec3::X);
    let twisted = sim.spawn((moments(2.0, 0.0, 2.0), pose, LocalTorque(vec3(1.0, 50.0, 0.0))));
    let written = sim.spawn((moments(2.0, 1e-9, 2.0), pose, AngularVelocity(along * 9.0 + across)));
    let locked =
        sim.spawn((InverseInertiaLocal::ZERO, pose, Torque(Vec3::ONE), AngularVelocity(Vec3::ONE)));
    sim.seconds(2.0);
    assert_near(sim.momentum(twisted), across * 2.0, 1e-5);
    assert_near(sim.momentum(written), across * 2.0, 1e-5);
    assert_near(sim.spin(written), across, 1e-5);
    assert_eq!(
        (sim.momentum(locked), sim.spin(locked), sim.rotation(locked)),
        (Vec3::ZERO, Vec3::ZERO, tilted())
    );
}

#[test]
fn zero_or_infinite_mass_gives_a_body_that_does_not_turn() {
    for mass in [0.0, f32::INFINITY] {
        assert_eq!(
            InverseInertiaLocal::try_cuboid(mass, vec3(1.0, 2.0, 0.0)),
            Ok(InverseInertiaLocal::ZERO)
        );
    }
    assert_eq!(moments(f32::INFINITY, 2.0, 4.0).inverse_moments(), vec3(0.0, 0.5, 0.25));
}

#[test]
fn the_plugin_runs_in_any_schedule() {
    let mut sim = Sim::with(TumblePlugin::new(Update));
    let body = sim.spawn((the_box(), AngularVelocity(Vec3::X)));
    sim.set_frame_rate(10.0);
    sim.ticks(1);
    assert!(angle_between(sim.rotation(body), DQuat::from_rotation_x(0.1)) < 1e-7);
}
