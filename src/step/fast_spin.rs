//! Fast and thin bodies with no torque, gathered from wherever they are and stepped eight at a time.

use bevy::{
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};
use fearless_simd::{f64x8, prelude::*};

use super::{rotation::rounded_outputs, table::TableChunk};
use crate::math::{
    geometry::parent_frame::ParentRotation,
    rotation::{inertia::Inertia, torque_free_step::torque_free_step},
    simd::{
        dispatch::dispatch,
        vector::{Quaternion, Vector},
    },
};

const LANES: usize = 8;

/// A value for each lane.
type Lanes<T> = [T; LANES];

struct FastInputs {
    rotations: Lanes<Quat>,
    momenta: Lanes<Vec3>,
    inverse_moments: Lanes<Vec3>,
    inertia_frames: Lanes<Quat>,
    /// The parents' rotations at the start of the tick, and at its end.
    parents: Option<[Lanes<Quat>; 2]>,
}

/// Each component of the results, for each lane.
struct FastOutputs {
    rotation: [Lanes<f64>; 4],
    velocity: [Lanes<f64>; 3],
    inverse_tensor: [Lanes<f64>; 9],
}

/// Steps `rows`, whose inputs are checked already, and adds those that it cannot to `leftovers`.
#[inline(never)]
pub(super) fn step_fast_rows(
    chunk: &mut TableChunk,
    rows: &[usize],
    dt: f32,
    leftovers: &mut Vec<Entity>,
) {
    for rows in rows.chunks(LANES) {
        let inputs = gather(chunk, rows);
        let outputs = dispatch!(simd => step_fast_batch(simd, &inputs, dt));
        for (lane, &row) in rows.iter().enumerate() {
            let body = chunk.read(row, dt);
            let rotated = rounded_outputs(
                DQuat::from_array(outputs.rotation.map(|component| component[lane])),
                body.state.momentum,
                DVec3::from_array(outputs.velocity.map(|component| component[lane])),
                DMat3::from_cols_array(&outputs.inverse_tensor.map(|entry| entry[lane])),
            );
            match rotated.ok().and_then(|rotated| body.translate(rotated, dt)) {
                Some(outputs) => chunk.write(row, &outputs),
                None => leftovers.push(chunk.inputs.entities[row]),
            }
        }
    }
}

fn gather(chunk: &TableChunk, rows: &[usize]) -> FastInputs {
    // A short batch repeats its last row.
    let rows: Lanes<usize> = core::array::from_fn(|lane| rows[lane.min(rows.len() - 1)]);
    FastInputs {
        rotations: rows.map(|row| chunk.transforms.values[row].rotation),
        momenta: rows.map(|row| chunk.momenta.values[row].0),
        inverse_moments: rows.map(|row| chunk.inputs.inertias[row].inverse_moments()),
        inertia_frames: rows.map(|row| chunk.inputs.inertias[row].frame()),
        parents: chunk.inputs.parents.map(|parents| {
            let rotations = rows.map(|row| chunk.inputs.frames.frame(&parents[row]).rotation);
            [rotations.map(|it| it.start.into()), rotations.map(|it| it.end.into())]
        }),
    }
}

#[cfg_attr(inline_lanes, inline(always))]
fn step_fast_batch<S: Simd>(simd: S, inputs: &FastInputs, dt: f32) -> FastOutputs {
    let inertia = Inertia {
        inverse_moments: widen_vectors(simd, &inputs.inverse_moments),
        frame: widen_rotations(simd, &inputs.inertia_frames),
    };
    let mut parent = None;
    if let Some([start, end]) = &inputs.parents {
        let (start, end) = (widen_rotations(simd, start), widen_rotations(simd, end));
        parent = Some(ParentRotation { start, end });
    }
    let end = torque_free_step(
        widen_rotations(simd, &inputs.rotations),
        widen_vectors(simd, &inputs.momenta),
        inertia,
        parent,
        f64x8::splat(simd, dt.into()),
    );
    let (q, w, m) = (end.rotation, end.velocity, end.inverse_tensor);
    FastOutputs {
        rotation: [*q.v.x, *q.v.y, *q.v.z, *q.w],
        velocity: [*w.x, *w.y, *w.z],
        inverse_tensor: [*m.x.x, *m.x.y, *m.x.z, *m.y.x, *m.y.y, *m.y.z, *m.z.x, *m.z.y, *m.z.z],
    }
}

#[cfg_attr(inline_lanes, inline(always))]
fn widen<S: Simd, T>(simd: S, values: &Lanes<T>, field: impl Fn(&T) -> f32) -> f64x8<S> {
    f64x8::from_fn(
        simd,
        #[cfg_attr(inline_lanes, inline(always))]
        |lane| field(&values[lane]).into(),
    )
}

#[cfg_attr(inline_lanes, inline(always))]
fn widen_vectors<S: Simd>(simd: S, v: &Lanes<Vec3>) -> Vector<f64x8<S>> {
    Vector::new(widen(simd, v, |v| v.x), widen(simd, v, |v| v.y), widen(simd, v, |v| v.z))
}

#[cfg_attr(inline_lanes, inline(always))]
fn widen_rotations<S: Simd>(simd: S, q: &Lanes<Quat>) -> Quaternion<f64x8<S>> {
    let v = Vector::new(widen(simd, q, |q| q.x), widen(simd, q, |q| q.y), widen(simd, q, |q| q.z));
    Quaternion::new(v, widen(simd, q, |q| q.w))
}
