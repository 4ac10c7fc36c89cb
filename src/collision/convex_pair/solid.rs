//! The points of contact of two convex shapes in 3D, by parry's routines.

use bevy::{math::DVec3, prelude::*};
use parry3d::{
    query::details::contact_manifold_convex_ball,
    shape::{Ball, Cuboid, SupportMap},
};

use super::{
    boxes::{OrientedBox, box_points},
    gjk::{LOWEST_SLACK, relative_pose},
    points::ContactPoint,
    scratch::NarrowPhaseScratch,
};
use crate::collision::{
    shapes::{
        convex::{Convex, ConvexCore},
        posed::PosedConvex,
    },
    tolerances::LINEAR_SLOP,
};

/// Between two boxes, a later axis must part them by this share of the size more than an earlier one. It is
/// well over the rounding, so that a stack keeps to its faces.
const FACE_BIAS: f64 = 1e-4;

/// The nearest point of two boxes is looked for if clipping has missed it by this share of the size.
const MISSED_NEAREST: f64 = 0.05;

/// A box is cropped to this many of the other shape's radii on each side of it, which keeps the cut faces
/// well away from the contact.
const CROP_RADII: f64 = 3.0;

/// Each routine is written for one order of its two shapes: the order of these kinds.
#[derive(PartialEq, PartialOrd)]
enum ShapeKind {
    Plane,
    Triangle,
    Cuboid,
    Other,
    Ball,
}

impl NarrowPhaseScratch {
    /// Fills in the candidates, and returns the normal.
    pub(crate) fn solid_points(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        margin: f64,
    ) -> Option<DVec3> {
        let kind = |piece: &PosedConvex| match (&piece.convex.core, piece.convex.stretch) {
            (ConvexCore::HalfSpace, _) => ShapeKind::Plane,
            (ConvexCore::Triangle(_), _) => ShapeKind::Triangle,
            (ConvexCore::Cuboid(_), None) => ShapeKind::Cuboid,
            _ if piece.convex.is_ball() => ShapeKind::Ball,
            _ => ShapeKind::Other,
        };
        if kind(&a) > kind(&b) {
            let normal = self.solid_points(b, a, margin)?;
            for point in &mut self.candidates {
                point.position += normal * point.separation;
            }
            return Some(-normal);
        }

        // Parry reuses a manifold by thresholds in metres, which suit neither small bodies nor rolling.
        self.manifold_3d.clear();
        let (scale, scaled_margin) = (self.scale, margin as f32 * self.scale);
        match (&a.convex.core, &b.convex.core, kind(&a), kind(&b)) {
            (.., ShapeKind::Plane) => return None,
            (.., ShapeKind::Plane, _) => {
                return Some(self.on_plane(a.center, a.rotation * DVec3::Y, b));
            }
            (&ConvexCore::Triangle(corners), ..)
                if let Some(normal) = triangle_as_plane(a, corners, b) =>
            {
                return Some(self.on_plane(a.center, normal, b));
            }
            (.., ShapeKind::Ball, _) => {
                let (normal, [ra, rb]) = (
                    (b.center - a.center).normalize_or(DVec3::Y),
                    [a, b].map(|it| f64::from(it.convex.radius)),
                );
                let separation = a.center.distance(b.center) - ra - rb;
                self.candidates.push(ContactPoint { position: a.center + normal * ra, separation });
                return Some(normal);
            }
            (
                &ConvexCore::Cuboid(half),
                &ConvexCore::Cuboid(other),
                ShapeKind::Cuboid,
                ShapeKind::Cuboid,
            ) => {
                let boxes = [OrientedBox::new(a, half), OrientedBox::new(b, other)];
                let size = f64::from(scale).recip();
                let axis = box_points(&boxes, margin, FACE_BIAS * size, &mut self.candidates)?;
                // Boxes that are apart may be nearest at a corner or an edge that is over no face of the other.
                let is_nearest = |point: &ContactPoint| {
                    point.separation <= axis.separation + MISSED_NEAREST * size
                };
                if axis.separation <= LINEAR_SLOP * size || self.candidates.iter().any(is_nearest) {
                    return Some(axis.normal);
                }
                self.candidates.clear();
                let (convex, center) = cropped(a, half, b, margin);
                return self.by_gjk(PosedConvex { convex: &convex, center, ..a }, b, scaled_margin);
            }
            (&ConvexCore::Cuboid(half), _, ShapeKind::Cuboid, ShapeKind::Ball) => {
                let ball = Ball::new(b.convex.radius * scale);
                contact_manifold_convex_ball(
                    &relative_pose(a, b, scale),
                    &Cuboid::new(half * scale),
                    &ball,
                    None,
                    None,
                    scaled_margin,
                    &mut self.manifold_3d,
                    false,
                );
            }
            (&ConvexCore::Cuboid(half), _, ShapeKind::Cuboid, _)
                if let Some((origin, normal)) = box_face_as_plane(a, half, b) =>
            {
                return Some(self.on_plane(origin, normal, b));
            }
            (&ConvexCore::Cuboid(half), _, ShapeKind::Cuboid, _) => {
                let (convex, center) = cropped(a, half, b, margin);
                return self.by_gjk(PosedConvex { convex: &convex, center, ..a }, b, scaled_margin);
            }
            _ => return self.by_gjk(a, b, scaled_margin),
        }
        let points = self.manifold_3d.points.iter();
        self.candidates.extend(points.map(|point| ContactPoint {
            position: a.center + a.rotation * (point.local_p1 / scale).as_dvec3(),
            separation: (point.dist / scale).into(),
        }));
        Some((a.rotation * self.manifold_3d.local_n1.as_dvec3()).normalize_or_zero())
    }

