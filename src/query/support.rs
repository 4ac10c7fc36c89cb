//! A convex shape as [`gjk`](super::gjk) sees it: the furthest point of its core in any direction, and a radius.

use bevy::math::DVec3;
use parry3d::shape::SupportMap;

use crate::collision::shapes::{convex::ConvexCore, posed::PosedConvex};

#[derive(Clone, Copy)]
pub(super) struct Support<'a> {
    pub shape: PosedConvex<'a>,
    /// Whether it is seen along Z. All of its points then have a z of zero.
    pub is_planar: bool,
    pub radius: f64,
    /// Half of its core, if it is seen as a circle or a capsule.
    half_segment: Option<DVec3>,
}

impl<'a> Support<'a> {
    pub fn new(shape: PosedConvex<'a>, is_planar: bool) -> Self {
        let rounded = is_planar.then(|| shape.rounded_outline()).flatten();
        let radius = rounded.map_or(shape.convex.radius, |(_, radius)| radius).into();
        Self {
            shape,
            is_planar,
            radius,
            half_segment: rounded.map(|(half, _)| half.as_dvec2().extend(0.0)),
        }
    }

    pub fn moved(self, by: DVec3) -> Self {
        Self { shape: self.shape.moved(by), ..self }
    }

    /// `vector` as it is seen.
    pub fn seen(&self, vector: DVec3) -> DVec3 {
        if self.is_planar { vector.with_z(0.0) } else { vector }
    }

    /// `direction` must be of unit length.
    pub fn furthest(&self, direction: DVec3) -> DVec3 {
        let offset = match self.half_segment {
            Some(half) => half * half.dot(direction).signum(),
            None => {
                let local = (self.shape.rotation.conjugate() * direction).as_vec3();
                self.shape.rotation * self.shape.convex.local_support_point(local).as_dvec3()
            }
        };
        self.seen(self.shape.center + offset)
    }

    /// Its outward normal, if it is a half-space.
    pub fn plane_normal(&self) -> Option<DVec3> {
        matches!(self.shape.convex.core, ConvexCore::HalfSpace)
            .then(|| self.shape.rotation * DVec3::Y)
    }
}
