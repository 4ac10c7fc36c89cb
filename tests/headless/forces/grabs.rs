//! Carrying a body with a limited force.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::*, *};

#[test]
fn any_body_that_is_light_enough_is_brought_to_the_hand_by_any_point_and_stays() {
    for seed in 0..30 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let (mass, size) = (random.magnitude(0.01, 1e3), random.vector(0.4) + 0.6);
        let (goal, point) = (random.vector(4.0), random.vector(0.5) * size);
        let (hand, most) =
            (sim.spawn(Transform::from_translation(goal)), mass * G * random.magnitude(2.0, 100.0));
        let body =
            sim.spawn((block(mass, size), AngularDamping(3.0), Grab::new(hand, most).at(point)));
        for _ in 0..400 {
            let before = sim.velocity(body);
            sim.ticks(1);
            let force = (sim.velocity(body) - before) / DT * mass + Vec3::Y * G * mass;
            assert!(force.length() < most * 1.001, "seed {seed}");
        }
        let gap = (sim.get::<Transform>(body) * point).distance(goal);
        assert!(gap < 0.02, "seed {seed} is {gap} off");
    }
}

#[test]
fn what_is_too_heavy_falls_by_the_rest_of_its_weight() {
    let mut sim = Sim::new();
    let hand = sim.spawn(Transform::from_xyz(0.0, 1.0, 0.0));
    let body = sim.spawn((block(10.0, Vec3::ONE), Grab::new(hand, 60.0)));
    sim.seconds(1.0);
    assert_near(sim.velocity(body), Vec3::Y * (6.0 - G), 1e-4);
}

#[test]
fn a_wall_stops_what_is_held_and_a_door_swings_toward_the_hand() {
    let mut sim = Sim::in_space();
    sim.spawn(wall(vec3(2.0, -5.0, -5.0), vec3(2.05, 5.0, 5.0)));
    let hand = sim.spawn(Transform::from_xyz(9.0, 0.0, 0.0));
    let body = sim.spawn((block(5.0, Vec3::ONE), Collider, Grab::new(hand, 2000.0)));
    let door = (
        block(20.0, vec3(0.1, 2.0, 1.0)),
        Hinge::new(Dir3::Y).at(Vec3::Z * -0.5),
        Transform::from_xyz(0.0, 0.0, 0.5),
    );
    let handle = sim.spawn(Transform::from_xyz(0.8, 0.3, 0.8));
    let door = sim.spawn((door, Grab::new(handle, 200.0).at(Vec3::Z * 0.5)));
    sim.seconds(3.0);
    assert_near(sim.position(body), Vec3::X * 1.5, 0.01);
    assert_close(sim.get::<HingeAngle>(door).0, core::f32::consts::FRAC_PI_4, 1e-3);
}

#[test]
fn a_holder_that_floats_is_pulled_back() {
    let (mut sim, velocity) = (Sim::in_space(), LinearVelocity(Vec3::Z * 50.0));
    let astronaut = sim.spawn((block(90.0, Vec3::ONE), velocity));
    let hand = sim.spawn((Transform::from_xyz(1.0, 0.0, 0.0), ChildOf(astronaut)));
    let tool = sim.spawn((
        block(30.0, Vec3::ONE),
        velocity,
        Transform::from_xyz(5.0, 0.0, 0.0),
        Grab::new(hand, 300.0),
    ));
    sim.seconds(4.0);
    assert!(sim.position(astronaut).distance(vec3(1.0, 0.0, 200.0)) < 0.01);
    assert!(sim.position(tool).distance(vec3(2.0, 0.0, 200.0)) < 0.01);
}
