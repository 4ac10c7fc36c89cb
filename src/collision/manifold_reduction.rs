//! Merging the manifolds that a shape has with the triangles of one flat stretch of a mesh.
//!
//! What is left is the one manifold that a half-space would give. So a fine mesh is no stiffer than a
//! coarse one, and costs the solver no more.

use bevy::math::DVec3;

use super::{
    contact_graph::Manifolds,
    convex_pair::{persistent_points::PersistentPoints, points::ContactPoint},
    facet_pair::FacetPair,
    manifold::Manifold,
    shape_pair::ShapePair,
    tolerances::{LINEAR_SLOP, SAME_NORMAL, SAME_POINT},
};

/// Where two faces meet, the normal may be that of either, and they are never quite level. Within this cosine they are one.
const SAME_FACE: f64 = 1.0 - 2e-5;

/// Merges those of a pair's `manifolds` that lie in one plane, each into the first of them.
pub(crate) fn merge_coplanar(pair: &ShapePair, manifolds: &mut Manifolds, dt: f64) {
    let Some(mesh_side) = pair.mesh_side() else { return };
    let mut groups = Vec::<Vec<Manifold>>::new();
    for manifold in manifolds.drain(..) {
        match groups.iter_mut().find(|group| is_coplanar(&group[0], &manifold, mesh_side)) {
            Some(group) => group.push(manifold),
            None => groups.push(vec![manifold]),
        }
    }
    manifolds.extend(groups.into_iter().filter_map(|mut group| {
        if group.len() == 1 { group.pop() } else { merge(pair, &group, mesh_side, dt) }
    }));
}

fn is_face(manifold: &Manifold) -> bool {
    manifold.geometry.points.len() > 2
}

fn is_coplanar(one: &Manifold, other: &Manifold, mesh_side: usize) -> bool {
    let normal = one.geometry.normal;
    let level = |it: &Manifold| normal.dot(it.on_each_shape(&it.geometry.points[0])[mesh_side]);
    let least_cosine = if is_face(one) && is_face(other) { SAME_FACE } else { SAME_NORMAL };
    one.record.key.facets[1 - mesh_side] == other.record.key.facets[1 - mesh_side]
        && normal.dot(other.geometry.normal) > least_cosine
        && (level(one) - level(other)).abs() <= LINEAR_SLOP * one.size
}

fn merge(pair: &ShapePair, group: &[Manifold], mesh_side: usize, dt: f64) -> Option<Manifold> {
    // The others may be from the edges of triangles beside it, and lean a little.
    let deepest =
        group.iter().min_by(|one, other| one.separation().total_cmp(&other.separation()))?;
    let first = &group[0];
    let normal = if is_face(first) { first } else { deepest }.geometry.normal;
    let mut candidates = Vec::new();
    for manifold in group {
        // The triangles may have been hit at different times, so each point is taken back to the start of
        // the tick, and to straight under the shape.
        for point in &manifold.geometry.points {
            let [on_first, on_second] = manifold.on_each_shape(point);
            let separation = manifold.geometry.normal.dot(on_second - on_first);
            let position = if mesh_side == 0 { on_second - normal * separation } else { on_first };
            candidates.push(ContactPoint { position, separation });
        }
    }
    let mut persistent = PersistentPoints::default();
    pair.load_persistent_points(&mut persistent);
    let contact =
        persistent.reduce(normal, &mut candidates, f64::INFINITY, SAME_POINT * first.size)?;
    let facets = first.record.key.facets;
    let convexes = [0, 1].map(|side| pair.colliders[side].piece.geometry.facet(facets[side]));
    let shapes = pair.pose([&convexes[0], &convexes[1]]);
    Some(Manifold::new(
        pair,
        first.proxies,
        FacetPair::new(shapes, facets, contact),
        DVec3::ZERO,
        dt,
    ))
}
