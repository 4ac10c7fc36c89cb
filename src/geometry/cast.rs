//! When a convex shape that moves in a straight line first touches another.
//!
//! It is conservative advancement within GJK (van den Bergen, 2004): each direction that parts the two lets the probe go on to
//! the plane that it gives.

use bevy::math::DVec3;

use super::{
    distance::{Difference, MAX_ITERATIONS, separation},
    simplex::Simplex,
    support::Support,
};

/// Shapes within this share of their size touch. It is a few roundings of their `f32` points.
const TOUCHING: f64 = 1e-6;

/// So do those within this share of their distances from the origin, which is well over the rounding of that.
const ROUNDING: f64 = 1e-13;

/// The size is that of the target, but no more than this many times the probe's.
const MAX_SIZE_RATIO: f64 = 100.0;

/// A shape that touches and closes by less than this share of its travel is sliding by.
const MIN_CLOSING: f64 = 1e-6;

/// The distance is found to this share of the gap at which the shapes touch.
const PRECISION: f64 = 1.0 / 16.0;

/// Where a probe meets a target.
#[derive(Clone, Copy)]
pub(crate) struct ConvexHit {
    /// How far it went.
    pub distance: f64,
    /// On the target.
    pub point: DVec3,
    /// Out of the target. `None` if it starts inside.
    pub normal: Option<DVec3>,
}

/// The length that the tolerances of a query follow.
#[inline]
pub(crate) fn query_size(target: &Support, probe: &Support) -> f64 {
    let distance = target.center.abs().max(probe.center.abs()).element_sum();
    let [target, probe] = [target.bounding_radius(), probe.bounding_radius()];
    let size = if probe > 0.0 { target.min(MAX_SIZE_RATIO * probe).max(probe) } else { target };
    size + ROUNDING / TOUCHING * distance
}

/// Whether the second shape comes within `distance` of the first as it moves by `travel`. Either may be a half-space.
pub(crate) fn comes_within([a, b]: [&Support; 2], travel: DVec3, distance: f64) -> bool {
    let (target, probe, travel) =
        if b.plane_normal().is_some() { (b, a, -travel) } else { (a, b, travel) };
    let (direction, length) = travel.normalize_and_length();
    let grown = probe.grown(distance);
    probe.plane_normal().is_none() && cast(target, &grown, direction, length).is_some()
}

/// Where `probe` first touches `target` as it moves along the unit `direction`, by up to `limit`.
pub(crate) fn cast(
    target: &Support,
    probe: &Support,
    direction: DVec3,
    limit: f64,
) -> Option<ConvexHit> {
    if target.has_no_outline() {
        return None;
    }
    let (size, direction) = (query_size(target, probe), probe.seen(direction));
    let gap = TOUCHING * size;
    let after = |travel: f64| {
        separation([target, &probe.moved(direction * travel)], None, f64::INFINITY, size)
    };
    let is_plane = target.plane_normal().is_some();
    let (near, separation) = if is_plane {
        let start = after(0.0);
        let normal = (start.distance >= -gap).then_some(start.normal);
        (ConvexHit { distance: 0.0, point: start.point, normal }, start.distance)
    } else {
        advance([target, probe], direction, limit, gap)?
    };
    let Some(normal) = near.normal else { return Some(near) };
    let closing = -normal.dot(direction);
    let rest = separation.max(0.0) / closing;
    let distance = near.distance + rest;
    if closing <= MIN_CLOSING || distance > limit {
        return None;
    }
    // At a shallow angle the rest of the way is far enough to have passed the end of a face.
    if rest * PRECISION <= gap {
        return Some(ConvexHit { distance, ..near });
    }
    let end = after(distance);
    (is_plane || end.distance <= 2.0 * gap).then_some(ConvexHit {
        distance,
        point: end.point,
        ..near
    })
}

/// Takes the probe to about `gap` short of the target, where the two still have a normal. Returns what is left of the gap too.
fn advance(
    shapes @ [target, probe]: [&Support; 2],
    direction: DVec3,
    limit: f64,
    gap: f64,
) -> Option<(ConvexHit, f64)> {
    let (mut difference, radii) = (Difference::new(shapes), target.radius + probe.radius);
    let mut simplex = Simplex::new(difference.lowest(difference.between.normalize_or(DVec3::X)));
    let (mut travel, mut last_normal) = (0.0, None);
    for _ in 0..2 * MAX_ITERATIONS {
        let (normal, length) = simplex.nearest.normalize_and_length();
        if length <= PRECISION * gap {
            break;
        }
        let mut lowest = difference.lowest(normal);
        let separation = normal.dot(lowest.offset) - radii;
        if separation <= 2.0 * gap {
            if length - radii - separation <= PRECISION * gap || !simplex.add(lowest) {
                break;
            }
            continue;
        }
        let closing = -normal.dot(direction);
        let step = (separation - gap) / closing;
        (travel, last_normal) = (travel + step, Some(normal));
        if closing <= MIN_CLOSING || travel > limit {
            return None;
        }
        difference.between += direction * step;
        lowest.offset += direction * step;
        simplex.shift(direction * step);
        simplex.add(lowest);
    }
    let (normal, length) = simplex.nearest.normalize_and_length();
    let is_inside = length <= PRECISION * gap || length - radii < -gap;
    let point =
        target.center + simplex.on_first() + simplex.nearest.clamp_length_max(target.radius);
    let normal = if is_inside { last_normal } else { Some(normal) };
    Some((ConvexHit { distance: travel, point, normal }, length - radii))
}
