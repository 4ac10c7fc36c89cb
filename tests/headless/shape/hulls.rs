//! Bodies that collide as the hulls of awkward meshes.

use core::f32::consts::TAU;

use bevy::{asset::RenderAssetUsages, mesh::PrimitiveTopology, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::*, solids::*, *};

fn soup(corners: Vec<Vec3>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
}

/// For up to ten seconds.
fn wait_for_sleep(sim: &mut Sim, body: Entity) {
    for _ in 0..10 {
        sim.seconds(if is_asleep(sim, body) { 0.0 } else { 1.0 });
    }
    assert_eq!(sim.fault(body), None);
}

/// Drops a body with the hull of `corners`, and returns the y of its lowest corner and whether it sleeps.
fn drop_hull(corners: &[Vec3], pose: Transform) -> (f32, bool) {
    let mut sim = Sim::with_meshes();
    sim.spawn(slab());
    let mesh = sim.mesh(soup(corners.to_vec()));
    let body = sim.spawn((RigidBody, Collider, ShapeFromMesh, mesh, pose));
    wait_for_sleep(&mut sim, body);
    let pose = sim.get::<Transform>(body);
    let lowest = corners.iter().map(|&corner| (pose * corner).y).fold(f32::INFINITY, f32::min);
    (lowest, is_asleep(&sim, body))
}

#[test]
fn a_flat_quad_keeps_its_corners_whatever_rotation_is_baked_into_it() {
    let mut random = Random::new(55);
    for _ in 0..80 {
        let baked = random.rotation();
        let [a, b, c, d] = [(1.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (-1.0, 1.0)]
            .map(|(x, z)| baked * vec3(0.5 * x, 0.0, 0.3 * z));
        let pose = Transform::from_xyz(0.0, 0.3, 0.0)
            .with_rotation(Quat::from_scaled_axis(random.vector(0.3)) * baked.inverse());
        let (lowest, is_asleep) = drop_hull(&[a, b, c, a, c, d], pose);
        assert!(lowest.abs() < 0.001 && is_asleep, "{lowest} with {baked}");
    }
}

#[test]
fn a_hull_that_was_modelled_far_from_its_origin_comes_to_rest_on_a_slab() {
    let mut random = Random::new(57);
    for round in 0..24 {
        // A plate with many sides, or a few lumps of any shape.
        let plate = (0..48).map(|it| {
            (Vec2::from_angle(TAU * (it / 2) as f32 / 24.0) * 0.35).extend(0.07 * (it % 2) as f32)
        });
        let points = if round % 2 == 0 {
            Vec::from_iter(plate)
        } else {
            Vec::from_iter((0..24).map(|_| random.vector(0.4)))
        };
        let (offset, rotation) = (random.direction() * 2.0, random.rotation());
        let triangles = points.windows(3).flatten().map(|point| point + offset);
        let pose =
            Transform::from_translation(Vec3::Y * 1.2 - rotation * offset).with_rotation(rotation);
        let (lowest, is_asleep) = drop_hull(&Vec::from_iter(triangles), pose);
        assert!(lowest.abs() < 0.002 && is_asleep, "{lowest} in round {round}");
    }
}

/// The corners of a lump whose base is at y = 0, and is not quite flat or has many sides.
fn lump(random: &mut Random) -> Vec<Vec3> {
    let unevenness = if random.bool() { random.magnitude(1e-5, 3e-3) } else { 0.0 };
    let (sides, half_size) = (random.usize(4..13), vec2(0.5, random.between(0.2, 0.5)));
    let mut corners = Vec::from_iter((0..sides).map(|side| {
        let angle = TAU * (side as f32 + random.between(0.0, 0.6)) / sides as f32;
        let at = Vec2::from_angle(angle) * half_size;
        vec3(at.x, unevenness * random.f32(), at.y)
    }));
    // The middle of an edge, as a modeller's loop cut leaves it.
    let middle = corners[0].midpoint(corners[1]);
    corners.push(middle + random.vector(unevenness));
    corners.extend([(); 3].map(|()| random.vector(0.2) + Vec3::Y * 0.4));
    corners
}

/// The four points of a manifold have to hold the body up wherever its weight is.
#[test]
fn a_hull_sleeps_on_an_uneven_or_many_sided_base_wherever_its_weight_is() {
    let stays_awake = |&round: &u64| {
        let (mut sim, mut random) = (Sim::with_meshes(), Random::new(round));
        let pedestal = box_faces(vec3(-0.6, -0.3, -0.6), vec3(0.6, 0.0, 0.6));
        match round % 4 {
            0 => _ = sim.spawn(ground()),
            1 => _ = sim.spawn(wall(vec3(-0.6, -0.3, -0.6), vec3(0.6, 0.0, 0.6))),
            2 => _ = spawn_level(&mut sim, &pedestal),
            _ => {
                let mesh = sim.mesh(mesh_of(&pedestal));
                sim.spawn((RigidBody, Collider, ShapeFromMesh, mesh));
                sim.spawn(wall(vec3(-9.0, -1.0, -9.0), vec3(9.0, -0.3, 9.0)));
            }
        }
        let corners = lump(&mut random);
        let mesh = sim.mesh(soup(Vec::from_iter(corners.windows(3).flatten().copied())));
        let pose = Transform::from_xyz(0.0, 0.02, 0.0).with_rotation(
            Quat::from_rotation_y(random.between(0.0, TAU))
                * Quat::from_scaled_axis(random.vector(0.02)),
        );
        let toward = corners[random.usize(..3)].lerp(corners[random.usize(1..4)], random.f32());
        let center = toward * random.between(0.0, 0.9) + Vec3::Y * 0.1;
        let weight = Shape::from(MassProperties::new(0.1, center, Mat3::IDENTITY * 0.005));
        let parts = children![(ShapeFromMesh, mesh, Mass(0.0)), weight];
        let body = sim.spawn((RigidBody, Collider, parts, pose));
        wait_for_sleep(&mut sim, body);
        !is_asleep(&sim, body)
    };
    assert_eq!(Vec::from_iter((0..200).filter(stays_awake)), [0; 0]);
}
