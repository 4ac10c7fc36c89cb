//! The one way in which the plugin notices a game's edits.
//!
//! Each folder says which components it depends on, with [`WatchEdits`]. Writes are found by scanning
//! columns of change ticks, which costs a fraction of a nanosecond an entity, and removals are read
//! from Bevy's record of them. Both end up in [`Edits`].
//!
//! An edit only says where to look again. It may have changed no value, as when a game sets the same
//! force on each frame or restores a snapshot, so looking again must never change a result.

use core::mem::take;

use bevy::{
    ecs::{
        archetype::ArchetypeGeneration, component::ComponentId, entity::EntityHashSet,
        lifecycle::RemovedComponentEntity, message::MessageCursor, query::ArchetypeFilter,
    },
    prelude::*,
};

use super::{
    changes::{StageEnds, TickRange, age_stage_ends},
    dormant::DisabledEntities,
    late::LateCommands,
    scan::{ErasedScan, TickKind, erased_scan},
};

/// What an edit of a component bears on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    /// The mass or the collider of the body that the entity belongs to.
    Part,
    /// Only the mass of the entity's own part.
    Weight,
    /// The mass and the colliders of the entity and of everything below it.
    Subtree,
    /// Where the entity is, how it moves, or what acts on it.
    Motion,
}

/// The entities with each kind of [`Edit`] that has yet to be acted on.
#[derive(Resource, Default)]
pub(crate) struct Edits {
    pub parts: Vec<Entity>,
    pub weights: Vec<Entity>,
    pub subtrees: EntityHashSet,
    /// Each part that may have left its body, with that body.
    pub departures: Vec<(Entity, Entity)>,
    pub motion: EntityHashSet,
}

impl Edits {
    fn add(&mut self, entity: Entity, edit: Edit) {
        match edit {
            Edit::Part => self.parts.push(entity),
            Edit::Weight => self.weights.push(entity),
            Edit::Subtree => _ = self.subtrees.insert(entity),
            Edit::Motion => _ = self.motion.insert(entity),
        }
    }
}

/// The filter `F` narrows the tables that are scanned. A removal counts on any entity.
pub(crate) trait WatchEdits {
    /// Notices each insertion, write and removal of `T`.
    fn watch<T: Component, F: ArchetypeFilter + 'static>(&mut self, edit: Edit) -> &mut Self;

    /// Notices when `T` comes or goes, but not when it is written.
    fn watch_presence<T: Component, F: ArchetypeFilter + 'static>(
        &mut self,
        edit: Edit,
    ) -> &mut Self;

    /// Notices when `T` goes, even with its whole entity, which the others leave out.
    #[cfg(feature = "contacts")]
    fn watch_despawns<T: Component>(&mut self, edit: Edit) -> &mut Self;
}

impl WatchEdits for App {
    fn watch<T: Component, F: ArchetypeFilter + 'static>(&mut self, edit: Edit) -> &mut Self {
        watch_removals::<T>(self, edit, false);
        watch_writes(self, edit, erased_scan::<T, F>(TickKind::Changed))
    }

    fn watch_presence<T: Component, F: ArchetypeFilter + 'static>(
        &mut self,
        edit: Edit,
    ) -> &mut Self {
        watch_removals::<T>(self, edit, false);
        watch_writes(self, edit, erased_scan::<T, F>(TickKind::Added))
    }

    #[cfg(feature = "contacts")]
    fn watch_despawns<T: Component>(&mut self, edit: Edit) -> &mut Self {
        watch_removals::<T>(self, edit, true);
        self
    }
}

#[derive(Resource, Default)]
struct WriteWatchers {
    all: Vec<(Edit, Box<dyn ErasedScan>)>,
    /// The indices of those that matched any table, when the world had this generation of archetypes. Most match none.
    in_use: Vec<usize>,
    generation: Option<ArchetypeGeneration>,
}

fn watch_writes(app: &mut App, edit: Edit, scan: Box<dyn ErasedScan>) -> &mut App {
    app.world_mut().resource_mut::<WriteWatchers>().all.push((edit, scan));
    app
}

/// Notices what bears on masses and colliders.
pub(crate) fn notice_part_edits(world: &mut World) {
    let since = world.resource::<StageEnds>().since_weighing(world.read_change_tick());
    notice_writes(world, since, |edit| edit != Edit::Motion);
    notice_removals(world);
}

pub(crate) fn notice_motion_edits(world: &mut World) {
    let since = world.resource::<StageEnds>().since_step(world.read_change_tick());
    notice_writes(world, since, |edit| edit == Edit::Motion);
    notice_removals(world);
}

/// One system runs all the scans of a stage. A system for each would take longer to compile than to run.
fn notice_writes(world: &mut World, since: TickRange, is_wanted: fn(Edit) -> bool) {
    let WriteWatchers { mut all, mut in_use, generation } = take(&mut *world.resource_mut());
    if generation != Some(world.archetypes().generation()) {
        in_use = (0..all.len()).filter(|&index| all[index].1.matches_any(world)).collect();
    }
    let mut edits = take(&mut *world.resource_mut::<Edits>());
    for &index in &in_use {
        let (edit, scan) = &mut all[index];
        if is_wanted(*edit) {
            scan.find(world, since, &mut |entity| edits.add(entity, *edit));
        }
    }
    let generation = Some(world.archetypes().generation());
    *world.resource_mut() = WriteWatchers { all, in_use, generation };
    *world.resource_mut::<Edits>() = edits;
}

#[derive(Resource, Default)]
struct RemovalWatchers(Vec<RemovalWatcher>);

struct RemovalWatcher {
    component: ComponentId,
    edit: Edit,
    includes_despawns: bool,
    cursor: MessageCursor<RemovedComponentEntity>,
}

fn watch_removals<T: Component>(app: &mut App, edit: Edit, includes_despawns: bool) {
    let component = app.world_mut().register_component::<T>();
    let watcher = RemovalWatcher { component, edit, includes_despawns, cursor: default() };
    app.world_mut().resource_mut::<RemovalWatchers>().0.push(watcher);
}

fn notice_removals(world: &mut World) {
    let mut watchers = take(&mut world.resource_mut::<RemovalWatchers>().0);
    let (removals, entities, mut found) =
        (world.removed_components(), world.entities(), Vec::new());
    for watcher in &mut watchers {
        let Some(messages) = removals.get(watcher.component) else { continue };
        for entity in watcher.cursor.read(messages).cloned().map(Entity::from) {
            if watcher.includes_despawns || entities.contains(entity) {
                found.push((entity, watcher.edit));
            }
        }
    }
    world.resource_mut::<RemovalWatchers>().0 = watchers;
    let mut edits = world.resource_mut::<Edits>();
    found.into_iter().for_each(|(entity, edit)| edits.add(entity, edit));
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Edits>()
        .init_resource::<WriteWatchers>()
        .init_resource::<RemovalWatchers>()
        .init_resource::<StageEnds>()
        .init_resource::<LateCommands>()
        .init_resource::<DisabledEntities>()
        .add_observer(age_stage_ends)
        // Bevy keeps a removal for two frames, which at a high frame rate is less than a tick.
        .add_systems(Last, notice_removals.ambiguous_with_all());
}
