//! Bodies that joints connect.

mod bungees;
mod chains;
mod drives;
mod edits;
mod explorer;
mod gears;
mod hits;
mod lumps;
mod masonry;
mod momentum;
mod parts;
pub mod ragdolls;
mod random;
pub mod saving;
mod skeleton;
mod sleep;
mod strength;
mod swings;
mod touching;
pub mod wheels;
mod writes;

use bevy::{math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::*;

/// Something to hang from.
fn post(sim: &mut Sim, at: Vec3) -> Entity {
    sim.spawn((Static, Transform::from_translation(at)))
}

/// A thin rod of `mass` whose ends are at its local ±Y.
fn rod(mass: f32, from: Vec3, to: Vec3) -> (RigidBody, Shape, Mass, Transform) {
    let (length, rotation) =
        (from.distance(to), Quat::from_rotation_arc(Vec3::Y, (to - from).normalize()));
    let pose = Transform::from_translation(from.midpoint(to)).with_rotation(rotation);
    (RigidBody, Shape::from(Cylinder::new(0.01 * length, length)), Mass(mass), pose)
}

fn ball(mass: f32, radius: f32, at: Vec3) -> (RigidBody, Shape, Mass, Transform) {
    (RigidBody, Shape::from(Sphere::new(radius)), Mass(mass), Transform::from_translation(at))
}

/// A body with the same `moment` about every axis.
fn flywheel(moment: f32, at: Vec3) -> (RigidBody, Shape, Mass, Transform) {
    ball(2.5 * moment, 1.0, at)
}

fn ground() -> impl Bundle {
    (Static, Collider, Shape::from(InfinitePlane3d::default()))
}

/// In the world, for an entity with no parent.
fn point_of(sim: &Sim, entity: Entity, local: Vec3) -> DVec3 {
    let pose = sim.get::<Transform>(entity);
    pose.translation.as_dvec3()
        + pose.rotation.as_dquat().normalize() * (pose.scale * local).as_dvec3()
}

/// Kinetic, and potential from y = 0.
pub fn energy(sim: &Sim, bodies: &[Entity]) -> f32 {
    let height = |&body: &Entity| sim.mass(body).mass() * G * sim.center(body).y;
    sim.totals(bodies).2 + bodies.iter().map(height).sum::<f32>()
}

fn angle(sim: &Sim, joint: Entity) -> f32 {
    sim.get::<HingeAngle>(joint).0
}

fn broken(sim: &mut Sim) -> usize {
    sim.world_mut().query::<&Broken>().iter(sim.world()).count()
}

fn is_asleep(sim: &Sim, body: Entity) -> bool {
    sim.world().get::<Sleeping>(body).is_some()
}

/// The mean period of `value`, from the times at which it rises through zero within `seconds`.
pub fn period(sim: &mut Sim, seconds: f32, value: impl Fn(&Sim) -> f32) -> f32 {
    let (mut rises, mut last) = (Vec::new(), f32::NAN);
    for tick in 0..(seconds / DT) as usize {
        sim.ticks(1);
        let now = value(sim);
        if last < 0.0 && now >= 0.0 {
            rises.push((tick as f32 - now / (now - last)) * DT);
        }
        last = now;
    }
    (rises[rises.len() - 1] - rises[0]) / (rises.len() - 1) as f32
}

/// Rods that hang from the origin by ball joints.
struct Chain {
    post: Entity,
    bodies: Vec<Entity>,
    /// The two ends of each joint, with their local anchors.
    pins: Vec<[(Entity, Vec3); 2]>,
}

impl Chain {
    /// `count` links, each of which spans `step`.
    fn new(sim: &mut Sim, count: usize, mass: f32, step: Vec3) -> Self {
        let mut chain = Self { post: post(sim, Vec3::ZERO), bodies: Vec::new(), pins: Vec::new() };
        for index in 0..count {
            let link = sim.spawn(rod(mass, step * index as f32, step * (index + 1) as f32));
            chain.hang(sim, link, Vec3::Y * step.length() / -2.0);
        }
        chain
    }

    /// Hangs `body` from the end, by its local `anchor`.
    fn hang(&mut self, sim: &mut Sim, body: Entity, anchor: Vec3) {
        let end =
            self.pins.last().map_or((self.post, Vec3::ZERO), |&[_, (link, top)]| (link, -top));
        sim.spawn(SphericalJoint::new(end.0, body).with_anchors(end.1, anchor));
        self.bodies.push(body);
        self.pins.push([end, (body, anchor)]);
    }

    fn widest_gap(&self, sim: &Sim) -> f64 {
        let gap = |&[(a, on_a), (b, on_b)]: &[(Entity, Vec3); 2]| {
            point_of(sim, a, on_a).distance(point_of(sim, b, on_b))
        };
        self.pins.iter().map(gap).fold(0.0, f64::max)
    }
}
