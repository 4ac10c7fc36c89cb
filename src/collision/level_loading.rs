//! Holding new bodies still until the level that they belong in has loaded.

use bevy::prelude::*;

use super::{colliders::Colliders, world::PhysicsWorld};
use crate::{
    body::{
        InverseInertiaLocal, Kinematic, Static,
        blocker::{AwaitedLevels, Blocker, ColliderBlocked},
    },
    mass::RigidBody,
};

type IsLevel = Or<(With<Static>, With<Kinematic>, Without<InverseInertiaLocal>)>;
type CanFall = (With<RigidBody>, Without<Static>, Without<Kinematic>);

/// Has each new body wait for the levels that are loading and are as new, or for all that are loading if there is no other.
pub(crate) fn hold_new_bodies(
    blocked: Query<(Entity, &ColliderBlocked, Ref<Colliders>), IsLevel>,
    ready: Query<Entity, (With<Colliders>, IsLevel, Without<ColliderBlocked>)>,
    world: Res<PhysicsWorld>,
    new_bodies: Query<Entity, (Added<Colliders>, CanFall)>,
    mut commands: Commands,
) {
    let mut loading = Vec::from_iter(blocked.iter().filter(|it| it.1.0 == Blocker::Waiting));
    if loading.is_empty() {
        return;
    }
    if ready
        .iter()
        .filter_map(|level| world.body_of(level))
        .flat_map(|level| world.pieces_of(level))
        .any(|piece| !piece.is_sensor)
    {
        loading.retain(|(.., colliders)| colliders.is_added());
    }
    for body in new_bodies.iter().take_while(|_| !loading.is_empty()) {
        commands.entity(body).try_insert(AwaitedLevels(loading.iter().map(|it| it.0).collect()));
    }
}

/// Lets a body go once each of its levels has loaded, has failed to, or is gone.
pub(crate) fn release_bodies(
    held: Query<(Entity, &AwaitedLevels)>,
    blocked: Query<&ColliderBlocked>,
    mut commands: Commands,
) {
    let is_loading = |&level: &Entity| blocked.get(level).is_ok_and(|it| it.0 == Blocker::Waiting);
    for (body, _) in held.iter().filter(|(_, levels)| !levels.0.iter().any(is_loading)) {
        commands.entity(body).try_remove::<AwaitedLevels>();
    }
}
