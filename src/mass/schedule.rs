//! The components that weighing depends on, and running its schedule.

use bevy::prelude::*;

use super::{
    disabling::DisabledRows,
    draining::{Draining, Drains},
    parts::{
        ComputedMass, Density, Hollow, InertiaScale, Mass, PartOf, PartOwner, RigidBody, TotalMass,
    },
    shape::Shape,
    tree::IsBody,
    watch::StaleOwners,
    weigh::CenterShifts,
};
use crate::{
    body::{
        InverseInertiaLocal, Static,
        ancestor::Ancestor,
        changes::StageEnds,
        edits::{Edit, WatchEdits},
        late::apply_late_commands,
        loading::load_whole,
        stages::{MassSchedule, run_stage},
    },
    diagnostics::{StageTimer, TimedStage},
};

/// An observer of `PartOf` may edit a part, or add more. What is left after so many passes waits for the next tick.
const MAX_PASSES: usize = 4;

/// An entity whose becoming a body may take parts from another.
type InHierarchy = Or<(With<ChildOf>, With<Children>)>;

/// An entity whose `Transform`, once it has one, joins what is below it to what is above.
type Unlinked = Or<((With<ChildOf>, Without<PartOf>), With<Ancestor>)>;

/// An entity that cannot be a part, though a restored snapshot may say that it is.
type NoPart = Or<(Without<Transform>, IsBody)>;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(load_whole::<Shape>)
        .init_resource::<StaleOwners>()
        .init_resource::<CenterShifts>()
        .init_resource::<Drains>()
        .init_resource::<DisabledRows>()
        .watch::<RigidBody, ()>(Edit::Part)
        .watch::<Shape, ()>(Edit::Part)
        .watch::<Mass, ()>(Edit::Weight)
        .watch::<Hollow, ()>(Edit::Part)
        .watch::<Draining, ()>(Edit::Part)
        .watch::<TotalMass, ()>(Edit::Part)
        .watch::<InertiaScale, ()>(Edit::Part)
        .watch::<InverseInertiaLocal, With<PartOwner>>(Edit::Part)
        .watch::<ComputedMass, ()>(Edit::Part)
        .watch::<Density, ()>(Edit::Subtree)
        .watch::<ChildOf, ()>(Edit::Subtree)
        .watch_presence::<PartOf, NoPart>(Edit::Subtree)
        .watch_presence::<Transform, Unlinked>(Edit::Subtree)
        .watch_presence::<InverseInertiaLocal, InHierarchy>(Edit::Subtree)
        .watch_presence::<Static, InHierarchy>(Edit::Subtree);

    #[cfg(feature = "mesh")]
    app.add_plugins(super::mesh::plugin::plugin);
}

/// Brings every body's mass up to date.
pub(crate) fn update_masses(world: &mut World) {
    StageTimer::start(world);
    for _ in 0..MAX_PASSES {
        // This fails only if an observer that the schedule set off asks for it again.
        if run_stage(world, MassSchedule).is_err() {
            return;
        }
        let end = world.increment_change_tick();
        world.resource_mut::<StageEnds>().weighing = end;
        if !apply_late_commands(world) {
            break;
        }
    }
    world.resource_mut::<StageTimer>().lap(TimedStage::Mass);
}
