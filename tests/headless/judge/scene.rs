//! A scene, in no engine's terms.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

use super::{form::Form, joint::Joint};

#[derive(Clone, Debug)]
pub struct Scene {
    pub kind: Kind,
    pub hertz: f64,
    pub ticks: usize,
    /// Along −Y.
    pub gravity: f32,
    pub is_planar: bool,
    /// About as long as a body.
    pub length: f32,
    /// Its top is at y = 0.
    pub floor: Option<Floor>,
    /// Of every surface.
    pub friction: f32,
    pub restitution: f32,
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Bodies are aimed at each other, with no gravity.
    Collision,
    /// Bodies are thrown at a floor.
    Throw,
    /// One body is pushed along a floor.
    Slide,
    /// Bodies are let down in a pile, and left to come to rest.
    Settle,
    /// Bodies are slid off the edge of a static block, or dropped on it.
    Ledge,
    /// A kinematic block comes down on a body, and goes on to the floor.
    Pinch,
}

/// Cells are in body lengths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Floor {
    HalfSpace,
    Slab { thickness: f32 },
    TwoTriangles,
    Grid { cell: f32 },
    Tiles { cell: f32 },
}

#[derive(Clone, Debug)]
pub struct Body {
    pub parts: Vec<Part>,
    pub density: f32,
    /// If it has a velocity, it is kinematic.
    pub is_static: bool,
    pub position: Vec3,
    pub rotation: Quat,
    /// Of the centre of mass.
    pub velocity: Vec3,
    pub spin: Vec3,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub form: Form,
    pub offset: Vec3,
    pub rotation: Quat,
}

/// What a floor is built of.
pub enum FloorPieces {
    HalfSpace,
    Boxes { size: Vec3, centers: Vec<Vec3> },
    Triangles { corners: Vec<Vec3>, indices: Vec<[u32; 3]> },
}

impl Scene {
    /// The x and z that every floor covers, in body lengths.
    pub const AREA: Rect = Rect { min: vec2(-5.0, -5.0), max: vec2(19.0, 5.0) };

    pub fn floor_pieces(&self) -> Option<FloorPieces> {
        let (start, area) = (Self::AREA.min * self.length, Self::AREA.size() * self.length);
        let at = |place: Vec2, y: f32| vec3(start.x + place.x, y, start.y + place.y);
        let cells = |counts: UVec2| {
            (0..counts.x * counts.y).map(move |it| uvec2(it / counts.y, it % counts.y))
        };
        let sheet = |cell: Vec2| {
            let counts = (area / cell).ceil().as_uvec2();
            let corners = cells(counts + 1).map(|it| at(it.as_vec2() * cell, 0.0)).collect();
            let halves = [[(0, 0), (0, 1), (1, 1)], [(0, 0), (1, 1), (1, 0)]];
            let quad = |it: UVec2| {
                halves.map(|half| half.map(|(x, y)| (it.x + x) * (counts.y + 1) + it.y + y))
            };
            FloorPieces::Triangles { corners, indices: cells(counts).flat_map(quad).collect() }
        };
        let boxes = |cell: Vec2, thickness: f32| {
            let center = |it: UVec2| at((it.as_vec2() + 0.5) * cell, -thickness / 2.0);
            FloorPieces::Boxes {
                size: vec3(cell.x, thickness, cell.y),
                centers: cells((area / cell).ceil().as_uvec2()).map(center).collect(),
            }
        };
        Some(match self.floor? {
            Floor::HalfSpace => FloorPieces::HalfSpace,
            Floor::Slab { thickness } => boxes(area, thickness * self.length),
            Floor::TwoTriangles => sheet(area),
            Floor::Grid { cell } => sheet(Vec2::splat(cell * self.length)),
            Floor::Tiles { cell } => {
                let side = cell * self.length;
                boxes(vec2(side, if self.is_planar { area.y } else { side }), side)
            }
        })
    }
}

pub fn triangle_mesh(corners: Vec<Vec3>, indices: Vec<u32>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_indices(Indices::U32(indices))
}
