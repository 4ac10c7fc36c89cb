//! One description of a body, given to each engine in its own terms.
//!
//! All run at 64 Hz with sleeping off, no damping, and their default solvers: 6 substeps in Avian and 4
//! in Rapier.

use std::f32::consts::PI;

use avian3d::prelude as avian;
use bevy::{app::FixedMain, prelude::*, tasks::ComputeTaskPool, time::TimeUpdateStrategy};
use bevy_rapier3d::prelude as rapier;
use bevy_tumble as tumble;

use crate::basics::{DT, TICK};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    Tumble,
    Avian,
    Rapier,
}

pub const ENGINES: [Engine; 3] = [Engine::Tumble, Engine::Avian, Engine::Rapier];

pub const FLOOR_SIZE: Vec3 = vec3(120.0, 2.0, 120.0);

/// A turntable, and its centre.
pub const TABLE: (Form, Vec3) = (Form::Cylinder { radius: 2.0, height: 0.2 }, vec3(0.0, -0.1, 0.0));

#[derive(Clone, Copy, Default)]
pub struct Body {
    /// 1 kg by default.
    pub mass: Option<f32>,
    /// The centre of mass, in the body's frame.
    pub center: Vec3,
    pub moments: Vec3,
    pub frame: Quat,
    pub transform: Transform,
    pub velocity: Vec3,
    pub spin: Vec3,
    /// In bevy_tumble it is a bare `InverseInertiaLocal`. The others have no such body.
    pub only_turns: bool,
    /// A local point that is pinned to the world.
    pub pivot: Option<Vec3>,
    pub collider: Option<Form>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Cuboid(Vec3),
    Ball(f32),
    /// Along Y.
    Cylinder {
        radius: f32,
        height: f32,
    },
    /// By its half sizes. The others have no such shape, and get a hull of 2,000 points.
    Ellipsoid(Vec3),
}

impl Form {
    pub fn give(self, engine: Engine, entity: &mut EntityWorldMut) {
        match (engine, self) {
            (Engine::Tumble, Self::Cuboid(size)) => {
                entity.insert(tumble::Shape::from(Cuboid::from_size(size)))
            }
            (Engine::Tumble, Self::Ball(r)) => entity.insert(tumble::Shape::from(Sphere::new(r))),
            (Engine::Tumble, Self::Cylinder { radius, height }) => {
                entity.insert(tumble::Shape::from(Cylinder::new(radius, height)))
            }
            (Engine::Tumble, Self::Ellipsoid(half_sizes)) => entity
                .insert((tumble::Shape::from(Sphere::new(1.0)), Transform::from_scale(half_sizes))),
            (Engine::Avian, Self::Cuboid(size)) => {
                entity.insert(avian::Collider::cuboid(size.x, size.y, size.z))
            }
            (Engine::Avian, Self::Ball(r)) => entity.insert(avian::Collider::sphere(r)),
            (Engine::Avian, Self::Cylinder { radius, height }) => {
                entity.insert(avian::Collider::cylinder(radius, height))
            }
            (Engine::Avian, Self::Ellipsoid(half_sizes)) => entity.insert(
                avian::Collider::convex_hull(ellipsoid_points(half_sizes)).expect("a hull"),
            ),
            (Engine::Rapier, Self::Cuboid(size)) => {
                entity.insert(rapier::Collider::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0))
            }
            (Engine::Rapier, Self::Ball(r)) => entity.insert(rapier::Collider::ball(r)),
            (Engine::Rapier, Self::Cylinder { radius, height }) => {
                entity.insert(rapier::Collider::cylinder(height / 2.0, radius))
            }
            (Engine::Rapier, Self::Ellipsoid(half_sizes)) => entity.insert(
                rapier::Collider::convex_hull(&ellipsoid_points(half_sizes)).expect("a hull"),
            ),
        };
        // Each has a friction of 0.5 and no restitution by default.
        match engine {
            Engine::Tumble => entity.insert(tumble::Collider),
            Engine::Avian => entity.insert(avian::ColliderDensity(0.0)),
            Engine::Rapier => entity.insert(rapier::ColliderMassProperties::Density(0.0)),
        };
    }
}

/// Points on a spiral that covers an ellipsoid evenly.
pub fn ellipsoid_points(half_sizes: Vec3) -> Vec<Vec3> {
    let (count, golden_angle) = (2000, PI * (3.0 - 5_f32.sqrt()));
    let point = |index| {
        let x = 1.0 - (2 * index + 1) as f32 / count as f32;
        let around = Vec2::from_angle(index as f32 * golden_angle) * (1.0 - x * x).sqrt();
        vec3(x, around.x, around.y) * half_sizes
    };
    (0..count).map(point).collect()
}

pub struct Sim {
    pub app: App,
    pub engine: Engine,
}

impl Sim {
    pub fn new(engine: Engine, gravity: f32) -> Self {
        Self::in_app(App::new(), engine, gravity)
    }

