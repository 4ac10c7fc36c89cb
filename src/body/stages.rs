//! The two schedules that make up a tick. `tick.rs` lists their systems.

use bevy::{
    ecs::{
        schedule::{ScheduleLabel, SingleThreadedExecutor},
        world::error::TryRunScheduleError,
    },
    prelude::*,
};

use super::sparse_disabling::with_dense_filters;

/// Runs in [`TumbleStage::Mass`](crate::TumbleStage::Mass): rebuilds masses and colliders.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MassSchedule;

/// Runs in [`TumbleStage::Step`](crate::TumbleStage::Step): advances the bodies.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StepSchedule;

/// The schedule of a stage. Its systems are too short to be worth a thread each.
pub(crate) fn serial_schedule(label: impl ScheduleLabel) -> Schedule {
    let mut schedule = Schedule::new(label);
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
}

/// It fails only if that stage is running already. Each query in it can borrow whole columns.
pub(crate) fn run_stage(
    world: &mut World,
    label: impl ScheduleLabel,
) -> Result<(), TryRunScheduleError> {
    with_dense_filters(world, |world| world.try_run_schedule(label))
}
