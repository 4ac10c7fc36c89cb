//! Playing a scene in one island with idle bodies that it never touches. They must change nothing.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::{
    engine::{Tumble, shape_of, surface},
    form::Form,
    scene::{Floor, FloorPieces, Scene},
};

/// A deck is this many times as dense as water, so that no hit moves it measurably.
const DECK_DENSITY: f32 = 1e6;

/// How far below the scene the bystanders are, in body lengths: on a deck, and where bodies may fly anywhere.
const DEPTH_ON_DECK: f32 = 8.0;
const DEPTH_IN_SPACE: f32 = 500.0;

/// A solid floor becomes a weightless dynamic deck, with `count` boxes on a shelf below it. A mesh cannot, so on one,
/// and in space, each body has a slack rope to a row of boxes.
pub fn among_bystanders(scene: &Scene, count: u32) -> Tumble {
    let floor = match scene.floor {
        Some(Floor::HalfSpace) => Some(Floor::Slab { thickness: 2.0 }),
        floor => floor,
    };
    match (Scene { floor, ..scene.clone() }).floor_pieces() {
        Some(FloorPieces::Boxes { size, centers }) => Tumble::with_floor(scene, |world, scene| {
            spawn_deck(world, scene, size, &centers, count)
        }),
        _ => {
            let mut engine = Tumble::new(scene);
            tie_to_row(engine.app.world_mut(), scene, &engine.bodies, count);
            engine
        }
    }
}

fn cuboid(scene: &Scene, size: Vec3, center: Vec3) -> (Shape, Transform) {
    let (shape, _) = shape_of(&Form::Cuboid { half_size: size / 2.0 }, scene.is_planar);
    (shape, Transform::from_translation(center))
}

fn spawn_dynamic(world: &mut World, scene: &Scene, bundle: impl Bundle) -> Entity {
    let mut body = world.spawn((RigidBody, surface(scene), bundle));
    if scene.is_planar {
        body.insert(Planar);
    }
    body.id()
}

fn spawn_deck(world: &mut World, scene: &Scene, size: Vec3, centers: &[Vec3], count: u32) {
    let deck = spawn_dynamic(world, scene, (GravityScale(0.0), Density(1e3 * DECK_DENSITY)));
    for &center in centers {
        world.spawn((cuboid(scene, size, center), ChildOf(deck)));
    }
    let columns = if scene.is_planar { count } else { count.isqrt() };
    let (side, cells) = (scene.length, uvec3(columns, 1, count.div_ceil(columns)).as_vec3());
    let (shelf, center) = (cells * 2.0 * side, Vec3::NEG_Y * DEPTH_ON_DECK * side);
    world.spawn((cuboid(scene, shelf, center), ChildOf(deck)));
    for index in 0..count {
        let cell = uvec3(index % columns, 0, index / columns).as_vec3() - (cells - 1.0) / 2.0;
        let place = center + (cell * 2.0 + Vec3::Y * 1.5) * side;
        spawn_dynamic(world, scene, cuboid(scene, Vec3::splat(side), place));
    }
}

fn tie_to_row(world: &mut World, scene: &Scene, bodies: &[Entity], count: u32) {
    let side = scene.length;
    let row = Vec::from_iter((0..count).map(|index| {
        // They are a hair apart, which is near enough to be one island.
        let place = vec3(1.005 * index as f32, -DEPTH_IN_SPACE, 0.0) * side;
        spawn_dynamic(world, scene, (cuboid(scene, Vec3::splat(side), place), GravityScale(0.0)))
    }));
    for (&entity, _) in bodies.iter().zip(&scene.bodies).filter(|(_, body)| !body.is_static) {
        world.spawn(DistanceJoint::rope(row[0], entity, 4.0 * DEPTH_IN_SPACE * side));
    }
}
