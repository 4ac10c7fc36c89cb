//! A scene in Box3D, with two workers and four substeps. It has no ECS: a frame is its step alone.

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use boxddd::{
    BodyId, BodyType, BoxHull, Capsule, CollisionPlane, DistanceJointDef, Foundation, HeightField,
    Hull, JointId, MassData, Matrix3, MeshData, QueryFilter, RevoluteJointDef, ShapeDef,
    SphericalJointDef, WeldJointDef, WheelJointDef,
};

use super::{Moving, Player};
use crate::{
    basics::DT,
    scenes::{
        Body, Form, Joint, Kind, RING_CAPSULES, Role, Scene, Wheel,
        ground::{Floor, HILL_POINTS, HILL_SIZE, SLAB_SIZE, hill_heights},
        ring, rock,
        script::Cast,
    },
};

/// Box3D has no round cylinder.
pub const CYLINDER_SIDES: i32 = 24;

/// How fast a character is pressed down, in m/s. Its mover has no gravity.
const FALL_SPEED: f32 = 2.0;

/// The most times that a character slides in a frame, as in Box3D's sample.
const SLIDES: usize = 5;

pub struct Box3d {
    foundation: &'static Foundation,
    world: boxddd::World,
    restitution: f32,
    bodies: Vec<Member>,
    /// A broken one is gone.
    joints: Vec<Option<JointId>>,
}

enum Member {
    Body(BodyId),
    /// A character, which in Box3D is no body.
    Mover(Capsule, Vec3),
}

pub fn vector(vector: Vec3) -> boxddd::Vec3 {
    vector.to_array().into()
}

pub fn from_vector(vector: boxddd::Vec3) -> Vec3 {
    vec3(vector.x, vector.y, vector.z)
}

pub fn quaternion(rotation: Quat) -> boxddd::Quat {
    boxddd::Quat { v: vector(rotation.xyz()), s: rotation.w }
}

pub fn from_transform(boxddd::WorldTransform { p, q }: boxddd::WorldTransform) -> Transform {
    Transform::from_xyz(p.x, p.y, p.z).with_rotation(Quat::from_xyzw(q.v.x, q.v.y, q.v.z, q.s))
}

pub fn new_world(gravity: f32) -> boxddd::Result<(&'static Foundation, boxddd::World)> {
    let foundation = Foundation::initialize_default()?;
    let settings =
        foundation.world_def_builder().gravity(vector(Vec3::NEG_Y * gravity)).worker_count(2);
    Ok((foundation, foundation.create_world(settings.build()?)?))
}

fn upright_capsule(radius: f32, length: f32) -> Capsule {
    Capsule::new([0.0, -length / 2.0, 0.0], [0.0, length / 2.0, 0.0], radius)
}

impl Box3d {
    pub fn new(scene: &Scene) -> boxddd::Result<Self> {
        let (foundation, world) = new_world(scene.gravity)?;
        let (bodies, joints, restitution) = (Vec::new(), Vec::new(), scene.restitution);
        let mut player = Self { foundation, world, restitution, bodies, joints };
        player.spawn_floor(&scene.floor)?;
        player.bodies =
            scene.bodies.iter().map(|&body| player.spawn(body)).collect::<Result<_, _>>()?;
        let fixed = player.world.create_body(foundation.body_def_builder().build()?)?;
        for joint in &scene.joints {
            let id = player.join(scene, joint, fixed)?;
            player.joints.push(Some(id));
        }
        Ok(player)
    }

    fn id(&self, index: usize) -> BodyId {
        let Member::Body(id) = self.bodies[index] else { unreachable!("it is a character") };
        id
    }

    fn surface(&self, density: f32) -> boxddd::Result<ShapeDef> {
        let surface = self.foundation.shape_def_builder().density(density).friction(0.5);
        surface.restitution(self.restitution).build()
    }

