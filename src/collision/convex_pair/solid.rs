//! The points of contact of two convex shapes in 3D, by parry's routines.

use bevy::{math::DVec3, prelude::*};
use parry3d::{
    math::Pose,
    query::{
        details::{contact_manifold_convex_ball, contact_support_map_support_map_with_params},
        gjk::{GJKResult, VoronoiSimplex},
    },
    shape::{Ball, Cuboid, PolygonalFeature, SupportMap},
};

use super::{
    boxes::{OrientedBox, box_points},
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

/// An overlap that parry finds deeper than this share of the size is checked along the shapes' own axes.
const DOUBTFUL_DEPTH: f32 = 0.01;

/// The most times that curved shapes with such an overlap are moved apart, to find their normal again.
const MAX_BACK_OFFS: usize = 3;

/// The nearest point of two boxes is looked for if clipping has missed it by this share of the size.
const MISSED_NEAREST: f64 = 0.05;

/// The four points that stand for a round or a many-sided face may miss its lowest point. That is added
/// if they are all above it by this share of its distance from the centre.
const LOWEST_SLACK: f32 = 1e-3;

/// The rounding of a separation, as a share of the coordinates that it was worked out from.
const ROUNDING: f32 = 1e-6;

/// Clipping rounds this many times as much again, and is allowed this share of the size besides, which is
/// how well GJK finds the distance.
const CLIP_ROUNDINGS: f32 = 10.0;
const CLIP_SLACK: f32 = 2e-4;

/// A normal that is square to an edge to within this sine may be meant to be exactly so.
const NEARLY_SQUARE: f32 = 0.02;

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

    /// GJK or EPA for the normal, and then the clipping of the two features that face along it.
    fn by_gjk(&mut self, a: PosedConvex, b: PosedConvex, margin: f32) -> Option<DVec3> {
        let scale = self.scale;
        let (pose, first, second) = (
            relative_pose(a, b, scale),
            &Scaled { convex: a.convex, scale },
            &Scaled { convex: b.convex, scale },
        );
        let (radii, inverse) = ((a.convex.radius + b.convex.radius) * scale, pose.inverse());
        let closest_points = |pose: &Pose, reach: f32| {
            let simplex = &mut VoronoiSimplex::new();
            contact_support_map_support_map_with_params(pose, first, second, reach, simplex, None)
        };
        let separation_along =
            |n: Vec3| n.dot(second.support_point(&pose, -n) - first.local_support_point(n));
        let found = match closest_points(&pose, margin + radii) {
            GJKResult::NoIntersection(n) if separation_along(n) > margin + radii => return None,
            GJKResult::ClosestPoints(nearest, _, n) if n.is_normalized() => Some((nearest, n)),
            _ => None,
        };
        let (mut nearest, mut normal) = match found {
            Some((nearest, n)) if separation_along(n) > -DOUBTFUL_DEPTH => (nearest, n),
            // EPA may give up, as for a point on a segment, or give any normal for faces that just touch.
            _ => {
                let face = |shape: &Scaled| face_normal(&shape.feature(Vec3::Y));
                let own_axes = Vec3::AXES.into_iter().chain(face(first));
                let other_axes =
                    Vec3::AXES.into_iter().chain(face(second)).map(|axis| pose.rotation * axis);
                let axes = own_axes.chain(other_axes).chain(pose.translation.try_normalize());
                let axes = axes.flat_map(|axis| [axis, -axis]);
                let widest =
                    axes.max_by(|&m, &n| separation_along(m).total_cmp(&separation_along(n)))?;
                let deepest =
                    second.support_point(&pose, -widest) - widest * separation_along(widest);
                found
                    .filter(|&(_, n)| separation_along(n) >= separation_along(widest))
                    .unwrap_or((deepest, widest))
            }
        };

        // Curved surfaces that just touch may still have a normal that is far off. Apart, they get a better one.
        let is_curved = a.convex.is_oval() || b.convex.is_oval();
        for _ in 0..if is_curved { MAX_BACK_OFFS } else { 0 } {
            let separation = separation_along(normal);
            if separation > -DOUBTFUL_DEPTH {
                break;
            }
            let apart = pose.append_translation(normal * (DOUBTFUL_DEPTH - separation));
            match closest_points(&apart, f32::MAX) {
                GJKResult::ClosestPoints(point, _, n)
                    if n.is_normalized() && separation_along(n) > separation + CLIP_SLACK =>
                {
                    (nearest, normal) = (point, n)
                }
                _ => break,
            }
        }

        // The slightest error of the normal would have the far end of a long edge reach deep into the other shape.
        if let ConvexCore::Triangle(_) = a.convex.core {
            let [p, q, r, _] = first.feature(normal).vertices;
            for edge in [q - p, r - q, p - r].into_iter().filter_map(Vec3::try_normalize) {
                if edge.dot(normal).abs() < NEARLY_SQUARE {
                    let square = normal.reject_from_normalized(edge).normalize();
                    if separation_along(square) > separation_along(normal) + CLIP_SLACK {
                        normal = square;
                    }
                }
            }
        }

        // The search stops at a few parts in a thousand, which would make a wheel wander on a flat
        // floor. A face's own normal is exact, and is the true one if it parts the two as widely.
        let features = |n: Vec3| (first.feature(n), second.feature(inverse.rotation * -n));
        let (mut separation, (first_feature, second_feature)) =
            (separation_along(normal), features(normal));
        let rounding = ROUNDING * (nearest.length() + pose.translation.length());
        for (face, is_first) in [
            (face_normal(&second_feature).map(|n| pose.rotation * n), false),
            (face_normal(&first_feature), true),
        ] {
            let Some(n) = face.map(|n| n * n.dot(normal).signum()) else { continue };
            if separation_along(n) >= separation - rounding {
                (normal, separation) = (n, separation_along(n));
                nearest = if is_first {
                    second.support_point(&pose, -n) - n * separation
                } else {
                    first.local_support_point(n)
                };
            }
        }

        let (first_feature, second_feature) = features(normal);
        let world_normal = (a.rotation * normal.as_dvec3()).normalize_or_zero();
        let slack = CLIP_ROUNDINGS * rounding + CLIP_SLACK;
        let has_level_faces = first_feature.num_vertices > 1
            && second_feature.num_vertices > 1
            && self.clip_to_level_faces(a, b, world_normal);
        let deep_enough = f64::from((separation + slack + LOWEST_SLACK - radii) / scale);
        if has_level_faces && self.candidates.iter().any(|point| point.separation <= deep_enough) {
            return Some(world_normal);
        }
        let mut add = |point: Vec3, separation: f32| {
            let surface =
                a.center + a.rotation * (point / scale + normal * a.convex.radius).as_dvec3();
            let separation = f64::from((separation - radii) / scale);
            self.candidates.push(ContactPoint { position: surface, separation });
        };
        if has_level_faces {
            add(nearest, separation);
        } else if second_feature.num_vertices == 1 {
            add(pose * second_feature.vertices[0] - normal * separation, separation);
        } else if first_feature.num_vertices == 1 {
            add(first_feature.vertices[0], separation);
        } else {
            PolygonalFeature::contacts(
                &pose,
                &inverse,
                normal,
                inverse.rotation * -normal,
                &first_feature,
                &second_feature,
                &mut self.manifold_3d,
                false,
            );
            // Nothing is deeper than the deepest point, whatever the clipping of a steep face says.
            self.manifold_3d.points.retain(|point| point.dist >= separation - slack);
            self.manifold_3d.points.iter().for_each(|point| add(point.local_p1, point.dist));
            // Between two faces, a point that came and went with every slight lean would keep them from resting.
            let width = |it: &PolygonalFeature| {
                if it.num_vertices > 2 { it.vertices[0].distance(it.vertices[2]) } else { 0.0 }
            };
            let slack =
                slack + LOWEST_SLACK * width(&first_feature).min(width(&second_feature)) / 2.0;
            if self.manifold_3d.points.iter().all(|point| point.dist > separation + slack) {
                add(nearest, separation);
            }
        }
        Some(world_normal)
    }
}

/// A shape in the lengths that parry is given.
struct Scaled<'a> {
    convex: &'a Convex,
    scale: f32,
}

impl Scaled<'_> {
    fn feature(&self, direction: Vec3) -> PolygonalFeature {
        let feature = self.convex.feature(direction);
        PolygonalFeature { vertices: feature.vertices.map(|corner| corner * self.scale), ..feature }
    }
}

impl SupportMap for Scaled<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.convex.local_support_point(direction) * self.scale
    }
}

/// The pose of `b` as `a` sees it.
fn relative_pose(a: PosedConvex, b: PosedConvex, scale: f32) -> Pose {
    let inverse = a.rotation.conjugate();
    Pose::from_parts(
        (inverse * (b.center - a.center)).as_vec3() * scale,
        (inverse * b.rotation).as_quat(),
    )
}

fn face_normal(feature: &PolygonalFeature) -> Option<Vec3> {
    let [a, b, c, _] = feature.vertices;
    (feature.num_vertices > 2).then(|| (b - a).cross(c - a).try_normalize()).flatten()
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
