//! A whole tick of free translation in `f32`, to go with the `f32` step of rotation.

use bevy::math::{DVec3, Vec3};

use crate::math::{
    geometry::parent_frame::{ParentFrame, before_carrying},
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
    /// It is only checked, since the displacement is added to it in `f64`.
    pub translation: Vector<R>,
    pub velocity: Vector<R>,
    /// What rounding took off the velocity.
    pub remainder: Vector<R>,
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
    /// The displacement is `cruise`·dt + `offset`, which is left to be summed in `f64`.
    pub cruise: Vector<R>,
    pub offset: Vector<R>,
    pub velocity: Vector<R>,
    pub remainder: Vector<R>,
    /// Whether the rest may be used.
    pub valid: R::Mask,
}

/// Moves a body that turns from `start` to `end` about its centre of mass.
///
/// The rotations and the translation are relative to the `parent`, if there is one. All else is in the world.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn quick_translation<R: Real<Scalar = f32>>(
    inputs: LinearInputs<R>,
    start: Quaternion<R>,
    end: Quaternion<R>,
    parent: Option<&ParentFrame<R>>,
    dt: R,
) -> Translated<R> {
    let LinearInputs { velocity, center, damping, .. } = inputs;
    let (zero, none) = (dt.splat(0.0), Vector::splat(dt.splat(0.0)));
    // Most bodies have no force and are centred. Skipping the work gives the bits that selecting does.
    let is_forced = !(inputs.force.abs_sum() + inputs.local_force.abs_sum()).is_zero();
    let is_off_center = !center.abs_sum().is_zero();
    let (mut first, mut last, mut origin_shift) = (inputs.gravity, inputs.gravity, none);
    if (is_forced | is_off_center).any() {
        let turned_by = parent.map(|parent| parent.rotation);
        let before = before_carrying(turned_by, start).basis();
        let after = before_carrying(turned_by, end).basis();
        // The origin goes round the centre of mass as the body turns.
        origin_shift =
            Vector::select(is_off_center, before.to_world(center) - after.to_world(center), none);
        if is_forced.any() {
            first = Vector::select(is_forced, acceleration(&inputs, before), first);
            last = Vector::select(is_forced, acceleration(&inputs, after), last);
        }
    }
    let decay = Decay::gentle(damping, dt);
    let remainder = usable_remainder(velocity, inputs.remainder);
    let (mut cruise, mut offset) =
        (velocity, (decay.mean_change(velocity, first) + remainder) * dt + origin_shift);
    if let Some(parent) = parent {
        (cruise, offset) = (parent.from_world.to_world(cruise), parent.from_world.to_world(offset));
    }
    let translation = inputs.translation + cruise * dt + offset;
    // Kahan's compensated sum.
    let change = decay.change(velocity, first, last) + remainder;
    let (start_velocity, velocity) = (velocity, velocity + change);
    let remainder = change - (velocity - start_velocity);

    // Damping would stall among the subnormals, short of zero.
    let least = R::select(damping.is_zero(), zero, dt.splat(f32::MIN_POSITIVE));
    let velocity =
        Vector::new(flush(velocity.x, least), flush(velocity.y, least), flush(velocity.z, least));
    let valid = (translation.abs_sum() + velocity.abs_sum()).less(dt.splat(f32::MAX))
        & (start.dot(start) - 1.0).abs().at_most(dt.splat(UNIT_TOLERANCE))
        & zero.less(inputs.mass)
        & zero.at_most(damping)
        & (damping * dt).at_most(dt.splat(GENTLE_LIMIT));
    Translated { cruise, offset, velocity, remainder, valid }
}

/// The parts of a `remainder` that can be those of `velocity`. The others were left by one that a game has since replaced.
#[cfg_attr(inline_lanes, inline(always))]
fn usable_remainder<R: Real>(velocity: Vector<R>, remainder: Vector<R>) -> Vector<R> {
    let (sum, zero) = (velocity + remainder, velocity.x.constant(0.0));
    Vector::new(
        R::select(sum.x.equals(velocity.x), remainder.x, zero),
        R::select(sum.y.equals(velocity.y), remainder.y, zero),
        R::select(sum.z.equals(velocity.z), remainder.z, zero),
    )
}

/// `translation` after a tick of `dt` with the `cruise` and the `offset` of a [`Translated`].
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn displaced(translation: DVec3, cruise: Vec3, offset: Vec3, dt: f32) -> DVec3 {
    translation + (cruise.as_dvec3() * f64::from(dt) + offset.as_dvec3())
}

/// The inverse of [`split_velocity`].
#[inline]
pub(crate) fn joined_velocity(rounded: Vec3, remainder: Vec3) -> DVec3 {
    rounded.as_dvec3() + Vec3::from(usable_remainder(rounded.into(), remainder.into())).as_dvec3()
}

/// A velocity as it is stored: rounded, and with its remainder.
#[inline]
pub(crate) fn split_velocity(velocity: DVec3) -> (Vec3, Vec3) {
    let rounded = velocity.as_vec3();
    (rounded, (velocity - rounded.as_dvec3()).as_vec3())
}

/// It divides, and does not multiply by 1/m, so that a force of m·g cancels gravity to the bit.
#[cfg_attr(inline_lanes, inline(always))]
fn acceleration<R: Real>(inputs: &LinearInputs<R>, axes: Basis<R>) -> Vector<R> {
    let (force, mass) = (inputs.force + axes.to_world(inputs.local_force), inputs.mass);
    inputs.gravity + Vector::new(force.x / mass, force.y / mass, force.z / mass)
}

#[cfg_attr(inline_lanes, inline(always))]
fn flush<R: Real>(value: R, least: R) -> R {
    R::select(value.abs().less(least), value.constant(0.0), value)
}
