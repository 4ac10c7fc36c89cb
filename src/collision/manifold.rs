//! Where two convex shapes touch in this tick.

use bevy::math::DVec3;

use super::{
    broad_phase::ProxyId,
    convex_pair::points::{ContactPoint, ContactPoints},
    record::ManifoldRecord,
    shapes::posed::SurfaceAnchor,
    tolerances::MAX_POINTS,
};

/// The points at which two convex shapes touch, or may within the tick. Pairs of values are in the order
/// of the record's key.
#[derive(Clone)]
pub(crate) struct ContactManifold {
    /// What outlives the tick. It starts with the last tick's forces, and the solver fills in the rest.
    pub record: ManifoldRecord,
    pub proxies: [ProxyId; 2],
    pub contact: ContactPoints,
    /// How far the second shape had been moved, relative to the first, when `contact` was taken. It is
    /// zero unless they are closing fast.
    pub sweep_offset: DVec3,
    /// For each point.
    pub anchors: [[SurfaceAnchor; 2]; MAX_POINTS],
    /// The Y axis of each shape, which is a wheel's axle.
    pub axes: [DVec3; 2],
    pub is_ball: [bool; 2],
    /// Whether each touches with a curved surface.
    pub is_curved: [bool; 2],
    /// Whether the two are seen along Z.
    pub is_planar: bool,
    pub size: f64,
}

impl ContactManifold {
    /// The least separation at the start of the tick.
    pub fn separation(&self) -> f64 {
        self.contact.separation() - self.sweep_offset.dot(self.contact.normal)
    }

    /// Where `point` is on each shape at the start of the tick.
    pub fn on_each_shape(&self, point: &ContactPoint) -> [DVec3; 2] {
        [
            point.position,
            point.position + self.contact.normal * point.separation - self.sweep_offset,
        ]
    }
}
