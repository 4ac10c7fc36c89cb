//! Moving between the rows of bodies and SIMD lanes.

use core::ops::{Add, Mul, Sub};

use bevy::{math::DVec3, prelude::*};
use fearless_simd::{f32x4, f32x8, prelude::*};

use crate::math::simd::{real::Real, vector::Vector};

/// The number of manifolds that are solved side by side.
pub(crate) const LANES: usize = 8;

/// The velocity of a body's pivot and its angular velocity, or a change or an integral of them. Each `w` is zero.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub(crate) struct Motion {
    pub linear: Vec4,
    pub angular: Vec4,
}

impl Motion {
    pub fn new(linear: DVec3, angular: DVec3) -> Self {
        Self { linear: linear.as_vec3().extend(0.0), angular: angular.as_vec3().extend(0.0) }
    }

    pub fn to_f64(self) -> [DVec3; 2] {
        [self.linear.xyz().as_dvec3(), self.angular.xyz().as_dvec3()]
    }
}

impl Add for Motion {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl Sub for Motion {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f32> for Motion {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

/// A [`Motion`] in each lane, or an impulse and its moment.
#[derive(Clone, Copy)]
pub(crate) struct Spatial<R> {
    pub linear: Vector<R>,
    pub angular: Vector<R>,
}

impl<R: Real> Add for Spatial<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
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

    /// Lanes share only the row of what does not move, so none undoes another's work.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn scatter(self, rows: &mut [Motion], indices: &[u32; LANES]) {
        let (linear, angular) = (to_rows(self.linear), to_rows(self.angular));
        for lane in 0..LANES {
            rows[indices[lane] as usize] = Motion { linear: linear[lane], angular: angular[lane] };
        }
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
