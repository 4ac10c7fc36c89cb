//! The points of contact of any two convex shapes in 3D: GJK or EPA for the normal, and then the clipping of the two features
//! that face along it.

use bevy::{math::DVec3, prelude::*};
use parry3d::{
    math::Pose,
    query::{
        details::contact_support_map_support_map_with_params,
        gjk::{GJKResult, VoronoiSimplex},
    },
    shape::{PolygonalFeature, SupportMap},
};

use super::{points::ContactPoint, scratch::NarrowPhaseScratch};
use crate::collision::shapes::{
    convex::{Convex, ConvexCore},
    posed::PosedConvex,
};

/// An overlap that parry finds deeper than this share of the size is checked along the shapes' own axes.
const DOUBTFUL_DEPTH: f32 = 0.01;

/// The most times that shapes with such an overlap are moved apart, to find their normal again.
const MAX_RETRIES: usize = 3;

/// The four points that stand for a round or a many-sided face may miss its lowest point. That is added
/// if they are all above it by this share of its distance from the centre.
pub(super) const LOWEST_SLACK: f32 = 1e-3;

/// The rounding of a separation, as a share of the coordinates that it was worked out from.
const ROUNDING: f32 = 1e-6;

/// Clipping rounds this many times as much again, and is allowed this share of the size besides, which is
/// how well GJK finds the distance.
const CLIP_ROUNDINGS: f32 = 10.0;
const CLIP_SLACK: f32 = 2e-4;

/// A normal that is square to an edge to within this sine may be meant to be exactly so.
const NEARLY_SQUARE: f32 = 0.02;

impl NarrowPhaseScratch {
    /// Fills in the candidates, and returns the normal. The `margin` is scaled.
    pub(super) fn by_gjk(&mut self, a: PosedConvex, b: PosedConvex, margin: f32) -> Option<DVec3> {
        let (pair, scale) = (ScaledPair::new(a, b, self.scale), self.scale);
        let radii = (a.convex.radius + b.convex.radius) * scale;
        let mut axis = pair.found_again_apart(pair.first_axis(margin + radii)?);
        if let ConvexCore::Triangle(_) = a.convex.core {
            axis = pair.squared_to_edges(axis);
        }
        let rounding = ROUNDING * (axis.nearest.length() + pair.pose.translation.length());
        let SeparatingAxis { normal, nearest, separation } = pair.snapped_to_faces(axis, rounding);

        let [first, second] = pair.features(normal);
        let world_normal = (a.rotation * normal.as_dvec3()).normalize_or_zero();
        let slack = CLIP_ROUNDINGS * rounding + CLIP_SLACK;
        let has_level_faces = first.num_vertices > 1
            && second.num_vertices > 1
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
        } else if second.num_vertices == 1 {
            add(pair.pose * second.vertices[0] - normal * separation, separation);
        } else if first.num_vertices == 1 {
            add(first.vertices[0], separation);
        } else {
            PolygonalFeature::contacts(
                &pair.pose,
                &pair.inverse,
                normal,
                pair.inverse.rotation * -normal,
                &first,
                &second,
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
            let slack = slack + LOWEST_SLACK * width(&first).min(width(&second)) / 2.0;
            if self.manifold_3d.points.iter().all(|point| point.dist > separation + slack) {
                add(nearest, separation);
            }
        }
        Some(world_normal)
    }
}

/// A direction that parts two shapes, in the frame of the first.
#[derive(Clone, Copy)]
struct SeparatingAxis {
    normal: Vec3,
    /// The point of the first shape that is nearest to the second.
    nearest: Vec3,
    separation: f32,
}

/// Two shapes without their rounding, in the frame of the first.
struct ScaledPair<'a> {
    first: Scaled<'a>,
    second: Scaled<'a>,
    /// That of the second.
    pose: Pose,
    inverse: Pose,
}

impl<'a> ScaledPair<'a> {
    fn new(a: PosedConvex<'a>, b: PosedConvex<'a>, scale: f32) -> Self {
        let [first, second] = [a, b].map(|it| Scaled { convex: it.convex, scale });
        let pose = relative_pose(a, b, scale);
        Self { first, second, pose, inverse: pose.inverse() }
    }

    /// The point of each shape that is furthest toward the other along `normal`, and the separation between the two.
    fn support_points(&self, normal: Vec3) -> ([Vec3; 2], f32) {
        let highest = self.first.local_support_point(normal);
        let lowest = self.second.support_point(&self.pose, -normal);
        ([highest, lowest], normal.dot(lowest - highest))
    }

    fn separation_along(&self, normal: Vec3) -> f32 {
        self.support_points(normal).1
    }

    fn axis(&self, normal: Vec3, nearest: Vec3) -> SeparatingAxis {
        SeparatingAxis { normal, nearest, separation: self.separation_along(normal) }
    }