    pub fn in_app(mut app: App, engine: Engine, gravity: f32) -> Self {
        let gravity = Vec3::NEG_Y * gravity;
        app.add_plugins((MinimalPlugins, TransformPlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
        match engine {
            Engine::Tumble => app
                .add_plugins(tumble::TumblePlugin::default())
                .insert_resource(tumble::Gravity(gravity)),
            Engine::Avian => app
                .add_plugins(avian::PhysicsPlugins::default())
                .insert_resource(avian::Gravity(gravity)),
            Engine::Rapier => app
                .insert_resource(rapier::TimestepMode::Fixed { dt: DT, substeps: 1 })
                .add_plugins(rapier::RapierPhysicsPlugin::<()>::default().in_fixed_schedule()),
        };
        app.finish();
        app.cleanup();
        // Bevy's transform propagation cannot run on a pool of no threads, and ours needs no first frame.
        if ComputeTaskPool::get().thread_num() > 0 {
            app.update();
        }
        let world = app.world_mut();
        world
            .query::<&mut rapier::RapierConfiguration>()
            .iter_mut(world)
            .for_each(|mut it| it.gravity = gravity);
        Self { app, engine }
    }

    pub fn spawn(&mut self, body: Body) -> Entity {
        let (engine, world) = (self.engine, self.app.world_mut());
        let mut entity = world.spawn(body.transform);
        match engine {
            Engine::Tumble if body.only_turns => entity.insert(tumble::AngularVelocity(body.spin)),
            Engine::Tumble => entity.insert((
                tumble::RigidBody,
                tumble::AngularVelocity(body.spin),
                tumble::LinearVelocity(body.velocity),
                tumble::SleepingDisabled,
            )),
            Engine::Avian => entity.insert((
                avian::RigidBody::Dynamic,
                avian::AngularVelocity(body.spin),
                avian::LinearVelocity(body.velocity),
                avian::SleepingDisabled,
            )),
            Engine::Rapier => entity.insert((
                rapier::RigidBody::Dynamic,
                rapier::Velocity { linear: body.velocity, angular: body.spin },
                rapier::Sleeping::disabled(),
            )),
        };
        let id = entity.id();
        match (body.collider, engine) {
            (Some(form), Engine::Tumble) => {
                form.give(engine, &mut world.spawn((tumble::Mass(0.0), ChildOf(id))))
            }
            (Some(form), _) => form.give(engine, &mut entity),
            (None, _) => {}
        }
        if let Some(point) = body.pivot {
            let pin = Transform::from_translation(body.transform * point);
            match engine {
                Engine::Tumble => _ = world.entity_mut(id).insert(tumble::Pivot(point)),
                Engine::Avian => {
                    let fixed = world.spawn((avian::RigidBody::Static, pin)).id();
                    world.spawn(avian::SphericalJoint::new(fixed, id).with_local_anchor2(point));
                }
                Engine::Rapier => {
                    let fixed = world.spawn((rapier::RigidBody::Fixed, pin)).id();
                    world.entity_mut(id).insert(rapier::ImpulseJoint::new(
                        fixed,
                        rapier::SphericalJointBuilder::new().local_anchor2(point),
                    ));
                }
            }
        }
        self.set_inertia(id, body);
        id
    }

    pub fn set_inertia(
        &mut self,
        entity: Entity,
        Body { mass, center, moments, frame, only_turns, .. }: Body,
    ) {
        let mass = mass.unwrap_or(1.0);
        let mut entity = self.app.world_mut().entity_mut(entity);
        match self.engine {
            Engine::Tumble if only_turns => {
                entity.insert(tumble::InverseInertiaLocal::new(moments.recip(), frame))
            }
            Engine::Tumble => entity.insert(tumble::Shape::from(
                tumble::MassProperties::new(mass, Vec3::ZERO, Mat3::from_diagonal(moments))
                    .rotated(frame)
                    .translated(center),
            )),
            Engine::Avian => entity.insert((
                avian::Mass(mass),
                avian::CenterOfMass(center),
                avian::AngularInertia::new_with_local_frame(moments, frame),
            )),
            Engine::Rapier => entity.insert(rapier::AdditionalMassProperties::MassProperties(
                rapier::MassProperties {
                    local_center_of_mass: center,
                    mass,
                    principal_inertia_local_frame: frame,
                    principal_inertia: moments,
                },
            )),
        };
    }

    /// A fixed slab, by its centre.
    pub fn spawn_floor(&mut self, place: Transform) {
        let mut entity = self.app.world_mut().spawn(place);
        match self.engine {
            Engine::Tumble => entity.insert(tumble::Static),
            Engine::Avian => entity.insert(avian::RigidBody::Static),
            Engine::Rapier => entity.insert(rapier::RigidBody::Fixed),
        };
        Form::Cuboid(FLOOR_SIZE).give(self.engine, &mut entity);
    }

    /// A whole frame, with one tick in it.
    pub fn update(&mut self) {
        self.app.update();
    }

    /// The fixed schedules alone.
    pub fn tick(&mut self) {
        self.app.world_mut().resource_mut::<Time>().advance_by(TICK);
        self.app.world_mut().run_schedule(FixedMain);
    }

    pub fn pose(&self, entity: Entity) -> Transform {
        *self.app.world().get(entity).expect("a Transform")
    }

    pub fn velocity(&self, entity: Entity) -> Vec3 {
        let entity = self.app.world().entity(entity);
        let velocity = match self.engine {
            Engine::Tumble => entity.get::<tumble::LinearVelocity>().map(|it| it.0),
            Engine::Avian => entity.get::<avian::LinearVelocity>().map(|it| it.0),
            Engine::Rapier => entity.get::<rapier::Velocity>().map(|it| it.linear),
        };
        velocity.unwrap_or_default()
    }

    pub fn spin(&self, entity: Entity) -> Vec3 {
        let entity = self.app.world().entity(entity);
        let spin = match self.engine {
            Engine::Tumble => entity.get::<tumble::AngularVelocity>().map(|it| it.0),
            Engine::Avian => entity.get::<avian::AngularVelocity>().map(|it| it.0),
            Engine::Rapier => entity.get::<rapier::Velocity>().map(|it| it.angular),
        };
        spin.expect("an angular velocity")
    }
}
