//! Sixteen free bodies at a time, in the widest vectors that the processor has.

use bevy::prelude::ChildOf;
use fearless_simd::{f32x16, prelude::*};

use super::{
    attracted::Places,
    batch_outputs::{BatchOutputs, Translations},
    column::batch,
    parents::ParentFrames,
    table::{Inputs, TableChunk},
    transpose::{self, LANES, LaneRows, LaneSet, load_quaternion, load_scalar, load_vector},
};
use crate::math::{
    geometry::parent_frame::{ParentFrame, ParentRotation},
    motion::{
        attraction::Attracted,
        translation::{LinearInputs, quick_translation},
    },
    rotation::{
        inertia::Inertia,
        quick_step::{AngularInputs, quick_step},
    },
    simd::vector::{Basis, Vector},
};

/// Steps the `wanted` bodies of the batch that starts at `first`, and returns those it could.
#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn step_batch<S: Simd>(
    simd: S,
    chunk: &mut TableChunk,
    first: usize,
    wanted: LaneSet,
    dt: f32,
) -> LaneSet {
    let inertias = batch(chunk.inputs.inertias, first);
    let parent = load_parent_frames(simd, &chunk.inputs, first);
    let (start, step) = (
        load_quaternion(simd, batch(chunk.transforms.values, first), |t| t.rotation),
        f32x16::splat(simd, dt),
    );
    let momentum = load_vector(simd, batch(chunk.momenta.values, first), |l| l.0);
    let inertia = Inertia {
        inverse_moments: load_vector(simd, inertias, |i| i.inverse_moments()),
        frame: load_quaternion(simd, inertias, |i| i.frame()),
    };
    let (mut linear, mut tide) = (load_linear_inputs(simd, chunk, first), None);
    if let (Some(linear), false) = (&mut linear, chunk.inputs.attractors.0.is_empty()) {
        let LinearInputs { center, velocity, mass, .. } = *linear;
        let body = Attracted { rotation: start, momentum, inertia, center, velocity, mass };
        let places = Places {
            entities: chunk.inputs.entities,
            transforms: chunk.transforms.values,
            stamps: chunk.stamps.values,
            gravity_scales: chunk.inputs.gravity_scales,
        };
        let pull = places.pull(simd, first, chunk.inputs.attractors, &body, step);
        (linear.gravity, tide) = (linear.gravity + pull.acceleration, Some(pull.torque));
    }
    let angular = load_angular_inputs(simd, &chunk.inputs, first, tide);
    let turned_by = parent.as_ref().map(|parent| parent.rotation);
    let turned = quick_step(start, momentum, inertia, angular, turned_by, step);

    let mut done = wanted & turned.valid.to_bitmask() as LaneSet;
    let mut outputs = BatchOutputs::new(&turned);
    if let Some(linear) = linear {
        let lanes = quick_translation(linear, start, turned.rotation, parent.as_ref(), step);
        done &= lanes.valid.to_bitmask() as LaneSet;
        outputs.translated = Some(Translations::new(&lanes, dt));
    }
    if angular.is_some() {
        outputs.momenta = Some(LaneRows::new(turned.momentum, step));
    }
    if done & turned.moved.to_bitmask() as LaneSet == LaneSet::MAX {
        outputs.store_all(chunk, first);
    } else {
        outputs.store(chunk, first, done);
    }
    done
}

