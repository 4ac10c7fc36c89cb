//! Swing limits that are oval or off centre, and joints that act only on turning.

use core::f32::consts::TAU;

use super::*;
use crate::support::random::Random;

/// A limb is thrown about in its socket. Its axis must stay within the ellipse, and must reach it in every quarter.
#[test]
fn a_limb_keeps_within_an_oval_off_centre_cone_and_never_gains() {
    for seed in 0..16 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (frame, swings) =
            (random.rotation(), vec2(random.between(0.2, 1.5), random.between(0.2, 1.5)));
        let axis = frame * Quat::from_scaled_axis(random.vector(0.1)) * Vec3::X;
        let chest =
            sim.spawn((block(20.0, Vec3::splat(0.4)), Transform::from_translation(-0.2 * axis)));
        let arm = sim.spawn(rod(2.0, Vec3::ZERO, axis * 0.6));
        let joint =
            SphericalJoint::new(chest, arm).at(0.2 * axis).with_axis(Dir3::new(axis).unwrap());
        let joint = joint.with_swing_center(frame * Dir3::X).with_twist_limits(-0.3, 0.3);
        sim.spawn(joint.with_oval_swing_limit(frame * Dir3::Y, swings.x, swings.y));
        sim.ticks(1);
        for throw in 0..8 {
            let toward = Vec2::from_angle(throw as f32 * TAU / 8.0 + 0.3);
            let push = sim.rotation(chest) * frame * vec3(0.0, toward.x, toward.y);
            sim.push(arm, |body| body.apply_impulse(push * 6.0));
            sim.ticks(1);
            let ((_, momentum, energy), mut most) = (sim.totals(&[chest, arm]), 0.0_f32);
            for _ in 0..48 {
                sim.ticks(1);
                let tip = (sim.rotation(chest) * frame).inverse() * (sim.rotation(arm) * Vec3::Y);
                most = most.max(
                    (tip.yz().normalize_or_zero() * tip.angle_between(Vec3::X) / swings).length(),
                );
                let now = sim.totals(&[chest, arm]);
                assert!(
                    now.2 < 1.002 * energy && now.1.distance(momentum) < 1e-3,
                    "seed {seed}: {now:?}"
                );
            }
            assert!(
                most < 1.002 && (throw > 0 || most > 0.99),
                "seed {seed}, throw {throw}: {most}"
            );
        }
    }
}

/// With no friction, it slides round the rim to the place that is lowest.
#[test]
fn a_pendulum_rests_where_an_oval_cone_lets_it_hang_lowest() {
    let mut sim = Sim::new();
    let (socket, lean) = (post(&mut sim, Vec3::ZERO), Vec3::new(0.6, -0.6, 0.5).normalize());
    let arm = sim.spawn((rod(2.0, Vec3::ZERO, lean), LinearDamping(3.0), SleepingDisabled));
    let joint = SphericalJoint::new(socket, arm)
        .with_axis(Dir3::new(lean).unwrap())
        .with_twist_limits(-0.2, 0.2);
    sim.spawn(joint.with_oval_swing_limit(Dir3::X, 0.7, 0.3));
    sim.seconds(12.0);
    let along = Vec3::X.reject_from(lean).normalize();
    let on_rim = |step: u32| {
        let swing = Vec2::from_angle(step as f32 * TAU / 7200.0) * vec2(0.7, 0.3);
        Quat::from_scaled_axis(lean.cross(along * swing.x + lean.cross(along) * swing.y)) * lean
    };
    let lowest = (0..7200).map(on_rim).min_by(|one, other| one.y.total_cmp(&other.y)).unwrap();
    assert_near(sim.rotation(arm) * Vec3::Y, lowest, 3e-3);
}

#[test]
fn an_oval_with_no_direction_or_a_bad_angle_is_a_fault() {
    for (direction, along) in [(Dir3::Y, 0.5), (Dir3::X, -0.5), (Dir3::X, f32::NAN)] {
        let mut sim = Sim::new();
        let (socket, arm) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(1.0, 0.1, Vec3::Y)));
        let joint = sim
            .spawn(SphericalJoint::new(socket, arm).with_oval_swing_limit(direction, along, 0.5));
        sim.ticks(1);
        assert!(sim.fault(joint).is_some_and(|fault| fault.to_string().contains("swing_limit")));
    }
}

#[test]
fn a_joint_that_only_limits_turning_lets_its_ends_fly_apart() {
    let mut sim = Sim::in_space();
    let first = sim.spawn((flywheel(2.0, Vec3::ZERO), AngularVelocity(Vec3::Z * 3.0)));
    let second = sim.spawn((flywheel(1.0, Vec3::X * 5.0), LinearVelocity(Vec3::Y * 4.0)));
    sim.spawn(SphericalJoint::turning_only(first, second).with_swing_limit(0.5));
    sim.seconds(1.0);
    assert_near(sim.position(second), vec3(5.0, 4.0, 0.0), 1e-6);
    assert!(sim.position(first).length() < 1e-9);
    for body in [first, second] {
        assert_near(sim.spin(body), Vec3::Z * 2.0, 1e-4);
    }
    assert_close(sim.rotation(first).angle_between(sim.rotation(second)), 0.5, 1e-3);
}

#[test]
fn the_spring_of_a_joint_that_only_turns_has_its_frequency_however_far_apart_its_ends_are() {
    let mut sim = Sim::in_space();
    let anchor = post(&mut sim, Vec3::X * 30.0);
    let body = sim.spawn((flywheel(2.0, Vec3::ZERO), AngularVelocity(Vec3::Z)));
    sim.spawn(SphericalJoint::turning_only(anchor, body).with_spring(Spring::new(1.5, 0.0)));
    assert_close(period(&mut sim, 4.0, |sim| sim.spin(body).z), 1.0 / 1.5, 0.005);
}
