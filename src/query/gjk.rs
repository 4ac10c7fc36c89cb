//! The distance between two convex shapes, and when one that moves first touches the other.
//!
//! It is the method of Gilbert, Johnson and Keerthi (1988), with conservative advancement. Parry's works in `f32` to
//! tolerances in metres, which loses a foot on a wide floor.

use bevy::math::DVec3;

use super::{
    simplex::{Simplex, Vertex},
    support::Support,
};

/// Polyhedra need a few of each, and curved shapes a few dozen.
const MAX_ITERATIONS: usize = 64;
const MAX_ADVANCES: usize = 48;

/// Shapes within this share of their size touch. It is a few roundings of their `f32` points.
const TOUCHING: f64 = 1e-6;

/// So do those within this share of their distances from the origin, which is well over the rounding of that.
const ROUNDING: f64 = 1e-13;

/// The size is that of the target, but no more than this many times the probe's.
const MAX_SIZE_RATIO: f64 = 100.0;

/// A shape that touches and closes by less than this share of its travel is sliding by.
const MIN_CLOSING: f64 = 1e-6;

/// Where a probe meets a target, or is nearest to it.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    /// Between the two, or for a cast, how far it went.
    pub distance: f64,
    /// On the target.
    pub point: DVec3,
    /// Out of the target. `None` if their cores overlap, and for a cast that starts inside.
    pub normal: Option<DVec3>,
}

/// The gap at which two shapes count as touching.
pub(super) fn touching_gap(target: &Support, probe: &Support) -> f64 {
    let distance = target.shape.center.length() + probe.shape.center.length();
    let [target, probe] = [target, probe].map(|it| it.shape.convex.bounding_radius());
    let size = if probe > 0.0 { target.min(MAX_SIZE_RATIO * probe).max(probe) } else { target };
    TOUCHING * size + ROUNDING * distance
}

/// Where the two are nearest, to well within `gap`.
pub(super) fn nearest(target: &Support, probe: &Support, gap: f64) -> Meeting {
    if let Some(normal) = target.plane_normal() {
        let normal = target.seen(normal).normalize();
        let lowest = probe.furthest(-normal);
        let height = normal.dot(lowest - target.shape.center);
        return Meeting {
            distance: height - probe.radius,
            point: lowest - normal * height,
            normal: Some(normal),
        };
    }
    let vertex = |outward: DVec3| {
        let on_target = target.furthest(outward);
        Vertex { offset: probe.furthest(-outward) - on_target, on_target }
    };
    let mut simplex = Simplex::new(vertex(
        target.seen(probe.shape.center - target.shape.center).normalize_or(DVec3::X),
    ));
    let (radii, tolerance) = (target.radius + probe.radius, gap / 16.0);
    for _ in 0..MAX_ITERATIONS {
        let length = simplex.nearest.offset.length();
        if length <= tolerance {
            return Meeting { distance: -radii, point: simplex.nearest.on_target, normal: None };
        }
        let outward = simplex.nearest.offset / length;
        let furthest = vertex(outward);
        if length - outward.dot(furthest.offset) <= tolerance {
            break;
        }
        match simplex.with(furthest) {
            next if next.nearest.offset.length() < length => simplex = next,
            _ => break,
        }
    }
    let Vertex { offset, on_target } = simplex.nearest;
    let point = on_target + offset.clamp_length_max(target.radius);
    Meeting { distance: offset.length() - radii, point, normal: offset.try_normalize() }
}

/// Where `probe` first touches `target` as it moves along the unit `direction`, by up to `limit`.
pub(super) fn cast(
    target: &Support,
    probe: &Support,
    direction: DVec3,
    limit: f64,
) -> Option<Meeting> {
    let gap = touching_gap(target, probe);
    let after = |travel: f64| nearest(target, &probe.moved(direction * travel), gap);
    let (mut travel, mut last_normal) = (0.0, None);
    for _ in 0..MAX_ADVANCES {
        let now = after(travel);
        let is_inside = now.distance < -gap || now.normal.is_none();
        let Some(normal) =
            last_normal.filter(|_| is_inside).or(now.normal).filter(|_| travel > 0.0 || !is_inside)
        else {
            return Some(Meeting { distance: 0.0, point: now.point, normal: None });
        };
        let closing = -normal.dot(direction);
        if closing <= MIN_CLOSING {
            return None;
        }
        // It stops a little short, where the two still have a normal, and goes the rest of the way along that.
        if now.distance > 2.0 * gap {
            (travel, last_normal) = (travel + (now.distance - gap) / closing, Some(normal));
            if travel > limit {
                return None;
            }
            continue;
        }
        let rest = now.distance.max(0.0) / closing;
        // At a shallow angle that is far enough to have passed the end of a face.
        let end = if rest > 16.0 * gap { after(travel + rest) } else { now };
        let hits = travel + rest <= limit && end.distance <= 2.0 * gap;
        return hits.then_some(Meeting {
            distance: travel + rest,
            point: end.point,
            normal: Some(normal),
        });
    }
    None
}
