//! A weld.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::builders::{attachment_methods, torque_methods};
use crate::{
    body::Fault,
    joints::{
        outputs::JointForces,
        spec::{Attachment, JointKind, JointSpec},
        state::JointState,
    },
};

/// Holds two bodies together as they are when it is first stepped.
///
/// Unlike [`attach`](crate::attach), it leaves them two bodies, reports the load between them, and can break.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [wall, shelf] = [(); 2].map(|()| world.spawn_empty().id());
/// world.spawn(FixedJoint::new(wall, shelf).at(Vec3::Y * 1.5).with_torque_strength(200.0));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces)]
#[non_exhaustive]
pub struct FixedJoint {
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
    /// The force past which it is [`Broken`](crate::Broken), in N. Infinite by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub strength: f32,
    /// The same for the torque, in N·m.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub torque_strength: f32,
    /// Whether `first` and `second`, and the parts below them, collide with each other. False by default.
    pub collides: bool,
}

impl FixedJoint {
    /// One that never breaks.
    #[must_use]
    pub const fn new(first: Entity, second: Entity) -> Self {
        Self {
            first,
            second,
            anchor: Vec3::ZERO,
            second_anchor: None,
            strength: f32::INFINITY,
            torque_strength: f32::INFINITY,
            collides: false,
        }
    }

    attachment_methods!();
    torque_methods!();

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        JointSpec::new(JointKind::Fixed, self.attachment())?
            .with_torque_strength(self.torque_strength)
    }
}

impl Default for FixedJoint {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER)
    }
}
