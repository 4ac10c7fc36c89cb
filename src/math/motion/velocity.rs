//! A body's velocities, as constraints see them.

use bevy::math::{DMat3, DVec3};

use super::rigid::RigidState;
#[cfg(feature = "contacts")]
use crate::math::geometry::tensor::trace;

/// A rigid motion of space, as the velocity of one point and an angular velocity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ParentVelocity {
    pub linear: DVec3,
    pub angular: DVec3,
}

/// What the constraints read and write. Unlike a body's own velocities, these include its parents' motion.
#[derive(Clone, Copy)]
pub(crate) struct SolverVelocity {
    pub linear: DVec3,
    pub angular: DVec3,
    /// The angular impulse that has yet to be added to the body's momentum.
    pub angular_impulse: DVec3,
    pub inverse_mass: DVec3,
    pub inverse_tensor: DMat3,
    pub can_be_pushed: bool,
}

impl SolverVelocity {
    pub fn new(rigid: &RigidState, can_be_pushed: bool, parent_velocity: ParentVelocity) -> Self {
        let inverse_tensor = rigid.freedom.inverse_tensor(rigid.spin.rotation);

        Self {
            linear: rigid.velocity + parent_velocity.linear,
            angular: inverse_tensor * rigid.spin.momentum + parent_velocity.angular,
            angular_impulse: DVec3::ZERO,
            inverse_mass: rigid.inverse_mass,
            inverse_tensor: if can_be_pushed { inverse_tensor } else { DMat3::ZERO },
            can_be_pushed,
        }
    }

    /// The velocity of the point at `anchor` from the pivot.
    #[inline]
    pub fn at(&self, anchor: DVec3) -> DVec3 {
        self.linear + self.angular.cross(anchor)
    }

    /// The change of velocity at `anchor` that an impulse there makes.
    #[cfg(feature = "contacts")]
    #[inline]
    pub fn response(&self, anchor: DVec3, impulse: DVec3) -> DVec3 {
        if !self.can_be_pushed {
            return DVec3::ZERO;
        }
        impulse * self.inverse_mass + (self.inverse_tensor * anchor.cross(impulse)).cross(anchor)
    }

    /// One over the mass, or for a body that only turns, about what a push at its bounding `radius` meets.
    #[cfg(feature = "contacts")]
    pub fn usual_inverse_mass(&self, radius: impl FnOnce() -> f64) -> f64 {
        match self.inverse_mass.max_element() {
            0.0 => {
                let radius = radius();
                trace(self.inverse_tensor) * radius * radius
            }
            inverse_mass => inverse_mass,
        }
    }

    /// Applies an impulse at the pivot, and an angular one.
    #[inline]
    pub fn apply_impulse(&mut self, impulse: DVec3, angular: DVec3) {
        if self.can_be_pushed {
            self.linear += impulse * self.inverse_mass;
            self.apply_angular_impulse(angular);
        }
    }

    #[inline]
    pub fn apply_angular_impulse(&mut self, impulse: DVec3) {
        self.angular += self.inverse_tensor * impulse;
        self.angular_impulse += impulse;
    }
}
