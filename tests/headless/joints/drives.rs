//! Limits, springs, motors and friction.

use core::f32::consts::TAU;

use super::*;
use crate::support::random::Random;

fn position(sim: &Sim, joint: Entity) -> f32 {
    sim.get::<JointState>(joint).position()
}

#[test]
fn springs_swing_at_their_frequency_whatever_the_masses_and_keep_their_energy() {
    let spring = Spring::new(1.5, 0.0).toward(0.3);
    for kind in 0..4 {
        let mut sim = Sim::in_space();
        let [a, b] =
            [(20.0, 0.0), (0.5, 1.0)].map(|(mass, y)| sim.spawn(ball(mass, 0.3, Vec3::Y * y)));
        let (joint, rest) = match kind {
            0 => (sim.spawn(RevoluteJoint::new(a, b, Dir3::Y).with_spring(spring)), 0.3),
            1 => (sim.spawn(PrismaticJoint::new(a, b, Dir3::Y).with_spring(spring)), 0.3),
            2 => (sim.spawn(DistanceJoint::new(a, b).with_spring(spring)), 1.3),
            _ => {
                sim.edit::<Transform>(b).translation = Vec3::ZERO;
                (sim.spawn(SphericalJoint::new(a, b).with_spring(spring)), 0.3)
            }
        };
        assert_close(period(&mut sim, 20.0, |sim| position(sim, joint) - rest), 1.0 / 1.5, 1e-3);
        let speed = sim.get::<JointState>(joint).speed() / (1.5 * TAU);
        assert_close(speed.hypot(position(&sim, joint) - rest), 0.3, 1e-3);
    }
}

#[test]
fn a_spring_is_stable_at_any_stiffness_and_sags_by_its_load() {
    for (hertz, sprung_mass) in [(2.0, 4.0), (2.0, 40.0), (30.0, 4.0), (1e4, 4.0)] {
        let mut sim = Sim::new();
        let (hook, load) =
            (post(&mut sim, Vec3::ZERO), sim.spawn((ball(4.0, 0.1, Vec3::ZERO), SleepingDisabled)));
        let slide =
            PrismaticJoint::new(hook, load, Dir3::NEG_Y).with_spring(Spring::new(hertz, 1.0));
        let slide =
            sim.spawn(if sprung_mass == 4.0 { slide } else { slide.with_sprung_mass(sprung_mass) });
        sim.seconds(4.0);
        assert_close(position(&sim, slide), 4.0 * G / (sprung_mass * (TAU * hertz).powi(2)), 1e-3);
    }
}

#[test]
fn friction_holds_what_it_can_and_slows_the_rest_evenly() {
    for (friction, acceleration) in [(20.0, 0.0), (12.0, G - 6.0)] {
        let mut sim = Sim::new();
        let (wall, drawer) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(2.0, 0.1, Vec3::X)));
        sim.spawn(PrismaticJoint::new(wall, drawer, Dir3::Y).with_friction(friction));
        sim.seconds(1.0);
        assert!((sim.position(drawer).y + acceleration / 2.0).abs() < 1e-5);
    }
}

#[test]
fn the_friction_of_a_ball_joint_is_the_same_in_every_direction() {
    let mut random = Random::new(3);
    for _ in 0..10 {
        let (mut sim, axis) = (Sim::in_space(), random.direction());
        let (socket, wheel) = (
            post(&mut sim, Vec3::ZERO),
            sim.spawn((flywheel(2.0, Vec3::ZERO), AngularVelocity(axis * 1.5))),
        );
        sim.spawn(SphericalJoint::new(socket, wheel).with_friction(2.0));
        sim.seconds(1.0);
        assert_near(sim.spin(wheel), axis * 0.5, 0.01);
        sim.seconds(1.0);
        assert!(sim.spin(wheel).length() < 1e-6);
    }
}

