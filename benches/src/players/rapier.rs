//! A scene in Rapier.

use core::f32::consts::TAU;

use bevy::prelude::*;
use bevy_rapier3d::{
    parry::{
        shape::{HeightFieldFlags, SharedShape},
        utils::Array2,
    },
    prelude::*,
};

use super::Dialect;
use crate::{
    basics::DT,
    scenes::{
        self, Body, Form, Joint, Kind, RING_CAPSULES, Role, Scene, Wheel,
        ground::{Floor, HILL_POINTS, HILL_SIZE, SLAB_SIZE, Triangles, hill_heights},
        rock,
    },
};

/// Rapier's default. It reports the impulse of one.
const SUBSTEPS: f32 = 4.0;

/// How fast a character is pressed down, in m/s. Its controller has no gravity.
const FALL_SPEED: f32 = 2.0;

pub struct Rapier;

/// The force at which a joint breaks. Rapier leaves that to the game.
#[derive(Component)]
struct Strength(f32);

pub fn collider(form: Form) -> Collider {
    match form {
        Form::Cuboid(size) => Collider::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
        Form::Ball(radius) => Collider::ball(radius),
        Form::Cylinder { radius, height } => Collider::cylinder(height / 2.0, radius),
        Form::Capsule { radius, length } => Collider::capsule_y(length / 2.0, radius),
        Form::Rock => Collider::convex_hull(&rock().corners).expect("a hull"),
        Form::Torus { major, minor } => ring(major, minor, RING_CAPSULES),
        Form::Square => Collider::cuboid(0.5, 0.5, 0.5),
    }
}

pub fn ring(major: f32, minor: f32, capsules: u32) -> Collider {
    let capsule =
        |[from, to]: [Vec3; 2]| (Vec3::ZERO, Quat::IDENTITY, Collider::capsule(from, to, minor));
    Collider::compound(scenes::ring(major, capsules).map(capsule).collect())
}

pub fn floor(floor: &Floor) -> Option<Collider> {
    Some(match floor {
        Floor::None => return None,
        Floor::Slab => collider(Form::Cuboid(SLAB_SIZE)),
        Floor::Mesh(mesh) => {
            let Triangles { corners, indices } = mesh.clone();
            Collider::trimesh_with_flags(corners, indices, TriMeshFlags::FIX_INTERNAL_EDGES)
                .expect("a mesh")
        }
        Floor::Hills => {
            let points = HILL_POINTS as usize;
            let heights = Array2::new(points, points, hill_heights(|at| at.yx()));
            let (scale, flags) =
                (vec3(HILL_SIZE, 1.0, HILL_SIZE), HeightFieldFlags::FIX_INTERNAL_EDGES);
            SharedShape::heightfield_with_flags(heights, scale, flags).into()
        }
    })
}

fn break_joints(
    welds: Query<(Entity, &RapierImpulseJointHandle, &Strength)>,
    joints: Single<&RapierContextJoints>,
    mut commands: Commands,
) {
    for (entity, handle, strength) in &welds {
        let Some(joint) = joints.impulse_joints.get(handle.0) else { continue };
        let impulse = vec3(joint.impulses[0], joint.impulses[1], joint.impulses[2]);
        if impulse.length() * SUBSTEPS / DT > strength.0 {
            commands.entity(entity).remove::<(ImpulseJoint, Strength)>();
        }
    }
}

impl Dialect for Rapier {
    fn spawn_floor(&mut self, app: &mut App, scene: &Scene) -> Entity {
        if scene.joints.iter().any(|joint| matches!(joint.kind, Kind::Weld(_))) {
            app.add_systems(FixedPostUpdate, break_joints);
        }
        let depth = if matches!(scene.floor, Floor::Slab) { SLAB_SIZE.y / 2.0 } else { 0.0 };
        let pose = Transform::from_xyz(0.0, -depth, 0.0);
        if let Some(collider) = floor(&scene.floor) {
            let surface = (collider, Restitution::new(scene.restitution));
            app.world_mut().spawn((RigidBody::Fixed, surface, pose, GlobalTransform::from(pose)));
        }
        app.world_mut().spawn((RigidBody::Fixed, Transform::IDENTITY)).id()
    }

