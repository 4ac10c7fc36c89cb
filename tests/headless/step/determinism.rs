//! The same inputs give the same bits.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, threads::assert_same_on_pools, *};

type Case = (Entity, InverseInertiaLocal, RotationState, RotationInputs);

/// Bodies of every shape and speed, with and without inputs, over several tables.
fn medley(sim: &mut Sim, count: usize) -> Vec<Case> {
    let mut random = Random::new(7);
    let spawn = |index: usize| {
        // Long calm stretches fill whole batches.
        let calm = index % 400 < 200;
        let inertia = random.inertia(if calm { 0.5 } else { 0.01 });
        let speed =
            if calm { 3.0 } else { random.magnitude(0.01, 200.0) * f32::from(random.u8(..8) > 0) };
        let state = random.state(&inertia, speed);
        let body = sim.spawn((
            inertia,
            Transform::from_rotation(state.rotation),
            AngularMomentum(state.momentum),
        ));
        let mut inputs = RotationInputs::default();
        if index.is_multiple_of(2) {
            let strength = inertia.moments().min_element();
            inputs.torque = random.vector(strength) * f32::from(random.bool());
            inputs.local_torque = random.vector(strength) * f32::from(random.bool());
            inputs.damping =
                random.magnitude(0.01, if calm { 1.0 } else { 50.0 }) * f32::from(random.bool());
            sim.insert(
                body,
                (
                    Torque(inputs.torque),
                    LocalTorque(inputs.local_torque),
                    AngularDamping(inputs.damping),
                ),
            );
        }
        (body, inertia, state, inputs)
    };
    (0..count).map(spawn).collect()
}

fn digest(sim: &Sim, bodies: impl IntoIterator<Item = Entity>) -> u64 {
    let mut hasher = DefaultHasher::new();
    bodies.into_iter().for_each(|body| sim.bits(body).hash(&mut hasher));
    hasher.finish()
}

#[test]
fn the_plain_step_predicts_every_body_to_the_bit_wherever_it_is_in_a_batch() {
    let mut sim = Sim::new();
    let cases = medley(&mut sim, 9001);
    sim.ticks(10);
    for (body, inertia, start, inputs) in cases {
        let end =
            (0..10).fold(start, |state, _| step_rotation(state, &inertia, inputs, DT).unwrap());
        let bits = [&end.rotation.to_array()[..], &end.momentum.to_array()].concat();
        assert_eq!(sim.bits(body)[3..10], bits.into_iter().map(f32::to_bits).collect::<Vec<_>>());
    }
}

#[test]
fn the_frame_rate_changes_no_bit() {
    let [slow, fast] = [30.0, 240.0].map(|hertz| {
        let mut sim = Sim::new();
        let cases = medley(&mut sim, 400);
        sim.set_frame_rate(hertz);
        // 128.5 ticks, so that the rounding of a frame's length does not decide the last one.
        while sim.world().resource::<Time<Virtual>>().elapsed_secs() < 1.999 {
            sim.update();
        }
        sim.set_frame_rate(128.0);
        sim.update();
        assert_eq!(sim.world().resource::<Time<Fixed>>().elapsed_secs(), 2.0);
        digest(&sim, cases.iter().map(|case| case.0))
    });
    assert_eq!(slow, fast);
}

#[test]
fn a_snapshot_replays_to_the_bit() {
    let mut sim = Sim::new();
    let cases = medley(&mut sim, 400);
    sim.ticks(10);
    let snapshot: Vec<(Transform, AngularMomentum, AngularVelocity)> =
        cases.iter().map(|&(body, ..)| (sim.get(body), sim.get(body), sim.get(body))).collect();
    sim.ticks(20);
    let first = digest(&sim, cases.iter().map(|case| case.0));
    cases.iter().zip(snapshot).for_each(|(case, saved)| sim.insert(case.0, saved));
    sim.ticks(20);
    assert_eq!(digest(&sim, cases.iter().map(|case| case.0)), first);
}

/// Boxes that fall in one heap and on their own, and chains that swing. There are enough of each to share among threads.
fn spawn_crowds(sim: &mut Sim) -> Vec<Entity> {
    let mut random = Random::new(8);
    sim.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    let mut bodies = Vec::new();
    for (count, spacing, corner) in [(1500, 1.01, Vec3::ZERO), (300, 3.0, Vec3::X * 50.0)] {
        for index in 0..count {
            let cell = uvec3(index % 15, index / 225, index / 15 % 15).as_vec3();
            let place = corner + cell * spacing + Vec3::Y * 0.51 + random.vector(0.004);
            let motion = (Transform::from_translation(place), LinearVelocity(random.vector(0.3)));
            bodies.push(sim.spawn((block(1.0, Vec3::ONE), Collider, motion)));
        }
    }
    for chain in 0..100 {
        let at = |link: u8| Transform::from_xyz(link.into(), 20.0, chain as f32);
        let mut above = sim.spawn((Static, at(0)));
        for link in 1..4 {
            let body = sim.spawn((block(1.0, Vec3::splat(0.3)), at(link)));
            sim.spawn(SphericalJoint::new(core::mem::replace(&mut above, body), body));
            bodies.push(body);
        }
    }
    bodies
}

/// With a pool of none, the caller works alone.
#[test]
fn the_thread_count_changes_no_bit() {
    assert_same_on_pools([0, 2, 5], || {
        // Bevy's propagation needs a thread in the pool.
        let mut sim = Sim::with_only(TumblePlugin::default());
        let free = medley(&mut sim, 20_000).into_iter().map(|case| case.0);
        let bodies = Vec::from_iter(free.chain(spawn_crowds(&mut sim)));
        sim.ticks(16);
        digest(&sim, bodies)
    });
}
