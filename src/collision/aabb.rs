//! Bounds as parry's trees hold them.

use bevy::math::DVec3;
use parry3d::bounding_volume::Aabb;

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
