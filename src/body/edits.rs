//! The entities whose place in a body may have changed since it was last weighed.

use bevy::{
    ecs::{entity::EntityHashSet, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use super::inertia::InverseInertiaWorld;

#[derive(Resource, Default)]
pub(crate) struct Edited {
    pub alone: Vec<Entity>,
    pub with_descendants: EntityHashSet,
}

/// A hook for a component that says what an entity, or what is below it, is made of.
pub(crate) fn mark_edited(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut edited) = world.get_resource_mut::<Edited>() {
        edited.with_descendants.insert(context.entity);
    }
}

/// A hook for a component that says where one body ends and the next begins.
pub(super) fn mark_family_edited(world: DeferredWorld, context: HookContext) {
    if world.get::<Children>(context.entity).is_some()
        || world.get::<ChildOf>(context.entity).is_some()
    {
        mark_edited(world, context);
    }
}

/// A hook for a component whose removal changes a body's outputs even at rest. The step takes a write of
/// `InverseInertiaWorld` as a sign to look at the body afresh.
pub(crate) fn flag_for_step(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut flag) = world.get_mut::<InverseInertiaWorld>(context.entity) {
        flag.set_changed();
    }
}

/// The hook for the removal of `Static`.
pub(super) fn release(mut world: DeferredWorld, context: HookContext) {
    flag_for_step(world.reborrow(), context);
    mark_family_edited(world, context);
}
