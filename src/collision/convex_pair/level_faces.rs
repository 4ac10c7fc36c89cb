//! The contact of a shape that lies on more corners than a manifold has points.
//!
//! Its base may be round, have many sides, or be several faces that are almost in one plane. Any of their corners may be the one that
//! holds it up, so all are candidates.

use bevy::math::DVec3;

use super::{face::clip_to_outline, points::ContactPoint, scratch::NarrowPhaseScratch};
use crate::collision::shapes::posed::PosedConvex;

/// A face whose corners give a normal with a lower cosine to the true one is too thin to have a plane.
const SLIVER_COSINE: f64 = 0.9;

impl NarrowPhaseScratch {
    /// If `a` or `b` has [level faces](PosedConvex::level_faces) toward the other, replaces the candidates by the points at
    /// which the other lies over those. Returns whether it has. The `normal` is from `a` toward `b`.
    pub fn clip_to_level_faces(&mut self, a: PosedConvex, b: PosedConvex, normal: DVec3) -> bool {
        let (firsts, seconds) = (a.level_faces(normal), b.level_faces(-normal));
        let (first_feature, second_feature) =
            (|| [a.feature(normal).to_vec()], || [b.feature(-normal).to_vec()]);
        self.candidates = match (firsts.is_empty(), seconds.is_empty()) {
            (true, true) => return false,
            (false, false) => overlaps(&firsts, &seconds, normal),
            (false, true) => overlaps(&firsts, &second_feature(), normal),
            (true, false) => {
                let mut points = overlaps(&seconds, &first_feature(), -normal);
                points.iter_mut().for_each(|it| it.position -= normal * it.separation);
                points
            }
        };
        for point in &mut self.candidates {
            point.position += normal * f64::from(a.convex.radius);
            point.separation -= f64::from(a.convex.radius + b.convex.radius);
        }
        true
    }
}

/// The corners of each part of `polygons` that is over one of `faces`, as points on that face.
fn overlaps(faces: &[Vec<DVec3>], polygons: &[Vec<DVec3>], up: DVec3) -> Vec<ContactPoint> {
    let (mut points, mut part) = (Vec::new(), Vec::new());
    for face in faces {
        let fan = face.windows(2).map(|side| (side[0] - face[0]).cross(side[1] - face[0]));
        let plane = fan.sum::<DVec3>().normalize_or_zero();
        if plane.dot(up).abs() < SLIVER_COSINE {
            continue;
        }
        for polygon in polygons {
            part.extend(polygon.iter().map(|&corner| {
                let separation = plane.dot(corner - face[0]) / plane.dot(up);
                ContactPoint { position: corner - up * separation, separation }
            }));
            clip_to_outline(&mut part, face, up);
            points.append(&mut part);
        }
    }
    points
}
