//! Values that are mostly ordinary, and sometimes as bad as they can be.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_tumble::prelude::*;

use crate::support::random::Random;

const NASTY: [f32; 12] =
    [0.0, -0.0, 1e-42, 1e-30, 1e-12, -1.0, 1e6, 1e12, 1e30, f32::MAX, f32::INFINITY, f32::NAN];

#[derive(Deref, DerefMut)]
pub struct Dice {
    #[deref]
    random: Random,
    /// The chance that a number is nasty.
    spite: f32,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), spite: [0.0, 0.01, 0.05, 0.25][seed as usize % 4] }
    }

    pub fn size(&mut self) -> f32 {
        if self.random.f32() < self.spite {
            NASTY[self.usize(..NASTY.len())]
        } else {
            self.magnitude(0.1, 3.0)
        }
    }

    pub fn number(&mut self) -> f32 {
        if self.bool() { self.size() } else { -self.size() }
    }

    pub fn point(&mut self) -> Vec3 {
        vec3(self.number(), self.number(), self.number())
    }

    pub fn sizes(&mut self) -> Vec3 {
        vec3(self.size(), self.size(), self.size())
    }

    pub fn quat(&mut self) -> Quat {
        if self.bool() {
            self.rotation()
        } else {
            Quat::from_vec4(self.point().extend(self.number()))
        }
    }

    pub fn axis(&mut self) -> Dir3 {
        Dir3::new(self.point()).unwrap_or(Dir3::Y)
    }

    pub fn character(&mut self) -> CharacterController {
        let usual = CharacterController::default();
        match self.u8(..4) {
            0 => {
                usual.with_up(self.axis()).with_max_slope(self.size()).with_step_height(self.size())
            }
            1 => usual
                .with_grip(self.size())
                .with_air_control(self.size())
                .with_crouch_height(self.size()),
            _ => usual,
        }
    }

    pub fn shape(&mut self) -> Shape {
        let ([a, b, c], corners) = (self.sizes().to_array(), [(); 4].map(|()| self.point()));
        let (circle, arc) = (|radius| Circle { radius }, Arc2d { radius: a, half_angle: b });
        let flat: Shape = match self.u8(..8) {
            0 => circle(a).into(),
            1 => Ellipse { half_size: vec2(a, b) }.into(),
            2 => CircularSector { arc }.into(),
            3 => CircularSegment { arc }.into(),
            4 => Annulus { inner_circle: circle(a), outer_circle: circle(a + b) }.into(),
            5 => Polygon::new(corners.map(Vec3::truncate)).into(),
            6 => Capsule2d { radius: a, half_length: b }.into(),
            _ => Rectangle { half_size: vec2(a, b) }.into(),
        };
        match (self.u8(..16), flat) {
            (0, _) => Sphere { radius: a }.into(),
            (1, _) => Capsule3d { radius: a, half_length: b }.into(),
            (2, _) => Cylinder { radius: a, half_height: b }.into(),
            (3, _) => ConicalFrustum { radius_top: a, radius_bottom: b, height: c }.into(),
            (4, _) => Torus { minor_radius: a, major_radius: b }.into(),
            (5, _) => Tetrahedron { vertices: corners }.into(),
            (6, _) => Triangle3d::new(corners[0], corners[1], corners[2]).into(),
            (7, _) => Polyline3d::new(corners).into(),
            (8, _) => InfinitePlane3d { normal: self.axis() }.into(),
            (9, _) => MassProperties::new(a, corners[0], Mat3::from_diagonal(self.sizes())).into(),
            (10 | 11, Shape::Flat { profile, hole }) => {
                Shape::Extrusion { profile, hole, half_depth: c }
            }
            (12 | 13, flat) => flat,
            _ => Cuboid { half_size: vec3(a, b, c) }.into(),
        }
    }

    pub fn hinge(&mut self) -> Hinge {
        let mut hinge = Hinge::new(self.axis())
            .at(self.point())
            .with_bounce(self.size())
            .with_friction(self.size());
        hinge.limits = self.bool().then(|| (-self.size(), self.size()));
        hinge.spring =
            self.bool().then(|| Spring::new(self.size(), self.size()).toward(self.number()));
        let motors = [
            None,
            Some(Motor::speed(self.number(), self.size())),
            Some(Motor::angle(self.number(), self.size())),
        ];
        hinge.motor = self.choice(motors).flatten();
        hinge
    }

    /// Few distinct positions make for shared, repeated and degenerate triangles.
    pub fn mesh(&mut self) -> Mesh {
        if self.u8(..3) == 0 {
            let mut mesh = Mesh::from(Cuboid::default());
            let (scale, offset) = (self.sizes(), self.point());
            let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
            let moved: Vec<_> =
                positions.iter().map(|&corner| Vec3::from(corner) * scale + offset).collect();
            mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, moved);
            return mesh;
        }
        let on_grid = self.bool();
        let positions: Vec<_> = (0..self.usize(..14))
            .map(|_| if on_grid { self.point().round() } else { self.point() })
            .collect();
        let past = positions.len() as u32 + u32::from(positions.is_empty() || self.u8(..10) == 0);
        let indices = (0..self.usize(..40)).map(|_| self.u32(..past)).collect();
        let topology = self
            .choice([PrimitiveTopology::TriangleList, PrimitiveTopology::TriangleStrip])
            .unwrap();
        let mesh = Mesh::new(topology, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions);
        if self.bool() { mesh.with_inserted_indices(Indices::U32(indices)) } else { mesh }
    }
}
