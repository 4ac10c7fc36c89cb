//! The pull of the attractors on sixteen bodies at a time.

use bevy::prelude::*;
use fearless_simd::{Simd, f32x16, prelude::*};

use super::{
    column::batch,
    transpose::{LANES, load, load_scalar},
};
use crate::{
    body::SpinStamp,
    forces::{
        GravityScale,
        attractors::{Attractor, Attractors},
    },
    math::{
        motion::attraction::{Attracted, Pull},
        simd::vector::Vector,
    },
};

/// The columns that tell where some roots are, and how much they feel gravity.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub entities: &'a [Entity],
    pub transforms: &'a [Transform],
    pub stamps: &'a [SpinStamp],
    pub gravity_scales: Option<&'a [GravityScale]>,
}

impl Places<'_> {
    /// The bits of [`Attractors::pull`], times their scales, for the `bodies` of the batch that starts at `first`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn pull<S: Simd>(
        &self,
        simd: S,
        first: usize,
        attractors: &Attractors,
        bodies: &Attracted<f32x16<S>>,
        dt: f32x16<S>,
    ) -> Pull<f32x16<S>> {
        let (midway, mut sum) = (bodies.midway(dt), Pull::none(dt));
        for attractor in &attractors.0 {
            let rows = self.seen_from(first, attractor);
            let [x, y, z, strength] = load(
                simd,
                &rows,
                #[cfg_attr(inline_lanes, inline(always))]
                |row| *row,
            );
            let radius = f32x16::splat(simd, attractor.radius as f32);
            sum = sum + midway.pull(Vector::new(x, y, z), strength, radius);
        }
        match self.gravity_scales {
            Some(scales) => sum.scaled(load_scalar(simd, batch(scales, first), |it| it.0)),
            None => sum,
        }
    }

    /// The offset of each body, and the strength that it feels. It is kept out of line, where it needs no gather instructions.
    #[inline(never)]
    fn seen_from(&self, first: usize, attractor: &Attractor) -> [[f32; 4]; LANES] {
        let (entities, transforms, stamps) =
            (batch(self.entities, first), batch(self.transforms, first), batch(self.stamps, first));
        core::array::from_fn(|lane| {
            let origin = stamps[lane].precise(transforms[lane].translation);
            let (offset, strength) = attractor.sees(entities[lane], origin);
            offset.extend(strength).to_array()
        })
    }
}