#[cfg_attr(inline_lanes, inline(always))]
fn load_angular_inputs<S: Simd>(
    simd: S,
    inputs: &Inputs,
    first: usize,
    tide: Option<Vector<f32x16<S>>>,
) -> Option<AngularInputs<f32x16<S>>> {
    if tide.is_none()
        && inputs.torques.is_none()
        && inputs.fluid_pushes.is_none()
        && inputs.local_torques.is_none()
        && inputs.dampings.is_none()
    {
        return None;
    }
    let zero = f32x16::splat(simd, 0.0);
    let mut angular = AngularInputs {
        torque: Vector::splat(zero),
        local_torque: Vector::splat(zero),
        damping: zero,
    };
    if let Some(torques) = inputs.torques {
        angular.torque = load_vector(simd, batch(torques, first), |t| t.0);
    }
    if let Some(tide) = tide {
        angular.torque = angular.torque + tide;
    }
    if let Some(pushes) = inputs.fluid_pushes {
        angular.torque = angular.torque + load_vector(simd, batch(pushes, first), |p| p.torque);
    }
    if let Some(torques) = inputs.local_torques {
        angular.local_torque = load_vector(simd, batch(torques, first), |t| t.0);
    }
    if let Some(dampings) = inputs.dampings {
        angular.damping = load_scalar(simd, batch(dampings, first), |d| d.0);
    }
    Some(angular)
}

#[cfg_attr(inline_lanes, inline(always))]
fn load_linear_inputs<S: Simd>(
    simd: S,
    chunk: &TableChunk,
    first: usize,
) -> Option<LinearInputs<f32x16<S>>> {
    let (inputs, zero) = (&chunk.inputs, f32x16::splat(simd, 0.0));
    let [x, y, z, mass] = transpose::load(
        simd,
        batch(inputs.masses?, first),
        #[cfg_attr(inline_lanes, inline(always))]
        |m| m.center.extend(m.mass).to_array(),
    );
    let mut linear = LinearInputs {
        translation: load_vector(simd, batch(chunk.transforms.values, first), |t| t.translation),
        velocity: load_vector(simd, batch(chunk.linear.as_ref()?.values, first), |v| v.0),
        remainder: load_vector(simd, batch(chunk.stamps.values, first), |s| s.remainder),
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
        linear.gravity = linear.gravity * load_scalar(simd, batch(scales, first), |s| s.0);
    }
    if let Some(forces) = inputs.forces {
        linear.force = load_vector(simd, batch(forces, first), |f| f.0);
    }
    if let Some(pushes) = inputs.fluid_pushes {
        linear.force = linear.force + load_vector(simd, batch(pushes, first), |p| p.force);
    }
    if let Some(forces) = inputs.local_forces {
        linear.local_force = load_vector(simd, batch(forces, first), |f| f.0);
    }
    if let Some(dampings) = inputs.linear_dampings {
        linear.damping = load_scalar(simd, batch(dampings, first), |d| d.0);
    }
    Some(linear)
}

#[cfg_attr(inline_lanes, inline(always))]
fn load_parent_frames<S: Simd>(
    simd: S,
    inputs: &Inputs,
    first: usize,
) -> Option<ParentFrame<f32x16<S>>> {
    let rows = gather_parent_frames(inputs.frames, batch(inputs.parents?, first));
    let rotation = ParentRotation {
        start: load_quaternion(simd, &rows, |frame| frame.rotation.start.into()),
        end: load_quaternion(simd, &rows, |frame| frame.rotation.end.into()),
    };
    let from_world = Basis {
        x: load_vector(simd, &rows, |frame| frame.from_world.x.into()),
        y: load_vector(simd, &rows, |frame| frame.from_world.y.into()),
        z: load_vector(simd, &rows, |frame| frame.from_world.z.into()),
    };
    Some(ParentFrame { rotation, from_world })
}

/// Siblings mostly lie side by side, and then share one look-up.
#[cfg_attr(inline_lanes, inline(always))]
fn gather_parent_frames<'a>(
    frames: &'a ParentFrames,
    parents: &[ChildOf; LANES],
) -> [&'a ParentFrame<f32>; LANES] {
    let mut rows = [frames.frame(&parents[0]); LANES];
    for lane in 1..LANES {
        let is_sibling = parents[lane].parent() == parents[lane - 1].parent();
        rows[lane] = if is_sibling { rows[lane - 1] } else { frames.frame(&parents[lane]) };
    }
    rows
}
