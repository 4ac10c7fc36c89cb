//! Bounds as parry's trees hold them.

use bevy::math::{DVec3, Vec3A};
use parry3d::{
    bounding_volume::Aabb,
    partitioning::{Bvh, BvhBuildStrategy, TraversalAction},
};

use super::tolerances::MAX_DISTANCE;
use crate::math::geometry::bounds::Bounds;

/// Every box is widened by this, so that no two centres differ by only a subnormal.
const PADDING: f64 = 1e-20;

/// Rounded outward, and kept to what parry's builder takes: it panics on the centre of an endless box, and on
/// centres that are too close to divide by.
pub(crate) fn to_aabb(bounds: Bounds) -> Aabb {
    let limit = DVec3::splat(2.0 * MAX_DISTANCE);
    let cut = |corner: DVec3| corner.clamp(-limit, limit).as_vec3();
    Aabb::new(
        cut(bounds.min - PADDING).map(f32::next_down),
        cut(bounds.max + PADDING).map(f32::next_up),
    )
}

/// A tree of `leaves`, each with its number. Parry's other builder takes quadratic time on a long strip.
pub(crate) fn tree_of(leaves: Vec<(usize, Aabb)>) -> Bvh {
    // Given only one or two leaves, the builder takes them to be numbered from zero.
    if leaves.len() > 2 {
        return Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
    }
    let mut tree = Bvh::new();
    leaves.into_iter().for_each(|(leaf, aabb)| tree.insert(aabb, leaf as u32));
    tree
}

/// Visits each leaf of `tree` that overlaps `aabb`, with its least and greatest corners. Parry's own search tests one axis at a time.
#[inline]
pub(crate) fn for_each_overlap(tree: &Bvh, aabb: Aabb, mut visit: impl FnMut(u32, [Vec3A; 2])) {
    let (low, high) = (Vec3A::from(aabb.mins), Vec3A::from(aabb.maxs));
    tree.traverse(|node| {
        let (min, max) = (Vec3A::from(node.mins()), Vec3A::from(node.maxs()));
        if !(min.cmple(high) & max.cmpge(low)).all() {
            return TraversalAction::Prune;
        }
        if let Some(leaf) = node.leaf_data() {
            visit(leaf, [min, max]);
        }
        TraversalAction::Continue
    });
}
