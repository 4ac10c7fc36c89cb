//! What the solver hands back of a body.

use bevy::math::DVec3;

use crate::math::{motion::rigid::RigidState, rotation::precise_step::SpinState};

/// The parts of a [`RigidState`] that a tick changes, for a body that got an impulse.
pub(crate) struct PushedBody {
    /// In `PreparedBodies`.
    pub index: usize,
    position: DVec3,
    velocity: DVec3,
    spin: SpinState,
    angle: f64,
}

impl PushedBody {
    pub fn new(index: usize, end: &RigidState) -> Self {
        Self {
            index,
            position: end.position,
            velocity: end.velocity,
            spin: end.spin,
            angle: end.angle,
        }
    }

    pub fn write_to(&self, rigid: &mut RigidState) {
        (rigid.position, rigid.velocity) = (self.position, self.velocity);
        (rigid.spin, rigid.angle) = (self.spin, self.angle);
    }
}
