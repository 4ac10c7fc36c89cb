//! Running the step by the [`TumbleClock`]: once for a run of the schedule, or several times if the clock is fast.

use core::time::Duration;

use bevy::prelude::*;

use crate::{body::TumbleClock, forces::QueuedPushes};

/// A leap of fewer ticks would cost more than it saves.
pub(crate) const MIN_LEAP_TICKS: u32 = 8;

/// How the latest run of the plugin's schedule went.
#[derive(Resource, Default)]
pub(crate) struct LastTick {
    /// The seconds that passed for the bodies in each of the schedule's. Until the run is over, those that ticks alone would give.
    pub speed: f64,
    /// Within a run, the seconds that ticks alone would give after the present one.
    pub ahead: f64,
    /// Set by the step, and cleared after `TumbleSystems`.
    has_stepped: bool,
}

/// What passes between the clock and a [leap](crate::warp), in seconds.
#[derive(Resource, Default)]
pub(crate) struct Warp {
    /// Whether this run is long enough for any, and whether one is to be tried after this tick.
    #[cfg_attr(not(feature = "contacts"), expect(dead_code))]
    pub may_leap: bool,
    is_due: bool,
    /// The length of a whole tick, and what is left of the run after this one.
    pub tick: f64,
    pub left: f64,
    /// What the leap has taken of that, and how many ticks of the budget.
    pub leapt: f64,
    pub cost: u32,
}

pub(crate) fn is_leap_due(warp: Res<Warp>) -> bool {
    warp.is_due
}

/// Calls `step` for each tick of this run, with `Time` and the queued forces as that has them. It is told whether it is the first.
pub(crate) fn with_clock(world: &mut World, mut step: impl FnMut(&mut World, bool)) {
    let time = *world.resource::<Time>();
    let (speed, max_ticks) = start_run(world, time.delta());
    let by_ticks = speed.min(max_ticks.into());
    *world.resource_mut::<LastTick>() = LastTick { speed: by_ticks, ahead: 0.0, has_stepped: true };
    let mut achieved = speed;
    if speed == 1.0 {
        step(world, true);
    } else if speed < 1.0 || time.delta().is_zero() {
        world.resource_mut::<QueuedPushes>().scale_forces(speed);
        set_delta(world, time, time.delta().mul_f64(speed));
        step(world, true);
    } else {
        achieved = run_fast(world, time, speed, max_ticks, step);
    }
    if speed != 1.0 {
        *world.resource_mut::<Time>() = time;
    }
    report(world, achieved);
}

/// Returns the speed that it reached.
fn run_fast(
    world: &mut World,
    time: Time,
    speed: f64,
    max_ticks: u32,
    mut step: impl FnMut(&mut World, bool),
) -> f64 {
    let (tick, forces) =
        (time.delta_secs_f64(), world.resource_mut::<QueuedPushes>().take_forces());
    // A game's own forces may depend on where a body is, so they are held for no more than the budget.
    let may_leap = forces.0.is_empty() && speed > f64::from(MIN_LEAP_TICKS + 1);
    // All these are in whole ticks.
    let (mut left, mut spent, mut next_try, mut patience) = (speed, 0, 0, MIN_LEAP_TICKS);
    while left > 0.0 && spent < max_ticks {
        let share =
            if left.ceil() <= f64::from(max_ticks - spent) { left / left.ceil() } else { 1.0 };
        left -= share;
        let is_due = may_leap && spent >= next_try && left >= MIN_LEAP_TICKS.into();
        *world.resource_mut() = Warp { may_leap, is_due, tick, left: left * tick, ..default() };
        world.resource_mut::<LastTick>().ahead = left.min((max_ticks - spent - 1).into()) * tick;
        world.resource_mut::<QueuedPushes>().add_forces(&forces, share);
        set_delta(world, time, time.delta().mul_f64(share));
        step(world, spent == 0);

        let Warp { leapt, cost, .. } = core::mem::take(&mut *world.resource_mut());
        spent = spent.saturating_add(cost).saturating_add(1);
        if leapt > 0.0 {
            (left, patience) =
                (if leapt < left * tick { left - leapt / tick } else { 0.0 }, MIN_LEAP_TICKS);
        } else if is_due {
            (next_try, patience) = (spent.saturating_add(patience), patience.saturating_mul(2));
        }
    }
    speed - left
}

fn set_delta(world: &mut World, time: Time, delta: Duration) {
    let mut scaled = Time::<()>::default();
    scaled.advance_to(time.elapsed().saturating_sub(delta));
    scaled.advance_by(delta);
    *world.resource_mut::<Time>() = scaled;
}

/// The speed and the budget of a run for which the schedule has `delta`.
fn start_run(world: &mut World, delta: Duration) -> (f64, u32) {
    let Some(mut clock) = world.get_resource_mut::<TumbleClock>() else { return (1.0, 1) };
    let mut after = *clock;
    let mut speed = f64::from(after.take_speed());
    clock.set_if_neq(after);
    if speed.is_nan()
        || speed < 0.0
        || Duration::try_from_secs_f64(delta.as_secs_f64() * speed).is_err()
    {
        warn_once!(
            "The speed of TumbleClock is {speed}, so the physics is paused until that is mended"
        );
        speed = 0.0;
    }
    (speed, after.max_ticks.max(1))
}

fn report(world: &mut World, speed: f64) {
    world.resource_mut::<LastTick>().speed = speed;
    if let Some(clock) = world.get_resource_mut::<TumbleClock>() {
        clock.map_unchanged(|clock| &mut clock.achieved_speed).set_if_neq(speed);
    }
}

/// Where a run condition has kept the step from running, the forces of that time must not add up for later.
///
/// It is exclusive so that it runs on the schedule's own thread. Waking another takes longer than a small tick.
pub(crate) fn notice_skipped_tick(world: &mut World) {
    if !core::mem::take(&mut world.resource_mut::<LastTick>().has_stepped) {
        report(world, 0.0);
        world.resource_mut::<QueuedPushes>().scale_forces(0.0);
    }
}
