//! A whole tick of rotation in `f32`, for the bodies that most games are made of.
//!
//! It has no branch on the data and checks nothing first. It reports afterwards whether the body
//! was one that it gets right, and the `f64` step takes the rest.

use super::{
    inertia::Inertia,
    moser_veselov::{Invariants, MAX_PHASE_SQUARED, half_turn},
    precise_step::NEGLIGIBLE_ANGLE,
};
use crate::math::{
    geometry::parent_frame::{ParentRotation, after_carrying, before_carrying},
    simd::{
        decay::{Decay, GENTLE_LIMIT},
        real::Real,
        vector::{Basis, Quaternion, Vector},
    },
};

/// Past this ratio of moments, plain rounding of the rotation shows in the energy.
const MAX_MOMENT_RATIO: f32 = 256.0;

/// How far a squared quaternion length may be from 1.
pub(crate) const UNIT_TOLERANCE: f32 = 1e-5;

/// What acts on a body's rotation.
#[derive(Clone, Copy)]
pub(crate) struct AngularInputs<R> {
    pub torque: Vector<R>,
    pub local_torque: Vector<R>,
    pub damping: R,
}

/// A body after a tick.
#[derive(Clone, Copy)]
pub(crate) struct Rotated<R: Real> {
    pub rotation: Quaternion<R>,
    pub momentum: Vector<R>,
    pub velocity: Vector<R>,
    pub inverse_tensor: Basis<R>,
    /// Whether `rotation` differs from the one given.
    pub moved: R::Mask,
    /// Whether the rest may be used.
    pub valid: R::Mask,
}

/// Half a kick, free rotation, half a kick. No `inputs` gives the same bits as zero ones.
///
/// `rotation` is relative to the `parent`, if there is one. All else is in the world.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn quick_step<R: Real<Scalar = f32>>(
    rotation: Quaternion<R>,
    momentum: Vector<R>,
    inertia: Inertia<R>,
    inputs: Option<AngularInputs<R>>,
    parent: Option<ParentRotation<R>>,
    dt: R,
) -> Rotated<R> {
    let zero = dt.splat(0.0);
    let (least, most) =
        (inertia.inverse_moments.min_element(), inertia.inverse_moments.max_element());
    let length_error = rotation.dot(rotation) - 1.0;
    let frame_error = inertia.frame.dot(inertia.frame) - 1.0;
    let mut valid = (length_error.abs() + frame_error.abs()).at_most(dt.splat(UNIT_TOLERANCE))
        & zero.at_most(least);

    let start = before_carrying(parent, rotation);
    let mut mean_momentum = momentum;
    let mut kick = None;
    if let Some(inputs) = inputs {
        let decay = Decay::gentle(inputs.damping, dt);
        let torque = inputs.torque + start.basis().to_world(inputs.local_torque);
        mean_momentum = decay.mean(momentum, torque);
        kick = Some((inputs, decay, torque));
    }

    // The inverse moments `a` are scaled to order one, and y = L·dt inversely, as `half_turn` needs.
    let axes = inertia.at(start).axes;
    let scale = most.max(dt.splat(f32::MIN_POSITIVE));
    let a = inertia.inverse_moments * scale.recip();
    let y = axes.to_local(mean_momentum) * (scale * dt);
    let invariants = Invariants::new(a, y);
    valid = valid & invariants.phase_squared().at_most(dt.splat(MAX_PHASE_SQUARED));
    let mut e = axes.to_world(half_turn(a, y, invariants));
    if let Some(parent) = parent {
        e = parent.start.basis().to_local(e);
    }

    // The change is formed apart and added last, so the rotation is rounded once.
    let change = rotation.spun_by(e);
    let unscaled = rotation + change;
    let moved = !unscaled.equals(rotation);
    let shrink = inverse_sqrt_minus_one(length_error + e.dot(e) * (length_error + 1.0));
    let turned = Quaternion::select(moved, rotation + (change + unscaled.scaled(shrink)), rotation);

    let mut end_momentum = momentum;
    let mut at_rest = momentum.abs_sum().is_zero();
    if let Some((inputs, decay, first)) = kick {
        let end = before_carrying(parent, turned);
        let last = inputs.torque + end.basis().to_world(inputs.local_torque);
        let has_no_torque = (first.abs_sum() + last.abs_sum()).is_zero();
        let has_no_damping = inputs.damping.is_zero();
        end_momentum = Vector::select(
            has_no_torque & has_no_damping,
            momentum,
            decay.end(momentum, first, last),
        );
        at_rest = at_rest & has_no_torque;
        let is_turning = (inputs.damping * (2.0 * NEGLIGIBLE_ANGLE as f32))
            .less(end_momentum.abs_sum() * most)
            & all_normal(end_momentum);
        valid = valid
            & zero.at_most(inputs.damping)
            & (inputs.damping * dt).at_most(dt.splat(GENTLE_LIMIT))
            & (has_no_damping | is_turning | at_rest);
    }
    let is_compact = most.less(least * MAX_MOMENT_RATIO);
    // With this in range no sum below overflows.
    let finite = ((end_momentum.abs_sum() + 1.0) * inertia.inverse_moments.element_sum())
        .less(dt.splat(f32::MAX / 4.0));

    let world = inertia.at(after_carrying(parent, turned));
    Rotated {
        rotation: turned,
        momentum: end_momentum,
        velocity: world.velocity(end_momentum),
        inverse_tensor: world.inverse_tensor(),
        moved,
        valid: valid & finite & (is_compact | at_rest),
    }
}

/// 1/√(1 + u) − 1 for u up to 0.04, the most that a valid step gives.
#[cfg_attr(inline_lanes, inline(always))]
fn inverse_sqrt_minus_one<R: Real<Scalar = f32>>(u: R) -> R {
    u * (u * (u * (u * (35.0 / 128.0) - 5.0 / 16.0) + 3.0 / 8.0) - 0.5)
}

/// Whether no component is subnormal, where damping would stall short of zero.
#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn all_normal<R: Real<Scalar = f32>>(v: Vector<R>) -> R::Mask {
    let least = v.x.splat(f32::MIN_POSITIVE);
    (v.x.is_zero() | least.at_most(v.x.abs()))
        & (v.y.is_zero() | least.at_most(v.y.abs()))
        & (v.z.is_zero() | least.at_most(v.z.abs()))
}