/// A torque holds it against the limit of its twist, which takes up all of that.
#[test]
fn a_ball_joint_that_leans_on_a_limit_keeps_all_of_its_friction() {
    let mut random = Random::new(5);
    for case in 0..20 {
        let mut sim = Sim::new();
        let (lean, heading) = (random.magnitude(5.0, 200.0), random.between(0.0, TAU));
        let (lean, axis) = (lean * [1.0, -1.0][case % 2], Quat::from_rotation_y(heading) * Vec3::X);
        let (socket, wheel) = (post(&mut sim, Vec3::ZERO), sim.spawn(flywheel(2.0, Vec3::ZERO)));
        let joint = SphericalJoint::new(socket, wheel).with_friction(2.0);
        sim.spawn(joint.with_twist_limits(-1e-3, 1e-3));
        sim.insert(wheel, Torque(Vec3::Y * lean));
        sim.seconds(0.25);
        sim.insert(wheel, AngularVelocity(axis * 0.3));
        for _ in 0..16 {
            // The limit pushes along the mean of the two bodies' axes.
            let along = (Vec3::Y + sim.rotation(wheel) * Vec3::Y).normalize();
            sim.insert(wheel, Torque(along * lean));
            sim.ticks(1);
        }
        let left = sim.spin(wheel).dot(axis);
        assert!((left - 0.05).abs() < 0.01, "case {case}: {left} rad/s are left, under {lean} N·m");
    }
}

/// About its own length it has a six-thousandth of the inertia.
#[test]
fn so_is_that_on_a_thin_rod_and_so_is_a_motor() {
    let mut random = Random::new(4);
    for case in 0..40 {
        let (mut sim, along) = (Sim::in_space(), random.direction());
        let across = random.direction().cross(along).normalize();
        let (torque, most) = ([1.9, 3.0][case % 2], 2.0);
        let socket = post(&mut sim, Vec3::ZERO);
        let arm = sim.spawn((rod(3.0, Vec3::ZERO, along), Torque(across * torque)));
        let joint = SphericalJoint::new(socket, arm);
        sim.spawn(if case < 20 {
            joint.with_friction(most)
        } else {
            joint.with_motor(Motor::speed(0.0, most))
        });
        sim.seconds(1.0);
        // Its moment about its end is 1 kg·m².
        let (spin, expected) = (sim.spin(arm), across * f32::max(torque - most, 0.0));
        // The worst case is off by 0.022 rad/s.
        assert!(spin.distance(expected) < 0.025, "case {case}: {spin} for {expected}");
    }
}

#[test]
fn limits_may_span_many_turns() {
    let mut sim = Sim::in_space();
    let (frame, wheel) = (
        post(&mut sim, Vec3::ZERO),
        sim.spawn((flywheel(1.0, Vec3::ZERO), AngularVelocity(Vec3::X * 30.0))),
    );
    let axle = sim.spawn(RevoluteJoint::new(frame, wheel, Dir3::X).with_limits(-1.0, 40.0));
    sim.seconds(1.0);
    assert_close(angle(&sim, axle), 30.0, 1e-5);
    sim.seconds(1.0);
    assert_close(angle(&sim, axle), 40.0, 1e-6);
    assert!(sim.spin(wheel).length() < 1e-6);
}

#[test]
fn swing_and_twist_stay_within_their_limits_however_it_is_thrown() {
    let mut random = Random::new(4);
    for _ in 0..30 {
        let mut sim = Sim::new();
        let (socket, limb) = (
            post(&mut sim, Vec3::ZERO),
            sim.spawn((block(2.0, vec3(0.1, 0.5, 0.15)), Transform::from_xyz(0.0, 0.3, 0.0))),
        );
        let (swing, twist) = (random.between(0.1, 2.2), random.between(0.1, 1.5));
        sim.spawn(
            SphericalJoint::new(socket, limb)
                .with_swing_limit(swing)
                .with_twist_limits(-twist, 0.5 * twist),
        );
        sim.insert(
            limb,
            (AngularVelocity(random.vector(20.0)), LinearVelocity(random.vector(5.0))),
        );
        sim.ticks(1);
        let mut last = energy(&sim, &[limb]);
        for _ in 0..192 {
            sim.ticks(1);
            let (rotation, now) = (sim.rotation(limb), energy(&sim, &[limb]));
            assert!((rotation * Vec3::Y).angle_between(Vec3::Y) < swing + 1e-3);
            assert!(
                (-twist - 1e-4..0.5 * twist + 1e-4)
                    .contains(&(2.0 * (rotation.y / rotation.w).atan()))
            );
            assert!(now < last + 1e-3 * (last.abs() + 6.0), "{last} to {now}");
            last = now;
        }
    }
}

