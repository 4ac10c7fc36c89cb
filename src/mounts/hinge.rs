//! An axle that a body turns about.

use core::f64::consts::TAU;

use bevy::prelude::*;

use crate::{
    body::{
        Fault, Input,
        fault::{finite, non_negative, non_negative_or_infinite},
    },
    math::motion::hinge_drive::HingeDrive,
};

/// Holds a line of a body to the world, or to its parent, where that line is now. It does not push back on the parent:
/// for a wheel that carries or turns its vehicle, use a `RevoluteJoint`, of the `joints` feature.
///
/// The pose that the body has when it is first stepped is angle zero, and angles are anticlockwise
/// about `axis`. Read or write [`HingeAngle`] and [`HingeRate`]. Writing the `Transform` takes the
/// hinge along and keeps its angle. On a turning parent the body keeps its rate about its own axis.
///
/// It overrides [`Pivot`](crate::Pivot) and locks, and what `Pivot` says of momentum, velocity and
/// scale holds here too. On a [`Kinematic`](crate::Kinematic) body only the limits act, so write
/// [`HingeRate`] in place of a motor. On a [`Planar`](crate::Planar) body, make the axis Z.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let hinge = Hinge::new(Dir3::Y)
///     .at(Vec3::X * -0.45)
///     .with_limits(0.0, 2.0)
///     .with_spring(Spring::new(0.3, 0.8));
/// world.spawn((RigidBody, Shape::from(Cuboid::new(0.9, 2.0, 0.04)), Mass(20.0), hinge));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(HingeAngle, HingeRate)]
#[non_exhaustive]
pub struct Hinge {
    /// The local direction of the line. Y by default.
    pub axis: Dir3,
    /// A local point on the line, in metres. The origin by default, and always on a body that is not a
    /// [`RigidBody`](crate::RigidBody) or [`Kinematic`](crate::Kinematic).
    pub point: Vec3,
    /// The least and the greatest angle, in radians, of any span. An angle outside them is moved to the
    /// nearer. None by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub limits: Option<(f32, f32)>,
    /// The share of its speed that the body keeps when it hits a limit, from 0 (the default) to 1.
    pub bounce: f32,
    /// The torque of dry friction, in N·m. It also holds the body still against that much. 0 by default.
    pub friction: f32,
    /// None by default.
    pub spring: Option<Spring>,
    /// None by default.
    pub motor: Option<Motor>,
}

impl Hinge {
    /// A free hinge along the local `axis`, through the origin.
    #[must_use]
    pub const fn new(axis: Dir3) -> Self {
        Self {
            axis,
            point: Vec3::ZERO,
            limits: None,
            bounce: 0.0,
            friction: 0.0,
            spring: None,
            motor: None,
        }
    }

    /// Through the given local [`point`](Self::point).
    #[must_use]
    pub const fn at(self, point: Vec3) -> Self {
        Self { point, ..self }
    }

    /// With the given [`limits`](Self::limits). Either may be infinite.
    #[must_use]
    pub const fn with_limits(self, min: f32, max: f32) -> Self {
        Self { limits: Some((min, max)), ..self }
    }

    /// With the given [`bounce`](Self::bounce).
    #[must_use]
    pub const fn with_bounce(self, bounce: f32) -> Self {
        Self { bounce, ..self }
    }

    /// With the given [`friction`](Self::friction).
    #[must_use]
    pub const fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// With a spring.
    #[must_use]
    pub const fn with_spring(self, spring: Spring) -> Self {
        Self { spring: Some(spring), ..self }
    }

