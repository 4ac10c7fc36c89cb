//! The edges of meshes, and ground that is round.

use bevy::{math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::*, solids::*, *};

#[test]
fn a_body_slides_off_the_edge_of_a_mesh_and_flies_on() {
    let mut random = Random::new(3);
    for round in 0..36 {
        let mut sim = Sim::with_meshes();
        let table = sim.mesh(Cuboid::new(6.0, random.between(0.3, 2.0), 6.0));
        let table = sim.spawn((Static, Collider, ShapeFromMesh, table, Friction(0.0)));
        sim.ticks(1);
        let down = Ray3d::new(Vec3::Y * 5.0, Dir3::NEG_Y);
        let top = sim.space(|space| space.cast_ray(down, 9.0, &SpatialFilter::default())).unwrap();
        assert_eq!(top.part, table);
        let shape: Shape = match round % 3 {
            0 => Cuboid::from_length(0.5).into(),
            1 => Cylinder::new(0.25, 0.5).into(),
            _ => Sphere::new(0.25).into(),
        };
        let body =
            sim.spawn(solid(shape, top.point + Vec3::Y * 0.25 + random.vector(0.5).with_y(0.0)));
        sim.edit::<Transform>(body).rotate_y(if round < 12 {
            0.0
        } else {
            random.between(0.0, 1.5)
        });
        sim.seconds(0.25);
        let heading = if round < 12 { 0.0 } else { random.between(0.0, 6.0) };
        let velocity = Quat::from_rotation_y(heading) * Vec3::X * 8.0;
        sim.insert(body, LinearVelocity(velocity));
        sim.seconds(0.8);
        // It tips for the 30 ms in which its middle is past the edge and its back is not.
        assert!(sim.position(body).y < top.point.y, "round {round}");
        assert_near(sim.velocity(body).with_y(0.0), velocity, 2e-3);
        assert!(sim.spin(body).length() < 0.8, "round {round} spins at {}", sim.spin(body));
    }
}

#[test]
fn a_cube_slides_over_tiles_that_are_each_a_closed_mesh() {
    let mut random = Random::new(4);
    for is_one_mesh in [false, true, false, true] {
        let mut sim = Sim::with_meshes();
        let tiles = (0..36).map(|it| vec3((it % 12 - 1) as f32, -1.0, (it / 12 - 1) as f32));
        let tiles = Vec::from_iter(tiles.map(|corner| box_faces(corner, corner + 1.0)));
        for faces in if is_one_mesh { vec![tiles.concat()] } else { tiles } {
            spawn_level(&mut sim, &faces);
        }
        let body = sim.spawn((cube(0.5, vec3(0.0, 0.25, random.f32())), Friction(0.0)));
        sim.edit::<Transform>(body).rotate_y(if is_one_mesh { random.f32() } else { 0.0 });
        sim.seconds(0.25);
        let speed = random.between(1.0, 9.0);
        sim.insert(body, LinearVelocity(Vec3::X * speed));
        sim.seconds(9.0 / speed);
        assert_near(sim.velocity(body), Vec3::X * speed, 2e-3);
        assert!(sim.spin(body).length() < 0.01, "{} at {speed}", sim.spin(body));
    }
}

#[test]
fn a_flat_base_comes_to_rest_on_round_ground_of_any_radius() {
    let mut random = Random::new(5);
    for radius in [10.0, 30.0, 100.0, 1e3, 1e4, 6e5] {
        for kind in 0..4 {
            let mut sim = Sim::new();
            let place = Transform::from_xyz(0.0, -radius, 0.0);
            sim.spawn(match kind {
                0 | 1 => fixture(Sphere::new(radius), place),
                2 => fixture(
                    Capsule3d::new(radius, 9.0),
                    place.with_rotation(Quat::from_rotation_x(core::f32::consts::FRAC_PI_2)),
                ),
                _ => fixture(Circle::new(radius), place),
            });
            let body = match kind {
                1 => sim.spawn(solid(Cylinder::new(0.5, 1.0), Vec3::Y * 0.6)),
                3 => sim.spawn((solid(Rectangle::from_length(1.0), Vec3::Y * 0.6), Planar)),
                _ => sim.spawn(cube(1.0, Vec3::Y * 0.6)),
            };
            let axis = if kind < 2 { random.direction().with_y(0.0).normalize() } else { Vec3::Z };
            sim.edit::<Transform>(body).rotation = Quat::from_axis_angle(axis, 0.05);
            sim.seconds(6.0);
            assert!(is_asleep(&sim, body), "kind {kind} on {radius} rocks at {}", sim.spin(body));
            let height = (sim.position(body).as_dvec3() + DVec3::Y * f64::from(radius)).length()
                - f64::from(radius);
            assert!((height - 0.5).abs() < 0.005, "kind {kind} on {radius} is at {height}");
        }
    }
}
