//! Bodies with nothing special about them: nearly all of them, so in lanes and over the compute pool.
//! Whatever it cannot finish it leaves, untouched, for the general step.

use bevy::{ecs::query::ArchetypeFilter, prelude::*};
use fearless_simd::Simd;

use super::{
    column::batch,
    fast_spin::step_fast_rows,
    lanes::step_batch,
    parents::ParentFrames,
    routing::{Awake, Ordinary},
    single::step_as_lanes,
    table::{FreeBody, Table, TableChunk},
    transpose::{LANES, LaneSet, lanes_in},
};
use crate::{
    body::{
        changes::{StageTicks, TickRange},
        scalar_step::is_marked_for_scalar_step,
    },
    forces::{Gravity, attractors::Attractors, prepared_bodies::PreparedBodies},
    math::{
        parallel::par_map,
        simd::dispatch::{HAS_VECTORS, dispatch},
    },
};

/// Enough bodies to be worth waking a thread for.
const WORTH_THREADS: usize = 4096;

/// Few enough that the threads finish together. A multiple of [`LANES`].
const ROWS_PER_JOB: usize = 1024;

/// Writing back a body that the solver has pushed takes as long as stepping so many.
const COST_OF_WRITING_BACK: usize = 10;

/// The ordinary bodies that the lanes have left, untouched.
#[derive(Resource, Default)]
pub(crate) struct Leftovers(pub Vec<Entity>);

/// Steps the ordinary bodies that pass `F`: first the roots, and in a second run the children.
pub(crate) fn step_free_bodies<F: ArchetypeFilter + 'static>(
    mut bodies: Query<FreeBody, (Ordinary, Awake, F)>,
    mut leftovers: ResMut<Leftovers>,
    frames: Res<ParentFrames>,
    prepared_bodies: Res<PreparedBodies>,
    (gravity, attractors): (Option<Res<Gravity>>, Res<Attractors>),
    stage_ticks: StageTicks,
    time: Res<Time>,
) {
    let tables = bodies.contiguous_iter_mut().into_iter().flatten();
    let gravity = gravity.map_or(Vec3::ZERO, |gravity| gravity.0);
    let tables =
        tables.map(|table| Table::new(table, (gravity, &attractors), &frames, &prepared_bodies));
    leftovers.0.extend(step_tables(
        tables.collect(),
        prepared_bodies.list.len(),
        stage_ticks.since_step(),
        time.delta_secs(),
    ));
}

/// Returns the leftovers. Up to `prepared` of the bodies may only need writing back.
fn step_tables(mut tables: Vec<Table>, prepared: usize, since: TickRange, dt: f32) -> Vec<Entity> {
    let step = move |chunk: TableChunk| {
        let mut leftovers = Vec::new();
        dispatch!(simd => step_chunk(simd, chunk, since, dt, &mut leftovers));
        leftovers
    };
    let bodies: usize = tables.iter().map(Table::len).sum();
    let work = bodies + COST_OF_WRITING_BACK * prepared.min(bodies);
    let rows_per_job = (ROWS_PER_JOB * bodies / work.max(1)).max(1).next_multiple_of(8 * LANES);
    let chunks = tables.iter_mut().flat_map(|table| table.chunks(rows_per_job));
    if work <= WORTH_THREADS {
        chunks.flat_map(step).collect()
    } else {
        par_map(chunks, step).concat()
    }
}

