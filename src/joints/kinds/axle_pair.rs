//! What ties the two wheels of an axle together.

use bevy::{ecs::entity::MapEntities, prelude::*};

use crate::{
    body::{Fault, Input, fault::non_negative},
    joints::{
        outputs::JointForces,
        spec::{Attachment, JointKind, JointSpec},
        state::JointState,
    },
    math::motion::hinge_drive::HingeDrive,
    mounts::{Hinge, Motor},
};

/// Drives two [`WheelJoint`](crate::WheelJoint)s with one motor, and lets them turn at different speeds.
///
/// With no friction it is *open*: each wheel gets half of the torque, so one that spins leaves the other with next to none.
/// Its [`JointForces`] are what it gives the second wheel.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [left, right] = [(); 2].map(|()| world.spawn_empty().id());
/// world.spawn(Differential::new(left, right).with_motor(Motor::speed(80.0, 1500.0)).with_friction(200.0));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces)]
#[non_exhaustive]
pub struct Differential {
    /// The entity of a `WheelJoint`. Speeds are about its axle.
    #[entities]
    pub first: Entity,
    /// That of the other.
    #[entities]
    pub second: Entity,
    /// It drives the mean of their speeds, and its torque is that of the two together. None by default.
    pub motor: Option<Motor>,
    /// Makes it *limited-slip*: the most torque that is taken from the faster wheel and given to the slower, in N·m. 0 by default.
    pub friction: f32,
}

impl Differential {
    /// An open one, with no motor.
    #[must_use]
    pub const fn new(first: Entity, second: Entity) -> Self {
        Self { first, second, motor: None, friction: 0.0 }
    }

    /// With the given [`motor`](Self::motor).
    #[must_use]
    pub const fn with_motor(self, motor: Motor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// With the given [`friction`](Self::friction).
    #[must_use]
    pub const fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        let &Self { first, second, motor, friction } = self;
        JointSpec::new(JointKind::Differential, between([first, second]))?.with_drive(Hinge {
            motor,
            friction,
            ..default()
        })
    }
}

impl Default for Differential {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER)
    }
}

/// A spring between the struts of two [`WheelJoint`](crate::WheelJoint)s, which resists only a difference in their travel. It
/// keeps a car level in a bend, and leaves its ride as soft.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [left, right] = [(); 2].map(|()| world.spawn_empty().id());
/// world.spawn(AntiRollBar::new(left, right, 15_000.0));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces)]
#[non_exhaustive]
pub struct AntiRollBar {
    /// The entity of a `WheelJoint`.
    #[entities]
    pub first: Entity,
    /// That of the other.
    #[entities]
    pub second: Entity,
    /// The force on each wheel for a metre of difference, in N/m. A strut's own is its sprung mass times (2π · hertz)².
    pub stiffness: f32,
}

impl AntiRollBar {
    /// With the given [`stiffness`](Self::stiffness).
    #[must_use]
    pub const fn new(first: Entity, second: Entity, stiffness: f32) -> Self {
        Self { first, second, stiffness }
    }

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        non_negative(self.stiffness, Input::AntiRollStiffness)?;
        // At 1 rad/s, a spring's stiffness is its mass.
        Ok(JointSpec {
            drive: HingeDrive { frequency: 1.0, ..HingeDrive::FREE },
            sprung_mass: Some(self.stiffness),
            ..JointSpec::new(JointKind::AntiRollBar, between([self.first, self.second]))?
        })
    }
}

impl Default for AntiRollBar {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER, 0.0)
    }
}

fn between(ends: [Entity; 2]) -> Attachment {
    Attachment {
        ends,
        anchor: Vec3::ZERO,
        second_anchor: None,
        strength: f32::INFINITY,
        collides: true,
    }
}
