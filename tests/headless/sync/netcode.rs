//! Rollback as netcode crates do it: with writes before the snapshot, and restoring only what differs.

use bevy::{ecs::component::Mutable, prelude::*};
use bevy_tumble::prelude::*;

use crate::{
    support::{random::Random, *},
    sync::rollback::{ListedState, restore, snapshot, spawn_playground},
};

/// As `set_if_neq` on each component.
fn restore_differences(world: &mut World, saved: ListedState) {
    let differences = saved.into_iter().filter(|(entity, component, value)| {
        match (component.reflect(world.entity(*entity)), value) {
            (Some(now), Some(then)) => {
                now.reflect_partial_eq(then.as_partial_reflect()) != Some(true)
            }
            (now, then) => now.is_some() || then.is_some(),
        }
    });
    let differences = differences.collect();
    restore(world, &differences);
}

/// The bits of `bodies` on each of so many `ticks`, with no signs on zeros, which `set_if_neq` does not restore.
fn run(sim: &mut Sim, bodies: &[Entity], ticks: usize) -> Vec<Vec<f32>> {
    let tick = |_| {
        sim.ticks(1);
        bodies.iter().flat_map(|&body| sim.bits(body)).map(f32::from_bits).collect()
    };
    (0..ticks).map(tick).collect()
}

fn spawn_tumblers(sim: &mut Sim, random: &mut Random) -> Vec<Entity> {
    let spawn = |index: usize| {
        let (inertia, speed) = (random.inertia(0.001), random.magnitude(0.01, 200.0));
        let state = random.state(&inertia, speed);
        let pose = Transform::from_rotation(state.rotation);
        let body = sim.spawn((inertia, pose, AngularMomentum(state.momentum)));
        match index % 4 {
            0 => sim.insert(body, AngularDamping(0.1)),
            1 => sim.insert(body, LockedAxes { rotation: [true, false, false], ..default() }),
            _ => {}
        }
        body
    };
    (0..100).map(spawn).collect()
}

#[test]
fn writes_from_between_the_tick_and_the_snapshot_are_replayed() {
    for seed in 0..16 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let mut bodies = spawn_playground(&mut sim);
        bodies.extend(spawn_tumblers(&mut sim, &mut random));
        sim.ticks(random.usize(1..120));
        for &body in &bodies {
            let vector = random.vector(3.0);
            match random.u8(..8) {
                0 => sim.insert(body, AngularVelocity(vector)),
                1 => sim.insert(body, AngularVelocity(Vec3::ZERO)),
                2 => sim.insert(body, AngularMomentum(vector)),
                3 => sim.insert(body, AngularMomentum(Vec3::ZERO)),
                4 => sim.insert(body, (AngularMomentum(vector), AngularVelocity(Vec3::X))),
                5 => sim.edit::<Transform>(body).rotate_x(0.01),
                _ => {}
            }
        }
        let saved = snapshot(sim.world_mut());
        let first = run(&mut sim, &bodies, 20);
        if seed % 2 == 0 {
            restore(sim.world_mut(), &saved);
        } else {
            restore_differences(sim.world_mut(), saved);
        }
        assert!(run(&mut sim, &bodies, 20) == first, "seed {seed}");
    }
}

#[test]
fn a_spin_written_before_the_snapshot_is_the_one_that_the_replay_has() {
    let mut sim = Sim::new();
    let ball = sim.spawn((moments(2.0, 2.0, 2.0), AngularVelocity(Vec3::Y)));
    sim.ticks(3);
    sim.insert(ball, AngularVelocity(Vec3::X * 3.0));
    let saved = snapshot(sim.world_mut());
    sim.ticks(5);
    restore(sim.world_mut(), &saved);
    sim.ticks(1);
    assert_near(sim.momentum(ball), Vec3::X * 6.0, 1e-6);
}

#[test]
fn set_if_neq_needs_no_more_than_the_pose_and_the_spin() {
    fn set<T: Component<Mutability = Mutable> + PartialEq>(sim: &mut Sim, body: Entity, value: T) {
        sim.edit::<T>(body).set_if_neq(value);
    }
    for seed in 0..20 {
        let mut sim = Sim::new();
        let bodies = spawn_tumblers(&mut sim, &mut Random::new(seed));
        sim.ticks(5);
        let saved: Vec<(Transform, AngularMomentum, AngularVelocity)> =
            bodies.iter().map(|&body| (sim.get(body), sim.get(body), sim.get(body))).collect();
        let first = run(&mut sim, &bodies, 10);
        for (&body, (transform, momentum, velocity)) in bodies.iter().zip(saved) {
            set(&mut sim, body, transform);
            set(&mut sim, body, momentum);
            set(&mut sim, body, velocity);
        }
        assert!(run(&mut sim, &bodies, 10) == first, "seed {seed}");
    }
}

#[test]
fn a_small_write_to_the_spin_of_a_thin_rod_is_not_taken_for_rounding() {
    let mut sim = Sim::new();
    let rod = sim.spawn((moments(1e-4, 1.0, 1.0), AngularVelocity(Vec3::Y)));
    sim.ticks(1);
    sim.edit::<AngularVelocity>(rod).y = 1.0001;
    sim.ticks(1);
    assert_near(sim.momentum(rod), Vec3::Y * 1.0001, 1e-6);
}
