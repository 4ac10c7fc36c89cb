//! Doors, gates and propellers.

use core::f32::consts::TAU;

use bevy::prelude::*;
use bevy_tumble::{Input, prelude::*};

use crate::support::{random::Random, *};

const EDGE: Hinge = Hinge::new(Dir3::Y).at(vec3(-0.45, 0.0, 0.0));

/// At 20 kg its moment about its edge is 5.4.
fn door(sim: &mut Sim, mass: f32, extra: impl Bundle) -> Entity {
    sim.spawn((block(mass, vec3(0.9, 2.0, 0.0)), extra))
}

fn angle(sim: &Sim, body: Entity) -> f32 {
    sim.get::<HingeAngle>(body).0
}

fn rate(sim: &Sim, body: Entity) -> f32 {
    sim.get::<HingeRate>(body).0
}

#[test]
fn a_door_turns_four_times_more_slowly_about_its_edge() {
    let mut sim = Sim::new();
    let [edge, middle] = [EDGE, Hinge::new(Dir3::Y)]
        .map(|hinge| door(&mut sim, 20.0, (hinge, Torque(vec3(3.0, 5.4, 0.0)))));
    let bare = sim.spawn((moments(1.0, 2.7, 1.0), EDGE, Torque(Vec3::Y * 5.4)));
    sim.seconds(1.0);
    for (body, expected) in [(edge, 1.0), (middle, 4.0), (bare, 2.0)] {
        assert_near(sim.spin(body), Vec3::Y * expected, 1e-6);
        assert_close(angle(&sim, body), expected / 2.0, 1e-6);
    }
    assert_near(sim.get::<Transform>(edge) * EDGE.point, EDGE.point, 1e-6);
    assert_eq!(sim.position(bare), Vec3::ZERO);
}

#[test]
fn a_motor_turns_past_a_whole_turn_and_stops_at_a_limit() {
    let mut sim = Sim::new();
    let driven = EDGE.with_motor(Motor::speed(1.0, f32::INFINITY));
    let [free, limited] = [driven, driven.with_limits(0.0, 270_f32.to_radians())]
        .map(|hinge| door(&mut sim, 20.0, hinge));
    let weak = door(&mut sim, 20.0, EDGE.with_motor(Motor::speed(1.0, 5.4 / 0.3)));
    sim.seconds(10.0);
    assert_close(angle(&sim, free), 10.0, 1e-6);
    assert_close(angle(&sim, weak), 10.0 - 0.15, 1e-6);
    assert!(angle_between(sim.rotation(free), Quat::from_rotation_y(10.0).as_dquat()) < 1e-6);
    assert_eq!((angle(&sim, limited), rate(&sim, limited)), (270_f32.to_radians(), 0.0));
    let stamp = sim.stamp::<Transform>(limited);
    sim.ticks(3);
    assert_eq!(sim.stamp::<Transform>(limited), stamp);
}

#[test]
fn a_limit_gives_back_its_share_of_the_speed_at_the_right_moment() {
    let mut sim = Sim::new();
    let body = door(&mut sim, 20.0, (EDGE.with_limits(-9.0, 1.0).with_bounce(0.5), HingeRate(3.0)));
    sim.seconds(1.0);
    assert_close(rate(&sim, body), -1.5, 1e-6);
    assert_close(angle(&sim, body) + 1.0, 1.0, 1e-6);
}

#[test]
fn a_trapdoor_bounces_to_rest_on_its_limit() {
    let mut sim = Sim::new();
    let body = door(
        &mut sim,
        20.0,
        Hinge::new(Dir3::Z).at(EDGE.point).with_limits(-1.0, 0.0).with_bounce(0.6),
    );
    sim.seconds(10.0);
    assert_eq!((angle(&sim, body), sim.spin(body)), (-1.0, Vec3::ZERO));
}

