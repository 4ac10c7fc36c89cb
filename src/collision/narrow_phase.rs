//! The narrow phase: the manifolds of each pair.

use bevy::math::DVec3;

use super::{
    body_proxy::Activity,
    broad_phase::ProxyId,
    contact_graph::ContactGraph,
    convex_pair::{
        points::{ContactPoint, ContactPoints},
        scratch::NarrowPhaseScratch,
    },
    facet_pair::FacetPair,
    internal_edges::{correct_internal_edges, is_ground_for},
    manifold::ContactManifold,
    manifold_reduction::merge_coplanar,
    record::{ManifoldRecord, find_record, records_of_pair},
    shape_pair::ShapePair,
    shapes::geometry::Geometry,
    time_of_impact::sweep,
    tolerances::LINEAR_SLOP,
    view::WorldView,
    world::CollisionWorld,
};
use crate::math::parallel::par_map;

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 128;

/// A manifold that has slid onto another facet takes over from one whose normal had this cosine or more.
const SAME_CONTACT: f32 = 0.99;

/// What manifolds are to serve for.
#[derive(Clone, Copy)]
pub(crate) struct Lookahead {
    /// In seconds.
    pub time: f64,
    /// Whether shapes that are closing get the manifold that they will have when they hit. That is not needed
    /// if they will be looked at again before then.
    pub sweeps: bool,
}

/// Replaces the manifolds of every pair, warm started from the `records` of the last tick. A fast pair gets none.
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
            (pair.is_fast, pair.is_very_fast, pair.tracked_records) = (false, false, None);
            if !pair.is_near {
                continue;
            }
            let colliders @ [a, b] = pair.proxies.map(|id| world.collider(id));
            // A sleeper that anything had come near would have been woken by now.
            let is_asleep = colliders.iter().any(|it| it.body.activity == Activity::Sleeping);
            let is_sensor = a.piece.is_sensor || b.piece.is_sensor;
            pair.has_ground = is_ground_for(a, b) || is_ground_for(b, a);
            pair.is_bouncy = a.piece.material.restitution + b.piece.material.restitution > 0.0;
            let shapes = ShapePair::new(colliders, dt);
            if is_sensor || !is_asleep && !shapes.is_fast() {
                let records = || records_of_pair(records, pair.key);
                let lookahead = Lookahead { time: dt, sweeps: true };
                find_manifolds(
                    &shapes,
                    pair.proxies,
                    records,
                    lookahead,
                    &mut scratch,
                    &mut pair.manifolds,
                );
            } else if !is_asleep {
                pair.is_fast = shapes.may_meet(&mut scratch);
                pair.is_very_fast = pair.is_fast && shapes.is_very_fast();
            }
        }
    });
    finish_manifolds(WorldView::at_start(world), graph, records, dt);
}

/// Replaces the manifolds of the solid pairs of `graph` within a tick, warm started from `records`.
pub(crate) fn refresh_manifolds(
    view: WorldView,
    graph: &mut ContactGraph,
    records: &[ManifoldRecord],
    lookahead: Lookahead,
) {
    par_map(graph.pairs.chunks_mut(PAIRS_PER_JOB), |pairs| {
        let mut scratch = NarrowPhaseScratch::default();
        for pair in pairs {
            pair.manifolds.clear();
            let colliders = view.colliders(pair.proxies);
            // Absurd masses or forces can fling a body out of range within a tick.
            if !colliders.iter().all(|it| it.trajectory.is_in_range(lookahead.time)) {
                continue;
            }
            let [a, b] =
                colliders.map(|it| it.proxy.shape.swept_volume(it.trajectory, lookahead.time));
            if a.overlaps(&b) {
                let shapes = ShapePair::new(colliders, lookahead.time);
                let records = || records_of_pair(records, pair.key);
                find_manifolds(
                    &shapes,
                    pair.proxies,
                    records,
                    lookahead,
                    &mut scratch,
                    &mut pair.manifolds,
                );
            }
        }
    });
    finish_manifolds(view, graph, records, lookahead.time);
}

