//! Braking and cornering, against the figures of a textbook.

use super::*;

/// How far it goes from 25 m/s, with `brake` called before each tick.
fn stopping_distance(model: Model, hertz: f32, brake: impl Fn(&mut WheelJoint, f32)) -> f32 {
    let (mut sim, car) = model.on_road(25.0);
    set_tick_rate(&mut sim, hertz);
    sim.ticks(hertz as usize / 4);
    let start = car.center(&sim);
    for _ in 0..8 * hertz as usize {
        let speed = sim.velocity(car.chassis).z;
        if speed < 0.1 {
            return car.center(&sim).z - start.z;
        }
        car.set(&mut sim, |joint| brake(joint, speed));
        sim.ticks(1);
    }
    panic!("it never stopped");
}

#[test]
fn locked_wheels_skid_as_far_as_their_friction_says() {
    for (seed, hertz) in (0..).zip([64.0, 64.0, 64.0, 30.0, 240.0, 64.0]) {
        let model = Model { friction: if seed == 5 { 0.6 } else { 1.0 }, ..Model::random(seed) };
        let distance = stopping_distance(model, hertz, |joint, _| joint.brake = 20.0 * model.mass);
        assert_close(distance, 25.0 * 25.0 / (2.0 * model.friction * G), 0.02);
    }
}

#[test]
fn braking_at_the_peak_of_grip_stops_it_sooner() {
    let model = Model::default();
    let distance = stopping_distance(model, 240.0, |joint, speed| {
        joint.motor = Some(Motor::speed(0.94 * (speed - 0.025) / model.radius, f32::INFINITY));
    });
    assert_close(distance, 25.0 * 25.0 / (2.0 * 1.2 * G), 0.03);
}

#[test]
fn a_tyre_follows_its_forward_curve() {
    for (seed, slip) in (0..).zip([0.02, 0.05, 0.09, 0.15, 0.25, 0.6]) {
        let tire = Tire::default().with_forward(Grip::new(0.1, 1.4, 0.3));
        let model = Model { tire, friction: 0.3, ..Model::random(seed) };
        let (mut sim, car) = model.on_road(30.0);
        for _ in 0..64 {
            let spin = (1.0 - slip) * sim.velocity(car.wheels[0]).z / model.radius;
            car.set(&mut sim, |joint| joint.motor = Some(Motor::speed(spin, f32::INFINITY)));
            sim.ticks(1);
        }
        let before = sim.totals(&car.bodies()).0.z;
        let ratio = -car.slips(&sim).iter().map(|it| it.ratio).sum::<f32>() / 4.0;
        sim.ticks(1);
        let force = (before - sim.totals(&car.bodies()).0.z) / DT;
        assert!((ratio - slip).abs() < 0.003, "{ratio} is not {slip}");
        let slip = ratio - 0.5 * force / model.total_mass() * DT / car.speed(&sim);
        let grip = if slip < 0.1 { 14.0 * slip } else { (1.6 - 2.0 * slip).max(1.0) };
        assert_close(force, 0.3 * grip * model.total_mass() * G, 0.03);
    }
}

#[test]
fn braking_moves_load_to_the_front() {
    for model in (0..3).map(Model::random) {
        let (mut sim, car) = model.on_road(30.0);
        let front = |sim: &Sim| car.slips(sim)[..2].iter().map(|it| it.load).sum::<f32>();
        sim.seconds(1.0);
        let resting = front(&sim);
        car.set(&mut sim, |joint| joint.brake = 0.1 * G * model.total_mass() * model.radius);
        sim.seconds(2.0);
        let speed = car.speed(&sim);
        sim.seconds(0.5);
        let braking = (speed - car.speed(&sim)) / 0.5;
        // Slowing the wheels' spin takes a little more.
        let wheel = sim.mass(car.wheels[0]).tensor().y_axis.y / model.radius;
        let moment = (model.total_mass() * car.center(&sim).y + 4.0 * wheel) * braking;
        let (ahead, wheelbase) = (sim.position(car.wheels[0]).z, model.wheelbase);
        let weight = model.total_mass() * G * (1.0 - (ahead - car.center(&sim).z) / wheelbase);
        assert_close(weight, resting, 0.03);
        assert_close(front(&sim) - weight, moment / wheelbase, 0.02);
    }
}

/// Drives round a circle of 50 m, ever faster from `speed`. Returns the most that it is pulled to the side, in g, and what that is when
/// both of its inner wheels first lift.
fn cornering(model: Model, speed: f32) -> (f32, Option<f32>) {
    let (mut sim, car) = model.on_road(speed);
    for [left, right] in [[0, 1], [2, 3]] {
        sim.spawn(Differential::new(car.joints[left], car.joints[right]));
    }
    sim.ticks(1);
    let (mut most, mut pull) = (0.0_f32, 0.0);
    for tick in 0..64 * 30 {
        let velocity = sim.totals(&car.bodies()).0 / model.total_mass();
        let shortfall = speed + 0.25 * tick as f32 * DT - velocity.length();
        let push = velocity.with_y(0.0).normalize() * model.total_mass() * 3.0 * shortfall;
        sim.insert(car.chassis, Force(push));
        car.steer(&mut sim, model.wheelbase / 50.0 * (tick as f32 * DT / 2.0).min(1.0));
        sim.ticks(1);
        let change = sim.totals(&car.bodies()).0 / model.total_mass() - velocity;
        pull = pull.lerp(change.cross(velocity.normalize()).y.abs() / (DT * G), 0.1);
        most = most.max(pull);
        let slips = car.slips(&sim);
        if slips[0].ground.is_none() && slips[2].ground.is_none() {
            return (most, Some(pull));
        }
    }
    (most, None)
}

