//! Accuracy, against stored solutions and against an integrator of the tests' own.

use bevy::{math::DQuat, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{euler, random::Random, *};

/// A row of `motion.csv`, which `docs/measurements.md` describes.
struct Row {
    name: &'static str,
    seconds: f32,
    limit: f64,
    inertia: InverseInertiaLocal,
    start: RotationState,
    inputs: RotationInputs,
    end: (DQuat, Vec3),
}

fn rows() -> Vec<Row> {
    let parse = |line: &'static str| {
        let (name, numbers) = line.split_once(',').unwrap();
        let wide: Vec<f64> = numbers.split(',').map(|number| number.parse().unwrap()).collect();
        let n: Vec<f32> = wide.iter().map(|&number| number as f32).collect();
        let (vector, quat) = (|at| Vec3::from_slice(&n[at..]), |at| Quat::from_slice(&n[at..]));
        Row {
            name,
            seconds: n[0],
            limit: wide[1],
            inertia: InverseInertiaLocal::new(vector(2), quat(5)),
            start: RotationState { rotation: quat(9), momentum: vector(13) },
            inputs: RotationInputs { torque: vector(16), local_torque: vector(19), damping: n[22] },
            end: (DQuat::from_slice(&wide[23..]), vector(27)),
        }
    };
    let rows: Vec<Row> = include_str!("../../data/motion.csv").lines().skip(1).map(parse).collect();
    assert_eq!(rows.len(), 13);
    rows
}

fn run(
    inertia: &InverseInertiaLocal,
    start: RotationState,
    inputs: RotationInputs,
    ticks: usize,
) -> RotationState {
    (0..ticks).fold(start, |state, _| step_rotation(state, inertia, inputs, DT).unwrap())
}

/// The worst relative error of the energy. It also asserts that L keeps its bits.
fn energy_error(inertia: &InverseInertiaLocal, start: RotationState, seconds: usize) -> f64 {
    let energy = euler::energy(inertia, start.rotation, start.momentum);
    let (mut state, mut worst) = (start, 0.0_f64);
    for _ in 0..64 * seconds {
        state = run(inertia, state, default(), 1);
        assert_eq!(
            state.momentum.to_array().map(f32::to_bits),
            start.momentum.to_array().map(f32::to_bits)
        );
        worst = worst
            .max((euler::energy(inertia, state.rotation, state.momentum) / energy - 1.0).abs());
    }
    worst
}

#[test]
fn every_reference_motion_is_within_its_limit() {
    for Row { name, seconds, limit, inertia, start, inputs, end } in rows() {
        let mut sim = Sim::new();
        let body = sim.spawn((
            inertia,
            Transform::from_rotation(start.rotation),
            AngularMomentum(start.momentum),
            (
                Torque(inputs.torque),
                LocalTorque(inputs.local_torque),
                AngularDamping(inputs.damping),
            ),
        ));
        sim.seconds(seconds);
        let error = angle_between(sim.rotation(body), end.0);
        println!("{name}: {error:.1e} rad after {seconds} s");
        assert!(error < limit, "{name}: {error:e}");
        assert_near(sim.momentum(body), end.1, 2e-4);
    }
}

#[test]
fn the_tests_own_integrator_agrees_with_the_stored_solutions() {
    for row in rows() {
        let (rotation, _) =
            euler::integrate(&row.inertia, row.start, row.inputs, row.seconds.into());
        assert!(angle_between(rotation.as_quat(), row.end.0) < 1e-6, "{}", row.name);
    }
}

#[test]
fn free_reference_bodies_keep_their_momentum_and_energy() {
    for row in rows().into_iter().filter(|row| row.inputs == default()) {
        let minute = energy_error(&row.inertia, row.start, 60);
        println!("{}: energy {minute:.1e} over 60 s", row.name);
        assert!(minute < 1e-4, "{}: {minute:e}", row.name);
        if ["gentle", "flip", "fast"].contains(&row.name) {
            let hour = energy_error(&row.inertia, row.start, 3600);
            println!("{}: energy {hour:.1e} over an hour", row.name);
            assert!(minute < 1e-5 && hour < 2e-4, "{}: {minute:e}, {hour:e}", row.name);
        }
    }
}

#[test]
fn one_tick_of_any_body_at_any_speed_is_right_to_rounding() {
    let mut random = Random::new(1);
    let mut worst = 0.0_f64;
    for case in 0..4000 {
        let inertia = random.inertia(if case % 2 == 0 { 0.2 } else { 0.01 });
        let speed = random.magnitude(0.3, 1000.0);
        let start = random.state(&inertia, speed);
        let (expected, _) = euler::integrate(&inertia, start, default(), DT.into());
        let error = angle_between(run(&inertia, start, default(), 1).rotation, expected);
        worst = worst.max(error);
        assert!(error < 5e-6, "{error:e} for {inertia:?} at {speed} rad/s");
    }
    println!("one tick: {worst:.1e} rad");
}

