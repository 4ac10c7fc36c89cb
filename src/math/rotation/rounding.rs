//! Rounding a rotation to `f32` without disturbing the energy.
//!
//! With L fixed, an error δ in the rotation of a thin body moves its energy by δ times the square
//! root of the ratio of its moments. Rounding each component to nearest lets that wander to 1e-3 in
//! a minute for a needle. Among the nearby `f32` quaternions there are far better ones.

use bevy::math::{DQuat, DVec3, Quat};

use super::{inertia::Inertia, precise_step::SpinState};
use crate::math::{
    geometry::pose::{Pose, unit},
    simd::{
        real::Real,
        vector::{Quaternion, Vector},
    },
};

/// What to store in place of `stored`, a rotation relative to `parent`, once the body has turned to
/// `end`. With an `inertia` it is chosen to keep the energy.
pub(crate) fn stored_rotation(
    stored: Quat,
    parent: &Pose,
    end: SpinState,
    inertia: Option<Inertia<f64>>,
) -> Quat {
    let slope = inertia.map_or(DVec3::ZERO, |inertia| {
        energy_slope(end.rotation.into(), end.momentum.into(), inertia).into()
    });
    let (rounded, _) = round_rotation(
        stored.as_dquat().into(),
        unit(stored.as_dquat()).into(),
        parent.local_rotation(end.rotation).into(),
        parent.mirror_axis(slope).into(),
    );
    DQuat::from(rounded).as_quat()
}

/// The relative change of energy per radian that the body turns about each of its own axes.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn energy_slope<R: Real<Scalar = f64>>(
    rotation: Quaternion<R>,
    momentum: Vector<R>,
    inertia: Inertia<R>,
) -> Vector<R> {
    let y = inertia.at(rotation).axes.to_local(momentum);
    let velocity = y.mul_elements(inertia.inverse_moments);
    let energy = (velocity.dot(y) * 0.5).max(y.x.splat(f64::MIN_POSITIVE));
    inertia.frame.basis().to_world(velocity.cross(y) * energy.recip())
}

/// The `f32` values to store for the unit quaternion `end`, and whether they differ from `stored`.
///
/// `start` is `stored`, normalised. A turn too small to show leaves `stored` as it is.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn round_rotation<R: Real<Scalar = f64>>(
    stored: Quaternion<R>,
    start: Quaternion<R>,
    end: Quaternion<R>,
    slope: Vector<R>,
) -> (Quaternion<R>, R::Mask) {
    let (zero, one) = (end.w.splat(0.0), end.w.splat(1.0));
    // Of q and −q, the nearer keeps a game's own blending on the short way.
    let end = end.scaled(R::select(end.dot(start).less(zero), -one, one));
    let nudged = stored + (end + start.scaled(-one));
    let moved = !from_array(each_nearest(to_array(nudged))).equals(stored);

    // Each component in turn takes the value that minimises (energy error)² + (distance)².
    let exact = to_array(end);
    let gradient = to_array(end * Quaternion::new(slope + slope, zero));
    let mut rounded = each_nearest(exact);
    let mut error = zero;
    for i in 0..4 {
        error = error + gradient[i] * (rounded[i] - exact[i]);
    }
    for i in 0..4 {
        let others = error - gradient[i] * (rounded[i] - exact[i]);
        rounded[i] = nearest(exact[i] - others * gradient[i] / (gradient[i] * gradient[i] + 1.0));
        error = others + gradient[i] * (rounded[i] - exact[i]);
    }
    (Quaternion::select(moved, from_array(rounded), stored), moved)
}

/// `x` to 24 significant bits, by Veltkamp's splitting.
#[cfg_attr(inline_lanes, inline(always))]
fn nearest<R: Real<Scalar = f64>>(x: R) -> R {
    let spread = x * f64::from((1 << 29) + 1);
    spread - (spread - x)
}

#[cfg_attr(inline_lanes, inline(always))]
fn each_nearest<R: Real<Scalar = f64>>([x, y, z, w]: [R; 4]) -> [R; 4] {
    [nearest(x), nearest(y), nearest(z), nearest(w)]
}

#[cfg_attr(inline_lanes, inline(always))]
fn to_array<R: Real>(q: Quaternion<R>) -> [R; 4] {
    [q.v.x, q.v.y, q.v.z, q.w]
}

#[cfg_attr(inline_lanes, inline(always))]
fn from_array<R: Real>([x, y, z, w]: [R; 4]) -> Quaternion<R> {
    Quaternion::new(Vector::new(x, y, z), w)
}
