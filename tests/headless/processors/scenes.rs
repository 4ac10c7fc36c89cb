//! Scenes that use every part of the physics, each boiled down to a hash.
//!
//! It also compiles alone, with no clock and no threads. Nothing here may use trigonometry or multiply two `Quat`s, which
//! are not the same on every processor.

use core::time::Duration;

use bevy::{ecs::system::SystemState, math::U16Vec3, mesh::PrimitiveTopology, prelude::*};
use bevy_tumble::prelude::*;

pub struct Scene {
    pub name: &'static str,
    spawn: fn(&mut Stage),
    ticks: usize,
}

pub const SCENES: [Scene; 9] = [
    Scene { name: "free", spawn: free_bodies, ticks: 64 },
    Scene { name: "mounts", spawn: mounts, ticks: 128 },
    Scene { name: "shapes", spawn: shapes, ticks: 128 },
    Scene { name: "meshes", spawn: meshes, ticks: 96 },
    Scene { name: "crowd", spawn: crowd, ticks: 32 },
    Scene { name: "planar", spawn: planar, ticks: 128 },
    Scene { name: "joints", spawn: joints, ticks: 96 },
    Scene { name: "characters", spawn: characters, ticks: 128 },
    Scene { name: "fluids", spawn: fluids, ticks: 96 },
];

impl Scene {
    /// FNV-1a, over the state of every body on every tick, and then over some queries.
    pub fn hash(&self) -> u64 {
        let mut stage =
            Stage { app: App::new(), random: fastrand::Rng::with_seed(17), bodies: Vec::new() };
        stage.app.init_resource::<Assets<Mesh>>().add_plugins(TumblePlugin::default());
        (self.spawn)(&mut stage);
        let mut floats = Vec::new();
        for _ in 0..self.ticks {
            stage.tick();
            floats.extend(stage.bodies.iter().flat_map(|&body| stage.state_of(body)));
        }
        floats.extend(stage.queries());
        let bytes = floats.into_iter().flat_map(f32::to_le_bytes);
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    }
}

struct Stage {
    app: App,
    random: fastrand::Rng,
    bodies: Vec<Entity>,
}

impl Stage {
    fn tick(&mut self) {
        let world = self.app.world_mut();
        world.resource_mut::<Time>().advance_by(Duration::from_micros(15_625));
        world.run_schedule(FixedUpdate);
    }

    fn state_of(&self, body: Entity) -> Vec<f32> {
        let body = self.app.world().entity(body);
        assert_eq!(body.get::<Fault>(), None);
        let (pose, momentum, spin, velocity) =
            body.components::<(&Transform, &AngularMomentum, &AngularVelocity, &LinearVelocity)>();
        let vectors = [pose.translation, momentum.0, spin.0, velocity.0];
        vectors.iter().flat_map(Vec3::to_array).chain(pose.rotation.to_array()).collect()
    }

    fn queries(&mut self) -> Vec<f32> {
        let rays = Vec::from_iter((0..40).map(|_| {
            Ray3d::new(
                self.vector(2.0) + Vec3::Y * 9.0,
                Dir3::new(self.vector(0.2) - Vec3::Y).unwrap(),
            )
        }));
        let mut state = SystemState::<SpatialQuery>::new(self.app.world_mut());
        let space = state.get_mut(self.app.world_mut()).unwrap();
        let (probe, filter) = (Shape::from(Cylinder::new(0.2, 0.3)), SpatialFilter::default());
        let hits = rays.into_iter().flat_map(|ray| {
            [
                space.cast_ray(ray, 20.0, &filter),
                space.cast_shape(&probe, ray.origin.into(), ray.direction, 20.0, &filter),
                space.nearest_point(ray.origin, 20.0, &filter),
            ]
        });
        let vectors = hits.flatten().flat_map(|hit| [hit.point, hit.normal]);
        vectors.flat_map(|vector| vector.to_array()).collect()
    }

    fn vector(&mut self, limit: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| (2.0 * self.random.f32() - 1.0) * limit))
    }

    /// Near `place`, and turned any way.
    fn pose_near(&mut self, place: Vec3) -> Transform {
        let rotation = self.vector(2.0).as_dvec3().extend(1.0).normalize().as_vec4();
        Transform::from_translation(place + self.vector(0.3))
            .with_rotation(Quat::from_vec4(rotation))
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app.world_mut().spawn(bundle).id()
    }

    fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.app.world_mut().entity_mut(entity).insert(bundle);
    }

    fn body(&mut self, bundle: impl Bundle) -> Entity {
        let body = self.spawn((RigidBody, bundle));
        self.bodies.push(body);
        body
    }

    fn floor(&mut self) -> Entity {
        let slab = Shape::from(Cuboid::new(40.0, 1.0, 40.0));
        self.spawn((Static, Collider, slab, Transform::from_xyz(0.0, -0.5, 0.0)))
    }

    fn mesh(&mut self, corners: Vec<Vec3>) -> (ShapeFromMesh, Mesh3d) {
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners);
        (ShapeFromMesh, Mesh3d(self.app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh)))
    }
}

