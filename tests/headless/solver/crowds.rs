//! Many bodies at once: enough to fill the solver's lanes and to share among threads.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, threads::assert_same_on_pools, *};

/// Unit cubes at any angle, in a lattice of `counts` cells that starts at `corner`.
fn lattice(sim: &mut Sim, random: &mut Random, counts: UVec3, corner: Vec3) -> Vec<Entity> {
    let spawn = |index: u32| {
        let cell =
            uvec3(index % counts.x, index / (counts.x * counts.z), index / counts.x % counts.z);
        let body = sim.spawn(cube(1.0, corner + cell.as_vec3() * 1.9 + random.vector(0.08)));
        sim.edit::<Transform>(body).rotation = random.rotation();
        body
    };
    (0..counts.element_product()).map(spawn).collect()
}

/// One large heap, many small ones, and bodies that bounce, roll and fall asleep.
fn spawn_yard(sim: &mut Sim) -> Vec<Entity> {
    let mut random = Random::new(21);
    sim.spawn(slab());
    let mut bodies = lattice(sim, &mut random, uvec3(5, 6, 5), Vec3::Y);
    for index in 0..60 {
        let foot = vec3(-40.0 + 3.0 * (index % 10) as f32, 0.5, -40.0 + 3.0 * (index / 10) as f32);
        let top = match index % 3 {
            0 => Shape::from(Sphere::new(0.3)),
            1 => Cylinder::new(0.3, 0.5).into(),
            _ => Cuboid::from_length(0.6).into(),
        };
        let above = foot + Vec3::Y * 1.2 + random.vector(0.3);
        bodies.push(sim.spawn(cube(1.0, foot)));
        bodies.push(sim.spawn((solid(top, above), Restitution(0.2 * (index % 4) as f32))));
    }
    bodies
}

fn digest(sim: &Sim, bodies: &[Entity]) -> u64 {
    let asleep = bodies.iter().filter(|&&body| is_asleep(sim, body)).count();
    assert!(0 < asleep && asleep < bodies.len(), "the scene should have both sleepers and movers");
    assert!(sim.world().resource::<Contacts>().iter().count() > 250);
    let mut hasher = DefaultHasher::new();
    for &body in bodies {
        (sim.bits(body), is_asleep(sim, body)).hash(&mut hasher);
    }
    hasher.finish()
}

#[test]
fn the_frame_rate_changes_no_bit_of_a_heap() {
    let [slow, fast] = [30.0, 240.0].map(|hertz| {
        let mut sim = Sim::new();
        let bodies = spawn_yard(&mut sim);
        sim.set_frame_rate(hertz);
        // 128.5 ticks, so that the rounding of a frame's length does not decide the last one.
        while sim.world().resource::<Time<Virtual>>().elapsed_secs() < 1.999 {
            sim.update();
        }
        sim.set_frame_rate(128.0);
        sim.update();
        assert_eq!(sim.world().resource::<Time<Fixed>>().elapsed_secs(), 2.0);
        digest(&sim, &bodies)
    });
    assert_eq!(slow, fast);
}

#[test]
fn the_thread_count_changes_no_bit_of_a_heap() {
    assert_same_on_pools([1, 2, 5], || {
        let mut sim = Sim::new();
        let mut bodies = spawn_yard(&mut sim);
        bodies.extend(super::heaps::spawn_busy_raft(&mut sim, vec3(20.0, 0.0, 20.0)));
        sim.seconds(2.0);
        digest(&sim, &bodies)
    });
}

#[test]
fn a_cloud_that_collapses_into_one_island_keeps_its_momentum() {
    for seed in 0..3 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let bodies = lattice(&mut sim, &mut random, UVec3::splat(4), Vec3::splat(-2.85));
        for &body in &bodies {
            let inward = sim.position(body) * -2.0 + random.vector(1.0);
            let spin = AngularVelocity(random.vector(3.0));
            sim.insert(body, (LinearVelocity(inward), spin, Mass(random.between(0.5, 3.0))));
            sim.insert(body, Restitution(0.3 * seed as f32));
        }
        sim.ticks(1);
        let (linear, angular, energy) = sim.totals(&bodies);
        let mut most_contacts = 0;
        for _ in 0..64 {
            sim.ticks(1);
            most_contacts = most_contacts.max(sim.world().resource::<Contacts>().iter().count());
        }
        // Each body has about 10 kg·m/s and 10 kg·m²/s, which `f32` rounds by 1e-6 on each tick.
        let (linear_after, angular_after, energy_after) = sim.totals(&bodies);
        assert!(most_contacts > 30, "only {most_contacts} contacts");
        assert!(linear_after.distance(linear) < 2e-4, "{linear} became {linear_after}");
        assert!(angular_after.distance(angular) < 1e-3, "{angular} became {angular_after}");
        assert!(energy_after < 0.8 * energy);
    }
}

/// The deepest overlap of unit cubes with each other and with the floor, by separating axes.
pub fn deepest_overlap(poses: &[Transform]) -> f32 {
    let axes = |pose: &Transform| Vec3::AXES.map(|axis| pose.rotation * axis);
    let extent = |pose: &Transform, along: Vec3| {
        axes(pose).iter().map(|axis| 0.5 * axis.dot(along).abs()).sum::<f32>()
    };
    let mut deepest = 0.0_f32;
    for (index, a) in poses.iter().enumerate() {
        deepest = deepest.max(extent(a, Vec3::Y) - a.translation.y);
        for b in poses[..index].iter().filter(|b| b.translation.distance(a.translation) < 1.74) {
            let crossed = axes(a).into_iter().flat_map(|u| axes(b).map(|v| u.cross(v)));
            let directions = crossed.filter_map(Vec3::try_normalize).chain(axes(a)).chain(axes(b));
            let overlap = |along: Vec3| {
                extent(a, along) + extent(b, along) - along.dot(b.translation - a.translation).abs()
            };
            deepest = deepest.max(directions.map(overlap).fold(f32::INFINITY, f32::min));
        }
    }
    deepest
}

#[test]
fn cubes_dropped_in_a_heap_barely_overlap() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    let bodies = lattice(&mut sim, &mut Random::new(22), uvec3(5, 10, 5), Vec3::Y);
    let measure = |_| {
        sim.ticks(4);
        deepest_overlap(&Vec::from_iter(bodies.iter().map(|&body| sim.get::<Transform>(body))))
    };
    let overlaps: Vec<_> = (0..96).map(measure).collect();
    let (deepest, last) = (overlaps.iter().copied().fold(0.0, f32::max), overlaps[95]);
    assert!(deepest < 0.04 && last < 0.005, "{deepest} m at worst, and {last} m at the end");
}
