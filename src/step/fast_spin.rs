//! Fast and thin bodies with no load, gathered from wherever they are and stepped eight at a time.

use bevy::{
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{
    columns::TableChunk,
    rotation::{RotationState, rounded},
    single::add_travel,
};
use crate::math::{
    rotation::{inertia::Inertia, torque_free_step::torque_free_step},
    simd::vector::{Quaternion, Vector},
};

const LANES: usize = 8;

/// Steps `rows`, whose inputs are checked already, and adds those that it cannot to `left`.
#[inline(never)]
pub(super) fn step_fast_rows(
    chunk: &mut TableChunk,
    rows: &[usize],
    dt: f32,
    left: &mut Vec<Entity>,
) {
    for rows in rows.chunks(LANES) {
        // A short batch repeats its last row.
        let inputs: [[f32; 14]; LANES] = core::array::from_fn(|lane| {
            let row = rows[lane.min(rows.len() - 1)];
            let (q, l, inertia) = (
                chunk.transforms.values[row].rotation,
                chunk.momenta.values[row],
                chunk.inputs.inertias[row],
            );
            let (a, f) = (inertia.inverse_moments(), inertia.frame());
            [q.x, q.y, q.z, q.w, l.x, l.y, l.z, a.x, a.y, a.z, f.x, f.y, f.z, f.w]
        });
        let outputs = dispatch!(Level::new(), simd => step_fast_batch(simd, &inputs, dt));
        for (lane, &row) in rows.iter().enumerate() {
            let (body_inputs, values) = (chunk.read(row), outputs.map(|column| column[lane]));
            let (rotation, velocity, tensor) = (
                DQuat::from_slice(&values),
                DVec3::from_slice(&values[4..]),
                DMat3::from_cols_slice(&values[7..]),
            );
            let RotationState { momentum, .. } = body_inputs.state;
            match rounded(rotation, momentum, velocity, tensor)
                .ok()
                .and_then(|turned| add_travel(&body_inputs, turned, dt))
            {
                Some(outputs) => chunk.write(row, &outputs),
                None => left.push(chunk.inputs.entities[row]),
            }
        }
    }
}

/// Returns the rotation, ω and the tensor's columns.
#[inline(always)]
fn step_fast_batch<S: Simd>(simd: S, inputs: &[[f32; 14]; LANES], dt: f32) -> [[f64; LANES]; 16] {
    let mut columns = [f64x8::splat(simd, 0.0); 14];
    for (index, column) in columns.iter_mut().enumerate() {
        *column = f64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| inputs[lane][index].into(),
        );
    }
    let [qx, qy, qz, qw, lx, ly, lz, ax, ay, az, fx, fy, fz, fw] = columns;
    let inertia = Inertia {
        inverse_moments: Vector::new(ax, ay, az),
        frame: Quaternion::new(Vector::new(fx, fy, fz), fw),
    };
    let end = torque_free_step(
        Quaternion::new(Vector::new(qx, qy, qz), qw),
        Vector::new(lx, ly, lz),
        inertia,
        f64x8::splat(simd, dt.into()),
    );
    let (q, w, m) = (end.rotation, end.velocity, end.inverse_tensor);
    [
        *q.v.x, *q.v.y, *q.v.z, *q.w, *w.x, *w.y, *w.z, *m.x.x, *m.x.y, *m.x.z, *m.y.x, *m.y.y,
        *m.y.z, *m.z.x, *m.z.y, *m.z.z,
    ]
}
