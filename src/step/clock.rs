//! Pausing, stepping and slowing the physics alone.

use core::time::Duration;

use bevy::prelude::*;

use crate::forces::QueuedPushes;

/// Pauses, steps and slows the physics, while the rest of the game runs on.
///
/// While it is paused, bodies are still weighed, and follow a game's writes and impulses. Forces act on them only for
/// the time that passes for them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn debug_keys(keys: Res<ButtonInput<KeyCode>>, mut clock: ResMut<TumbleClock>) {
///     clock.is_paused ^= keys.just_pressed(KeyCode::KeyP);
///     if keys.just_pressed(KeyCode::Period) {
///         clock.step();
///     }
///     clock.speed = if keys.pressed(KeyCode::Tab) { 0.1 } else { 1.0 };
/// }
/// # bevy::ecs::system::assert_is_system(debug_keys);
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct TumbleClock {
    /// The length of a tick, as a multiple of the schedule's own. Slow motion therefore stays smooth. One by default.
    pub speed: f32,
    /// Whether no time passes.
    pub is_paused: bool,
    /// The ticks that are to run despite the pause.
    steps: u32,
}

impl Default for TumbleClock {
    fn default() -> Self {
        Self { speed: 1.0, is_paused: false, steps: 0 }
    }
}

impl TumbleClock {
    /// Runs one more tick, and then stays paused.
    pub const fn step(&mut self) {
        self.is_paused = true;
        self.steps = self.steps.saturating_add(1);
    }

    /// The speed of the next tick, which uses up a step.
    const fn take_speed(&mut self) -> f32 {
        let runs = !self.is_paused || self.steps > 0;
        self.steps = if self.is_paused { self.steps.saturating_sub(1) } else { 0 };
        if runs { self.speed } else { 0.0 }
    }
}

/// How the latest run of the plugin's schedule went.
#[derive(Resource, Default)]
pub(crate) struct LastTick {
    /// The seconds that passed for the bodies in each of the schedule's.
    pub speed: f64,
    /// Set by the step, and cleared after `TumbleSystems`.
    has_stepped: bool,
}

/// Calls `step` with `Time` and the queued forces as the [`TumbleClock`] has them.
pub(super) fn with_clock(world: &mut World, step: impl FnOnce(&mut World)) {
    let time = *world.resource::<Time>();
    let (speed, delta) = start_tick(world, time.delta());
    *world.resource_mut::<LastTick>() = LastTick { speed, has_stepped: true };
    if speed == 1.0 {
        return step(world);
    }
    world.resource_mut::<QueuedPushes>().scale_forces(speed);
    let mut scaled = Time::<()>::default();
    scaled.advance_to(time.elapsed().saturating_sub(delta));
    scaled.advance_by(delta);
    *world.resource_mut::<Time>() = scaled;
    step(world);
    *world.resource_mut::<Time>() = time;
}

/// The speed and the length of a tick for which the schedule has `delta`.
fn start_tick(world: &mut World, delta: Duration) -> (f64, Duration) {
    let Some(mut clock) = world.get_resource_mut::<TumbleClock>() else { return (1.0, delta) };
    let mut after = *clock;
    let speed = f64::from(after.take_speed());
    clock.set_if_neq(after);
    match Duration::try_from_secs_f64(delta.as_secs_f64() * speed) {
        Ok(delta) => (speed, delta),
        Err(_) => {
            warn_once!(
                "The speed of TumbleClock is {speed}, so the physics is paused until that is mended"
            );
            (0.0, Duration::ZERO)
        }
    }
}

/// Where a run condition has kept the step from running, the forces of that time must not add up for later.
pub(crate) fn notice_skipped_tick(mut last: ResMut<LastTick>, mut queue: ResMut<QueuedPushes>) {
    if !core::mem::take(&mut last.has_stepped) {
        last.speed = 0.0;
        queue.scale_forces(0.0);
    }
}
