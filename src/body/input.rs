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
    /// An anchor of a joint, of the `joints` feature.
    JointAnchor,
    /// The `axis` of a joint, of the `joints` feature.
    JointAxis,
    /// The `length` of a `DistanceJoint`, or the greater of its `limits`, of the `joints` feature.
    JointLength,
    /// The `strength` or the `torque_strength` of a joint, of the `joints` feature.
    JointStrength,
    /// The `friction` or the `brake` of a joint, of the `joints` feature.
    JointFriction,
    /// The `spring` or the `sprung_mass` of a joint, of the `joints` feature.
    JointSpring,
    /// The `motor` of a joint, of the `joints` feature.
    JointMotor,
    /// The `swing_limit`, the `swing_center` or the `oval_swing` of a `SphericalJoint`, of the `joints` feature.
    SwingLimit,
    /// The `target` of a `SphericalJoint`, of the `joints` feature.
    JointTarget,
    /// `SlidePosition`, of the `joints` feature.
    SlidePosition,
    /// `SlideSpeed`, of the `joints` feature.
    SlideSpeed,
    /// The `ratio` of a `GearJoint`, of the `joints` feature.
    GearRatio,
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
    /// The `steering` or the `steering_speed` of a `WheelJoint`, of the `joints` feature.
    WheelSteering,
    /// The `stiffness` of an `AntiRollBar`, of the `joints` feature.
    AntiRollStiffness,
    /// `Tire`, of the `contacts` feature.
    Tire,
    /// A value in `Fluid`, or one that its `Waves` or its `FluidField` gave, of the `fluids` feature.
    Fluid,
    /// `DragCoefficient`, of the `fluids` feature.
    DragCoefficient,
    /// `MagnusCoefficient`, of the `fluids` feature.
    MagnusCoefficient,
    /// `Wing`, of the `fluids` feature.
    Wing,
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
            Self::JointAnchor => "an anchor of its joint",
            Self::JointAxis => "the axis of its joint",
            Self::JointLength => "the length or the upper limit of its DistanceJoint",
            Self::JointStrength => "a strength of its joint",
            Self::JointFriction => "the friction or the brake of its joint",
            Self::JointSpring => "a value in its joint's Spring, or its sprung_mass",
            Self::JointMotor => "a value in its joint's Motor",
            Self::SwingLimit => "the swing_limit of its SphericalJoint, or its centre or oval",
            Self::JointTarget => "the target of its SphericalJoint",
            Self::GearRatio => "the ratio of its GearJoint",
            Self::MaterialPairs => "a value for its SurfaceMaterial in MaterialPairs",
            Self::CharacterController => "a value in CharacterController",
            Self::WheelSteering => "the steering or the steering_speed of its WheelJoint",
            Self::AntiRollStiffness => "the stiffness of its AntiRollBar",
            Self::Tire => "a value in Tire",
            Self::Fluid => "a value in Fluid, or from its Waves or FluidField",
            Self::Wing => "a value in Wing",
            Self::Size => "a size",
            Self::TimeStep => "the time step",
            component => return fmt::Debug::fmt(component, f),
        })
    }
}