    fn spawn(&self, world: &mut World, body: Body, restitution: f32) -> Entity {
        let density = ColliderMassProperties::Density(body.density);
        let surface = (body.pose, collider(body.form), density, Restitution::new(restitution));
        let motion = (Velocity { linear: body.velocity, angular: body.spin }, Sleeping::disabled());
        let mut entity = match body.role {
            Role::Static => world.spawn((surface, RigidBody::Fixed)),
            Role::Character => {
                let controller = KinematicCharacterController::default();
                world.spawn((surface, RigidBody::KinematicPositionBased, controller))
            }
            Role::Dynamic | Role::Intangible => world.spawn((surface, motion, RigidBody::Dynamic)),
        };
        if body.is_bullet() {
            entity.insert(Ccd::enabled());
        }
        entity.id()
    }

    fn join(&self, world: &mut World, joint: &Joint, [a, b]: [Entity; 2]) -> Entity {
        use JointAxis::{AngX, AngY, AngZ, LinY};
        let ball = SphericalJointBuilder::new();
        let mut data: TypedJoint = match joint.kind {
            Kind::Ball => ball.into(),
            Kind::Limb => ball
                .limits(AngX, [-1.0, 1.0])
                .limits(AngY, [-0.5, 0.5])
                .limits(AngZ, [-1.0, 1.0])
                .into(),
            Kind::Axle => RevoluteJointBuilder::new(Vec3::Y).into(),
            Kind::Rope(length) => RopeJointBuilder::new(length).into(),
            Kind::Weld(_) => FixedJointBuilder::new().into(),
            Kind::Wheel => {
                let rate = TAU * Wheel::HERTZ;
                let stiffness = Wheel::SPRUNG_MASS * rate * rate;
                let damping = 2.0 * Wheel::DAMPING_RATIO * Wheel::SPRUNG_MASS * rate;
                let free = JointAxesMask::LIN_Y | JointAxesMask::ANG_X;
                let wheel = GenericJointBuilder::new(JointAxesMask::LOCKED_FIXED_AXES - free)
                    .limits(LinY, Wheel::TRAVEL)
                    .motor_model(LinY, MotorModel::ForceBased)
                    .motor_position(LinY, 0.0, stiffness, damping)
                    .motor_velocity(AngX, Wheel::SPEED, 1e3)
                    .motor_max_force(AngX, Wheel::TORQUE);
                TypedJoint::GenericJoint(wheel.build())
            }
        };
        let [on_a, on_b] = joint.anchors;
        data.as_mut().set_local_anchor1(on_a).set_local_anchor2(on_b).set_contacts_enabled(false);
        // A body has one joint of its own, so any others are its children.
        let mut entity = if world.get::<ImpulseJoint>(b).is_some() {
            world.spawn(ChildOf(b))
        } else {
            world.entity_mut(b)
        };
        if let Kind::Weld(strength) = joint.kind {
            entity.insert(Strength(strength));
        }
        entity.insert(ImpulseJoint::new(a, data)).id()
    }

    fn set_velocity(&self, mut body: EntityWorldMut, velocity: Vec3) {
        body.get_mut::<Velocity>().expect("a body").linear = velocity;
    }

    fn walk(&self, mut character: EntityWorldMut, velocity: Vec3) {
        let mut controller =
            character.get_mut::<KinematicCharacterController>().expect("a character");
        controller.translation = Some((velocity - Vec3::Y * FALL_SPEED) * DT);
    }

    fn is_broken(&self, joint: EntityRef) -> bool {
        !joint.contains::<ImpulseJoint>()
    }
}
