//! An inverse inertia tensor in principal form, and what follows from it at a given rotation.

use bevy::math::{DQuat, DVec3};

use crate::math::simd::{
    real::Real,
    vector::{Basis, Quaternion, Vector},
};

/// A moment below this share of the largest is lost in the rounding of an `f32` tensor.
pub(crate) const NEGLIGIBLE_MOMENT: f64 = 2.0 * f32::EPSILON as f64;

/// Inverse principal moments, and the rotation from their frame to the body's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inertia<R> {
    pub inverse_moments: Vector<R>,
    pub frame: Quaternion<R>,
}

impl<R: Real> Inertia<R> {
    /// This inertia on a body with the given world rotation.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn at(self, rotation: Quaternion<R>) -> WorldInertia<R> {
        WorldInertia {
            inverse_moments: self.inverse_moments,
            axes: (rotation * self.frame).basis(),
        }
    }
}

/// Inverse principal moments, and their axes in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WorldInertia<R> {
    pub inverse_moments: Vector<R>,
    pub axes: Basis<R>,
}

impl<R: Real> WorldInertia<R> {
    /// R · I⁻¹ · Rᵀ.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn inverse_tensor(self) -> Basis<R> {
        self.axes.tensor(self.inverse_moments)
    }

    /// ω for a given L.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn velocity(self, momentum: Vector<R>) -> Vector<R> {
        self.axes.to_world(self.axes.to_local(momentum).mul_elements(self.inverse_moments))
    }
}

impl WorldInertia<f64> {
    /// L for a given ω, whose part along a dead axis is dropped.
    pub fn momentum(self, velocity: DVec3) -> DVec3 {
        let moments = DVec3::from(self.inverse_moments).map(reciprocal_or_zero);
        Self { inverse_moments: moments.into(), ..self }.velocity(velocity.into()).into()
    }
}

impl Inertia<f64> {
    /// `push` without its parts along dead axes.
    pub fn live_part(self, rotation: DQuat, push: DVec3) -> DVec3 {
        if self.inverse_moments.min_element() > 0.0 {
            return push;
        }
        let live = DVec3::from(self.inverse_moments).map(|a| f64::from(a > 0.0));
        Self { inverse_moments: live.into(), ..self }
            .at(rotation.into())
            .velocity(push.into())
            .into()
    }
}

/// The inverses of principal moments. Infinite and negligible moments make dead axes.
pub(crate) fn invert_moments(moments: DVec3) -> DVec3 {
    let finite = moments.map(|moment| if moment.is_finite() { moment } else { 0.0 });
    let negligible = finite.max_element() * NEGLIGIBLE_MOMENT;
    moments.map(|moment| if moment.abs() <= negligible { 0.0 } else { moment.recip() })
}

pub(crate) fn reciprocal_or_zero(value: f64) -> f64 {
    if value == 0.0 { 0.0 } else { value.recip() }
}
