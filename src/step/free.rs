//! Bodies with no parent and nothing special about them: nearly all of them, so in lanes and over
//! the compute pool. Whatever it cannot finish it leaves, untouched, for the [general
//! step](super::general).

use bevy::prelude::*;
use fearless_simd::{Level, Simd, dispatch};

use super::{
    columns::{FreeBody, Table, TableChunk, batch},
    fast_spin::step_fast_rows,
    general::Leftovers,
    lanes::step_batch,
    rotation::check,
    single::step_free_body,
    transpose::{LANES, LaneSet, lanes_in},
    write_back::Frozen,
};
use crate::{
    body::{
        Fault, Kinematic, MountAnchor, PendingAngularVelocity, Sleeping, Static,
        blocker::{ColliderBlocked, HasCollider, MassBlocked},
        changes::{StageTicks, TickRange},
    },
    forces::{Gravity, Steering},
    math::parallel::par_map,
    mounts::{Hinge, LockedAxes, Pivot, Planar},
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
    HasCollider,
    Fault,
    Frozen,
    PendingAngularVelocity,
    MassBlocked,
    ColliderBlocked
);

pub(super) fn step_free_bodies(
    mut bodies: Query<FreeBody, (Ordinary, Without<Static>, Without<Sleeping>)>,
    mut remaining: ResMut<Leftovers>,
    gravity: Option<Res<Gravity>>,
    (ticks, time): (StageTicks, Res<Time>),
) -> Result {
    let gravity = gravity.map_or(Vec3::ZERO, |gravity| gravity.0);
    let mut tables: Vec<_> =
        bodies.contiguous_iter_mut()?.map(|table| Table::new(table, gravity)).collect();

    let (since, dt) = (ticks.since_step(), time.delta_secs());
    let step = move |chunk: TableChunk| {
        let mut left = Vec::new();
        dispatch!(Level::new(), simd => step_run(simd, chunk, since, dt, &mut left));
        left
    };
    let bodies: usize = tables.iter().map(Table::len).sum();
    let chunks = tables.iter_mut().flat_map(|table| table.chunks(ROWS_PER_JOB));
    if bodies <= WORTH_THREADS {
        remaining.0.extend(chunks.flat_map(step));
    } else {
        remaining.0.extend(par_map(chunks, step).into_iter().flatten());
    }
    Ok(())
}

#[inline(always)]
fn step_run<S: Simd>(
    simd: S,
    mut chunk: TableChunk,
    since: TickRange,
    dt: f32,
    left: &mut Vec<Entity>,
) {
    let (in_batches, mut fast_rows) = (chunk.len() - chunk.len() % LANES, Vec::new());
    for first in (0..in_batches).step_by(LANES) {
        let mut unwritten = LaneSet::MAX;
        if since.contains_any(batch(chunk.velocities.ticks, first))
            | since.contains_any(batch(chunk.inverse_tensors.ticks, first))
        {
            unwritten = (0..LANES)
                .map(|lane| LaneSet::from(!is_written(&chunk, first + lane, since)) << lane)
                .sum();
        } else if is_resting(&chunk, first, since) {
            continue;
        }
        for lane in lanes_in(!step_batch(simd, &mut chunk, first, unwritten, dt)) {
            if unwritten >> lane & 1 == 1 && is_torque_free(&chunk, first + lane) {
                fast_rows.push(first + lane);
            } else {
                step_row(&mut chunk, first + lane, since, dt, left);
            }
        }
    }
    step_fast_rows(&mut chunk, &fast_rows, dt, left);
    for row in in_batches..chunk.len() {
        step_row(&mut chunk, row, since, dt, left);
    }
}

/// Whether a game has written the body's ω, or something has flagged it.
fn is_written(chunk: &TableChunk, row: usize, since: TickRange) -> bool {
    since.contains(chunk.velocities.ticks[row]) || since.contains(chunk.inverse_tensors.ticks[row])
}

/// Whether a batch only turns, is not turning, and is as the last tick left it.
#[inline(always)]
fn is_resting(chunk: &TableChunk, first: usize, since: TickRange) -> bool {
    #[inline(always)]
    fn all<T>(column: Option<&[T]>, first: usize, test: impl Fn(&T) -> bool) -> bool {
        column
            .is_none_or(|column| batch(column, first).iter().fold(true, |all, row| all & test(row)))
    }
    let (inputs, is_zero) =
        (&chunk.inputs, |it: Vec3| (it.x == 0.0) & (it.y == 0.0) & (it.z == 0.0));
    is_zero(chunk.momenta.values[first].0)
        && chunk.linear.is_none()
        && all(Some(chunk.momenta.values), first, |it| is_zero(it.0))
        && all(inputs.torques, first, |it| is_zero(it.0))
        && all(inputs.local_torques, first, |it| is_zero(it.0))
        && all(inputs.dampings, first, |it| (0.0..f32::INFINITY).contains(&it.0))
        && !since.contains_any(batch(chunk.transforms.ticks, first))
        && !since.contains_any(batch(chunk.momenta.ticks, first))
        && !since.contains_any(batch(inputs.inertia_ticks, first))
}

#[inline(never)]
fn is_torque_free(chunk: &TableChunk, row: usize) -> bool {
    let body_inputs = chunk.read(row);
    body_inputs.inputs == default()
        && !body_inputs.is_thrusting()
        && check(body_inputs.state, body_inputs.inertia, body_inputs.inputs).is_ok()
}

#[inline(never)]
fn step_row(chunk: &mut TableChunk, row: usize, since: TickRange, dt: f32, left: &mut Vec<Entity>) {
    match (!is_written(chunk, row, since)).then(|| step_free_body(&chunk.read(row), dt)).flatten() {
        Some(outputs) => chunk.write(row, &outputs),
        None => left.push(chunk.inputs.entities[row]),
    }
}