    /// With a motor.
    #[must_use]
    pub const fn with_motor(self, motor: Motor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// Checks the hinge. `blame` says what to report for a bad field of a joint. Unless it is `powered`, only its limits act.
    pub(crate) fn drive(
        &self,
        powered: bool,
        blame: fn(Input) -> Input,
    ) -> Result<HingeDrive, Fault> {
        let (low, high) = self.limits.unwrap_or((f32::NEG_INFINITY, f32::INFINITY));
        let spring = self.spring.filter(|_| powered).unwrap_or(Spring::new(0.0, 0.0));
        let motor = self.motor.filter(|_| powered).unwrap_or(Motor::speed(0.0, 0.0));
        let [in_axis, in_spring, in_motor] =
            [Input::JointAxis, Input::JointSpring, Input::JointMotor].map(blame);
        finite(*self.axis, in_axis)?;
        finite(self.point, Input::Hinge)?;
        finite(Vec3::splat(spring.rest_angle), in_spring)?;
        finite(Vec3::splat(motor.target_angle.unwrap_or(0.0)), in_motor)?;
        non_negative(self.bounce, Input::Hinge)?;
        non_negative(self.friction, blame(Input::JointFriction))?;
        non_negative(spring.hertz, in_spring)?;
        non_negative(spring.damping_ratio, in_spring)?;
        non_negative_or_infinite(motor.max_torque, in_motor)?;
        match motor.target_angle {
            Some(_) => non_negative_or_infinite(motor.speed, in_motor)?,
            None => non_negative(motor.speed.abs(), in_motor)?,
        }
        if *self.axis == Vec3::ZERO {
            return Err(Fault::ZeroLength(in_axis));
        }
        if !(low <= high && low < f32::INFINITY && high > f32::NEG_INFINITY) {
            return Err(Fault::EmptyLimits);
        }
        Ok(HingeDrive {
            limits: [low.into(), high.into()],
            bounce: self.bounce.min(1.0).into(),
            frequency: TAU * f64::from(spring.hertz),
            damping_ratio: spring.damping_ratio.into(),
            rest: spring.rest_angle.into(),
            target: motor.target_angle.map(f64::from),
            speed: motor.speed.into(),
            motor_torque: motor.max_torque.into(),
            friction_torque: if powered { self.friction.into() } else { 0.0 },
        })
    }
}

impl Default for Hinge {
    fn default() -> Self {
        Self::new(Dir3::Y)
    }
}

/// Pulls a [`Hinge`] or a joint toward an angle, in the same way whatever the body's mass.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Spring {
    /// How many times a second it would swing if undamped. 1 by default. Any value is stable; past 20
    /// times the tick rate it gets no stiffer.
    pub hertz: f32,
    /// 0 swings for ever, and 1 (the default) is the quickest return that does not overshoot.
    pub damping_ratio: f32,
    /// The angle that it pulls toward, in radians. 0 by default.
    pub rest_angle: f32,
}

impl Spring {
    /// A spring that pulls toward angle zero.
    #[must_use]
    pub const fn new(hertz: f32, damping_ratio: f32) -> Self {
        Self { hertz, damping_ratio, rest_angle: 0.0 }
    }

    /// With the given [`rest_angle`](Self::rest_angle).
    #[must_use]
    pub const fn toward(self, rest_angle: f32) -> Self {
        Self { rest_angle, ..self }
    }
}

impl Default for Spring {
    fn default() -> Self {
        Self::new(1.0, 1.0)
    }
}

/// Drives a [`Hinge`] or a joint to a speed or to an angle. The default holds it still with any torque needed.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Motor {
    /// The angle to go to and hold, in radians, if any. It brakes in time, and does not overshoot.
    pub target_angle: Option<f32>,
    /// In rad/s: the speed to keep, or with a target angle, the most to use.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub speed: f32,
    /// The most torque to use, in N·m. It may be infinite.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub max_torque: f32,
}

impl Motor {
    /// Keeps `speed` rad/s with up to `max_torque` N·m.
    #[must_use]
    pub const fn speed(speed: f32, max_torque: f32) -> Self {
        Self { target_angle: None, speed, max_torque }
    }

    /// Goes to `angle` radians, as fast as `max_torque` N·m allows.
    #[must_use]
    pub const fn angle(angle: f32, max_torque: f32) -> Self {
        Self { target_angle: Some(angle), speed: f32::INFINITY, max_torque }
    }

    /// The same as [`angle`](Self::angle), for a joint that slides: goes to `position` metres with up to `max_force` N.
    #[must_use]
    pub const fn position(position: f32, max_force: f32) -> Self {
        Self::angle(position, max_force)
    }

    /// With the given [`speed`](#structfield.speed).
    #[must_use]
    pub const fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }
}

impl Default for Motor {
    fn default() -> Self {
        Self::speed(0.0, f32::INFINITY)
    }
}

/// The angle of a [`Hinge`] or a `RevoluteJoint`, in radians. It does not wrap. Writing it, at spawn or later, turns the
/// body there on the next tick, or once it is no longer [`Static`](crate::Static).
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct HingeAngle(pub f32);

/// How fast a [`Hinge`] or a `RevoluteJoint` turns, in rad/s. Writing it, at spawn or later, sets the body turning at that
/// rate on the next tick.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct HingeRate(pub f32);
