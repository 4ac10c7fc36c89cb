//! A convex shape in the world, and how a point of contact moves with it.

use bevy::math::{DMat3, DQuat, DVec3, Mat3, Vec2};

use super::{
    convex::{Convex, ConvexCore},
    tolerances::{MAX_POINTS, SAME_NORMAL},
};

/// A cylinder or a cone is rolling on its rim if the sine between its axis and the normal is over this.
/// Nearer to upright, the lowest point of the rim jumps about.
const MIN_WHEEL_SINE: f64 = 0.02;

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

/// The curved part of a shape's core, on which points of contact run round as it turns: an ellipsoid, or the rim of a wheel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rim {
    /// Takes a unit ball to it, for a radius of one.
    pub map: DMat3,
    /// That of each point. It is zero for a point that is fixed to the shape.
    pub radii: [f64; MAX_POINTS],
    /// Zero unless it is a wheel.
    pub axle: DVec3,
}

impl Rim {
    /// Its furthest point along `direction`, for a radius of one.
    #[inline]
    pub fn furthest(&self, direction: DVec3) -> DVec3 {
        self.map * self.map.mul_transpose_vec3(direction).normalize_or_zero()
    }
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

    /// Whether it is a polyhedron with a face that looks along the unit `direction`.
    pub fn has_face(&self, direction: DVec3) -> bool {
        let local = || self.convex.linear(self.rotation).mul_transpose_vec3(direction).normalize();
        match &self.convex.core {
            ConvexCore::Cuboid(_) => local().abs().max_element() > SAME_NORMAL,
            ConvexCore::Hull(hull) => {
                hull.normals.furthest(local().as_vec3()).as_dvec3().dot(local()) > SAME_NORMAL
            }
            _ => false,
        }
    }

    /// The centre of the ball or the circle that a `point` of contact is on, where its surface faces `outward`. Anywhere else it
    /// is the point.
    pub fn center_under(&self, point: DVec3, outward: DVec3) -> DVec3 {
        let rim = self.rim([point], outward).unwrap_or_default();
        point - outward * f64::from(self.convex.radius) - rim.furthest(outward) * rim.radii[0]
    }

    /// The rim that any of some `points` of contact are on, where its surface faces `outward`.
    #[inline]
    pub fn rim(&self, points: impl IntoIterator<Item = DVec3>, outward: DVec3) -> Option<Rim> {
        let linear = match self.convex.core {
            ConvexCore::Capsule { radius, .. } if radius > 0.0 => {
                let (map, radii) = (self.convex.linear(self.rotation), [radius.into(); _]);
                return Some(Rim { map, radii, axle: DVec3::ZERO });
            }
            ConvexCore::Frustum { .. } => self.convex.linear(self.rotation),
            _ => return None,
        };
        let local = linear.mul_transpose_vec3(outward);
        let (lowest, sine) = local.with_y(0.0).normalize_and_length();
        if sine <= MIN_WHEEL_SINE * local.length() {
            return None;
        }
        let back =
            if self.convex.stretch.is_some() { linear.inverse() } else { linear.transpose() };
        let (center, mut radii) = (self.center + outward * f64::from(self.convex.radius), [0.0; _]);
        for (radius, point) in radii.iter_mut().zip(points) {
            let radial = (back * (point - center)).with_y(0.0);
            if radial.dot(lowest) > LOWEST_POINT_COSINE * radial.length() {
                *radius = radial.length();
            }
        }
        let (map, axle) = (DMat3 { y_axis: DVec3::ZERO, ..linear }, self.rotation * DVec3::Y);
        (radii != [0.0; MAX_POINTS]).then_some(Rim { map, radii, axle })
    }
}