#[test]
fn a_bend_is_taken_no_faster_than_the_peak_of_grip_allows() {
    for (seed, peak) in [(0, 1.2), (1, 1.0), (2, 1.2)] {
        let tire = Tire::default().with_sideways(Grip::new(0.05, peak, 0.35));
        let model = Model { tire, friction: 0.8, ..Model::random(seed) };
        let limit = (0.8 * peak * G * 50.0).sqrt();
        let (most, lifted) = cornering(model, limit - 5.0);
        assert_eq!(lifted, None);
        assert_close((most * G * 50.0).sqrt(), limit, 0.02);
    }
}

#[test]
fn a_tall_car_tips_before_it_slides() {
    let model = Model {
        center: Vec3::Y * 0.85,
        spring: None,
        shape: SHAPES[1],
        wheel_mass: 8.0,
        ..default()
    };
    let height = model.radius + model.center.y * model.mass / model.total_mass();
    let (_, lifted) = cornering(model, 14.0);
    assert_close(lifted.expect("it slid"), model.track / (2.0 * height), 0.03);
}

/// Grip goes as load, so the front and the rear slip alike, and it turns as if neither did.
#[test]
fn it_corners_alike_at_any_tick_rate() {
    for hertz in [30.0, 64.0, 240.0] {
        let model = Model { shape: SHAPES[1], ..default() };
        let (mut sim, car) = model.on_road(20.0);
        set_tick_rate(&mut sim, hertz);
        car.steer(&mut sim, 0.03);
        sim.ticks(3 * hertz as usize);
        let (speed, turning) = (car.speed(&sim), sim.spin(car.chassis).y);
        assert_close(turning, speed * 0.03 / model.wheelbase, 0.03);
        let angle = car.slips(&sim).iter().map(|it| it.angle).sum::<f32>() / 4.0;
        assert_close(angle, 3_f32.to_radians() * speed * turning / (1.2 * G), 0.05);
    }
}

#[test]
fn parked_on_a_slope_it_sleeps_and_never_creeps() {
    for (seed, hertz) in (0..).zip([30.0, 64.0, 240.0, 64.0, 64.0, 64.0]) {
        let (mut sim, model) = (Sim::new(), Model::random(seed));
        set_tick_rate(&mut sim, hertz);
        let slope = Transform::from_rotation(Quat::from_rotation_x(20_f32.to_radians()));
        sim.spawn((road(1.0), slope));
        let heading = Transform::from_rotation(Quat::from_rotation_y(seed as f32 * 0.8));
        let car = model.spawn(&mut sim, slope * heading, 0.0);
        car.set(&mut sim, |joint| joint.brake = 2.0 * model.mass);
        sim.insert(car.chassis, SleepingDisabled);
        sim.ticks(3 * hertz as usize);
        let start = sim.position(car.wheels[0]);
        sim.ticks(4 * hertz as usize);
        let creep = sim.position(car.wheels[0]).distance(start);
        assert!(creep < 1e-3, "{seed}: {creep} m");
        sim.remove::<SleepingDisabled>(car.chassis);
        sim.ticks(hertz as usize);
        assert!(sim.has::<Sleeping>(car.chassis), "{seed}");
        assert_close(
            car.slips(&sim).iter().map(|it| it.load).sum(),
            model.total_mass() * G * 0.94,
            0.01,
        );
    }
}

#[test]
fn braking_in_the_air_pitches_it_and_keeps_its_momentum() {
    let (mut sim, model) = (Sim::in_space(), Model::default());
    let car = model.spawn(&mut sim, default(), 0.0);
    car.set(&mut sim, |joint| joint.spring = None);
    car.wheels.iter().for_each(|&wheel| sim.insert(wheel, AngularVelocity(Vec3::X * 80.0)));
    sim.ticks(1);
    let (momentum, center) = (sim.totals(&car.bodies()).1, car.center(&sim));
    let moment_of = |body: Entity| {
        let (mass, axle) = (sim.mass(body), sim.rotation(body).inverse() * Vec3::X);
        axle.dot(mass.tensor() * axle)
            + mass.mass() * (sim.center(body) - center).yz().length_squared()
    };
    let moment: f32 = car.bodies().map(moment_of).iter().sum();
    car.set(&mut sim, |joint| joint.brake = 500.0);
    sim.seconds(0.5);
    assert_near(sim.spin(car.chassis), momentum / moment, 1e-3);
    car.set(&mut sim, |joint| joint.motor = Some(Motor::speed(-60.0, 900.0)));
    car.steer(&mut sim, 0.5);
    sim.seconds(1.0);
    assert_near(sim.totals(&car.bodies()).1, momentum, 1e-4);
}
