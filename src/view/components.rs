//! What a game says about how bodies are shown. These exist without their features, so that a server can share a client's
//! code and open its scenes.

use bevy::prelude::*;

/// With the `interpolation` feature, shows this body between its last two ticks, so that it moves smoothly at any frame rate.
///
/// `TumblePlugin::with_interpolation` does so for every body.
/// The poses turn about the centre of mass or the mount, and the right way at any speed. They lag by
/// up to a tick, and the simulation has the same bits with them as without.
///
/// Outside the fixed schedules `Transform` then holds the shown pose, and writing its translation or
/// rotation there is still a teleport, along the axes written. Save scenes and take snapshots inside them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn((RigidBody, Shape::from(Sphere::new(0.5)), Interpolated));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Eq, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Interpolated;

/// How the `gizmos` feature draws one body. Without it, a [`RigidBody`](crate::RigidBody) is drawn to suit its size.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct BodyGizmos {
    /// How far the axes reach from the centre, in world units. The arrows grow with the spin toward
    /// about one and a half times this. 1 by default.
    pub radius: f32,
    /// How many seconds of trail the tip of ω leaves. 0 by default.
    pub trail_seconds: f32,
    /// Whether its colliders are outlined, with the `contacts` feature. True by default.
    #[reflect(default = "default_outline")]
    pub outline: bool,
}

fn default_outline() -> bool {
    true
}

impl BodyGizmos {
    /// With the given [`radius`](Self::radius) and no trail.
    #[must_use]
    pub const fn new(radius: f32) -> Self {
        Self { radius, trail_seconds: 0.0, outline: true }
    }

    /// With a trail of ω that lasts `seconds`. Inserting the component again clears the trail.
    #[must_use]
    pub const fn with_trail(self, seconds: f32) -> Self {
        Self { trail_seconds: seconds, ..self }
    }

    /// With no [`outline`](Self::outline), as suits a body that the camera is inside.
    #[must_use]
    pub const fn without_outline(self) -> Self {
        Self { outline: false, ..self }
    }
}

impl Default for BodyGizmos {
    fn default() -> Self {
        Self::new(1.0)
    }
}

/// The body that the inspector of the `egui` feature shows. None by default; a game may set it.
#[derive(Resource, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Eq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Inspected(pub Option<Entity>);
