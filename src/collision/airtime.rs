//! What a character keeps from one tick to the next, for when it is in the air.
//!
//! The names of the type and of its fields are part of the scene format.

use bevy::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(crate) struct Airtime {
    /// That of what it last stood on. It steers against this.
    pub ground_velocity: Vec3,
    /// The seconds for which it may still jump.
    pub grace: f32,
    /// The seconds for which its `Jump` has waited.
    pub jump_wait: f32,
    /// How far it has fallen since it began to drop through, in metres.
    pub dropped: f32,
}
