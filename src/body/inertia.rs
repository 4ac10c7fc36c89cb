//! How a body resists turning.

use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
};

use super::{
    components::{AngularMomentum, AngularVelocity},
    fault::{Fault, non_negative, non_negative_or_infinite, usable_rotation},
    input::Input,
    spin_stamp::SpinStamp,
};
use crate::math::{
    MassProperties,
    geometry::{
        pose::unit,
        principal::principal_axes,
        tensor::{mapped, rotation_matrix},
    },
    rotation::inertia::{Inertia, WorldInertia, invert_moments, reciprocal_or_zero},
};

/// A body's inverse principal moments, in 1/(kg·m²), and the frame they lie in. Having it makes an
/// entity a body. `Transform::scale` does not apply to it.
///
/// A zero inverse moment is a *dead axis*: the body does not turn about it, and torque and written
/// angular velocity along it are dropped. The default, [`ZERO`](Self::ZERO), has three.
///
/// The plain constructors carry a bad value through, and the body gets a [`Fault`]. The `try_`
/// constructors return it at once.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let cube = InverseInertiaLocal::cuboid(6.0, Vec3::ONE);
/// assert_eq!(cube.moments(), Vec3::ONE);
/// assert!(InverseInertiaLocal::try_cuboid(-6.0, Vec3::ONE).is_err());
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(Transform, AngularMomentum, AngularVelocity, InverseInertiaWorld, SpinStamp)]
#[cfg_attr(feature = "contacts", require(super::order::SpawnOrder))]
pub struct InverseInertiaLocal {
    inverse_moments: Vec3,
    frame: Quat,
}

impl InverseInertiaLocal {
    /// A body that does not turn.
    pub const ZERO: Self = Self::new(Vec3::ZERO, Quat::IDENTITY);

    /// From inverse moments about the X, Y and Z of `frame`, a rotation within the body.
    #[must_use]
    pub const fn new(inverse_moments: Vec3, frame: Quat) -> Self {
        Self { inverse_moments, frame }
    }

    /// [`new`](Self::new), checked.
    ///
    /// # Errors
    ///
    /// If a value is negative or not finite, or `frame` is zero.
    pub fn try_new(inverse_moments: Vec3, frame: Quat) -> Result<Self, Fault> {
        let inertia = Self::new(inverse_moments, frame);
        inertia.check().map(|()| inertia)
    }

    /// From moments about the body's own X, Y and Z, in kg·m².
    ///
    /// A moment that is infinite, zero, or under 2.4e-7 of the largest makes a dead axis.
    #[must_use]
    pub fn from_moments(moments: Vec3) -> Self {
        Self::try_from_moments(moments).unwrap_or_else(Self::carrying)
    }

    /// [`from_moments`](Self::from_moments), checked.
    ///
    /// # Errors
    ///
    /// If a moment is NaN or negative, or too small for `f32` to hold its inverse.
    pub fn try_from_moments(moments: Vec3) -> Result<Self, Fault> {
        for moment in moments.to_array() {
            non_negative_or_infinite(moment, Input::Inertia)?;
        }
        Self::from_principal(moments.as_dvec3(), Quat::IDENTITY)
    }

    /// A solid box of `mass` kg with the full lengths `size` in metres. A mass of zero or infinity
    /// gives [`ZERO`](Self::ZERO).
    #[must_use]
    pub fn cuboid(mass: f32, size: Vec3) -> Self {
        Self::try_cuboid(mass, size).unwrap_or_else(Self::carrying)
    }

    /// [`cuboid`](Self::cuboid), checked.
    ///
    /// # Errors
    ///
    /// If a value is NaN or negative, or a length is infinite.
    pub fn try_cuboid(mass: f32, size: Vec3) -> Result<Self, Fault> {
        non_negative_or_infinite(mass, Input::Mass)?;
        for length in size.to_array() {
            non_negative(length, Input::Size)?;
        }
        if mass == f32::INFINITY {
            return Ok(Self::ZERO);
        }
        let squares = size.as_dvec3() * size.as_dvec3();
        let moments = (squares.yzx() + squares.zxy()) * (f64::from(mass) / 12.0);
        Self::from_principal(moments, Quat::IDENTITY)
    }

