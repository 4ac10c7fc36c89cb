//! A headless app, and ways to measure it that owe nothing to the code under test.

pub mod euler;
pub mod integrals;
pub mod lifecycle;
pub mod logs;
pub mod random;
pub mod rolling;
pub mod scenery;
pub mod solids;
pub mod space;
pub mod threads;

use std::time::{Duration, Instant};

use bevy::{
    ecs::{component::Mutable, schedule::SingleThreadedExecutor, system::SystemState},
    math::DQuat,
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_tumble::prelude::*;

pub const G: f32 = 9.81;
pub const DT: f32 = 1.0 / 64.0;

/// An app in which each update is one tick at 64 Hz.
#[derive(Deref, DerefMut)]
pub struct Sim(pub App);

impl Sim {
    pub fn new() -> Self {
        Self::with(TumblePlugin::default())
    }

    pub fn with<M>(plugins: impl bevy::app::Plugins<M>) -> Self {
        Self::with_only((TransformPlugin, plugins))
    }

    /// It does not propagate transforms.
    pub fn with_only<M>(plugins: impl bevy::app::Plugins<M>) -> Self {
        logs::capture();
        let mut app = App::new();
        app.add_plugins(MinimalPlugins).add_plugins(plugins);
        app.finish();
        app.cleanup();
        // Hundreds of these run side by side, and waking the pool is most of a small tick.
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let mut sim = Self(app);
        sim.set_frame_rate(64.0);
        // The first update only starts the clock.
        sim.update();
        sim
    }

    /// With no gravity.
    pub fn in_space() -> Self {
        let mut sim = Self::new();
        sim.insert_resource(Gravity::ZERO);
        sim
    }

    /// Calls `push` as a system in `Update` would.
    pub fn forces<T>(&mut self, push: impl FnOnce(&mut Forces) -> T) -> T {
        let mut state = SystemState::<Forces>::new(self.world_mut());
        push(&mut state.get_mut(self.world_mut()).unwrap())
    }

    /// Calls `ask` as a system in `Update` would.
    pub fn space<T>(&mut self, ask: impl FnOnce(&SpatialQuery) -> T) -> T {
        let mut state = SystemState::<SpatialQuery>::new(self.world_mut());
        ask(&state.get_mut(self.world_mut()).unwrap())
    }

    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.world().entity(entity).contains::<T>()
    }

    pub fn push<T>(&mut self, body: Entity, push: impl FnOnce(&mut BodyForces) -> T) -> T {
        self.forces(|forces| push(&mut forces.get_mut(body).unwrap()))
    }

    pub fn position(&self, entity: Entity) -> Vec3 {
        self.get::<Transform>(entity).translation
    }

    pub fn velocity(&self, entity: Entity) -> Vec3 {
        self.get::<LinearVelocity>(entity).0
    }

    /// The centre of mass of a body with no parent.
    pub fn center(&self, entity: Entity) -> Vec3 {
        self.position(entity) + self.rotation(entity) * self.mass(entity).center()
    }

    /// The linear momentum, the angular momentum about the origin and the kinetic energy of free bodies.
    pub fn totals(&self, bodies: &[Entity]) -> (Vec3, Vec3, f32) {
        bodies.iter().fold((Vec3::ZERO, Vec3::ZERO, 0.0), |(linear, angular, energy), &body| {
            let (p, l) = (self.velocity(body) * self.mass(body).mass(), self.momentum(body));
            let own = 0.5 * (p.dot(self.velocity(body)) + l.dot(self.spin(body)));
            (linear + p, angular + l + self.center(body).cross(p), energy + own)
        })
    }

    /// With an asset server and `Assets<Mesh>`.
    pub fn with_meshes() -> Self {
        Self::with((AssetPlugin::default(), bevy::mesh::MeshPlugin, TumblePlugin::default()))
    }

    pub fn mesh(&mut self, mesh: impl Into<Mesh>) -> Mesh3d {
        Mesh3d(self.world_mut().resource_mut::<Assets<Mesh>>().add(mesh))
    }

    /// Spawns a `RigidBody` and returns its mass after a tick.
    #[track_caller]
    pub fn weigh(&mut self, bundle: impl Bundle) -> MassProperties {
        let body = self.spawn((RigidBody, bundle));
        self.ticks(1);
        assert_eq!(self.fault(body), None);
        self.mass(body)
    }

    pub fn mass(&self, entity: Entity) -> MassProperties {
        *self.get::<ComputedMass>(entity)
    }

    pub fn set_frame_rate(&mut self, hertz: f64) {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(
            1.0 / hertz,
        )));
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.world_mut().entity_mut(entity).remove::<B>();
    }

    pub fn ticks(&mut self, count: usize) {
        for _ in 0..count {
            self.update();
        }
    }

    pub fn seconds(&mut self, seconds: f32) {
        self.ticks((seconds / DT).round() as usize);
    }

    pub fn get<T: Component + Clone>(&self, entity: Entity) -> T {
        self.world()
            .get::<T>(entity)
            .unwrap_or_else(|| panic!("no {}", core::any::type_name::<T>()))
            .clone()
    }

    pub fn edit<T: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Mut<'_, T> {
        self.world_mut().get_mut::<T>(entity).unwrap()
    }

    pub fn fault(&self, entity: Entity) -> Option<Fault> {
        self.world().get::<Fault>(entity).cloned()
    }

    pub fn rotation(&self, entity: Entity) -> Quat {
        self.get::<Transform>(entity).rotation
    }

    pub fn momentum(&self, entity: Entity) -> Vec3 {
        self.get::<AngularMomentum>(entity).0
    }

    pub fn spin(&self, entity: Entity) -> Vec3 {
        self.get::<AngularVelocity>(entity).0
    }

    /// The change tick of one component, to see whether it was written.
    pub fn stamp<T: Component>(&self, entity: Entity) -> u32 {
        self.world().entity(entity).get_ref::<T>().unwrap().last_changed().get()
    }

    /// The bits of a body's pose, rotational state and outputs.
    pub fn bits(&self, entity: Entity) -> Vec<u32> {
        let floats = [
            &self.get::<Transform>(entity).translation.to_array()[..],
            &self.rotation(entity).to_array(),
            &self.momentum(entity).to_array(),
            &self.spin(entity).to_array(),
            &self.get::<InverseInertiaWorld>(entity).to_cols_array(),
        ];
        floats.concat().into_iter().map(f32::to_bits).collect()
    }
}

