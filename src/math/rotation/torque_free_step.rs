//! A whole tick of rotation in `f64` with no torque or damping, for bodies too fast or too thin for
//! [`quick_step`](super::quick_step). It has no branch, so it runs in lanes too.

use super::{
    inertia::Inertia,
    precise_step::drift,
    rounding::{energy_slope, round_rotation},
};
use crate::math::{
    geometry::parent_frame::{ParentRotation, after_carrying, before_carrying},
    simd::{
        real::Real,
        vector::{Basis, Quaternion, Vector},
    },
};

/// A body after the tick. Its rotation is one that `f32` holds.
pub(crate) struct TorqueFreeEnd<R> {
    pub rotation: Quaternion<R>,
    pub velocity: Vector<R>,
    pub inverse_tensor: Basis<R>,
}

/// The quaternions may have any length but zero. `stored` is relative to the `parent`, if there is one.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn torque_free_step<R: Real<Scalar = f64>>(
    stored: Quaternion<R>,
    momentum: Vector<R>,
    inertia: Inertia<R>,
    mut parent: Option<ParentRotation<R>>,
    dt: R,
) -> TorqueFreeEnd<R> {
    let start = stored.normalized();
    let inertia = Inertia { frame: inertia.frame.normalized(), ..inertia };
    if let Some(parent) = &mut parent {
        (parent.start, parent.end) = (parent.start.normalized(), parent.end.normalized());
    }
    let mut end = drift(before_carrying(parent, start), inertia, momentum * dt);
    let slope = energy_slope(end, momentum, inertia);
    if let Some(parent) = parent {
        end = parent.start.conjugate() * end;
    }
    let (rotation, _) = round_rotation(stored, start, end, slope);
    let world = inertia.at(after_carrying(parent, rotation.normalized()));
    TorqueFreeEnd {
        rotation,
        velocity: world.velocity(momentum),
        inverse_tensor: world.inverse_tensor(),
    }
}
