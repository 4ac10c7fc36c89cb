//! Box3D, for the tests of accuracy. It is let spin as fast as it is asked to.

use bevy::prelude::*;
use boxddd::{BodyId, BodyType, BoxHull, Foundation, Hull, MassData, Matrix3, SphericalJointDef};

use super::box3d::{CYLINDER_SIDES, from_transform, from_vector, new_world, quaternion, vector};
use crate::{
    basics::DT,
    engines::{Body, FLOOR_SIZE, Form, TABLE, ellipsoid_points},
    lab::Lab,
};

/// A hull of more would have too many edges.
const HULL_CORNERS: i32 = 40;

pub struct Box3dLab {
    foundation: &'static Foundation,
    world: boxddd::World,
    bodies: Vec<BodyId>,
}

impl Box3dLab {
    pub fn new(gravity: f32) -> Self {
        let (foundation, world) = new_world(gravity).expect("a world");
        Self { foundation, world, bodies: Vec::new() }
    }

    fn create(&mut self, kind: BodyType, body: Body) -> boxddd::Result<BodyId> {
        let definition = self
            .foundation
            .body_def_builder()
            .body_type(kind)
            .enable_sleep(false)
            .allow_fast_rotation(true)
            .position(body.transform.translation.to_array())
            .rotation(quaternion(body.transform.rotation))
            .linear_velocity(vector(body.velocity))
            .angular_velocity(vector(body.spin));
        let (world, builder) = (&mut self.world, self.foundation.shape_def_builder());
        let id = world.create_body(definition.build()?)?;
        let surface = &builder.friction(0.5).update_body_mass(kind != BodyType::Dynamic).build()?;
        match body.collider {
            None => return Ok(id),
            Some(Form::Cuboid(size)) => {
                let half = size / 2.0;
                world.create_hull_shape(id, surface, &BoxHull::new(half.x, half.y, half.z)?)
            }
            Some(Form::Ball(radius)) => {
                world.create_sphere_shape(id, surface, &boxddd::Sphere::new([0.0; 3], radius))
            }
            Some(Form::Cylinder { radius, height }) => {
                let hull = Hull::cylinder(height, radius, -height / 2.0, CYLINDER_SIDES)?;
                world.create_created_hull_shape(id, surface, &hull)
            }
            Some(Form::Ellipsoid(half_sizes)) => {
                let points = Vec::from_iter(ellipsoid_points(half_sizes).into_iter().map(vector));
                world.create_created_hull_shape(
                    id,
                    surface,
                    &Hull::from_points(&points, HULL_CORNERS)?,
                )
            }
        }?;
        Ok(id)
    }
}

impl Lab for Box3dLab {
    fn spawn(&mut self, body: Body) -> usize {
        let (id, index) =
            (self.create(BodyType::Dynamic, body).expect("a body"), self.bodies.len());
        self.bodies.push(id);
        self.set_inertia(index, body);
        if let Some(point) = body.pivot {
            let fixed = self.create(BodyType::Static, default()).expect("a body");
            let [pin, own] = [body.transform * point, point]
                .map(|at| boxddd::Transform { p: vector(at), q: quaternion(Quat::IDENTITY) });
            let joint = SphericalJointDef::new(fixed, id).local_frame_a(pin).local_frame_b(own);
            self.world.create_spherical_joint(joint).expect("a joint");
        }
        index
    }

    fn set_inertia(&mut self, index: usize, Body { mass, center, moments, frame, .. }: Body) {
        // Box3D aborts if their product overflows. Only free bodies have such moments, and a scale does not change how those turn.
        let moments = moments.clamp_length_max(1e6);
        let frame = Mat3::from_quat(frame);
        let tensor = frame * Mat3::from_diagonal(moments) * frame.transpose();
        let [cx, cy, cz] = ((tensor + tensor.transpose()) / 2.0).to_cols_array_2d().map(Into::into);
        let (mass, center) = (mass.unwrap_or(1.0), vector(center));
        let data = MassData { mass, center, inertia: Matrix3 { cx, cy, cz } };
        self.world.set_body_mass_data(self.bodies[index], data).expect("a mass");
    }

    fn spawn_floor(&mut self, tilt: Quat) {
        let middle = tilt * Vec3::NEG_Y * FLOOR_SIZE.y / 2.0;
        let transform = Transform::from_translation(middle).with_rotation(tilt);
        let floor = Body { transform, collider: Some(Form::Cuboid(FLOOR_SIZE)), ..default() };
        self.create(BodyType::Static, floor).expect("a floor");
    }

    fn spawn_turntable(&mut self, rate: f32) {
        let (transform, spin) = (Transform::from_translation(TABLE.1), Vec3::Y * rate);
        let table = Body { transform, spin, collider: Some(TABLE.0), ..default() };
        self.create(BodyType::Kinematic, table).expect("a table");
    }

    fn update(&mut self) {
        self.world.step(DT, 4).expect("a step");
    }

    fn pose(&self, index: usize) -> Transform {
        from_transform(self.world.body_transform(self.bodies[index]).expect("a body"))
    }

    fn velocity(&self, index: usize) -> Vec3 {
        from_vector(self.world.body_linear_velocity(self.bodies[index]).expect("a body"))
    }

    fn spin(&self, index: usize) -> Vec3 {
        from_vector(self.world.body_angular_velocity(self.bodies[index]).expect("a body"))
    }
}