fn brick() -> Shape {
    Cuboid::new(0.3, 0.5, 0.8).into()
}

fn free_bodies(stage: &mut Stage) {
    for index in 0..96_u8 {
        let (pose, push) = (stage.pose_near(Vec3::ZERO), stage.vector(0.01));
        let spin = AngularVelocity(stage.vector(if index % 5 == 0 { 150.0 } else { 4.0 }));
        let body = stage.body((brick(), pose, spin));
        match index / 24 {
            0 => stage.insert(body, (Torque(push), LocalForce(push))),
            1 => stage.insert(body, (AngularDamping(0.3), LinearDamping(2.0))),
            2 => stage.insert(body, ChildOf(stage.bodies[1])),
            _ => {}
        }
    }
}

fn mounts(stage: &mut Stage) {
    for index in 0..10_u8 {
        let (pose, spin) = (stage.pose_near(Vec3::ZERO), AngularVelocity(stage.vector(9.0)));
        let body = stage.body((brick(), pose, spin));
        let hinge = Hinge::new(Dir3::Z).at(Vec3::Y);
        match index % 5 {
            0 => stage.insert(body, Pivot(Vec3::X)),
            1 => stage.insert(
                body,
                hinge.with_limits(-0.5, 0.5).with_bounce(0.5).with_spring(Spring::new(1.0, 0.1)),
            ),
            2 => stage.insert(body, hinge.with_motor(Motor::speed(3.0, 2.0)).with_friction(0.1)),
            3 => stage.insert(body, LockedAxes { rotation: [true, false, false], ..default() }),
            _ => stage.insert(body, Steering::track(Dir3::X, stage.bodies[0], 0.2)),
        }
    }
}

fn solids() -> [Shape; 7] {
    [
        brick(),
        Sphere::new(0.3).into(),
        Capsule3d::new(0.2, 0.5).into(),
        Cylinder::new(0.3, 0.4).into(),
        Cone { radius: 0.3, height: 0.6 }.into(),
        Torus::new(0.2, 0.4).into(),
        Extrusion::new(RegularPolygon::new(0.3, 5), 0.4).into(),
    ]
}

/// One of each shape above the origin, and then the same again, scaled unevenly.
fn drop_solids(stage: &mut Stage) {
    for (level, shape) in (1..=14_u8).zip(solids().into_iter().cycle()) {
        let scale = if level > 7 { vec3(1.0, 0.8, 1.2) } else { Vec3::ONE };
        let pose = stage.pose_near(Vec3::Y * f32::from(level)).with_scale(scale);
        let (spin, velocity) =
            (AngularVelocity(stage.vector(8.0)), LinearVelocity(Vec3::NEG_Y * 3.0));
        stage.body((
            Collider,
            shape,
            pose,
            spin,
            velocity,
            Restitution(0.3),
            RollingResistance(0.01),
        ));
    }
}

fn shapes(stage: &mut Stage) {
    stage.floor();
    drop_solids(stage);
    let bullet = (Shape::from(Sphere::new(0.1)), LinearVelocity(Vec3::X * 90.0));
    stage.body((Collider, bullet, Transform::from_xyz(-90.0, 5.3, 0.0)));
}

fn meshes(stage: &mut Stage) {
    let heights = Vec::from_iter((0..100).map(|_| 0.3 * stage.random.f32()));
    stage.spawn((Static, Collider, Shape::from(Heightfield::new(Vec2::splat(9.0), 10, heights))));
    drop_solids(stage);
    for level in 1..5_u8 {
        let corners =
            (0..150 * u32::from(level)).map(|_| stage.vector(1.0).normalize() * 0.4).collect();
        let (rock, pose) = (stage.mesh(corners), stage.pose_near(vec3(1.2, level.into(), 0.0)));
        stage.body((Collider, rock, Mass(0.1), pose));
    }
}

