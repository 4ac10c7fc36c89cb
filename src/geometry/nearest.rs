//! The way out of a convex core toward a point, and from one segment to another, in closed form.

use bevy::math::{DVec2, DVec3};

use super::support::Support;
use crate::shape::convex::ConvexCore;

/// Two segments whose angle has a lower square of its sine are parallel, and have no one nearest point.
const PARALLEL: f64 = 1e-6;

/// The outward normal where the core of `shape` is nearest to `point`, and the distance along it, which is negative inside.
/// `None` if it has no closed form.
#[inline(always)]
pub(super) fn nearest_surface(shape: &Support, point: DVec3) -> Option<(DVec3, f64)> {
    let offset = point - shape.center;
    let local = || shape.linear.mul_transpose_vec3(offset);
    let (normal, distance) = match *shape.core {
        ConvexCore::Capsule { radius: 0.0, half } => {
            return Some(from_segment(shape.linear.y_axis * f64::from(half), offset));
        }
        ConvexCore::Cuboid(half) if shape.is_rigid => from_cuboid(half.as_dvec3(), local()),
        ConvexCore::Frustum { bottom, top, half } if shape.is_rigid => {
            from_frustum([bottom, top, half].map(f64::from), local())
        }
        _ => return None,
    };
    Some((shape.linear * normal, distance))
}

/// The segment reaches `half` each way from the origin.
#[inline(always)]
fn from_segment(half: DVec3, point: DVec3) -> (DVec3, f64) {
    let (along, squared_half) = (half.dot(point), half.length_squared());
    let away = match along.abs() < squared_half {
        true => half.cross(point).cross(half) / squared_half,
        false => point - half * along.signum(),
    };
    // For a point on it, the normal lies in XY, so that it serves in 2D too.
    let normal =
        away.try_normalize().unwrap_or_else(|| DVec3::Z.cross(half).normalize_or(DVec3::Y));
    (normal, away.length())
}

#[inline(always)]
fn from_cuboid(half: DVec3, point: DVec3) -> (DVec3, f64) {
    let beyond = point.abs() - half;
    let (normal, distance) = match beyond.max(DVec3::ZERO).normalize_and_length() {
        (_, 0.0) => (DVec3::AXES[beyond.max_position()], beyond.max_element()),
        outside => outside,
    };
    (normal.copysign(point), distance)
}

/// It is solved in the plane of the axis and the point, where the frustum is a trapezoid.
fn from_frustum([bottom, top, half]: [f64; 3], point: DVec3) -> (DVec3, f64) {
    let (outward, radius) = point.with_y(0.0).normalize_and_length();
    let at = DVec2::new(radius, point.y);
    let (low, high) = (DVec2::new(bottom, -half), DVec2::new(top, half));
    let side = (low - high).perp().normalize_or(DVec2::X);
    let heights =
        [(DVec2::NEG_Y, -half - at.y), (DVec2::Y, at.y - half), (side, side.dot(at - low))];
    let highest = heights.into_iter().reduce(|best, it| if it.1 > best.1 { it } else { best });
    let beyond_rim = [(low, DVec2::NEG_X, high - low), (high, DVec2::NEG_X, low - high)]
        .into_iter()
        .find(|&(rim, along_cap, along_side)| {
            along_cap.dot(at - rim) < 0.0 && along_side.dot(at - rim) <= 0.0
        });
    let (normal, distance) = beyond_rim
        .map(|(rim, ..)| (at - rim).normalize_and_length())
        .or(highest)
        .unwrap_or_default();
    ((outward * normal.x).with_y(normal.y), distance)
}

/// Whether `shape` is off to one side of a triangle, and one good guess at an axis parts the two by more than `margin`.
#[inline]
pub(crate) fn is_beside([a, b, c]: [DVec3; 3], shape: &Support, margin: f64) -> bool {
    let (normal, center) = ((b - a).cross(c - a), shape.center);
    let is_beyond =
        |&(from, to): &(DVec3, DVec3)| (to - from).cross(normal).dot(center - from) > 0.0;
    let Some((from, to)) = [(a, b), (b, c), (c, a)].into_iter().find(is_beyond) else {
        return false;
    };
    let along = to - from;
    let nearest =
        from + along * (along.dot(center - from) / along.length_squared()).clamp(0.0, 1.0);
    let axis = nearest_surface(shape, nearest).map_or(center - nearest, |(outward, _)| -outward);
    let lowest = shape.furthest(-axis);
    let gap = axis.dot(lowest - a).min(axis.dot(lowest - b)).min(axis.dot(lowest - c));
    let reach = margin + shape.radius;
    gap > 0.0 && gap * gap > reach * reach * axis.length_squared()
}

/// If both cores are segments that neither meet nor are parallel: the way from the first to the second, the distance along it,
/// and the nearest point of the first.
#[inline]
pub(super) fn between_segments(a: &Support, b: &Support) -> Option<(DVec3, f64, DVec3)> {
    let (u, v, offset) = (a.half_segment()?, b.half_segment()?, b.center - a.center);
    let (uu, uv, vv, along_u, along_v) =
        (u.dot(u), u.dot(v), v.dot(v), u.dot(offset), v.dot(offset));
    let determinant = uu * vv - uv * uv;
    if determinant <= PARALLEL * uu * vv {
        return None;
    }
    let first = ((along_u * vv - along_v * uv) / determinant).clamp(-1.0, 1.0);
    let second = ((first * uv - along_v) / vv).clamp(-1.0, 1.0);
    let first = ((along_u + second * uv) / uu).clamp(-1.0, 1.0);
    let (normal, distance) = (offset + v * second - u * first).normalize_and_length();
    (distance * distance > PARALLEL * PARALLEL * (uu + vv)).then_some((
        normal,
        distance,
        a.center + u * first,
    ))
}
