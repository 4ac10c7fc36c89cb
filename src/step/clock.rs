//! Running a tick by the [`TumbleClock`].

use core::time::Duration;

use bevy::prelude::*;

use crate::{body::TumbleClock, forces::QueuedPushes};

/// How the latest run of the plugin's schedule went.
#[derive(Resource, Default)]
pub(crate) struct LastTick {
    /// The seconds that passed for the bodies in each of the schedule's.
    pub speed: f64,
    /// Set by the step, and cleared after `TumbleSystems`.
    has_stepped: bool,
}

/// Calls `step` with `Time` and the queued forces as the [`TumbleClock`] has them.
pub(crate) fn with_clock(world: &mut World, step: impl FnOnce(&mut World)) {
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
///
/// It is exclusive so that it runs on the schedule's own thread. Waking another takes longer than a small tick.
pub(crate) fn notice_skipped_tick(world: &mut World) {
    let mut last = world.resource_mut::<LastTick>();
    if !core::mem::take(&mut last.has_stepped) {
        last.speed = 0.0;
        world.resource_mut::<QueuedPushes>().scale_forces(0.0);
    }
}
