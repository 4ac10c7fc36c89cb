//! The one rule that makes a surface of many facets act as a whole.
//!
//! No true contact with a surface has a normal that points into it. So a contact with one facet is false, and is on a *seam*,
//! if another facet holds its point and reaches out past that along its normal. A mesh bakes the answer for each of its own edges.

use bevy::math::{DQuat, DVec3};

use super::{cast::comes_within, support::Support};
use crate::shape::{convex::Convex, posed::PosedConvex};

/// A point on one facet of a surface, and the normal that a contact has there.
#[derive(Clone, Copy)]
pub(crate) struct SurfacePoint {
    pub point: DVec3,
    pub outward: DVec3,
    /// How near another facet must come to hold it.
    pub slop: f64,
    /// Whether it is seen along Z.
    pub is_planar: bool,
}

impl SurfacePoint {
    /// Whether `facet` holds it, and reaches past it by more than `least`. A facet is convex, so if it does so anywhere, it does
    /// so right there.
    pub fn is_buried_by(self, facet: PosedConvex, least: f64) -> bool {
        let dot = Convex::POINT;
        let seen = |shape| Support::new(shape, self.is_planar);
        facet.support_distance(self.outward) - self.outward.dot(self.point) > least
            && comes_within(
                [&seen(facet), &seen(PosedConvex::new(&dot, self.point, DQuat::IDENTITY))],
                DVec3::ZERO,
                self.slop,
            )
    }
}
