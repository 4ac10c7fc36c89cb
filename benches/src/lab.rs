//! The few things that a test of accuracy asks of an engine.

use avian3d::prelude as avian;
use bevy::prelude::*;
use bevy_rapier3d::prelude as rapier;
use bevy_tumble as tumble;

use crate::{
    engines::{Body, Engine, FLOOR_SIZE, Sim, TABLE},
    players::Box3dLab,
    speed::boxes,
};

/// Bodies are numbered as they are spawned.
pub trait Lab {
    fn spawn(&mut self, body: Body) -> usize;
    fn set_inertia(&mut self, index: usize, body: Body);
    /// A slab whose top passes through the origin.
    fn spawn_floor(&mut self, tilt: Quat);
    /// A round table that turns at `rate`, with its top at y = 0.
    fn spawn_turntable(&mut self, rate: f32);
    fn update(&mut self);
    fn pose(&self, index: usize) -> Transform;
    fn velocity(&self, index: usize) -> Vec3;
    fn spin(&self, index: usize) -> Vec3;
}

/// Makes a lab with this gravity.
pub type NewLab = fn(f32) -> Box<dyn Lab>;

pub const LABS: [(&str, NewLab); 5] = [
    ("bevy_tumble", |gravity| Box::new(AppLab::new(Engine::Tumble, gravity, 0))),
    ("Among 300 more", |gravity| Box::new(AppLab::new(Engine::Tumble, gravity, 300))),
    ("Avian", |gravity| Box::new(AppLab::new(Engine::Avian, gravity, 0))),
    ("Rapier", |gravity| Box::new(AppLab::new(Engine::Rapier, gravity, 0))),
    ("Box3D", |gravity| Box::new(Box3dLab::new(gravity))),
];

struct AppLab {
    sim: Sim,
    bodies: Vec<Entity>,
    /// So many other bodies tumble about. If there is a floor, it is dynamic, and they lie on it in the same island.
    bystanders: usize,
    others: Vec<Entity>,
    /// That floor, and where it was put.
    deck: Option<(Entity, Vec3)>,
}

impl AppLab {
    fn new(engine: Engine, gravity: f32, bystanders: usize) -> Self {
        let mut sim = Sim::new(engine, gravity);
        let others = boxes(bystanders).map(|body| sim.spawn(body)).collect();
        Self { sim, bodies: Vec::new(), bystanders, others, deck: None }
    }

    /// Places are measured from the floor, which sinks in a little, and less once its island takes more substeps.
    fn origin(&self) -> Vec3 {
        self.deck.map_or(Vec3::ZERO, |(deck, start)| self.sim.pose(deck).translation - start)
    }
}

impl Lab for AppLab {
    fn spawn(&mut self, mut body: Body) -> usize {
        body.transform.translation += self.origin();
        self.bodies.push(self.sim.spawn(body));
        self.bodies.len() - 1
    }

    fn set_inertia(&mut self, index: usize, body: Body) {
        self.sim.set_inertia(self.bodies[index], body);
    }

    fn spawn_floor(&mut self, tilt: Quat) {
        let at = |place: Vec3| Transform::from_translation(tilt * place).with_rotation(tilt);
        let middle = Vec3::NEG_Y * FLOOR_SIZE.y / 2.0;
        if self.bystanders == 0 {
            return self.sim.spawn_floor(at(middle));
        }
        self.sim.spawn_floor(at(3.0 * middle));
        let world = self.sim.app.world_mut();
        self.others.drain(..).for_each(|other| _ = world.despawn(other));
        let solid = |size: Vec3, place: Vec3| {
            let shape = tumble::Shape::from(Cuboid::from_size(size));
            let awake = (tumble::RigidBody, tumble::SleepingDisabled);
            (awake, tumble::Collider, shape, tumble::Density(500.0), at(place))
        };
        let deck = world.spawn(solid(FLOOR_SIZE * vec3(0.5, 1.0, 0.5), middle)).id();
        for index in 0..self.bystanders {
            let place = vec3((index % 30) as f32 - 15.0, 0.25, (index / 30) as f32 + 8.0);
            world.spawn(solid(Vec3::splat(0.5), place));
        }
        (0..128).for_each(|_| self.update());
        self.deck = Some((deck, tilt * middle));
    }

    fn spawn_turntable(&mut self, rate: f32) {
        let mut entity = self.sim.app.world_mut().spawn(Transform::from_translation(TABLE.1));
        let spin = Vec3::Y * rate;
        match self.sim.engine {
            Engine::Tumble => entity.insert((tumble::Kinematic, tumble::AngularVelocity(spin))),
            Engine::Avian => {
                entity.insert((avian::RigidBody::Kinematic, avian::AngularVelocity(spin)))
            }
            Engine::Rapier => entity.insert((
                rapier::RigidBody::KinematicVelocityBased,
                rapier::Velocity::angular(spin),
            )),
        };
        TABLE.0.give(self.sim.engine, &mut entity);
    }

    fn update(&mut self) {
        self.sim.update();
    }

    fn pose(&self, index: usize) -> Transform {
        let pose = self.sim.pose(self.bodies[index]);
        pose.with_translation(pose.translation - self.origin())
    }

    fn velocity(&self, index: usize) -> Vec3 {
        self.sim.velocity(self.bodies[index])
    }

    fn spin(&self, index: usize) -> Vec3 {
        self.sim.spin(self.bodies[index])
    }
}
