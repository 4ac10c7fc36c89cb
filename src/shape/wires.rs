//! The pieces of 2D segments, polylines and arcs.

use core::f64::consts::TAU;

use bevy::math::{DAffine3, DVec2, DVec3};

use super::{
    convex::{Convex, ConvexCore},
    geometry::Geometry,
};
use crate::math::mass::outline::Edge;

/// The links of an arc, for each quarter turn. The two at its ends cannot turn outward, and stay within 0.03% of it.
const LINKS_PER_QUARTER: f64 = 32.0;

/// A piece for each of `edges` that has a length. `None` if none has.
pub(super) fn wire_pieces(edges: &[Edge], affine: &DAffine3) -> Option<Vec<Geometry>> {
    let mut pieces = Vec::new();
    for &edge in edges {
        match edge {
            Edge::Line(from, to) => pieces.extend(segment(from, to, affine).map(Geometry::Convex)),
            Edge::Arc { radii, angles: [from, to], .. } => {
                let rim = Convex::cylinder_along_z(radii.as_vec2(), 0.0, affine);
                let links = tangents(edge, affine)?;
                // Links turn about the axis of a circle, which an uneven scale does not leave.
                if rim.stretch.is_some() {
                    pieces.extend(links.into_iter().map(Geometry::Convex));
                } else {
                    let span = if edge.is_loop() { TAU } else { (to - from).abs() };
                    pieces.push(Geometry::Ring {
                        rim,
                        hole_radius: f64::INFINITY,
                        wall: 0.0,
                        links,
                        span,
                    });
                }
            }
        }
    }
    (!pieces.is_empty()).then_some(pieces)
}

/// At least two segments that touch `arc` at their middles, and meet end to end.
fn tangents(arc: Edge, affine: &DAffine3) -> Option<Vec<Convex>> {
    let count = arc.pieces(LINKS_PER_QUARTER).max(2);
    let tangent = |index: u32| {
        let (middle, derivative) = arc.at((f64::from(index) + 0.5) / f64::from(count));
        let half_angle = derivative.length() / middle.length() / f64::from(2 * count);
        let half = derivative.try_normalize()? * (middle.length() * libm::tan(half_angle));
        segment(middle - half, middle + half, affine)
    };
    (0..count).map(tangent).collect()
}

/// `None` if it has no length.
fn segment(from: DVec2, to: DVec2, affine: &DAffine3) -> Option<Convex> {
    let [from, to] = [from, to].map(|end| affine.transform_point3(end.extend(0.0)));
    let along = (to - from).try_normalize()?;
    let normal = affine.matrix3.x_axis.cross(affine.matrix3.y_axis).normalize_or(DVec3::Z);
    let place = DAffine3::from_cols(along.cross(normal), along, normal, from.midpoint(to));
    Some(Convex::new(
        ConvexCore::Capsule { radius: 0.0, half: (from.distance(to) / 2.0) as f32 },
        &place,
    ))
}
