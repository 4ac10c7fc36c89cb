//! A body's velocities, as constraints see them.

use bevy::math::{DMat3, DQuat, DVec3};

use super::rigid::{ExternalForces, RigidState};
use crate::math::{geometry::tensor::rotation_from_vector, simd::decay::Decay};

/// A rigid motion of space, as the velocity of one point and an angular velocity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ParentVelocity {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl ParentVelocity {
    /// What it makes of a body's `rotation` in `time`.
    #[inline]
    pub fn carry(&self, rotation: DQuat, time: f64) -> DQuat {
        match self.angular {
            DVec3::ZERO => rotation,
            spin => rotation_from_vector(spin * time) * rotation,
        }
    }

    /// The same motion, with the velocity of the point at `offset` from this one's.
    pub fn at(self, offset: DVec3) -> Self {
        Self { linear: self.linear + self.angular.cross(offset), ..self }
    }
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

    /// Adds the impulses that it has had to `rigid`, which is its body.
    #[inline]
    pub fn store_impulses(&mut self, rigid: &mut RigidState, parent_velocity: ParentVelocity) {
        if self.can_be_pushed {
            rigid.velocity = self.linear - parent_velocity.linear;
            if self.angular_impulse != DVec3::ZERO {
                rigid.apply_impulse(DVec3::ZERO, self.angular_impulse);
            }
        }
        self.angular_impulse = DVec3::ZERO;
    }

    /// Applies `forces` and their damping for `time`. Returns the acceleration and the torque. Its impulses must
    /// have been stored in `rigid`.
    #[inline]
    pub fn apply_forces(
        &mut self,
        rigid: &RigidState,
        forces: &ExternalForces,
        time: f64,
    ) -> (DVec3, DVec3) {
        let (acceleration, torque) = rigid.acceleration_and_torque(forces);
        let gain = |damping: f64, now: DVec3, rate: DVec3| match damping {
            0.0 => rate * time,
            _ => {
                DVec3::from(Decay::new(damping, time).end(now.into(), rate.into(), rate.into()))
                    - now
            }
        };
        self.linear += gain(forces.linear_damping, rigid.velocity, acceleration);
        if torque != DVec3::ZERO || forces.angular_damping > 0.0 {
            self.apply_angular_impulse(gain(forces.angular_damping, rigid.spin.momentum, torque));
        }
        (acceleration, torque)
    }

    /// Keeps only its inverse masses, for it to stand for a change of a body's velocities.
    #[cfg(feature = "joints")]
    #[inline]
    pub fn clear_motion(&mut self) {
        [self.linear, self.angular, self.angular_impulse] = [DVec3::ZERO; 3];
    }

    /// Takes on such a `change`.
    #[cfg(feature = "joints")]
    #[inline]
    pub fn add(&mut self, change: &Self) {
        self.linear += change.linear;
        self.angular += change.angular;
        self.angular_impulse += change.angular_impulse;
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
