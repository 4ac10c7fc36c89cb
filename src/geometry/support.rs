//! A convex shape as the routines see it: the furthest point of its core in any direction, and a radius.

use bevy::math::{DMat3, DVec3};

use crate::shape::{
    convex::{Convex, ConvexCore},
    posed::{PosedConvex, UPRIGHT_PLANE},
};

static SEGMENT: ConvexCore = ConvexCore::Capsule { radius: 0.0, half: 1.0 };

#[derive(Clone, Copy)]
pub(crate) struct Support<'a> {
    pub core: &'a ConvexCore,
    /// With `center`, the map from the core to the world.
    pub linear: DMat3,
    pub center: DVec3,
    pub radius: f64,
    convex: &'a Convex,
    /// Whether `linear` is a rotation.
    pub is_rigid: bool,
    /// Whether it is seen along Z. All of its points then have a z of zero.
    pub is_planar: bool,
}

impl<'a> Support<'a> {
    #[inline(always)]
    pub fn new(shape: PosedConvex<'a>, is_planar: bool) -> Self {
        let mut support = Self {
            core: &shape.convex.core,
            linear: shape.convex.linear(shape.rotation),
            center: shape.center,
            radius: shape.convex.radius.into(),
            convex: shape.convex,
            is_rigid: shape.convex.stretch.is_none(),
            is_planar: false,
        };
        if is_planar {
            support = support.flattened(shape);
        }
        support
    }

    /// Its outline along Z. A circle or a capsule is a rounded segment, so that it stays exactly round.
    #[inline(never)]
    fn flattened(self, shape: PosedConvex) -> Self {
        let flat =
            Self { center: self.center.with_z(0.0), is_rigid: false, is_planar: true, ..self };
        let Some((half, radius)) = shape.rounded_outline() else {
            return Self {
                linear: DMat3::from_diagonal(DVec3::ONE.with_z(0.0)) * self.linear,
                ..flat
            };
        };
        let linear = DMat3::from_cols(DVec3::ZERO, half.as_dvec2().extend(0.0), DVec3::ZERO);
        Self { core: &SEGMENT, linear, radius: radius.into(), ..flat }
    }

    /// If it is a cylinder, the capsule that has the same side.
    #[inline]
    pub fn side_as_capsule(&self) -> Option<Self> {
        let ConvexCore::Frustum { bottom, top, half } = *self.core else { return None };
        let linear =
            DMat3::from_cols(DVec3::ZERO, self.linear.y_axis * f64::from(half), DVec3::ZERO);
        let radius = self.radius + f64::from(top);
        (bottom == top && self.is_rigid).then_some(Self {
            core: &SEGMENT,
            linear,
            radius,
            is_rigid: false,
            ..*self
        })
    }

    /// No point of it is further than this from its centre.
    #[inline]
    pub fn bounding_radius(&self) -> f64 {
        self.convex.bounding_radius()
    }

    pub fn grown(self, by: f64) -> Self {
        Self { radius: self.radius + by, ..self }
    }

    pub fn moved(self, by: DVec3) -> Self {
        Self { center: self.center + self.seen(by), ..self }
    }

    /// `vector` as it is seen.
    pub fn seen(&self, vector: DVec3) -> DVec3 {
        if self.is_planar { vector.with_z(0.0) } else { vector }
    }

    /// From its centre to the furthest point of its core along `direction`.
    #[inline(always)]
    pub fn offset(&self, direction: DVec3) -> DVec3 {
        self.linear * self.core.support(self.linear.mul_transpose_vec3(direction))
    }

    #[inline(always)]
    pub fn furthest(&self, direction: DVec3) -> DVec3 {
        self.center + self.offset(direction)
    }

    /// Whether its core is only a point.
    #[inline]
    pub fn is_ball(&self) -> bool {
        matches!(*self.core, ConvexCore::Capsule { radius: 0.0, half } if half == 0.0 || self.linear.y_axis == DVec3::ZERO)
    }

    /// From its centre to an end, if its core is a segment.
    #[inline]
    pub fn half_segment(&self) -> Option<DVec3> {
        let ConvexCore::Capsule { radius: 0.0, half } = *self.core else { return None };
        Some(self.linear.y_axis * f64::from(half))
    }

    /// Whether any of its surface is curved.
    pub fn is_round(&self) -> bool {
        self.radius > 0.0
            || matches!(self.core, ConvexCore::Frustum { .. })
            || matches!(*self.core, ConvexCore::Capsule { radius, .. } if radius > 0.0)
    }

    /// Its outward normal, if it is a half-space.
    #[inline]
    pub fn plane_normal(&self) -> Option<DVec3> {
        matches!(self.core, ConvexCore::HalfSpace).then(|| self.linear.y_axis.normalize_or_zero())
    }

    /// Whether it is a half-space that leans too far to have an outline along Z.
    #[inline]
    pub fn has_no_outline(&self) -> bool {
        self.is_planar
            && matches!(self.core, ConvexCore::HalfSpace)
            && self.linear.y_axis.length() <= UPRIGHT_PLANE.into()
    }
}
