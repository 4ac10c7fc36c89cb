//! A crowd or a mechanism in Avian. It is not given the scenes of games.

use avian3d::prelude::*;
use bevy::prelude::*;

use super::Dialect;
use crate::scenes::{
    Body, Form, Joint, Kind, Scene,
    ground::{Floor, SLAB_SIZE, Triangles},
    rock,
};

pub struct Avian;

impl Dialect for Avian {
    fn spawn_floor(&mut self, app: &mut App, scene: &Scene) -> Entity {
        let (world, surface) =
            (app.world_mut(), (RigidBody::Static, Restitution::new(scene.restitution)));
        match &scene.floor {
            Floor::None => {}
            Floor::Slab => {
                let below = Transform::from_xyz(0.0, -SLAB_SIZE.y / 2.0, 0.0);
                world.spawn((surface, Collider::from(Cuboid::from_size(SLAB_SIZE)), below));
            }
            Floor::Mesh(mesh) => {
                let (Triangles { corners, indices }, flags) =
                    (mesh.clone(), TrimeshFlags::FIX_INTERNAL_EDGES);
                let collider = Collider::trimesh_with_config(corners, indices, flags);
                world.spawn((surface, collider, Transform::IDENTITY));
            }
            Floor::Hills => unreachable!("it is in no crowd"),
        }
        world.spawn((RigidBody::Static, Transform::IDENTITY)).id()
    }

    fn spawn(&self, world: &mut World, body: Body, restitution: f32) -> Entity {
        let surface =
            (collider(body.form), ColliderDensity(body.density), Restitution::new(restitution));
        world.spawn((body.pose, RigidBody::Dynamic, SleepingDisabled, surface)).id()
    }

    fn join(&self, world: &mut World, joint: &Joint, [a, b]: [Entity; 2]) -> Entity {
        let [on_a, on_b] = joint.anchors;
        let ball = SphericalJoint::new(a, b).with_local_anchor1(on_a).with_local_anchor2(on_b);
        let mut entity = match joint.kind {
            Kind::Ball => world.spawn(ball),
            Kind::Limb => world.spawn(
                ball.with_twist_axis(Vec3::Y)
                    .with_swing_limits(-1.0, 1.0)
                    .with_twist_limits(-0.5, 0.5),
            ),
            Kind::Axle => world.spawn(
                RevoluteJoint::new(a, b)
                    .with_hinge_axis(Vec3::Y)
                    .with_local_anchor1(on_a)
                    .with_local_anchor2(on_b),
            ),
            Kind::Rope(length) => world.spawn(
                DistanceJoint::new(a, b)
                    .with_limits(0.0, length)
                    .with_local_anchor1(on_a)
                    .with_local_anchor2(on_b),
            ),
            Kind::Weld(_) | Kind::Wheel => unreachable!("only games have it"),
        };
        entity.insert(JointCollisionDisabled).id()
    }

    fn set_velocity(&self, mut body: EntityWorldMut, velocity: Vec3) {
        body.insert(LinearVelocity(velocity));
    }

    fn walk(&self, _: EntityWorldMut, _: Vec3) {
        unreachable!("only games have characters");
    }

    fn is_broken(&self, _: EntityRef) -> bool {
        false
    }
}

pub fn collider(form: Form) -> Collider {
    match form {
        Form::Cuboid(size) => Collider::cuboid(size.x, size.y, size.z),
        Form::Ball(radius) => Collider::sphere(radius),
        Form::Cylinder { radius, height } => Collider::cylinder(radius, height),
        Form::Capsule { radius, length } => Collider::capsule(radius, length),
        Form::Rock => Collider::convex_hull(rock().corners).expect("a hull"),
        Form::Torus { .. } | Form::Square => unreachable!("it is in no crowd beside peers"),
    }
}
