//! A convex shape as the routines see it: the furthest point of its core in any direction, and a radius.

use bevy::math::{DMat3, DVec3};

use crate::shape::{
    convex::ConvexCore,
    posed::{PosedConvex, UPRIGHT_PLANE},
};

#[derive(Clone, Copy)]
pub(crate) struct Support<'a> {
    pub core: &'a ConvexCore,
    /// With `center`, the map from the core to the world.
    pub linear: DMat3,
    pub center: DVec3,
    pub radius: f64,
    pub bounding_radius: f64,
    /// Whether `linear` is a rotation.
    pub is_rigid: bool,
    /// Whether it is seen along Z. All of its points then have a z of zero.
    pub is_planar: bool,
}

impl<'a> Support<'a> {
    #[inline]
    pub fn new(shape: PosedConvex<'a>, is_planar: bool) -> Self {
        let solid = Self {
            core: &shape.convex.core,
            linear: shape.convex.linear(shape.rotation),
            center: shape.center,
            radius: shape.convex.radius.into(),
            bounding_radius: shape.convex.bounding_radius(),
            is_rigid: shape.convex.stretch.is_none(),
            is_planar: false,
        };
        if is_planar { solid.flattened(shape) } else { solid }
    }

    /// Its outline along Z. A circle or a capsule is a rounded segment, so that it stays exactly round.
    fn flattened(self, shape: PosedConvex) -> Self {
        static SEGMENT: ConvexCore = ConvexCore::Capsule { radius: 0.0, half: 1.0 };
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

    pub fn moved(self, by: DVec3) -> Self {
        Self { center: self.center + self.seen(by), ..self }
    }

    /// `vector` as it is seen.
    pub fn seen(&self, vector: DVec3) -> DVec3 {
        if self.is_planar { vector.with_z(0.0) } else { vector }
    }

    /// From its centre to the furthest point of its core along `direction`.
    #[inline]
    pub fn offset(&self, direction: DVec3) -> DVec3 {
        self.linear * self.core.support(self.linear.mul_transpose_vec3(direction))
    }

    #[inline]
    pub fn furthest(&self, direction: DVec3) -> DVec3 {
        self.center + self.offset(direction)
    }

    /// Whether its core is only a point.
    #[inline]
    pub fn is_ball(&self) -> bool {
        matches!(*self.core, ConvexCore::Capsule { radius: 0.0, half } if half == 0.0 || self.linear.y_axis == DVec3::ZERO)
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
