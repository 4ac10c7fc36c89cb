//! Telling a game what is waiting for its assets.

use bevy::prelude::*;

use super::components::WaitingForAssets;
use crate::body::{
    blocker::{AwaitedLevels, Blocker, ColliderBlocked, MassBlocked},
    late::LateEntityCommands,
};

pub(crate) fn mark_waiting(
    suspects: Query<(
        Entity,
        AnyOf<(&MassBlocked, &ColliderBlocked, &AwaitedLevels, &WaitingForAssets)>,
    )>,
    mut commands: Commands,
) {
    for (entity, (mass, collider, levels, mark)) in &suspects {
        let blockers = [mass.map(|it| &it.0), collider.map(|it| &it.0)];
        match (levels.is_some() || blockers.contains(&Some(&Blocker::Waiting)), mark) {
            (true, None) => commands.entity(entity).insert_late(WaitingForAssets),
            (false, Some(_)) => commands.entity(entity).remove_late::<WaitingForAssets>(),
            _ => {}
        }
    }
}
