//! A scene in bevy_tumble.

use bevy::{
    asset::RenderAssetUsages,
    diagnostic::DiagnosticsStore,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_tumble::prelude::*;

use super::Dialect;
use crate::scenes::{
    Body, Form, Joint, Kind, Role, Scene, Wheel,
    ground::{Floor, HILL_POINTS, HILL_SIZE, SLAB_SIZE, Triangles, hill_heights},
    rock,
};

#[derive(Default)]
pub struct Tumble {
    rock: Mesh3d,
}

pub fn add_mesh(world: &mut World, Triangles { corners, indices }: Triangles) -> Mesh3d {
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_indices(Indices::U32(indices.into_flattened()));
    Mesh3d(world.get_resource_or_init::<Assets<Mesh>>().add(mesh))
}

impl Tumble {
    /// Returns the static body that stands for the world.
    pub fn spawn_ground(&mut self, world: &mut World, scene: &Scene) -> Entity {
        self.rock = add_mesh(world, rock());
        let surface = (Static, Collider, Restitution(scene.restitution));
        match &scene.floor {
            Floor::None => {}
            Floor::Slab => {
                let below = Transform::from_xyz(0.0, -SLAB_SIZE.y / 2.0, 0.0);
                world.spawn((surface, Shape::from(Cuboid::from_size(SLAB_SIZE)), below));
            }
            Floor::Mesh(triangles) => {
                let mesh = add_mesh(world, triangles.clone());
                world.spawn((surface, ShapeFromMesh, mesh));
            }
            Floor::Hills => {
                let heights = hill_heights(|at| at);
                let field = Heightfield::new(Vec2::splat(HILL_SIZE), HILL_POINTS, heights);
                world.spawn((surface, Shape::from(field)));
            }
        }
        world.spawn((Static, Transform::IDENTITY)).id()
    }
}

impl Dialect for Tumble {
    fn spawn_floor(&mut self, app: &mut App, scene: &Scene) -> Entity {
        self.spawn_ground(app.init_resource::<DiagnosticsStore>().world_mut(), scene)
    }

    fn spawn(&self, world: &mut World, body: Body, restitution: f32) -> Entity {
        let surface = (body.pose, Collider, Density(body.density), Restitution(restitution));
        let motion = (LinearVelocity(body.velocity), AngularVelocity(body.spin), SleepingDisabled);
        let mut entity = match body.role {
            Role::Static => world.spawn((surface, Static)),
            Role::Character => world.spawn((surface, motion, CharacterController::default())),
            Role::Dynamic | Role::Intangible => world.spawn((surface, motion, RigidBody)),
        };
        match body.form {
            Form::Rock => entity.insert((ShapeFromMesh, self.rock.clone())).id(),
            Form::Square => entity.insert((Planar, shape(Form::Square))).id(),
            form => entity.insert(shape(form)).id(),
        }
    }

    fn join(&self, world: &mut World, joint: &Joint, [a, b]: [Entity; 2]) -> Entity {
        let [on_a, on_b] = joint.anchors;
        let ball = SphericalJoint::new(a, b).with_anchors(on_a, on_b);
        match joint.kind {
            Kind::Ball => world.spawn(ball),
            Kind::Limb => world.spawn(ball.with_swing_limit(1.0).with_twist_limits(-0.5, 0.5)),
            Kind::Axle => world.spawn(RevoluteJoint::new(a, b, Dir3::Y).with_anchors(on_a, on_b)),
            Kind::Rope(length) => {
                world.spawn(DistanceJoint::rope(a, b, length).with_anchors(on_a, on_b))
            }
            Kind::Weld(strength) => {
                world.spawn(FixedJoint::new(a, b).with_anchors(on_a, on_b).with_strength(strength))
            }
            Kind::Wheel => {
                world.entity_mut(b).insert(Tire::default());
                let wheel = WheelJoint::new(a, b, Dir3::Y, Dir3::X)
                    .at(on_a)
                    .with_limits(Wheel::TRAVEL[0], Wheel::TRAVEL[1])
                    .with_spring(Spring::new(Wheel::HERTZ, Wheel::DAMPING_RATIO));
                world.spawn(wheel.with_motor(Motor::speed(Wheel::SPEED, Wheel::TORQUE)))
            }
        }
        .id()
    }

    fn set_velocity(&self, mut body: EntityWorldMut, velocity: Vec3) {
        body.get_mut::<LinearVelocity>().expect("a body").0 = velocity;
    }

    fn walk(&self, mut character: EntityWorldMut, velocity: Vec3) {
        character.get_mut::<WalkVelocity>().expect("a character").0 = velocity;
    }

    fn is_broken(&self, joint: EntityRef) -> bool {
        joint.contains::<Broken>()
    }
}

pub fn shape(form: Form) -> Shape {
    match form {
        Form::Cuboid(size) => Cuboid::from_size(size).into(),
        Form::Ball(radius) => Sphere::new(radius).into(),
        Form::Cylinder { radius, height } => Cylinder::new(radius, height).into(),
        Form::Capsule { radius, length } => Capsule3d::new(radius, length).into(),
        Form::Torus { major, minor } => Torus::new(major - minor, major + minor).into(),
        Form::Rock => ConvexHull::new(rock().corners).into(),
        Form::Square => Rectangle::from_length(1.0).into(),
    }
}
