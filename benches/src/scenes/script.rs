//! What a game does to a scene as it plays.

use bevy::prelude::*;

use super::{Body, Role, Scene, walk_velocity};

/// The bodies of a scene that is being played, numbered as the scene's are.
pub trait Cast {
    fn respawn(&mut self, index: usize, body: Body);
    fn set_velocity(&mut self, index: usize, velocity: Vec3);
    /// Steers a character for the next frame.
    fn walk(&mut self, index: usize, velocity: Vec3);
    fn pose(&self, index: usize) -> Transform;
}

impl Scene {
    pub fn characters(&self) -> Vec<usize> {
        (0..self.bodies.len()).filter(|&index| self.bodies[index].role == Role::Character).collect()
    }
}

/// Does what the game would before a `frame` of a `scene` that has these `characters`.
pub fn act(scene: &Scene, characters: &[usize], frame: usize, cast: &mut dyn Cast) {
    let Scene { bodies, respawns, blast, .. } = scene;
    for index in (frame * respawns..(frame + 1) * respawns).map(|it| it % bodies.len()) {
        cast.respawn(index, bodies[index]);
    }
    characters.iter().for_each(|&index| cast.walk(index, walk_velocity(index, frame)));
    let Some(blast) = blast.filter(|blast| blast.frame == frame) else { return };
    for index in 0..bodies.len() {
        if let Some(velocity) = blast.velocity_at(cast.pose(index).translation) {
            cast.set_velocity(index, velocity);
        }
    }
}