#[test]
fn any_body_follows_eulers_equations_for_a_second() {
    let mut random = Random::new(2);
    for _ in 0..300 {
        let inertia = random.inertia(0.01);
        let speed = random.magnitude(0.01, 100.0);
        let start = random.state(&inertia, speed);
        let (expected, _) = euler::integrate(&inertia, start, default(), 1.0);
        let error = angle_between(run(&inertia, start, default(), 64).rotation, expected);
        // Rounding the rotation tilts L within the body, which changes the spin by the ratio of moments.
        let ratio = inertia.moments().max_element() / inertia.moments().min_element();
        let limit = 3e-6 + 1e-6 * f64::from(speed * ratio);
        assert!(error < limit, "{error:e} > {limit:e} for {inertia:?} at {speed} rad/s");
    }
}

#[test]
fn any_body_keeps_its_energy_for_a_minute() {
    let mut random = Random::new(3);
    let mut worst = 0.0_f64;
    for case in 0..400 {
        let inertia = random.inertia(if case % 2 == 0 { 0.2 } else { 0.002 });
        let speed = random.magnitude(0.1, 3000.0);
        let error = energy_error(&inertia, random.state(&inertia, speed), 60);
        worst = worst.max(error);
        assert!(error < 1e-4, "{error:e} for {inertia:?} at {speed} rad/s");
    }
    println!("random bodies: energy {worst:.1e} over 60 s");
}

#[test]
fn any_body_follows_torque_and_damping_at_any_speed() {
    let mut random = Random::new(4);
    for _ in 0..200 {
        let inertia = random.inertia(0.2);
        let speed = random.magnitude(0.5, 1000.0);
        let start = random.state(&inertia, speed);
        let strength = inertia.moments().min_element() * speed.min(10.0) * 0.3;
        let inputs = RotationInputs {
            torque: random.vector(strength),
            local_torque: random.vector(strength),
            damping: random.between(-1.0, 1.0).max(0.0),
        };
        let (rotation, momentum) = euler::integrate(&inertia, start, inputs, 0.5);
        let end = run(&inertia, start, inputs, 32);
        let error = angle_between(end.rotation, rotation);
        assert!(error < 3e-3, "{error:e} for {inertia:?} at {speed} rad/s");
        assert_near(end.momentum, momentum.as_vec3(), 3e-4);
    }
}

#[test]
fn a_flywheel_that_wobbles_once_a_tick_still_follows_its_torque() {
    let inertia = moments(1.0, 2.0, 1.0);
    let start =
        RotationState { rotation: Quat::IDENTITY, momentum: Vec3::Y * core::f32::consts::TAU / DT };
    let inputs = RotationInputs { torque: Vec3::X * 50.0, ..default() };
    let end = run(&inertia, start, inputs, 128);
    assert_near(end.rotation * Vec3::Y, end.momentum.normalize(), 1e-3);
}

#[test]
fn momentum_and_energy_hold_at_absurd_speeds() {
    let mut random = Random::new(5);
    for speed in [1e4, 1e6, 1e9, 1e15, 1e25, 1e36] {
        for _ in 0..10 {
            let inertia = InverseInertiaLocal::cuboid(1.0, random.vector(1.0).abs() + 0.1);
            let start = random.state(&inertia, speed);
            let error = energy_error(&inertia, start, 2);
            assert!(error < 1e-5, "{error:e} for {inertia:?} at {speed} rad/s");
            assert!(
                angle_between(
                    run(&inertia, start, default(), 1).rotation,
                    start.rotation.as_dquat()
                ) > 1e-3
            );
        }
    }
}

#[test]
fn spins_on_and_beside_the_separatrix_are_right() {
    let inertia = InverseInertiaLocal::new(vec3(1.0, 2.0, 3.0), Quat::IDENTITY);
    let momenta = [
        Vec3::Y,
        vec3(1.0, 0.5, 1.0),
        vec3(1e-12, 1.0, 0.0),
        vec3(0.0, -1.0, 1e-25),
        vec3(1e-40, 1.0, 1e-40),
        Vec3::X,
        Vec3::NEG_Z,
    ];
    for momentum in momenta {
        let start = RotationState { rotation: Quat::IDENTITY, momentum };
        // Into the first flip. Past it, the integrator's own error would decide when the next comes.
        let offset = momentum.xz().abs().max_element();
        let seconds = 3.0 - offset.max(1e-26).ln();
        let (expected, _) = euler::integrate(&inertia, start, default(), seconds.into());
        let error = angle_between(
            step_rotation(start, &inertia, default(), seconds).unwrap().rotation,
            expected,
        );
        assert!(error < 1e-6, "{error:e} for {momentum}");
    }
}
