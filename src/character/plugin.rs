//! What characters add to the app.

use bevy::prelude::*;

use super::{
    components::{CharacterController, Crouch, Crouching, Grounded, Jump, WalkVelocity},
    input::{check_characters, is_characters_fault},
    landing::{land_characters, place_characters},
    stance::{Stances, follow_crouching},
    stride::{Unadjusted, clear_jumps, plan_strides, restore_frozen_characters},
};
use crate::{
    body::{
        blocker::ColliderBlocked,
        edits::Edits,
        late::LateEntityCommands,
        stages::{MassSchedule, NoticeEdits, StepSchedule, StepSet},
        waking::wake,
    },
    collision::{build::build_colliders, world::CollisionWorld},
    query::sync::{QueryUpkeep, SyncQueries, sync_scene},
};

pub(crate) fn plugin(app: &mut App) {
    let want_scene = |mut upkeep: ResMut<QueryUpkeep>| upkeep.is_wanted = true;
    let before = (
        add_caches,
        clear_caches,
        follow_crouching,
        check_characters,
        want_scene,
        sync_scene,
        plan_strides,
        clear_jumps,
    );
    let after = (restore_frozen_characters, land_characters, place_characters);
    app.register_type::<(CharacterController, WalkVelocity, Jump, Crouch, Crouching, Grounded)>()
        .init_resource::<Unadjusted>()
        .add_systems(MassSchedule, (add_caches, follow_crouching).chain().after(build_colliders))
        .add_systems(
            StepSchedule,
            before.chain().after(NoticeEdits).before(StepSet::Prepare).run_if(has_work),
        )
        .add_systems(
            StepSchedule,
            after.chain().after(SyncQueries).before(StepSet::Settle).run_if(has_work),
        );
}

/// A game with no characters pays for none of this.
fn has_work(
    any: Query<(), Or<(With<CharacterController>, With<Stances>)>>,
    world: Res<CollisionWorld>,
    time: Res<Time>,
) -> bool {
    !(time.delta().is_zero() || any.is_empty() && world.footings.0.is_empty())
}

fn add_caches(
    uncached: Query<Entity, (With<CharacterController>, Without<Stances>)>,
    mut commands: Commands,
) {
    for entity in &uncached {
        commands.entity(entity).try_insert(Stances::default());
    }
}

/// Makes each former character a plain body again.
fn clear_caches(
    mut former: Query<
        (Entity, &mut Stances, Option<&ColliderBlocked>),
        Without<CharacterController>,
    >,
    mut world: ResMut<CollisionWorld>,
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
