//! Advancing the roots that have locks, and writing them back, over the compute pool.

use bevy::prelude::*;

use super::{
    free::Leftovers,
    parents::ParentFrames,
    routing::{Awake, Locked},
    table::{FreeBody, Table, TableChunk},
};
use crate::{
    forces::{attractors::Attractors, prepared_bodies::PreparedBodies},
    math::parallel::par_map,
};

/// Enough bodies to be worth a thread.
const ROWS_PER_JOB: usize = 256;

/// One that is blocked or has overflowed is left, untouched, for the general step.
pub(crate) fn step_locked_bodies(
    mut bodies: Query<FreeBody, (Locked, Awake)>,
    attractors: Res<Attractors>,
    mut leftovers: ResMut<Leftovers>,
    frames: Res<ParentFrames>,
    prepared_bodies: Res<PreparedBodies>,
    time: Res<Time>,
) {
    let tables = bodies.contiguous_iter_mut().into_iter().flatten();
    let mut tables = Vec::from_iter(
        tables.map(|it| Table::new(it, (Vec3::ZERO, &attractors), &frames, &prepared_bodies)),
    );
    let chunks = tables.iter_mut().flat_map(|table| table.chunks(ROWS_PER_JOB));
    let dt = time.delta_secs().into();
    leftovers.0.extend(par_map(chunks, |chunk| step_chunk(chunk, dt)).concat());
}

/// Returns the leftovers.
fn step_chunk(mut chunk: TableChunk, dt: f64) -> Vec<Entity> {
    let mut leftovers = Vec::new();
    for row in 0..chunk.len() {
        let entity = chunk.inputs.entities[row];
        let Some(entry) = chunk.inputs.prepared_bodies.get(entity) else { continue };
        let outputs = entry.prepared.as_ref().ok().and_then(|prepared| {
            let (stored, parent) = (chunk.stored(row), &prepared.state.parent);
            match prepared.got_impulse {
                true => prepared.state.outputs(stored, parent).ok(),
                false => prepared.advanced(dt).outputs(stored, parent).ok(),
            }
        });
        match outputs {
            Some((outputs, _)) => chunk.write(row, &outputs),
            None => leftovers.push(entity),
        }
    }
    leftovers
}
