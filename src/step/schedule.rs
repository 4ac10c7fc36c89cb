//! The order of the step.

use bevy::prelude::*;

use super::{
    free::step_free_bodies,
    general::{
        Leftovers, clear_edits, clear_pushes, flag_edited_bodies, load_special_bodies,
        step_remaining_bodies,
    },
    upkeep::{complete_bodies, hold_static_bodies, report_scenery, warn_of_idle_mounts},
};
use crate::{
    body::{
        AngularVelocity, InverseInertiaWorld, Sleeping, Static,
        changes::StageEnds,
        edits::{Edit, WatchEdits},
        stages::{MassSchedule, NoticeEdits, StepSchedule},
    },
    forces::{
        part_forces::{PartForces, gather_part_forces},
        prepare::ActiveBodies,
    },
    mounts::{LockedAxes, Planar},
};

pub(crate) fn plugin(app: &mut App) {
    let step = (
        report_scenery,
        warn_of_idle_mounts,
        hold_static_bodies,
        gather_part_forces,
        flag_edited_bodies,
        load_special_bodies,
        #[cfg(feature = "contacts")]
        crate::dynamics::tick::solve_contacts,
        step_free_bodies,
        step_remaining_bodies,
        clear_pushes,
        #[cfg(feature = "contacts")]
        crate::dynamics::sleeping::seal_sleepers,
        clear_edits,
    );
    app.watch::<Static, ()>(Edit::Motion)
        .watch::<AngularVelocity, With<Static>>(Edit::Motion)
        .watch::<InverseInertiaWorld, With<Static>>(Edit::Motion)
        .watch_presence::<Sleeping, ()>(Edit::Motion)
        .watch_presence::<LockedAxes, ()>(Edit::Motion)
        .watch_presence::<Planar, ()>(Edit::Motion)
        .add_systems(StepSchedule, step.chain().after(NoticeEdits))
        .add_systems(MassSchedule, complete_bodies.before(NoticeEdits))
        .init_resource::<PartForces>()
        .init_resource::<ActiveBodies>()
        .init_resource::<Leftovers>();
}

/// Advances every body by one tick.
pub(crate) fn step_bodies(world: &mut World) {
    world.run_schedule(StepSchedule);
    let end = world.increment_change_tick();
    world.resource_mut::<StageEnds>().step = end;
}
