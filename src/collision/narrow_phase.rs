//! The narrow phase: the manifolds of each pair.

use bevy::math::{DVec3, Vec3};

use super::{
    body_proxy::{Activity, ColliderRef},
    broad_phase::ProxyId,
    contact_graph::ContactGraph,
    convex_pair::scratch::NarrowPhaseScratch,
    manifold::ContactManifold,
    record::{ManifoldRecord, PairKey, find_record, records_of_pair},
    shape_pair::{FacetPair, ShapePair},
    shapes::{
        convex::ConvexCore,
        posed::{PosedConvex, SurfaceAnchor},
    },
    time_of_impact::sweep,
    tolerances::LINEAR_SLOP,
    world::CollisionWorld,
};
use crate::math::parallel::par_map;

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 128;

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
            if is_asleep && !(a.piece.is_sensor || b.piece.is_sensor) {
                continue;
            }
            let records = records_of_pair(records, pair.key);
            find_manifolds(world, pair.proxies, records, dt, &mut scratch, &mut pair.manifolds);
        }
    });
}

/// Adds the manifolds of two proxies to `manifolds`, in the order of their keys.
pub(crate) fn find_manifolds(
    world: &CollisionWorld,
    proxies: [ProxyId; 2],
    records: &[ManifoldRecord],
    dt: f64,
    scratch: &mut NarrowPhaseScratch,
    manifolds: &mut Vec<ContactManifold>,
) {
    let colliders @ [a, b] = proxies.map(|id| world.collider(id));
    let pair = ShapePair::new(colliders, dt);
    let slop = LINEAR_SLOP * pair.size;
    let on_fixed = colliders.iter().any(|it| it.body.activity != Activity::Dynamic);
    pair.for_each_facet_pair(scratch, |scratch, FacetPair { shapes, facets, mut contact }| {
        let key = PairKey::new(a.piece, b.piece).with_facets(facets);
        let old = find_record(records, key);
        let is_fast =
            pair.travel.length() > slop && -pair.travel.dot(contact.normal) > contact.separation();
        let mut sweep_offset = DVec3::ZERO;
        if (is_fast || on_fixed) && old.is_none_or(|old| old.impulse == Vec3::ZERO) {
            if is_fast {
                let Some(hit) = sweep(scratch, shapes, contact, pair.travel, pair.margin, slop)
                else {
                    return;
                };
                (contact, sweep_offset) = (hit.contact, pair.travel * hit.time);
            }
            if on_fixed
                && sweep_offset == DVec3::ZERO
                && scratch.is_seam(shapes[0], shapes[1], &contact, slop)
            {
                return;
            }
        }
        let mut manifold = ContactManifold {
            record: ManifoldRecord::new(key, [a.body.entity, b.body.entity]),
            proxies,
            contact,
            sweep_offset,
            anchors: [[SurfaceAnchor::default(); 2]; _],
            axes: shapes.map(|shape| shape.rotation * DVec3::Y),
            is_ball: shapes.map(|shape| shape.convex.is_ball()),
            is_curved: [false; 2],
            is_planar: scratch.is_planar,
            size: pair.size,
        };
        set_anchors(&mut manifold, shapes);
        start_record(&mut manifold, colliders, old, dt);
        manifolds.push(manifold);
    });
}

fn set_anchors(manifold: &mut ContactManifold, shapes: [PosedConvex; 2]) {
    let normal = manifold.contact.normal;
    for (index, point) in manifold.contact.points.iter().enumerate() {
        let [first, second] = manifold.on_each_shape(point);
        manifold.anchors[index] =
            [shapes[0].anchor(first, normal), shapes[1].anchor(second, -normal)];
    }
    manifold.is_curved = [0, 1].map(|side| {
        let convex = shapes[side].convex;
        matches!(convex.core, ConvexCore::Capsule { .. })
            || convex.radius > 0.0
            || manifold.anchors[0][side].wheel_radius > 0.0
    });
}

/// Fills in what is known of the record before the solver has run.
fn start_record(
    manifold: &mut ContactManifold,
    [a, b]: [ColliderRef; 2],
    old: Option<&ManifoldRecord>,
    dt: f64,
) {
    let (separation, slop) = (manifold.separation(), LINEAR_SLOP * manifold.size);
    let (contact, velocity) = (&manifold.contact, a.body.trajectory.velocity);
    let approach_speed = (velocity - b.body.trajectory.velocity).dot(contact.normal);
    let meets_in_tick = separation < approach_speed * dt;
    let until_touch =
        if separation > 0.0 && meets_in_tick { separation / approach_speed } else { 0.0 };
    let nearest = contact.points.iter().filter(|it| it.separation <= contact.separation() + slop);
    let middle = nearest.clone().map(|it| it.position).sum::<DVec3>() / nearest.count() as f64;

    let record = &mut manifold.record;
    record.is_sensor = a.piece.is_sensor || b.piece.is_sensor;
    record.is_touching = if record.is_sensor {
        separation <= 0.0 || meets_in_tick && manifold.sweep_offset != DVec3::ZERO
    } else {
        // Once touching, a contact has to open a little to end, so that a resting one does not flicker.
        separation <= if old.is_some_and(|old| old.is_touching) { slop } else { 0.0 }
    };
    record.point = (middle + velocity * until_touch).as_vec3();
    record.normal = contact.normal.as_vec3();
    if let Some(old) = old {
        (record.forces, record.torque) = (old.forces, old.torque);
    }
}
