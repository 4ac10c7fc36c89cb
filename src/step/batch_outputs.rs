//! Storing the results of a batch.
//!
//! The stores are kept out of line, where they compile to plain copies. Inlined into AVX-512 code they
//! become scatter instructions, which take a third of the whole step.

use bevy::{math::DVec3, prelude::*};
use fearless_simd::{Simd, f32x16};

use super::{
    column::batch,
    table::TableChunk,
    transpose::{LANES, LaneRows, LaneSet, lanes_in},
};
use crate::{
    body::outputs::BodyOutputs,
    math::{
        motion::translation::{Translated, displaced},
        rotation::quick_step::Rotated,
        simd::vector::Vector,
    },
};

/// The results of a batch, a row for each body.
pub(super) struct BatchOutputs {
    rotations: LaneRows,
    velocities: LaneRows,
    /// The first four entries of each tensor, and the next four.
    tensors: [LaneRows; 2],
    last_tensor_entries: [f32; LANES],
    /// `None` where there is no torque or damping to change them.
    pub momenta: Option<LaneRows>,
    pub translated: Option<Translations>,
}

/// The fields of a [`Translated`].
pub(super) struct Translations {
    cruises: LaneRows,
    offsets: LaneRows,
    velocities: LaneRows,
    remainders: LaneRows,
    dt: f32,
}

impl Translations {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new<S: Simd>(lanes: &Translated<f32x16<S>>, dt: f32) -> Self {
        let spare = lanes.cruise.z;
        Self {
            cruises: LaneRows::new(lanes.cruise, spare),
            offsets: LaneRows::new(lanes.offset, spare),
            velocities: LaneRows::new(lanes.velocity, spare),
            remainders: LaneRows::new(lanes.remainder, spare),
            dt,
        }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn displaced(&self, lane: usize, translation: DVec3) -> DVec3 {
        displaced(translation, self.cruises.vector(lane), self.offsets.vector(lane), self.dt)
    }
}

impl BatchOutputs {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new<S: Simd>(turned: &Rotated<f32x16<S>>) -> Self {
        let tensor = turned.inverse_tensor;
        Self {
            rotations: LaneRows::new(turned.rotation.v, turned.rotation.w),
            velocities: LaneRows::new(turned.velocity, turned.velocity.z),
            tensors: [
                LaneRows::new(tensor.x, tensor.y.x),
                LaneRows::new(Vector::new(tensor.y.y, tensor.y.z, tensor.z.x), tensor.z.y),
            ],
            last_tensor_entries: *tensor.z.z,
            momenta: None,
            translated: None,
        }
    }

    /// For a batch in which every body has turned.
    #[inline(never)]
    pub fn store_all(&self, chunk: &mut TableChunk, first: usize) {
        let transforms = chunk.transforms.batch_mut(first);
        let (velocities, tensors) =
            (chunk.velocities.batch_mut(first), chunk.inverse_tensors.batch_mut(first));
        for lane in 0..LANES {
            transforms[lane].rotation = self.rotation(lane);
            velocities[lane].0 = self.velocities.vector(lane);
            tensors[lane].0 = self.inverse_tensor(lane);
        }
        let stamps = chunk.stamps.batch_mut(first);
        if let (Some(translated), Some(linear)) = (&self.translated, &mut chunk.linear) {
            for (lane, (transform, stamp)) in transforms.iter_mut().zip(&mut *stamps).enumerate() {
                stamp.translation =
                    translated.displaced(lane, stamp.precise(transform.translation));
                stamp.remainder = translated.remainders.vector(lane);
                transform.translation = stamp.translation.as_vec3();
            }
            linear.write_batch(first, |v| &mut v.0, &translated.velocities);
        }
        if let Some(momenta) = &self.momenta {
            chunk.momenta.write_batch(first, |l| &mut l.0, momenta);
        }
        let momenta = batch(chunk.momenta.values, first);
        for (lane, stamp) in stamps.iter_mut().enumerate() {
            stamp.set_spin(momenta[lane].0, self.velocities.vector(lane));
        }
    }

    #[inline(never)]
    pub fn store(&self, chunk: &mut TableChunk, first: usize, lanes: LaneSet) {
        for lane in lanes_in(lanes) {
            let (translated, unchanged) =
                (self.translated.as_ref(), chunk.momenta.values[first + lane].0);
            let outputs = BodyOutputs {
                translation: translated
                    .map(|it| it.displaced(lane, chunk.translation(first + lane))),
                rotation: self.rotation(lane),
                linear_velocity: translated
                    .map(|it| (it.velocities.vector(lane), it.remainders.vector(lane))),
                momentum: self.momenta.as_ref().map_or(unchanged, |momenta| momenta.vector(lane)),
                velocity: self.velocities.vector(lane),
                inverse_tensor: self.inverse_tensor(lane),
            };
            chunk.write(first + lane, &outputs);
        }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn rotation(&self, lane: usize) -> Quat {
        Quat::from_array(self.rotations.row(lane))
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn inverse_tensor(&self, lane: usize) -> Mat3 {
        let ([a, b, c, d], [e, f, g, h]) = (self.tensors[0].row(lane), self.tensors[1].row(lane));
        Mat3::from_cols_array(&[a, b, c, d, e, f, g, h, self.last_tensor_entries[lane]])
    }
}
