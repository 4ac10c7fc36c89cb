//! Handing the last tick's forces to this tick's points.

use bevy::prelude::*;

use crate::collision::{
    manifold::Manifold,
    record::AnchorAndForce,
    tolerances::{MAX_POINTS, SPECULATIVE_MARGIN},
};

/// A point takes over the last tick's force from one that was within this share of the smaller piece's
/// radius. Shapes have no ids for their features to match them by.
const WARM_START_DISTANCE: f64 = 0.5;

/// The forces of a manifold's record that no point has taken yet.
pub(crate) struct OldForces {
    forces: [Option<AnchorAndForce>; MAX_POINTS],
    max_distance_squared: f32,
    max_separation: f64,
}

impl OldForces {
    pub fn new(manifold: &Manifold) -> Self {
        let squared_radius =
            manifold.squared_radii[manifold.smaller_side()].max(manifold.size * manifold.size);
        Self {
            forces: manifold.record.forces,
            max_distance_squared: (WARM_START_DISTANCE * WARM_START_DISTANCE * squared_radius)
                as f32,
            max_separation: SPECULATIVE_MARGIN * manifold.size,
        }
    }

    /// The force for a point at `anchor` from the smaller side's pivot: the nearest one, or else zero.
    pub fn take(&mut self, anchor: Vec3, separation: f64) -> Vec3 {
        // A force that it took over from a neighbour would act across the gap.
        if separation > self.max_separation {
            return Vec3::ZERO;
        }
        let (mut least, mut nearest) = (self.max_distance_squared, None);
        for slot in &mut self.forces {
            let distance = slot.map_or(f32::INFINITY, |(old, _)| old.distance_squared(anchor));
            if distance < least {
                (least, nearest) = (distance, Some(slot));
            }
        }
        nearest.and_then(Option::take).map_or(Vec3::ZERO, |(_, force)| finite_or_zero(force))
    }
}

/// A record may come from a scene, and a force may overflow.
pub(crate) fn finite_or_zero(vector: Vec3) -> Vec3 {
    if vector.is_finite() { vector } else { Vec3::ZERO }
}
