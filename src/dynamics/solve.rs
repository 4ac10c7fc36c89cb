//! The system that solves every awake island, over the compute pool.

use core::cmp::Reverse;

use bevy::prelude::*;

use super::islands::Islands;
#[cfg(feature = "joints")]
use crate::joints::graph::JointGraph;
use crate::{
    collision::{Contacts, world::PhysicsWorld},
    forces::prepared_bodies::PreparedBodies,
    math::{parallel::par_map, sort::CompactSort},
    solver::{
        batch::solve_batches,
        layout::{IslandEdges, SolverInputs},
        plan::MAX_SUBSTEPS,
        scratch::ScratchPool,
    },
};

/// Enough edges to be worth a thread.
const EDGES_PER_JOB: usize = 96;

/// A joint among contacts costs as much as this many of them.
#[cfg(feature = "joints")]
const EDGES_PER_JOINT: usize = 12;

/// The most substeps that contacts may take in a tick. It is 128 by default, and most bodies take from 4 to 16.
///
/// Lower it for weak hardware. Tall stacks then sink further and may sway, and fast tops lose energy. Like the tick rate, it
/// changes the bits of a run, and is not saved.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// App::new().add_plugins(TumblePlugin::default()).insert_resource(MaxSubsteps(4));
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaxSubsteps(pub u32);

impl Default for MaxSubsteps {
    fn default() -> Self {
        Self(MAX_SUBSTEPS)
    }
}

/// Takes each body that gets an impulse to the end of the tick, and fills in the records. Any other body is
/// left to be advanced as if it had no collider.
pub(crate) fn solve_islands(
    islands: Res<Islands>,
    world: Res<PhysicsWorld>,
    #[cfg(feature = "joints")] mut joints: ResMut<JointGraph>,
    mut prepared_bodies: ResMut<PreparedBodies>,
    contacts: ResMut<Contacts>,
    time: Res<Time>,
    max_substeps: Res<MaxSubsteps>,
    pool: Local<ScratchPool>,
) {
    let dt = time.delta_secs().into();
    let graph = &mut contacts.into_inner().graph;
    let inputs = SolverInputs {
        world: &world,
        prepared_bodies: &prepared_bodies,
        max_substeps: max_substeps.0.max(1),
        dt,
    };
    let edges = islands.share_out(graph).into_iter().zip(&islands.awake);
    #[cfg(feature = "joints")]
    let mut groups = Vec::from_iter(joints.groups.iter_mut().map(Some));
    let edges = edges.filter(|(pairs, _)| !pairs.is_empty()).map(|(pairs, island)| IslandEdges {
        pairs,
        #[cfg(feature = "joints")]
        groups: island.joint_groups().filter_map(|(group, _)| groups[group].take()).collect(),
        body_count: island.bodies.len(),
    });
    let pushed = par_map(jobs(edges.collect()), |job| solve_batches(job, &inputs, &pool));
    for body in pushed.iter().flatten() {
        if let Ok(prepared) = &mut prepared_bodies.list[body.index].prepared {
            body.write_to(&mut prepared.state.rigid);
            prepared.got_impulse = true;
        }
    }
}

/// About how long an island takes, in contacts.
fn cost(island: &IslandEdges) -> usize {
    let cost = island.pairs.len();
    #[cfg(feature = "joints")]
    let cost = island.groups.iter().fold(cost, |sum, it| sum + EDGES_PER_JOINT * it.joints.len());
    cost
}

/// Puts `all` in runs that are each worth a thread. The largest come first, so that all end together.
fn jobs(mut all: Vec<IslandEdges>) -> Vec<Vec<IslandEdges>> {
    all.compact_sort_by_key(|island| Reverse(cost(island).max(EDGES_PER_JOB)));
    let (mut jobs, mut edges_in_job) = (Vec::<Vec<_>>::new(), 0);
    for island in all {
        let edges = cost(&island);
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
