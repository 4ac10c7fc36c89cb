//! Bodies that move as well as turn.

use bevy::prelude::*;
use bevy_tumble::{Input, prelude::*};

use crate::support::{random::Random, *};

#[test]
fn the_centre_of_a_thrown_tumbling_body_follows_the_parabola() {
    let mut sim = Sim::new();
    let (throw, turn) =
        (vec3(3.0, 12.0, -1.0), Transform::from_rotation(tilted()).with_scale(Vec3::splat(2.0)));
    let parent = sim.spawn(turn);
    for (speed, scale, nested) in [(3.0, 1.0, false), (400.0, -0.5, false), (3.0, 1.0, true)] {
        let body = sim.spawn((
            lopsided(),
            LinearVelocity(throw),
            AngularVelocity(Vec3::ONE * speed),
            GravityScale(scale),
        ));
        if nested {
            sim.insert(body, (ChildOf(parent), Transform::from_matrix(turn.to_matrix().inverse())));
        }
        sim.seconds(3.0);
        let (center, gravity) = (sim.mass(body).center(), Vec3::NEG_Y * G * scale);
        let now = sim.get::<GlobalTransform>(body).transform_point(center);
        assert_near(now, center + throw * 3.0 + gravity * 4.5, 1e-5);
        assert_near(sim.velocity(body), throw + gravity * 3.0, 1e-5);
    }
}

#[test]
fn a_damped_body_falls_toward_its_terminal_speed_and_a_coasting_one_stops() {
    let mut sim = Sim::new();
    for rate in [0.5_f32, 40.0, 1e6] {
        let falling = sim.spawn((block(3.0, Vec3::ONE), LinearDamping(rate)));
        sim.seconds(2.0);
        let (terminal, lost) = (G / rate, 1.0 - (-2.0 * rate).exp());
        assert_close(sim.velocity(falling).y, -terminal * lost, 1e-5);
        assert_close(sim.position(falling).y, -terminal * (2.0 - lost / rate), 1e-5);
    }
    let coasting = sim.spawn((
        block(3.0, Vec3::ONE),
        LinearDamping(10.0),
        GravityScale(0.0),
        LinearVelocity(Vec3::ONE),
    ));
    sim.seconds(10.0);
    assert_eq!(sim.velocity(coasting), Vec3::ZERO);
    let stamps = (sim.stamp::<Transform>(coasting), sim.stamp::<LinearVelocity>(coasting));
    sim.ticks(3);
    assert_eq!((sim.stamp::<Transform>(coasting), sim.stamp::<LinearVelocity>(coasting)), stamps);
}

#[test]
fn a_thrust_that_turns_with_a_spinning_body_sweeps_a_circle() {
    let mut sim = Sim::in_space();
    // The second turns once in each tick, where a thrust sampled once would never cancel.
    for (speed, tolerance) in [(2.0_f32, 1e-3), (402.1, 0.02)] {
        let body = sim.spawn((
            block(2.0, Vec3::ONE),
            AngularVelocity(Vec3::Z * speed),
            LocalForce(Vec3::X * 6.0),
            Force(Vec3::Z),
        ));
        sim.seconds(1.0);
        let swept = vec2(speed.sin(), 1.0 - speed.cos()) * 3.0 / speed;
        assert!(sim.velocity(body).xy().distance(swept) < tolerance * 3.0 / speed);
        assert_close(sim.velocity(body).z, 0.5, 1e-6);
    }
}

#[test]
fn a_held_force_on_a_part_acts_at_that_part() {
    let mut sim = Sim::in_space();
    let hull = (RigidBody, Shape::from(MassProperties::new(1.0, Vec3::ZERO, Mat3::IDENTITY * 2.0)));
    let sideways = Transform::from_xyz(1.0, 0.0, 0.0)
        .with_rotation(Quat::from_rotation_z(90_f32.to_radians()));
    let rocket = sim.spawn((hull.clone(), children![(sideways, LocalForce(Vec3::X * 10.0))]));
    let towed = sim.spawn((hull, children![(sideways, Force(Vec3::Y * 10.0))]));
    sim.ticks(1);
    assert_near(sim.velocity(rocket), Vec3::Y * 10.0 * DT, 1e-3);
    sim.ticks(127);
    assert_near(sim.spin(rocket), Vec3::Z * 10.0, 1e-5);
    // The tow point swings like a pendulum, and its energy is the work done on it.
    assert_near(sim.velocity(towed), Vec3::Y * 20.0, 1e-5);
    let work = 10.0 * (sim.rotation(towed) * Vec3::X).y;
    assert!((sim.spin(towed).length_squared() - work).abs() < 2e-3);
}

