//! The parameters of lifecycle observers, which the two versions of Bevy spell differently.

use bevy::prelude::*;

#[cfg(not(feature = "bevy_0_20"))]
pub type OnAdd<'w, 't, T> = On<'w, 't, Add, T>;
#[cfg(not(feature = "bevy_0_20"))]
pub type OnRemove<'w, 't, T> = On<'w, 't, Remove, T>;

#[cfg(feature = "bevy_0_20")]
pub type OnAdd<'w, 't, T> = On<'w, 't, Add<T>>;
#[cfg(feature = "bevy_0_20")]
pub type OnRemove<'w, 't, T> = On<'w, 't, Remove<T>>;
