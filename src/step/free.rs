//! Bodies with no parent and nothing special about them: nearly all of them, so in lanes and over
//! the compute pool. Whatever it cannot finish it leaves, untouched, for the [general
//! step](super::general).

use bevy::prelude::*;
use fearless_simd::{Level, Simd, dispatch};

use super::{
    coasting::coast_rows,
    columns::{FreeBody, Run, Table, batch},
    general::Remaining,
    lanes::step_batch,
    plain::step_plain,
    rotation::check,
    store::Stalled,
    transpose::{LANES, LaneSet, members},
};
use crate::{
    body::{
        Fault, Kinematic, PendingAngularVelocity, Sleeping, Static,
        changes::{Marks, Since},
        hold::{Tangible, Unshaped, Unweighed},
    },
    forces::{Gravity, Steering},
    math::parallel::share_out,
    mounts::{Hinge, LockedAxes, MountAnchor, Pivot, Planar},
};

/// Enough bodies to be worth waking a thread for.
const WORTH_THREADS: usize = 4096;

/// Few enough that the threads finish together. A multiple of [`LANES`].
const ROWS_PER_JOB: usize = 1024;

macro_rules! special_components {
    ($($component:ty),*) => {
        /// The bodies that need the general step, and the rest.
        pub(super) type Special = Or<($(With<$component>,)*)>;
        type Ordinary = ($(Without<$component>,)*);
    };
}

special_components!(
    ChildOf,
    Kinematic,
    Pivot,
    Hinge,
    MountAnchor,
    LockedAxes,
    Planar,
    Steering,
    Tangible,
    Fault,
    Stalled,
    PendingAngularVelocity,
    Unweighed,
    Unshaped
);

pub(super) fn step_free_bodies(
    mut bodies: Query<FreeBody, (Ordinary, Without<Static>, Without<Sleeping>)>,
    mut remaining: ResMut<Remaining>,
    gravity: Option<Res<Gravity>>,
    (ticks, time): (Marks, Res<Time>),
) -> Result {
    let gravity = gravity.map_or(Vec3::ZERO, |gravity| gravity.0);
    let mut tables: Vec<_> =
        bodies.contiguous_iter_mut()?.map(|table| Table::new(table, gravity)).collect();

    let (since, dt) = (ticks.since_step(), time.delta_secs());
    let step = move |run: Run| {
        let mut left = Vec::new();
        dispatch!(Level::new(), simd => step_run(simd, run, since, dt, &mut left));
        left
    };
    let bodies: usize = tables.iter().map(Table::len).sum();
    let runs = tables.iter_mut().flat_map(|table| table.runs(ROWS_PER_JOB));
    if bodies <= WORTH_THREADS {
        remaining.0.extend(runs.flat_map(step));
    } else {
        remaining.0.extend(share_out(runs, step).into_iter().flatten());
    }
    Ok(())
}

#[inline(always)]
fn step_run<S: Simd>(simd: S, mut run: Run, since: Since, dt: f32, left: &mut Vec<Entity>) {
    let (in_batches, mut coasting) = (run.len() - run.len() % LANES, Vec::new());
    for first in (0..in_batches).step_by(LANES) {
        let mut unwritten = LaneSet::MAX;
        if since.contains_any(batch(run.velocities.ticks, first))
            | since.contains_any(batch(run.inverse_tensors.ticks, first))
        {
            unwritten = (0..LANES)
                .map(|lane| LaneSet::from(!is_written(&run, first + lane, since)) << lane)
                .sum();
        } else if is_resting(&run, first, since) {
            continue;
        }
        for lane in members(!step_batch(simd, &mut run, first, unwritten, dt)) {
            if unwritten >> lane & 1 == 1 && can_coast(&run, first + lane) {
                coasting.push(first + lane);
            } else {
                step_row(&mut run, first + lane, since, dt, left);
            }
        }
    }
    coast_rows(&mut run, &coasting, dt, left);
    for row in in_batches..run.len() {
        step_row(&mut run, row, since, dt, left);
    }
}

/// Whether a game has written the body's ω, or something has [flagged](crate::body::flag_for_step) it.
fn is_written(run: &Run, row: usize, since: Since) -> bool {
    since.contains(run.velocities.ticks[row]) || since.contains(run.inverse_tensors.ticks[row])
}

/// Whether a batch only turns, is not turning, and is as the last tick left it.
#[inline(always)]
fn is_resting(run: &Run, first: usize, since: Since) -> bool {
    #[inline(always)]
    fn all<T>(column: Option<&[T]>, first: usize, test: impl Fn(&T) -> bool) -> bool {
        column
            .is_none_or(|column| batch(column, first).iter().fold(true, |all, row| all & test(row)))
    }
    let (inputs, is_zero) = (&run.inputs, |it: Vec3| (it.x == 0.0) & (it.y == 0.0) & (it.z == 0.0));
    is_zero(run.momenta.values[first].0)
        && run.linear.is_none()
        && all(Some(run.momenta.values), first, |it| is_zero(it.0))
        && all(inputs.torques, first, |it| is_zero(it.0))
        && all(inputs.local_torques, first, |it| is_zero(it.0))
        && all(inputs.dampings, first, |it| (0.0..f32::INFINITY).contains(&it.0))
        && !since.contains_any(batch(run.transforms.ticks, first))
        && !since.contains_any(batch(run.momenta.ticks, first))
        && !since.contains_any(batch(inputs.inertia_ticks, first))
}

#[inline(never)]
fn can_coast(run: &Run, row: usize) -> bool {
    let plain = run.read(row);
    plain.inputs == default()
        && !plain.is_thrusting()
        && check(plain.state, plain.inertia, plain.inputs).is_ok()
}

#[inline(never)]
fn step_row(run: &mut Run, row: usize, since: Since, dt: f32, left: &mut Vec<Entity>) {
    match (!is_written(run, row, since)).then(|| step_plain(&run.read(row), dt)).flatten() {
        Some(placement) => run.write(row, &placement),
        None => left.push(run.inputs.entities[row]),
    }
}
