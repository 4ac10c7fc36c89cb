//! Splitting the contacts into groups that do not bear on each other, and solving each.

use bevy::{math::DVec3, prelude::*};

use super::{
    sleeping::STILL_SECONDS,
    solver::{island::Island, scratch::ScratchPool},
};
use crate::{
    body::state::BodyType,
    collision::{broad_phase::CollisionWorld, contacts::Manifold, narrow_phase::ContactManifold},
    forces::active::{ActiveBodies, ActiveBody},
    math::{disjoint_sets::DisjointSets, parallel::par_map},
};

/// Enough manifolds to be worth a thread.
const MANIFOLDS_PER_JOB: usize = 48;

/// Advances the bodies that get an impulse, and fills in the manifold of each of `found`, with its island
/// if that has fallen asleep. Returns the bodies that have.
pub(crate) fn solve(
    world: &CollisionWorld,
    found: &[&ContactManifold],
    manifolds: &mut [Manifold],
    batch: &mut ActiveBodies,
    pool: &ScratchPool,
    dt: f64,
    stays_awake: impl Fn(Entity) -> bool,
) -> Vec<Entity> {
    let dynamic = |index: usize| {
        found[index]
            .pair
            .map(|(body, _)| body)
            .into_iter()
            .filter(|&body| world.bodies[body as usize].body_type == BodyType::Dynamic)
    };
    let solid = || (0..found.len()).filter(|&index| !manifolds[index].is_sensor);
    let mut sets = DisjointSets::new(world.bodies.len());
    solid().for_each(|index| {
        _ = dynamic(index).reduce(|a, b| {
            sets.join(a, b);
            a
        })
    });
    let labels = sets.labels();
    let mut order: Vec<_> = solid()
        .filter_map(|index| Some((labels[dynamic(index).next()? as usize], index)))
        .collect();
    order.sort_unstable();
    let groups: Vec<_> = order.chunk_by(|one, other| one.0 == other.0).collect();

    let mut in_job = 0;
    let jobs = groups.split_inclusive(|group| {
        in_job += group.len();
        let is_full = in_job >= MANIFOLDS_PER_JOB;
        in_job *= usize::from(!is_full);
        is_full
    });
    let solved = par_map(jobs, |groups| {
        let solve = |group: &&[(u32, usize)]| {
            Island::solve(
                world,
                batch,
                group.iter().map(|&(_, index)| (found[index], &manifolds[index])),
                pool,
                dt,
            )
        };
        groups.iter().map(solve).collect::<Vec<_>>()
    });

    let (mut falling_asleep, mut names) = (Vec::new(), vec![None; world.bodies.len()]);
    for (group, island) in groups.iter().zip(solved.into_iter().flatten()) {
        let mut still_seconds = f32::INFINITY;
        for (&(_, index), manifold) in group.iter().zip(&island.manifolds) {
            manifolds[index] = *manifold;
            if manifold.is_touching {
                still_seconds = still_seconds.min(manifold.still_seconds + dt as f32);
            }
        }
        let members = || island.bodies.iter().filter_map(|body| Some((body.batch?, body)));
        let is_still = members()
            .all(|(index, body)| body.is_still(dt) && !stays_awake(batch.list[index].entity));
        let still_seconds = if is_still && still_seconds.is_finite() { still_seconds } else { 0.0 };
        group.iter().for_each(|&(_, index)| manifolds[index].still_seconds = still_seconds);

        for (index, body) in
            members().filter(|(_, body)| body.body_type == BodyType::Dynamic && body.was_pressed)
        {
            let ActiveBody { entity, prepared: Ok(prepared) } = &mut batch.list[index] else {
                continue;
            };
            (prepared.state.rigid, prepared.is_solved) = (body.rigid, true);
            if still_seconds >= STILL_SECONDS {
                (prepared.state.rigid.velocity, prepared.state.rigid.spin.momentum) =
                    (DVec3::ZERO, DVec3::ZERO);
                names[group[0].0 as usize].get_or_insert(*entity);
                falling_asleep.push(*entity);
            }
        }
    }

    // A sensor's overlap sleeps with the body, unless the other side is awake and will see it again.
    for (index, manifold) in manifolds.iter_mut().enumerate().filter(|_| !falling_asleep.is_empty())
    {
        let mut islands = dynamic(index).map(|body| names[labels[body as usize] as usize]);
        let first = islands.next().flatten();
        manifold.island = first.filter(|_| islands.all(|other| other.is_some()));
    }
    falling_asleep
}
