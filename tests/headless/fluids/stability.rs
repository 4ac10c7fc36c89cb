//! A still fluid never adds energy, whatever the body, its speed and the tick rate.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::*;
use crate::support::random::Random;

/// One to three parts, from a needle to a sheet and from a feather to a stone. Some are wings.
fn spawn_any(sim: &mut Sim, random: &mut Random, density: f32) -> Entity {
    let size = random.magnitude(0.01, 3.0);
    let body =
        sim.spawn((RigidBody, Density(density), Transform::from_rotation(random.rotation())));
    for _ in 0..random.usize(1..=3) {
        let [a, b, c] = [(); 3].map(|()| size * random.magnitude(0.02, 1.0));
        let shape = match random.u8(..5) {
            0 => Shape::from(Sphere::new(a)),
            1 => Cone::new(a, b).into(),
            2 => Capsule3d::new(a, b).into(),
            _ => Cuboid::new(a, b, c).into(),
        };
        let place =
            Transform::from_translation(random.vector(size / 2.0)).with_rotation(random.rotation());
        let part = sim.spawn((shape, place, ChildOf(body)));
        if random.u8(..6) == 0 {
            sim.insert(part, Wing::default());
        }
    }
    body
}

#[test]
fn nothing_that_is_thrown_through_a_still_fluid_gains_energy() {
    let mut failures = Vec::new();
    for (seed, hertz) in (0..).zip([5.0, 15.0, 30.0, 64.0, 64.0, 240.0]) {
        let mut random = Random::new(seed);
        let mut sim = weightless(if seed % 2 == 0 { Fluid::WATER } else { Fluid::AIR });
        set_tick_rate(&mut sim, hertz);
        let bodies = Vec::from_iter((0..100).map(|_| {
            let density = random.magnitude(0.5, 8000.0);
            let body = spawn_any(&mut sim, &mut random, density);
            let velocity = random.direction() * random.magnitude(0.01, 1000.0);
            let spin = random.direction() * random.magnitude(0.01, 300.0);
            sim.insert(body, (LinearVelocity(velocity), AngularVelocity(spin)));
            body
        }));
        sim.world_mut().resource_mut::<TumbleClock>().speed = 0.0;
        sim.ticks(1);
        sim.world_mut().resource_mut::<TumbleClock>().speed = 1.0;
        let energies = |sim: &Sim| Vec::from_iter(bodies.iter().map(|&body| sim.totals(&[body]).2));
        let start = energies(&sim);
        let history = [vec![start], record(&mut sim, 60, energies)].concat();
        for (index, &body) in bodies.iter().enumerate() {
            let gain = history
                .windows(2)
                .map(|it| it[1][index] / (it[0][index] + 1e-9 * history[0][index]))
                .fold(0.0, f32::max);
            if sim.fault(body).is_some()
                || gain > 1.0 + 1e-4
                || history[60][index] >= history[0][index]
            {
                failures.push((seed, index, gain, sim.fault(body)));
            }
        }
    }
    assert_eq!(failures, []);
}

#[test]
fn nothing_that_is_dropped_in_the_sea_leaps_higher_or_stays_restless() {
    let mut failures = Vec::new();
    for (seed, hertz) in (10..).zip([10, 30, 64, 120]) {
        let ((mut sim, _), mut random) = (sea(), Random::new(seed));
        set_tick_rate(&mut sim, hertz as f32);
        let bodies = Vec::from_iter((0..40).map(|_| {
            let density = random.magnitude(1.0, 900.0);
            let body = spawn_any(&mut sim, &mut random, density);
            sim.edit::<Transform>(body).translation.y = 6.0;
            body
        }));
        let heights = record(&mut sim, 30 * hertz, |sim| {
            Vec::from_iter(bodies.iter().map(|&body| sim.center(body).y))
        });
        for (index, &body) in bodies.iter().enumerate() {
            let highest = heights.iter().map(|it| it[index]).fold(0.0, f32::max);
            let speed = (2.0 * sim.totals(&[body]).2 / sim.mass(body).mass()).sqrt();
            if sim.fault(body).is_some() || highest > heights[0][index] || speed > 0.05 {
                failures.push((seed, index, highest, speed, sim.fault(body)));
            }
        }
    }
    assert_eq!(failures, []);
}

#[test]
fn a_feather_drifts_down_at_one_speed_at_any_tick_rate() {
    for hertz in [5, 20, 64, 500] {
        let mut sim = filled(Fluid::new(1.2));
        set_tick_rate(&mut sim, hertz as f32);
        let feather =
            sim.spawn((block(1e-5, vec3(0.1, 1e-5, 0.02)), LinearVelocity(Vec3::Y * 500.0)));
        sim.ticks(2 * hertz);
        let before = sim.position(feather).y;
        sim.ticks(hertz);
        let terminal = (2.0 * 1e-5 * G / (1.2 * 1.17 * 0.002)).sqrt();
        assert_close(-sim.velocity(feather).y, terminal, 0.01);
        assert_close(before - sim.position(feather).y, terminal, 0.01);
    }
}

#[test]
fn a_leaf_that_is_shot_at_the_floor_lands_and_sleeps() {
    let mut sim = filled(Fluid::AIR);
    sim.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    let mut random = Random::new(1);
    let leaves = Vec::from_iter((0..12_u8).map(|index| {
        let place =
            Transform::from_xyz(5.0 * f32::from(index), 0.3, 0.0).with_rotation(random.rotation());
        let velocity =
            LinearVelocity((random.direction() + Vec3::NEG_Y) * random.magnitude(0.1, 100.0));
        sim.spawn((block(2e-4, vec3(0.1, 0.002, 0.06)), Collider, place, velocity))
    }));
    sim.seconds(8.0);
    for leaf in leaves {
        assert!(sim.has::<Sleeping>(leaf), "at {}", sim.position(leaf));
        assert_close(sim.position(leaf).y, 0.001, 0.1);
    }
}
