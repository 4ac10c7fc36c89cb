//! A scan of one component's change ticks, with its type hidden, so that one system can run many.

use bevy::{
    ecs::{archetype::ArchetypeId, component::ComponentId, query::ArchetypeFilter},
    prelude::*,
};

use super::changes::TickRange;

/// Which of a component's two change ticks is read.
#[derive(Clone, Copy)]
pub(super) enum TickKind {
    Added,
    Changed,
}

type Find = dyn FnMut(&mut World, TickRange, &mut Vec<Entity>) + Send + Sync;

pub(super) struct ColumnScan(Box<Find>);

impl ColumnScan {
    /// Of the `T` of the entities that match `F`.
    pub fn new<T: Component, F: ArchetypeFilter + 'static>(kind: TickKind) -> Self {
        // The query is made on the first tick, when a game has registered its disabling components.
        let mut query: Option<QueryState<(Entity, Ref<T>), F>> = None;
        Self(Box::new(move |world, since, found| {
            let query = query.get_or_insert_with(|| QueryState::new(world));
            if let Ok(tables) = query.contiguous_iter(world) {
                for (entities, column) in tables {
                    let ticks = match kind {
                        TickKind::Added => column.added_ticks_slice(),
                        TickKind::Changed => column.changed_ticks_slice(),
                    };
                    since.find(ticks, &mut |row| found.push(entities[row]));
                }
                return;
            }
            let component = world.register_component::<T>();
            for archetype in query.matched_archetypes() {
                one_by_one(world, archetype, component, kind, since, found);
            }
        }))
    }

    /// Adds the entities whose tick is in the range to `found`.
    pub fn find(&mut self, world: &mut World, since: TickRange, found: &mut Vec<Entity>) {
        (self.0)(world, since, found);
    }
}

/// With a disabling component that is stored in a sparse set, Bevy lends no whole columns.
fn one_by_one(
    world: &World,
    archetype: ArchetypeId,
    component: ComponentId,
    kind: TickKind,
    since: TickRange,
    found: &mut Vec<Entity>,
) {
    let is_in_range = |&entity: &Entity| {
        world.entity(entity).get_change_ticks_by_id(component).is_some_and(|ticks| match kind {
            TickKind::Added => since.contains(ticks.added),
            TickKind::Changed => since.contains(ticks.changed),
        })
    };
    let entities = world.archetypes()[archetype].entities().iter().map(|it| it.id());
    found.extend(entities.filter(is_in_range));
}
