//! The order of the step.

use bevy::prelude::*;

use super::{
    clock::{LastTick, with_clock},
    free::{Leftovers, step_free_bodies},
    general::{
        clear_pushes, end_tick, mark_edited_bodies, mark_pushed_bodies, prepare_special_bodies,
        step_leftovers, step_special_bodies,
    },
    immobile::{hold_static_bodies, report_collider_faults, warn_of_idle_mounts},
    parents::{ParentFrames, record_parent_ends, record_parent_starts},
    repair::complete_bodies,
};
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaWorld, Sleeping, Static, TumbleClock,
        changes::StageEnds,
        edits::{Edit, WatchEdits},
        late::apply_late_commands,
        stages::{MassSchedule, NoticeEdits, StepSchedule, StepSet},
    },
    diagnostics::{StageTimer, TimedStage, lap, publish_stage_times},
    forces::{
        part_forces::{PartForces, gather_part_forces},
        point_gravity::{Attractors, gather_attractors},
        prepared_bodies::PreparedBodies,
    },
    mounts::{LockedAxes, Planar},
};

pub(crate) fn plugin(app: &mut App) {
    let prepare = (
        report_collider_faults,
        warn_of_idle_mounts,
        hold_static_bodies,
        gather_part_forces,
        mark_edited_bodies,
        record_parent_starts,
        prepare_special_bodies,
        lap(TimedStage::Prepare),
    );
    // A body that gains or loses a `Fault` changes from ordinary to special or back. Commands wait until
    // all of these have run, or it would be stepped twice.
    let advance = (
        step_free_bodies::<Without<ChildOf>>,
        lap(TimedStage::FreeBodies),
        step_leftovers,
        step_special_bodies,
        lap(TimedStage::WriteBack),
        record_parent_ends,
        step_free_bodies::<With<ChildOf>>,
        lap(TimedStage::FreeBodies),
        step_leftovers,
    )
        .chain_ignore_deferred();
    let advance = (mark_pushed_bodies, advance, clear_pushes, lap(TimedStage::WriteBack));

    use StepSet::*;
    app.register_type::<TumbleClock>()
        .init_resource::<TumbleClock>()
        .init_resource::<LastTick>()
        .init_resource::<PartForces>()
        .init_resource::<Attractors>()
        .init_resource::<PreparedBodies>()
        .init_resource::<ParentFrames>()
        .init_resource::<Leftovers>()
        .watch::<Static, ()>(Edit::Motion)
        .watch::<AngularMomentum, With<Static>>(Edit::Motion)
        .watch::<AngularVelocity, With<Static>>(Edit::Motion)
        .watch::<InverseInertiaWorld, With<Static>>(Edit::Motion)
        .watch_presence::<Sleeping, ()>(Edit::Motion)
        .watch_presence::<LockedAxes, ()>(Edit::Motion)
        .watch_presence::<Planar, ()>(Edit::Motion)
        .add_systems(MassSchedule, complete_bodies.before(NoticeEdits))
        .configure_sets(
            StepSchedule,
            (NoticeEdits, Prepare, Solve, Advance, Settle, Finish).chain(),
        )
        .add_systems(StepSchedule, gather_attractors.before(NoticeEdits))
        .add_systems(StepSchedule, prepare.chain().in_set(Prepare))
        .add_systems(StepSchedule, advance.chain().in_set(Advance))
        .add_systems(StepSchedule, (end_tick, publish_stage_times).in_set(Finish));
}

/// Advances every body by one tick.
pub(crate) fn step_bodies(world: &mut World) {
    StageTimer::start(world);
    with_clock(world, |world| world.run_schedule(StepSchedule));
    let end = world.increment_change_tick();
    world.resource_mut::<StageEnds>().step = end;
    apply_late_commands(world);
}
