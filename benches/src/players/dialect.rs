//! What an engine must do to play a scene.

use bevy::prelude::*;

use crate::scenes::{Body, Joint, Scene};

/// How a scene is put to one of the engines that run in a Bevy app.
pub trait Dialect {
    /// Returns the static body that stands for the world.
    fn spawn_floor(&mut self, app: &mut App, scene: &Scene) -> Entity;
    fn spawn(&self, world: &mut World, body: Body, restitution: f32) -> Entity;
    /// Returns the entity that has the joint.
    fn join(&self, world: &mut World, joint: &Joint, ends: [Entity; 2]) -> Entity;
    fn set_velocity(&self, body: EntityWorldMut, velocity: Vec3);
    fn walk(&self, character: EntityWorldMut, velocity: Vec3);
    fn is_broken(&self, joint: EntityRef) -> bool;
}
