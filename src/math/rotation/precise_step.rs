//! Rotation in `f64`, for any body at any speed.

use bevy::math::{DQuat, DVec3};

use super::{free_rotation::free_turn, inertia::Inertia};
use crate::math::simd::{
    real::Real,
    vector::{Quaternion, Vector},
};

/// A damped spin ends when all the turning left in it, in radians, is below this.
pub(crate) const NEGLIGIBLE_ANGLE: f64 = f32::EPSILON as f64 * f32::EPSILON as f64;

/// The most times that a tick is split, which bounds its cost.
pub(crate) const MAX_SUBSTEPS: u32 = 256;

/// A world rotation, of unit length, and a world angular momentum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpinState {
    pub rotation: DQuat,
    pub momentum: DVec3,
}

/// `rotation` after turning freely with L·dt = `momentum_dt`.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn drift<R: Real<Scalar = f64>>(
    rotation: Quaternion<R>,
    inertia: Inertia<R>,
    momentum_dt: Vector<R>,
) -> Quaternion<R> {
    let axes = inertia.at(rotation).axes;
    let turn = free_turn(inertia.inverse_moments, axes.to_local(momentum_dt));
    Quaternion::new(axes.to_world(turn.v), turn.w) * rotation
}

/// [`drift`] for one body, kept out of line because it is long.
#[inline(never)]
pub(crate) fn drift_one(rotation: DQuat, inertia: Inertia<f64>, momentum_dt: DVec3) -> DQuat {
    drift(rotation.into(), inertia, momentum_dt.into()).into()
}

/// Zeroes what `f32` would hold as subnormal, where damping stalls short of zero.
pub(crate) fn flush_subnormal(vector: DVec3) -> DVec3 {
    vector.map(|x| if x.abs() < f64::from(f32::MIN_POSITIVE) { 0.0 } else { x })
}
