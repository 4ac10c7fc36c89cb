//! A scene of joints in one engine, and what is measured of it.

use avian3d::prelude as avian;
use bevy::{math::DVec3, prelude::*};
use bevy_rapier3d::prelude as rapier;
use bevy_tumble as tumble;

use super::scenes::{Joint, Kind, Scene};
use crate::engines::{Engine, Sim};

pub struct Player<'a> {
    pub sim: Sim,
    scene: &'a Scene,
    bodies: Vec<Entity>,
}

impl<'a> Player<'a> {
    pub fn new(engine: Engine, scene: &'a Scene) -> Self {
        let mut sim = Sim::new(engine, scene.gravity);
        if scene.has_floor {
            sim.spawn_floor(Quat::IDENTITY);
        }
        let bodies = Vec::from_iter(scene.bodies.iter().map(|&body| sim.spawn(body)));
        let world = sim.app.world_mut();
        for (&entity, body) in bodies.iter().zip(&scene.bodies) {
            world.entity_mut(entity).insert(GlobalTransform::from(body.transform));
        }
        let fixed = match engine {
            Engine::Tumble => world.spawn((Transform::IDENTITY, tumble::Static)).id(),
            Engine::Avian => world.spawn((Transform::IDENTITY, avian::RigidBody::Static)).id(),
            Engine::Rapier => world.spawn((Transform::IDENTITY, rapier::RigidBody::Fixed)).id(),
        };
        for joint in &scene.joints {
            let ends = [joint.first.map_or(fixed, |body| bodies[body]), bodies[joint.second]];
            match engine {
                Engine::Tumble => spawn_ours(world, joint, ends),
                Engine::Avian => spawn_avian(world, joint, ends),
                Engine::Rapier => spawn_rapier(world, joint, ends),
            }
        }
        Self { sim, scene, bodies }
    }

    /// In metres. It is infinite if a pose is not finite.
    pub fn widest_gap(&self) -> f64 {
        let point = |body: Option<usize>, anchor: Vec3| {
            body.map_or(anchor, |body| self.sim.pose(self.bodies[body]) * anchor)
        };
        let gap = |joint: &Joint| {
            let distance = point(joint.first, joint.anchors[0])
                .distance(point(Some(joint.second), joint.anchors[1]));
            let slack = if let Kind::Rope(length) = joint.kind { length } else { 0.0 };
            if distance.is_nan() { f64::INFINITY } else { (distance - slack).into() }
        };
        self.scene.joints.iter().map(gap).fold(0.0, f64::max)
    }

    /// The energy, and the angular momentum about the origin.
    pub fn totals(&self) -> (f64, DVec3) {
        let (mut energy, mut momentum) = (0.0, DVec3::ZERO);
        for (&entity, body) in self.bodies.iter().zip(&self.scene.bodies) {
            let (pose, mass) = (self.sim.pose(entity), f64::from(body.mass.unwrap_or(1.0)));
            let (position, rotation) =
                (pose.translation.as_dvec3(), pose.rotation.as_dquat().normalize());
            let (velocity, spin) =
                (self.sim.velocity(entity).as_dvec3(), self.sim.spin(entity).as_dvec3());
            let own = rotation * (body.moments.as_dvec3() * (rotation.inverse() * spin));
            energy += (own.dot(spin) + mass * velocity.length_squared()) / 2.0
                + mass * f64::from(self.scene.gravity) * position.y;
            momentum += own + position.cross(velocity * mass);
        }
        (energy, momentum)
    }
}

fn spawn_ours(
    world: &mut World,
    &Joint { kind, anchors: [on_a, on_b], .. }: &Joint,
    [a, b]: [Entity; 2],
) {
    let ball = tumble::SphericalJoint::new(a, b).with_anchors(on_a, on_b);
    match kind {
        Kind::Ball => world.spawn(ball),
        Kind::Limb => world.spawn(ball.with_swing_limit(1.0).with_twist_limits(-0.5, 0.5)),
        Kind::Axle => {
            world.spawn(tumble::RevoluteJoint::new(a, b, Dir3::Y).with_anchors(on_a, on_b))
        }
        Kind::Rope(length) => {
            world.spawn(tumble::DistanceJoint::rope(a, b, length).with_anchors(on_a, on_b))
        }
    };
}

fn spawn_avian(
    world: &mut World,
    &Joint { kind, anchors: [on_a, on_b], .. }: &Joint,
    [a, b]: [Entity; 2],
) {
    let ball = avian::SphericalJoint::new(a, b).with_local_anchor1(on_a).with_local_anchor2(on_b);
    let mut joint = match kind {
        Kind::Ball => world.spawn(ball),
        Kind::Limb => world.spawn(
            ball.with_twist_axis(Vec3::Y).with_swing_limits(-1.0, 1.0).with_twist_limits(-0.5, 0.5),
        ),
        Kind::Axle => world.spawn(
            avian::RevoluteJoint::new(a, b)
                .with_hinge_axis(Vec3::Y)
                .with_local_anchor1(on_a)
                .with_local_anchor2(on_b),
        ),
        Kind::Rope(length) => world.spawn(
            avian::DistanceJoint::new(a, b)
                .with_limits(0.0, length)
                .with_local_anchor1(on_a)
                .with_local_anchor2(on_b),
        ),
    };
    joint.insert(avian::JointCollisionDisabled);
}

fn spawn_rapier(
    world: &mut World,
    &Joint { kind, anchors: [on_a, on_b], .. }: &Joint,
    [a, b]: [Entity; 2],
) {
    use rapier::JointAxis::{AngX, AngY, AngZ};
    let ball = rapier::SphericalJointBuilder::new();
    let mut joint: rapier::TypedJoint = match kind {
        Kind::Ball => ball.into(),
        Kind::Limb => ball
            .limits(AngX, [-1.0, 1.0])
            .limits(AngY, [-0.5, 0.5])
            .limits(AngZ, [-1.0, 1.0])
            .into(),
        Kind::Axle => rapier::RevoluteJointBuilder::new(Vec3::Y).into(),
        Kind::Rope(length) => rapier::RopeJointBuilder::new(length).into(),
    };
    joint.as_mut().set_local_anchor1(on_a).set_local_anchor2(on_b).set_contacts_enabled(false);
    // A body has one joint of its own, so any others are its children.
    if world.get::<rapier::ImpulseJoint>(b).is_some() {
        world.spawn((rapier::ImpulseJoint::new(a, joint), ChildOf(b)));
    } else {
        world.entity_mut(b).insert(rapier::ImpulseJoint::new(a, joint));
    }
}