    fn spawn_floor(&mut self, floor: &Floor) -> boxddd::Result<()> {
        // A heightfield's origin is at its corner.
        let corner = if matches!(floor, Floor::Hills) { -HILL_SIZE / 2.0 } else { 0.0 };
        let body = self.foundation.body_def_builder().position([corner, 0.0, corner]);
        let (id, surface) = (self.world.create_body(body.build()?)?, self.surface(1.0)?);
        match floor {
            Floor::None => return Ok(()),
            Floor::Slab => {
                let half = SLAB_SIZE / 2.0;
                let slab = BoxHull::offset(half.x, half.y, half.z, [0.0, -half.y, 0.0])?;
                self.world.create_hull_shape(id, &surface, &slab)
            }
            Floor::Mesh(mesh) => {
                let corners = Vec::from_iter(mesh.corners.iter().copied().map(vector));
                let indices =
                    Vec::from_iter(mesh.indices.as_flattened().iter().map(|&it| it as i32));
                let mesh = MeshData::builder(corners, indices).identify_edges(true).build()?;
                self.world.create_mesh_shape(id, &surface, mesh, [1.0; 3])
            }
            Floor::Hills => {
                let points = HILL_POINTS as i32;
                let field = HeightField::builder(points, points, hill_heights(|at| at));
                self.world.create_height_field_shape(id, &surface, field.build([1.0; 3])?)
            }
        }?;
        Ok(())
    }

    fn spawn(&mut self, body: Body) -> boxddd::Result<Member> {
        if let (Role::Character, Form::Capsule { radius, length }) = (body.role, body.form) {
            return Ok(Member::Mover(upright_capsule(radius, length), body.pose.translation));
        }
        let kind = if body.role == Role::Static { BodyType::Static } else { BodyType::Dynamic };
        let definition = self
            .foundation
            .body_def_builder()
            .body_type(kind)
            .enable_sleep(false)
            .bullet(body.is_bullet())
            .position(body.pose.translation.to_array())
            .rotation(quaternion(body.pose.rotation))
            .linear_velocity(vector(body.velocity))
            .angular_velocity(vector(body.spin));
        let id = self.world.create_body(definition.build()?)?;
        if body.role == Role::Intangible {
            let [cx, cy, cz] = Vec3::AXES.map(|axis| vector(axis * body.moments()));
            let (center, inertia) = (vector(Vec3::ZERO), Matrix3 { cx, cy, cz });
            self.world.set_body_mass_data(id, MassData { mass: body.mass(), center, inertia })?;
        } else {
            self.add_shape(id, body.form, &self.surface(body.density)?)?;
        }
        Ok(Member::Body(id))
    }

    fn add_shape(&mut self, id: BodyId, form: Form, surface: &ShapeDef) -> boxddd::Result<()> {
        let world = &mut self.world;
        match form {
            Form::Cuboid(size) => {
                let half = size / 2.0;
                world.create_hull_shape(id, surface, &BoxHull::new(half.x, half.y, half.z)?)
            }
            Form::Ball(radius) => {
                world.create_sphere_shape(id, surface, &boxddd::Sphere::new([0.0; 3], radius))
            }
            Form::Cylinder { radius, height } => {
                let hull = Hull::cylinder(height, radius, -height / 2.0, CYLINDER_SIDES)?;
                world.create_created_hull_shape(id, surface, &hull)
            }
            Form::Capsule { radius, length } => {
                world.create_capsule_shape(id, surface, &upright_capsule(radius, length))
            }
            Form::Rock => {
                let corners = Vec::from_iter(rock().corners.into_iter().map(vector));
                let hull = Hull::from_points(&corners, corners.len() as i32)?;
                world.create_created_hull_shape(id, surface, &hull)
            }
            Form::Torus { major, minor } => {
                return ring(major, RING_CAPSULES).try_for_each(|[from, to]| {
                    let capsule = Capsule::new(vector(from), vector(to), minor);
                    world.create_capsule_shape(id, surface, &capsule).map(drop)
                });
            }
            Form::Square => unreachable!("it is 3D"),
        }
        .map(drop)
    }

