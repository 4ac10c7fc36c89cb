//! World axes that a body may not move along or turn about.

use bevy::prelude::*;

/// The world axes along which a body's centre of mass may not move, and about which it may not turn.
/// Nothing is locked by default.
///
/// The body turns about the free axes with the inertia that it really has about them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let upright = LockedAxes::new().lock_rotation_x().lock_rotation_z();
/// assert_eq!(upright, LockedAxes::ROTATION_LOCKED.unlock_rotation_y());
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct LockedAxes {
    /// Whether it may not move along X, Y and Z.
    pub translation: [bool; 3],
    /// Whether it may not turn about X, Y and Z.
    pub rotation: [bool; 3],
}

macro_rules! switches {
    ($($field:ident[$index:literal] $words:literal: $lock:ident, $unlock:ident;)*) => {$(
        #[doc = concat!("With ", $words, " locked.")]
        #[must_use]
        pub const fn $lock(mut self) -> Self {
            self.$field[$index] = true;
            self
        }

        #[doc = concat!("With ", $words, " free.")]
        #[must_use]
        pub const fn $unlock(mut self) -> Self {
            self.$field[$index] = false;
            self
        }
    )*};
}

impl LockedAxes {
    /// It may turn, but not move.
    pub const TRANSLATION_LOCKED: Self = Self { translation: [true; 3], rotation: [false; 3] };
    /// It may move, but not turn.
    pub const ROTATION_LOCKED: Self = Self { translation: [false; 3], rotation: [true; 3] };
    /// It may do neither.
    pub const ALL_LOCKED: Self = Self { translation: [true; 3], rotation: [true; 3] };

    /// With nothing locked.
    #[must_use]
    pub const fn new() -> Self {
        Self { translation: [false; 3], rotation: [false; 3] }
    }

    switches! {
        translation[0] "movement along X": lock_translation_x, unlock_translation_x;
        translation[1] "movement along Y": lock_translation_y, unlock_translation_y;
        translation[2] "movement along Z": lock_translation_z, unlock_translation_z;
        rotation[0] "turning about X": lock_rotation_x, unlock_rotation_x;
        rotation[1] "turning about Y": lock_rotation_y, unlock_rotation_y;
        rotation[2] "turning about Z": lock_rotation_z, unlock_rotation_z;
    }

    pub(super) const fn with_planar(self) -> Self {
        self.lock_translation_z().lock_rotation_x().lock_rotation_y()
    }
}

/// A 2D body: it moves in the XY plane and turns about Z. `translation.z` is never written.
///
/// Angles, spins and torques are anticlockwise. Any unit of length will do, pixels too, as long as
/// [`Gravity`](crate::Gravity) is in the same one. The `planar` constructors make vectors from
/// scalars, and `.z` reads them back.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.insert_resource(Gravity::planar(Vec2::new(0.0, -500.0)));
/// world.spawn((
///     RigidBody,
///     Planar,
///     Shape::from(Rectangle::new(100.0, 40.0)),
///     Mass(1.0),
///     AngularVelocity::planar(2.0),
///     Torque::planar(300.0),
/// ));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Planar;

impl Planar {
    /// The angle of `rotation` about Z, in radians from −π to π.
    #[must_use]
    pub fn angle(rotation: Quat) -> f32 {
        2.0 * libm::atan2f(rotation.z * rotation.w.signum(), rotation.w.abs())
    }
}