#[test]
fn a_motor_goes_to_its_angle_under_load_without_overshooting() {
    let mut sim = Sim::new();
    let base = post(&mut sim, Vec3::ZERO);
    let hub = sim.spawn(ball(0.1, 0.05, Vec3::ZERO));
    let arm = sim.spawn(rod(10.0, Vec3::ZERO, Vec3::X));
    sim.spawn(FixedJoint::new(hub, arm));
    let shoulder =
        sim.spawn(RevoluteJoint::new(base, hub, Dir3::Z).with_motor(Motor::angle(-1.0, 120.0)));
    for _ in 0..128 {
        sim.ticks(1);
        assert!(angle(&sim, shoulder) > -1.001);
        assert!(sim.get::<JointForces>(shoulder).torque.length() < 120.01);
    }
    assert_close(angle(&sim, shoulder), -1.0, 1e-5);
    assert_close(sim.get::<JointForces>(shoulder).torque.z, 10.0 * G * 0.5 * 1.0_f32.cos(), 1e-3);
}

#[test]
fn a_ball_joint_is_driven_to_a_pose_with_no_more_than_its_torque() {
    let mut random = Random::new(5);
    for case in 0..20 {
        let (mut sim, target, start) = (Sim::in_space(), random.rotation(), random.rotation());
        let socket = sim.spawn((Static, Transform::from_rotation(start)));
        let limb = sim.spawn((
            block(2.0, vec3(0.2, 0.5, 0.3)),
            Transform::from_translation(start * Vec3::Y * 0.3).with_rotation(start),
        ));
        let joint = SphericalJoint::new(socket, limb).toward(target);
        let has_motor = case % 2 == 0;
        let joint = sim.spawn(if has_motor {
            joint.with_motor(Motor::angle(0.0, 3.0))
        } else {
            joint.with_spring(Spring::new(1.5, 1.0))
        });
        for _ in 0..256 {
            sim.ticks(1);
            let torque = sim.get::<JointForces>(joint).torque.length();
            assert!(!has_motor || torque < 3.0 * 1.1, "{torque}");
        }
        assert!(angle_between(sim.rotation(limb), (start * target).as_dquat()) < 1e-4);
    }
}

#[test]
fn a_ram_lifts_what_it_can_and_stalls_on_the_rest() {
    for (force, height) in [(30.0, 1.5), (15.0, 1.0)] {
        let mut sim = Sim::new();
        let (base, load) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(2.0, 0.1, Vec3::Y)));
        sim.spawn(PrismaticJoint::new(base, load, Dir3::Y));
        sim.spawn(
            DistanceJoint::new(base, load)
                .with_limits(1.0, 2.0)
                .with_motor(Motor::angle(1.5, force)),
        );
        sim.seconds(3.0);
        assert_close(sim.position(load).y, height, 1e-5);
    }
}