#[test]
fn a_spring_swings_at_its_frequency_and_decays_at_its_ratio() {
    for (hertz, ratio) in [(0.5, 0.0), (2.0, 0.1), (50.0, 0.002)] {
        let mut sim = Sim::new();
        let body = door(&mut sim, 20.0, EDGE.with_spring(Spring::new(hertz, ratio).toward(1.0)));
        let (decay, frequency) = (TAU * hertz * ratio, TAU * hertz * (1.0 - ratio * ratio).sqrt());
        for tick in 1..=32 {
            sim.ticks(1);
            let t = tick as f32 * DT;
            let left = (-decay * t).exp()
                * ((frequency * t).cos() + decay / frequency * (frequency * t).sin());
            assert!((angle(&sim, body) - (1.0 - left)).abs() < 2e-4 * (1.0 + frequency * t));
        }
    }
}

#[test]
fn dry_friction_stops_a_door_and_then_holds_it() {
    let mut sim = Sim::new();
    let body = door(&mut sim, 20.0, (EDGE.with_friction(5.4), HingeRate(2.1)));
    sim.seconds(3.0);
    assert_close(angle(&sim, body), 2.1 * 2.1 / 2.0, 1e-6);
    let stopped = sim.bits(body);
    sim.insert(body, Torque(Vec3::Y * 5.3));
    sim.seconds(1.0);
    assert_eq!(sim.bits(body), stopped);
    sim.insert(body, Torque(Vec3::Y * 10.8));
    sim.seconds(1.0);
    assert_close(rate(&sim, body), 1.0, 1e-6);
}

#[test]
fn a_servo_arrives_on_time_without_overshoot_and_holds_a_load() {
    let mut sim = Sim::new();
    let level = door(&mut sim, 20.0, EDGE.with_motor(Motor::angle(9.0, 5.4)));
    let lifting = door(
        &mut sim,
        20.0,
        Hinge::new(Dir3::Z).at(EDGE.point).with_motor(Motor::angle(-0.5, 150.0).with_speed(0.4)),
    );
    for _ in 0..(6.0 * 1.03 / DT) as usize {
        sim.ticks(1);
        assert!(
            angle(&sim, level) < 9.0 + 1e-4
                && angle(&sim, lifting) > -0.5 - 1e-4
                && rate(&sim, lifting) >= -0.400_001
        );
    }
    assert_close(angle(&sim, level), 9.0, 1e-5);
    assert_close(angle(&sim, lifting), -0.5, 1e-6);
}

#[test]
fn a_flipper_and_a_gate_move_alike_when_their_torques_are_in_proportion() {
    let mut sim = Sim::new();
    let [flipper, gate] = [1e-4, 1e3].map(|mass| {
        let hinge = Hinge::new(Dir3::Z)
            .at(EDGE.point)
            .with_limits(-0.3, 0.8)
            .with_bounce(0.4)
            .with_friction(0.2 * mass);
        door(
            &mut sim,
            mass,
            hinge.with_motor(Motor::speed(6.0, 9.0 * mass)).with_spring(Spring::new(0.4, 0.1)),
        )
    });
    for _ in 0..128 {
        sim.ticks(1);
        assert!((angle(&sim, flipper) - angle(&sim, gate)).abs() < 1e-5);
    }
    assert_eq!(angle(&sim, gate), 0.8);
}

#[test]
fn a_hinge_is_stable_at_any_stiffness() {
    let (mut sim, mut random) = (Sim::new(), Random::new(7));
    let bodies: Vec<_> = (0..60)
        .map(|index| {
            let ratio = if index % 2 == 0 { 0.0 } else { random.magnitude(1e-3, 1e9) };
            let hinge = EDGE.with_spring(Spring::new(random.magnitude(0.1, 1e12), ratio));
            let hinge =
                if index % 3 == 0 { hinge.with_limits(-0.2, 2.0).with_bounce(0.9) } else { hinge };
            door(&mut sim, random.magnitude(1e-6, 1e9), (hinge, HingeAngle(1.0)))
        })
        .collect();
    for _ in 0..320 {
        sim.ticks(1);
        assert!(
            bodies.iter().all(|&body| sim.fault(body).is_none() && angle(&sim, body).abs() < 1.001)
        );
    }
}

