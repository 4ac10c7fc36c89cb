//! Noticing the entities that a game disables and enables.
//!
//! No scan sees a disabled entity, so one that comes back counts as edited in every way.

use bevy::{
    ecs::{
        archetype::{ArchetypeEntity, ArchetypeId},
        component::Mutable,
        entity::EntityHashSet,
        entity_disabling::DefaultQueryFilters,
    },
    platform::collections::HashMap,
    prelude::*,
};

use super::parts::PartOf;
use crate::body::{
    SpawnOrder, SpinStamp,
    ancestor::Ancestor,
    dormant::{DisabledEntities, Dormant},
    edits::Edits,
    inherited::Inherited,
    late::LateEntityCommands,
};

/// The entities that each archetype with a disabling component had when it was last seen.
#[derive(Resource, Default)]
pub(super) struct DisabledRows(HashMap<ArchetypeId, Vec<Entity>>);

pub(crate) fn follow_disabling(world: &mut World) {
    let toggled = world.resource_scope(|world, mut rows: Mut<DisabledRows>| rows.update(world));
    if toggled.is_empty() && world.resource::<DisabledEntities>().0.is_empty() {
        return;
    }
    // An entity may also have been moved to or from a disabled parent.
    let moved = world.resource::<Edits>().subtrees.iter().copied();
    let mut pending = Vec::from_iter(toggled.iter().copied().chain(moved));
    let (mut visited, mut inherited) = (EntityHashSet::default(), Inherited::default());
    while let Some(entity) = pending.pop() {
        let (Ok(found), true) = (world.get_entity(entity), visited.insert(entity)) else {
            continue;
        };
        pending.extend(found.get::<Children>().into_iter().flatten());
        let disabled = &world.resource::<DisabledEntities>().0;
        let is_disabled = disabled.contains(&entity);
        let is_below = found.contains::<Transform>()
            && inherited
                .above(entity, &*world, false, |above, it| Ok(above || disabled.contains(&it)))
                == Ok(true);
        if is_below != found.contains::<Dormant>() || toggled.contains(&entity) {
            update_entity(world, entity, is_disabled, is_below);
        }
    }
    world.flush();
}

fn update_entity(world: &mut World, entity: Entity, is_disabled: bool, is_below: bool) {
    let mut edits = world.resource_mut::<Edits>();
    edits.subtrees.insert(entity);
    edits.motion.insert(entity);

    let Ok(mut found) = world.get_entity_mut(entity) else { return };
    if is_below {
        found.insert(Dormant);
    } else {
        found.remove::<Dormant>();
    }
    if is_disabled || is_below {
        // Both would go out of date. Weighing gives them back.
        if found.remove::<Ancestor>().contains::<PartOf>() {
            world.commands().entity(entity).remove_late::<PartOf>();
        }
    } else {
        // As after a snapshot, the values alone then say what has been written.
        mark_changed::<SpinStamp>(&mut found);
        mark_changed::<SpawnOrder>(&mut found);
    }
}

fn mark_changed<T: Component<Mutability = Mutable>>(entity: &mut EntityWorldMut) {
    if let Some(mut component) = entity.get_mut::<T>() {
        component.set_changed();
    }
}

impl DisabledRows {
    /// Brings itself and [`DisabledEntities`] up to date. Returns the entities that have joined or left those.
    fn update(&mut self, world: &mut World) -> EntityHashSet {
        let Some(filters) = world.get_resource::<DefaultQueryFilters>() else { return default() };
        let index = world.archetypes().component_index();
        let mut suspects = Vec::new();
        for &id in filters.disabling_ids().filter_map(|id| index.get(&id)).flat_map(HashMap::keys) {
            update_rows(
                self.0.entry(id).or_default(),
                world.archetypes()[id].entities(),
                &mut suspects,
            );
        }
        let is_disabled = |entity: Entity| {
            world
                .get_entity(entity)
                .is_ok_and(|it| filters.disabling_ids().any(|id| it.contains_id(id)))
        };
        let suspects =
            Vec::from_iter(suspects.into_iter().map(|entity| (entity, is_disabled(entity))));
        let disabled = &mut world.resource_mut::<DisabledEntities>().into_inner().0;
        let toggled = suspects.into_iter().filter(|&(entity, is_disabled)| {
            if is_disabled { disabled.insert(entity) } else { disabled.remove(&entity) }
        });
        toggled.map(|(entity, _)| entity).collect()
    }
}

/// Makes `old` a copy of `new`, and adds to `suspects` both entities of each row that differs.
fn update_rows(old: &mut Vec<Entity>, new: &[ArchetypeEntity], suspects: &mut Vec<Entity>) {
    let common = old.len().min(new.len());
    suspects.extend(old.drain(common..));
    for (old, new) in old.iter_mut().zip(new).filter(|(old, new)| **old != new.id()) {
        suspects.extend([core::mem::replace(old, new.id()), new.id()]);
    }
    old.extend(new[common..].iter().map(ArchetypeEntity::id));
    suspects.extend(&old[common..]);
}