    /// From the tensor of `properties`, about their centre. `From` is the unchecked form.
    ///
    /// # Errors
    ///
    /// If the tensor is not finite, has a negative moment, or is too small for `f32` to invert.
    pub fn try_from_mass_properties(properties: &MassProperties) -> Result<Self, Fault> {
        let (moments, frame) = principal_axes(properties.tensor);
        if !moments.is_finite() {
            return Err(Fault::NotFinite(Input::Inertia));
        }
        Self::from_principal(moments, frame.as_quat())
    }

    /// The inverse moments about the axes of [`frame`](Self::frame), in 1/(kg·m²).
    #[must_use]
    pub const fn inverse_moments(&self) -> Vec3 {
        self.inverse_moments
    }

    /// The moments about the axes of [`frame`](Self::frame), in kg·m². A dead axis reads zero.
    #[must_use]
    pub fn moments(&self) -> Vec3 {
        self.inverse_moments.as_dvec3().map(reciprocal_or_zero).as_vec3()
    }

    /// The rotation that takes X, Y and Z to the principal axes, within the body.
    #[must_use]
    pub const fn frame(&self) -> Quat {
        self.frame
    }

    /// ω, in rad/s, for a world `rotation` and a world angular `momentum`.
    #[must_use]
    pub fn angular_velocity(&self, rotation: Quat, momentum: Vec3) -> Vec3 {
        DVec3::from(self.at(rotation).velocity(momentum.as_dvec3().into())).as_vec3()
    }

    /// L, in kg·m²/s, for a world `rotation` and a world angular `velocity`.
    #[must_use]
    pub fn angular_momentum(&self, rotation: Quat, velocity: Vec3) -> Vec3 {
        self.at(rotation).momentum(velocity.as_dvec3()).as_vec3()
    }

    /// The energy of rotation, in joules, for a world `rotation` and a world angular `momentum`.
    #[must_use]
    pub fn kinetic_energy(&self, rotation: Quat, momentum: Vec3) -> f32 {
        let momentum = momentum.as_dvec3().into();
        (0.5 * self.at(rotation).velocity(momentum).dot(momentum)) as f32
    }

    pub(crate) fn from_principal(moments: DVec3, frame: Quat) -> Result<Self, Fault> {
        Self::try_new(invert_moments(moments).as_vec3(), frame)
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        for inverse_moment in self.inverse_moments.to_array() {
            non_negative(inverse_moment, Input::Inertia)?;
        }
        usable_rotation(self.frame, Input::InertiaFrame)
    }

    #[inline]
    pub(crate) fn quick(&self) -> Inertia<f32> {
        Inertia { inverse_moments: self.inverse_moments().into(), frame: self.frame().into() }
    }

    pub(crate) fn precise(&self) -> Inertia<f64> {
        Inertia {
            inverse_moments: self.inverse_moments.as_dvec3().into(),
            frame: unit(self.frame.as_dquat()).into(),
        }
    }

    /// The tensor in the body's axes. A dead axis has a zero moment.
    pub(crate) fn tensor(&self) -> DMat3 {
        let moments = self.inverse_moments.as_dvec3().map(reciprocal_or_zero);
        mapped(DMat3::from_diagonal(moments), rotation_matrix(unit(self.frame.as_dquat())))
    }

    /// A value that fails [`check`](Self::check) in the same way as `fault`.
    pub(crate) fn carrying(fault: Fault) -> Self {
        let marker = if matches!(fault, Fault::Negative(_)) { Vec3::NEG_ONE } else { Vec3::NAN };
        Self::new(marker, Quat::IDENTITY)
    }

    fn at(&self, rotation: Quat) -> WorldInertia<f64> {
        self.precise().at(unit(rotation.as_dquat()).into())
    }
}

impl From<MassProperties> for InverseInertiaLocal {
    fn from(properties: MassProperties) -> Self {
        Self::try_from_mass_properties(&properties).unwrap_or_else(Self::carrying)
    }
}

/// Output: the inverse inertia tensor in world space, R·I⁻¹·Rᵀ, in 1/(kg·m²).
///
/// After each tick it fits the body's rotation, and ω = this · L. It is zero before the first.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct InverseInertiaWorld(pub Mat3);

impl Default for InverseInertiaWorld {
    fn default() -> Self {
        Self(Mat3::ZERO)
    }
}
