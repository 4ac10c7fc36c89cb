//! The judge's scenes in Avian and Rapier.
//!
//! Each gets its continuous collision, a length unit of the scene's length, and the same masses. Neither has a
//! torus or an ellipsoid, so those are capsules in a ring and a fine hull. Their messages are not judged.

use core::f32::consts::{PI, TAU};

use avian3d::prelude as avian;
use bevy::prelude::*;
use bevy_rapier3d::prelude as rapier;

use super::{
    engine::{Engine, app_for, mass_of},
    flight::State,
    form::Form,
    scene::{Body, FloorPieces, Scene},
};

const RING_CAPSULES: usize = 48;
const ELLIPSOID_POINTS: usize = 400;

/// A shape that both have.
enum Primitive {
    Ball(f32),
    Cuboid(Vec3),
    Capsule([Vec3; 2], f32),
    Cylinder { radius: f32, half_height: f32 },
    Cone { radius: f32, half_height: f32 },
    Hull(Vec<Vec3>),
}

fn primitives(form: &Form) -> Vec<Primitive> {
    let primitive = match *form {
        Form::Ball { radius } => Primitive::Ball(radius),
        Form::Cuboid { half_size } => Primitive::Cuboid(half_size),
        Form::Capsule { radius, half_length } => {
            Primitive::Capsule([-half_length, half_length].map(|y| Vec3::Y * y), radius)
        }
        Form::Cylinder { radius, half_height } => Primitive::Cylinder { radius, half_height },
        Form::Cone { radius, half_height } => Primitive::Cone { radius, half_height },
        Form::Hull { ref triangles } => Primitive::Hull(triangles.as_flattened().to_vec()),
        Form::Ellipsoid { half_size } => {
            let point = |index: usize| {
                let z = 1.0 - (2 * index + 1) as f32 / ELLIPSOID_POINTS as f32;
                let around = Vec2::from_angle(index as f32 * PI * (3.0 - 5_f32.sqrt()));
                (around * (1.0 - z * z).sqrt()).extend(z) * half_size
            };
            Primitive::Hull((0..ELLIPSOID_POINTS).map(point).collect())
        }
        Form::Ring { major, minor } => {
            let at = |index: usize| {
                Vec2::from_angle(TAU * index as f32 / RING_CAPSULES as f32).extend(0.0) * major
            };
            return (0..RING_CAPSULES)
                .map(|it| Primitive::Capsule([at(it), at(it + 1)], minor))
                .collect();
        }
        Form::Polygon { .. } => unreachable!("only 3D scenes are compared"),
    };
    vec![primitive]
}

/// The offset, the rotation and the collider of each of a body's primitives.
fn compound<C>(body: &Body, collider: fn(Primitive) -> C) -> Vec<(Vec3, Quat, C)> {
    let placed = body
        .parts
        .iter()
        .flat_map(|part| primitives(&part.form).into_iter().map(move |it| (part, it)));
    placed.map(|(part, primitive)| (part.offset, part.rotation, collider(primitive))).collect()
}

fn pose(body: &Body) -> Transform {
    Transform::from_translation(body.position).with_rotation(body.rotation)
}

pub struct Avian {
    app: App,
    bodies: Vec<Entity>,
}

impl Avian {
    pub fn new(scene: &Scene) -> Self {
        let plugins = avian::PhysicsPlugins::default().with_length_unit(scene.length);
        let mut app = app_for(scene, (TransformPlugin, plugins));
        let world = app.world_mut();
        world.insert_resource(avian::Gravity(Vec3::NEG_Y * scene.gravity));
        let surface =
            (avian::Friction::new(scene.friction), avian::Restitution::new(scene.restitution));
        let floor = match scene.floor_pieces() {
            None => vec![],
            Some(FloorPieces::HalfSpace) => {
                vec![(avian::Collider::half_space(Vec3::Y), Vec3::ZERO)]
            }
            Some(FloorPieces::Boxes { size, centers }) => centers
                .into_iter()
                .map(|at| (Self::collider(Primitive::Cuboid(size / 2.0)), at))
                .collect(),
            Some(FloorPieces::Triangles { corners, indices }) => {
                let flags = avian::TrimeshFlags::FIX_INTERNAL_EDGES;
                vec![(avian::Collider::trimesh_with_config(corners, indices, flags), Vec3::ZERO)]
            }
        };
        for (collider, at) in floor {
            world.spawn((
                avian::RigidBody::Static,
                collider,
                surface,
                Transform::from_translation(at),
            ));
        }
        let spawn = |body: &Body| {
            let (collider, mass) =
                (avian::Collider::compound(compound(body, Self::collider)), mass_of(body, false));
            let kind =
                if body.is_static { avian::RigidBody::Static } else { avian::RigidBody::Dynamic };
            let motion = (avian::LinearVelocity(body.velocity), avian::AngularVelocity(body.spin));
            let mass = (
                avian::Mass(mass.mass()),
                avian::CenterOfMass(mass.center()),
                avian::AngularInertia::new_with_local_frame(
                    mass.principal_moments(),
                    mass.principal_frame(),
                ),
            );
            world
                .spawn((
                    kind,
                    collider,
                    surface,
                    pose(body),
                    motion,
                    mass,
                    avian::SweptCcd::default(),
                ))
                .id()
        };
        let bodies = scene.bodies.iter().map(spawn).collect();
        Self { app, bodies }
    }

