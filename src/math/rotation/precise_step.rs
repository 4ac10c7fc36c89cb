//! Rotation in `f64`, for any body at any speed.

use bevy::math::{DQuat, DVec3};

use super::{free_rotation::free_turn, inertia::Inertia};
use crate::math::simd::{
    real::Real,
    vector::{Rotor, Vector},
};

/// A damped spin ends when all the turning left in it, in radians, is below this.
pub(crate) const SPENT_ANGLE: f64 = f32::EPSILON as f64 * f32::EPSILON as f64;

/// The most times that a tick is split, which bounds its cost.
pub(crate) const MAX_SUBSTEPS: u32 = 256;

/// A world rotation, of unit length, and a world angular momentum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spin {
    pub rotation: DQuat,
    pub momentum: DVec3,
}

/// `rotation` after turning freely with L·dt = `action`.
#[inline(always)]
pub(crate) fn drift<R: Real<Scalar = f64>>(
    rotation: Rotor<R>,
    inertia: Inertia<R>,
    action: Vector<R>,
) -> Rotor<R> {
    let axes = inertia.at(rotation).axes;
    let turn = free_turn(inertia.inverse_moments, axes.to_local(action));
    Rotor::new(axes.to_world(turn.v), turn.w) * rotation
}

/// [`drift`] for one body, kept out of line because it is long.
#[inline(never)]
pub(super) fn drift_one(rotation: DQuat, inertia: Inertia<f64>, action: DVec3) -> DQuat {
    drift(rotation.into(), inertia, action.into()).into()
}

/// Zeroes what `f32` would hold as subnormal, where damping stalls short of zero.
pub(crate) fn flush_subnormal(vector: DVec3) -> DVec3 {
    vector.map(|x| if x.abs() < f64::from(f32::MIN_POSITIVE) { 0.0 } else { x })
}
