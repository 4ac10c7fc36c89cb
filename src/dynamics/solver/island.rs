//! Laying one island out for the solver, and collecting its results.

use core::mem::take;

use bevy::platform::collections::HashMap;
use fearless_simd::{f64x8, prelude::*};

use super::{
    body::{SolverBodies, SolverBody},
    constraints::Constraints,
    contact::{
        constraint::IslandContact,
        set::ContactConstraints,
        tracked::{IslandPair, TrackedContacts},
    },
    hinges::HingeConstraints,
    lanes::Lanes,
    precision::choose_step_params,
    scratch::ScratchPool,
    step_params::StepParams,
    substeps::run_substeps,
    tracking::{PairMotion, select_tracked},
};
use crate::{
    body::id::BodyId,
    collision::{
        contact_graph::{ContactGraph, ManifoldId, PairId},
        record::ManifoldRecord,
        view::WorldView,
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
    /// Those of the last tick.
    pub records: &'a [ManifoldRecord],
    pub pool: &'a ScratchPool,
    pub dt: f64,
}

pub(crate) struct SolvedIsland {
    /// The dynamic bodies that got an impulse, by their indices in `PreparedBodies`, at the end of the tick.
    pub pushed_bodies: Vec<(usize, RigidState)>,
    pub records: Vec<(ManifoldId, ManifoldRecord)>,
    pub tracked_records: Vec<(PairId, Vec<ManifoldRecord>)>,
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
    let (mut pairs, mut contacts) = (Vec::new(), Vec::with_capacity(island.edges.len()));
    let view = WorldView::at_start(inputs.world);
    for edge in &island.edges {
        let bodies = edge.bodies.map(&mut index_of);
        match edge.kind {
            EdgeKind::Contact(id) => {
                pairs.push(IslandPair { id, bodies });
                let manifolds = inputs.graph.manifolds_of(id);
                contacts.extend(
                    manifolds.map(|(id, _)| IslandContact::new(id, bodies, view, inputs.graph)),
                );
            }
        }
    }

    let motion = PairMotion::new(
        &pairs,
        &contacts,
        &states,
        inputs.world,
        inputs.graph,
        inputs.records,
        inputs.dt,
    );
    let params = choose_step_params(&states, &contacts, &motion, inputs.dt);
    let tracked_pairs = select_tracked(pairs, &motion, inputs.world, inputs.graph);
    contacts.retain(|contact| {
        tracked_pairs.binary_search_by_key(&contact.id.pair, |pair| pair.id).is_err()
    });
    let mut bodies = SolverBodies::new(states);
    let mut tracked = (!tracked_pairs.is_empty()).then(|| {
        TrackedContacts::new(
            &tracked_pairs,
            inputs.world,
            inputs.graph,
            inputs.records,
            &bodies,
            &params,
        )
    });
    let records = if contacts.len() < MIN_CONTACTS_FOR_LANES {
        let one_by_one = [Vec::from_iter(&contacts)];
        solve_in_lanes(0.0, &mut bodies, &one_by_one, tracked.as_mut(), &params, inputs.pool)
    } else {
        let colored = by_color(&contacts, &bodies.states);
        dispatch!(simd => {
            let zero = f64x8::splat(simd, 0.0);
            solve_in_lanes(zero, &mut bodies, &colored, tracked.as_mut(), &params, inputs.pool)
        })
    };
    let tracked_records = tracked.map(TrackedContacts::finish).unwrap_or_default();
    let pressed = bodies.states.iter().filter(|body| body.is_dynamic() && body.got_impulse);
    let pushed_bodies =
        pressed.filter_map(|body| Some((body.prepared_index?, body.rigid))).collect();
    SolvedIsland { pushed_bodies, records, tracked_records }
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
    colored.sort_by_cached_key(|(color, contact)| (*color, contact.manifold.geometry.points.len()));
    let colors = colored.chunk_by(|(one, _), (other, _)| one == other);
    colors.map(|color| color.iter().map(|&(_, contact)| contact).collect()).collect()
}

/// Contacts of one colour share the lanes of `R`, of which `zero` is a value.
#[inline(never)]
fn solve_in_lanes<R: Lanes>(
    zero: R,
    bodies: &mut SolverBodies,
    colors: &[Vec<&IslandContact>],
    tracked: Option<&mut TrackedContacts>,
    params: &StepParams,
    pool: &ScratchPool,
) -> Vec<(ManifoldId, ManifoldRecord)> {
    let groups: Vec<_> = colors.iter().flat_map(|color| color.chunks(R::COUNT)).collect();
    pool.with(|storage| {
        let mut contacts = ContactConstraints::new(zero, take(storage), params);
        contacts.load(&groups, params);
        let mut hinges = HingeConstraints::new(bodies, params.substep);
        let mut kinds: Vec<&mut dyn Constraints> = vec![&mut contacts];
        kinds.extend(tracked.map(|tracked| tracked as &mut dyn Constraints));
        // Hinges come last, so that a limit is never passed.
        kinds.push(&mut hinges);
        run_substeps(bodies, &mut kinds, params);

        let mut records = Vec::with_capacity(groups.len() * R::COUNT);
        for (index, group) in groups.iter().enumerate() {
            for (lane, contact) in group.iter().enumerate() {
                let mut record = contact.manifold.record;
                contacts.store(index, lane, &mut record);
                records.push((contact.id, record));
            }
        }
        *storage = contacts.into_storage();
        records
    })
}
