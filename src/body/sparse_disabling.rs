//! Keeping whole columns within reach when a game's disabling component is stored in a sparse set.
//!
//! Bevy lends no columns to a query that filters on such a component, and by default every query does. So while a stage runs, one
//! that is stored in tables stands in for them all.

use bevy::{
    ecs::{
        component::{ComponentId, StorageType},
        entity_disabling::DefaultQueryFilters,
    },
    prelude::*,
};

/// On each entity that had a sparse disabling component when a stage last began.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct SparselyDisabled;

/// Calls `run` with default filters that leave out the same entities, by components that are all in tables.
pub(super) fn with_dense_filters<T>(world: &mut World, run: impl FnOnce(&mut World) -> T) -> T {
    let is_sparse = |&id: &ComponentId| {
        world
            .components()
            .get_info(id)
            .is_some_and(|it| it.storage_type() == StorageType::SparseSet)
    };
    let ids = || {
        world.get_resource::<DefaultQueryFilters>().into_iter().flat_map(|it| it.disabling_ids())
    };
    let sparse = Vec::from_iter(ids().filter(is_sparse));
    if sparse.is_empty() {
        return run(world);
    }
    let mut filters = DefaultQueryFilters::empty();
    ids().filter(|id| !is_sparse(id)).for_each(|id| filters.register_disabling_component(id));
    let stand_in = world.register_component::<SparselyDisabled>();
    filters.register_disabling_component(stand_in);

    let mut toggled = Vec::new();
    for archetype in world.archetypes().iter() {
        let is_disabled = sparse.iter().any(|&id| archetype.contains(id));
        if is_disabled != archetype.contains(stand_in) {
            toggled.extend(archetype.entities().iter().map(|it| (it.id(), is_disabled)));
        }
    }
    for (entity, is_disabled) in toggled {
        match is_disabled {
            true => _ = world.entity_mut(entity).insert(SparselyDisabled),
            false => _ = world.entity_mut(entity).remove::<SparselyDisabled>(),
        }
    }

    let usual = core::mem::replace(&mut *world.resource_mut(), filters);
    let result = run(world);
    *world.resource_mut::<DefaultQueryFilters>() = usual;
    result
}
