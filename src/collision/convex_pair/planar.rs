//! The points of contact of two convex shapes as seen along Z, mostly by parry's 2D routines.

use bevy::{
    math::{DVec2, DVec3},
    prelude::*,
};
use parry2d::{
    math::{Pose, Rotation},
    query::{DefaultQueryDispatcher, PersistentQueryDispatcher, contact},
    shape::SharedShape,
};
use parry3d::shape::SupportMap;

use super::{points::ContactPoint, polygons::polygon_contact, scratch::NarrowPhaseScratch};
use crate::collision::shapes::{
    convex::ConvexCore,
    posed::{ALIGNED, PosedConvex, UPRIGHT_PLANE},
};

/// The most corners that an outline gets, which bounds the cost of a contact.
const MAX_CORNERS: usize = 256;

/// The outline of a round piece is followed to this share of its size.
const FLATNESS: f32 = 5e-4;

/// A capsule's nearest point is added if clipping has missed it by this share of the size.
const MISSED_CAPSULE_END: f32 = 1e-3;

impl NarrowPhaseScratch {
    /// Fills in the candidates, and returns the normal. Every point has the z of `a`.
    pub(crate) fn planar_points(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        margin: f64,
    ) -> Option<DVec3> {
        let ((first, turn_a), (second, turn_b)) =
            (silhouette(a, self.scale)?, silhouette(b, self.scale)?);
        let are_rectangles = first.as_cuboid().and(second.as_cuboid()).is_some();
        let size = f64::from(self.scale).recip();
        if !are_rectangles
            && let Some(first) = corners(&first, turn_a, size, DVec2::ZERO)
            && let Some(second) = corners(&second, turn_b, size, (b.center - a.center).xy())
            && let Some(contact) = polygon_contact(&first, &second, size)
        {
            self.candidates.extend(contact.points.iter().map(|&(point, separation)| {
                ContactPoint { position: a.center + point.extend(0.0), separation }
            }));
            return Some(contact.normal.extend(0.0));
        }

        let back = vec2(turn_a.x, -turn_a.y);
        let turn = back.rotate(turn_b);
        let pose = Pose::from_parts(
            back.rotate((b.center - a.center).xy().as_vec2() * self.scale),
            Rotation::from_cos_sin_unchecked(turn.x, turn.y),
        );
        self.manifold_2d.clear();
        DefaultQueryDispatcher
            .contact_manifold_convex_convex(
                &pose,
                &*first,
                &*second,
                None,
                None,
                margin as f32 * self.scale,
                &mut self.manifold_2d,
            )
            .ok()?;
        let out = |local: Vec2| turn_a.rotate(local).as_dvec2().extend(0.0);
        let point = |local: Vec2, distance: f32| ContactPoint {
            position: a.center + out(local / self.scale),
            separation: (distance / self.scale).into(),
        };
        let nearest = || {
            contact(&Pose::IDENTITY, &*first, &pose, &*second, margin as f32 * self.scale).ok()?
        };
        let (clipped, normal) = (&self.manifold_2d.points, self.manifold_2d.local_n1);
        // Rectangles that are nearest corner to corner clip to nothing.
        if are_rectangles && clipped.is_empty() {
            let nearest = nearest()?;
            self.candidates.push(point(nearest.point1, nearest.dist));
            return Some(out(nearest.normal1).normalize_or_zero());
        }
        self.candidates.extend(clipped.iter().map(|it| point(it.local_p1, it.dist)));

        // A capsule that stands on a corner is clipped to a side beside that corner, which may cut off the end that touches.
        if let Some(least) = clipped.iter().map(|it| it.dist).reduce(f32::min)
            && first.as_capsule().or(second.as_capsule()).is_some()
            && let much_nearer = least - MISSED_CAPSULE_END
            && separation_along(normal, &first, &second, &pose).is_some_and(|it| it < much_nearer)
            && let Some(nearest) = nearest().filter(|it| it.dist < much_nearer)
        {
            self.candidates.push(point(nearest.point1, nearest.dist));
        }
        Some(out(normal).normalize_or_zero())
    }
}

