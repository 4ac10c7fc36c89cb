//! Fast bodies hit what is in their way, where it is, and nothing else.

use core::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::floors::sheet;
use crate::support::{random::Random, solids::*, *};

fn smooth() -> (Friction, Restitution) {
    (Friction(0.0), Restitution(1.0))
}

#[test]
fn a_ball_that_clears_an_edge_is_left_alone_at_any_speed_and_timing() {
    let mut random = Random::new(51);
    for round in 0..40 {
        let mut sim = Sim::in_space();
        // The cube stands on an edge, so that there is no face to slide along.
        let turned = Transform::from_rotation(Quat::from_rotation_z(PI / 4.0 * (round % 2) as f32));
        sim.spawn((Static, Collider, Shape::default(), turned));
        let top = if round % 2 == 0 { 0.5 } else { 0.5_f32.sqrt() };
        let velocity = Vec3::X * if round < 16 { 5.0 } else { random.magnitude(0.5, 200.0) };
        let at = vec3(-1.0 - random.f32() * velocity.x * DT, top + 0.11 + 0.004, 0.1);
        let ball = sim.spawn((solid(Sphere::new(0.11), at), LinearVelocity(velocity)));
        while sim.position(ball).x < 1.0 && sim.velocity(ball) == velocity {
            sim.ticks(1);
            assert_eq!(sim.world().resource::<Contacts>().iter().count(), 0);
        }
        assert_eq!(sim.velocity(ball), velocity, "from {at}");
    }
}

#[test]
fn a_spinning_coin_just_above_the_floor_is_left_alone() {
    for (rate, tilt) in [(300.0, 0.2), (60.0, 0.2), (2000.0, 0.05), (700.0, 1.0)] {
        let mut sim = Sim::in_space();
        sim.spawn(slab());
        let (rotation, lowest) =
            (Quat::from_rotation_z(tilt), 0.03 * tilt.sin() + 0.004 * tilt.cos());
        let coins = [(0.0, 0.014), (1.0, lowest + 0.014), (2.0, lowest + 0.001)];
        for (x, height) in coins.into_iter().filter(|&(_, height)| height > lowest) {
            let spin = AngularVelocity(rotation * Vec3::Y * rate);
            let coin = sim.spawn((solid(Cylinder::new(0.03, 0.008), vec3(x, height, 0.0)), spin));
            sim.edit::<Transform>(coin).rotation = rotation;
            sim.seconds(0.5);
            assert_eq!(sim.velocity(coin), Vec3::ZERO, "{rate} rad/s at {height}");
        }
    }
}

#[test]
fn small_cubes_that_cross_or_fly_at_a_post_hit_at_any_timing() {
    for (speed, timing) in
        [10.0, 40.0, 300.0].into_iter().flat_map(|it| (0..16).map(move |n| (it, n)))
    {
        let distance = 0.5 + speed * DT * timing as f32 / 16.0;
        let mut sim = Sim::in_space();
        let crossing = [Vec3::X, Vec3::Z]
            .map(|way| sim.spawn((cube(0.1, -way * distance), LinearVelocity(way * speed))));
        let post = Shape::from(Cuboid::new(0.1, 2.0, 0.1));
        sim.spawn((Static, Collider, post, Transform::from_xyz(0.0, 10.0, 0.0)));
        let yawed =
            sim.spawn((cube(0.1, vec3(-distance, 10.0, 0.0)), LinearVelocity(Vec3::X * speed)));
        sim.edit::<Transform>(yawed).rotate_y(0.5);
        sim.ticks(8);
        for body in [crossing[0], yawed] {
            let change = sim.velocity(body).distance(Vec3::X * speed);
            assert!(change > 0.2 * speed, "{change} at {speed} from {distance}");
        }
    }
}

#[test]
fn a_ball_leaves_a_swung_bat_along_its_normal() {
    for (rate, timing) in [20.0, 60.0].into_iter().flat_map(|it| (0..16).map(move |n| (it, n))) {
        let mut sim = Sim::in_space();
        let start = Transform::from_rotation(Quat::from_rotation_z(
            -0.3 - rate * DT * timing as f32 / 16.0,
        ));
        let bat = sim.spawn((Kinematic, Collider, start, AngularVelocity(Vec3::Z * rate)));
        let blade = Shape::from(Cuboid::new(2.0, 0.06, 0.1));
        sim.spawn((blade, Transform::from_xyz(1.0, 0.0, 0.0), ChildOf(bat)));
        // The bat's face meets it as the bat passes through the X axis.
        let ball = sim.spawn((solid(Sphere::new(0.05), vec3(1.5, 0.08, 0.0)), smooth()));
        sim.ticks(4);
        assert_near(sim.velocity(ball), Vec3::Y * 2.0 * rate * 1.5, 0.02);
    }
}