#[test]
fn a_part_that_moves_leaves_the_centre_put_and_one_that_is_added_leaves_the_parts_put() {
    let mut sim = Sim::in_space();
    let boat = sim.spawn((block(3.0, Vec3::ONE), Transform::from_rotation(tilted())));
    let walker = sim.spawn((Mass(1.0), ChildOf(boat)));
    sim.ticks(1);
    sim.edit::<Transform>(walker).translation.x = 2.0;
    sim.ticks(1);
    assert_near(sim.center(boat), Vec3::ZERO, 1e-6);
    assert_near(sim.position(boat), tilted() * Vec3::X * -0.5, 1e-6);

    let before = sim.get::<Transform>(boat);
    sim.spawn((Mass(4.0), Transform::from_xyz(0.0, 5.0, 0.0), ChildOf(boat)));
    sim.edit::<Mass>(walker).0 = 9.0;
    sim.ticks(1);
    assert_eq!(sim.get::<Transform>(boat), before);
}

#[test]
fn a_kinematic_body_keeps_its_velocities_until_it_is_let_go() {
    let mut sim = Sim::new();
    let (spin, velocity) = (vec3(1.0, 2.0, 3.0), vec3(1.0, 0.5, 0.0));
    let moving = (
        Kinematic,
        AngularVelocity(spin),
        LinearVelocity(velocity),
        Torque(Vec3::X),
        AngularDamping(1.0),
    );
    let [bare, weighed] = [sim.spawn(moving), sim.spawn((moving, lopsided()))];
    sim.ticks(32);
    sim.push(weighed, |body| body.apply_impulse_at(Vec3::X, Vec3::Y));
    sim.insert(bare, Static);
    sim.ticks(32);
    assert_eq!(sim.spin(bare), Vec3::ZERO);
    sim.remove::<Static>(bare);
    sim.ticks(32);
    for (body, seconds) in [(bare, 1.0), (weighed, 1.5)] {
        assert_eq!((sim.spin(body), sim.velocity(body)), (spin, velocity));
        assert!(
            angle_between(sim.rotation(body), Quat::from_scaled_axis(spin * seconds).as_dquat())
                < 1e-5
        );
    }
    assert_near(sim.position(bare), velocity, 1e-6);
    assert_near(sim.center(weighed), sim.mass(weighed).center() + velocity * 1.5, 1e-5);

    let axes = Mat3::from_quat(sim.rotation(weighed));
    sim.remove::<(Kinematic, Torque, AngularDamping)>(weighed);
    sim.insert(weighed, TotalMass(10.0));
    sim.ticks(1);
    assert_near(
        sim.momentum(weighed),
        axes * sim.mass(weighed).tensor() * axes.transpose() * spin,
        1e-5,
    );
}

#[test]
fn a_body_has_the_same_bits_in_a_lane_as_on_the_general_path() {
    let (mut sim, mut random) = (Sim::new(), Random::new(8));
    let mut pairs = Vec::new();
    for index in 0..70 {
        let held = (
            Force(random.vector(3.0)),
            LocalForce(random.vector((index % 2) as f32)),
            Torque(random.vector(0.2)),
        );
        let speed = random.magnitude(0.1, 200.0);
        let moving = (LinearVelocity(random.vector(5.0)), AngularVelocity(random.vector(speed)));
        let body = (
            lopsided(),
            held,
            moving,
            LinearDamping(random.magnitude(0.01, 30.0)),
            GravityScale(random.f32()),
        );
        pairs.push([sim.spawn(body.clone()), sim.spawn(body)]);
    }
    for _ in 0..100 {
        for &[_, flagged] in &pairs {
            sim.edit::<InverseInertiaWorld>(flagged).set_changed();
        }
        sim.ticks(1);
    }
    for [lane, general] in pairs {
        assert_eq!(
            (sim.bits(lane), sim.velocity(lane)),
            (sim.bits(general), sim.velocity(general))
        );
    }
}

#[test]
fn bad_linear_input_is_a_fault_and_nothing_is_written() {
    fn check(bad: impl Bundle, expected: Fault) {
        let mut sim = Sim::new();
        let bodies =
            [(); 17].map(|()| sim.spawn((block(0.01, Vec3::ONE), AngularVelocity(Vec3::X))));
        sim.ticks(2);
        sim.insert(bodies[3], bad);
        let before = sim.bits(bodies[3]);
        sim.ticks(2);
        assert_eq!(
            (sim.fault(bodies[3]), sim.bits(bodies[3]), sim.fault(bodies[4])),
            (Some(expected), before, None)
        );
    }
    check(LinearVelocity(Vec3::NAN), Fault::NotFinite(Input::LinearVelocity));
    check(Transform::from_translation(Vec3::INFINITY), Fault::NotFinite(Input::Translation));
    check(Force(Vec3::NAN), Fault::NotFinite(Input::Force));
    check(LocalForce(Vec3::INFINITY), Fault::NotFinite(Input::LocalForce));
    check(GravityScale(f32::NAN), Fault::NotFinite(Input::GravityScale));
    check(LinearDamping(-1.0), Fault::Negative(Input::LinearDamping));
    check(Force(Vec3::MAX), Fault::Overflow);
}
