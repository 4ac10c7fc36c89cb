//! Bodies that collide as the hulls of awkward meshes.

use core::f32::consts::TAU;

use bevy::{asset::RenderAssetUsages, mesh::PrimitiveTopology};

use super::*;
use crate::support::random::Random;

fn soup(corners: Vec<Vec3>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
}

/// Drops a body with the hull of `corners`, and returns the y of its lowest corner and whether it sleeps.
fn drop_hull(corners: &[Vec3], pose: Transform) -> (f32, bool) {
    let mut sim = Sim::with_meshes();
    sim.spawn(slab());
    let mesh = sim.mesh(soup(corners.to_vec()));
    let body = sim.spawn((RigidBody, Collider, ShapeFromMesh, mesh, pose));
    for _ in 0..10 {
        sim.seconds(if is_asleep(&sim, body) { 0.0 } else { 1.0 });
    }
    assert_eq!(sim.fault(body), None);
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
