//! The hook by which a game filters a pair or edits its contact.

use core::fmt;
use std::sync::Arc;

use bevy::prelude::*;

use super::{components::CollisionLayers, surfaces::SurfaceMaterial};

/// A function that sees each contact of the shapes at and below this entity before it is solved, and may edit it or turn it off.
/// Other shapes pay nothing for it. Like `Friction`, the nearest at or above a shape applies to it.
///
/// It runs on any thread, and may run several times in a tick, also for shapes that only come near. So it must give the same
/// answer to the same contact. To change what it does, insert a new one: the sleepers to which that makes a difference wake.
/// No scene holds it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// // A force field that lets its owner through, and throws everything else back.
/// fn force_field(owner: Entity) -> impl Bundle {
///     let hook = ContactHook::new(move |contact| {
///         contact.is_ignored = contact.bodies[1] == owner;
///         contact.restitution = 1.0;
///     });
///     (Static, Collider, Shape::from(Sphere::new(5.0)), hook)
/// }
/// ```
#[derive(Component, Clone)]
pub struct ContactHook(pub(crate) Arc<dyn Fn(&mut PendingContact) + Send + Sync>);

impl ContactHook {
    /// From the function to call.
    #[must_use]
    pub fn new(edit: impl Fn(&mut PendingContact) + Send + Sync + 'static) -> Self {
        Self(Arc::new(edit))
    }
}

/// Two are equal if one is a clone of the other.
impl PartialEq for ContactHook {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for ContactHook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContactHook").finish_non_exhaustive()
    }
}

/// A contact as a [`ContactHook`] sees it, with the hook's own shape first. Points and vectors are in world space.
///
/// The fields from `is_ignored` on can be edited. An edit that is negative or not finite is left out, with a warning.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PendingContact {
    /// The entities with the two shapes or meshes.
    pub parts: [Entity; 2],
    /// Their bodies, or for a collider with none, the entity with the `Collider`.
    pub bodies: [Entity; 2],
    /// The layers of the second shape.
    pub other_layers: CollisionLayers,
    /// The material of the second shape, where it is touched.
    pub other_material: Option<SurfaceMaterial>,
    /// The middle of the contact.
    pub point: Vec3,
    /// The unit direction in which the first would be pushed.
    pub normal: Vec3,
    /// Whether the two go through each other here, unannounced.
    pub is_ignored: bool,
    /// The coefficient of friction between the two.
    pub friction: f32,
    /// The share of its closing speed that a hit gives back, up to 1.
    pub restitution: f32,
    /// The least speed at which the two part, in m/s, as a [`Bumper`](crate::Bumper) gives.
    pub min_exit_speed: f32,
    /// How fast the first surface runs along under the second, in m/s, as a [`Conveyor`](crate::Conveyor) does.
    pub surface_velocity: Vec3,
}
