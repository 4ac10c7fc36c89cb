//! Laying one island out for the solver, and collecting its results.

use bevy::platform::collections::HashMap;
use fearless_simd::{f64x8, prelude::*};

use super::{
    body::{SolverBodies, SolverBody},
    contact::{constraint::IslandContact, set::ContactConstraints},
    hinges::HingeConstraints,
    lanes::Lanes,
    scratch::ScratchPool,
    step_params::StepParams,
    substeps::run_substeps,
};
use crate::{
    body::id::BodyId,
    collision::{
        contact_graph::{ContactGraph, ManifoldId},
        record::ManifoldRecord,
        world::CollisionWorld,
    },
    dynamics::{
        bodies::Bodies,
        constraint_graph::color_edges,
        islands::{EdgeKind, Island},
    },
    forces::prepared_bodies::PreparedBodies,
    math::{motion::rigid::RigidState, simd::dispatch::dispatch},
};

/// With fewer contacts than this, too many lanes would be empty.
const MIN_CONTACTS_FOR_LANES: usize = 12;

/// What every island is solved from.
pub(crate) struct SolverInputs<'a> {
    pub bodies: &'a Bodies,
    pub world: &'a CollisionWorld,
    pub graph: &'a ContactGraph,
    pub prepared_bodies: &'a PreparedBodies,
    pub pool: &'a ScratchPool,
    pub dt: f64,
}

pub(crate) struct SolvedIsland {
    /// The dynamic bodies that got an impulse, by their indices in `PreparedBodies`, at the end of the tick.
    pub pushed_bodies: Vec<(usize, RigidState)>,
    pub records: Vec<(ManifoldId, ManifoldRecord)>,
}

pub(crate) fn solve_island(island: &Island, inputs: &SolverInputs) -> SolvedIsland {
    // Bodies are numbered as the edges name them, so that no result depends on their ids.
    let mut states = Vec::with_capacity(island.bodies.len() + 1);
    let mut indices = HashMap::<BodyId, usize>::with_capacity(island.bodies.len());
    states.push(SolverBody::fixed());
    let mut index_of = |id: BodyId| {
        let proxy = inputs.world.body(id);
        let prepared_index =
            inputs.bodies[id].prepared_index.filter(|_| proxy.activity.is_moving());
        let Some(prepared_index) = prepared_index else { return SolverBodies::FIXED };
        let Ok(prepared) = &inputs.prepared_bodies.list[prepared_index].prepared else {
            return SolverBodies::FIXED;
        };
        *indices.entry(id).or_insert_with(|| {
            states.push(SolverBody::new(prepared_index, prepared, proxy));
            states.len() - 1
        })
    };
    let mut contacts = Vec::with_capacity(island.edges.len());
    for edge in &island.edges {
        let bodies = edge.bodies.map(&mut index_of);
        match edge.kind {
            EdgeKind::Contact(id) => {
                contacts.push(IslandContact::new(id, bodies, inputs.world, inputs.graph))
            }
        }
    }

    let params = StepParams::new(&states, &contacts, inputs.dt);
    let mut bodies = SolverBodies::new(states);
    let records = if contacts.len() < MIN_CONTACTS_FOR_LANES {
        let one_by_one = [Vec::from_iter(&contacts)];
        solve_in_lanes(0.0, &mut bodies, &one_by_one, &params, inputs.pool)
    } else {
        let colored = by_color(&contacts, &bodies.states);
        dispatch!(simd => {
            solve_in_lanes(f64x8::splat(simd, 0.0), &mut bodies, &colored, &params, inputs.pool)
        })
    };
    let pressed = bodies.states.iter().filter(|body| body.is_dynamic() && body.got_impulse);
    let pushed_bodies =
        pressed.filter_map(|body| Some((body.prepared_index?, body.rigid))).collect();
    SolvedIsland { pushed_bodies, records }
}

/// The contacts of each colour.
fn by_color<'a, 'b>(
    contacts: &'a [IslandContact<'b>],
    bodies: &[SolverBody],
) -> Vec<Vec<&'a IslandContact<'b>>> {
    let edges = contacts.iter().map(|contact| contact.bodies);
    let colors = color_edges(edges, bodies.len(), |body| bodies[body].is_dynamic());
    let mut colored: Vec<_> = colors.into_iter().zip(contacts).collect();
    // Lanes cost as much as the one with the most points, so like go with like.
    colored.sort_by_key(|(color, contact)| (*color, contact.manifold.geometry.points.len()));
    let colors = colored.chunk_by(|(one, _), (other, _)| one == other);
    colors.map(|color| color.iter().map(|&(_, contact)| contact).collect()).collect()
}

/// Contacts of one colour share the lanes of `R`, of which `zero` is a value.
#[inline(never)]
fn solve_in_lanes<R: Lanes>(
    zero: R,
    bodies: &mut SolverBodies,
    colors: &[Vec<&IslandContact>],
    params: &StepParams,
    pool: &ScratchPool,
) -> Vec<(ManifoldId, ManifoldRecord)> {
    let groups: Vec<_> = colors.iter().flat_map(|color| color.chunks(R::COUNT)).collect();
    pool.with(|storage| {
        let mut contacts =
            ContactConstraints::new(zero, storage, &groups, params.substep, params.substeps);
        let mut hinges = HingeConstraints::new(bodies, params.substep);
        // Hinges come last, so that a limit is never passed.
        run_substeps(bodies, &mut [&mut contacts, &mut hinges], params);
        contacts.records(&groups)
    })
}