/// The 1 kg, 1 × 2 × 3 m box.
pub fn the_box() -> InverseInertiaLocal {
    InverseInertiaLocal::cuboid(1.0, vec3(1.0, 2.0, 3.0))
}

pub fn moments(x: f32, y: f32, z: f32) -> InverseInertiaLocal {
    InverseInertiaLocal::from_moments(vec3(x, y, z))
}

/// A rotation with nothing special about it.
pub fn tilted() -> Quat {
    Quat::from_euler(EulerRot::XYZ, 0.7, -1.1, 0.4)
}

/// The angle between two rotations, in radians.
pub fn angle_between(a: Quat, b: DQuat) -> f64 {
    let difference = a.as_dquat().normalize().conjugate() * b.normalize();
    2.0 * difference.xyz().length().atan2(difference.w.abs())
}

/// Asserts that `actual` is within `tolerance` times the length of `expected`, or within
/// `tolerance` itself when `expected` is zero.
#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3, tolerance: f32) {
    let scale = if expected == Vec3::ZERO { 1.0 } else { expected.as_dvec3().length() };
    let error = actual.as_dvec3().distance(expected.as_dvec3()) / scale;
    assert!(error <= tolerance.into(), "{actual} is {error:e} from {expected}");
}

/// Asserts that `actual` is within `tolerance` times `expected` of it.
#[track_caller]
pub fn assert_close(actual: f32, expected: f32, tolerance: f32) {
    approx::assert_relative_eq!(actual, expected, max_relative = tolerance, epsilon = 0.0);
}

/// Compares the masses, the centres beside the radius of gyration, and the tensors beside their size.
#[track_caller]
pub fn assert_same_mass(actual: MassProperties, expected: MassProperties, tolerance: f32) {
    let size = expected.tensor().diagonal().max_element();
    let radius = (size / expected.mass()).sqrt();
    let same = (actual.mass() - expected.mass()).abs() <= tolerance * expected.mass()
        && actual.center().distance(expected.center()) <= tolerance * radius
        && actual.tensor().abs_diff_eq(expected.tensor(), tolerance * size);
    assert!(same, "{actual:?}\nis not\n{expected:?}");
}

/// A solid box about the origin, by the textbook formula.
pub fn solid_box(mass: f32, size: Vec3) -> MassProperties {
    let squares = size * size * mass / 12.0;
    MassProperties::new(mass, Vec3::ZERO, Mat3::from_diagonal(squares.yzx() + squares.zxy()))
}

/// A `RigidBody` that is a solid box.
pub fn block(mass: f32, size: Vec3) -> (RigidBody, Shape, Mass) {
    (RigidBody, Shape::from(Cuboid::from_size(size)), Mass(mass))
}

/// A `RigidBody` whose centre of mass and principal axes are nowhere special.
pub fn lopsided() -> (RigidBody, Shape) {
    let mass =
        solid_box(2.0, vec3(1.0, 2.0, 3.0)).rotated(tilted()).translated(vec3(0.4, -0.7, 0.2));
    (RigidBody, Shape::from(mass))
}

/// Waits for what happens on another thread.
pub fn tick_until(sim: &mut Sim, is_done: impl Fn(&Sim) -> bool) {
    let give_up = Instant::now() + Duration::from_secs(300);
    while !is_done(sim) {
        assert!(Instant::now() < give_up, "it never arrived");
        sim.ticks(1);
    }
}
