//! The system that solves every awake island, over the compute pool.

use bevy::prelude::*;

use super::{
    bodies::Bodies,
    islands::{Island, Islands},
    solver::{
        island::{SolverInputs, solve_island},
        scratch::ScratchPool,
    },
};
use crate::{
    body::{InverseInertiaWorld, scalar_step::mark_for_scalar_step},
    collision::{Contacts, contact_graph::ContactGraph, world::CollisionWorld},
    forces::prepared_bodies::PreparedBodies,
    math::parallel::par_map,
};

/// Enough edges to be worth a thread.
const EDGES_PER_JOB: usize = 48;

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
        graph: &graph,
        prepared_bodies: &prepared_bodies,
        records: &contacts.awake,
        pool: &pool,
        dt,
    };
    let solved = par_map(jobs(&islands.awake), |job| {
        Vec::from_iter(job.into_iter().map(|island| solve_island(island, &inputs)))
    });
    for island in solved.into_iter().flatten() {
        for (id, record) in island.records {
            graph[id].record = record;
        }
        for (id, records) in island.tracked_records {
            graph[id].tracked_records = Some(records);
        }
        for (index, rigid) in island.pushed_bodies {
            if let Ok(prepared) = &mut prepared_bodies.list[index].prepared {
                (prepared.state.rigid, prepared.got_impulse) = (rigid, true);
            }
        }
    }
}

/// The islands that have edges, in runs that are each worth a thread.
fn jobs(islands: &[Island]) -> Vec<Vec<&Island>> {
    let (mut jobs, mut edges_in_job) = (Vec::<Vec<_>>::new(), 0);
    for island in islands.iter().filter(|island| !island.edges.is_empty()) {
        match jobs.last_mut().filter(|_| edges_in_job < EDGES_PER_JOB) {
            Some(job) => job.push(island),
            None => {
                jobs.push(vec![island]);
                edges_in_job = 0;
            }
        }
        edges_in_job += island.edges.len();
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
