//! Joints that are tied by a ratio.

use super::*;

/// The first feels the second's moment times the square of the ratio.
#[test]
fn a_gear_train_speeds_up_as_one_and_stays_in_mesh() {
    let mut sim = Sim::in_space();
    let frame = post(&mut sim, Vec3::ZERO);
    let axles = [(1.0, 0.0), (8.0, 3.0), (16.0, 6.0)].map(|(moment, x)| {
        let wheel = sim.spawn((
            flywheel(moment, Vec3::X * x),
            Torque(Vec3::Z * if x == 0.0 { 4.0 } else { 0.0 }),
        ));
        sim.spawn(RevoluteJoint::new(frame, wheel, Dir3::Z).at(Vec3::X * x))
    });
    let gears = [0, 1].map(|index| sim.spawn(GearJoint::new(axles[index], axles[index + 1], -0.5)));
    sim.seconds(20.0);
    assert_close(sim.get::<HingeRate>(axles[0]).0, 20.0, 1e-5);
    assert_close(angle(&sim, axles[0]), 200.0, 1e-5);
    assert!((angle(&sim, axles[2]) - 0.25 * angle(&sim, axles[0])).abs() < 1e-4);
    assert_near(sim.get::<JointForces>(gears[1]).torque, Vec3::Z * 4.0, 1e-3);
}

#[test]
fn a_rack_falls_against_the_inertia_of_its_pinion() {
    let mut sim = Sim::new();
    let frame = post(&mut sim, Vec3::ZERO);
    let (pinion, rack) =
        (sim.spawn(flywheel(0.12, Vec3::ZERO)), sim.spawn(ball(1.0, 0.1, Vec3::X * 0.2)));
    let (axle, slide) = (
        sim.spawn(RevoluteJoint::new(frame, pinion, Dir3::Z)),
        sim.spawn(PrismaticJoint::new(frame, rack, Dir3::Y)),
    );
    sim.spawn(GearJoint::new(axle, slide, 0.2));
    sim.seconds(1.0);
    assert_close(sim.velocity(rack).y, -G / 4.0, 1e-5);
}

#[test]
fn a_gearbox_in_space_keeps_its_momentum_and_its_energy() {
    let mut sim = Sim::in_space();
    let case = sim.spawn((lopsided(), AngularVelocity(vec3(1.0, -2.0, 0.5))));
    let wheels = [Vec3::X, Vec3::Z].map(|at| {
        sim.spawn((
            block(0.5, vec3(0.5, 0.3, 0.4)),
            Transform::from_translation(at),
            AngularVelocity(at * 9.0),
        ))
    });
    let axles = [(0, Dir3::X), (1, Dir3::Z)]
        .map(|(index, axis)| sim.spawn(RevoluteJoint::new(case, wheels[index], axis).at(*axis)));
    sim.spawn(GearJoint::new(axles[0], axles[1], 3.0));
    sim.ticks(1);
    let bodies = [case, wheels[0], wheels[1]];
    let start = sim.totals(&bodies);
    sim.seconds(10.0);
    assert_near(sim.totals(&bodies).1, start.1, 2e-5);
    assert_close(sim.totals(&bodies).2, start.2, 1e-3);
    assert_close(sim.get::<HingeRate>(axles[1]).0, 3.0 * sim.get::<HingeRate>(axles[0]).0, 1e-5);
}

#[test]
fn a_kinematic_crank_drives_a_geared_wheel() {
    let mut sim = Sim::new();
    let frame = post(&mut sim, Vec3::ZERO);
    let (crank, wheel) = (
        sim.spawn((Kinematic, AngularVelocity(Vec3::Z * 3.0))),
        sim.spawn(flywheel(5.0, Vec3::ZERO)),
    );
    let axles = [crank, wheel].map(|body| sim.spawn(RevoluteJoint::new(frame, body, Dir3::Z)));
    sim.spawn(GearJoint::new(axles[0], axles[1], 2.0));
    sim.seconds(2.0);
    assert_close(angle(&sim, axles[1]), 12.0, 1e-5);
}

/// Alone, either motor is too weak.
#[test]
fn two_motors_on_one_train_share_a_load() {
    let mut sim = Sim::in_space();
    let frame = post(&mut sim, Vec3::ZERO);
    let axles = [(); 2].map(|()| {
        let wheel = sim.spawn((flywheel(1.0, Vec3::ZERO), Torque(Vec3::Z * -4.0)));
        sim.spawn(RevoluteJoint::new(frame, wheel, Dir3::Z).with_motor(Motor::speed(1.0, 5.0)))
    });
    sim.spawn(GearJoint::new(axles[0], axles[1], 1.0));
    sim.seconds(2.0);
    assert_close(sim.get::<HingeRate>(axles[1]).0, 1.0, 1e-5);
}
