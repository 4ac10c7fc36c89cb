//! The system that solves every awake island, over the compute pool.

use core::cmp::Reverse;

use bevy::prelude::*;

use super::{
    islands::Islands,
    solver::{
        island::solve_island,
        layout::{IslandEdges, IslandLayout, SolverInputs},
        scratch::ScratchPool,
    },
};
#[cfg(feature = "joints")]
use crate::joints::graph::JointGraph;
use crate::{
    collision::{Contacts, world::PhysicsWorld},
    forces::prepared_bodies::PreparedBodies,
    math::{parallel::par_map, sort::CompactSort},
};

/// Enough edges to be worth a thread.
const EDGES_PER_JOB: usize = 24;

/// Takes each body that gets an impulse to the end of the tick, and fills in the records. Any other body is
/// left to be advanced as if it had no collider.
pub(crate) fn solve_islands(
    islands: Res<Islands>,
    world: Res<PhysicsWorld>,
    #[cfg(feature = "joints")] mut joints: ResMut<JointGraph>,
    mut prepared_bodies: ResMut<PreparedBodies>,
    contacts: ResMut<Contacts>,
    time: Res<Time>,
    pool: Local<ScratchPool>,
) {
    let dt = time.delta_secs().into();
    let Contacts { graph, timers, .. } = contacts.into_inner();
    let inputs = SolverInputs { world: &world, prepared_bodies: &prepared_bodies, timers, dt };
    let edges = islands.share_out(graph).into_iter().zip(&islands.awake);
    #[cfg(feature = "joints")]
    let mut groups = Vec::from_iter(joints.groups.iter_mut().map(Some));
    let edges = edges.filter(|(pairs, _)| !pairs.is_empty()).map(|(pairs, island)| IslandEdges {
        pairs,
        #[cfg(feature = "joints")]
        groups: island.joint_groups().filter_map(|(group, _)| groups[group].take()).collect(),
        body_count: island.bodies.len(),
    });
    let pushed = par_map(jobs(edges.collect()), |job| {
        let mut pushed = Vec::new();
        for edges in job {
            pushed.append(&mut solve_island(IslandLayout::new(edges, &inputs), &inputs, &pool));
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

/// Puts `all` in runs that are each worth a thread. The largest come first, so that all end together.
fn jobs(mut all: Vec<IslandEdges>) -> Vec<Vec<IslandEdges>> {
    all.compact_sort_by_key(|island| Reverse(island.pairs.len().max(EDGES_PER_JOB)));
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
