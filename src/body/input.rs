//! The names that a [`Fault`] gives to inputs.

use core::fmt;

use bevy::prelude::*;

#[cfg(doc)]
use super::Fault;

/// The value that a [`Fault`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Clone, Debug, PartialEq, Hash)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Input {
    /// `Transform::rotation`.
    Rotation,
    /// `Transform::translation`.
    Translation,
    /// `Transform::scale`, of the body or an ancestor.
    Scale,
    /// Any field of `Transform`, or a rotation of zero length.
    Transform,
    /// The moments of [`InverseInertiaLocal`](crate::InverseInertiaLocal), or what they were made from.
    Inertia,
    /// The frame of [`InverseInertiaLocal`](crate::InverseInertiaLocal).
    InertiaFrame,
    /// A mass.
    Mass,
    /// A size.
    Size,
    /// [`AngularMomentum`](crate::AngularMomentum).
    AngularMomentum,
    /// [`AngularVelocity`](crate::AngularVelocity).
    AngularVelocity,
    /// [`Torque`](crate::Torque).
    Torque,
    /// [`LocalTorque`](crate::LocalTorque).
    LocalTorque,
    /// [`AngularDamping`](crate::AngularDamping).
    AngularDamping,
    /// [`Density`](crate::Density).
    Density,
    /// [`TotalMass`](crate::TotalMass).
    TotalMass,
    /// [`InertiaScale`](crate::InertiaScale).
    InertiaScale,
    /// [`MassProperties`](crate::MassProperties).
    MassProperties,
    /// [`LinearVelocity`](crate::LinearVelocity).
    LinearVelocity,
    /// [`Force`](crate::Force).
    Force,
    /// [`LocalForce`](crate::LocalForce).
    LocalForce,
    /// [`LinearDamping`](crate::LinearDamping).
    LinearDamping,
    /// [`Gravity`](crate::Gravity).
    Gravity,
    /// [`GravityScale`](crate::GravityScale).
    GravityScale,
    /// [`Pivot`](crate::Pivot).
    Pivot,
    /// [`Hinge`](crate::Hinge).
    Hinge,
    /// [`HingeAngle`](crate::HingeAngle).
    HingeAngle,
    /// [`HingeRate`](crate::HingeRate).
    HingeRate,
    /// [`Steering`](crate::Steering).
    Steering,
    /// `Friction`, of the `contacts` feature.
    Friction,
    /// `Restitution`, of the `contacts` feature.
    Restitution,
    /// `RollingResistance`, of the `contacts` feature.
    RollingResistance,
    /// `SpinningResistance`, of the `contacts` feature.
    SpinningResistance,
    /// The length of the step.
    TimeStep,
    /// A joint, of the `joints` feature.
    Joint,
    /// `MaterialPairs`, of the `contacts` feature.
    MaterialPairs,
    /// `Conveyor`, of the `contacts` feature.
    Conveyor,
    /// `OneWay`, of the `contacts` feature.
    OneWay,
    /// `Bumper`, of the `contacts` feature.
    Bumper,
    /// `CharacterController`, of the `contacts` feature.
    CharacterController,
    /// `WalkVelocity`, of the `contacts` feature.
    WalkVelocity,
    /// `Jump`, of the `contacts` feature.
    Jump,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rotation => "Transform.rotation",
            Self::Inertia => "a mass, size or moment given to InverseInertiaLocal",
            Self::InertiaFrame => "the frame of InverseInertiaLocal",
            Self::Scale => "Transform.scale",
            Self::Translation => "Transform.translation",
            Self::Hinge => "a value in Hinge",
            Self::Steering => "a value in Steering",
            Self::Joint => "a value in its joint",
            Self::MaterialPairs => "a value for its SurfaceMaterial in MaterialPairs",
            Self::CharacterController => "a value in CharacterController",
            Self::Size => "a size",
            Self::TimeStep => "the time step",
            component => return fmt::Debug::fmt(component, f),
        })
    }
}
