//! Handing the last tick's forces to this tick's points.

use bevy::prelude::*;

use crate::{
    collision::{manifold::Manifold, record::AnchorAndForce},
    geometry::feature::FeaturePair,
    shape::tolerances::{MAX_POINTS, SPECULATIVE_MARGIN},
};

/// A point takes over the last tick's force from one that was within this share of the smaller piece's
/// radius.
const WARM_START_DISTANCE: f64 = 0.5;

/// The forces of a manifold's record that no point has taken yet.
pub(crate) struct OldForces {
    forces: [Option<AnchorAndForce>; MAX_POINTS],
    features: [FeaturePair; MAX_POINTS],
    /// Whether a point has the features of each force, which no other point may then take.
    is_claimed: [bool; MAX_POINTS],
    max_distance_squared: f32,
    max_separation: f64,
}

impl OldForces {
    pub fn new(manifold: &Manifold) -> Self {
        let squared_radius =
            manifold.squared_radii[manifold.smaller_side()].max(manifold.size * manifold.size);
        Self {
            forces: manifold.record.forces,
            features: manifold.record.features,
            is_claimed: manifold
                .record
                .features
                .map(|old| manifold.geometry.points.iter().any(|it| it.features == old)),
            max_distance_squared: (WARM_START_DISTANCE * WARM_START_DISTANCE * squared_radius)
                as f32,
            max_separation: SPECULATIVE_MARGIN * manifold.size,
        }
    }

    /// The force for a point at `anchor` from the smaller side's pivot: the one on the same `features`, or else the
    /// nearest that has lost its point, or else zero.
    pub fn take(&mut self, anchor: Vec3, features: FeaturePair, separation: f64) -> Vec3 {
        // A force that it took over from a neighbour would act across the gap.
        if separation > self.max_separation {
            return Vec3::ZERO;
        }
        let (mut least, mut nearest) = (self.max_distance_squared, None);
        let is_known = self
            .features
            .iter()
            .zip(&self.forces)
            .any(|(&old, force)| old == features && force.is_some());
        for ((slot, old), is_claimed) in
            self.forces.iter_mut().zip(self.features).zip(self.is_claimed)
        {
            if old != features && (is_known || is_claimed) {
                continue;
            }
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
