//! 100,000 rays, shape casts or overlaps among 10,000 colliders, from one system on one thread.
//!
//! The colliders are boxes, balls, capsules and cylinders, 0.5 to 1.5 m across, turned and placed at random in a cube
//! of 100 m. Each ray starts in that cube and is 100 m long. A cast moves a shape along it, and an overlap
//! puts one at its start. The engines take all of the queries in turn.

use avian3d::prelude as avian;
use bevy::{ecs::system::SystemId, prelude::*};
use bevy_rapier3d::prelude as rapier;
use bevy_tumble as tumble;

use crate::{
    basics::random_vector,
    engines::{ENGINES, Engine, Sim},
    players::{avian_collider, rapier_collider, tumble_shape},
    scenes::Form,
    timing::race,
};

const COLLIDERS: usize = 10_000;
const RAYS: usize = 100_000;
const SIDE: f32 = 100.0;
const ROUNDS: usize = 5;

/// The distance that each ray or cast got, or the number of colliders that each overlap found.
type Distances = Vec<Option<f32>>;

#[derive(Resource)]
struct Rays(Vec<Ray3d>);

/// What is asked along each ray. A shape is 1 m across for a cast and 3 m for an overlap, and is turned by [`TURN`].
#[derive(Clone, Copy)]
enum Question {
    Ray,
    Cast(Form),
    Overlap(Form),
    /// The same, but we also find the depths, which the others never do.
    Depth(Form),
}

const TURN: Quat = Quat::from_xyzw(0.1, 0.3, 0.3, 0.9);

