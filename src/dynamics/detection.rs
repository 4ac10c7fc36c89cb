//! The systems that find this tick's pairs and manifolds, and wake whatever they reach.

use bevy::prelude::*;

use super::{
    anticipation::{MAX_HITS_IN_A_ROW, MovingPair, SmallNeighbour, anticipate_hits},
    context::DynamicsContext,
};
use crate::{
    body::id::BodyId,
    collision::{
        Contacts,
        body_proxy::{Activity, ColliderRef},
        contact_graph::{ContactGraph, ContactPair},
        convex_pair::scratch::NarrowPhaseScratch,
        manifold::ContactManifold,
        narrow_phase::{Lookahead, find_manifolds, update_manifolds},
        shape_pair::ShapePair,
        tolerances::{LINEAR_SLOP, SPECULATIVE_MARGIN},
        world::CollisionWorld,
    },
    math::parallel::par_map,
};

use super::bodies::Bodies;

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 1024;

/// Prepares the bodies that the step has prepared already and wakes those that an edit has
/// disturbed.
pub(crate) fn prepare_and_wake(mut context: DynamicsContext) {
    context.clear_caches();
    for index in 0..context.prepared_bodies.list.len() {
        if let Some(id) = context.bodies.id(context.prepared_bodies.list[index].entity) {
            context.prepare_for_contacts(id);
        }
    }
    context.wake_disturbed();
}

/// Prepares the bodies that had an edge on the last tick. Most still do, and estimating those would be wasted.
pub(crate) fn prepare_touching(mut context: DynamicsContext) {
    context.clear_caches();
    let islands = context.islands.awake.iter().filter(|island| !island.edges.is_empty());
    for id in Vec::from_iter(islands.flat_map(|island| island.bodies.iter().copied())) {
        if context.bodies.contains(id) && context.world.body(id).activity == Activity::Dynamic {
            context.prepare_for_contacts(id);
        }
    }
}

/// Finds the pairs. A body that is near another is prepared, a sleeper that is touched is woken, and one that may
/// be hit hard gets a wider volume. Each can reach further bodies, so it goes round until nothing more changes.
pub(crate) fn find_pairs(mut graph: ResMut<ContactGraph>, mut context: DynamicsContext) {
    context.clear_caches();
    let mut hits_in_a_row = 0;
    loop {
        context.wake_disturbed();
        context.world.update_pairs(&mut graph);
        let (world, bodies, dt) = (&*context.world, &*context.bodies, context.dt());
        let jobs = par_map(graph.pairs.chunks_mut(PAIRS_PER_JOB).enumerate(), |(job, pairs)| {
            near_pairs(pairs, job * PAIRS_PER_JOB, world, bodies, dt)
        });
        if jobs.iter().any(|job| !job.unprepared.is_empty()) {
            jobs.iter()
                .flat_map(|job| &job.unprepared)
                .for_each(|&id| context.prepare_for_contacts(id));
            continue;
        }
        let with_sleeper =
            jobs.iter().flat_map(|job| &job.with_sleeper).map(|&it| &graph.pairs[it]);
        let touched = touched_sleepers(with_sleeper, &context);
        if !touched.is_empty() {
            touched.into_iter().for_each(|id| context.wake_island(id));
            continue;
        }
        let moving = jobs.iter().flat_map(|job| &job.moving);
        let neighbours = jobs.iter().flat_map(|job| &job.small_neighbours);
        if hits_in_a_row == MAX_HITS_IN_A_ROW
            || !anticipate_hits(&graph, moving, neighbours, &mut context)
        {
            break;
        }
        hits_in_a_row += 1;
    }
    // The records of all that has woken are at the end.
    context.contacts.awake.sort_by_key(|record| record.key);
}

/// What is left to be done about the pairs that are near.
#[derive(Default)]
struct NearPairs {
    /// The bodies in them that are yet to be prepared.
    unprepared: Vec<BodyId>,
    /// The indices of the solid ones that have a sleeper.
    with_sleeper: Vec<usize>,
    moving: Vec<MovingPair>,
    small_neighbours: Vec<SmallNeighbour>,
}

/// Marks which of `pairs` are near. `first` is the index of the first of them.
fn near_pairs(
    pairs: &mut [ContactPair],
    first: usize,
    world: &CollisionWorld,
    bodies: &Bodies,
    dt: f64,
) -> NearPairs {
    let mut near = NearPairs::default();
    for (index, pair) in (first..).zip(pairs) {
        let colliders = world.near_colliders(pair);
        pair.is_near = colliders.is_some();
        let Some(colliders) = colliders else { continue };
        for ColliderRef { body, proxy, .. } in colliders {
            if body.activity.is_moving() && bodies[proxy.body].prepared_index.is_none() {
                near.unprepared.push(proxy.body);
            }
        }
        if !near.unprepared.is_empty() || colliders.iter().any(|it| it.piece.is_sensor) {
            continue;
        }
        if colliders.iter().any(|it| it.body.activity == Activity::Sleeping) {
            near.with_sleeper.push(index);
            continue;
        }
        let shapes = ShapePair::new(colliders, dt);
        let restitution =
            colliders[0].piece.material.combine(colliders[1].piece.material).restitution;
        let max_deflection = (1.0 + restitution) * shapes.motion();
        if max_deflection > SPECULATIVE_MARGIN * shapes.size {
            near.moving.push(MovingPair { index, max_deflection });
        }
        for collider in colliders.iter().filter(|it| it.body.activity == Activity::Dynamic) {
            if shapes.size < collider.body.colliders.least_size {
                near.small_neighbours
                    .push(SmallNeighbour { body: collider.proxy.body, size: shapes.size });
            }
        }
    }
    near
}

/// The sleepers that something moving may touch in this tick, or that something resting has been put into.
fn touched_sleepers<'a>(
    pairs: impl Iterator<Item = &'a ContactPair>,
    context: &DynamicsContext,
) -> Vec<BodyId> {
    let (world, dt) = (&*context.world, context.dt());
    let (mut scratch, mut manifolds) = (NarrowPhaseScratch::default(), Vec::new());
    let is_touched = |pair: &&ContactPair| {
        let shapes = ShapePair::new(pair.proxies.map(|proxy| world.collider(proxy)), dt);
        if shapes.is_fast() {
            return shapes.may_meet(&mut scratch);
        }
        manifolds.clear();
        let lookahead = Lookahead { time: dt, sweeps: true };
        find_manifolds(&shapes, pair.proxies, || &[], lookahead, &mut scratch, &mut manifolds);
        // What was already beside a body when it fell asleep is on record.
        let is_new_overlap = |manifold: &ContactManifold| {
            manifold.separation() < -LINEAR_SLOP * manifold.size
                && !context.sleeping_index.has_pair(&manifold.record)
        };
        let is_moving = world.has_moving_side(pair);
        manifolds.iter().any(|manifold| is_moving || is_new_overlap(manifold))
    };
    pairs.filter(is_touched).flat_map(|pair| pair.bodies).collect()
}

/// Finds the manifolds of every pair.
pub(crate) fn run_narrow_phase(
    world: Res<CollisionWorld>,
    mut graph: ResMut<ContactGraph>,
    contacts: Res<Contacts>,
    time: Res<Time>,
) {
    update_manifolds(&world, &mut graph, &contacts.awake, time.delta_secs().into());
}
