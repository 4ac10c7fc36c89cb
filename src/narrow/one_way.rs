//! Which contacts a one-way surface lets go.

use bevy::math::DVec3;

use crate::collision::{body::ColliderRef, manifold::Manifold};

/// A shape that is in deeper than this share of the size is on its way through, unless it was being held.
const MAX_DEPTH: f64 = 0.02;

/// Whether two `colliders` are solid to each other along a `normal` from the first to the second.
pub(crate) fn face_each_other([a, b]: [ColliderRef; 2], normal: DVec3) -> bool {
    a.piece.faces(normal, a.trajectory.rotation) && b.piece.faces(-normal, b.trajectory.rotation)
}

/// Whether a `manifold` of two `colliders`, either of which is one-way, holds. It must have inherited its forces.
pub(crate) fn holds(colliders: [ColliderRef; 2], manifold: &Manifold) -> bool {
    let (normal, points) =
        (manifold.geometry.normal, manifold.on_each_shape(&manifold.geometry.deepest()));
    // What is on its way through a mesh must not land on the back of its underside.
    let is_underside = |side: usize, outward: DVec3| {
        let ColliderRef { piece, trajectory, .. } = colliders[side];
        piece.is_one_way()
            && piece.is_facing_inward(points[side], outward, &trajectory.body_to_world())
    };
    face_each_other(colliders, normal)
        && !(is_underside(0, normal) || is_underside(1, -normal))
        && (manifold.separation() >= -MAX_DEPTH * manifold.size || manifold.record.is_pressed())
}
