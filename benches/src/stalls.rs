//! The worst tick of bevy_tumble while it builds something awkward, at two sizes.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_tumble::prelude::*;

use crate::{
    basics::G,
    engines::{Engine, Sim},
    timing::seconds,
};

pub fn run() {
    println!("| Work | Worst tick, ms | With ten times as many | Ratio |\n|---|---|---|---|");
    let rows: [(&str, fn(&mut World, u32), u32, usize); 3] = [
        ("A static strip of 20,000 triangles, one quad wide", spawn_strip, 20_000, 2),
        ("The hull of 43,000 triangles with no indices", spawn_hull, 43_000, 2),
        ("1,000 boxes spawned at one point, for 2 s", spawn_pile_up, 1000, 128),
    ];
    for (work, spawn, count, ticks) in rows {
        let [few, many] = [count, 10 * count].map(|count| {
            let mut sim = Sim::new(Engine::Tumble, G);
            sim.spawn_floor(Transform::from_xyz(0.0, -1.0, 0.0));
            spawn(sim.app.world_mut(), count);
            (0..ticks).map(|_| seconds(|| sim.update())).fold(0.0, f64::max) * 1e3
        });
        println!("| {work} | {few:.0} | {many:.0} | {:.1} |", many / few);
    }
}

fn add_mesh(world: &mut World, mesh: Mesh) -> Mesh3d {
    Mesh3d(world.get_resource_or_init::<Assets<Mesh>>().add(mesh))
}

fn spawn_strip(world: &mut World, triangles: u32) {
    let corners = (0..triangles + 2).map(|index| vec3((index / 2) as f32, 1.0, (index % 2) as f32));
    let quad = |quad: u32| [0, 1, 3, 0, 3, 2].map(|corner| 2 * quad + corner);
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(corners))
        .with_inserted_indices(Indices::U32((0..triangles / 2).flat_map(quad).collect()));
    let mesh = add_mesh(world, mesh);
    world.spawn((Static, Collider, ShapeFromMesh, mesh));
}

fn spawn_hull(world: &mut World, triangles: u32) {
    let side = (triangles / 2).isqrt();
    let mesh = add_mesh(world, Sphere::new(1.0).mesh().uv(side, side).with_duplicated_vertices());
    world.spawn((RigidBody, Collider, ShapeFromMesh, mesh, Transform::from_xyz(0.0, 5.0, 0.0)));
}

fn spawn_pile_up(world: &mut World, count: u32) {
    let cube = (
        RigidBody,
        Collider,
        Shape::from(Cuboid::from_length(1.0)),
        Transform::from_xyz(0.0, 2.0, 0.0),
    );
    world.spawn_batch((0..count).map(move |_| cube.clone()));
}
