//! Springs, limits and steering.

use super::*;

fn spring_to_zero(sim: &mut Sim, car: &Car) {
    car.set(sim, |joint| joint.spring = joint.spring.map(|it| it.toward(0.0)));
}

#[test]
fn it_stands_level_wherever_its_mass_is() {
    for seed in 0..6 {
        let mut model = Model::random(seed);
        model.center += Random::new(seed).vector(0.12) * vec3(model.track, 0.0, model.wheelbase);
        let (mut sim, car) = model.on_road(0.0);
        spring_to_zero(&mut sim, &car);
        sim.seconds(3.0);
        let states = car.states(&sim);
        states.iter().for_each(|it| assert_close(it.travel, sag(model.spring.unwrap()), 0.02));
        let front = model.mass * G * (0.5 + model.center.z / model.wheelbase);
        assert_close(states[0].load + states[1].load, front, 0.01);
    }
}

#[test]
fn it_bounces_at_the_frequency_of_its_springs() {
    let spring = Spring::new(1.3, 0.0);
    let (mut sim, car) = Model { spring: Some(spring), ..default() }.on_road(0.0);
    sim.insert(car.chassis, LinearVelocity(Vec3::NEG_Y * 0.4));
    let period = crate::joints::period(&mut sim, 5.0, |sim| car.states(sim)[0].travel);
    assert_close(period, spring.hertz.recip(), 0.01);
}

#[test]
fn a_trailer_is_sprung_for_its_own_mass() {
    let (mut sim, car) = Model::default().on_road(0.0);
    let spring = Spring::new(2.0, 0.7);
    let trailer =
        sim.spawn((block(80.0, vec3(1.2, 0.3, 1.6)), Transform::from_xyz(0.0, 0.45, -4.0)));
    sim.spawn(SphericalJoint::new(car.chassis, trailer).at(vec3(0.0, 0.1, -2.0)));
    let joints = [-0.8, 0.8].map(|x| {
        let ball = (Collider, Shape::from(Sphere::new(0.3)), Mass(8.0), Tire::default());
        let wheel = sim.spawn((RigidBody, ball, Transform::from_xyz(x, 0.3, -4.0)));
        sim.spawn(WheelJoint::new(trailer, wheel, Dir3::Y, Dir3::X).with_spring(spring))
    });
    sim.seconds(3.0);
    joints.iter().for_each(|&it| assert_close(sim.get::<WheelState>(it).travel, sag(spring), 0.02));

    // In a bend it follows the car.
    car.set(&mut sim, |joint| joint.motor = Some(Motor::speed(20.0, 300.0)));
    car.steer(&mut sim, 0.1);
    sim.seconds(8.0);
    assert_close(sim.spin(trailer).y, sim.spin(car.chassis).y, 0.02);
    assert!(sim.spin(trailer).y > 0.2);
}

#[test]
fn a_hard_landing_stops_at_the_limits() {
    for model in (0..3).map(Model::random) {
        let mut sim = Sim::new();
        sim.spawn(road(1.0));
        let car = model.spawn(&mut sim, Transform::from_xyz(0.0, 5.0, 0.0), 20.0);
        car.set(&mut sim, |joint| joint.limits = Some((-0.03, 0.08)));
        let mut range = [0.0_f32; 2];
        for _ in 0..192 {
            sim.ticks(1);
            let travel = car.states(&sim)[0].travel;
            range = [range[0].min(travel), range[1].max(travel)];
            assert!(sim.position(car.wheels[0]).y > 0.95 * model.radius);
        }
        // It may have left the upper one again by the end of the tick.
        assert!((range[0] + 0.03).abs() < 1e-4 && (0.07..0.0801).contains(&range[1]), "{range:?}");
        assert_close(car.speed(&sim), 20.0, 0.02);
    }
}

#[test]
fn a_spinning_wheel_is_steered_about_any_strut_at_its_speed() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (strut, pose) = (random.direction(), Transform::from_rotation(random.rotation()));
        let axle = (strut.any_orthonormal_vector() + strut * random.between(-0.4, 0.4)).normalize();
        let (rig, start) =
            (sim.spawn((Static, pose)), pose.rotation * Quat::from_rotation_arc(Vec3::Y, axle));
        let place = Transform::from_translation(random.vector(2.0)).with_rotation(start);
        let spin = AngularVelocity(pose.rotation * axle * 30.0);
        let wheel = sim.spawn((RigidBody, SHAPES[0](0.3), Mass(10.0), place, spin));
        let [strut_axis, axle_axis] = [strut, axle].map(|it| Dir3::new(it).unwrap());
        let (angle, joint) =
            (random.between(-4.0, 4.0), WheelJoint::new(rig, wheel, strut_axis, axle_axis));
        let joint = sim.spawn(joint.with_steering(angle).with_steering_speed(2.0));
        for tick in 1..=160 {
            sim.ticks(1);
            let steered = angle.clamp(-2.0 * DT * tick as f32, 2.0 * DT * tick as f32);
            let expected = pose.rotation * Quat::from_axis_angle(strut, steered) * axle;
            assert_near(sim.rotation(wheel) * Vec3::Y, expected, 1e-4);
            assert!((sim.get::<WheelState>(joint).steering - steered).abs() < 1e-5);
        }
        assert!(sim.position(wheel).distance(place.translation) < 1e-4);
        assert_close(sim.get::<WheelState>(joint).spin, 30.0, 1e-3);
    }
}