/// How far `second`, at `pose`, lies beyond `first` along `normal`. `None` if either has no end.
fn separation_along(
    normal: Vec2,
    first: &SharedShape,
    second: &SharedShape,
    pose: &Pose,
) -> Option<f32> {
    let highest = first.as_support_map()?.local_support_point(normal);
    let lowest = second.as_support_map()?.support_point(pose, -normal);
    Some(normal.dot(lowest - highest))
}

/// Those of a [`silhouette`] that is a polygon or a segment, anticlockwise: scaled back by `size`, turned, and moved to `center`.
fn corners(shape: &SharedShape, turn: Vec2, size: f64, center: DVec2) -> Option<Vec<DVec2>> {
    let place = |corner: &Vec2| center + turn.as_dvec2().rotate(corner.as_dvec2()) * size;
    if let Some(rectangle) = shape.as_cuboid() {
        let Vec2 { x, y } = rectangle.half_extents;
        return Some(
            [vec2(x, y), vec2(-x, y), vec2(-x, -y), vec2(x, -y)].iter().map(place).collect(),
        );
    }
    if let Some(line) = shape.as_capsule().filter(|capsule| capsule.radius == 0.0) {
        return Some([line.segment.a, line.segment.b].iter().map(place).collect());
    }
    Some(shape.as_convex_polygon()?.points().iter().map(place).collect())
}

/// The shape that a piece casts on XY about its centre, and the direction of that shape's own X.
fn silhouette(piece: PosedConvex, scale: f32) -> Option<(SharedShape, Vec2)> {
    let (convex, axes) = (piece.convex, Mat3::from_quat(piece.rotation.as_quat()));
    let linear = convex.stretch.map_or(axes, |stretch| axes * stretch);
    let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis].map(Vec3::truncate);
    if let Some((half, radius)) = piece.rounded_outline() {
        let (end, radius) = (half * scale, radius * scale);
        let shape = if end == Vec2::ZERO {
            SharedShape::ball(radius)
        } else {
            SharedShape::capsule(-end, end, radius)
        };
        return Some((shape, Vec2::X));
    }
    let shape = match convex.core {
        ConvexCore::HalfSpace => {
            SharedShape::halfspace(y.try_normalize().filter(|_| y.length() > UPRIGHT_PLANE)?)
        }
        ConvexCore::Cuboid(half) if convex.stretch.is_none() && z.length() < ALIGNED => {
            return Some((SharedShape::cuboid(half.x * scale, half.y * scale), x.normalize()));
        }
        _ => polygon(|direction| {
            let local = axes.transpose() * direction.extend(0.0);
            ((axes * convex.local_support_point(local)).truncate() + direction * convex.radius)
                * scale
        })?,
    };
    Some((shape, Vec2::X))
}

/// The polygon with the given support function, found by pushing each side out until it stays.
fn polygon(support: impl Fn(Vec2) -> Vec2) -> Option<SharedShape> {
    // A slanted start, since along an axis a rectangle has no single furthest corner.
    let along = vec2(0.8, 0.6);
    let mut corners = [along, along.perp(), -along, -along.perp()].map(&support).to_vec();
    let tolerance = FLATNESS * corners[0].distance(corners[2]).max(corners[1].distance(corners[3]));
    corners.dedup_by(|one, other| one.distance(*other) <= tolerance);
    if corners.len() > 1 && corners[0].distance(corners[corners.len() - 1]) <= tolerance {
        corners.pop();
    }
    let mut side = 0;
    while side < corners.len() && corners.len() < MAX_CORNERS {
        let (from, to) = (corners[side], corners[(side + 1) % corners.len()]);
        let out = (from - to).perp().try_normalize()?;
        match support(out) {
            beyond if out.dot(beyond - from) > tolerance => corners.insert(side + 1, beyond),
            _ => side += 1,
        }
    }
    match corners[..] {
        [from, to] => Some(SharedShape::capsule(from, to, 0.0)),
        _ => SharedShape::convex_polyline_unmodified(corners),
    }
}
