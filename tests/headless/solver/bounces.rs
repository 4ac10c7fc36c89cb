//! Hits that travel from body to body.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

const RADIUS: f32 = 0.0286;

fn ball(at: Vec3, velocity: Vec3) -> impl Bundle {
    (solid(Sphere::new(RADIUS), at), LinearVelocity(velocity), Restitution(1.0), Friction(0.0))
}

fn disc(at: Vec2, velocity: Vec2) -> impl Bundle {
    let motion = (Planar, LinearVelocity(velocity.extend(0.0)), Restitution(1.0), Friction(0.0));
    (solid(Circle::new(RADIUS), at.extend(0.0)), motion)
}

#[test]
fn only_the_last_ball_of_a_cradle_leaves() {
    for (speed, gap, struck) in
        [(1.0, 0.0, 1), (9.0, 0.0, 1), (1.0, 0.0, 2), (6.0, 0.003, 1), (0.05, 1e-4, 1)]
    {
        let mut sim = Sim::in_space();
        let balls = Vec::from_iter((0..5).map(|index| {
            let (back, speed) = if index < struck { (0.02, speed) } else { (0.0, 0.0) };
            let x = (2.0 * RADIUS + gap) * index as f32 - back;
            sim.spawn(ball(Vec3::X * x, Vec3::X * speed))
        }));
        sim.seconds(1.0);
        let speeds = Vec::from_iter(balls.iter().map(|&ball| sim.velocity(ball).x / speed));
        for (index, actual) in speeds.iter().enumerate() {
            let expected = f32::from(index >= 5 - struck);
            assert!((actual - expected).abs() < 1e-3, "{speeds:?} at {speed} with gaps of {gap}");
        }
    }
}

#[test]
fn the_break_of_a_rack_keeps_its_energy_and_momentum() {
    for (speed, aim, gap) in
        [(8.0, 0.0, 0.0), (8.0, 0.01, 0.0), (1.0, 0.02, 0.0), (12.0, 0.005, 5e-4)]
    {
        let mut sim = Sim::in_space();
        let mut balls = vec![sim.spawn(ball(vec3(-0.5, 0.0, aim), Vec3::X * speed))];
        for (row, place) in (0..5).flat_map(|row| (0..=row).map(move |place| (row, place))) {
            let at =
                vec3(3_f32.sqrt() * row as f32, 0.0, (2 * place - row) as f32) * (RADIUS + gap);
            balls.push(sim.spawn(ball(at, Vec3::ZERO)));
        }
        sim.ticks(1);
        let before = sim.totals(&balls);
        sim.seconds(1.0);
        let after = sim.totals(&balls);
        assert_near(after.0, before.0, 1e-5);
        assert_close(after.2, before.2, 1e-3);
        assert!(sim.totals(&balls[1..]).2 > 0.5 * before.2);
    }
}

#[test]
fn a_half_ball_hit_sends_the_object_off_at_thirty_degrees_at_any_timing() {
    for (speed, timing) in [0.3, 3.0, 10.0].into_iter().flat_map(|it| (0..8).map(move |n| (it, n)))
    {
        let mut sim = Sim::in_space();
        let from = vec2(-0.1 - speed * DT * timing as f32 / 8.0, -RADIUS);
        let discs =
            [sim.spawn(disc(from, Vec2::X * speed)), sim.spawn(disc(Vec2::ZERO, Vec2::ZERO))];
        sim.seconds(0.5);
        let angle = sim.velocity(discs[1]).xy().to_angle().to_degrees();
        assert!((angle - 30.0).abs() < 0.3, "{angle}° at {speed} from {from}");
        assert_close(sim.totals(&discs).2, 0.5 * sim.mass(discs[0]).mass() * speed * speed, 1e-4);
    }
}

#[test]
fn a_gas_of_discs_keeps_its_energy() {
    let (mut sim, mut random) = (Sim::in_space(), Random::new(52));
    for way in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
        let wall = Rectangle::from_size(way.abs() * 0.2 + way.perp().abs() * 2.0);
        let at = Transform::from_translation(way.extend(0.0) * 0.7);
        sim.spawn((Static, Collider, Shape::from(wall), Friction(0.0), at));
    }
    let discs = Vec::from_iter((0..100).map(|index| {
        let at = (uvec2(index % 10, index / 10).as_vec2() - 4.5) * 0.11;
        sim.spawn(disc(at, random.vector(2.0).xy()))
    }));
    sim.ticks(1);
    let start = sim.totals(&discs).2;
    for _ in 0..60 * 64 {
        let before = sim.totals(&discs).2;
        sim.ticks(1);
        assert!(sim.totals(&discs).2 < before * (1.0 + 1e-5));
    }
    assert_close(sim.totals(&discs).2, start, 1e-3);
    assert!(discs.iter().all(|&disc| sim.position(disc).abs().max_element() < 0.6));
}

#[test]
fn a_ball_bounces_off_a_dead_crate_on_the_floor_as_off_the_floor() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    sim.spawn((cube(0.2, Vec3::Y * 0.1), Mass(0.5)));
    let ball = sim.spawn((solid(Sphere::new(0.1), Vec3::Y * 1.3), Mass(1.0), Restitution(0.8)));
    while sim.velocity(ball).y <= 0.0 {
        sim.ticks(1);
    }
    assert_close(energy(&sim, ball) / G - 0.3, 0.64, 0.02);
}
