//! 100,000 rays among 10,000 colliders, from one system on one thread.
//!
//! The colliders are boxes, balls, capsules and cylinders, 0.5 to 1.5 m across, turned and placed at random in a cube
//! of 100 m. Each ray starts in that cube and is 100 m long. The engines take all of the rays in turn.

use avian3d::prelude as avian;
use bevy::{ecs::system::SystemId, prelude::*};
use bevy_rapier3d::prelude as rapier;
use bevy_tumble as tumble;

use crate::{
    engines::{ENGINES, Engine, Sim, random_vector},
    players::rapier_collider,
    scenes::Form,
    timing::race,
};

const COLLIDERS: usize = 10_000;
const RAYS: usize = 100_000;
const SIDE: f32 = 100.0;
const ROUNDS: usize = 15;

/// The distance that each ray got.
type Distances = Vec<Option<f32>>;

#[derive(Resource)]
struct Rays(Vec<Ray3d>);

pub fn run() {
    println!(
        "| Colliders | bevy_tumble, ms | Avian, ms | Rapier, ms | Against the faster | Rays that hit | Same hit as Avian |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (name, moves) in [("Static", false), ("Moving", true)] {
        let mut casters = ENGINES.map(|engine| caster(engine, moves));
        let [ours, theirs, _] = casters.each_mut().map(|cast| cast());
        let [a, b, c] = &mut casters;
        let [tumble, avian, rapier] =
            race(ROUNDS, 1, [&mut || _ = a(), &mut || _ = b(), &mut || _ = c()]);
        let agree = |(ours, theirs): &(&Option<f32>, Option<f32>)| match (ours, theirs) {
            (Some(ours), Some(theirs)) => (ours - theirs).abs() < 0.01,
            _ => *ours == theirs,
        };
        let percent = |count: usize| 100.0 * count as f64 / RAYS as f64;
        println!(
            "| {name} | {:.0} | {:.0} | {:.0} | {:.2} | {:.0}% | {:.2}% |",
            tumble * 1e3,
            avian * 1e3,
            rapier * 1e3,
            tumble / avian.min(rapier),
            percent(ours.iter().flatten().count()),
            percent(ours.iter().zip(theirs).filter(agree).count()),
        );
    }
}

/// Casts all of the rays, in a scene that has been running for a second.
fn caster(engine: Engine, moves: bool) -> impl FnMut() -> Distances {
    let (mut sim, mut random) = (Sim::new(engine, 0.0), fastrand::Rng::with_seed(16));
    let world = sim.app.world_mut();
    (0..COLLIDERS).for_each(|_| spawn(engine, world, moves, &mut random));
    let mut ray = || {
        let direction = Dir3::new(random_vector(&mut random, -1.0, 1.0)).unwrap_or(Dir3::X);
        Ray3d::new(random_vector(&mut random, 0.0, SIDE), direction)
    };
    world.insert_resource(Rays((0..RAYS).map(|_| ray()).collect()));
    let system: SystemId<(), Distances> = match engine {
        Engine::Tumble => world.register_system(cast_in_tumble),
        Engine::Avian => world.register_system(cast_in_avian),
        Engine::Rapier => world.register_system(cast_in_rapier),
    };
    for _ in 0..2 {
        (0..32).for_each(|_| sim.update());
        sim.app.world_mut().run_system(system).expect("a plain system");
    }
    move || sim.app.world_mut().run_system(system).expect("a plain system")
}

/// One that `moves` is kinematic, so that it is in the same place in each engine.
fn spawn(engine: Engine, world: &mut World, moves: bool, random: &mut fastrand::Rng) {
    let (size, velocity) = (0.5 + random.f32(), random_vector(random, -2.0, 2.0));
    let rotation = Quat::from_scaled_axis(random_vector(random, -3.0, 3.0));
    let pose =
        Transform::from_translation(random_vector(random, 0.0, SIDE)).with_rotation(rotation);
    let (radius, thin) = (size / 2.0, size / 4.0);
    let (form, shape, collider): (Form, tumble::Shape, _) = match random.u8(..4) {
        0 => (
            Form::cube(size),
            Cuboid::from_length(size).into(),
            avian::Collider::cuboid(size, size, size),
        ),
        1 => (Form::Ball(radius), Sphere::new(radius).into(), avian::Collider::sphere(radius)),
        2 => (
            Form::Capsule { radius: thin, length: radius },
            Capsule3d::new(thin, radius).into(),
            avian::Collider::capsule(thin, radius),
        ),
        _ => (
            Form::Cylinder { radius, height: size },
            Cylinder::new(radius, size).into(),
            avian::Collider::cylinder(radius, size),
        ),
    };
    let mut entity = world.spawn((pose, GlobalTransform::from(pose)));
    match (engine, moves) {
        (Engine::Tumble, false) => entity.insert((tumble::Static, tumble::Collider, shape)),
        (Engine::Tumble, true) => entity.insert((
            tumble::Kinematic,
            tumble::Collider,
            shape,
            tumble::LinearVelocity(velocity),
        )),
        (Engine::Avian, false) => entity.insert((avian::RigidBody::Static, collider)),
        (Engine::Avian, true) => {
            entity.insert((avian::RigidBody::Kinematic, collider, avian::LinearVelocity(velocity)))
        }
        (Engine::Rapier, false) => entity.insert((rapier::RigidBody::Fixed, rapier_collider(form))),
        (Engine::Rapier, true) => entity.insert((
            rapier::RigidBody::KinematicVelocityBased,
            rapier_collider(form),
            rapier::Velocity::linear(velocity),
        )),
    };
}

fn cast_in_tumble(rays: Res<Rays>, space: tumble::SpatialQuery) -> Distances {
    let filter = tumble::SpatialFilter::default();
    rays.0.iter().map(|&ray| Some(space.cast_ray(ray, SIDE, &filter)?.distance)).collect()
}

fn cast_in_avian(rays: Res<Rays>, space: avian::SpatialQuery) -> Distances {
    let filter = avian::SpatialQueryFilter::default();
    rays.0
        .iter()
        .map(|ray| Some(space.cast_ray(ray.origin, ray.direction, SIDE, true, &filter)?.distance))
        .collect()
}

fn cast_in_rapier(rays: Res<Rays>, context: rapier::ReadRapierContext) -> Distances {
    let context = context.single().expect("one context");
    context.with_query_pipeline(default(), |pipeline| {
        let cast =
            |ray: &Ray3d| pipeline.cast_ray_and_get_normal(ray.origin, *ray.direction, SIDE, true);
        rays.0.iter().map(|ray| Some(cast(ray)?.1.time_of_impact)).collect()
    })
}
