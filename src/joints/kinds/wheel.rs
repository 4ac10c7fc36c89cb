//! A wheel on a strut.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::builders::{limit_methods, sprung_mass_methods, torque_methods};
use crate::{
    body::{
        Fault, Input,
        fault::{finite, non_negative_or_infinite},
    },
    joints::{
        outputs::{JointForces, WheelState},
        spec::{Attachment, Hub, JointKind, JointSpec},
        state::JointState,
    },
    mounts::{Hinge, Motor, Spring},
};

/// An axle whose cosine with its strut is over this is along it, and could not be steered.
const ALONG_STRUT: f32 = 0.95;

/// Holds a wheel, `second`, to a chassis, `first`: it slides along a sprung strut, is steered about that, and spins on an axle.
///
/// The wheel spins about its own origin. Its *travel* is how far it has moved along the strut. Read that, its spin and its load from
/// [`WheelState`]. Between [`Planar`](crate::Planar) bodies, make the axle Z; steering then does nothing.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [chassis, wheel] = [(); 2].map(|()| world.spawn_empty().id());
/// let joint = WheelJoint::new(chassis, wheel, Dir3::Y, Dir3::X).with_spring(Spring::new(1.6, 0.7));
/// world.spawn(joint.with_limits(-0.1, 0.25).with_motor(Motor::speed(60.0, 400.0)));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces, WheelState)]
#[non_exhaustive]
pub struct WheelJoint {
    /// The chassis: a body, a part of one, or anything [`Static`](crate::Static).
    #[entities]
    pub first: Entity,
    /// The wheel.
    #[entities]
    pub second: Entity,
    /// The local point of `first` at which the wheel's origin has no travel, in metres. By default it is where that origin is when
    /// the joint is first stepped.
    pub anchor: Option<Vec3>,
    /// The local direction of `first` in which the wheel rises. Y by default.
    pub strut: Dir3,
    /// The local direction of `first` that the wheel spins about when it is not steered. X by default, about which a positive spin
    /// rolls toward +Z. It may lean, for camber.
    pub axle: Dir3,
    /// The least and the greatest travel, in metres. None by default. With no limits and no spring, the strut is rigid.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub limits: Option<(f32, f32)>,
    /// That of the strut, whose `rest_angle` is a travel. Under gravity g it sags by g / (2π · hertz)². None by default.
    pub spring: Option<Spring>,
    /// The mass that the spring's frequency is meant for, in kg. By default it is the share of the chassis, with all that is joined to
    /// it, that rests on this wheel.
    pub sprung_mass: Option<f32>,
    /// The angle to steer to, in radians, anticlockwise about the strut. It is held with any torque needed. 0 by default.
    pub steering: f32,
    /// How fast it gets there, in rad/s. It is 4 by default, and at most a quarter of a radian a tick.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub steering_speed: f32,
    /// That of the axle. None by default.
    pub motor: Option<Motor>,
    /// The torque of dry friction on the axle, in N·m. It also holds the wheel still against that much. 0 by default.
    pub brake: f32,
    /// The force past which it is [`Broken`](crate::Broken), in N. Infinite by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub strength: f32,
    /// The same for the torque, in N·m.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub torque_strength: f32,
    /// Whether `first` and `second`, and the parts below them, collide with each other. False by default.
    pub collides: bool,
}

impl WheelJoint {
    /// A free wheel on a rigid strut. `strut` and `axle` are local directions of the `chassis`.
    #[must_use]
    pub const fn new(chassis: Entity, wheel: Entity, strut: Dir3, axle: Dir3) -> Self {
        Self {
            first: chassis,
            second: wheel,
            anchor: None,
            strut,
            axle,
            limits: None,
            spring: None,
            sprung_mass: None,
            steering: 0.0,
            steering_speed: 4.0,
            motor: None,
            brake: 0.0,
            strength: f32::INFINITY,
            torque_strength: f32::INFINITY,
            collides: false,
        }
    }

    /// With the given [`anchor`](Self::anchor).
    #[must_use]
    pub const fn at(self, anchor: Vec3) -> Self {
        Self { anchor: Some(anchor), ..self }
    }

    /// With the given [`spring`](Self::spring).
    #[must_use]
    pub const fn with_spring(self, spring: Spring) -> Self {
        Self { spring: Some(spring), ..self }
    }

    /// With the given [`steering`](Self::steering).
    #[must_use]
    pub const fn with_steering(self, steering: f32) -> Self {
        Self { steering, ..self }
    }

    /// With the given [`steering_speed`](Self::steering_speed).
    #[must_use]
    pub const fn with_steering_speed(self, steering_speed: f32) -> Self {
        Self { steering_speed, ..self }
    }

    /// With the given [`motor`](Self::motor).
    #[must_use]
    pub const fn with_motor(self, motor: Motor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// With the given [`brake`](Self::brake).
    #[must_use]
    pub const fn with_brake(self, brake: f32) -> Self {
        Self { brake, ..self }
    }

    /// With the given [`strength`](Self::strength).
    #[must_use]
    pub const fn with_strength(self, strength: f32) -> Self {
        Self { strength, ..self }
    }

    /// With the two bodies colliding with each other.
    #[must_use]
    pub const fn with_collisions(self) -> Self {
        Self { collides: true, ..self }
    }

    limit_methods!();
    sprung_mass_methods!();
    torque_methods!();

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        let &Self { strut, axle, spring, motor, brake, strength, collides, .. } = self;
        finite(Vec3::splat(self.steering), Input::WheelSteering)?;
        non_negative_or_infinite(self.steering_speed, Input::WheelSteering)?;
        let hub = Hub {
            axle: *axle,
            finds_anchor: self.anchor.is_none(),
            drive: Hinge { motor, friction: brake, ..Hinge::new(axle) }.drive(true, |it| it)?,
            steering: self.steering.into(),
            steering_speed: self.steering_speed.into(),
        };
        let attachment = Attachment {
            ends: [self.first, self.second],
            anchor: self.anchor.unwrap_or_default(),
            second_anchor: Some(Vec3::ZERO),
            strength,
            collides,
        };
        let limits = self.limits.or(spring.is_none().then_some((0.0, 0.0)));
        let spec = JointSpec::new(JointKind::Wheel(hub), attachment)?
            .with_torque_strength(self.torque_strength)?
            .with_drive(Hinge { limits, spring, ..Hinge::new(strut) })?
            .with_sprung_mass(self.sprung_mass)?;
        let cosine = strut.normalize().dot(axle.normalize());
        if cosine.abs() <= ALONG_STRUT { Ok(spec) } else { Err(Fault::AxleAlongStrut) }
    }
}

impl Default for WheelJoint {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER, Dir3::Y, Dir3::X)
    }
}
