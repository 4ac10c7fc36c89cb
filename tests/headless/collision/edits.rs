//! Editing one part of something large changes only what is near, and gives what building it afresh would.

use bevy::{mesh::VertexAttributeValues, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

/// Two crates that sleep on level ground at y = 0: one at the origin, and one far from it.
fn sleeping_crates(sim: &mut Sim) -> [Entity; 2] {
    let crates = [0.0, 6.0].map(|x| sim.spawn(cube(0.5, vec3(x, 0.25, 0.0))));
    sim.seconds(1.0);
    assert!(crates.iter().all(|&body| is_asleep(sim, body)));
    sim.world_mut().resource_mut::<Messages<ContactEnded>>().clear();
    crates
}

/// The edit has been made under the first of `crates`, which is to end up at `height`.
#[track_caller]
fn assert_only_the_near_one_wakes(sim: &mut Sim, [near, far]: [Entity; 2], height: f32) {
    let bits = sim.bits(far);
    for _ in 0..192 {
        sim.ticks(1);
        assert!(is_asleep(sim, far) && sim.bits(far) == bits);
        let ended = sim.world().resource::<Messages<ContactEnded>>();
        assert!(ended.iter_current_update_messages().all(|it| !it.bodies.contains(&far)));
    }
    assert!((sim.position(near).y - height).abs() < 0.01, "{}", sim.position(near));
}

fn tile(x: f32, y: f32, z: f32) -> (Shape, Transform) {
    (Shape::default(), Transform::from_xyz(x, y - 0.5, z))
}

#[test]
fn an_edit_of_one_tile_wakes_only_what_is_on_it() {
    let edits: [(fn(&mut Sim, Entity), f32); 5] = [
        (|sim, tile| _ = sim.world_mut().despawn(tile), -1.75),
        (|sim, tile| sim.edit::<Transform>(tile).translation.y -= 0.3, -0.05),
        (|sim, tile| sim.insert(tile, Sensor), -1.75),
        (|sim, tile| sim.insert(tile, Shape::from(Cuboid::new(1.0, 0.5, 1.0))), 0.0),
        (
            |sim, under| {
                let row = sim.get::<ChildOf>(under);
                sim.spawn((tile(0.0, 0.05, 0.0), row));
            },
            0.3,
        ),
    ];
    for (edit, height) in edits {
        let mut sim = Sim::new();
        sim.spawn((ground(), Transform::from_xyz(0.0, -2.0, 0.0)));
        let (level, mut tiles) = (sim.spawn((Static, Collider)), Vec::new());
        for z in [0.0, -1.0, 1.0] {
            let row = sim.spawn((Transform::from_xyz(0.0, 0.0, z), ChildOf(level)));
            tiles.extend((-1..9).map(|x| sim.spawn((tile(x as f32, 0.0, 0.0), ChildOf(row)))));
        }
        let crates = sleeping_crates(&mut sim);
        edit(&mut sim, tiles[1]);
        assert_only_the_near_one_wakes(&mut sim, crates, height);
    }
}

/// Level, but for a flat patch about the origin.
fn terrain(patch: f32) -> Heightfield {
    let height = |at: Vec2| if at.abs().max_element() < 1.5 { patch } else { 0.0 };
    Heightfield::from_fn(Vec2::splat(64.0), UVec2::splat(65), height)
}

#[test]
fn an_edit_of_a_few_heights_or_vertices_wakes_only_what_is_on_them() {
    for (patch, is_mesh) in [(-0.4, false), (0.05, false), (-0.4, true), (0.05, true)] {
        let mut sim = Sim::with_meshes();
        let (handle, level) = (sim.mesh(&terrain(0.0)), sim.spawn((Static, Collider)));
        match is_mesh {
            true => sim.insert(level, (ShapeFromMesh, handle.clone())),
            false => sim.insert(level, Shape::from(terrain(0.0))),
        }
        let crates = sleeping_crates(&mut sim);
        if is_mesh {
            let mut meshes = sim.world_mut().resource_mut::<Assets<Mesh>>();
            *meshes.get_mut(&handle.0).unwrap() = Mesh::from(&terrain(patch));
        } else {
            sim.insert(level, Shape::from(terrain(patch)));
        }
        assert_only_the_near_one_wakes(&mut sim, crates, patch + 0.25);
    }
}

/// Where a crate that is thrown over the origin goes, and what some rays hit.
fn probe(sim: &mut Sim) -> (Vec<u32>, Vec<Option<Vec3>>) {
    let mut random = Random::new(0);
    let body = sim.spawn((cube(1.5, Vec3::Y * 3.0), LinearVelocity(vec3(2.0, -5.0, 1.0))));
    sim.seconds(1.0);
    let rays = (0..200).map(|_| Ray3d::new(random.vector(9.0).with_y(9.0), Dir3::NEG_Y));
    let hits = sim.space(|space| {
        rays.map(|ray| Some(space.cast_ray(ray, 99.0, &SpatialFilter::default())?.point)).collect()
    });
    (sim.bits(body), hits)
}

#[test]
fn a_level_that_is_edited_tile_by_tile_gives_the_bits_of_one_that_is_built_whole() {
    for seed in 0..6 {
        let [edited, whole] = [true, false].map(|ticks_between_edits| {
            let (mut sim, mut random) = (Sim::new(), Random::new(seed));
            let level = sim.spawn((Static, Collider));
            let chunks = [(); 2].map(|()| sim.spawn((Transform::IDENTITY, ChildOf(level))));
            let mut tiles = Vec::new();
            for round in 0..300 {
                let (place, chunk) = (random.vector(4.0), ChildOf(chunks[random.usize(..2)]));
                let (new, old) =
                    (tile(place.x, place.y * 0.1, place.z), random.usize(..tiles.len().max(1)));
                match if round < 20 { 0 } else { random.u8(..8) } {
                    0..3 => tiles.push(sim.spawn((new, chunk))),
                    3 => _ = sim.world_mut().despawn(tiles.swap_remove(old)),
                    4 => sim.insert(tiles[old], new),
                    5 => sim.insert(tiles[old], chunk),
                    6 => sim.insert(tiles[old], Friction(random.f32())),
                    _ => sim.edit::<Transform>(chunk.parent()).translation = place * 0.05,
                }
                sim.ticks(usize::from(ticks_between_edits && round % 3 > 0));
            }
            probe(&mut sim)
        });
        assert!(edited.1.iter().flatten().count() > 20);
        assert_eq!(edited, whole, "seed {seed}");
    }
}

#[test]
fn terrain_that_is_edited_point_by_point_gives_the_bits_of_terrain_that_is_built_whole() {
    for (seed, is_mesh) in [(0, false), (1, false), (2, true), (3, true)] {
        let [edited, whole] = [true, false].map(|ticks_between_edits| {
            let (mut sim, mut random, mut field) =
                (Sim::with_meshes(), Random::new(seed), terrain(0.0));
            let (handle, level) = (sim.mesh(&field), sim.spawn((Static, Collider)));
            for _ in 0..200 {
                let (index, height) =
                    (65 * random.usize(26..39) + random.usize(26..39), random.between(-1.0, 1.0));
                field.heights[index] = height;
                let mut meshes = sim.world_mut().resource_mut::<Assets<Mesh>>();
                if let Some(VertexAttributeValues::Float32x3(positions)) =
                    meshes.get_mut(&handle.0).unwrap().attribute_mut(Mesh::ATTRIBUTE_POSITION)
                {
                    positions[index][1] = height;
                }
                match is_mesh {
                    true => sim.insert(level, (ShapeFromMesh, handle.clone())),
                    false => sim.insert(level, Shape::from(field.clone())),
                }
                sim.ticks(usize::from(ticks_between_edits));
            }
            sim.ticks(2);
            probe(&mut sim)
        });
        assert_eq!(edited, whole, "seed {seed}");
    }
}

#[test]
fn a_large_ship_whose_masses_are_edited_one_by_one_weighs_what_its_parts_add_up_to() {
    let (mut sim, mut random) = (Sim::in_space(), Random::new(3));
    let ship = sim.spawn((RigidBody, Collider));
    let mut parts = Vec::from_iter((0..300).map(|index| {
        let place = random.vector(9.0);
        let part = sim.spawn((Mass(1.0), Transform::from_translation(place), ChildOf(ship)));
        if index % 2 == 0 {
            sim.insert(part, Shape::default());
        }
        (part, place, 1.0)
    }));
    for round in 0..100 {
        let (part, _, mass) = &mut parts[random.usize(..300)];
        *mass = random.magnitude(0.1, 100.0);
        sim.insert(*part, Mass(if round % 10 == 5 { -1.0 } else { *mass }));
        sim.ticks(1);
        assert_eq!(sim.fault(ship).is_some(), round % 10 == 5);
        sim.insert(*part, Mass(*mass));
        sim.ticks(1);
        let total: f32 = parts.iter().map(|part| part.2).sum();
        let center = parts.iter().map(|part| part.1 * part.2).sum::<Vec3>() / total;
        assert_close(sim.mass(ship).mass(), total, 1e-5);
        assert!(sim.mass(ship).center().distance(center) < 1e-4);
    }
    assert_eq!(sim.position(ship), Vec3::ZERO);
    let edited = sim.mass(ship);
    sim.edit::<RigidBody>(ship).set_changed();
    sim.ticks(1);
    assert_eq!(sim.mass(ship), edited);
}
