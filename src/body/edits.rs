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
        component::ComponentId,
        entity::{Entities, EntityHashSet},
        lifecycle::{RemovedComponentEntity, RemovedComponentMessages},
        message::MessageCursor,
        query::ArchetypeFilter,
        schedule::{InternedScheduleLabel, ScheduleLabel},
    },
    prelude::*,
};

use super::{
    changes::{StageEnds, TickRange, age_stage_ends},
    dormant::{DisabledEntities, FollowDisabling},
    late::LateCommands,
    scan::{ErasedScan, TickKind},
    stages::{MassSchedule, NoticeEdits, ScanForEdits, StepSchedule, serial_schedule},
};

/// What an edit of a component bears on. The scan for each kind is in a set of that name.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edit {
    /// The mass or the collider of the body that the entity belongs to.
    Part,
    /// Only the mass of the entity's own part.
    Weight,
    /// The mass and the colliders of the entity and of everything below it.
    Subtree,
    /// Where the entity is, how it moves, or what acts on it.
    Motion,
    /// The same, where it matters only to a body that rests. In a game with no colliders and no mounts,
    /// nothing is scanned for it.
    #[cfg(feature = "contacts")]
    Rest,
}

impl Edit {
    const ALL: &[Self] = &[
        Self::Part,
        Self::Weight,
        Self::Subtree,
        Self::Motion,
        #[cfg(feature = "contacts")]
        Self::Rest,
    ];

    /// The schedule that acts on it.
    fn schedule(self) -> InternedScheduleLabel {
        match self {
            Self::Part | Self::Weight | Self::Subtree => MassSchedule.intern(),
            _ => StepSchedule.intern(),
        }
    }

    /// The writes that this schedule has yet to see.
    fn unseen(self, world: &World) -> TickRange {
        let (ends, now) = (world.resource::<StageEnds>(), world.read_change_tick());
        match self {
            Self::Part | Self::Weight | Self::Subtree => ends.since_weighing(now),
            _ => ends.since_step(now),
        }
    }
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
            _ => _ = self.motion.insert(entity),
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
        watch_writes(self, edit, ErasedScan::new::<T, F>(TickKind::Changed))
    }

    fn watch_presence<T: Component, F: ArchetypeFilter + 'static>(
        &mut self,
        edit: Edit,
    ) -> &mut Self {
        watch_removals::<T>(self, edit, false);
        watch_writes(self, edit, ErasedScan::new::<T, F>(TickKind::Added))
    }

    #[cfg(feature = "contacts")]
    fn watch_despawns<T: Component>(&mut self, edit: Edit) -> &mut Self {
        watch_removals::<T>(self, edit, true);
        self
    }
}

#[derive(Resource, Default)]
struct WriteWatchers(Vec<(Edit, ErasedScan)>);

fn watch_writes(app: &mut App, edit: Edit, scan: ErasedScan) -> &mut App {
    app.world_mut().resource_mut::<WriteWatchers>().0.push((edit, scan));
    app
}

/// One system runs all the scans for a kind of edit. A system for each would take longer to compile than to run.
fn notice_writes(world: &mut World, edit: Edit) {
    let since = edit.unseen(world);
    let mut watchers = take(&mut world.resource_mut::<WriteWatchers>().0);
    let mut edits = take(&mut *world.resource_mut::<Edits>());
    for (_, scan) in watchers.iter_mut().filter(|(watched, _)| *watched == edit) {
        scan.find(world, since, &mut |entity| edits.add(entity, edit));
    }
    world.resource_mut::<WriteWatchers>().0 = watchers;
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

fn notice_removals(
    removals: &RemovedComponentMessages,
    entities: &Entities,
    mut watchers: ResMut<RemovalWatchers>,
    mut edits: ResMut<Edits>,
) {
    for watcher in &mut watchers.0 {
        let Some(messages) = removals.get(watcher.component) else { continue };
        for entity in watcher.cursor.read(messages).cloned().map(Entity::from) {
            if watcher.includes_despawns || entities.contains(entity) {
                edits.add(entity, watcher.edit);
            }
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Edits>()
        .init_resource::<WriteWatchers>()
        .init_resource::<RemovalWatchers>()
        .init_resource::<StageEnds>()
        .init_resource::<LateCommands>()
        .init_resource::<DisabledEntities>()
        .add_observer(age_stage_ends);
    for stage in [MassSchedule.intern(), StepSchedule.intern()] {
        app.add_schedule(serial_schedule(stage))
            .configure_sets(stage, (ScanForEdits, FollowDisabling).chain().in_set(NoticeEdits));
    }
    for &edit in Edit::ALL {
        let scan = move |world: &mut World| notice_writes(world, edit);
        app.add_systems(edit.schedule(), scan.in_set(ScanForEdits).in_set(edit));
    }
    // Bevy keeps a removal for two frames, which at a high frame rate is less than a tick.
    for schedule in [MassSchedule.intern(), StepSchedule.intern(), Last.intern()] {
        app.configure_sets(schedule, ScanForEdits.ambiguous_with(ScanForEdits))
            .add_systems(schedule, notice_removals.in_set(ScanForEdits));
    }
}
