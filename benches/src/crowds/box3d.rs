//! A scene in Box3D, with two workers and four substeps. It has no ECS: a frame is its step alone.

use bevy::prelude::*;
use boxddd::{BodyId, BodyType, BoxHull, Foundation, Hull, MeshData, ShapeDef};

use super::{
    players::Player,
    scenes::{Body, Floor, Form, SLAB_SIZE, Scene, rock},
};
use crate::engines::{DT, G};

/// Box3D has no round cylinder.
const CYLINDER_SIDES: i32 = 24;

pub struct Box3d {
    foundation: &'static Foundation,
    world: boxddd::World,
    surface: ShapeDef,
    bodies: Vec<BodyId>,
}

fn vector(vector: Vec3) -> boxddd::Vec3 {
    vector.to_array().into()
}

impl Box3d {
    pub fn new(scene: &Scene) -> boxddd::Result<Self> {
        let foundation = Foundation::initialize_default()?;
        let settings =
            foundation.world_def_builder().gravity(vector(Vec3::NEG_Y * G)).worker_count(2);
        let mut world = foundation.create_world(settings.build()?)?;
        let surface = foundation.shape_def_builder().density(1.0).friction(0.5);
        let surface = surface.restitution(scene.restitution).build()?;
        let floor = world.create_body(foundation.body_def_builder().build()?)?;
        match &scene.floor {
            Floor::Slab => {
                let half = SLAB_SIZE / 2.0;
                let slab = BoxHull::offset(half.x, half.y, half.z, [0.0, -half.y, 0.0])?;
                world.create_hull_shape(floor, &surface, &slab)?;
            }
            Floor::Mesh(mesh) => {
                let corners = Vec::from_iter(mesh.corners.iter().copied().map(vector));
                let indices =
                    Vec::from_iter(mesh.indices.as_flattened().iter().map(|&it| it as i32));
                let mesh = MeshData::builder(corners, indices).identify_edges(true).build()?;
                world.create_mesh_shape(floor, &surface, mesh, [1.0; 3])?;
            }
        }
        let mut player = Self { foundation, world, surface, bodies: Vec::new() };
        player.bodies =
            scene.bodies.iter().map(|&body| player.spawn(body)).collect::<Result<_, _>>()?;
        Ok(player)
    }

    fn spawn(&mut self, Body { form, pose }: Body) -> boxddd::Result<BodyId> {
        let rotation = boxddd::Quat { v: vector(pose.rotation.xyz()), s: pose.rotation.w };
        let body =
            self.foundation.body_def_builder().body_type(BodyType::Dynamic).enable_sleep(false);
        let body = body.position(pose.translation.to_array()).rotation(rotation);
        let (id, surface) = (self.world.create_body(body.build()?)?, &self.surface);
        match form {
            Form::Cube(side) => {
                self.world.create_hull_shape(id, surface, &BoxHull::cube(side / 2.0)?)
            }
            Form::Ball(radius) => {
                self.world.create_sphere_shape(id, surface, &boxddd::Sphere::new([0.0; 3], radius))
            }
            Form::Cylinder { radius, height } => {
                let hull = Hull::cylinder(height, radius, -height / 2.0, CYLINDER_SIDES)?;
                self.world.create_created_hull_shape(id, surface, &hull)
            }
            Form::Capsule { radius, length } => {
                let [low, high] = [-0.5, 0.5].map(|end| [0.0, end * length, 0.0]);
                self.world.create_capsule_shape(
                    id,
                    surface,
                    &boxddd::Capsule::new(low, high, radius),
                )
            }
            Form::Rock => {
                let corners = Vec::from_iter(rock().corners.into_iter().map(vector));
                let hull = Hull::from_points(&corners, corners.len() as i32)?;
                self.world.create_created_hull_shape(id, surface, &hull)
            }
            Form::Square => unreachable!("it is 3D"),
        }?;
        Ok(id)
    }
}

impl Player for Box3d {
    fn respawn(&mut self, index: usize, body: Body) {
        self.world.destroy_body(self.bodies[index]).expect("a body");
        self.bodies[index] = self.spawn(body).expect("a body");
    }

    fn frame(&mut self) {
        self.world.step(DT, 4).expect("a step");
    }

    fn pose(&self, index: usize) -> Transform {
        let pose = self.world.body_transform(self.bodies[index]).expect("a body");
        let (at, turn) = (pose.p, pose.q);
        Transform::from_xyz(at.x, at.y, at.z)
            .with_rotation(Quat::from_xyzw(turn.v.x, turn.v.y, turn.v.z, turn.s))
    }
}