#[test]
fn the_angle_and_the_rate_can_be_set_and_outlast_a_teleport() {
    let mut sim = Sim::new();
    let body = door(&mut sim, 20.0, (EDGE.with_limits(-20.0, 20.0), HingeAngle(7.0)));
    sim.ticks(1);
    assert!(angle_between(sim.rotation(body), Quat::from_rotation_y(7.0).as_dquat()) < 1e-6);
    assert_near(sim.get::<Transform>(body) * EDGE.point, EDGE.point, 1e-6);
    sim.insert(body, HingeRate(-2.0));
    sim.seconds(0.5);
    sim.insert(body, Transform::from_xyz(9.0, 0.0, 0.0));
    sim.seconds(0.5);
    assert_close(angle(&sim, body), 5.0, 1e-6);
    assert!(angle_between(sim.rotation(body), Quat::from_rotation_y(-1.0).as_dquat()) < 1e-6);
    sim.insert(body, (HingeAngle(99.0), AngularVelocity(Vec3::X)));
    sim.ticks(1);
    assert_eq!((angle(&sim, body), rate(&sim, body)), (20.0, 0.0));
}

#[test]
fn a_propeller_keeps_its_spin_as_its_parent_turns() {
    let mut sim = Sim::in_space();
    let [tumbling, scripted] = [
        sim.spawn((the_box(), AngularVelocity(vec3(1.0, 2.0, 3.0)))),
        sim.spawn(Transform::IDENTITY),
    ];
    let propeller = (
        lopsided(),
        Hinge::new(Dir3::Z),
        Transform::from_xyz(0.0, 0.0, 2.0),
        AngularVelocity(Vec3::Z * 300.0),
    );
    let bodies = [tumbling, scripted].map(|parent| sim.spawn((propeller.clone(), ChildOf(parent))));
    for _ in 0..640 {
        sim.ticks(1);
        sim.edit::<Transform>(scripted).rotate_x(0.7);
    }
    sim.ticks(1);
    for (body, parent) in bodies.into_iter().zip([tumbling, scripted]) {
        assert_near(sim.spin(body), sim.rotation(parent).normalize() * Vec3::Z * 300.0, 1e-6);
        assert_close(angle(&sim, body), 300.0 * 641.0 * DT, 1e-6);
        assert_eq!(sim.position(body), Vec3::Z * 2.0);
    }
}

#[test]
fn a_door_that_comes_off_its_hinge_flies_on_as_it_was_moving() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((lopsided(), EDGE, HingeRate(0.01)));
    sim.ticks(5);
    let velocity = sim.velocity(body);
    assert_near(velocity, (Vec3::Y * 0.01).cross(sim.center(body) - EDGE.point), 1e-5);
    sim.remove::<Hinge>(body);
    sim.ticks(1);
    assert_near(sim.spin(body), Vec3::Y * 0.01, 2e-4);
    assert_eq!((sim.velocity(body), sim.world().get::<HingeAngle>(body)), (velocity, None));
}

#[test]
fn an_impossible_hinge_is_a_fault() {
    let mut sim = Sim::new();
    for (hinge, fault) in [
        (EDGE.with_limits(1.0, -1.0), Fault::EmptyLimits),
        (EDGE.at(Vec3::NAN), Fault::NotFinite(Input::Hinge)),
        (EDGE.with_friction(-1.0), Fault::Negative(Input::Hinge)),
        (EDGE.with_motor(Motor::speed(f32::INFINITY, 1.0)), Fault::NotFinite(Input::Hinge)),
    ] {
        let body = door(&mut sim, 20.0, hinge);
        sim.ticks(1);
        assert_eq!(
            (sim.fault(body), sim.get::<Transform>(body)),
            (Some(fault), Transform::IDENTITY)
        );
    }
}