    fn join(&mut self, scene: &Scene, joint: &Joint, fixed: BodyId) -> boxddd::Result<JointId> {
        let (a, b) = (joint.first.map_or(fixed, |it| self.id(it)), self.id(joint.second));
        // A joint turns about its frame's Z, and a strut slides along X.
        let turn = quaternion(match joint.kind {
            Kind::Wheel => Quat::from_mat3(&Mat3::from_cols(Vec3::Y, Vec3::Z, Vec3::X)),
            _ => Quat::from_rotation_x(-FRAC_PI_2),
        });
        let [on_a, on_b] = joint.anchors.map(|at| boxddd::Transform { p: vector(at), q: turn });
        macro_rules! new {
            ($kind:ident) => {
                $kind::new(a, b).local_frame_a(on_a).local_frame_b(on_b)
            };
        }
        let world = &mut self.world;
        match joint.kind {
            Kind::Ball => world.create_spherical_joint(new!(SphericalJointDef)),
            Kind::Limb => world.create_spherical_joint(
                new!(SphericalJointDef).cone_limit(true, 1.0).twist_limit(true, -0.5, 0.5),
            ),
            Kind::Axle => world.create_revolute_joint(new!(RevoluteJointDef)),
            Kind::Rope(length) => world.create_distance_joint(
                new!(DistanceJointDef)
                    .length(length)
                    .spring(true, 0.0, 0.0)
                    .limit(true, 0.0, length),
            ),
            Kind::Weld(strength) => {
                world.create_weld_joint(new!(WeldJointDef).force_threshold(strength))
            }
            Kind::Wheel => {
                // Its frequency is that of the wheel on the spring.
                let stiffer = (Wheel::SPRUNG_MASS / scene.bodies[joint.second].mass()).sqrt();
                let wheel = new!(WheelJointDef)
                    .suspension(true, Wheel::HERTZ * stiffer, Wheel::DAMPING_RATIO * stiffer)
                    .suspension_limit(true, Wheel::TRAVEL[0], Wheel::TRAVEL[1]);
                world.create_wheel_joint(wheel.spin_motor(true, Wheel::SPEED, Wheel::TORQUE))
            }
        }
    }

    /// Where a character that starts at `place` gets to, on its way to `target`.
    fn slide(&self, capsule: &Capsule, mut place: Vec3, target: Vec3) -> boxddd::Result<Vec3> {
        for _ in 0..SLIDES {
            let near =
                self.world.collide_mover(place.to_array(), capsule, QueryFilter::default())?;
            let planes = near.iter().map(|it| CollisionPlane::new(it.plane, f32::MAX, true));
            let mut planes = planes.collect::<Result<Vec<_>, _>>()?;
            let mut step = vector(target - place);
            if !planes.is_empty() {
                step = boxddd::solve_planes(step, &mut planes)?.delta;
            }
            let share =
                self.world.cast_mover(place.to_array(), capsule, step, QueryFilter::default())?;
            let step = from_vector(step) * share;
            place += step;
            if step.length() < 0.01 {
                break;
            }
        }
        Ok(place)
    }
}

impl Cast for Box3d {
    fn respawn(&mut self, index: usize, body: Body) {
        self.world.destroy_body(self.id(index)).expect("a body");
        self.bodies[index] = self.spawn(body).expect("a body");
    }

    fn set_velocity(&mut self, index: usize, velocity: Vec3) {
        self.world.set_body_linear_velocity(self.id(index), vector(velocity)).expect("a body");
    }

    fn walk(&mut self, index: usize, velocity: Vec3) {
        let Member::Mover(capsule, place) = self.bodies[index] else {
            unreachable!("it is a body")
        };
        let target = place + (velocity - Vec3::Y * FALL_SPEED) * DT;
        self.bodies[index] =
            Member::Mover(capsule, self.slide(&capsule, place, target).expect("a move"));
    }

    fn pose(&self, index: usize) -> Transform {
        match self.bodies[index] {
            Member::Mover(_, place) => Transform::from_translation(place),
            Member::Body(id) => from_transform(self.world.body_transform(id).expect("a body")),
        }
    }
}

impl Moving for Box3d {
    fn velocities(&self, index: usize) -> [Vec3; 2] {
        let id = self.id(index);
        [self.world.body_linear_velocity(id), self.world.body_angular_velocity(id)]
            .map(|it| from_vector(it.expect("a body")))
    }
}

impl Player for Box3d {
    fn frame(&mut self) {
        self.world.step(DT, 4).expect("a step");
        for event in self.world.joint_events().expect("events") {
            self.world.destroy_joint(event.joint_id, true).expect("a joint");
            self.joints.iter_mut().for_each(|it| _ = it.take_if(|id| *id == event.joint_id));
        }
    }

    fn is_broken(&self, joint: usize) -> bool {
        self.joints[joint].is_none()
    }
}
