//! A body that has been woken, but that a game has yet to be told of.

use bevy::prelude::*;

use super::{components::Sleeping, dormant::Dormant};

/// On a body that has been woken in this step. Its `Sleeping` goes when the step is over.
#[derive(Component)]
pub(crate) struct Waking;

/// Within the step, the entities that are neither asleep nor dormant.
pub(crate) type NotAsleep = (Or<(Without<Sleeping>, With<Waking>)>, Without<Dormant>);

#[cfg(feature = "contacts")]
pub(crate) fn wake(body: &mut EntityCommands) {
    use super::late::LateEntityCommands;
    body.try_insert(Waking).remove_late::<(Sleeping, Waking)>();
}
