//! The entry to the routines for two convex shapes.

use super::{points::ContactPoints, scratch::NarrowPhaseScratch};
use crate::collision::{
    shapes::{convex::ConvexCore, posed::PosedConvex},
    tolerances::SAME_POINT,
};

impl NarrowPhaseScratch {
    /// The points of `a` and `b` that are within `margin` of each other.
    pub fn contact_points(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        margin: f64,
    ) -> Option<ContactPoints> {
        self.candidates.clear();
        let normal = if self.is_planar {
            self.planar_points(a, b, margin)
        } else {
            self.solid_points(a, b, margin)
        }?;
        ContactPoints::reduce(
            normal,
            &mut self.candidates,
            margin,
            SAME_POINT / f64::from(self.scale),
        )
    }

    /// Whether `contact` is only the edge of a surface that `b` is resting on, and sunk into a little.
    pub fn is_seam(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        contact: &ContactPoints,
        slop: f64,
    ) -> bool {
        let endless = [a, b].iter().any(|it| matches!(it.convex.core, ConvexCore::HalfSpace));
        let pressed = b.moved(contact.normal * -(contact.separation() + slop));
        !endless
            && contact.separation() > -0.5 * slop
            && self
                .contact_points(a, pressed, slop)
                .is_some_and(|deeper| deeper.normal.dot(contact.normal) < 0.5)
    }
}