fn crowd(stage: &mut Stage) {
    stage.floor();
    for index in 0..300_u16 {
        let place = U16Vec3::new(index % 6, index / 36, index / 6 % 6).as_vec3();
        let pose = Transform::from_translation(place * 0.51 + Vec3::Y * 0.26 + stage.vector(0.004));
        let shape = if index % 7 == 0 {
            Sphere::new(0.25).into()
        } else {
            Shape::from(Cuboid::from_length(0.5))
        };
        stage.body((Collider, shape, pose));
    }
}

fn planar(stage: &mut Stage) {
    stage.spawn((Static, Collider, Shape::from(Annulus::new(3.0, 3.5))));
    let shapes: [Shape; 5] = [
        Circle::new(0.3).into(),
        Rectangle::new(0.6, 0.3).into(),
        Capsule2d::new(0.15, 0.3).into(),
        Ellipse::new(0.35, 0.2).into(),
        RegularPolygon::new(0.3, 7).into(),
    ];
    for (index, shape) in (0..15_u8).zip(shapes.into_iter().cycle()) {
        let pose = Transform::from_xyz(f32::from(index % 4) - 1.5, f32::from(index / 4) - 1.5, 0.0);
        let (velocity, spin) =
            (LinearVelocity(stage.vector(6.0)), AngularVelocity(stage.vector(9.0)));
        stage.body((Planar, Collider, shape, pose, velocity, spin, Restitution(0.5)));
    }
}

fn joints(stage: &mut Stage) {
    let mut last = stage.floor();
    let mut joints = Vec::new();
    for level in 1..=12_u8 {
        let (pose, spin) =
            (stage.pose_near(Vec3::Y * f32::from(level)), AngularVelocity(stage.vector(3.0)));
        let next = stage.body((Collider, brick(), pose, spin));
        joints.push(match level % 6 {
            1 => stage.spawn(DistanceJoint::rope(last, next, 2.5).with_collisions()),
            2 => stage
                .spawn(RevoluteJoint::new(last, next, Dir3::X).with_motor(Motor::speed(4.0, 0.1))),
            3 => stage
                .spawn(PrismaticJoint::new(last, next, Dir3::Y).with_spring(Spring::new(2.0, 0.2))),
            4 => stage.spawn(
                SphericalJoint::new(last, next).with_swing_limit(0.6).with_twist_limits(-0.3, 0.3),
            ),
            5 => stage.spawn(FixedJoint::new(last, next)),
            _ => stage.spawn(
                RevoluteJoint::new(last, next, Dir3::Z).with_limits(-0.4, 0.4).with_friction(0.01),
            ),
        });
        last = next;
    }
    stage.spawn(GearJoint::new(joints[1], joints[7], 2.0));
}

fn characters(stage: &mut Stage) {
    stage.floor();
    for step in (1..6_u8).map(f32::from) {
        let pose = Transform::from_xyz(2.0 + 0.3 * step, 0.18 * step - 0.09, 0.0);
        stage.spawn((Static, Collider, Shape::from(Cuboid::new(2.0, 0.18, 20.0)), pose));
    }
    let walkers = [Shape::from(Capsule3d::new(0.3, 1.2)), Cylinder::new(0.3, 1.8).into()];
    for (lane, shape) in [-1.0, 1.0].into_iter().zip(walkers) {
        let walk = WalkVelocity(vec3(3.0, 0.0, 0.0) + stage.vector(0.5));
        stage.body((
            CharacterController::default(),
            shape,
            walk,
            Transform::from_xyz(-1.5, 0.9, lane),
        ));
        stage.body((Collider, brick(), Transform::from_xyz(-0.5, 0.25, lane + 0.4)));
    }
}

fn fluids(stage: &mut Stage) {
    stage.spawn(Fluid::AIR.with_velocity(Vec3::X * 4.0));
    let waves = Waves::new(|point| 0.02 * point.x);
    stage.spawn((Fluid::WATER, Shape::from(InfinitePlane3d::default()), waves));
    for index in 0..40_u8 {
        let pose =
            stage.pose_near(vec3(f32::from(index % 8), f32::from(index / 4), f32::from(index)));
        let shape = [brick(), Sphere::new(0.2).into(), Cone::new(0.2, 0.6).into()]
            [usize::from(index % 3)]
        .clone();
        let motion = (LinearVelocity(stage.vector(5.0)), AngularVelocity(stage.vector(9.0)));
        let body = stage.body((shape, Density(3.0 + 30.0 * f32::from(index)), pose, motion));
        match index % 10 {
            0 => stage.insert(body, Wing::default()),
            1 => stage.insert(body, Collider),
            _ => {}
        }
    }
}
