//! What the last tick left of a body, beyond what its other components show.

use bevy::{math::DVec3, prelude::*};

use crate::math::motion::translation::joined_velocity;

/// Output: the digits that the translation and the linear velocity have beyond `f32`, and hashes of [`AngularMomentum`](crate::AngularMomentum) and
/// [`AngularVelocity`](crate::AngularVelocity), as the last tick left them. A game needs it only to take a snapshot.
///
/// Restoring a snapshot writes both L and ω. The hashes tell which, if either, the game had written before it was taken.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct SpinStamp {
    momentum: u32,
    velocity: u32,
    /// `Transform::translation` before it was rounded.
    pub(crate) translation: DVec3,
    /// What rounding took off `LinearVelocity`. At 8 km/s that is all that a small thruster adds in a tick.
    #[reflect(default)]
    pub(crate) remainder: Vec3,
}

impl PartialEq for SpinStamp {
    fn eq(&self, other: &Self) -> bool {
        let bits = |it: &Self| {
            let translation = it.translation.to_array().map(f64::to_bits);
            (it.momentum, it.velocity, translation, it.remainder.to_array().map(f32::to_bits))
        };
        bits(self) == bits(other)
    }
}

impl Eq for SpinStamp {}

impl SpinStamp {
    #[cfg_attr(inline_lanes, inline(always))]
    pub(crate) fn set_spin(&mut self, momentum: Vec3, velocity: Vec3) {
        (self.momentum, self.velocity) = (hash(momentum), hash(velocity));
    }

    /// Whether no tick has set its spin.
    pub(crate) fn is_blank(&self) -> bool {
        (self.momentum, self.velocity) == (0, 0)
    }

    /// Whether the `momentum` and the `velocity` are other than they were.
    pub(crate) fn differences(&self, momentum: Vec3, velocity: Vec3) -> (bool, bool) {
        (self.momentum != hash(momentum), self.velocity != hash(velocity))
    }

    /// The body's translation in `f64`, given the one that its `Transform` has `shown`. A coordinate that a game has changed
    /// is taken as it is written.
    #[cfg_attr(inline_lanes, inline(always))]
    pub(crate) fn precise(&self, shown: Vec3) -> DVec3 {
        let choose = |kept: f64, shown: f32| if kept as f32 == shown { kept } else { shown.into() };
        let kept = self.translation;
        DVec3::new(choose(kept.x, shown.x), choose(kept.y, shown.y), choose(kept.z, shown.z))
    }

    /// The body's velocity in `f64`, given the one that it has `shown`.
    #[inline]
    pub(crate) fn precise_velocity(&self, shown: Vec3) -> DVec3 {
        joined_velocity(shown, self.remainder)
    }
}

/// It is in the scene format. 0 and −0 are the same, and a zero vector does not give the default.
#[cfg_attr(inline_lanes, inline(always))]
fn hash(vector: Vec3) -> u32 {
    let bits = |value: f32| (value + 0.0).to_bits();
    0x9e37_79b9 ^ bits(vector.x) ^ bits(vector.y).rotate_left(11) ^ bits(vector.z).rotate_left(22)
}
