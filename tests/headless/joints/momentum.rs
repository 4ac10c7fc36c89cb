//! What one body does to another through a joint.

use super::*;

#[test]
fn a_tumbling_satellite_with_a_fast_wheel_keeps_momentum_and_energy() {
    // 402 rad/s is a whole turn in a tick.
    for speed in [10.0, 100.0, 201.0, 402.0, 600.0, 804.0, 1000.0] {
        let (mut sim, tumble, at) = (Sim::in_space(), vec3(0.4, 0.1, -0.3), vec3(0.2, 0.3, 0.0));
        let hull = sim.spawn((block(100.0, vec3(1.0, 1.4, 0.8)), AngularVelocity(tumble)));
        let disc = (
            RigidBody,
            Shape::from(Cylinder::new(0.2, 0.05)),
            Mass(5.0),
            Transform::from_translation(at),
        );
        let wheel = sim.spawn((
            disc,
            LinearVelocity(tumble.cross(at)),
            AngularVelocity(tumble + Vec3::Y * speed),
        ));
        sim.spawn(RevoluteJoint::new(hull, wheel, Dir3::Y).at(at));
        sim.ticks(1);
        let (_, momentum, energy) = sim.totals(&[hull, wheel]);
        for _ in 0..640 {
            sim.ticks(1);
            let now = sim.totals(&[hull, wheel]);
            assert_near(now.1, momentum, 2e-5);
            assert_close(now.2, energy, 1e-3);
            assert_near(sim.rotation(wheel) * Vec3::Y, sim.rotation(hull) * Vec3::Y, 1e-5);
        }
        let now = sim.totals(&[hull, wheel]);
        println!(
            "{speed} rad/s: L {:e}, energy {:e}",
            now.1.distance(momentum) / momentum.length(),
            now.2 / energy - 1.0
        );
    }
}

#[test]
fn a_motor_pushes_back_on_what_carries_it() {
    for torque in [2.0, f32::INFINITY] {
        let mut sim = Sim::in_space();
        let [heavy, light] = [3.0, 1.0].map(|moment| sim.spawn(flywheel(moment, Vec3::Y * moment)));
        let axle = sim
            .spawn(RevoluteJoint::new(heavy, light, Dir3::Y).with_motor(Motor::speed(8.0, torque)));
        sim.seconds(1.0);
        assert_near(sim.spin(light), Vec3::Y * torque.min(6.0), 1e-5);
        sim.seconds(3.0);
        assert_near(sim.spin(light), Vec3::Y * 6.0, 1e-5);
        assert_near(sim.spin(heavy), Vec3::Y * -2.0, 1e-5);
        assert_close(sim.get::<HingeRate>(axle).0, 8.0, 1e-5);
    }
}

#[test]
fn a_limit_that_is_hit_fast_is_never_passed_and_shares_the_momentum() {
    let mut sim = Sim::in_space();
    let [heavy, light] = [3.0, 1.0].map(|moment| sim.spawn(flywheel(moment, Vec3::Y * moment)));
    sim.insert(light, AngularVelocity(Vec3::Y * 100.0));
    let axle = sim.spawn(RevoluteJoint::new(heavy, light, Dir3::Y).with_limits(-0.5, 0.5));
    for _ in 0..64 {
        sim.ticks(1);
        assert!(angle(&sim, axle) <= 0.5);
        assert!(angle_between(sim.rotation(light), sim.rotation(heavy).as_dquat()) < 0.5 + 1e-5);
    }
    assert_near(sim.spin(light), Vec3::Y * 25.0, 1e-5);
    assert_near(sim.spin(heavy), Vec3::Y * 25.0, 1e-5);
}

#[test]
fn an_impulse_goes_through_a_ball_joint_at_once() {
    let mut sim = Sim::in_space();
    // So that they have no time to turn.
    sim.insert_resource(Time::<Fixed>::from_hz(4000.0));
    sim.set_frame_rate(4000.0);
    let [near, far] = [1.0, -1.0].map(|end| sim.spawn(rod(1.0, Vec3::ZERO, Vec3::X * end)));
    sim.spawn(SphericalJoint::new(near, far).at(Vec3::Y * -0.5));
    sim.ticks(1);
    sim.push(near, |body| body.apply_impulse_at(Vec3::Z, Vec3::X));
    sim.ticks(1);
    assert_close(sim.velocity(near).z, 1.25, 1e-3);
    assert_close(sim.velocity(far).z, -0.25, 1e-3);
    assert_close(sim.totals(&[near, far]).2, 1.75, 1e-3);
}

/// The spine's bend goes round while the halves do not twist against each other (Kane and Scher, 1969).
#[test]
fn a_cat_turns_itself_over_with_no_angular_momentum() {
    let mut sim = Sim::in_space();
    let halves = [1.0, -1.0].map(|side| {
        sim.spawn((
            RigidBody,
            Shape::from(Cylinder::new(0.07, 0.2)),
            Mass(2.0),
            Transform::from_xyz(0.0, 0.1 * side, 0.0),
        ))
    });
    let spine = sim.spawn(
        SphericalJoint::new(halves[0], halves[1])
            .at(Vec3::Y * -0.1)
            .with_motor(Motor::angle(0.0, 20.0)),
    );
    let mut roll = 0.0;
    for tick in 0..384 {
        let (bend, round) =
            ((tick as f32 / 32.0).min(1.0) * 1.5, (tick as f32 - 32.0).max(0.0) * 0.05);
        sim.edit::<SphericalJoint>(spine).target =
            Quat::from_axis_angle(Quat::from_rotation_y(round) * Vec3::X, bend);
        sim.ticks(1);
        let (linear, angular, _) = sim.totals(&halves);
        assert!(linear.length() < 1e-5 && angular.length() < 1e-6, "{linear}, {angular}");
        roll += sim.spin(halves[0]).dot(sim.rotation(halves[0]) * Vec3::Y) * DT;
    }
    assert!(roll.abs() > 3.2, "{roll}");
}

