//! Bounds as parry's trees hold them.

use bevy::math::DVec3;
use parry3d::bounding_volume::Aabb;

use super::tolerances::MAX_DISTANCE;
use crate::math::geometry::bounds::Bounds;

/// Rounded outward, and cut to a range in which volumes are finite: parry's builder panics on the
/// centre of an endless box.
pub(crate) fn to_aabb(bounds: Bounds) -> Aabb {
    let limit = DVec3::splat(2.0 * MAX_DISTANCE);
    let cut = |corner: DVec3| corner.clamp(-limit, limit).as_vec3();
    Aabb::new(cut(bounds.min).map(f32::next_down), cut(bounds.max).map(f32::next_up))
}