#[test]
fn steering_wakes_it_and_it_sleeps_again() {
    let (mut sim, car) = Model::default().on_road(0.0);
    car.set(&mut sim, |joint| joint.brake = 1000.0);
    sim.seconds(2.0);
    assert!(sim.has::<Sleeping>(car.chassis));
    car.steer(&mut sim, 0.5);
    sim.seconds(3.0);
    assert_eq!(car.states(&sim).map(|it| it.steering), [0.5, 0.5, 0.0, 0.0]);
    assert!(sim.has::<Sleeping>(car.chassis));
}

#[test]
fn its_wheels_follow_when_it_is_put_back_on_the_road() {
    for seed in 0..8 {
        let (mut sim, mut random, model) = (Sim::new(), Random::new(seed), Model::random(seed));
        sim.spawn(road(1.0));
        let turn =
            if seed == 0 { Quat::from_rotation_z(2.0 * FRAC_PI_2) } else { random.rotation() };
        let car =
            model.spawn(&mut sim, Transform::from_xyz(0.0, 3.0, 0.0).with_rotation(turn), 0.0);
        sim.ticks(2);
        // Every other one is only turned upright where it is.
        let place = match seed % 2 {
            0 => Transform::from_translation(sim.position(car.chassis)),
            _ => Transform::from_xyz(random.between(-40.0, 40.0), 1.0, 5.0),
        };
        sim.insert(car.chassis, (place, LinearVelocity::default(), AngularVelocity::default()));
        car.set(&mut sim, |joint| joint.brake = 1000.0);
        sim.ticks(1);
        assert!(car.states(&sim).iter().all(|it| it.travel.abs() < 0.1), "{seed}");
        sim.seconds(2.0);
        let corner = vec3(model.track / 2.0, model.radius, model.wheelbase / 2.0);
        let expected = place.translation.with_y(0.0) + corner;
        assert!(sim.position(car.wheels[0]).distance(expected) < 0.1, "{seed}");
    }
}

/// The motor's torque over the radius drives the mass, and the wheels' inertia.
#[test]
fn a_planar_car_in_pixels_accelerates_as_its_torque_says() {
    let mut sim = Sim::new();
    sim.insert_resource(Gravity::planar(Vec2::NEG_Y * 50.0 * G));
    let floor = Transform::from_xyz(0.0, -50.0, 0.0);
    sim.spawn((Static, Collider, Shape::from(Rectangle::new(1e4, 100.0)), Friction(1.0), floor));
    let hull = (
        Shape::from(Rectangle::new(150.0, 20.0)),
        Mass(100.0),
        Transform::from_xyz(0.0, 40.0, 1.0),
    );
    let (chassis, spring) = (sim.spawn((RigidBody, Planar, Collider, hull)), Spring::new(2.0, 0.8));
    let wheels = [-60.0, 60.0].map(|x| {
        let disc = (Shape::from(Circle::new(20.0)), Mass(5.0), Transform::from_xyz(x, 20.0, 2.0));
        let wheel = sim.spawn((RigidBody, Planar, Collider, disc, Friction(1.0), Tire::default()));
        let joint = WheelJoint::new(chassis, wheel, Dir3::Y, Dir3::Z)
            .with_spring(spring)
            .with_steering(0.3);
        (wheel, sim.spawn(joint.with_motor(Motor::speed(-1e3, 2e5))))
    });
    sim.seconds(2.0);
    let speed = sim.velocity(chassis).x;
    sim.seconds(1.0);
    let acceleration = 2.0 * 2e5 / 20.0 / (100.0 + 2.0 * 1.5 * 5.0);
    assert_close(sim.velocity(chassis).x - speed, acceleration, 0.01);
    let travel: f32 = wheels.iter().map(|&(_, joint)| sim.get::<WheelState>(joint).travel).sum();
    assert_close(travel / 2.0, 50.0 * sag(spring), 0.03);
    let slips = wheels.map(|(wheel, _)| sim.get::<TireSlip>(wheel));
    for slip in slips {
        let force = 2e5 / 20.0 - 2.5 * acceleration;
        assert_close(slip.ratio, 0.06 * force / (1.2 * slip.load), 0.05);
    }
    assert_eq!(sim.position(wheels[0].0).z, 2.0);
}