pub fn run() {
    println!(
        "| Query | Colliders | bevy_tumble, ms | Avian, ms | Rapier, ms | Against the faster | That hit | Same as Avian |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let capsule = |size: f32| Form::Capsule { radius: size / 4.0, length: size / 2.0 };
    let questions = [
        ("Ray", Question::Ray),
        ("Cast of a ball", Question::Cast(Form::Ball(0.5))),
        ("Cast of a capsule", Question::Cast(capsule(1.0))),
        ("Cast of a box", Question::Cast(Form::cube(1.0))),
        ("Overlap of a ball", Question::Overlap(Form::Ball(1.5))),
        ("Overlap of a box", Question::Overlap(Form::cube(3.0))),
        ("Overlap of a ball, ours with depths", Question::Depth(Form::Ball(1.5))),
        ("Overlap of a box, ours with depths", Question::Depth(Form::cube(3.0))),
    ];
    for (name, moves) in [("Static", false), ("Moving", true)] {
        let mut casters = ENGINES.map(|engine| caster(engine, moves));
        for (query, question) in questions {
            let [ours, theirs, _] = casters.each_mut().map(|cast| cast(question));
            let [a, b, c] = &mut casters;
            let [tumble, avian, rapier] = race(
                ROUNDS,
                1,
                [&mut || _ = a(question), &mut || _ = b(question), &mut || _ = c(question)],
            );
            let agree = |(ours, theirs): &(&Option<f32>, Option<f32>)| match (ours, theirs) {
                (Some(ours), Some(theirs)) => (ours - theirs).abs() < 0.01,
                _ => *ours == theirs,
            };
            let percent = |count: usize| 100.0 * count as f64 / RAYS as f64;
            println!(
                "| {query} | {name} | {:.0} | {:.0} | {:.0} | {:.2} | {:.0}% | {:.2}% |",
                tumble * 1e3,
                avian * 1e3,
                rapier * 1e3,
                tumble / avian.min(rapier),
                percent(ours.iter().flatten().count()),
                percent(ours.iter().zip(theirs).filter(agree).count()),
            );
        }
    }
}

/// Asks a question along all of the rays, in a scene that has been running for a second.
fn caster(engine: Engine, moves: bool) -> impl FnMut(Question) -> Distances {
    let (mut sim, mut random) = (Sim::new(engine, 0.0), fastrand::Rng::with_seed(16));
    let world = sim.app.world_mut();
    (0..COLLIDERS).for_each(|_| spawn(engine, world, moves, &mut random));
    let mut ray = || {
        let direction = Dir3::new(random_vector(&mut random, -1.0, 1.0)).unwrap_or(Dir3::X);
        Ray3d::new(random_vector(&mut random, 0.0, SIDE), direction)
    };
    world.insert_resource(Rays((0..RAYS).map(|_| ray()).collect()));
    let system: SystemId<In<Question>, Distances> = match engine {
        Engine::Tumble => world.register_system(cast_in_tumble),
        Engine::Avian => world.register_system(cast_in_avian),
        Engine::Rapier => world.register_system(cast_in_rapier),
    };
    for _ in 0..2 {
        (0..32).for_each(|_| sim.update());
        sim.app.world_mut().run_system_with(system, Question::Ray).expect("a plain system");
    }
    move |question| sim.app.world_mut().run_system_with(system, question).expect("a plain system")
}

/// One that `moves` is kinematic, so that it is in the same place in each engine.
fn spawn(engine: Engine, world: &mut World, moves: bool, random: &mut fastrand::Rng) {
    let (size, velocity) = (0.5 + random.f32(), random_vector(random, -2.0, 2.0));
    let rotation = Quat::from_scaled_axis(random_vector(random, -3.0, 3.0));
    let pose =
        Transform::from_translation(random_vector(random, 0.0, SIDE)).with_rotation(rotation);
    let (radius, thin) = (size / 2.0, size / 4.0);
    let form = match random.u8(..4) {
        0 => Form::cube(size),
        1 => Form::Ball(radius),
        2 => Form::Capsule { radius: thin, length: radius },
        _ => Form::Cylinder { radius, height: size },
    };
    let (shape, collider) = (tumble_shape(form), avian_collider(form));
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

fn count(found: usize) -> Option<f32> {
    (found > 0).then_some(found as f32)
}

fn cast_in_tumble(
    In(question): In<Question>,
    rays: Res<Rays>,
    space: tumble::SpatialQuery,
) -> Distances {
    let (filter, rays) = (tumble::SpatialFilter::default(), rays.0.iter());
    let pose = |ray: &Ray3d| Isometry3d::new(ray.origin, TURN);
    match question {
        Question::Ray => {
            rays.map(|&ray| Some(space.cast_ray(ray, SIDE, &filter)?.distance)).collect()
        }
        Question::Cast(form) => {
            let shape = tumble_shape(form);
            rays.map(|ray| {
                Some(space.cast_shape(&shape, pose(ray), ray.direction, SIDE, &filter)?.distance)
            })
            .collect()
        }
        Question::Overlap(form) => {
            let shape = tumble_shape(form);
            rays.map(|ray| count(space.overlapping_bodies(&shape, pose(ray), &filter).len()))
                .collect()
        }
        Question::Depth(form) => {
            let shape = tumble_shape(form);
            rays.map(|ray| count(space.overlaps(&shape, pose(ray), &filter).len())).collect()
        }
    }
}

fn cast_in_avian(
    In(question): In<Question>,
    rays: Res<Rays>,
    space: avian::SpatialQuery,
) -> Distances {
    let (filter, rays) = (avian::SpatialQueryFilter::default(), rays.0.iter());
    match question {
        Question::Ray => rays
            .map(|ray| {
                Some(space.cast_ray(ray.origin, ray.direction, SIDE, true, &filter)?.distance)
            })
            .collect(),
        Question::Cast(form) => {
            let (shape, config) =
                (avian_collider(form), avian::ShapeCastConfig::from_max_distance(SIDE));
            rays.map(|ray| {
                Some(
                    space
                        .cast_shape(&shape, ray.origin, TURN, ray.direction, &config, &filter)?
                        .distance,
                )
            })
            .collect()
        }
        Question::Overlap(form) | Question::Depth(form) => {
            let shape = avian_collider(form);
            rays.map(|ray| {
                count(space.shape_intersections(&shape, ray.origin, TURN, &filter).len())
            })
            .collect()
        }
    }
}

fn cast_in_rapier(
    In(question): In<Question>,
    rays: Res<Rays>,
    context: rapier::ReadRapierContext,
) -> Distances {
    let (context, rays) = (context.single().expect("one context"), rays.0.iter());
    context.with_query_pipeline(default(), |pipeline| match question {
        Question::Ray => {
            let cast = |ray: &Ray3d| {
                pipeline.cast_ray_and_get_normal(ray.origin, *ray.direction, SIDE, true)
            };
            rays.map(|ray| Some(cast(ray)?.1.time_of_impact)).collect()
        }
        Question::Cast(form) => {
            let (shape, options) =
                (rapier_collider(form), rapier::ShapeCastOptions::with_max_time_of_impact(SIDE));
            let cast = |ray: &Ray3d| {
                pipeline.cast_shape(ray.origin, TURN, *ray.direction, &*shape.raw, options)
            };
            rays.map(|ray| Some(cast(ray)?.1.time_of_impact)).collect()
        }
        Question::Overlap(form) | Question::Depth(form) => {
            let shape = rapier_collider(form);
            rays.map(|ray| count(pipeline.intersect_shape(ray.origin, TURN, &*shape.raw).count()))
                .collect()
        }
    })
}
