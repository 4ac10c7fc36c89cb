//! Ground, and solids to drop on it.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::*;

/// Endless ground at y = 0.
pub fn ground() -> impl Bundle {
    (Static, Collider, Shape::from(InfinitePlane3d::default()))
}

/// A wide slab whose top is at y = 0.
pub fn slab() -> impl Bundle {
    (
        Static,
        Collider,
        Shape::from(Cuboid::new(100.0, 1.0, 100.0)),
        Transform::from_xyz(0.0, -0.5, 0.0),
    )
}

pub fn solid(shape: impl Into<Shape>, at: Vec3) -> (RigidBody, Collider, Shape, Transform) {
    (RigidBody, Collider, shape.into(), Transform::from_translation(at))
}

pub fn cube(size: f32, at: Vec3) -> (RigidBody, Collider, Shape, Transform) {
    solid(Cuboid::from_length(size), at)
}

pub fn is_asleep(sim: &Sim, body: Entity) -> bool {
    sim.world().get::<Sleeping>(body).is_some()
}

/// Kinetic and potential.
pub fn energy(sim: &Sim, body: Entity) -> f32 {
    sim.totals(&[body]).2 + sim.mass(body).mass() * G * sim.center(body).y
}
