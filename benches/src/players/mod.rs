//! A scene in each engine.

mod avian;
mod box3d;
mod box3d_lab;
mod dialect;
mod ours;
mod rapier;
mod rapier_2d;
mod rapier_cars;

pub use avian::collider as avian_collider;
use bevy::{diagnostic::DiagnosticsStore, prelude::*};
pub use box3d::Box3d;
pub use box3d_lab::Box3dLab;
use dialect::Dialect;
pub use ours::{add_mesh, shape as tumble_shape};
pub use rapier::{collider as rapier_collider, floor as rapier_floor, ring as rapier_ring};
pub use rapier_2d::Rapier2d;
pub use rapier_cars::RapierCars;

use crate::{
    engines::{self, Engine, Sim},
    scenes::{Body, Role, Scene, script::Cast},
};

/// An engine that is playing a scene. Its joints are numbered as the scene's are.
pub trait Player: Cast {
    fn frame(&mut self);
    fn is_broken(&self, joint: usize) -> bool;

    /// The milliseconds of each stage of the last tick, where the engine tells them.
    fn stages(&self) -> Vec<(String, f64)> {
        Vec::new()
    }
}

/// A player whose bodies' velocities can be read.
pub trait Moving: Player {
    /// The linear and the angular one.
    fn velocities(&self, index: usize) -> [Vec3; 2];
}

pub struct AppPlayer {
    sim: Sim,
    dialect: Box<dyn Dialect>,
    bodies: Vec<Entity>,
    joints: Vec<Entity>,
    restitution: f32,
}

impl AppPlayer {
    pub fn new(engine: Engine, scene: &Scene) -> Self {
        let mut sim = Sim::new(engine, scene.gravity);
        let mut dialect: Box<dyn Dialect> = match engine {
            Engine::Tumble => Box::new(ours::Tumble::default()),
            Engine::Avian => Box::new(avian::Avian),
            Engine::Rapier => Box::new(rapier::Rapier),
        };
        let fixed = dialect.spawn_floor(&mut sim.app, scene);
        let (bodies, joints, restitution) = (Vec::new(), Vec::new(), scene.restitution);
        let mut player = Self { sim, dialect, bodies, joints, restitution };
        player.bodies = scene.bodies.iter().map(|&body| player.spawn(body)).collect();
        for joint in &scene.joints {
            let first = joint.first.map_or(fixed, |body| player.bodies[body]);
            let ends = [first, player.bodies[joint.second]];
            player.joints.push(player.dialect.join(player.sim.app.world_mut(), joint, ends));
        }
        player
    }

    fn spawn(&mut self, body: Body) -> Entity {
        let entity = if body.role == Role::Intangible {
            let Body { pose: transform, velocity, spin, .. } = body;
            let (mass, moments) = (Some(body.mass()), body.moments());
            self.sim.spawn(engines::Body { mass, moments, transform, velocity, spin, ..default() })
        } else {
            self.dialect.spawn(self.sim.app.world_mut(), body, self.restitution)
        };
        // Rapier reads a new body's pose from this.
        if self.sim.engine == Engine::Rapier {
            self.sim.app.world_mut().entity_mut(entity).insert(GlobalTransform::from(body.pose));
        }
        entity
    }
}

impl Cast for AppPlayer {
    fn respawn(&mut self, index: usize, body: Body) {
        self.sim.app.world_mut().despawn(self.bodies[index]);
        self.bodies[index] = self.spawn(body);
    }

    fn set_velocity(&mut self, index: usize, velocity: Vec3) {
        let body = self.sim.app.world_mut().entity_mut(self.bodies[index]);
        self.dialect.set_velocity(body, velocity);
    }

    fn walk(&mut self, index: usize, velocity: Vec3) {
        self.dialect.walk(self.sim.app.world_mut().entity_mut(self.bodies[index]), velocity);
    }

    fn pose(&self, index: usize) -> Transform {
        self.sim.pose(self.bodies[index])
    }
}

impl Moving for AppPlayer {
    fn velocities(&self, index: usize) -> [Vec3; 2] {
        [self.sim.velocity(self.bodies[index]), self.sim.spin(self.bodies[index])]
    }
}

impl Player for AppPlayer {
    fn frame(&mut self) {
        self.sim.update();
    }

    fn is_broken(&self, joint: usize) -> bool {
        self.dialect.is_broken(self.sim.app.world().entity(self.joints[joint]))
    }

    fn stages(&self) -> Vec<(String, f64)> {
        let store = self.sim.app.world().get_resource::<DiagnosticsStore>();
        let diagnostics = store.into_iter().flat_map(DiagnosticsStore::iter);
        let stages = diagnostics
            .filter_map(|it| Some((it.path().as_str().strip_prefix("bevy_tumble/")?, it.value()?)));
        stages.map(|(name, time)| (name.to_owned(), time)).collect()
    }
}