/// Makes one surface of each floor's pieces, and hands the `records` on.
fn finish_manifolds(
    view: WorldView,
    graph: &mut ContactGraph,
    records: &[ManifoldRecord],
    dt: f64,
) {
    correct_internal_edges(view, graph, dt);
    par_map(graph.pairs.chunks_mut(PAIRS_PER_JOB), |pairs| {
        // Both lists are in order, so each pair's records are at the front of those that are left.
        let mut left =
            &records[records.partition_point(|record| record.key.pair() < pairs[0].key)..];
        for pair in pairs.iter_mut().filter(|pair| !pair.manifolds.is_empty()) {
            if pair.manifolds.len() > 1 && !pair.manifolds[0].record.is_sensor {
                merge_coplanar(
                    &ShapePair::new(view.colliders(pair.proxies), dt),
                    &mut pair.manifolds,
                    dt,
                );
            }
            left = &left[left.iter().take_while(|record| record.key.pair() < pair.key).count()..];
            let count = left.iter().take_while(|record| record.key.pair() == pair.key).count();
            inherit_records(&mut pair.manifolds, &left[..count]);
        }
    });
}

/// Adds a manifold for each two facets of `pair` that may touch, in the order of their keys. `records` gives
/// those that the pair had before.
pub(crate) fn find_manifolds<'a>(
    pair: &ShapePair,
    proxies: [ProxyId; 2],
    records: impl Fn() -> &'a [ManifoldRecord],
    Lookahead { time, sweeps }: Lookahead,
    scratch: &mut NarrowPhaseScratch,
    manifolds: &mut Vec<ContactManifold>,
) {
    if let Some(manifold) = inside_mesh_sensor(pair, proxies, time) {
        return manifolds.push(manifold);
    }
    let slop = LINEAR_SLOP * pair.size;
    pair.for_each_facet_pair(scratch, |scratch, mut facets| {
        let closing = -pair.travel.dot(facets.contact.normal);
        let is_closing_fast = pair.travel.length() > slop && closing > facets.contact.separation();
        let was_pressed =
            || records().iter().any(|old| old.key.facets == facets.facets && old.is_pressed());
        let mut sweep_offset = DVec3::ZERO;
        if sweeps && is_closing_fast && !was_pressed() {
            match sweep(
                scratch,
                facets.shapes,
                facets.contact.clone(),
                pair.travel,
                pair.margin,
                slop,
            ) {
                Some(hit) => (facets.contact, sweep_offset) = (hit.contact, pair.travel * hit.time),
                // The sweep is straight, so it cannot rule out a hit that turning brings about.
                None if pair.turning_distance() > facets.contact.separation().max(slop) => {}
                None => return,
            }
        }
        manifolds.push(ContactManifold::new(pair, proxies, facets, sweep_offset, time));
    });
}

/// A manifold at the centre of a shape that is inside a sensor made of a closed mesh, where it may touch no triangle.
fn inside_mesh_sensor(pair: &ShapePair, proxies: [ProxyId; 2], dt: f64) -> Option<ContactManifold> {
    let [a, b] = pair.colliders;
    let (sensor, visitor) = if a.piece.is_sensor { (a, b) } else { (b, a) };
    let Geometry::Triangles(mesh, mesh_to_body) = &sensor.piece.geometry else { return None };
    if !sensor.piece.is_sensor || matches!(visitor.piece.geometry, Geometry::Triangles(..)) {
        return None;
    }
    let position = visitor.pose(&visitor.piece.geometry.facet(0)).center;
    let world_to_mesh = (sensor.trajectory.body_to_world() * *mesh_to_body).inverse();
    mesh.contains(world_to_mesh.transform_point3(position)).then(|| {
        let points = [ContactPoint { position, separation: 0.0 }].into_iter().collect();
        let (contact, convexes) = (
            ContactPoints { normal: DVec3::Y, points },
            [a, b].map(|it| it.piece.geometry.facet(0)),
        );
        let facets = FacetPair::new(pair.pose([&convexes[0], &convexes[1]]), [0; 2], contact);
        ContactManifold::new(pair, proxies, facets, DVec3::ZERO, dt)
    })
}

/// Gives each of a pair's `manifolds` its record of the last tick: the one of the same facets, or failing
/// that, one that no manifold has the facets of and that faced the same way.
fn inherit_records(manifolds: &mut [ContactManifold], records: &[ManifoldRecord]) {
    if let ([manifold], [old]) = (&mut *manifolds, records)
        && manifold.record.key == old.key
    {
        return manifold.inherit(old);
    }
    let is_unclaimed = |old: &&ManifoldRecord| {
        manifolds.binary_search_by_key(&old.key, |it| it.record.key).is_err()
    };
    let mut unclaimed: Vec<_> = records.iter().filter(is_unclaimed).collect();
    unclaimed.sort_by_key(|old| !old.is_pressed());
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
