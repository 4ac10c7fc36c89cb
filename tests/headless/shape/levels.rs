//! Lines, arcs and heightfields, and levels with a bad part.

use core::f32::consts::{FRAC_PI_2, PI};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{integrals::faces, random::Random, scenery::*, solids::*, *};

fn disc(radius: f32, at: Vec2) -> impl Bundle {
    (solid(Circle::new(radius), at.extend(0.0)), Planar)
}

#[test]
fn a_line_of_any_number_of_segments_is_a_flat_floor() {
    let corners = |count: u8| {
        (0..=count).map(move |index| vec2(f32::from(index) * 40.0 / f32::from(count) - 5.0, 0.0))
    };
    let segment = Segment2d::new(vec2(-5.0, 0.0), vec2(35.0, 0.0));
    for floor in [
        Shape::from(segment),
        Polyline2d::new(corners(3)).into(),
        Polyline2d::new(corners(200)).into(),
    ] {
        let mut sim = Sim::new();
        sim.spawn(fixture(floor, default()));
        let wheel = sim.spawn((disc(0.2, vec2(10.0, 0.2)), LinearVelocity(Vec3::X * 6.0)));
        let sled = sim.spawn((
            solid(Rectangle::new(1.0, 0.4), Vec3::Y * 0.2),
            Planar,
            LinearVelocity(Vec3::X * 6.0),
        ));
        let bullet = sim.spawn((disc(0.02, vec2(-3.0, 5.0)), LinearVelocity(Vec3::Y * -300.0)));
        sim.seconds(2.0);
        assert_near(sim.velocity(wheel), Vec3::X * 4.0, 2e-3);
        assert_near(sim.position(sled), vec3(36.0 / G, 0.2, 0.0), 5e-3);
        assert_close(sim.position(bullet).y, 0.02, 0.02);
    }
}

#[test]
fn a_disc_swings_in_an_arc_with_the_period_of_a_true_circle() {
    let mut sim = Sim::new();
    sim.spawn(fixture(
        Arc2d::new(2.0, FRAC_PI_2),
        Transform::from_rotation(Quat::from_rotation_z(PI)),
    ));
    let start = Vec2::from_angle(0.2).rotate(Vec2::NEG_Y) * 1.8;
    let body = sim.spawn((disc(0.2, start), SleepingDisabled));
    let period = 2.0 * PI * (1.5 * 1.8 / G).sqrt() * (1.0 + 0.04 / 16.0);
    sim.seconds(3.0 * period);
    assert_close(sim.position(body).x, start.x, 0.01);
    sim.seconds(period / 4.0);
    assert!(sim.position(body).x.abs() < 0.03 * start.x, "{}", sim.position(body));
}

#[test]
fn a_fast_ball_goes_round_an_arc_and_keeps_its_speed() {
    for speed in [2.0, 10.0, 40.0] {
        let mut sim = Sim::in_space();
        sim.spawn((fixture(Arc2d::new(1.0, FRAC_PI_2), default()), Friction(0.0)));
        let ball = sim.spawn((disc(0.05, vec2(0.9501, -0.3)), LinearVelocity(Vec3::Y * speed)));
        sim.seconds(6.0 / speed);
        assert_near(sim.velocity(ball), Vec3::Y * -speed, 0.05);
    }
}

#[test]
fn a_heightfield_collides_as_its_mesh_does() {
    let hills = Heightfield::from_fn(Vec2::splat(30.0), uvec2(31, 41), |at| {
        0.2 * at.x + 0.1 * ops::sin(at.y)
    });
    let ends = [false, true].map(|is_mesh| {
        let (mut sim, mut random) = (Sim::with_meshes(), Random::new(2));
        _ = if is_mesh {
            spawn_level(&mut sim, &faces(&hills))
        } else {
            sim.spawn(fixture(hills.clone(), default()))
        };
        let bodies = [-9.0, -5.0, -1.0, 3.0, 7.0, 11.0].map(|z| {
            let (x, is_round) = (random.between(-3.0, 9.0), random.bool());
            let shape = if is_round {
                Shape::from(Sphere::new(0.3))
            } else {
                Cuboid::new(0.9, 0.3, 0.7).into()
            };
            sim.spawn(solid(shape, vec3(x, 0.2 * x + 0.5, z)))
        });
        sim.seconds(2.0);
        bodies.map(|body| sim.position(body))
    });
    for (on_field, on_mesh) in ends[0].into_iter().zip(ends[1]) {
        assert!(on_field.distance(on_mesh) < 0.03, "{on_field} is not {on_mesh}");
        assert!((0.05..0.45).contains(&(on_field.y - 0.2 * on_field.x)), "{on_field}");
    }
}

#[test]
fn a_ball_rolls_down_a_sloping_heightfield_as_down_a_plane() {
    let mut sim = Sim::new();
    sim.spawn(fixture(
        Heightfield::from_fn(Vec2::splat(40.0), UVec2::splat(201), |at| -0.25 * at.x),
        default(),
    ));
    let normal = vec3(0.25, 1.0, 0.0).normalize();
    let ball = sim.spawn(solid(Sphere::new(0.3), normal * 0.3 + Vec3::Z * 0.07));
    sim.seconds(3.0);
    assert_near(sim.velocity(ball), (Vec3::NEG_Y * G).reject_from(normal) * 3.0 * 5.0 / 7.0, 2e-3);
}

#[test]
fn a_heightfield_that_is_ragged_or_falls_is_a_fault() {
    let mut sim = Sim::new();
    let ragged = sim.spawn(fixture(Heightfield::new(Vec2::ONE, 2, vec![0.0; 5]), default()));
    let falling = sim.spawn(solid(Heightfield::new(Vec2::ONE, 2, vec![0.0; 4]), Vec3::Y));
    sim.ticks(1);
    assert_eq!(sim.fault(ragged), Some(Fault::Part(ragged, Flaw::BadGrid)));
    assert_eq!(sim.fault(falling), Some(Fault::Part(falling, Flaw::Endless)));
}

#[test]
fn a_bad_part_is_named_and_the_rest_of_its_level_still_collides() {
    for bad in [
        Shape::from(Sphere { radius: f32::NAN }),
        Segment3d::default().into(),
        Polygon::new([Vec2::X]).into(),
    ] {
        let mut sim = Sim::new();
        let floor = (Shape::from(Cuboid::new(9.0, 1.0, 9.0)), Transform::from_xyz(0.0, -0.5, 0.0));
        let level = sim.spawn((Static, Collider, children![floor]));
        let part = sim.spawn((bad, ChildOf(level)));
        let body = sim.spawn(cube(1.0, Vec3::Y));
        sim.seconds(1.0);
        assert!(
            matches!(sim.fault(level), Some(Fault::Part(named, _)) if named == part),
            "{:?}",
            sim.fault(level)
        );
        assert_close(sim.position(body).y, 0.5, 5e-3);
    }
}

#[test]
fn an_arc_is_a_collider_before_anything_is_planar() {
    let mut sim = Sim::new();
    let arc = sim.spawn(fixture(Arc2d::new(2.0, FRAC_PI_2), default()));
    sim.ticks(2);
    let ray = Ray2d::new(Vec2::ZERO, Dir2::Y);
    let hit = sim.space(|space| space.cast_ray_2d(ray, 10.0, &default())).unwrap();
    assert_eq!((sim.fault(arc), hit.part), (None, arc));
    assert_close(hit.distance, 2.0, 1e-4);
}