#[test]
fn a_ball_stays_in_a_turning_drum() {
    for (rate, sides) in [(12.0, 32), (12.0, 6), (40.0, 12)] {
        let mut sim = Sim::with_meshes();
        let wall =
            |it: Vec2| Vec2::from_angle(TAU * it.x / sides as f32).extend(it.y * 40.0 - 20.0);
        let mesh = sim.mesh(sheet(uvec2(sides, 1), wall));
        sim.spawn((Kinematic, Collider, ShapeFromMesh, mesh, AngularVelocity(Vec3::Z * rate)));
        let ball = sim.spawn(solid(Sphere::new(0.05), vec3(0.1, -0.5, 0.0)));
        for _ in 0..384 {
            sim.ticks(1);
            let at = sim.position(ball);
            assert!(at.xy().length() < 0.96, "{at} in {sides} sides at {rate} rad/s");
        }
    }
}

#[test]
fn a_smooth_ball_in_a_half_pipe_loses_only_what_its_corners_take() {
    for facets in [32, 128] {
        let mut sim = Sim::with_meshes();
        let step = PI / facets as f32;
        let place = |it: Vec2| (Vec2::Y - Vec2::from_angle(step * it.x)).extend(it.y - 0.5) * 3.0;
        let pipe = sim.mesh(sheet(uvec2(facets, 1), place));
        sim.spawn((Static, Collider, ShapeFromMesh, pipe));
        let ball = sim.spawn((solid(Sphere::new(0.1), vec3(-2.899, 3.0, 0.13)), Friction(0.0)));
        let mut highest = 0.0_f32;
        for _ in 0..160 {
            sim.ticks(1);
            let at = sim.position(ball);
            highest = if at.x > 0.0 { highest.max(at.y) } else { highest };
        }
        // Each corner takes sin² of its angle from the kinetic energy. This is that energy, as a height.
        let mut top = 3.0;
        for corner in 1..facets {
            top -= (top - (3.0 - 2.9 * (step * corner as f32).sin())).max(0.0) * step.sin().powi(2);
        }
        assert!((highest - top).abs() < 0.03, "{highest} for {top} with {facets} facets");
    }
}

#[test]
fn a_smooth_body_keeps_its_speed_round_the_inside_of_a_ring() {
    for (speed, is_planar) in [(3000.0, true), (200.0, true), (3000.0, false)] {
        let mut sim = Sim::in_space();
        let motion = (LinearVelocity(Vec3::X * speed), Friction(0.0));
        let (ring, at) = (Annulus::new(250.0, 270.0), Vec3::NEG_Y * 238.0);
        let ball = if is_planar {
            sim.spawn((Static, Collider, Shape::from(ring)));
            sim.spawn((solid(Circle::new(12.0), at), Planar, motion))
        } else {
            let upright = Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2));
            sim.spawn((Static, Collider, Shape::from(Extrusion::new(ring, 60.0))));
            sim.spawn((Static, Collider, Shape::from(Torus::new(300.0, 320.0)), upright));
            sim.spawn((solid(Sphere::new(12.0), at), motion))
        };
        for _ in 0..(TAU * 238.0 / speed / DT) as usize {
            sim.ticks(1);
            assert_close(sim.position(ball).length(), 238.0, 1e-3);
        }
        assert_close(sim.velocity(ball).length(), speed, 0.005);
    }
}

/// A grain falls several of its own thicknesses in a tick, so it can topple from rest within one.
#[test]
fn a_grain_that_topples_from_rest_stays_on_the_floor() {
    let mut random = Random::new(58);
    for _ in 0..20 {
        let mut sim = Sim::new();
        sim.spawn(ground());
        let half_size = vec3(1.0, random.between(8.0, 20.0), 1.0) * random.magnitude(1e-4, 4e-4);
        let extent = |rotation: Quat| (half_size * (rotation.inverse() * Vec3::Y)).length();
        let rotation = Quat::from_rotation_z(random.between(0.3, 1.3));
        let pose =
            Transform { translation: Vec3::Y * extent(rotation), rotation, scale: half_size };
        let grain = sim.spawn((RigidBody, Collider, Shape::from(Sphere::new(1.0)), pose));
        for _ in 0..32 {
            sim.ticks(1);
            let depth = extent(sim.rotation(grain)) - sim.position(grain).y;
            assert!(depth < 0.25 * 2.0 * half_size.x, "{half_size} is {depth} deep");
        }
    }
}
