//! A scene in each engine.

use avian3d::prelude as avian;
use bevy::{
    asset::RenderAssetUsages,
    diagnostic::DiagnosticsStore,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_rapier3d::prelude as rapier;
use bevy_tumble as tumble;

use super::scenes::{Body, Floor, Form, SLAB_SIZE, Scene, Triangles, rock};
use crate::engines::{Engine, G, Sim};

/// An engine that is playing a scene. Its bodies are numbered as the scene's are.
pub trait Player {
    fn respawn(&mut self, index: usize, body: Body);
    fn frame(&mut self);
    fn pose(&self, index: usize) -> Transform;

    /// The milliseconds of each stage of the last tick, where the engine tells them.
    fn stages(&self) -> Vec<(String, f64)> {
        Vec::new()
    }
}

/// One of the engines that run in a Bevy app.
pub struct AppPlayer {
    sim: Sim,
    bodies: Vec<Entity>,
    restitution: f32,
    rock: Handle<Mesh>,
}

impl AppPlayer {
    pub fn new(engine: Engine, scene: &Scene) -> Self {
        let mut sim = Sim::new(engine, G);
        if engine == Engine::Tumble {
            sim.app.init_resource::<DiagnosticsStore>();
        }
        let rock = add_mesh(&mut sim, rock());
        let mut player = Self { sim, bodies: Vec::new(), restitution: scene.restitution, rock };
        player.spawn_floor(&scene.floor);
        player.bodies = scene.bodies.iter().map(|&body| player.spawn(body)).collect();
        player
    }

    fn spawn_floor(&mut self, floor: &Floor) {
        let (half, below) = (SLAB_SIZE / 2.0, Transform::from_xyz(0.0, -SLAB_SIZE.y / 2.0, 0.0));
        let id = self.sim.app.world_mut().spawn(Transform::IDENTITY).id();
        if let (Engine::Tumble, Floor::Mesh(triangles)) = (self.sim.engine, floor) {
            let mesh = Mesh3d(add_mesh(&mut self.sim, triangles.clone()));
            self.sim.app.world_mut().entity_mut(id).insert(mesh);
        }
        let mut entity = self.sim.app.world_mut().entity_mut(id);
        match (self.sim.engine, floor) {
            (Engine::Tumble, Floor::Slab) => {
                entity.insert((tumble::Shape::from(Cuboid::from_size(SLAB_SIZE)), below))
            }
            (Engine::Tumble, Floor::Mesh(_)) => entity.insert(tumble::ShapeFromMesh),
            (Engine::Avian, Floor::Slab) => {
                entity.insert((avian::Collider::from(Cuboid::from_size(SLAB_SIZE)), below))
            }
            (Engine::Avian, Floor::Mesh(mesh)) => {
                let (Triangles { corners, indices }, flags) =
                    (mesh.clone(), avian::TrimeshFlags::FIX_INTERNAL_EDGES);
                entity.insert(avian::Collider::trimesh_with_config(corners, indices, flags))
            }
            (Engine::Rapier, Floor::Slab) => {
                entity.insert((rapier::Collider::cuboid(half.x, half.y, half.z), below))
            }
            (Engine::Rapier, Floor::Mesh(mesh)) => {
                let (Triangles { corners, indices }, flags) =
                    (mesh.clone(), rapier::TriMeshFlags::FIX_INTERNAL_EDGES);
                entity.insert(
                    rapier::Collider::trimesh_with_flags(corners, indices, flags).expect("a mesh"),
                )
            }
        };
        match self.sim.engine {
            Engine::Tumble => entity.insert((
                tumble::Static,
                tumble::Collider,
                tumble::Restitution(self.restitution),
            )),
            Engine::Avian => {
                entity.insert((avian::RigidBody::Static, avian::Restitution::new(self.restitution)))
            }
            Engine::Rapier => entity
                .insert((rapier::RigidBody::Fixed, rapier::Restitution::new(self.restitution))),
        };
    }

    fn spawn(&mut self, Body { form, pose }: Body) -> Entity {
        let world = self.sim.app.world_mut();
        match self.sim.engine {
            Engine::Tumble => {
                let surface =
                    (tumble::Collider, tumble::Density(1.0), tumble::Restitution(self.restitution));
                let body = (pose, tumble::RigidBody, tumble::SleepingDisabled, surface);
                let shape = match form {
                    Form::Cube(side) => tumble::Shape::from(Cuboid::from_length(side)),
                    Form::Ball(radius) => Sphere::new(radius).into(),
                    Form::Cylinder { radius, height } => Cylinder::new(radius, height).into(),
                    Form::Capsule { radius, length } => Capsule3d::new(radius, length).into(),
                    Form::Rock => {
                        return world
                            .spawn((body, tumble::ShapeFromMesh, Mesh3d(self.rock.clone())))
                            .id();
                    }
                    Form::Square => {
                        return world
                            .spawn((
                                body,
                                tumble::Planar,
                                tumble::Shape::from(Rectangle::from_length(1.0)),
                            ))
                            .id();
                    }
                };
                world.spawn((body, shape)).id()
            }
            Engine::Avian => {
                let collider = match form {
                    Form::Cube(side) => avian::Collider::cuboid(side, side, side),
                    Form::Ball(radius) => avian::Collider::sphere(radius),
                    Form::Cylinder { radius, height } => avian::Collider::cylinder(radius, height),
                    Form::Capsule { radius, length } => avian::Collider::capsule(radius, length),
                    Form::Rock => avian::Collider::convex_hull(rock().corners).expect("a hull"),
                    Form::Square => unreachable!("it is 3D"),
                };
                let surface = (collider, avian::Restitution::new(self.restitution));
                world
                    .spawn((pose, avian::RigidBody::Dynamic, avian::SleepingDisabled, surface))
                    .id()
            }
            Engine::Rapier => {
                let surface = (rapier_collider(form), rapier::Restitution::new(self.restitution));
                let motion = (rapier::Velocity::zero(), rapier::Sleeping::disabled());
                world
                    .spawn((
                        pose,
                        GlobalTransform::from(pose),
                        rapier::RigidBody::Dynamic,
                        motion,
                        surface,
                    ))
                    .id()
            }
        }
    }
}

pub fn rapier_collider(form: Form) -> rapier::Collider {
    match form {
        Form::Cube(side) => rapier::Collider::cuboid(side / 2.0, side / 2.0, side / 2.0),
        Form::Ball(radius) => rapier::Collider::ball(radius),
        Form::Cylinder { radius, height } => rapier::Collider::cylinder(height / 2.0, radius),
        Form::Capsule { radius, length } => rapier::Collider::capsule_y(length / 2.0, radius),
        Form::Rock => rapier::Collider::convex_hull(&rock().corners).expect("a hull"),
        Form::Square => rapier::Collider::cuboid(0.5, 0.5, 0.5),
    }
}

fn add_mesh(sim: &mut Sim, Triangles { corners, indices }: Triangles) -> Handle<Mesh> {
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_indices(Indices::U32(indices.into_flattened()));
    sim.app.world_mut().get_resource_or_init::<Assets<Mesh>>().add(mesh)
}

impl Player for AppPlayer {
    fn respawn(&mut self, index: usize, body: Body) {
        self.sim.app.world_mut().despawn(self.bodies[index]);
        self.bodies[index] = self.spawn(body);
    }

    fn frame(&mut self) {
        self.sim.update();
    }

    fn pose(&self, index: usize) -> Transform {
        self.sim.pose(self.bodies[index])
    }

    fn stages(&self) -> Vec<(String, f64)> {
        let store = self.sim.app.world().get_resource::<DiagnosticsStore>();
        let diagnostics = store.into_iter().flat_map(DiagnosticsStore::iter);
        let stages = diagnostics
            .filter_map(|it| Some((it.path().as_str().strip_prefix("bevy_tumble/")?, it.value()?)));
        stages.map(|(name, time)| (name.to_owned(), time)).collect()
    }
}
