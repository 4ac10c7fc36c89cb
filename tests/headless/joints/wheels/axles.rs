//! Differentials, anti-roll bars and geared wheels.

use super::*;

/// The rear left wheel is on ice, so the right gets only what the friction passes to it.
#[test]
fn only_a_limited_slip_differential_drives_off_ice() {
    for (friction, is_mirrored) in [(0.0, false), (150.0, false), (300.0, true)] {
        let model = Model { shape: SHAPES[1], ..default() };
        let (mut sim, car) = model.on_road(0.0);
        sim.insert(car.wheels[2], Friction(0.0));
        if is_mirrored {
            let mirrored = WheelJoint::new(car.chassis, car.wheels[3], Dir3::Y, Dir3::NEG_X);
            sim.insert(
                car.joints[3],
                mirrored.with_spring(sim.get::<WheelJoint>(car.joints[3]).spring.unwrap()),
            );
        }
        let differential = Differential::new(car.joints[2], car.joints[3]).with_friction(friction);
        sim.spawn(differential.with_motor(Motor::speed(30.0, 2000.0)));
        sim.seconds(0.5);
        let speed = car.speed(&sim);
        sim.seconds(1.0);
        let [.., left, right] = car.states(&sim).map(|it| it.spin);
        assert_close((left + if is_mirrored { -right } else { right }) / 2.0, 30.0, 1e-3);
        // The left turns freely, so the motor gives it just what the friction takes, and the right has both.
        let mass = model.total_mass() + 5.0 * 0.4 * model.wheel_mass;
        let (gain, expected) = (car.speed(&sim) - speed, 2.0 * friction / model.radius / mass);
        assert!((gain - expected).abs() < 0.01 + 0.01 * expected, "{gain} is not {expected}");
    }
}

#[test]
fn an_open_differential_shares_its_torque_and_lets_the_outer_wheel_run_faster() {
    let model = Model { shape: SHAPES[1], ..default() };
    let (mut sim, car) = model.on_road(0.0);
    let differential = Differential::new(car.joints[2], car.joints[3]);
    let differential = sim.spawn(differential.with_motor(Motor::speed(100.0, 300.0)));
    car.steer(&mut sim, 0.15);
    sim.seconds(4.0);
    let [.., left, right] = car.states(&sim).map(|it| it.spin * model.radius);
    assert_close(right - left, sim.spin(car.chassis).y * model.track, 0.03);
    assert_close(sim.get::<JointForces>(differential).torque.length(), 150.0, 0.01);
}

#[test]
fn an_anti_roll_bar_adds_its_stiffness_in_roll_alone() {
    for stiffness in [0.0, 1e4, 1e5] {
        let model = Model { center: Vec3::ZERO, shape: SHAPES[1], friction: 0.0, ..default() };
        let (mut sim, car) = model.on_road(0.0);
        for [left, right] in [[0, 1], [2, 3]] {
            sim.spawn(AntiRollBar::new(car.joints[left], car.joints[right], stiffness));
        }
        sim.insert(
            car.chassis,
            (Torque(Vec3::Z * 1000.0), Force(Vec3::NEG_Y * 2000.0), SleepingDisabled),
        );
        sim.seconds(3.0);
        let spring = model.mass / 4.0 * G / sag(model.spring.unwrap());
        let [left, right, ..] = car.states(&sim).map(|it| it.travel);
        assert_close(right - left, 1000.0 / (model.track * (spring + 2.0 * stiffness)), 0.02);
        assert_close(left + right, 1000.0 / spring, 0.02);
    }
}

#[test]
fn a_gear_ties_two_wheels() {
    let mut sim = Sim::in_space();
    let car = Model::default().spawn(&mut sim, default(), 0.0);
    sim.spawn(GearJoint::new(car.joints[0], car.joints[3], -2.0));
    sim.edit::<WheelJoint>(car.joints[0]).motor = Some(Motor::speed(5.0, 500.0));
    sim.seconds(1.0);
    assert_close(car.states(&sim)[3].spin, -10.0, 1e-3);
}
