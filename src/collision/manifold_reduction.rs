//! Merging the manifolds that a shape has with the triangles of one flat stretch of a mesh.
//!
//! What is left is the one manifold that a half-space would give. So a fine mesh is no stiffer than a
//! coarse one, and costs the solver no more.

use bevy::math::DVec3;

use super::{
    convex_pair::points::{ContactPoint, ContactPoints},
    manifold::ContactManifold,
    shape_pair::{FacetPair, ShapePair},
    shapes::geometry::Geometry,
    tolerances::{LINEAR_SLOP, SAME_NORMAL, SAME_POINT},
};

/// Merges those of a pair's `manifolds` that lie in one plane, each into the first of them.
pub(crate) fn merge_coplanar(pair: &ShapePair, manifolds: &mut Vec<ContactManifold>, dt: f64) {
    let is_mesh =
        |side: &usize| matches!(pair.colliders[*side].piece.geometry, Geometry::Triangles(..));
    let Some(mesh_side) = (0..2).find(is_mesh) else { return };
    let mut groups = Vec::<Vec<ContactManifold>>::new();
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

fn is_coplanar(one: &ContactManifold, other: &ContactManifold, mesh_side: usize) -> bool {
    let normal = one.geometry.normal;
    let level =
        |it: &ContactManifold| normal.dot(it.on_each_shape(&it.geometry.points[0])[mesh_side]);
    one.record.key.facets[1 - mesh_side] == other.record.key.facets[1 - mesh_side]
        && normal.dot(other.geometry.normal) > SAME_NORMAL
        && (level(one) - level(other)).abs() <= LINEAR_SLOP * one.size
}

fn merge(
    pair: &ShapePair,
    group: &[ContactManifold],
    mesh_side: usize,
    dt: f64,
) -> Option<ContactManifold> {
    let (first, normal) = (&group[0], group[0].geometry.normal);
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
    let contact =
        ContactPoints::reduce(normal, &mut candidates, f64::INFINITY, SAME_POINT * first.size)?;
    let facets = first.record.key.facets;
    let convexes = [0, 1].map(|side| pair.colliders[side].piece.geometry.facet(facets[side]));
    let shapes = pair.pose([&convexes[0], &convexes[1]]);
    Some(ContactManifold::new(
        pair,
        first.proxies,
        FacetPair { shapes, facets, contact },
        DVec3::ZERO,
        dt,
    ))
}
