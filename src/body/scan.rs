//! Finding changes in whole columns at a time, several times faster than a `Changed` filter.
//!
//! With a disabling component that is stored in a sparse set, Bevy lends no whole columns. Entities are then read one by one.

use bevy::{
    ecs::{
        archetype::ArchetypeId, component::ComponentId, query::ArchetypeFilter, system::SystemParam,
    },
    prelude::*,
};

use super::changes::TickRange;

/// Which of a component's two change ticks is read.
#[derive(Clone, Copy)]
pub(super) enum TickKind {
    Added,
    Changed,
}

impl TickKind {
    fn choose<T>(self, added: T, changed: T) -> T {
        match self {
            Self::Added => added,
            Self::Changed => changed,
        }
    }
}

/// A scan of the `T` of the entities that match `F`.
#[derive(SystemParam)]
pub(crate) struct ChangeScan<'w, 's, T: Component, F: ArchetypeFilter + 'static = ()> {
    query: Query<'w, 's, (Entity, Ref<'static, T>), F>,
}

impl<T: Component, F: ArchetypeFilter> ChangeScan<'_, '_, T, F> {
    pub fn changed(&self, since: TickRange, mut visit: impl FnMut(Entity, &T)) {
        self.find(TickKind::Changed, since, &mut visit);
    }

    #[cfg(any(feature = "contacts", feature = "joints"))]
    pub fn added(&self, since: TickRange, mut visit: impl FnMut(Entity, &T)) {
        self.find(TickKind::Added, since, &mut visit);
    }

    fn find(&self, kind: TickKind, since: TickRange, visit: &mut dyn FnMut(Entity, &T)) {
        if self.find_in_columns(kind, since, visit) {
            return;
        }
        for (entity, value) in &self.query {
            if since.contains(kind.choose(value.added(), value.last_changed())) {
                visit(entity, &value);
            }
        }
    }

    /// Returns whether Bevy lent them.
    fn find_in_columns(
        &self,
        kind: TickKind,
        since: TickRange,
        visit: &mut dyn FnMut(Entity, &T),
    ) -> bool {
        let Ok(tables) = self.query.contiguous_iter() else { return false };
        for (entities, column) in tables {
            let ticks = kind.choose(column.added_ticks_slice(), column.changed_ticks_slice());
            since.find(ticks, &mut |row| visit(entities[row], &column[row]));
        }
        true
    }
}

/// A [`ChangeScan`] with its types hidden, so that one system can run many.
pub(super) trait ErasedScan: Send + Sync {
    fn matches_any(&mut self, world: &mut World) -> bool;

    /// Calls `visit` with each entity whose tick is in the range.
    fn find(&mut self, world: &mut World, since: TickRange, visit: &mut dyn FnMut(Entity));
}

struct TypedScan<T: Component, F: ArchetypeFilter + 'static> {
    kind: TickKind,
    /// It is made on the first tick, when a game has registered its disabling components.
    state: Option<QueryState<(Entity, Ref<'static, T>), F>>,
}

pub(super) fn erased_scan<T: Component, F: ArchetypeFilter + 'static>(
    kind: TickKind,
) -> Box<dyn ErasedScan> {
    Box::new(TypedScan::<T, F> { kind, state: None })
}

impl<T: Component, F: ArchetypeFilter> ErasedScan for TypedScan<T, F> {
    fn matches_any(&mut self, world: &mut World) -> bool {
        let state = self.state.get_or_insert_with(|| QueryState::new(world));
        state.update_archetypes(world);
        state.matched_archetypes().next().is_some()
    }

    fn find(&mut self, world: &mut World, since: TickRange, visit: &mut dyn FnMut(Entity)) {
        let Some(state) = &mut self.state else { return };
        let scan = ChangeScan { query: state.query(world) };
        if !scan.find_in_columns(self.kind, since, &mut |entity, _| visit(entity)) {
            let component = world.register_component::<T>();
            for archetype in state.matched_archetypes() {
                find_in_archetype(world, archetype, component, self.kind, since, visit);
            }
        }
    }
}

/// It is not generic, since a query's iterator would be compiled anew for each of some sixty scans.
fn find_in_archetype(
    world: &World,
    archetype: ArchetypeId,
    component: ComponentId,
    kind: TickKind,
    since: TickRange,
    visit: &mut dyn FnMut(Entity),
) {
    for entity in world.archetypes()[archetype].entities().iter().map(|it| it.id()) {
        let ticks = world.entity(entity).get_change_ticks_by_id(component);
        if ticks.is_some_and(|ticks| since.contains(kind.choose(ticks.added, ticks.changed))) {
            visit(entity);
        }
    }
}