    /// The axis whose nearest point is straight under the second shape's lowest.
    fn axis_under_second(&self, normal: Vec3) -> SeparatingAxis {
        let ([_, lowest], separation) = self.support_points(normal);
        SeparatingAxis { normal, nearest: lowest - normal * separation, separation }
    }

    /// The axis whose nearest point is the first shape's highest.
    fn axis_on_first(&self, normal: Vec3) -> SeparatingAxis {
        let ([highest, _], separation) = self.support_points(normal);
        SeparatingAxis { normal, nearest: highest, separation }
    }

    /// Each shape's own, in its own frame.
    fn features(&self, normal: Vec3) -> [PolygonalFeature; 2] {
        [self.first.feature(normal), self.second.feature(self.inverse.rotation * -normal)]
    }

    fn closest_points(&self, pose: &Pose, reach: f32) -> GJKResult {
        let (first, second, simplex) = (&self.first, &self.second, &mut VoronoiSimplex::new());
        contact_support_map_support_map_with_params(pose, first, second, reach, simplex, None)
    }

    /// What parry finds, or a better one among the shapes' own axes. `None` if the two are further apart than `reach`.
    fn first_axis(&self, reach: f32) -> Option<SeparatingAxis> {
        let found = match self.closest_points(&self.pose, reach) {
            GJKResult::NoIntersection(n) if self.separation_along(n) > reach => return None,
            GJKResult::ClosestPoints(nearest, _, n) if n.is_normalized() => {
                Some(self.axis(n, nearest))
            }
            _ => None,
        };
        if found.is_some_and(|axis| axis.separation > -DOUBTFUL_DEPTH) {
            return found;
        }
        // EPA may give up, as for a point on a segment, or give any normal for faces that just touch.
        let own_axes =
            |shape: &Scaled| Vec3::AXES.into_iter().chain(face_normal(&shape.feature(Vec3::Y)));
        let widest = own_axes(&self.first)
            .chain(own_axes(&self.second).map(|axis| self.pose.rotation * axis))
            .chain(self.pose.translation.try_normalize())
            .flat_map(|axis| [axis, -axis])
            .max_by(|&m, &n| self.separation_along(m).total_cmp(&self.separation_along(n)))?;
        let widest = self.axis_under_second(widest);
        Some(found.filter(|axis| axis.separation >= widest.separation).unwrap_or(widest))
    }

    /// Shapes that just touch may still have a normal that is far off, and seem to overlap deeply. Apart, they get a
    /// better one.
    fn found_again_apart(&self, mut axis: SeparatingAxis) -> SeparatingAxis {
        for _ in 0..MAX_RETRIES {
            if axis.separation > -DOUBTFUL_DEPTH {
                break;
            }
            let apart =
                self.pose.append_translation(axis.normal * (DOUBTFUL_DEPTH - axis.separation));
            match self.closest_points(&apart, f32::MAX) {
                GJKResult::ClosestPoints(nearest, _, n)
                    if n.is_normalized()
                        && self.separation_along(n) > axis.separation + CLIP_SLACK =>
                {
                    axis = self.axis(n, nearest);
                }
                _ => break,
            }
        }
        axis
    }

    /// For a first shape that is a triangle. The slightest error of the normal would have the far end of a long edge reach deep
    /// into the other shape.
    fn squared_to_edges(&self, mut axis: SeparatingAxis) -> SeparatingAxis {
        let [p, q, r, _] = self.first.feature(axis.normal).vertices;
        for edge in [q - p, r - q, p - r].into_iter().filter_map(Vec3::try_normalize) {
            if edge.dot(axis.normal).abs() < NEARLY_SQUARE {
                let square =
                    self.axis(axis.normal.reject_from_normalized(edge).normalize(), axis.nearest);
                if square.separation > axis.separation + CLIP_SLACK {
                    axis = square;
                }
            }
        }
        axis
    }

    /// The search stops at a few parts in a thousand, which would make a wheel wander on a flat floor. A face's own normal is
    /// exact, and is the true one if it parts the two as widely, to within `rounding`.
    fn snapped_to_faces(&self, mut axis: SeparatingAxis, rounding: f32) -> SeparatingAxis {
        let [first, second] = self.features(axis.normal);
        for (face, is_first) in [
            (face_normal(&second).map(|n| self.pose.rotation * n), false),
            (face_normal(&first), true),
        ] {
            let Some(n) = face.map(|n| n * n.dot(axis.normal).signum()) else { continue };
            let snapped = if is_first { self.axis_under_second(n) } else { self.axis_on_first(n) };
            if snapped.separation >= axis.separation - rounding {
                axis = snapped;
            }
        }
        axis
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
pub(super) fn relative_pose(a: PosedConvex, b: PosedConvex, scale: f32) -> Pose {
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