    /// The points of `b` against the plane through `origin`.
    fn on_plane(&mut self, origin: DVec3, normal: DVec3, b: PosedConvex) -> DVec3 {
        let down = (b.rotation.conjugate() * -normal).as_vec3();
        let (feature, lowest) = (b.convex.feature(down), b.convex.local_support_point(down));
        let level = b.convex.level_faces(down).concat();
        let corners =
            if level.is_empty() { &feature.vertices[..feature.num_vertices] } else { &level };
        let slack = LOWEST_SLACK * lowest.length();
        let missed = corners.iter().all(|corner| down.dot(lowest - corner) > slack);
        for corner in corners.iter().chain(missed.then_some(&lowest)) {
            let point = b.center + b.rotation * corner.as_dvec3();
            let height = normal.dot(point - origin);
            let separation = height - f64::from(b.convex.radius);
            self.candidates.push(ContactPoint { position: point - normal * height, separation });
        }
        normal
    }
}

/// The normal of a triangle toward `b`, if all of `b` is over its inside, where it is just a plane.
fn triangle_as_plane(a: PosedConvex, corners: [Vec3; 3], b: PosedConvex) -> Option<DVec3> {
    let [p, q, r] = corners.map(|corner| a.center + a.rotation * corner.as_dvec3() - b.center);
    let (normal, extent) = ((q - p).cross(r - p).try_normalize()?, b.convex.bounding_radius());
    let is_inside = [(p, q), (q, r), (r, p)]
        .iter()
        .all(|&(from, to)| from.cross(to).dot(normal) > extent * from.distance(to));
    is_inside.then(|| normal * -normal.dot(p).signum())
}

/// A point and the normal of the face of a box that all of `b` is over, if there is one.
fn box_face_as_plane(a: PosedConvex, half: Vec3, b: PosedConvex) -> Option<(DVec3, DVec3)> {
    let (local, half) = (a.rotation.conjugate() * (b.center - a.center), half.as_dvec3());
    let beyond = local.abs() - half;
    let (axis, extent) = (beyond.max_position(), b.convex.bounding_radius());
    let normal = a.rotation * (DVec3::AXES[axis] * local[axis].signum());
    (beyond[(axis + 1) % 3].max(beyond[(axis + 2) % 3]) < -extent)
        .then(|| (a.center + normal * half[axis], normal))
}

/// The part of a box that is near `b`, and its centre. GJK loses a small body on a wide floor.
fn cropped(a: PosedConvex, half: Vec3, b: PosedConvex, margin: f64) -> (Convex, DVec3) {
    let inverse = a.rotation.conjugate();
    let extent = CROP_RADII * (b.convex.bounding_radius() + margin);
    let (half, middle) = (half.as_dvec3(), inverse * (b.center - a.center));
    let (low, high) = ((middle - extent).clamp(-half, half), (middle + extent).clamp(-half, half));
    let convex =
        Convex { core: ConvexCore::Cuboid(((high - low) / 2.0).as_vec3()), ..a.convex.clone() };
    (convex, a.center + a.rotation * low.midpoint(high))
}
