//! Springs that only pull, and limits that bounce.

use core::f32::consts::TAU;

use super::*;
use crate::support::random::Random;

#[test]
fn a_jumper_falls_freely_to_the_length_of_a_bungee_and_comes_back_to_the_top() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let (length, hertz) = (random.magnitude(1.0, 20.0), random.magnitude(0.2, 2.0));
        let (bridge, start) = (post(&mut sim, Vec3::ZERO), -0.1 * length);
        let jumper = sim.spawn(ball(random.magnitude(0.1, 100.0), 0.1, Vec3::Y * start));
        sim.spawn(DistanceJoint::bungee(bridge, jumper, length, Spring::new(hertz, 0.0)));
        let (mut lowest, mut highest) = (start, f32::MIN);
        for tick in 1..=800 {
            sim.ticks(1);
            let (height, fallen) =
                (sim.position(jumper).y, start - G * (tick as f32 * DT).powi(2) / 2.0);
            if fallen > -length {
                assert_close(height, fallen, 1e-4);
            }
            lowest = lowest.min(height);
            highest = if lowest < height { highest.max(height) } else { highest };
        }
        // g·(fall + x) = ω²·x² / 2
        let (sag, fall) = (G / (TAU * hertz).powi(2), length + start);
        assert_close(-lowest, length + sag + (sag * sag + 2.0 * sag * fall).sqrt(), 0.005);
        assert!((highest - start).abs() < 0.01 * length, "seed {seed}: {highest} for {start}");
    }
}

#[test]
fn a_damped_bungee_never_pushes_and_settles_at_its_stretch() {
    let mut sim = Sim::new();
    let bridge = post(&mut sim, Vec3::ZERO);
    let jumper = sim.spawn(ball(70.0, 0.3, Vec3::NEG_Y));
    let cord = sim.spawn(DistanceJoint::bungee(bridge, jumper, 10.0, Spring::new(1.0, 0.4)));
    for _ in 0..1280 {
        sim.ticks(1);
        assert!(sim.get::<JointForces>(cord).force.y >= 0.0);
    }
    assert_close(-sim.position(jumper).y, 10.0 + G / (TAU * TAU), 1e-3);
}

/// A weight that is welded to it changes its moment, but not the share of its speed that it keeps.
#[test]
fn a_hinge_keeps_its_bounce_when_its_body_has_joints() {
    for seed in 0..24 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (bounce, rate) = (
            random.between(0.1, 1.0),
            random.magnitude(0.5, 20.0) * if seed % 2 == 0 { 1.0 } else { -1.0 },
        );
        let hinge =
            Hinge::new(Dir3::Y).at(Vec3::NEG_X * 0.5).with_limits(-1.0, 1.0).with_bounce(bounce);
        let door = sim.spawn((block(10.0, vec3(1.0, 2.0, 0.1)), hinge, HingeRate(rate)));
        let knob = sim.spawn(ball(random.magnitude(0.1, 30.0), 0.1, vec3(0.4, 0.0, 0.2)));
        sim.spawn(FixedJoint::new(door, knob));
        if seed % 3 == 0 {
            sim.insert(knob, (Collider, Friction(0.0)));
            sim.spawn((ground(), Friction(0.0), Transform::from_xyz(0.0, -0.0999, 0.0)));
        }
        sim.ticks(1);
        let before = sim.spin(door).y;
        while sim.spin(door).y * before > 0.0 {
            sim.ticks(1);
        }
        assert_close(sim.spin(door).y, -bounce * before, 0.01);
    }
}

#[test]
fn a_flap_with_joints_bounces_back_to_the_share_of_its_height() {
    let mut sim = Sim::new();
    let hinge = Hinge::new(Dir3::Z).at(Vec3::NEG_X * 0.5).with_limits(-0.8, 1.0).with_bounce(0.8);
    let flap = sim.spawn((block(10.0, vec3(1.0, 0.1, 1.0)), hinge));
    let weight = sim.spawn(ball(5.0, 0.1, Vec3::X * 0.4));
    sim.spawn(FixedJoint::new(flap, weight));
    tick_until(&mut sim, |sim| sim.spin(flap).z > 0.0);
    tick_until(&mut sim, |sim| sim.spin(flap).z < 0.0);
    let fall = 0.8_f32.sin();
    assert_close(angle(&sim, flap).sin() + fall, 0.64 * fall, 0.02);
}
