//! The system that solves every awake island, over the compute pool.

use core::cmp::Reverse;

use bevy::prelude::*;

use super::{
    bodies::Bodies,
    islands::Islands,
    solver::{
        island::solve_island,
        layout::{IslandLayout, SolverInputs},
        scratch::ScratchPool,
    },
};
use crate::{
    body::{InverseInertiaWorld, scalar_step::mark_for_scalar_step},
    collision::{
        Contacts,
        contact_graph::{ContactGraph, ContactPair},
        world::CollisionWorld,
    },
    forces::prepared_bodies::PreparedBodies,
    math::parallel::par_map,
};

/// Enough edges to be worth a thread.
const EDGES_PER_JOB: usize = 24;

/// Takes each body that gets an impulse to the end of the tick, and fills in the records. Any other body is
/// left to be advanced as if it had no collider.
pub(crate) fn solve_islands(
    islands: Res<Islands>,
    bodies: Res<Bodies>,
    world: Res<CollisionWorld>,
    mut graph: ResMut<ContactGraph>,
    mut prepared_bodies: ResMut<PreparedBodies>,
    contacts: Res<Contacts>,
    time: Res<Time>,
    pool: Local<ScratchPool>,
) {
    let dt = time.delta_secs().into();
    let inputs = SolverInputs {
        bodies: &bodies,
        world: &world,
        prepared_bodies: &prepared_bodies,
        records: &contacts.awake,
        dt,
    };
    let pushed = par_map(jobs(&islands, &mut graph), |job| {
        let mut pushed = Vec::new();
        for IslandPairs { pairs, body_count } in job {
            pushed.append(&mut solve_island(
                IslandLayout::new(pairs, body_count, &inputs),
                &inputs,
                &pool,
            ));
        }
        pushed
    });
    for body in pushed.iter().flatten() {
        if let Ok(prepared) = &mut prepared_bodies.list[body.index].prepared {
            body.write_to(&mut prepared.state.rigid);
            prepared.got_impulse = true;
        }
    }
}

struct IslandPairs<'a> {
    pairs: Vec<&'a mut ContactPair>,
    body_count: usize,
}

/// The islands that have edges, in runs that are each worth a thread. The largest come first, so that all end together.
fn jobs<'a>(islands: &Islands, graph: &'a mut ContactGraph) -> Vec<Vec<IslandPairs<'a>>> {
    let all = islands.share_out(graph).into_iter().zip(&islands.awake);
    let all = all.map(|(pairs, island)| IslandPairs { pairs, body_count: island.bodies.len() });
    let mut all = Vec::from_iter(all.filter(|island| !island.pairs.is_empty()));
    all.sort_by_key(|island| Reverse(island.pairs.len().max(EDGES_PER_JOB)));
    let (mut jobs, mut edges_in_job) = (Vec::<Vec<_>>::new(), 0);
    for island in all {
        let edges = island.pairs.len();
        match jobs.last_mut().filter(|_| edges_in_job < EDGES_PER_JOB) {
            Some(job) => job.push(island),
            None => {
                jobs.push(vec![island]);
                edges_in_job = 0;
            }
        }
        edges_in_job += edges;
    }
    jobs
}

/// Keeps the SIMD step off the bodies that the solver has already advanced.
pub(crate) fn mark_pushed_bodies(
    prepared_bodies: Res<PreparedBodies>,
    mut inverse_tensors: Query<&mut InverseInertiaWorld>,
) {
    for body in &prepared_bodies.list {
        if body.prepared.as_ref().is_ok_and(|prepared| prepared.got_impulse)
            && let Ok(inverse_tensor) = inverse_tensors.get_mut(body.entity)
        {
            mark_for_scalar_step(inverse_tensor);
        }
    }
}