#[cfg_attr(inline_lanes, inline(always))]
fn step_chunk<S: Simd>(
    simd: S,
    mut chunk: TableChunk,
    since: TickRange,
    dt: f32,
    leftovers: &mut Vec<Entity>,
) {
    let in_batches = chunk.len() - chunk.len() % LANES;
    let (mut fast_rows, mut marked_rows) = (Vec::new(), Vec::new());
    for first in (0..in_batches).step_by(LANES) {
        let mut wanted = LaneSet::MAX;
        if since.contains_any(batch(chunk.velocities.ticks, first))
            | since.contains_any(batch(chunk.stamps.ticks, first))
            | since.contains_any(batch(chunk.inverse_tensors.ticks, first))
        {
            wanted = (0..LANES)
                .map(|lane| LaneSet::from(!needs_scalar_step(&chunk, first + lane, since)) << lane)
                .sum();
        } else if is_batch_motionless(&chunk, first, since) {
            continue;
        }
        let done = if HAS_VECTORS && wanted != 0 {
            step_batch(simd, &mut chunk, first, wanted, dt)
        } else {
            0
        };
        for lane in lanes_in(!done) {
            if wanted >> lane & 1 == 0 {
                marked_rows.push(first + lane);
            } else if HAS_VECTORS && is_torque_free(&chunk, first + lane, dt) {
                fast_rows.push(first + lane);
            } else {
                step_row(&mut chunk, first + lane, dt, leftovers);
            }
        }
    }
    if HAS_VECTORS {
        step_fast_rows(&mut chunk, &fast_rows, dt, leftovers);
    }
    for row in in_batches..chunk.len() {
        match needs_scalar_step(&chunk, row, since) {
            true => marked_rows.push(row),
            false => step_row(&mut chunk, row, dt, leftovers),
        }
    }
    #[cfg(any(feature = "contacts", feature = "joints"))]
    super::solved::write_solved_rows(&mut chunk, &mut marked_rows);
    marked_rows.into_iter().for_each(|row| step_marked_row(&mut chunk, row, dt, leftovers));
}

/// Whether a game has written the body's ω or restored a snapshot, or an earlier system has marked it.
fn needs_scalar_step(chunk: &TableChunk, row: usize, since: TickRange) -> bool {
    since.contains(chunk.velocities.ticks[row])
        || since.contains(chunk.stamps.ticks[row])
        || is_marked_for_scalar_step(chunk.inverse_tensors.ticks[row], since)
}

/// Whether a batch only turns, has no parent to turn it, is not turning, and is as the last tick left it.
#[cfg_attr(inline_lanes, inline(always))]
fn is_batch_motionless(chunk: &TableChunk, first: usize, since: TickRange) -> bool {
    #[cfg_attr(inline_lanes, inline(always))]
    fn all<T>(column: Option<&[T]>, first: usize, test: impl Fn(&T) -> bool) -> bool {
        column
            .is_none_or(|column| batch(column, first).iter().fold(true, |all, row| all & test(row)))
    }
    let (inputs, is_zero) =
        (&chunk.inputs, |it: Vec3| (it.x == 0.0) & (it.y == 0.0) & (it.z == 0.0));
    is_zero(chunk.momenta.values[first].0)
        && chunk.linear.is_none()
        && inputs.parents.is_none()
        && all(Some(chunk.momenta.values), first, |it| is_zero(it.0))
        && all(inputs.torques, first, |it| is_zero(it.0))
        && all(inputs.local_torques, first, |it| is_zero(it.0))
        && all(inputs.dampings, first, |it| (0.0..f32::INFINITY).contains(&it.0))
        && !since.contains_any(batch(chunk.transforms.ticks, first))
        && !since.contains_any(batch(chunk.momenta.ticks, first))
        && !since.contains_any(batch(inputs.inertia_ticks, first))
}

#[inline(never)]
fn is_torque_free(chunk: &TableChunk, row: usize, dt: f32) -> bool {
    chunk.read(row, dt).is_torque_free()
}

#[inline(never)]
fn step_row(chunk: &mut TableChunk, row: usize, dt: f32, leftovers: &mut Vec<Entity>) {
    match chunk.read(row, dt).step(dt) {
        Some(outputs) => chunk.write(row, &outputs),
        None => leftovers.push(chunk.inputs.entities[row]),
    }
}

/// Steps a root that has been prepared, as one that floats has.
#[inline(never)]
fn step_marked_row(chunk: &mut TableChunk, row: usize, dt: f32, leftovers: &mut Vec<Entity>) {
    let (inputs, entity) = (&chunk.inputs, chunk.inputs.entities[row]);
    let entry = inputs.prepared_bodies.get(entity).filter(|_| inputs.parents.is_none());
    let prepared = entry.and_then(|entry| entry.prepared.as_ref().ok());
    match prepared.and_then(|prepared| step_as_lanes(prepared, chunk.stored(row), None, dt)) {
        Some(outputs) => chunk.write(row, &outputs),
        None => leftovers.push(entity),
    }
}
