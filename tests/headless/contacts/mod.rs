//! Bodies that touch.

mod animated;
mod bare_shapes;
mod bounces;
mod bystanders;
mod colliders;
mod crowds;
mod data;
mod debris;
mod edits;
mod fast;
mod filters;
mod floors;
mod heaps;
mod hits;
mod hulls;
mod level_loading;
mod levels;
mod loads;
mod messages;
mod onsets;
mod pinches;
mod resting;
mod ridges;
mod rolling;
mod sensors;
mod sleep;
mod surfaces;
mod toys;
mod trembling;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::*;

/// Endless ground at y = 0.
fn ground() -> impl Bundle {
    (Static, Collider, Shape::from(InfinitePlane3d::default()))
}

/// A wide slab whose top is at y = 0.
fn slab() -> impl Bundle {
    (
        Static,
        Collider,
        Shape::from(Cuboid::new(100.0, 1.0, 100.0)),
        Transform::from_xyz(0.0, -0.5, 0.0),
    )
}

fn solid(shape: impl Into<Shape>, at: Vec3) -> (RigidBody, Collider, Shape, Transform) {
    (RigidBody, Collider, shape.into(), Transform::from_translation(at))
}

fn cube(size: f32, at: Vec3) -> (RigidBody, Collider, Shape, Transform) {
    solid(Cuboid::from_length(size), at)
}

fn is_asleep(sim: &Sim, body: Entity) -> bool {
    sim.world().get::<Sleeping>(body).is_some()
}

/// Kinetic and potential.
fn energy(sim: &Sim, body: Entity) -> f32 {
    sim.totals(&[body]).2 + sim.mass(body).mass() * G * sim.center(body).y
}
