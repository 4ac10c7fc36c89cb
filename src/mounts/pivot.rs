//! A pin that a body swings about in every direction.

use bevy::prelude::*;

/// Pins a point of a body to the world, or to its parent, where that point is now. It does not push back on the parent:
/// for a load that pulls on what it hangs from, use a `SphericalJoint`, of the `joints` feature.
///
/// The point is local, in metres from the entity's origin (the default), and the body's scale applies
/// to it. A body that is not a [`RigidBody`](crate::RigidBody) is pinned at its origin. A
/// [`Hinge`](crate::Hinge) overrides it, and rotation locks add to it.
///
/// [`AngularMomentum`](crate::AngularMomentum) is then about the pin, and is converted when the pivot
/// comes or goes. [`LinearVelocity`](crate::LinearVelocity) is an output. Writing the `Transform`
/// takes the pin along.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// // A 1 m rod that swings from its left end.
/// world.spawn((RigidBody, Shape::from(Cuboid::new(1.0, 0.02, 0.02)), Pivot(Vec3::X * -0.5)));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Pivot(pub Vec3);
