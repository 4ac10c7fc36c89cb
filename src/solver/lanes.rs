//! Moving between the rows of bodies and SIMD lanes.

use bevy::prelude::*;
use fearless_simd::{f32x4, f32x8, prelude::*};

use super::rows::Motion;
use crate::math::simd::vector::{Basis, Quaternion, Symmetric, Vector};

/// The number of manifolds that are solved side by side.
pub(crate) const LANES: usize = 8;

/// One number for each lane.
pub(crate) type Lanes<S> = f32x8<S>;

/// A value that has a number for each lane wherever `One` has a number.
pub(crate) trait Wide<S: Simd> {
    type One;

    fn zero(simd: S) -> Self;
    fn lane(&self, lane: usize) -> Self::One;
    fn set_lane(&mut self, lane: usize, value: &Self::One);
}

impl<S: Simd> Wide<S> for Lanes<S> {
    type One = f32;

    #[inline]
    fn zero(simd: S) -> Self {
        Self::splat(simd, 0.0)
    }

    #[inline]
    fn lane(&self, lane: usize) -> f32 {
        self[lane % LANES]
    }

    #[inline]
    fn set_lane(&mut self, lane: usize, value: &f32) {
        self[lane % LANES] = *value;
    }
}

impl<S: Simd, T: Wide<S> + Copy, const N: usize> Wide<S> for [T; N] {
    type One = [T::One; N];

    #[inline]
    fn zero(simd: S) -> Self {
        [T::zero(simd); N]
    }

    #[inline]
    fn lane(&self, lane: usize) -> Self::One {
        core::array::from_fn(|index| self[index].lane(lane))
    }

    #[inline]
    fn set_lane(&mut self, lane: usize, values: &Self::One) {
        self.iter_mut().zip(values).for_each(|(wide, value)| wide.set_lane(lane, value));
    }
}

/// Implements [`Wide`] for a struct that is generic over its numbers, given all of its fields.
macro_rules! impl_wide {
    ($name:ident { $($field:ident),* }) => {
        impl<S: fearless_simd::Simd> Wide<S> for $name<Lanes<S>> {
            type One = $name<f32>;

            #[inline]
            fn zero(simd: S) -> Self {
                Self { $($field: Wide::zero(simd)),* }
            }

            #[inline]
            fn lane(&self, lane: usize) -> Self::One {
                $name { $($field: self.$field.lane(lane)),* }
            }

            #[inline]
            fn set_lane(&mut self, lane: usize, value: &Self::One) {
                $(self.$field.set_lane(lane, &value.$field);)*
            }
        }
    };
}

pub(crate) use impl_wide;

impl_wide!(Vector { x, y, z });
impl_wide!(Quaternion { v, w });
impl_wide!(Basis { x, y, z });
impl_wide!(Symmetric { diagonal, off_diagonal });

/// A linear part and an angular one.
#[derive(Clone, Copy)]
pub(crate) struct Spatial<R> {
    pub linear: Vector<R>,
    pub angular: Vector<R>,
}

impl<S: Simd> Spatial<f32x8<S>> {
    /// Those of `rows` that have the given `indices`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn gather(simd: S, rows: &[Motion], indices: &[u32; LANES]) -> Self {
        let rows = pick(rows, indices);
        Self {
            linear: transpose(simd, &rows, |row| row.linear).0,
            angular: transpose(simd, &rows, |row| row.angular).0,
        }
    }

    /// Adds each lane to the row that has its index. The first row is the fixed body's, and stays zero.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn add_to(self, rows: &mut [Motion], indices: &[u32; LANES]) {
        let (linear, angular) = (to_rows(self.linear), to_rows(self.angular));
        for lane in 0..LANES {
            rows[indices[lane] as usize] += Motion { linear: linear[lane], angular: angular[lane] };
        }
        rows[0] = Motion::ZERO;
    }
}

#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn pick<'a, T>(rows: &'a [T], indices: &[u32; LANES]) -> [&'a T; LANES] {
    let mut picked = [&rows[0]; LANES];
    for lane in 0..LANES {
        picked[lane] = &rows[indices[lane] as usize];
    }
    picked
}

/// One `field` of each row, as its x, y and z, and its w.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn transpose<S: Simd, T>(
    simd: S,
    rows: &[T; LANES],
    field: impl Fn(&T) -> Vec4,
) -> (Vector<f32x8<S>>, f32x8<S>) {
    let [x_low, y_low, z_low, w_low] = transpose_four([
        f32x4::load_array(simd, field(&rows[0]).to_array()),
        f32x4::load_array(simd, field(&rows[1]).to_array()),
        f32x4::load_array(simd, field(&rows[2]).to_array()),
        f32x4::load_array(simd, field(&rows[3]).to_array()),
    ]);
    let [x, y, z, w] = transpose_four([
        f32x4::load_array(simd, field(&rows[4]).to_array()),
        f32x4::load_array(simd, field(&rows[5]).to_array()),
        f32x4::load_array(simd, field(&rows[6]).to_array()),
        f32x4::load_array(simd, field(&rows[7]).to_array()),
    ]);
    (Vector::new(x_low.combine(x), y_low.combine(y), z_low.combine(z)), w_low.combine(w))
}

/// The vector in each lane, with a `w` of zero.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn to_rows<S: Simd>(Vector { x, y, z }: Vector<f32x8<S>>) -> [Vec4; LANES] {
    let ((x_low, x), (y_low, y), (z_low, z)) = (x.split(), y.split(), z.split());
    let zero = f32x4::splat(x.simd, 0.0);
    let ([a, b, c, d], [e, f, g, h]) =
        (transpose_four([x_low, y_low, z_low, zero]), transpose_four([x, y, z, zero]));
    [
        (*a).into(),
        (*b).into(),
        (*c).into(),
        (*d).into(),
        (*e).into(),
        (*f).into(),
        (*g).into(),
        (*h).into(),
    ]
}

#[cfg_attr(inline_lanes, inline(always))]
fn transpose_four<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((x, y), (z, w)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [x, y, z, w]
}

impl From<Motion> for Spatial<f32> {
    #[inline]
    fn from(Motion { linear, angular }: Motion) -> Self {
        Self { linear: linear.xyz().into(), angular: angular.xyz().into() }
    }
}

impl From<Spatial<f32>> for Motion {
    #[inline]
    fn from(Spatial { linear, angular }: Spatial<f32>) -> Self {
        Self { linear: Vec3::from(linear).extend(0.0), angular: Vec3::from(angular).extend(0.0) }
    }
}
