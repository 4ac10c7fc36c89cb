//! The entry to the routines for two convex shapes.

use bevy::math::DVec3;

use super::{points::ContactPoints, scratch::NarrowPhaseScratch};
use crate::collision::{shapes::posed::PosedConvex, tolerances::SAME_POINT};

impl NarrowPhaseScratch {
    /// The points of `a` and `b` that are within `margin` of each other.
    pub fn contact_points(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        margin: f64,
    ) -> Option<ContactPoints> {
        let normal = self.find_candidates(a, b, margin)?;
        self.reduce(normal, margin)
    }

    /// Replaces the candidates, and returns the normal.
    pub fn find_candidates(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        margin: f64,
    ) -> Option<DVec3> {
        self.candidates.clear();
        if self.is_planar {
            self.planar_points(a, b, margin)
        } else {
            self.solid_points(a, b, margin)
        }
    }

    /// The best of the candidates.
    pub fn reduce(&mut self, normal: DVec3, margin: f64) -> Option<ContactPoints> {
        let min_distance = SAME_POINT / f64::from(self.scale);
        self.persistent_points.reduce(normal, &mut self.candidates, margin, min_distance)
    }
}
