//! Turning to a goal with torque alone.

use core::f32::consts::PI;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

fn error(sim: &Sim, body: Entity, goal: Quat) -> f32 {
    angle_between(sim.rotation(body), goal.as_dquat()) as f32
}

/// Runs until `error` is under 0.1°, and returns the time taken and the most that it grew afterward.
fn arrive(sim: &mut Sim, body: Entity, error: impl Fn(&Sim) -> f32) -> (f32, f32) {
    let (mut arrival, mut overshoot, limit) = (None, 0.0_f32, sim.get::<Steering>(body).max_torque);
    for tick in 1..=1280 {
        sim.ticks(1);
        assert!(sim.get::<SteeringMemory>(body).torque().length() <= limit * 1.000_01);
        if error(sim) < 0.1_f32.to_radians() {
            arrival.get_or_insert(tick as f32 * DT);
        }
        overshoot = overshoot.max(if arrival.is_some() { error(sim) } else { 0.0 });
    }
    (arrival.expect("it never arrived"), overshoot)
}

#[test]
fn a_body_of_any_size_arrives_in_nearly_the_least_time_and_then_rests() {
    for (moment, degrees) in [(500.0, 170.0_f32), (500.0, 180.0), (1e-6, -170.0), (1e12, 20.0)] {
        let (mut sim, goal) =
            (Sim::new(), Quat::from_axis_angle(Vec3::ONE.normalize(), degrees.to_radians()));
        let body =
            sim.spawn((moments(moment, moment, moment), Steering::turn_to(-goal, 2.0 * moment)));
        let (time, overshoot) = arrive(&mut sim, body, |sim| error(sim, body, goal));
        assert_close(time, (2.0 * degrees.abs().to_radians()).sqrt(), 0.04);
        assert!(overshoot < 0.1_f32.to_radians() && error(&sim, body, goal) < 2e-6);
        let stamp = sim.stamp::<Transform>(body);
        sim.ticks(10);
        assert_eq!(sim.stamp::<Transform>(body), stamp);
    }
}

#[test]
fn a_lopsided_body_arrives_from_rest_without_overshoot_and_from_a_tumble() {
    let mut random = Random::new(9);
    for round in 0..30 {
        let (mut sim, inertia, goal) = (Sim::new(), random.inertia(0.1), random.rotation());
        let (largest, tumble) =
            (inertia.moments().max_element(), random.vector((round % 2) as f32 * 4.0));
        let body =
            sim.spawn((inertia, AngularVelocity(tumble), Steering::turn_to(goal, 2.0 * largest)));
        let least = (2.0 * error(&sim, body, goal)).sqrt();
        let (time, overshoot) = arrive(&mut sim, body, |sim| error(sim, body, goal));
        assert!(
            tumble != Vec3::ZERO || time < 1.2 * least && overshoot < 1_f32.to_radians(),
            "{time} {least} {overshoot}"
        );
        assert!(error(&sim, body, goal) < 1e-5);
    }
}

#[test]
fn it_keeps_to_a_speed_limit_and_turns_about_from_dead_astern() {
    let mut sim = Sim::new();
    let body =
        sim.spawn((the_box(), Steering::point(Dir3::X, Dir3::NEG_X, 100.0).with_max_speed(0.5)));
    let (time, _) = arrive(&mut sim, body, |sim| {
        assert!(sim.spin(body).length() < 0.501);
        (sim.rotation(body) * Vec3::X).distance(Vec3::NEG_X)
    });
    assert_close(time, PI / 0.5, 0.01);
}

#[test]
fn it_follows_a_moving_target_and_stops_when_the_target_is_gone() {
    let mut sim = Sim::new();
    let carousel = sim.spawn((Kinematic, AngularVelocity(Vec3::Y * 0.8)));
    let target = sim.spawn((Transform::from_xyz(5.0, 2.0, 0.0), ChildOf(carousel)));
    let free = sim.spawn((the_box(), Steering::track(Dir3::NEG_Z, target, 3.0)));
    let turret =
        sim.spawn((the_box(), Hinge::new(Dir3::Y), Steering::track(Dir3::NEG_Z, target, 3.0)));
    sim.seconds(8.0);
    let toward = sim.get::<GlobalTransform>(target).translation();
    assert_near(sim.rotation(free) * Vec3::NEG_Z, toward.normalize(), 1e-3);
    assert_near(sim.rotation(turret) * Vec3::NEG_Z, toward.with_y(0.0).normalize(), 1e-3);
    sim.world_mut().despawn(target);
    sim.seconds(2.0);
    assert_near(sim.spin(free), Vec3::ZERO, 1e-9);
}

