//! What one small edit costs in something large, and what a shared velocity costs.
//!
//! Each figure is the median tick. A tick with an edit and one with none take turns in the same app.

use std::hint::black_box;

use bevy::{mesh::VertexAttributeValues, prelude::*};
use bevy_tumble::prelude::*;

use crate::{
    basics::G,
    engines::{Engine, Sim},
    players::add_mesh,
    scenes::ground::grid,
    timing::{median, race, seconds},
};

const EDITS: usize = 21;

/// Crates that sleep on the ground, all far from the edits.
const SLEEPERS: usize = 100;

pub fn run() {
    println!("| Edit | ms | Against | Against, ms | Ratio | Far sleepers woken, of {SLEEPERS} |");
    println!("|---|---|---|---|---|---|");
    tiles();
    ship();
    heightfield();
    mesh();
    debris();
}

fn row(work: &str, against: &str, [time, other]: [f64; 2], woken: Option<usize>) {
    let woken = woken.map_or(String::new(), |count| count.to_string());
    let (time, other) = (time * 1e3, other * 1e3);
    println!("| {work} | {time:.2} | {against} | {other:.2} | {:.1} | {woken} |", time / other);
}

/// The median tick with an edit and with none, and the most crates that an edit woke.
fn time_edits(sim: &mut Sim, mut edit: impl FnMut(&mut World, usize)) -> ([f64; 2], usize) {
    let (mut edited, mut idle, mut woken) = (Vec::new(), Vec::new(), 0);
    for round in 0..EDITS {
        let before = sleepers(sim);
        edit(sim.app.world_mut(), round);
        edited.push(seconds(|| sim.tick()));
        woken = woken.max(before.saturating_sub(sleepers(sim)));
        sim.update();
        idle.push(seconds(|| sim.tick()));
    }
    ([median(edited), median(idle)], woken)
}

fn sleepers(sim: &mut Sim) -> usize {
    let world = sim.app.world_mut();
    world.query::<&Sleeping>().iter(world).count()
}

/// Lets crates fall asleep on level ground at y = 0, within 20 m of the origin.
fn settle_crates(sim: &mut Sim) {
    for index in 0..SLEEPERS {
        let place = Transform::from_xyz((index % 10) as f32 * 2.0, 0.25, (index / 10) as f32 * 2.0);
        let shape = Shape::from(Cuboid::from_length(0.5));
        sim.app.world_mut().spawn((RigidBody, Collider, shape, place));
    }
    (0..128).for_each(|_| sim.update());
    assert_eq!(sleepers(sim), SLEEPERS);
}

fn tiles() {
    let mut sim = Sim::new(Engine::Tumble, G);
    let world = sim.app.world_mut();
    let level = world.spawn((Static, Collider, Transform::IDENTITY)).id();
    let tile = |index: usize| {
        let place = Transform::from_xyz((index % 400) as f32, -0.5, (index / 400) as f32);
        (Shape::from(Cuboid::from_length(1.0)), place, ChildOf(level))
    };
    let tiles = Vec::from_iter(world.spawn_batch((0..100_000).map(tile)));
    settle_crates(&mut sim);
    let mut time = |work: &str, edit: &dyn Fn(&mut World, usize)| {
        let (times, woken) = time_edits(&mut sim, edit);
        let work = format!("{work} one of 100,000 tiles under one `Static`");
        row(&work, "An idle tick", times, Some(woken));
    };
    time("Removing", &|world, round| _ = world.despawn(tiles[50_000 + 997 * round]));
    time("Moving", &|world, round| {
        world.get_mut::<Transform>(tiles[40_000 + 7 * round]).expect("a tile").translation.y -= 0.1;
    });
    time("Adding", &|world, round| _ = world.spawn(tile(100_000 + round)));
}

