//! Moving between rows of components and SIMD lanes.

use bevy::prelude::*;
use fearless_simd::{f32x4, f32x16, prelude::*};

use crate::math::simd::vector::{Quaternion, Vector};

/// The number of bodies that are stepped side by side.
pub(super) const LANES: usize = 16;

/// One bit for each lane.
pub(super) type LaneSet = u16;

/// The lanes in `set`, in order.
#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn lanes_in(mut set: LaneSet) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lane = (set != 0).then_some(set.trailing_zeros() as usize % LANES);
        set &= set.wrapping_sub(1);
        lane
    })
}

/// Four floats of each row, as four vectors.
#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn load<S: Simd, T>(
    simd: S,
    rows: &[T; LANES],
    field: impl Fn(&T) -> [f32; 4],
) -> [f32x16<S>; 4] {
    let (xz_low, yw_low) =
        four_rows(simd, rows, 0, &field).deinterleave(four_rows(simd, rows, 4, &field));
    let (xz_high, yw_high) =
        four_rows(simd, rows, 8, &field).deinterleave(four_rows(simd, rows, 12, &field));
    let (x, z) = xz_low.deinterleave(xz_high);
    let (y, w) = yw_low.deinterleave(yw_high);
    [x, y, z, w]
}

#[cfg_attr(inline_lanes, inline(always))]
fn four_rows<S: Simd, T>(
    simd: S,
    rows: &[T; LANES],
    first: usize,
    field: &impl Fn(&T) -> [f32; 4],
) -> f32x16<S> {
    let low = f32x4::load_array(simd, field(&rows[first])).combine(field(&rows[first + 1]));
    let high = f32x4::load_array(simd, field(&rows[first + 2])).combine(field(&rows[first + 3]));
    low.combine(high)
}

#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn load_vector<S: Simd, T>(
    simd: S,
    rows: &[T; LANES],
    field: impl Fn(&T) -> Vec3,
) -> Vector<f32x16<S>> {
    let [x, y, z, _] = load(
        simd,
        rows,
        #[cfg_attr(inline_lanes, inline(always))]
        |row| field(row).extend(0.0).to_array(),
    );
    Vector::new(x, y, z)
}

#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn load_quaternion<S: Simd, T>(
    simd: S,
    rows: &[T; LANES],
    field: impl Fn(&T) -> Quat,
) -> Quaternion<f32x16<S>> {
    let [x, y, z, w] = load(
        simd,
        rows,
        #[cfg_attr(inline_lanes, inline(always))]
        |row| field(row).to_array(),
    );
    Quaternion::new(Vector::new(x, y, z), w)
}

#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn load_scalar<S: Simd, T>(
    simd: S,
    rows: &[T; LANES],
    field: impl Fn(&T) -> f32,
) -> f32x16<S> {
    f32x16::from_fn(
        simd,
        #[cfg_attr(inline_lanes, inline(always))]
        |lane| field(&rows[lane]),
    )
}

/// Four floats for each lane.
pub(super) struct LaneRows([[f32; LANES]; 4]);

impl LaneRows {
    /// The inverse of [`load`].
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new<S: Simd>(v: Vector<f32x16<S>>, w: f32x16<S>) -> Self {
        let (xz_low, xz_high) = v.x.interleave(v.z);
        let (yw_low, yw_high) = v.y.interleave(w);
        let (first, second) = xz_low.interleave(yw_low);
        let (third, fourth) = xz_high.interleave(yw_high);
        Self([*first, *second, *third, *fourth])
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn row(&self, lane: usize) -> [f32; 4] {
        self.0.as_flattened().as_chunks().0[lane]
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn vector(&self, lane: usize) -> Vec3 {
        let [x, y, z, _] = self.row(lane);
        Vec3::new(x, y, z)
    }
}