#[test]
fn it_stops_a_tumble_in_the_least_time() {
    let mut sim = Sim::new();
    let body = sim.spawn((the_box(), AngularMomentum(vec3(6.0, 0.0, 8.0)), Steering::stop(5.0)));
    sim.seconds(1.0);
    assert_near(sim.momentum(body), vec3(3.0, 0.0, 4.0), 1e-5);
    sim.seconds(1.1);
    assert_near(sim.momentum(body), Vec3::ZERO, 1e-9);
}

#[test]
fn a_hinge_goes_the_long_way_round_a_stop_and_holds_up_its_weight() {
    let mut sim = Sim::new();
    let barrel = (
        block(10.0, vec3(2.0, 0.1, 0.1)),
        Hinge::new(Dir3::Z).at(Vec3::NEG_X).with_limits(-0.5, 5.0),
    );
    let aim = |angle: f32| Steering::point(Dir3::X, Quat::from_rotation_z(angle) * Dir3::X, 400.0);
    let [reachable, barred] = [4.0, -0.7].map(|angle| sim.spawn((barrel.clone(), aim(angle))));
    sim.seconds(3.0);
    assert_close(sim.get::<HingeAngle>(reachable).0, 4.0, 1e-5);
    assert_close(sim.get::<HingeAngle>(barred).0, -0.5, 1e-5);
}

#[test]
fn a_sprite_turns_the_short_way() {
    let (mut sim, goal) = (Sim::in_space(), Quat::from_rotation_z(4.0));
    let body = sim.spawn((
        RigidBody,
        Planar,
        Shape::from(Rectangle::new(100.0, 40.0)),
        Mass(12.0),
        Steering::turn_to(goal, 23_200.0),
    ));
    let (time, overshoot) = arrive(&mut sim, body, |sim| error(sim, body, goal));
    assert_close(time, (2.0 * (2.0 * PI - 4.0)).sqrt(), 0.04);
    assert!(overshoot < 0.1_f32.to_radians());
}

/// The seconds that a ship of seeded parts takes to arrive, and how far it overshoots. Its parts are `welded` bodies, or else one.
fn steer_ship(seed: u64, welded: bool) -> (f32, f32) {
    let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
    let (mount, part_count) = (seed % 4, random.usize(1..6));
    let goal = match mount {
        0 | 1 => random.rotation(),
        _ => Quat::from_rotation_z(random.between(0.5, 3.0)),
    };
    let helm = sim.spawn((block(500.0, Vec3::splat(2.0)), Steering::turn_to(goal, 2e4)));
    match mount {
        0 => {}
        1 => sim.insert(helm, Pivot(Vec3::X)),
        2 => sim.insert(helm, Hinge::new(Dir3::Z)),
        _ => sim.insert(helm, Planar),
    }
    let mut bodies = vec![helm];
    for _ in 0..part_count {
        let pose = Transform::from_translation(random.vector(4.0)).with_rotation(random.rotation());
        let (_, shape, mass) = block(random.magnitude(50.0, 1000.0), vec3(1.0, 2.0, 1.5));
        let (part, other) = (sim.spawn((shape, mass, pose)), bodies[random.usize(..bodies.len())]);
        if welded {
            sim.insert(part, RigidBody);
            sim.spawn(FixedJoint::new(other, part));
            bodies.push(part);
        } else {
            sim.insert(part, ChildOf(helm));
            bodies.push(helm);
        }
    }
    arrive(&mut sim, helm, |sim| error(sim, helm, goal))
}

#[test]
fn a_ship_of_welded_bodies_turns_as_one_body_does() {
    for seed in 0..16 {
        let [(as_one, _), (time, overshoot)] = [false, true].map(|welded| steer_ship(seed, welded));
        assert!((time - as_one).abs() < 0.03 * as_one, "seed {seed}: {time} s for {as_one}");
        assert!(overshoot < 0.1_f32.to_radians(), "seed {seed}: {overshoot}");
    }
}
