//! Sixteen free bodies at a time, in the widest vectors that the processor has.

use fearless_simd::{f32x16, prelude::*};

use super::{
    batch_outputs::BatchOutputs,
    columns::{Inputs, TableChunk, batch},
    transpose::{self, LaneRows, LaneSet, load_rotor, load_scalar, load_vector},
};
use crate::math::{
    motion::translation::{LinearInputs, quick_translation},
    rotation::{
        inertia::Inertia,
        quick_step::{AngularInputs, quick_step},
    },
    simd::vector::Vector,
};

/// Steps the `wanted` bodies of the batch that starts at `first`, and returns those it could.
#[inline(always)]
pub(super) fn step_batch<S: Simd>(
    simd: S,
    chunk: &mut TableChunk,
    first: usize,
    wanted: LaneSet,
    dt: f32,
) -> LaneSet {
    let inertias = batch(chunk.inputs.inertias, first);
    let load = load(simd, &chunk.inputs, first);
    let (start, dt) = (
        load_rotor(simd, batch(chunk.transforms.values, first), |t| t.rotation),
        f32x16::splat(simd, dt),
    );
    let turned = quick_step(
        start,
        load_vector(simd, batch(chunk.momenta.values, first), |l| l.0),
        Inertia {
            inverse_moments: load_vector(simd, inertias, |i| i.inverse_moments()),
            frame: load_rotor(simd, inertias, |i| i.frame()),
        },
        load,
        dt,
    );

    let mut done = wanted & turned.valid.to_bitmask() as LaneSet;
    let mut rows = BatchOutputs::new(&turned);
    if let Some(travel) = travel(simd, chunk, first) {
        let lanes = quick_translation(travel, start, turned.rotation, dt);
        done &= lanes.valid.to_bitmask() as LaneSet;
        rows.translated =
            Some([LaneRows::new(lanes.translation, dt), LaneRows::new(lanes.velocity, dt)]);
    }
    if load.is_some() {
        rows.momenta = Some(LaneRows::new(turned.momentum, dt));
    }
    if done & turned.moved.to_bitmask() as LaneSet == LaneSet::MAX {
        rows.store_all(chunk, first);
    } else {
        rows.store(chunk, first, done);
    }
    done
}

#[inline(always)]
fn load<S: Simd>(simd: S, inputs: &Inputs, first: usize) -> Option<AngularInputs<f32x16<S>>> {
    if inputs.torques.is_none() && inputs.local_torques.is_none() && inputs.dampings.is_none() {
        return None;
    }
    let zero = f32x16::splat(simd, 0.0);
    let mut load = AngularInputs {
        torque: Vector::splat(zero),
        local_torque: Vector::splat(zero),
        damping: zero,
    };
    if let Some(torques) = inputs.torques {
        load.torque = load_vector(simd, batch(torques, first), |t| t.0);
    }
    if let Some(torques) = inputs.local_torques {
        load.local_torque = load_vector(simd, batch(torques, first), |t| t.0);
    }
    if let Some(dampings) = inputs.dampings {
        load.damping = load_scalar(simd, batch(dampings, first), |d| d.0);
    }
    Some(load)
}

#[inline(always)]
fn travel<S: Simd>(simd: S, chunk: &TableChunk, first: usize) -> Option<LinearInputs<f32x16<S>>> {
    let (inputs, zero) = (&chunk.inputs, f32x16::splat(simd, 0.0));
    let [x, y, z, mass] = transpose::load(
        simd,
        batch(inputs.masses?, first),
        #[inline(always)]
        |m| m.center.extend(m.mass).to_array(),
    );
    let mut travel = LinearInputs {
        translation: load_vector(simd, batch(chunk.transforms.values, first), |t| t.translation),
        velocity: load_vector(simd, batch(chunk.linear.as_ref()?.values, first), |v| v.0),
        center: Vector::new(x, y, z),
        mass,
        gravity: Vector::new(
            f32x16::splat(simd, inputs.gravity.x),
            f32x16::splat(simd, inputs.gravity.y),
            f32x16::splat(simd, inputs.gravity.z),
        ),
        force: Vector::splat(zero),
        local_force: Vector::splat(zero),
        damping: zero,
    };
    if let Some(scales) = inputs.gravity_scales {
        travel.gravity = travel.gravity * load_scalar(simd, batch(scales, first), |s| s.0);
    }
    if let Some(forces) = inputs.forces {
        travel.force = load_vector(simd, batch(forces, first), |f| f.0);
    }
    if let Some(forces) = inputs.local_forces {
        travel.local_force = load_vector(simd, batch(forces, first), |f| f.0);
    }
    if let Some(dampings) = inputs.linear_dampings {
        travel.damping = load_scalar(simd, batch(dampings, first), |d| d.0);
    }
    Some(travel)
}
