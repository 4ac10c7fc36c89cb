//! Gears, belts and racks.

use bevy::{ecs::entity::MapEntities, prelude::*};

use crate::{
    body::{Fault, Input, fault::finite},
    joints::{
        outputs::JointForces,
        spec::{Attachment, JointKind, JointSpec},
        state::JointState,
    },
};

/// Ties two joints together: the second moves `ratio` times as far as the first.
///
/// Each is a [`RevoluteJoint`](crate::RevoluteJoint), a [`PrismaticJoint`](crate::PrismaticJoint) or the axle of a
/// [`WheelJoint`](crate::WheelJoint). It acts as a gearbox would, on all four of their bodies. Its [`JointForces`] are what it gives the second joint.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [pinion_axle, wheel_axle] = [(); 2].map(|()| world.spawn_empty().id());
/// // 10 teeth drive 40, the other way round.
/// world.spawn(GearJoint::new(pinion_axle, wheel_axle, -0.25));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces)]
#[non_exhaustive]
pub struct GearJoint {
    /// The entity of a joint.
    #[entities]
    pub first: Entity,
    /// The same.
    #[entities]
    pub second: Entity,
    /// In radians or metres of the second for each of the first. It may be changed as they run. 1 by default.
    pub ratio: f32,
    /// The torque or the force on the second joint past which it is [`Broken`](crate::Broken). Infinite by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub strength: f32,
    /// Whether the second bodies of the two joints collide with each other. False by default.
    pub collides: bool,
}

impl GearJoint {
    /// One that never breaks.
    #[must_use]
    pub const fn new(first: Entity, second: Entity, ratio: f32) -> Self {
        Self { first, second, ratio, strength: f32::INFINITY, collides: false }
    }

    /// With the given [`strength`](Self::strength).
    #[must_use]
    pub const fn with_strength(self, strength: f32) -> Self {
        Self { strength, ..self }
    }

    /// With the second bodies of the two joints colliding with each other.
    #[must_use]
    pub const fn with_collisions(self) -> Self {
        Self { collides: true, ..self }
    }

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        let &Self { first, second, ratio, strength, collides } = self;
        finite(Vec3::splat(ratio), Input::GearRatio)?;
        let attachment = Attachment {
            ends: [first, second],
            anchor: Vec3::ZERO,
            second_anchor: None,
            strength,
            collides,
        };
        JointSpec::new(JointKind::Gear { ratio: ratio.into() }, attachment)
    }
}

impl Default for GearJoint {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER, 1.0)
    }
}
