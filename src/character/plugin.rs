//! What characters add to the app.

use bevy::prelude::*;

use super::{
    components::{
        CharacterController, Crouch, Crouching, DropThrough, Grounded, Jump, WalkVelocity,
    },
    input::is_characters_fault,
    stance::Stances,
    stride::Unadjusted,
};
use crate::{
    body::{blocker::ColliderBlocked, edits::Edits, late::LateEntityCommands, waking::wake},
    collision::world::PhysicsWorld,
};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(CharacterController, WalkVelocity, DropThrough, Jump, Crouch, Crouching, Grounded)>()
        .init_resource::<Unadjusted>();
}

/// A game with no characters pays for none of this.
pub(crate) fn has_work(
    any: Query<(), Or<(With<CharacterController>, With<Stances>)>>,
    world: Res<PhysicsWorld>,
    time: Res<Time>,
) -> bool {
    !(time.delta().is_zero() || any.is_empty() && world.footings.0.is_empty())
}

pub(crate) fn add_caches(
    uncached: Query<Entity, (With<CharacterController>, Without<Stances>)>,
    mut commands: Commands,
) {
    for entity in &uncached {
        commands.entity(entity).try_insert(Stances::default());
    }
}

/// Makes each former character a plain body again.
pub(crate) fn clear_caches(
    mut former: Query<
        (Entity, &mut Stances, Option<&ColliderBlocked>),
        Without<CharacterController>,
    >,
    mut world: ResMut<PhysicsWorld>,
    mut edits: ResMut<Edits>,
    mut commands: Commands,
) {
    for (entity, mut stances, blocked) in &mut former {
        let standing = stances.stance(None);
        stances.take(standing, entity, &mut world);
        if blocked.is_some_and(is_characters_fault) {
            commands.entity(entity).try_remove::<ColliderBlocked>();
        }
        let mut former = commands.entity(entity);
        former.try_remove::<Stances>().remove_late::<(Crouching, Grounded)>();
        wake(&mut former);
        edits.motion.insert(entity);
    }
}