#[test]
fn a_ball_joint_that_cannot_swing_still_twists_to_its_pose() {
    for is_motor in [false, true] {
        let mut sim = Sim::in_space();
        let (socket, arm) = (post(&mut sim, Vec3::ZERO), sim.spawn(flywheel(1.0, Vec3::ZERO)));
        let twist = Quat::from_rotation_x(0.8);
        let joint = SphericalJoint::new(socket, arm).with_axis(Dir3::X).with_swing_limit(0.0);
        let joint = joint.toward(Quat::from_rotation_z(0.3) * twist);
        sim.spawn(match is_motor {
            true => joint.with_motor(Motor::angle(0.0, 50.0)),
            false => joint.with_spring(Spring::new(2.0, 1.0)),
        });
        sim.seconds(3.0);
        assert!(angle_between(sim.rotation(arm), twist.as_dquat()) < 1e-3);
    }
}

#[test]
fn a_motor_of_infinite_torque_overcomes_friction_and_leaves_a_limit() {
    for (friction, lower_limit) in [(0.0, 0.0), (3.0, -1.0), (3.0, 0.0)] {
        for (motor, expected) in
            [(Motor::speed(0.5, f32::INFINITY), 0.5), (Motor::angle(1.0, f32::INFINITY), 1.0)]
        {
            let mut sim = Sim::new();
            let (frame, arm) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(5.0, 0.2, Vec3::X)));
            let axle = RevoluteJoint::new(frame, arm, Dir3::Z).with_limits(lower_limit, 1.5);
            let axle = sim.spawn(axle.with_friction(friction).with_motor(motor));
            sim.seconds(1.0);
            assert_close(angle(&sim, axle), expected, 5e-3);
        }
    }
}

#[test]
fn a_motor_turns_a_load_whose_rotation_is_locked() {
    let mut sim = Sim::in_space();
    let (tower, jib) = (post(&mut sim, Vec3::ZERO), sim.spawn(rod(2.0, Vec3::ZERO, Vec3::X * 2.0)));
    let load = sim.spawn((ball(5.0, 0.2, Vec3::X * 2.0), LockedAxes::ROTATION_LOCKED));
    let axle =
        sim.spawn(RevoluteJoint::new(tower, jib, Dir3::Y).with_motor(Motor::angle(1.0, 100.0)));
    sim.spawn(SphericalJoint::new(load, jib));
    sim.seconds(3.0);
    assert_close(angle(&sim, axle), 1.0, 1e-3);
}

#[test]
fn a_winch_hoists_and_lowers_at_its_speed_and_never_pushes() {
    let mut random = Random::new(41);
    for case in 0..12 {
        let (mass, speed) = (random.between(1.0, 200.0), random.between(0.3, 3.0));
        let max_force = if case % 2 == 0 { 4.0 * mass * G } else { f32::INFINITY };
        let mut sim = Sim::new();
        sim.spawn(ground());
        let hook = post(&mut sim, Vec3::Y * 10.0);
        let load = sim.spawn((ball(mass, 0.2, Vec3::Y * 0.2), Collider));
        let friction = if case % 3 == 0 { 0.01 * mass } else { 0.0 };
        let rope = sim.spawn(DistanceJoint::rope(hook, load, 12.0).with_friction(friction));
        let wind = |sim: &mut Sim, motor, seconds| {
            sim.edit::<DistanceJoint>(rope).motor = Some(motor);
            sim.seconds(seconds);
            sim.get::<JointForces>(rope).force.y
        };
        for (rise, seconds) in [(speed, 2.0), (-speed, 1.0)] {
            let pull = wind(&mut sim, Motor::speed(-rise, max_force), seconds);
            assert_close(sim.velocity(load).y, rise, 1e-4);
            assert_close(pull, mass * G, 1e-3);
        }
        let pull = wind(&mut sim, Motor::speed(speed, max_force), 2.0);
        assert!(pull.abs() <= friction + 1e-4 * mass, "{pull} N on a load that has landed");
        assert_close(sim.position(load).y, 0.2, 1e-2);
        for length in [6.0, 8.0] {
            wind(&mut sim, Motor::position(length, max_force).with_speed(2.0), 3.0);
            assert_close(sim.position(load).y, 10.0 - length, 1e-3);
        }
    }
}
