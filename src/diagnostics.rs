//! How long each stage of a tick takes, as Bevy diagnostics.

use core::time::Duration;

use bevy::{
    diagnostic::{Diagnostic, DiagnosticMeasurement, DiagnosticPath, DiagnosticsStore},
    platform::time::Instant,
    prelude::*,
};

/// A stretch of the tick that is timed on its own.
#[derive(Clone, Copy)]
pub(crate) enum TimedStage {
    Mass,
    Prepare,
    #[cfg(feature = "contacts")]
    BroadPhase,
    #[cfg(feature = "contacts")]
    NarrowPhase,
    #[cfg(feature = "contacts")]
    Islands,
    #[cfg(any(feature = "contacts", feature = "joints"))]
    Solver,
    #[cfg(feature = "contacts")]
    ContinuousCollision,
    #[cfg(feature = "contacts")]
    SleepAndEvents,
    FreeBodies,
    WriteBack,
}

/// The diagnostic of each [`TimedStage`], in the same order.
pub(crate) const STAGE_PATHS: &[DiagnosticPath] = &[
    DiagnosticPath::const_new("bevy_tumble/mass"),
    DiagnosticPath::const_new("bevy_tumble/prepare"),
    #[cfg(feature = "contacts")]
    DiagnosticPath::const_new("bevy_tumble/broad_phase"),
    #[cfg(feature = "contacts")]
    DiagnosticPath::const_new("bevy_tumble/narrow_phase"),
    #[cfg(feature = "contacts")]
    DiagnosticPath::const_new("bevy_tumble/islands"),
    #[cfg(any(feature = "contacts", feature = "joints"))]
    DiagnosticPath::const_new("bevy_tumble/solver"),
    #[cfg(feature = "contacts")]
    DiagnosticPath::const_new("bevy_tumble/continuous_collision"),
    #[cfg(feature = "contacts")]
    DiagnosticPath::const_new("bevy_tumble/sleep_and_events"),
    DiagnosticPath::const_new("bevy_tumble/free_bodies"),
    DiagnosticPath::const_new("bevy_tumble/write_back"),
];

/// The time spent in each stage since the last tick ended.
#[derive(Resource, Default)]
pub(crate) struct StageTimer {
    /// When the last stage ended. `None` in an app with no diagnostics, which never reads the clock.
    lap_start: Option<Instant>,
    times: [Duration; STAGE_PATHS.len()],
}

impl StageTimer {
    /// Call it before a schedule whose stages are timed.
    pub fn start(world: &mut World) {
        let now = world.contains_resource::<DiagnosticsStore>().then(Instant::now);
        world.resource_mut::<Self>().lap_start = now;
    }

    /// Counts the time since the last lap toward `stage`.
    pub fn lap(&mut self, stage: TimedStage) {
        if let Some(start) = &mut self.lap_start {
            let now = Instant::now();
            self.times[stage as usize] += now - *start;
            *start = now;
        }
    }
}

/// A system that ends a stretch of `stage`.
pub(crate) fn lap(stage: TimedStage) -> impl FnMut(ResMut<StageTimer>) {
    move |mut timer| timer.lap(stage)
}

/// Adds a measurement for each stage, in milliseconds.
pub(crate) fn publish_stage_times(
    mut timer: ResMut<StageTimer>,
    store: Option<ResMut<DiagnosticsStore>>,
) {
    let (Some(mut store), Some(time)) = (store, timer.lap_start) else { return };
    for (path, spent) in STAGE_PATHS.iter().zip(core::mem::take(&mut timer.times)) {
        // Registering here, and not when the plugin is built, makes the order of plugins not matter.
        if store.get(path).is_none() {
            store.add(Diagnostic::new(path.clone()).with_suffix(" ms"));
        }
        if let Some(diagnostic) = store.get_mut(path).filter(|diagnostic| diagnostic.is_enabled) {
            diagnostic
                .add_measurement(DiagnosticMeasurement { time, value: spent.as_secs_f64() * 1e3 });
        }
    }
}
