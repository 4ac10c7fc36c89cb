//! What the judge asks of an engine, and bevy_tumble's answers.

use core::{f32::consts::FRAC_PI_2, time::Duration};

use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*, time::TimeUpdateStrategy};
use bevy_tumble::prelude::*;

use super::{
    flight::State,
    form::Form,
    joint::{Joint, JointKind},
    scene::{Body, FloorPieces, Part, Scene, triangle_mesh},
};

pub trait Engine {
    fn tick(&mut self);

    /// Of the body with this index in the scene.
    fn state(&self, body: usize) -> State;

    /// The bodies of which the last tick said that they had begun to touch something.
    fn announced(&mut self) -> Vec<usize>;
}

/// An app in which each update is one tick of `scene`.
pub fn app_for<M>(scene: &Scene, plugins: impl bevy::app::Plugins<M>) -> App {
    let (mut app, tick) = (App::new(), Duration::from_secs_f64(scene.hertz.recip()));
    app.add_plugins((bevy::time::TimePlugin, TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Mesh>()
        .add_plugins(plugins)
        .insert_resource(Time::<Fixed>::from_duration(tick))
        .insert_resource(TimeUpdateStrategy::ManualDuration(tick));
    app.finish();
    app.cleanup();
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    // The first update only starts the clock.
    app.update();
    app
}

pub struct Tumble {
    pub app: App,
    pub bodies: Vec<Entity>,
}

impl Tumble {
    pub fn new(scene: &Scene) -> Self {
        Self::with_floor(scene, spawn_floor)
    }

    pub fn with_floor(scene: &Scene, spawn_floor: impl FnOnce(&mut World, &Scene)) -> Self {
        let mut app = app_for(scene, TumblePlugin::default());
        spawn_floor(app.world_mut(), scene);
        Self { bodies: spawn_bodies(app.world_mut(), scene), app }
    }
}

/// Spawns all of `scene` but its floor, and returns its bodies.
pub fn spawn_bodies(world: &mut World, scene: &Scene) -> Vec<Entity> {
    world.insert_resource(Gravity(Vec3::NEG_Y * scene.gravity));
    let bodies = Vec::from_iter(scene.bodies.iter().map(|body| spawn_body(world, scene, body)));
    scene.joints.iter().for_each(|joint| spawn_joint(world, scene, joint, &bodies));
    bodies
}

impl Engine for Tumble {
    fn tick(&mut self) {
        self.app.update();
    }

    fn state(&self, body: usize) -> State {
        let body = self.app.world().entity(self.bodies[body]);
        assert_eq!(body.get::<Fault>(), None);
        State::new(
            body.get().expect("a Transform"),
            body.get::<LinearVelocity>().map_or(Vec3::ZERO, |it| it.0),
            body.get::<AngularVelocity>().map_or(Vec3::ZERO, |it| it.0),
            body.contains::<Sleeping>(),
        )
    }

    fn announced(&mut self) -> Vec<usize> {
        let mut messages = self.app.world_mut().resource_mut::<Messages<ContactStarted>>();
        let entities = messages.drain().flat_map(|contact| contact.bodies);
        entities.filter_map(|entity| self.bodies.iter().position(|&it| it == entity)).collect()
    }
}

pub fn surface(scene: &Scene) -> impl Bundle {
    (Collider, Friction(scene.friction), Restitution(scene.restitution))
}

pub fn spawn_floor(world: &mut World, scene: &Scene) {
    match scene.floor_pieces() {
        None => {}
        Some(FloorPieces::HalfSpace) => {
            world.spawn((Static, surface(scene), Shape::from(InfinitePlane3d::default())));
        }
        Some(FloorPieces::Boxes { size, centers }) => {
            let form = Form::Cuboid { half_size: size / 2.0 };
            let (shape, _) = shape_of(&form, scene.is_planar);
            for center in centers {
                world.spawn((
                    Static,
                    surface(scene),
                    shape.clone(),
                    Transform::from_translation(center),
                ));
            }
        }
        Some(FloorPieces::Triangles { corners, indices }) => {
            let mesh = triangle_mesh(corners, indices.into_flattened());
            let mesh = Mesh3d(world.resource_mut::<Assets<Mesh>>().add(mesh));
            world.spawn((Static, surface(scene), ShapeFromMesh, mesh));
        }
    }
}

fn spawn_body(world: &mut World, scene: &Scene, body: &Body) -> Entity {
    let pose = Transform::from_translation(body.position).with_rotation(body.rotation);
    let mut entity = world.spawn((pose, surface(scene), Density(body.density)));
    if body.is_static && body.velocity != Vec3::ZERO {
        entity.insert((Kinematic, LinearVelocity(body.velocity)));
    } else if body.is_static {
        entity.insert(Static);
    } else {
        entity.insert((RigidBody, LinearVelocity(body.velocity), AngularVelocity(body.spin)));
        if scene.is_planar {
            entity.insert(Planar);
        }
    }
    let entity = entity.id();
    for part in &body.parts {
        let (shape, transform) = placed_shape(part, scene.is_planar);
        if let Form::Hull { triangles } = &part.form {
            let corners = triangles.as_flattened().to_vec();
            let mesh = triangle_mesh(corners, (0..3 * triangles.len() as u32).collect());
            let mesh = Mesh3d(world.resource_mut::<Assets<Mesh>>().add(mesh));
            world.spawn((ShapeFromMesh, mesh, transform, ChildOf(entity)));
        } else {
            world.spawn((shape, transform, ChildOf(entity)));
        }
    }
    entity
}

fn spawn_joint(world: &mut World, scene: &Scene, joint: &Joint, bodies: &[Entity]) {
    let first = joint
        .first
        .map_or_else(|| world.spawn((Static, Transform::IDENTITY)).id(), |body| bodies[body]);
    let (second, pose) =
        (bodies[joint.second], *world.get::<Transform>(first).expect("a Transform"));
    let (at, axis) = (
        pose.rotation.inverse() * (joint.point - pose.translation),
        pose.rotation.inverse() * Dir3::new(joint.axis).expect("an axis"),
    );
    let (limit, rope) = (
        joint.limit.unwrap_or(f32::INFINITY),
        joint.point.distance(scene.bodies[joint.second].position),
    );
    match joint.kind {
        JointKind::Fixed => world.spawn(FixedJoint::new(first, second).at(at).with_collisions()),
        JointKind::Spherical => world.spawn(
            SphericalJoint::new(first, second)
                .at(at)
                .with_axis(axis)
                .with_swing_limit(limit)
                .with_collisions(),
        ),
        JointKind::Revolute => world.spawn(
            RevoluteJoint::new(first, second, axis)
                .at(at)
                .with_limits(-limit, limit)
                .with_collisions(),
        ),
        JointKind::Prismatic => world.spawn(
            PrismaticJoint::new(first, second, axis)
                .at(at)
                .with_limits(-limit * scene.length, limit * scene.length)
                .with_collisions(),
        ),
        JointKind::Wheel => {
            world.entity_mut(second).insert(Tire::default());
            let axle = pose.rotation.inverse() * Dir3::new(joint.axle()).expect("an axle");
            let wheel = WheelJoint::new(first, second, axis, axle).with_collisions();
            world.spawn(wheel.with_limits(-limit * scene.length, limit * scene.length))
        }
        JointKind::Rod => world.spawn(DistanceJoint::new(first, second).at(at).with_collisions()),
        JointKind::Rope => {
            world.spawn(DistanceJoint::rope(first, second, rope).at(at).with_collisions())
        }
    };
}

/// The mass that every engine gives `body`.
pub fn mass_of(body: &Body, is_planar: bool) -> MassProperties {
    let of_part = |part: &Part| {
        let (shape, transform) = placed_shape(part, is_planar);
        let mass = shape.mass_properties(body.density).expect("a valid shape");
        // Neither scaling nor a density changes a mass that is given outright.
        let density = if matches!(part.form, Form::Hull { .. }) { body.density } else { 1.0 };
        let factor = density * transform.scale.element_product();
        mass.transformed(&transform).with_mass(mass.mass() * factor)
    };
    body.parts.iter().map(of_part).sum()
}

fn placed_shape(part: &Part, is_planar: bool) -> (Shape, Transform) {
    let (shape, own) = shape_of(&part.form, is_planar);
    (shape, Transform::from_translation(part.offset).with_rotation(part.rotation) * own)
}

/// A hull, which is spawned as a mesh, gives only its mass at a density of one.
pub fn shape_of(form: &Form, is_planar: bool) -> (Shape, Transform) {
    let shape: Shape = match (form, is_planar) {
        (&Form::Ball { radius }, false) => Sphere::new(radius).into(),
        (&Form::Ball { radius }, true) => Circle::new(radius).into(),
        (&Form::Cuboid { half_size }, false) => Cuboid { half_size }.into(),
        (&Form::Cuboid { half_size }, true) => Rectangle { half_size: half_size.xy() }.into(),
        (&Form::Capsule { radius, half_length }, false) => Capsule3d { radius, half_length }.into(),
        (&Form::Capsule { radius, half_length }, true) => Capsule2d { radius, half_length }.into(),
        (&Form::Cylinder { radius, half_height }, _) => Cylinder { radius, half_height }.into(),
        (&Form::Cone { radius, half_height }, _) => Cone::new(radius, 2.0 * half_height).into(),
        (&Form::Ellipsoid { half_size }, false) => {
            return (Sphere::new(1.0).into(), Transform::from_scale(half_size));
        }
        (&Form::Ellipsoid { half_size }, true) => Ellipse { half_size: half_size.xy() }.into(),
        (&Form::Ring { major, minor }, false) => {
            let torus = Torus { minor_radius: minor, major_radius: major };
            return (torus.into(), Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2)));
        }
        (&Form::Ring { major, minor }, true) => Annulus::new(major - minor, major + minor).into(),
        (Form::Polygon { corners }, _) => Polygon::new(corners.iter().copied()).into(),
        (Form::Hull { triangles }, _) => {
            let wedge = |&[a, b, c]: &[Vec3; 3]| {
                Shape::from(Tetrahedron::new(Vec3::ZERO, a, b, c)).mass_properties(1.0).ok()
            };
            triangles.iter().filter_map(wedge).sum::<MassProperties>().into()
        }
    };
    (shape, Transform::IDENTITY)
}
