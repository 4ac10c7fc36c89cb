//! What a game sees of two shapes that touch.

use bevy::{math::DVec3, prelude::*};

use super::onset::Onset;
use crate::shape::tolerances::MAX_POINTS;

/// Two shapes that touch, or a sensor and a shape that overlap.
///
/// Two shapes have a contact for each way that they face each other, to within 30°. So the floor and the wall of one
/// mesh give two, as they would if they were two entities.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Contact {
    /// The entities with the two shapes or meshes, in no particular order.
    pub parts: [Entity; 2],
    /// Their bodies, or for a collider with none, the entity with the `Collider`.
    pub bodies: [Entity; 2],
    /// The middle of the contact, in world space, for the poses at the end of the tick. For a hit that is over by then,
    /// it is the spot that was struck.
    pub point: Vec3,
    /// The same with all its digits.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub world_point: DVec3,
    /// The unit direction in which the first is pushed, in world space.
    pub normal: Vec3,
    /// The impulse on the first during the tick, friction included, in N·s. The second got its opposite.
    pub impulse: Vec3,
    /// Whether either is a [`Sensor`](crate::Sensor).
    pub is_sensor: bool,
    /// How fast the two were closing along the normal as they met in this tick, in m/s. It is the figure for fall damage
    /// or the loudness of a hit: in a crowd, the impulse of one hit may be spread over two ticks.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub approach_speed: f32,
    /// When in the tick it began, and how the bodies stood then. Only [`ContactStarted`](crate::ContactStarted) and
    /// [`CollisionStart`](crate::CollisionStart) have it.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub onset: Option<Onset>,
}

impl Contact {
    /// The same contact with `entity` first, if that is one of its parts or bodies.
    #[must_use]
    pub fn seen_from(self, entity: Entity) -> Option<Self> {
        let Self { parts: [a, b], bodies: [body_a, body_b], normal, impulse, .. } = self;
        if entity == a || entity == body_a {
            return Some(self);
        }
        let flipped = Self {
            parts: [b, a],
            bodies: [body_b, body_a],
            normal: -normal,
            impulse: -impulse,
            onset: self.onset.map(Onset::flipped),
            ..self
        };
        (entity == b || entity == body_b).then_some(flipped)
    }
}

/// Where one convex piece or triangle of a shape touches another. A [`Contact`] sums up one or more of these.
#[derive(Clone, Copy, Debug, Deref, PartialEq)]
#[non_exhaustive]
pub struct ContactManifold {
    /// That of this manifold alone.
    #[deref]
    pub contact: Contact,
    /// The offset of each from the middle, and its depth.
    pub(super) points: [Option<(Vec3, f32)>; MAX_POINTS],
}

impl ContactManifold {
    /// Up to four, well spread.
    pub fn points(&self) -> impl Iterator<Item = ManifoldPoint> + use<> {
        let middle = self.world_point;
        self.points.into_iter().flatten().map(move |(offset, depth)| {
            let world_point = middle + offset.as_dvec3();
            ManifoldPoint { point: world_point.as_vec3(), world_point, depth }
        })
    }
}

/// One point of a [`ContactManifold`], for the poses at the end of the tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ManifoldPoint {
    /// In world space.
    pub point: Vec3,
    /// The same with all its digits.
    pub world_point: DVec3,
    /// How far the shapes overlap there, in metres. It is negative if they are a little apart.
    pub depth: f32,
}
