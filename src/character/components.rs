//! What a game gives a character, and what it reads back.

use bevy::{ecs::entity::MapEntities, prelude::*, reflect::serde::ReflectDeserializeWithRegistry};

use crate::{
    body::loading::require_fields, collision::Collider, mass::RigidBody, mounts::LockedAxes,
};

/// Makes a body walk at its [`WalkVelocity`], in 3D or on a [`Planar`](crate::Planar) body.
///
/// It stays a dynamic body. It weighs on what it stands on, rides and turns with that, pushes with the grip of its feet, and
/// is pushed back. It slides along walls, and keeps to the ground on slopes and stairs. It is kept upright along its local
/// Y; turn it about that by its `Transform`.
///
/// Its colliders give its size. A capsule takes steps most smoothly, but any convex shapes will do. While it stands, its
/// [`LinearVelocity`](crate::LinearVelocity) leaves out the rise of slopes and steps, and its one
/// [`Contact`](crate::Contact) with the ground points straight up. It leaves the ground on a [`Jump`], or with any other
/// upward velocity.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn spawn(mut commands: Commands) {
///     commands.spawn((CharacterController::default(), Shape::from(Capsule3d::new(0.3, 1.2)), Mass(80.0)));
/// }
///
/// fn steer(player: Single<(Entity, &mut WalkVelocity)>, keys: Res<ButtonInput<KeyCode>>, mut commands: Commands) {
///     let (entity, mut walk) = player.into_inner();
///     walk.0 = if keys.pressed(KeyCode::KeyW) { Vec3::NEG_Z * 4.0 } else { Vec3::ZERO };
///     if keys.just_pressed(KeyCode::Space) {
///         commands.entity(entity).insert(Jump(5.0));
///     }
/// }
/// # bevy::ecs::system::assert_is_system(spawn);
/// # bevy::ecs::system::assert_is_system(steer);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(RigidBody, Collider, WalkVelocity, LockedAxes = LockedAxes::ROTATION_LOCKED)]
#[non_exhaustive]
pub struct CharacterController {
    /// In world space. With `None`, the default, it is against gravity. In a spinning body that is weightless or in free
    /// fall it is toward the axis, and with no weight at all it is the character's own Y.
    pub up: Option<Dir3>,
    /// The steepest slope that it stands on, in radians. Anything steeper is a wall. 0.8 by default, just over 45°.
    pub max_slope: f32,
    /// The highest step that it takes, up or down, in metres. With `None`, the default, it is 18% of its own height.
    ///
    /// It does not step up onto a body of less than a quarter of its mass, but pushes that.
    pub step_height: Option<f32>,
    /// The friction of its feet on any ground: it speeds up, stops and pushes with up to this many times its weight. 2.5 by
    /// default. Lower it for ice.
    pub grip: f32,
    /// How hard it steers toward a non-zero `WalkVelocity` in the air, as a share of gravity. Nothing gets the opposite of
    /// that push. 0.4 by default.
    pub air_control: f32,
    /// The same for how hard it stops in the air while its `WalkVelocity` is zero or slower than it goes. By default it does not.
    #[reflect(default)]
    pub air_braking: f32,
    /// The seconds by which a [`Jump`] may come late, after it has left a ledge, or early, before it lands. None by default; a tenth feels fair.
    #[reflect(default)]
    pub jump_grace: f32,
    /// Its height while it is [`Crouching`], as a share of its full height, taken as 0.1 to 1. 0.6 by default.
    pub crouch_height: f32,
}

impl Default for CharacterController {
    fn default() -> Self {
        Self {
            up: None,
            max_slope: 0.8,
            step_height: None,
            grip: 2.5,
            air_control: 0.4,
            air_braking: 0.0,
            jump_grace: 0.0,
            crouch_height: 0.6,
        }
    }
}

impl CharacterController {
    /// With the given [`up`](Self::up).
    #[must_use]
    pub const fn with_up(self, up: Dir3) -> Self {
        Self { up: Some(up), ..self }
    }

    /// With the given [`max_slope`](Self::max_slope).
    #[must_use]
    pub const fn with_max_slope(self, max_slope: f32) -> Self {
        Self { max_slope, ..self }
    }

    /// With the given [`step_height`](Self::step_height).
    #[must_use]
    pub const fn with_step_height(self, step_height: f32) -> Self {
        Self { step_height: Some(step_height), ..self }
    }

    /// With the given [`grip`](Self::grip).
    #[must_use]
    pub const fn with_grip(self, grip: f32) -> Self {
        Self { grip, ..self }
    }

    /// With the given [`air_control`](Self::air_control).
    #[must_use]
    pub const fn with_air_control(self, air_control: f32) -> Self {
        Self { air_control, ..self }
    }

    /// With the given [`air_braking`](Self::air_braking).
    #[must_use]
    pub const fn with_air_braking(self, air_braking: f32) -> Self {
        Self { air_braking, ..self }
    }

    /// With the given [`jump_grace`](Self::jump_grace).
    #[must_use]
    pub const fn with_jump_grace(self, jump_grace: f32) -> Self {
        Self { jump_grace, ..self }
    }

    /// With the given [`crouch_height`](Self::crouch_height).
    #[must_use]
    pub const fn with_crouch_height(self, crouch_height: f32) -> Self {
        Self { crouch_height, ..self }
    }
}

/// The velocity that a character wants over the ground, in m/s and world space. Its part along up is ignored.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct WalkVelocity(pub Vec3);

/// Makes a character leave the ground at this speed, in m/s. To rise by h under gravity g, that is √(2·g·h).
///
/// The next tick removes it, whether or not there was ground to jump from, unless it may wait for the
/// [`jump_grace`](CharacterController::jump_grace). The ground gets the opposite impulse.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Jump(pub f32);

/// Makes a character drop through the [`OneWay`](crate::OneWay) platform that it stands on.
///
/// It is removed once the character is on its way through, or stands on anything else.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct DropThrough;

/// Makes a character crouch for as long as it is there.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Crouch;

/// On a character that is crouching: from a [`Crouch`] until that has gone and there is room to stand.
///
/// The top of its colliders is lowered. Its feet, its `Transform`, its shapes and its mass stay as they are.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Crouching;

/// On a character while it stands on something. Points and vectors are in world space.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, PartialEq, DeserializeWithRegistry)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Grounded {
    /// The body of the ground, or for a collider with none, the entity with the `Collider`.
    #[entities]
    pub body: Entity,
    /// The entity with the shape or the mesh.
    #[entities]
    pub part: Entity,
    /// Where it stands.
    pub point: Vec3,
    /// The unit normal of the ground there. On the edge of a step it is that of the tread.
    pub normal: Vec3,
    /// That of the ground there, in m/s, with any [`Conveyor`](crate::Conveyor).
    pub velocity: Vec3,
    /// The index of the piece of that part.
    pub(super) piece: u32,
    /// Where the character's own origin was.
    pub(super) origin: Vec3,
    /// From there to `point`, which far out the two are too coarse to tell.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub(super) offset: Option<Vec3>,
}

impl Grounded {
    /// The same for a sleeping character, which only a game can have moved, and that is now at `origin`.
    pub(super) fn moved_to(self, origin: Vec3) -> Self {
        Self { point: self.point + (origin - self.origin), origin, ..self }
    }
}

require_fields!(Grounded);
