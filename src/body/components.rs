//! How a body is moving.

use bevy::prelude::*;

/// A body's angular momentum L, in kg·m²/s, in world space. Zero by default.
///
/// With `Transform` it is the whole state of a rotation. With no torque and no damping its bits
/// never change, and when the inertia is edited it stays while [`AngularVelocity`] follows.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn stop_everything(mut bodies: Query<&mut AngularMomentum>) {
///     for mut momentum in &mut bodies {
///         momentum.0 = Vec3::ZERO;
///     }
/// }
/// # bevy::ecs::system::assert_is_system(stop_everything);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct AngularMomentum(pub Vec3);

/// A body's angular velocity ω, in rad/s, in world space. Zero by default.
///
/// Each tick derives it from [`AngularMomentum`]. You may also write it, at spawn or later: the next
/// tick then starts by setting L = I·ω. If both were written, a non-zero L wins.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn((
///     InverseInertiaLocal::cuboid(1.0, Vec3::new(1.0, 2.0, 3.0)),
///     AngularVelocity(Vec3::new(0.1, 6.0, 0.1)),
/// ));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct AngularVelocity(pub Vec3);

/// The velocity of a body's centre of mass, in m/s, in world space. Zero by default.
///
/// It moves a [`RigidBody`](crate::RigidBody) or a [`Kinematic`](crate::Kinematic) body. Under a parent it leaves the
/// parent's motion out. On a mounted body it is an output.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct LinearVelocity(pub Vec3);

/// A write of [`AngularVelocity`] that waits for its body to be able to move, in rad/s.
///
/// The plugin adds it to a body that is [`Static`] or has a [`Fault`](crate::Fault), and removes it
/// when the write is applied. A game needs it only to take a snapshot.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct PendingAngularVelocity(pub Vec3);

/// A body that never moves. It needs no mass.
///
/// Its [`AngularVelocity`] and [`InverseInertiaWorld`](crate::InverseInertiaWorld) read zero and
/// torque does nothing to it. Its [`AngularMomentum`] is left as it is, so removing `Static` resumes
/// the motion; an angular velocity written meanwhile takes effect then.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "contacts", require(super::order::SpawnOrder))]
pub struct Static;

/// On a body that has come to rest, and is not being stepped.
///
/// The `contacts` feature adds it to a body with a collider, a mount or a joint. One that nothing presses on gets it
/// only if it is not moving at all. It goes when a push, a changed value or a moving neighbour disturbs the
/// body. A game may remove it too, or add `SleepingDisabled`.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Sleeping;

impl AngularMomentum {
    /// About Z, for a [`Planar`](crate::Planar) body.
    #[must_use]
    pub const fn planar(momentum: f32) -> Self {
        Self(Vec3::new(0.0, 0.0, momentum))
    }
}

impl AngularVelocity {
    /// About Z, for a [`Planar`](crate::Planar) body.
    #[must_use]
    pub const fn planar(spin: f32) -> Self {
        Self(Vec3::new(0.0, 0.0, spin))
    }
}

impl LinearVelocity {
    /// In XY, for a [`Planar`](crate::Planar) body.
    #[must_use]
    pub const fn planar(velocity: Vec2) -> Self {
        Self(velocity.extend(0.0))
    }
}