    fn collider(primitive: Primitive) -> avian::Collider {
        match primitive {
            Primitive::Ball(radius) => avian::Collider::sphere(radius),
            Primitive::Cuboid(half) => {
                avian::Collider::cuboid(2.0 * half.x, 2.0 * half.y, 2.0 * half.z)
            }
            Primitive::Capsule([a, b], radius) => avian::Collider::capsule_endpoints(radius, a, b),
            Primitive::Cylinder { radius, half_height } => {
                avian::Collider::cylinder(radius, 2.0 * half_height)
            }
            Primitive::Cone { radius, half_height } => {
                avian::Collider::cone(radius, 2.0 * half_height)
            }
            Primitive::Hull(points) => avian::Collider::convex_hull(points).expect("a hull"),
        }
    }
}

impl Engine for Avian {
    fn tick(&mut self) {
        self.app.update();
    }

    fn state(&self, body: usize) -> State {
        let body = self.app.world().entity(self.bodies[body]);
        State::new(
            body.get().expect("a Transform"),
            body.get::<avian::LinearVelocity>().map_or(Vec3::ZERO, |it| it.0),
            body.get::<avian::AngularVelocity>().map_or(Vec3::ZERO, |it| it.0),
            body.contains::<avian::Sleeping>(),
        )
    }

    fn announced(&mut self) -> Vec<usize> {
        Vec::new()
    }
}

pub struct Rapier {
    app: App,
    bodies: Vec<Entity>,
}

impl Rapier {
    pub fn new(scene: &Scene) -> Self {
        let plugin = rapier::RapierPhysicsPlugin::<()>::default()
            .with_length_unit(scene.length)
            .in_fixed_schedule();
        let mut app = app_for(scene, (TransformPlugin, plugin));
        let world = app.world_mut();
        world.insert_resource(rapier::TimestepMode::Fixed {
            dt: scene.hertz.recip() as f32,
            substeps: 1,
        });
        for mut configuration in world.query::<&mut rapier::RapierConfiguration>().iter_mut(world) {
            configuration.gravity = Vec3::NEG_Y * scene.gravity;
        }
        let surface =
            (rapier::Friction::new(scene.friction), rapier::Restitution::new(scene.restitution));
        let floor = match scene.floor_pieces() {
            None => vec![],
            Some(FloorPieces::HalfSpace) => {
                vec![(rapier::Collider::halfspace(Vec3::Y).expect("a normal"), Vec3::ZERO)]
            }
            Some(FloorPieces::Boxes { size, centers }) => centers
                .into_iter()
                .map(|at| (Self::collider(Primitive::Cuboid(size / 2.0)), at))
                .collect(),
            Some(FloorPieces::Triangles { corners, indices }) => {
                let flags = rapier::TriMeshFlags::FIX_INTERNAL_EDGES;
                vec![(
                    rapier::Collider::trimesh_with_flags(corners, indices, flags).expect("a mesh"),
                    Vec3::ZERO,
                )]
            }
        };
        for (collider, at) in floor {
            world.spawn((
                rapier::RigidBody::Fixed,
                collider,
                surface,
                placed(Transform::from_translation(at)),
            ));
        }
        let spawn = |body: &Body| {
            let (collider, mass) =
                (rapier::Collider::compound(compound(body, Self::collider)), mass_of(body, false));
            let kind =
                if body.is_static { rapier::RigidBody::Fixed } else { rapier::RigidBody::Dynamic };
            let velocity = rapier::Velocity { linear: body.velocity, angular: body.spin };
            let mass = rapier::ColliderMassProperties::MassProperties(rapier::MassProperties {
                local_center_of_mass: mass.center(),
                mass: mass.mass(),
                principal_inertia_local_frame: mass.principal_frame(),
                principal_inertia: mass.principal_moments(),
            });
            let options = (rapier::Ccd::enabled(), rapier::Sleeping::default());
            world.spawn((kind, collider, surface, placed(pose(body)), velocity, mass, options)).id()
        };
        let bodies = scene.bodies.iter().map(spawn).collect();
        Self { app, bodies }
    }

    fn collider(primitive: Primitive) -> rapier::Collider {
        match primitive {
            Primitive::Ball(radius) => rapier::Collider::ball(radius),
            Primitive::Cuboid(half) => rapier::Collider::cuboid(half.x, half.y, half.z),
            Primitive::Capsule([a, b], radius) => rapier::Collider::capsule(a, b, radius),
            Primitive::Cylinder { radius, half_height } => {
                rapier::Collider::cylinder(half_height, radius)
            }
            Primitive::Cone { radius, half_height } => rapier::Collider::cone(half_height, radius),
            Primitive::Hull(points) => rapier::Collider::convex_hull(&points).expect("a hull"),
        }
    }
}

/// Rapier reads the global one.
fn placed(transform: Transform) -> (Transform, GlobalTransform) {
    (transform, transform.into())
}

impl Engine for Rapier {
    fn tick(&mut self) {
        self.app.update();
    }

    fn state(&self, body: usize) -> State {
        let body = self.app.world().entity(self.bodies[body]);
        let velocity = body.get::<rapier::Velocity>().expect("a Velocity");
        let is_asleep = body.get::<rapier::Sleeping>().is_some_and(|it| it.sleeping);
        State::new(body.get().expect("a Transform"), velocity.linear, velocity.angular, is_asleep)
    }

    fn announced(&mut self) -> Vec<usize> {
        Vec::new()
    }
}
