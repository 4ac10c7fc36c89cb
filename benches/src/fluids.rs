//! What air and water cost, beside the same bodies without them.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::{
    basics::{G, random_vector},
    engines::{Engine, Sim},
    speed::boxes,
    timing::race,
    world::{FRAMES, HEADING, row},
};

pub fn run() {
    println!("{HEADING}");
    let (ground, none) = (Shape::from(InfinitePlane3d::default()), || ());
    let (sea, floor) = ((Fluid::WATER, ground.clone()), (Static, Collider, ground));
    let solid = || (Collider, SleepingDisabled);
    for (count, name) in [(100_000, "100,000"), (100, "100")] {
        let scenes = [scene(Fluid::AIR, count, none), scene((), count, none)];
        compare(&format!("{name} boxes falling through air"), "In a vacuum", scenes);
    }
    let scenes = [scene(sea.clone(), 1000, solid), scene(floor.clone(), 1000, solid)];
    compare("1,000 floating crates", "On a floor", scenes);
    let waves = Waves::new(|point| 0.2 * ops::sin(0.5 * point.x));
    let barrel = || (solid(), Shape::from(Cylinder::new(0.3, 0.9)));
    let scenes = [scene((sea, waves), 1000, barrel), scene(floor, 1000, barrel)];
    compare("1,000 barrels among waves", "On a floor", scenes);
}

fn compare(work: &str, against: &str, [mut ours, mut other]: [Sim; 2]) {
    row(work, against, race(FRAMES, 1, [&mut || ours.tick(), &mut || other.tick()]));
}

/// Wooden boxes of 0.5 to 1.5 m, a second after they were dropped from 1.5 m. Each is given `more`.
fn scene<B: Bundle>(surroundings: impl Bundle, count: usize, more: impl Fn() -> B) -> Sim {
    let (mut sim, mut random) = (Sim::new(Engine::Tumble, G), fastrand::Rng::with_seed(3));
    let world = sim.app.world_mut();
    world.spawn(surroundings);
    for (index, body) in boxes(count).enumerate() {
        let shape = Shape::from(Cuboid::from_size(random_vector(&mut random, 0.5, 1.5)));
        let place = body
            .transform
            .with_translation(vec3((index % 32) as f32, 0.3, (index / 32) as f32) * 5.0);
        world
            .spawn((RigidBody, shape, Density(500.0), place, AngularVelocity(body.spin)))
            .insert(more());
    }
    (0..64).for_each(|_| sim.update());
    sim
}
