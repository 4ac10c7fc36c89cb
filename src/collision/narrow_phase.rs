//! The narrow phase: the manifolds of each pair.

use bevy::math::{DVec3, Vec3};

use super::{
    body_proxy::Activity,
    broad_phase::ProxyId,
    contact_graph::ContactGraph,
    convex_pair::scratch::NarrowPhaseScratch,
    internal_edges::correct_internal_edges,
    manifold::ContactManifold,
    manifold_reduction::merge_coplanar,
    record::{ManifoldRecord, find_record, records_of_pair},
    shape_pair::ShapePair,
    time_of_impact::sweep,
    tolerances::LINEAR_SLOP,
    world::CollisionWorld,
};
use crate::math::parallel::par_map;

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 128;

/// A manifold that has slid onto another facet takes over from one whose normal had this cosine or more.
const SAME_CONTACT: f32 = 0.99;

/// Replaces the manifolds of every pair, warm started from the `records` of the last tick.
pub(crate) fn update_manifolds(
    world: &CollisionWorld,
    graph: &mut ContactGraph,
    records: &[ManifoldRecord],
    dt: f64,
) {
    par_map(graph.pairs.chunks_mut(PAIRS_PER_JOB), |pairs| {
        let mut scratch = NarrowPhaseScratch::default();
        for pair in pairs {
            pair.manifolds.clear();
            let Some(colliders @ [a, b]) = world.near_colliders(pair) else { continue };
            // A sleeper that anything had come near would have been woken by now.
            let is_asleep = colliders.iter().any(|it| it.body.activity == Activity::Sleeping);
            if !is_asleep || a.piece.is_sensor || b.piece.is_sensor {
                let records = records_of_pair(records, pair.key);
                find_manifolds(world, pair.proxies, records, dt, &mut scratch, &mut pair.manifolds);
            }
        }
    });
    correct_internal_edges(world, graph, dt);
    par_map(graph.pairs.chunks_mut(PAIRS_PER_JOB), |pairs| {
        for pair in pairs.iter_mut().filter(|pair| !pair.manifolds.is_empty()) {
            if pair.manifolds.len() > 1 && !pair.manifolds[0].record.is_sensor {
                let shapes = ShapePair::new(pair.proxies.map(|id| world.collider(id)), dt);
                merge_coplanar(&shapes, &mut pair.manifolds, dt);
            }
            inherit_records(&mut pair.manifolds, records_of_pair(records, pair.key));
        }
    });
}

/// Adds a manifold for each two facets of `proxies` that may touch, in the order of their keys.
pub(crate) fn find_manifolds(
    world: &CollisionWorld,
    proxies: [ProxyId; 2],
    records: &[ManifoldRecord],
    dt: f64,
    scratch: &mut NarrowPhaseScratch,
    manifolds: &mut Vec<ContactManifold>,
) {
    let pair = ShapePair::new(proxies.map(|id| world.collider(id)), dt);
    let slop = LINEAR_SLOP * pair.size;
    pair.for_each_facet_pair(scratch, |scratch, mut facets| {
        let closing = -pair.travel.dot(facets.contact.normal);
        let is_closing_fast = pair.travel.length() > slop && closing > facets.contact.separation();
        let was_pressed = || {
            records.iter().any(|old| old.key.facets == facets.facets && old.impulse != Vec3::ZERO)
        };
        let mut sweep_offset = DVec3::ZERO;
        if is_closing_fast && !was_pressed() {
            let Some(hit) =
                sweep(scratch, facets.shapes, facets.contact, pair.travel, pair.margin, slop)
            else {
                return;
            };
            (facets.contact, sweep_offset) = (hit.contact, pair.travel * hit.time);
        }
        manifolds.push(ContactManifold::new(&pair, proxies, facets, sweep_offset, dt));
    });
}

/// Gives each of a pair's `manifolds` its record of the last tick: the one of the same facets, or failing
/// that, one that no manifold has the facets of and that faced the same way.
fn inherit_records(manifolds: &mut [ContactManifold], records: &[ManifoldRecord]) {
    let is_unclaimed = |old: &&ManifoldRecord| {
        manifolds.binary_search_by_key(&old.key, |it| it.record.key).is_err()
    };
    let mut unclaimed: Vec<_> = records.iter().filter(is_unclaimed).collect();
    for manifold in manifolds {
        let old = find_record(records, manifold.record.key).or_else(|| {
            let is_alike =
                |old: &&ManifoldRecord| old.normal.dot(manifold.record.normal) >= SAME_CONTACT;
            unclaimed.iter().position(is_alike).map(|index| unclaimed.remove(index))
        });
        if let Some(old) = old {
            manifold.inherit(old);
        }
    }
}
