//! Which body the inspector shows.

use bevy::prelude::*;

/// The body that the inspector shows. None by default; a game may set it.
#[derive(Resource, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Eq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Inspected(pub Option<Entity>);
