//! A convex shape in the world, and how a point of contact moves with it.

use bevy::math::{DQuat, DVec3, Mat3, Vec2};

use super::{
    convex::{Convex, ConvexCore},
    tolerances::SAME_NORMAL,
};

/// A cylinder or a cone is rolling on its rim if the sine between its axis and the normal is over this.
/// Nearer to upright, the lowest point of the rim jumps about.
const MIN_WHEEL_SINE: f64 = 0.05;

/// A point is the lowest of a rim if the cosine between its radius and the lowest one is over this.
const LOWEST_POINT_COSINE: f64 = 0.999;

/// An axis within this sine of Z is along it, and two scales within this share are the same.
pub(crate) const ALIGNED: f32 = 1e-4;

/// The square root of a skew is weighted by this, since the root magnifies its rounding.
const SKEW_WEIGHT: f32 = 0.01;

/// A half-space has an outline in XY only if its normal lies in that plane, to this cosine.
pub(crate) const UPRIGHT_PLANE: f32 = 0.999;

#[derive(Clone, Copy)]
pub(crate) struct PosedConvex<'a> {
    pub convex: &'a Convex,
    pub center: DVec3,
    pub rotation: DQuat,
}

/// How a shape carries a point of contact while it turns.
///
/// The `center` turns with the shape: it is the point itself on a polyhedron, and on a round shape the
/// nearest point of its axis. The rest of the way to the point keeps its direction, while the surface rolls
/// under it. Only a wheel's radius does neither: it keeps to the lowest point of the rim as the wheel leans.
#[derive(Clone, Copy, Default)]
pub(crate) struct SurfaceAnchor {
    pub center: DVec3,
    /// Zero but for a cylinder or a cone that rolls.
    pub wheel_radius: f64,
}

impl<'a> PosedConvex<'a> {
    /// On a body with the given world pose.
    #[inline(always)]
    pub fn new(convex: &'a Convex, origin: DVec3, rotation: DQuat) -> Self {
        if convex.center == DVec3::ZERO && convex.rotation == DQuat::IDENTITY {
            return Self { convex, center: origin, rotation };
        }
        Self {
            convex,
            center: origin + rotation * convex.center,
            rotation: rotation * convex.rotation,
        }
    }

    /// All that is under the plane through `point`.
    pub fn half_space(point: DVec3, normal: DVec3) -> Self {
        static HALF_SPACE: Convex = Convex::HALF_SPACE;
        Self {
            convex: &HALF_SPACE,
            center: point,
            rotation: DQuat::from_rotation_arc(DVec3::Y, normal),
        }
    }

    pub fn moved(self, by: DVec3) -> Self {
        Self { center: self.center + by, ..self }
    }

    /// The greatest value of `direction` · p over its points p, for a unit `direction`.
    pub fn support_distance(&self, direction: DVec3) -> f64 {
        if matches!(self.convex.core, ConvexCore::HalfSpace)
            && direction.dot(self.rotation * DVec3::Y) <= SAME_NORMAL
        {
            return f64::INFINITY;
        }
        let local = self.convex.linear(self.rotation).mul_transpose_vec3(direction);
        direction.dot(self.center)
            + local.dot(self.convex.core.support(local))
            + f64::from(self.convex.radius)
    }

    /// If it looks like a circle or a capsule along Z: half of the segment at the core of that, and the radius.
    pub fn rounded_outline(&self) -> Option<(Vec2, f32)> {
        let (convex, axes) = (self.convex, Mat3::from_quat(self.rotation.as_quat()));
        let linear = convex.stretch.map_or(axes, |stretch| axes * stretch);
        let (axis, row_x, row_y) = (linear.y_axis.truncate(), linear.row(0), linear.row(1));
        // Whether the map takes a ball to a disc.
        let skew = row_x.dot(row_y).abs().sqrt() * SKEW_WEIGHT;
        let is_even = (row_x.length() - row_y.length()).abs() + skew <= ALIGNED * row_x.length();
        match convex.core {
            ConvexCore::Capsule { radius, half } if is_even => {
                Some((axis * half, radius * row_x.length() + convex.radius))
            }
            ConvexCore::Frustum { bottom, top, .. }
                if convex.stretch.is_none() && axis.length() < ALIGNED =>
            {
                Some((Vec2::ZERO, bottom.max(top) + convex.radius))
            }
            _ => None,
        }
    }

    /// The anchor for a `point` of contact, at which its surface faces `outward`.
    #[inline(always)]
    pub fn anchor(&self, point: DVec3, outward: DVec3) -> SurfaceAnchor {
        let (ConvexCore::Capsule { half, .. } | ConvexCore::Frustum { half, .. }) =
            self.convex.core
        else {
            return SurfaceAnchor { center: point, wheel_radius: 0.0 };
        };
        if self.convex.stretch.is_some() || self.convex.is_ball() {
            return SurfaceAnchor { center: self.center, wheel_radius: 0.0 };
        }
        let (axis, half) = (self.rotation * DVec3::Y, f64::from(half));
        let center = self.center + axis * axis.dot(point - self.center).clamp(-half, half);
        let radial = point - center - outward * f64::from(self.convex.radius);
        let is_wheel = matches!(self.convex.core, ConvexCore::Frustum { .. })
            && axis.cross(outward).length() > MIN_WHEEL_SINE
            && radial.dot(radial_direction(axis, outward)) > LOWEST_POINT_COSINE * radial.length();
        SurfaceAnchor { center, wheel_radius: if is_wheel { radial.length() } else { 0.0 } }
    }
}

/// The direction perpendicular to `axis` that is nearest to `outward`.
pub(crate) fn radial_direction(axis: DVec3, outward: DVec3) -> DVec3 {
    (outward - axis * axis.dot(outward)).normalize_or_zero()
}
