//! What a tick writes to a body's components.

use bevy::{math::DVec3, prelude::*};

use super::fault::Fault;

/// Every value is finite. `None` leaves its component alone.
#[derive(Clone, Copy)]
pub(crate) struct BodyOutputs {
    pub translation: Option<DVec3>,
    pub rotation: Quat,
    /// With its remainder.
    pub linear_velocity: Option<(Vec3, Vec3)>,
    pub momentum: Vec3,
    pub velocity: Vec3,
    pub inverse_tensor: Mat3,
}

impl BodyOutputs {
    #[inline]
    pub fn checked(self) -> Result<Self, Fault> {
        let finite = self.translation.is_none_or(|it| it.as_vec3().is_finite())
            && self.linear_velocity.is_none_or(|(it, _)| it.is_finite())
            && self.rotation.is_finite()
            && self.momentum.is_finite()
            && self.velocity.is_finite()
            && self.inverse_tensor.is_finite();
        if finite { Ok(self) } else { Err(Fault::Overflow) }
    }
}
