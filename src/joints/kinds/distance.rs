//! A rod, a rope, a spring or a bungee.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::builders::{attachment_methods, drive_methods, limit_methods, sprung_mass_methods};
use crate::{
    body::{Fault, Input, fault::non_negative},
    joints::{
        outputs::JointForces,
        spec::{Attachment, JointKind, JointSpec},
        state::JointState,
    },
    mounts::{Hinge, Motor, Spring},
};

/// Acts on the distance between a point of each of two bodies. It has no mass, and nothing collides with it.
///
/// With no limits, spring, motor or friction it is a rod. In its [`Spring`] and its [`Motor`], metres and newtons take the place
/// of radians and N·m. [`JointState::position`] is the distance.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [crane, load] = [(); 2].map(|()| world.spawn_empty().id());
/// let rod = DistanceJoint::new(crane, load);
/// let rope = DistanceJoint::rope(crane, load, 4.0).with_strength(2e4);
/// let winch = rope.with_motor(Motor::speed(-0.5, 5000.0));
/// let spring = DistanceJoint::new(crane, load).with_length(1.0).with_spring(Spring::new(2.0, 0.1));
/// # world.spawn(rope);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces)]
#[non_exhaustive]
pub struct DistanceJoint {
    /// A body, a part of one, or anything [`Static`](crate::Static).
    #[entities]
    pub first: Entity,
    /// The same.
    #[entities]
    pub second: Entity,
    /// A local point of `first`, in metres, to which its scale applies. The origin by default.
    pub anchor: Vec3,
    /// A local point of `second`. By default it is the origin.
    pub second_anchor: Option<Vec3>,
    /// That of the rod, or of the spring at rest, in metres. By default it is the distance when the joint is first stepped.
    /// The length of a rope is the greater of its `limits`.
    pub length: Option<f32>,
    /// The least and the greatest distance, in metres. If the least is zero, it is a rope. None by default.
    ///
    /// A body that an edit leaves past a limit is teleported back, so hoist with a [`motor`](Self::motor).
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub limits: Option<(f32, f32)>,
    /// The force of dry friction, in N. It also holds the joint still against that much. 0 by default.
    pub friction: f32,
    /// It pulls and pushes toward `length` plus its `rest_angle`, on a rope too. None by default.
    pub spring: Option<Spring>,
    /// Whether the spring goes slack when it is shorter than that, and so only pulls. False by default.
    pub goes_slack: bool,
    /// The mass that the spring's frequency is meant for, in kg. By default it is that of what the joint moves when nothing
    /// touches it. So give it for a wheel, which the ground holds still while the spring carries its share of the car.
    pub sprung_mass: Option<f32>,
    /// A ram, whose target is a distance. On a rope it is a winch, which only pulls: a negative speed reels in, and a
    /// positive one pays out as the load pulls, at up to that speed. None by default.
    pub motor: Option<Motor>,
    /// The force past which it is [`Broken`](crate::Broken), in N. Infinite by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub strength: f32,
    /// Whether `first` and `second` collide with each other. True by default.
    pub collides: bool,
}

impl DistanceJoint {
    /// A rod between the two origins, as long as they are apart.
    #[must_use]
    pub const fn new(first: Entity, second: Entity) -> Self {
        Self {
            first,
            second,
            anchor: Vec3::ZERO,
            second_anchor: None,
            length: None,
            sprung_mass: None,
            limits: None,
            friction: 0.0,
            spring: None,
            goes_slack: false,
            motor: None,
            strength: f32::INFINITY,
            collides: true,
        }
    }

    /// A rope of `length` metres between the two origins. It goes slack, and does not bounce when it comes taut.
    #[must_use]
    pub const fn rope(first: Entity, second: Entity, length: f32) -> Self {
        Self::new(first, second).with_limits(0.0, length)
    }

    /// An elastic cord between the two origins. Past `length` metres it pulls as `spring` does, and short of that it is slack.
    #[must_use]
    pub const fn bungee(first: Entity, second: Entity, length: f32, spring: Spring) -> Self {
        Self {
            goes_slack: true,
            ..Self::new(first, second).with_length(length).with_spring(spring)
        }
    }

    /// With the given [`length`](Self::length).
    #[must_use]
    pub const fn with_length(self, length: f32) -> Self {
        Self { length: Some(length), ..self }
    }

    attachment_methods!();
    limit_methods!();
    drive_methods!();
    sprung_mass_methods!();

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        let &Self { length, limits, friction, spring, motor, .. } = self;
        non_negative(length.unwrap_or(0.0), Input::JointLength)?;
        if limits.is_some_and(|(_, max)| max < 0.0) {
            return Err(Fault::Negative(Input::JointLength));
        }
        let is_rod = limits.is_none() && spring.is_none() && motor.is_none() && friction == 0.0;
        JointSpec::new(
            JointKind::Distance {
                length: length.map(f64::from),
                is_rod,
                goes_slack: self.goes_slack,
            },
            self.attachment(),
        )?
        .with_drive(Hinge { limits, friction, spring, motor, ..default() })?
        .with_sprung_mass(self.sprung_mass)
    }
}

impl Default for DistanceJoint {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER)
    }
}