fn ship() {
    let mut sim = Sim::new(Engine::Tumble, 0.0);
    let world = sim.app.world_mut();
    let ship = world.spawn((RigidBody, Collider, AngularVelocity(Vec3::splat(0.01)))).id();
    let part = |index: u32| {
        let place = uvec3(index % 10, index / 10 % 10, index / 100).as_vec3();
        let shape = Shape::from(Cuboid::from_length(1.0));
        (shape, Mass(100.0), Transform::from_translation(place), ChildOf(ship))
    };
    let parts = Vec::from_iter(world.spawn_batch((0..5000).map(part)));
    (0..8).for_each(|_| sim.update());
    let (times, _) = time_edits(&mut sim, |world, round| {
        world.get_mut::<Mass>(parts[199 * round]).expect("a part").0 -= 1.0;
    });
    row("Changing one `Mass` in a ship of 5,000 parts", "An idle tick", times, None);
}

/// The median time to copy `data`, which is one pass over it.
fn copying<T: Clone>(data: &[T]) -> f64 {
    race(EDITS, 1, [&mut || _ = black_box(data.to_vec())])[0]
}

fn heightfield() {
    let mut sim = Sim::new(Engine::Tumble, G);
    let mut field = Heightfield::from_fn(Vec2::splat(2048.0), UVec2::splat(2049), |_| 0.0);
    let ground = sim.app.world_mut().spawn((Static, Collider, Shape::from(field.clone()))).id();
    settle_crates(&mut sim);
    let ([time, _], woken) = time_edits(&mut sim, |world, round| {
        field.heights[100_000 + 7 * round] = 0.5;
        world.entity_mut(ground).insert(Shape::from(field.clone()));
    });
    let times = [time, copying(&field.heights)];
    row("Changing one height of 2,049²", "Copying the heights", times, Some(woken));
}

fn mesh() {
    let mut sim = Sim::new(Engine::Tumble, G);
    let triangles = grid(707, 1.0, |_| 0.0);
    let copy = copying(&triangles.corners) + copying(&triangles.indices);
    let mesh = add_mesh(sim.app.world_mut(), triangles);
    sim.app.world_mut().spawn((Static, Collider, ShapeFromMesh, mesh.clone()));
    settle_crates(&mut sim);
    let ([time, _], woken) = time_edits(&mut sim, |world, round| {
        let mut meshes = world.resource_mut::<Assets<Mesh>>();
        let mut asset = meshes.get_mut(&mesh.0).expect("a mesh");
        if let Some(VertexAttributeValues::Float32x3(corners)) =
            asset.attribute_mut(Mesh::ATTRIBUTE_POSITION)
        {
            corners[10_000 + 7 * round][1] = 0.5;
        }
        drop(asset);
        world.write_message(AssetEvent::Modified { id: mesh.id() });
    });
    let against = "Copying its vertices and indices";
    row("Changing one vertex of a million triangles", against, [time, copy], Some(woken));
}

/// Tumbling boxes 3 m apart. At 7.8 km/s each passes the whole cloud in a tick.
fn debris() {
    let [mut orbiting, mut resting] = [7800.0, 0.0].map(|speed| {
        let mut sim = Sim::new(Engine::Tumble, 0.0);
        for index in 0..200_u32 {
            let place = uvec3(index / 25, index / 5 % 5, index % 5).as_vec3() * 3.0;
            let velocity = vec3(0.8, 0.36, 0.48) * speed;
            let motion = (LinearVelocity(velocity), AngularVelocity(vec3(0.3, 0.5, 0.1)));
            let shape = Shape::from(Cuboid::new(0.5, 0.8, 1.0));
            let pose = Transform::from_translation(place);
            sim.app.world_mut().spawn((RigidBody, Collider, shape, motion, pose));
        }
        (0..8).for_each(|_| sim.update());
        sim
    });
    let times = race(192, 1, [&mut || orbiting.tick(), &mut || resting.tick()]);
    row("200 pieces of debris that share 7.8 km/s", "With no speed", times, None);
}
