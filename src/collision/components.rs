//! The components that say what collides, and how.

use bevy::prelude::*;

use crate::{body::SpawnOrder, mass::tree::ColliderRoot};

/// Makes the shapes and the `ShapeFromMesh` meshes at and below this entity collide.
///
/// - Every [`Shape`](crate::Shape) with a volume collides, and a hollow one as if it were solid.
/// - A flat shape collides on a [`Planar`](crate::Planar) body, with whatever it overlaps as seen
///   along Z. It also collides on anything that cannot be pushed, as does a half-space.
/// - A 2D segment, polyline or arc, a [`Heightfield`](crate::Heightfield) and a [`TriangleMesh`](crate::TriangleMesh) collide
///   on anything that cannot be pushed.
/// - A mesh collides as its triangles where it cannot be pushed. Otherwise it collides as its convex hull, or with a
///   `ConvexDecomposition` as several.
/// - Point masses and ready `MassProperties` add only mass. Any other shape is a [`Fault`](crate::Fault).
///   That freezes a dynamic body, but the other parts of anything else go on colliding.
///
/// Two shapes meet only if one of them can be pushed, or one is a [`Sensor`]. So a kinematic body goes
/// through a static one unannounced, unless it has a sensor. A write of `Transform` is a teleport: it has
/// no speed to hit with, and a static collider that is moved so is not seen by a static sensor.
///
/// A body under another body hits with the motion of both, and the one above feels no reaction.
///
/// A collider with no body at or above it is static. A mounted body does not collide with the body that
/// it is mounted on. The nearest [`Friction`], [`Restitution`], resistances, [`CollisionLayers`] and
/// [`Sensor`] at or above a shape apply to it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
/// world.spawn((RigidBody, Collider, Shape::from(Sphere::new(0.1)), Restitution(0.8), Transform::from_xyz(0.0, 2.0, 0.0)));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(Transform, ColliderRoot, SpawnOrder)]
pub struct Collider;

/// The Coulomb coefficient of friction, for sticking and sliding alike. 0.5 by default.
///
/// A contact uses the geometric mean of the two, so anything slides on a surface with none.
/// [`FrictionCombine`](crate::FrictionCombine) and [`MaterialPairs`](crate::MaterialPairs) change that.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Friction(pub f32);

impl Default for Friction {
    fn default() -> Self {
        Self(0.5)
    }
}

/// The share of its closing speed that a hit gives back, from 0 (the default) to 1.
///
/// A contact uses the larger of the two, so a ball bounces on any floor.
/// [`RestitutionCombine`](crate::RestitutionCombine) and [`MaterialPairs`](crate::MaterialPairs) change that.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Restitution(pub f32);

/// Resists rolling with a torque of up to this · N · r, where N is the normal force and r the height of
/// the smaller body's centre above the contact. 0 by default; a tyre has about 0.01. It does not hold a wheel or a coin upright.
///
/// A contact uses the larger of the two.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct RollingResistance(pub f32);

/// As [`RollingResistance`], but against spinning about the contact's normal. 0 by default.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct SpinningResistance(pub f32);

/// Makes the colliders at and below this entity report what overlaps them, and push nothing.
///
/// They still count toward their body's mass; give them `Density(0.0)` if they should not. Two sensors
/// see each other only with [`DetectsSensors`]. A closed mesh reports what is inside it, and an open one only what crosses it.
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Sensor;

/// Makes the [`Sensor`]s at and below this entity report other sensors too, as a hitbox does a hurtbox. One of the two needs it.
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct DetectsSensors;

/// The bodies and parts that the shapes at and below this entity pass through, unannounced. One of the two needs it.
///
/// A list on a part adds to those above it. An entity that is gone does no harm. Queries do not go by it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn arrow(archer: Entity) -> impl Bundle {
///     (RigidBody, Collider, Shape::from(Capsule3d::new(0.01, 0.7)), IgnoreCollisions::new([archer]))
/// }
/// ```
#[derive(Component, Clone, Debug, Default, Deref, DerefMut, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct IgnoreCollisions(#[entities] pub Vec<Entity>);

impl IgnoreCollisions {
    /// From the bodies and parts to pass through.
    #[must_use]
    pub fn new(entities: impl IntoIterator<Item = Entity>) -> Self {
        Self(entities.into_iter().collect())
    }
}

/// On a body: it never gets [`Sleeping`](crate::Sleeping), and nor does any body that it rests against.
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct SleepingDisabled;

/// Two shapes meet only if each is in a layer that the other's filter has. By default a shape is in
/// layer 0 alone, and meets all.
///
/// ```
/// # use bevy_tumble::prelude::*;
/// const LEVEL: u32 = 1 << 0;
/// const DEBRIS: u32 = 1 << 1;
/// let meets_only_the_level = CollisionLayers::new(DEBRIS, LEVEL);
/// ```
#[derive(Component, Clone, Copy, Debug, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct CollisionLayers {
    /// A bit for each layer that it is in.
    pub memberships: u32,
    /// A bit for each layer that it meets.
    pub filters: u32,
}

impl CollisionLayers {
    /// From the two sets of bits.
    #[must_use]
    pub const fn new(memberships: u32, filters: u32) -> Self {
        Self { memberships, filters }
    }

    pub(crate) const fn meets(self, other: Self) -> bool {
        self.memberships & other.filters != 0 && other.memberships & self.filters != 0
    }
}

impl Default for CollisionLayers {
    fn default() -> Self {
        Self::new(1, u32::MAX)
    }
}
