//! What lets a restored snapshot tell which of L and ω a game had written.

use bevy::prelude::*;

/// Output: hashes of [`AngularMomentum`](crate::AngularMomentum) and [`AngularVelocity`](crate::AngularVelocity), as the
/// last tick left them. A game needs it only to take a snapshot.
///
/// Restoring a snapshot writes both of those. This tells which, if either, the game had written before it was taken.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct SpinStamp {
    momentum: u32,
    velocity: u32,
}

impl SpinStamp {
    #[cfg_attr(inline_lanes, inline(always))]
    pub(crate) fn new(momentum: Vec3, velocity: Vec3) -> Self {
        Self { momentum: hash(momentum), velocity: hash(velocity) }
    }

    /// Whether the `momentum` and the `velocity` are other than they were.
    pub(crate) fn differences(self, momentum: Vec3, velocity: Vec3) -> (bool, bool) {
        (self.momentum != hash(momentum), self.velocity != hash(velocity))
    }
}

/// It is in the scene format. 0 and −0 are the same, and a zero vector does not give the default.
#[cfg_attr(inline_lanes, inline(always))]
fn hash(vector: Vec3) -> u32 {
    let bits = |value: f32| (value + 0.0).to_bits();
    0x9e37_79b9 ^ bits(vector.x) ^ bits(vector.y).rotate_left(11) ^ bits(vector.z).rotate_left(22)
}
