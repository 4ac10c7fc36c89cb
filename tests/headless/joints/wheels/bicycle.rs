//! The benchmark bicycle of Meijaard, Papadopoulos, Ruina and Schwab (2007), with X forward and Y up.

use super::*;

/// It stays up between these, in m/s.
const STABLE_SPEEDS: [f32; 2] = [4.292, 6.024];

/// Its lean and its steering on each tick, after a nudge. Its wheels are on wheel joints, or else on revolute ones.
fn ride(speed: f32, seconds: f32, has_wheel_joints: bool) -> Vec<Vec2> {
    let mut sim = Sim::new();
    sim.spawn(road(2.0));
    let mut body = |mass: f32, at: Vec2, moments: Vec3, product: f32| {
        let mut tensor = Mat3::from_diagonal(moments);
        (tensor.x_axis.y, tensor.y_axis.x) = (product, product);
        let mass = Shape::from(MassProperties::new(mass, Vec3::ZERO, tensor));
        let place = Transform::from_translation(at.extend(0.0));
        sim.spawn((RigidBody, mass, place, LinearVelocity(Vec3::X * speed)))
    };
    let frame = body(85.0, vec2(0.3, 0.9), vec3(9.2, 2.8, 11.0), -2.4);
    let fork = body(4.0, vec2(0.9, 0.7), vec3(0.05892, 0.00708, 0.06), 0.00756);
    let rear = body(2.0, vec2(0.0, 0.3), vec3(0.0603, 0.0603, 0.12), 0.0);
    let front = body(3.0, vec2(1.02, 0.35), vec3(0.1405, 0.1405, 0.28), 0.0);
    for (wheel, holder, radius) in [(rear, frame, 0.3), (front, fork, 0.35)] {
        let edge =
            (Shape::from(Torus::new(radius - 2e-4, radius)), Mass(0.0), Collider, Friction(2.0));
        sim.spawn((
            edge,
            Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2)),
            ChildOf(wheel),
        ));
        sim.insert(wheel, AngularVelocity(Vec3::NEG_Z * speed / radius));
        let hub = sim.position(wheel) - sim.position(holder);
        match has_wheel_joints {
            true => sim.spawn(WheelJoint::new(holder, wheel, Dir3::Y, Dir3::Z)),
            false => sim.spawn(RevoluteJoint::new(holder, wheel, Dir3::Z).at(hub)),
        };
    }
    let axis = Quat::from_rotation_z(18_f32.to_radians()) * Dir3::Y;
    let head = sim.spawn(RevoluteJoint::new(frame, fork, axis).at(vec3(1.1 - 0.3, -0.9, 0.0)));
    sim.seconds(0.25);
    sim.push(frame, |forces| forces.apply_angular_impulse(Vec3::X * 4.0));
    let tick = |_| {
        sim.ticks(1);
        vec2((sim.rotation(frame) * Vec3::Z).y, sim.get::<HingeAngle>(head).0)
    };
    (0..(seconds / DT) as usize).map(tick).collect()
}

/// The rate at which its weave grows, and its frequency in rad/s, from 1 s on. Differences leave the slow capsize out.
fn weave(speed: f32, has_wheel_joints: bool) -> Vec2 {
    let leans = Vec::from_iter(
        ride(speed, 6.0, has_wheel_joints).into_iter().skip(64).map(|it| f64::from(it.x)),
    );
    // Prony's method: each is a fixed sum of the three before it, one for each mode that is left.
    let (lag, mut matrix, mut sum) = (16, bevy::math::DMat3::ZERO, bevy::math::DVec3::ZERO);
    for run in leans.windows(3 * lag + 1) {
        let before = bevy::math::dvec3(run[2 * lag], run[lag], run[0]);
        matrix +=
            bevy::math::DMat3::from_cols(before * before.x, before * before.y, before * before.z);
        sum += before * run[3 * lag];
    }
    let [a, b, c] = (matrix.inverse() * sum).to_array();
    let capsize = (0..50)
        .fold(1.0, |z: f64, _| z - (((z - a) * z - b) * z - c) / ((3.0 * z - 2.0 * a) * z - b));
    let (length, time) = ((c / capsize).sqrt(), lag as f64 * f64::from(DT));
    bevy::math::dvec2(length.ln() / time, ((a - capsize) / (2.0 * length)).acos() / time).as_vec2()
}

#[test]
fn it_weaves_as_its_equations_say() {
    for has_wheel_joints in [true, false] {
        let rates = weave(5.0, has_wheel_joints);
        assert_close(rates.y, 4.4649, 0.01);
        assert_close(rates.x, -0.7753, 0.05);
    }
}

#[test]
fn its_weave_grows_only_below_the_stable_range() {
    assert!(weave(0.98 * STABLE_SPEEDS[0], true).x > 0.0);
    assert!(weave(1.02 * STABLE_SPEEDS[0], true).x < 0.0);
}

#[test]
fn it_capsizes_only_above_the_stable_range() {
    for (share, falls) in [(0.98, false), (1.02, true)] {
        let ride = ride(share * STABLE_SPEEDS[1], 14.0, true);
        let growth = ride[ride.len() - 1].x / ride[6 * 64].x;
        assert!((growth > 1.0) == falls && growth > 0.5, "{share}: {growth}");
    }
}
