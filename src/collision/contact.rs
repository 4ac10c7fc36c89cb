//! What a game sees of two shapes that touch.

use bevy::prelude::*;

/// Two shapes that touch, or a sensor and a shape that overlap.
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
    /// The middle of the contact, in world space.
    pub point: Vec3,
    /// The unit direction in which the first is pushed, in world space.
    pub normal: Vec3,
    /// The impulse on the first during the tick, friction included, in N·s. The second got its opposite.
    pub impulse: Vec3,
    /// Whether either is a [`Sensor`](crate::Sensor).
    pub is_sensor: bool,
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
            ..self
        };
        (entity == b || entity == body_b).then_some(flipped)
    }
}
