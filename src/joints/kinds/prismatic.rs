//! A slide.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::builders::{
    attachment_methods, drive_methods, limit_methods, sprung_mass_methods, torque_methods,
};
use crate::{
    body::Fault,
    joints::{
        outputs::JointForces,
        spec::{Attachment, JointKind, JointSpec},
        state::JointState,
    },
    mounts::{Hinge, Motor, Spring},
};

/// Lets `second` slide along an axis of `first`, and move in no other way.
///
/// Its position is that of the second anchor from the first, along the axis: [`JointState::position`], or a [`SlidePosition`]. In its [`Spring`] and its
/// [`Motor`], metres and newtons take the place of radians and N·m.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [desk, drawer] = [(); 2].map(|()| world.spawn_empty().id());
/// world.spawn(PrismaticJoint::new(desk, drawer, Dir3::Z).with_limits(0.0, 0.4).with_friction(5.0));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces)]
#[non_exhaustive]
pub struct PrismaticJoint {
    /// A body, a part of one, or anything [`Static`](crate::Static).
    #[entities]
    pub first: Entity,
    /// The same.
    #[entities]
    pub second: Entity,
    /// A local point of `first`, in metres, to which its scale applies. The origin by default.
    pub anchor: Vec3,
    /// A local point of `second`. By default it is where the first anchor is when the joint is first stepped.
    pub second_anchor: Option<Vec3>,
    /// A local direction of `first`. Y by default.
    pub axis: Dir3,
    /// The least and the greatest position, in metres. None by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub limits: Option<(f32, f32)>,
    /// The force of dry friction, in N. It also holds the joint still against that much. 0 by default.
    pub friction: f32,
    /// None by default.
    pub spring: Option<Spring>,
    /// The mass that the spring's frequency is meant for, in kg. By default it is that of what the joint moves when nothing
    /// touches it. So give it for a wheel, which the ground holds still while the spring carries its share of the car.
    pub sprung_mass: Option<f32>,
    /// None by default.
    pub motor: Option<Motor>,
    /// The force past which it is [`Broken`](crate::Broken), in N. Infinite by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub strength: f32,
    /// The same for the torque, in N·m.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub torque_strength: f32,
    /// Whether `first` and `second`, and the parts below them, collide with each other. False by default.
    pub collides: bool,
}

impl PrismaticJoint {
    /// A free slide along the local `axis` of `first`.
    #[must_use]
    pub const fn new(first: Entity, second: Entity, axis: Dir3) -> Self {
        Self {
            first,
            second,
            anchor: Vec3::ZERO,
            second_anchor: None,
            axis,
            sprung_mass: None,
            limits: None,
            friction: 0.0,
            spring: None,
            motor: None,
            strength: f32::INFINITY,
            torque_strength: f32::INFINITY,
            collides: false,
        }
    }

    attachment_methods!();
    limit_methods!();
    drive_methods!();
    sprung_mass_methods!();
    torque_methods!();

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        let &Self { axis, limits, friction, spring, motor, .. } = self;
        JointSpec::new(JointKind::Prismatic, self.attachment())?
            .with_torque_strength(self.torque_strength)?
            .with_drive(Hinge { limits, friction, spring, motor, ..Hinge::new(axis) })?
            .with_sprung_mass(self.sprung_mass)
    }
}

impl Default for PrismaticJoint {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER, Dir3::Y)
    }
}

/// Optional on a [`PrismaticJoint`]: its position, in metres. Inserting or writing it moves the bodies there on the next tick.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [desk, drawer] = [(); 2].map(|()| world.spawn_empty().id());
/// world.spawn((PrismaticJoint::new(desk, drawer, Dir3::Z), SlidePosition(0.1), SlideSpeed(0.5)));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct SlidePosition(pub f32);

/// Optional on a [`PrismaticJoint`]: how fast it slides, in m/s. Inserting or writing it sets it sliding so on the next tick.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct SlideSpeed(pub f32);
