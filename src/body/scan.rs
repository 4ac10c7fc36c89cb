//! Finding changes in whole columns at a time, several times faster than a `Changed` filter.
//!
//! It works only [within a stage](super::stages::run_stage).

use bevy::{
    ecs::{query::ArchetypeFilter, system::SystemParam},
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
        for (entities, column) in self.query.contiguous_iter().into_iter().flatten() {
            let ticks = kind.choose(column.added_ticks_slice(), column.changed_ticks_slice());
            since.find(ticks, &mut |row| visit(entities[row], &column[row]));
        }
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
        ChangeScan { query: state.query(world) }
            .find(self.kind, since, &mut |entity, _| visit(entity));
    }
}