#[test]
fn a_gimballed_engine_drives_and_steers_its_rocket() {
    let mut sim = Sim::in_space();
    let hull = sim.spawn(block(90.0, vec3(1.0, 4.0, 1.0)));
    let engine = sim.spawn((ball(10.0, 0.3, Vec3::Y * -2.0), LocalForce(Vec3::Y * 200.0)));
    let gimbal = sim.spawn(
        RevoluteJoint::new(hull, engine, Dir3::Z)
            .at(Vec3::Y * -2.0)
            .with_motor(Motor::angle(0.0, 500.0)),
    );
    sim.seconds(1.0);
    assert_near(sim.velocity(hull), Vec3::Y * 2.0, 1e-5);
    sim.edit::<RevoluteJoint>(gimbal).motor = Some(Motor::angle(0.1, 500.0));
    sim.seconds(0.5);
    let before = sim.spin(hull).z;
    sim.seconds(0.5);
    let moment = 90.0 * 17.0 / 12.0 + 0.4 * 10.0 * 0.09 + 9.0 * 4.0;
    assert_close((sim.spin(hull).z - before) / 0.5, -200.0 * 0.1_f32.sin() * 1.8 / moment, 1e-3);
}

#[test]
fn ten_welded_rods_do_not_sag_and_report_their_load() {
    let mut sim = Sim::new();
    let mut last = post(&mut sim, Vec3::ZERO);
    let mut welds = Vec::new();
    for index in 0..10 {
        let next =
            sim.spawn(rod(1.0, Vec3::X * 0.5 * index as f32, Vec3::X * 0.5 * (index + 1) as f32));
        welds.push(sim.spawn(FixedJoint::new(last, next).at(if index == 0 {
            Vec3::ZERO
        } else {
            Vec3::Y * 0.25
        })));
        last = next;
    }
    let tip = sim.spawn(ball(100.0, 0.2, Vec3::X * 5.0));
    sim.spawn(FixedJoint::new(last, tip).at(Vec3::Y * 0.25));
    for seconds in [DT, 5.0] {
        sim.seconds(seconds);
        assert_near(sim.position(tip), Vec3::X * 5.0, 1e-6);
        let JointForces { force, torque, .. } = sim.get(welds[0]);
        assert_near(force, Vec3::Y * 1079.1, 1e-5);
        assert_near(torque, Vec3::Z * 5150.25, 1e-5);
    }
}

/// A bead on a rod that turns at ω moves out as cosh(ω·t).
#[test]
fn a_kinematic_body_drives_what_is_joined_to_it() {
    let mut sim = Sim::in_space();
    let arm = sim.spawn((Kinematic, AngularVelocity(Vec3::Y * 2.0)));
    let bead = sim.spawn(ball(1.0, 0.05, Vec3::X * 0.1));
    let slide =
        sim.spawn(PrismaticJoint::new(arm, bead, Dir3::X).with_anchors(Vec3::ZERO, Vec3::ZERO));
    sim.seconds(1.5);
    assert_close(sim.get::<JointState>(slide).position(), 0.1 * 3.0_f32.cosh(), 1e-3);
    assert_close(sim.get::<JointState>(slide).speed(), 0.2 * 3.0_f32.sinh(), 1e-3);
    assert_eq!(sim.spin(arm), Vec3::Y * 2.0);
}

/// A load of m at r on a sprung hinge of stiffness k sinks until k·θ = m·g·r·cos θ.
#[test]
fn a_mounted_body_takes_a_load_with_its_own_spring_and_limits() {
    for limit in [1.0, 0.05] {
        let mut sim = Sim::new();
        let hinge =
            Hinge::new(Dir3::Z).with_spring(Spring::new(2.0, 1.0)).with_limits(-limit, limit);
        let lever = sim.spawn((flywheel(1.0, Vec3::ZERO), hinge));
        let load = sim.spawn((ball(2.0, 0.1, vec3(1.0, -1.0, 0.0)), LinearDamping(3.0)));
        sim.spawn(DistanceJoint::new(lever, load).at(Vec3::X));
        sim.seconds(10.0);
        let stiffness = (2.0 * core::f32::consts::TAU).powi(2);
        let sag = (0..50).fold(0.0_f32, |sag, _| 2.0 * G * sag.cos() / stiffness);
        assert_close(angle(&sim, lever), -sag.min(limit), 2e-3);
    }
}

#[test]
fn a_wheel_turns_a_body_that_only_turns() {
    let mut sim = Sim::new();
    let [hull, wheel] = [4.0, 1.0].map(|moment| sim.spawn(moments(moment, moment, moment)));
    sim.spawn(RevoluteJoint::new(hull, wheel, Dir3::X).with_motor(Motor::speed(5.0, 10.0)));
    sim.seconds(1.0);
    assert_near(sim.spin(hull), Vec3::NEG_X, 1e-5);
}
