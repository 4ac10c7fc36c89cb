//! An axle between two bodies.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::builders::{attachment_methods, drive_methods, limit_methods, torque_methods};
use crate::{
    body::Fault,
    joints::{
        outputs::JointForces,
        spec::{Attachment, JointKind, JointSpec},
        state::JointState,
    },
    mounts::{Hinge, HingeAngle, HingeRate, Motor, Spring},
};

/// Lets `second` turn about an axis of `first`, and in no other way.
///
/// Their relative pose when it is first stepped is angle zero, and angles are anticlockwise about `axis`. Read or write
/// [`HingeAngle`] and [`HingeRate`] on the joint. Between [`Planar`](crate::Planar) bodies, make the axis Z.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [hull, wheel] = [(); 2].map(|()| world.spawn_empty().id());
/// // The wheel spins up one way, and the hull the other.
/// world.spawn(RevoluteJoint::new(hull, wheel, Dir3::Y).at(Vec3::Y * 0.4).with_motor(Motor::speed(600.0, 0.2)));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces, HingeAngle, HingeRate)]
#[non_exhaustive]
pub struct RevoluteJoint {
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
    /// The least and the greatest angle, in radians, of any span. None by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub limits: Option<(f32, f32)>,
    /// The torque of dry friction, in N·m. It also holds the joint still against that much. 0 by default.
    pub friction: f32,
    /// Its frequency is for all that the joint turns, as that was posed when its mass last changed. None by default.
    pub spring: Option<Spring>,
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

impl RevoluteJoint {
    /// A free axle along the local `axis` of `first`, through its origin.
    #[must_use]
    pub const fn new(first: Entity, second: Entity, axis: Dir3) -> Self {
        Self {
            first,
            second,
            anchor: Vec3::ZERO,
            second_anchor: None,
            axis,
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
    torque_methods!();

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        let &Self { axis, limits, friction, spring, motor, .. } = self;
        JointSpec::new(JointKind::Revolute, self.attachment())?
            .with_torque_strength(self.torque_strength)?
            .with_drive(Hinge { limits, friction, spring, motor, ..Hinge::new(axis) })
    }
}

impl Default for RevoluteJoint {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER, Dir3::Y)
    }
}
