//! What a game hears of a joint.

use bevy::prelude::*;

/// Output, on a joint: what it gives its second body, in world space, as the mean over the last tick. The first body gets
/// the opposite.
///
/// Limits, springs, motors and friction are included. While its bodies sleep it keeps its last values.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct JointForces {
    /// In N.
    pub force: Vec3,
    /// In N·m, about the second anchor.
    pub torque: Vec3,
}

/// Output, on a [`WheelJoint`](crate::WheelJoint). While its bodies sleep it keeps its last values.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct WheelState {
    /// How far the wheel has risen along the strut, in metres.
    pub travel: f32,
    /// How fast it turns on its axle, in rad/s.
    pub spin: f32,
    /// The angle that it has been steered to, in radians.
    pub steering: f32,
    /// How hard the strut holds the chassis up, in N, as the mean over the last tick. The ground bears the wheel's own weight too.
    pub load: f32,
}

/// On a joint that holds nothing.
///
/// The plugin adds it when the mean force or torque over a tick passes the joint's strength, and sends [`JointBroke`]. So a
/// breaking joint passes on an impulse of about its strength times a tick, however hard it is hit. A game may add it too, to
/// let go, or remove it, which teleports the bodies back together.
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Broken;

/// Sent in the tick in which a joint breaks: as a message, and to the observers of the joint.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn snap(mut breaks: MessageReader<JointBroke>, mut commands: Commands) {
///     for broke in breaks.read() {
///         commands.entity(broke.entity).despawn();
///     }
/// }
/// # bevy::ecs::system::assert_is_system(snap);
/// ```
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct JointBroke {
    /// The joint.
    pub entity: Entity,
    /// The bodies that it held.
    pub bodies: [Entity; 2],
    /// Those of its last tick.
    pub forces: JointForces,
}
