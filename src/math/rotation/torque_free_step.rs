//! A whole tick of rotation in `f64` with no load, for bodies too fast or too thin for
//! [`quick_step`](super::quick_step). It has no branch, so it runs in lanes too.

use super::{
    inertia::Inertia,
    precise_step::drift,
    rounding::{energy_slope, round_rotation},
};
use crate::math::simd::{
    real::Real,
    vector::{Basis, Quaternion, Vector},
};

/// A body after the tick. Its rotation is one that `f32` holds.
pub(crate) struct TorqueFreeEnd<R> {
    pub rotation: Quaternion<R>,
    pub velocity: Vector<R>,
    pub inverse_tensor: Basis<R>,
}

/// The two quaternions may have any length but zero.
#[inline(always)]
pub(crate) fn torque_free_step<R: Real<Scalar = f64>>(
    stored: Quaternion<R>,
    momentum: Vector<R>,
    inertia: Inertia<R>,
    dt: R,
) -> TorqueFreeEnd<R> {
    let (start, inertia) =
        (stored.normalized(), Inertia { frame: inertia.frame.normalized(), ..inertia });
    let end = drift(start, inertia, momentum * dt);
    let (rotation, _) = round_rotation(stored, start, end, energy_slope(end, momentum, inertia));
    let world = inertia.at(rotation.normalized());
    TorqueFreeEnd {
        rotation,
        velocity: world.velocity(momentum),
        inverse_tensor: world.inverse_tensor(),
    }
}
