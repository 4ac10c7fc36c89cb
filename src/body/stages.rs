//! The two schedules that make up a tick.

use bevy::{
    ecs::schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};

/// Runs in [`TumbleStage::Mass`](crate::TumbleStage::Mass): rebuilds masses and colliders.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MassSchedule;

/// Runs in [`TumbleStage::Step`](crate::TumbleStage::Step): advances the bodies.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StepSchedule;

/// The systems at the start of each schedule that find what a game has edited.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NoticeEdits;

/// The first of those. Each only adds to what is to be looked at again, so their order does not matter.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScanForEdits;

/// The systems of [`MassSchedule`] that bring `ComputedMass` up to date.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Weigh;

/// The rest of [`StepSchedule`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StepSet {
    /// Reads the bodies that the SIMD step cannot take.
    Prepare,
    /// Takes the bodies that act on each other to the end of the tick.
    Solve,
    /// Advances all the others, and writes every body's components.
    Advance,
    /// Acts on the state as it has been rounded and stored.
    Settle,
    /// Drops what was only for this tick.
    Finish,
}

/// The schedule of a stage. Its systems are too short to be worth a thread each.
///
/// The order that Bevy gives to unordered systems differs between processors, so a test checks that none of those conflict.
pub(crate) fn serial_schedule(label: impl ScheduleLabel) -> Schedule {
    let mut schedule = Schedule::new(label);
    let settings = ScheduleBuildSettings { ambiguity_detection: LogLevel::Ignore, ..default() };
    schedule.set_executor(SingleThreadedExecutor::new()).set_build_settings(settings);
    schedule
}
