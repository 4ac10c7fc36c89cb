//! Things to build a level of.

use bevy::{mesh::PrimitiveTopology, prelude::*};
use bevy_tumble::prelude::*;

use super::{
    Sim,
    integrals::{Face, faces, moved},
};

pub type Fixture = (Static, Collider, Shape, Transform);

pub fn fixture(shape: impl Into<Shape>, place: Transform) -> Fixture {
    (Static, Collider, shape.into(), place)
}

/// A static box between two corners.
pub fn wall(from: Vec3, to: Vec3) -> Fixture {
    fixture(Cuboid::from_corners(from, to), Transform::from_translation(from.midpoint(to)))
}

/// The triangles of a box between two corners.
pub fn box_faces(from: Vec3, to: Vec3) -> Vec<Face> {
    moved(&faces(Cuboid::from_corners(from, to)), Transform::from_translation(from.midpoint(to)))
}

pub fn mesh_of(faces: &[Face]) -> Mesh {
    let corners = Vec::from_iter(faces.iter().flatten().map(|corner| corner.as_vec3()));
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
}

/// One static mesh.
pub fn spawn_level(sim: &mut Sim, faces: &[Face]) -> Entity {
    let mesh = sim.mesh(mesh_of(faces));
    sim.spawn((Static, Collider, ShapeFromMesh, mesh))
}
