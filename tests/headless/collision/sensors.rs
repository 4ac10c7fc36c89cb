//! A sensor is its whole volume.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

/// How many contacts start and end as a ball flies from `from` to the far side of the origin.
fn count_messages(sim: &mut Sim, from: Vec3, speed: f32) -> [usize; 2] {
    let ball =
        sim.spawn((solid(Sphere::new(0.1), from), LinearVelocity(-from.normalize() * speed)));
    let mut counts = [0; 2];
    for _ in 0..(2.0 * from.length() / speed / DT) as usize + 3 {
        sim.ticks(1);
        counts[0] += sim.world_mut().resource_mut::<Messages<ContactStarted>>().drain().count();
        counts[1] += sim.world_mut().resource_mut::<Messages<ContactEnded>>().drain().count();
    }
    sim.world_mut().despawn(ball);
    counts
}

#[test]
fn a_ball_through_a_closed_mesh_or_along_an_axis_starts_once_and_ends_once() {
    let mut random = Random::new(56);
    for kind in 0..5 {
        let mut sim = Sim::with_meshes();
        sim.insert_resource(Gravity::ZERO);
        let sensor = sim.spawn((Static, Collider, Sensor));
        let mut from_mesh = |mesh: Mesh| {
            let mesh = sim.mesh(mesh);
            sim.insert(sensor, (ShapeFromMesh, mesh));
        };
        match kind {
            0 => from_mesh(Cuboid::from_length(2.0).into()),
            1 => from_mesh(Sphere::new(1.0).mesh().uv(12, 8)),
            2 => sim.insert(sensor, Shape::from(Capsule3d::new(0.5, 2.0))),
            3 => sim.insert(sensor, Shape::from(Cylinder::new(0.5, 2.0))),
            _ => sim.insert(sensor, Shape::from(Cone::new(1.0, 2.0))),
        }
        for way in [Vec3::Y, Vec3::X, random.direction(), random.direction()] {
            for speed in [4.0, 90.0] {
                assert_eq!(
                    count_messages(&mut sim, way * 3.0, speed),
                    [1, 1],
                    "{kind}: {way} {speed}"
                );
            }
        }
    }
}

#[test]
fn an_open_mesh_has_no_inside() {
    let mut sim = Sim::with_meshes();
    sim.insert_resource(Gravity::ZERO);
    let tube = sim.mesh(Cylinder::new(1.0, 2.0).mesh().without_caps());
    sim.spawn((Static, Collider, Sensor, ShapeFromMesh, tube));
    assert_eq!(count_messages(&mut sim, Vec3::Y * 3.0, 4.0), [0, 0]);
    assert_eq!(count_messages(&mut sim, Vec3::X * 3.0, 4.0), [2, 2]);
}
