//! A whole tick of free translation in `f32`, to go with the `f32` step of rotation.

use crate::math::{
    rotation::quick_step::UNIT_TOLERANCE,
    simd::{
        decay::{Decay, GENTLE_LIMIT},
        real::{Mask, Real},
        vector::{Basis, Quaternion, Vector},
    },
};

/// A free body's translation, and all that bears on it.
#[derive(Clone, Copy)]
pub(crate) struct LinearInputs<R> {
    pub translation: Vector<R>,
    pub velocity: Vector<R>,
    /// The centre of mass, in the body's axes.
    pub center: Vector<R>,
    pub mass: R,
    pub gravity: Vector<R>,
    pub force: Vector<R>,
    pub local_force: Vector<R>,
    pub damping: R,
}

#[derive(Clone, Copy)]
pub(crate) struct Translated<R: Real> {
    pub translation: Vector<R>,
    pub velocity: Vector<R>,
    /// Whether the rest may be used.
    pub valid: R::Mask,
}

/// Moves a body that turns from `start` to `end` about its centre of mass.
#[inline(always)]
pub(crate) fn quick_translation<R: Real<Scalar = f32>>(
    travel: LinearInputs<R>,
    start: Quaternion<R>,
    end: Quaternion<R>,
    dt: R,
) -> Translated<R> {
    let LinearInputs { velocity, center, damping, .. } = travel;
    let (zero, still) = (dt.splat(0.0), Vector::splat(dt.splat(0.0)));
    // Most bodies have no force and are centred. Skipping the work gives the bits that selecting does.
    let is_forced = !(travel.force.abs_sum() + travel.local_force.abs_sum()).is_zero();
    let is_lopsided = !center.abs_sum().is_zero();
    let (mut first, mut last, mut swing) = (travel.gravity, travel.gravity, still);
    if (is_forced | is_lopsided).any() {
        let (before, after) = (start.basis(), end.basis());
        swing =
            Vector::select(is_lopsided, before.to_world(center) - after.to_world(center), still);
        if is_forced.any() {
            first = Vector::select(is_forced, acceleration(&travel, before), first);
            last = Vector::select(is_forced, acceleration(&travel, after), last);
        }
    }
    let decay = Decay::gentle(damping, dt);
    let translation = travel.translation + (decay.mean(velocity, first) * dt + swing);
    let velocity = decay.end(velocity, first, last);

    // Damping would stall among the subnormals, short of zero.
    let least = R::select(damping.is_zero(), zero, dt.splat(f32::MIN_POSITIVE));
    let velocity =
        Vector::new(flush(velocity.x, least), flush(velocity.y, least), flush(velocity.z, least));
    let valid = (translation.abs_sum() + velocity.abs_sum()).less(dt.splat(f32::MAX))
        & (start.dot(start) - 1.0).abs().at_most(dt.splat(UNIT_TOLERANCE))
        & zero.less(travel.mass)
        & zero.at_most(damping)
        & (damping * dt).at_most(dt.splat(GENTLE_LIMIT));
    Translated { translation, velocity, valid }
}

/// It divides, and does not multiply by 1/m, so that a force of m·g cancels gravity to the bit.
#[inline(always)]
fn acceleration<R: Real>(travel: &LinearInputs<R>, axes: Basis<R>) -> Vector<R> {
    let (force, mass) = (travel.force + axes.to_world(travel.local_force), travel.mass);
    travel.gravity + Vector::new(force.x / mass, force.y / mass, force.z / mass)
}

#[inline(always)]
fn flush<R: Real>(value: R, least: R) -> R {
    R::select(value.abs().less(least), value.constant(0.0), value)
}
