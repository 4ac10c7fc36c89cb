//! Stacks that stand, and sleep.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

/// Each box is a column and a row, in box sizes, and a mass.
fn stands_for_a_minute(boxes: &[(f32, f32, f32)]) {
    for (size, gravity, is_planar) in [(1.0, G, false), (0.01, G, false), (40.0, 980.0, true)] {
        let mut sim = Sim::new();
        sim.insert_resource(Gravity(Vec3::NEG_Y * gravity));
        let floor = if is_planar {
            Shape::from(Rectangle::new(100.0, 1.0))
        } else {
            Cuboid::new(100.0, 1.0, 100.0).into()
        };
        sim.spawn((
            Static,
            Collider,
            floor,
            Transform::from_xyz(0.0, -0.5 * size, 0.0).with_scale(Vec3::splat(size)),
        ));
        let mut bodies = Vec::new();
        for &(x, y, mass) in boxes {
            let at = vec3(x, y + 0.5, 0.0) * size;
            let body = if is_planar {
                sim.spawn((solid(Rectangle::from_length(size), at.with_z(y)), Planar))
            } else {
                sim.spawn(cube(size, at))
            };
            sim.insert(body, Mass(mass));
            bodies.push((body, sim.position(body), y));
        }
        sim.seconds(60.0);
        for (body, start, row) in bodies {
            let moved = sim.position(body).distance(start) / size;
            assert!(
                is_asleep(&sim, body) && moved < 0.01 + 0.003 * row,
                "moved {moved} at size {size}, speed {}",
                sim.velocity(body)
            );
        }
    }
}

#[test]
fn a_stack_of_ten_stands_and_sleeps() {
    stands_for_a_minute(&Vec::from_iter(
        (0..10).map(|row| (0.02 * (row % 3) as f32, row as f32, 1.0)),
    ));
}

#[test]
fn a_pyramid_of_210_stands_and_sleeps() {
    stands_for_a_minute(&pyramid(20));
}

#[test]
fn pyramids_of_other_heights_do_not_start_to_sway() {
    for rows in [7, 12, 16, 25] {
        stands_for_a_minute(&pyramid(rows));
    }
}

fn pyramid(rows: u32) -> Vec<(f32, f32, f32)> {
    let row = |row: u32| {
        (0..rows - row)
            .map(move |column| (1.05 * (column as f32 + 0.5 * row as f32), row as f32, 1.0))
    };
    (0..rows).flat_map(row).collect()
}

#[test]
fn a_heavy_box_stands_on_a_light_one_and_sleeps() {
    stands_for_a_minute(&[(0.0, 0.0, 1.0), (0.05, 1.0, 100.0)]);
}

#[test]
fn a_sleeper_wakes_on_any_push_edit_or_touch_and_when_its_support_goes() {
    let disturbances: [fn(&mut Sim, [Entity; 3]); 14] = [
        |sim, [.., top]| sim.push(top, |body| body.apply_impulse(Vec3::X * 0.01)),
        |sim, [.., top]| sim.push(top, |body| body.apply_force(Vec3::Y)),
        |sim, [.., top]| sim.insert(top, Torque(Vec3::Y)),
        |sim, [.., top]| sim.insert(top, AngularVelocity(Vec3::Y)),
        |sim, [.., top]| sim.edit::<Transform>(top).translation.x += 0.1,
        |sim, [.., top]| sim.insert(top, Mass(5.0)),
        |sim, [.., top]| sim.remove::<GravityScale>(top),
        |sim, [.., top]| sim.remove::<Sleeping>(top),
        |sim, _| _ = sim.insert_resource(Gravity(Vec3::X)),
        |sim, _| {
            _ = sim.spawn((
                solid(Sphere::new(0.1), vec3(0.7, 1.5, 0.0)),
                LinearVelocity(Vec3::NEG_X * 9.0),
            ))
        },
        |sim, _| {
            _ = sim.spawn((
                Collider,
                Shape::from(Sphere::new(0.1)),
                Transform::from_xyz(0.55, 0.5, 0.0),
            ))
        },
        |sim, [floor, ..]| sim.edit::<Transform>(floor).translation.y -= 1.0,
        |sim, [floor, ..]| sim.insert(floor, Friction(0.0)),
        |sim, [_, bottom, _]| _ = sim.world_mut().despawn(bottom),
    ];
    for (case, disturb) in disturbances.into_iter().enumerate() {
        let mut sim = Sim::new();
        let stack @ [_, _, top] = [
            sim.spawn(slab()),
            sim.spawn(cube(1.0, Vec3::Y * 0.5)),
            sim.spawn((cube(1.0, Vec3::Y * 1.5), GravityScale(2.0))),
        ];
        let apart = sim.spawn(cube(1.0, vec3(9.0, 0.5, 0.0)));
        sim.seconds(2.0);
        // Writing the values that it already has is no disturbance.
        sim.insert(
            top,
            (sim.get::<Transform>(top), AngularVelocity(Vec3::ZERO), Force(Vec3::ZERO)),
        );
        let stamp = sim.stamp::<Transform>(top);
        sim.ticks(2);
        assert!(is_asleep(&sim, top) && sim.stamp::<Transform>(top) == stamp);
        disturb(&mut sim, stack);
        sim.ticks(1);
        assert!(!is_asleep(&sim, top), "case {case}");
        assert_eq!(is_asleep(&sim, apart), ![8, 11, 12].contains(&case), "case {case}");
    }
}

#[test]
fn a_box_sleeps_on_a_lift_until_it_starts() {
    let mut sim = Sim::new();
    let lift = sim.spawn((Kinematic, Collider, Shape::from(Cuboid::new(2.0, 1.0, 2.0))));
    let body = sim.spawn(cube(1.0, Vec3::Y));
    sim.seconds(2.0);
    assert!(is_asleep(&sim, body));
    sim.insert(lift, LinearVelocity(Vec3::Y * 0.001));
    sim.seconds(10.0);
    assert!((sim.position(body).y - 1.01).abs() < 1e-3);
}

#[test]
fn a_slow_free_spin_never_sleeps_even_beside_a_wall() {
    let mut sim = Sim::in_space();
    sim.spawn(ground());
    let body =
        sim.spawn((solid(Sphere::new(1.0), Vec3::Y * 1.001), AngularVelocity(Vec3::X * 1e-4)));
    sim.seconds(10.0);
    assert!(!is_asleep(&sim, body));
    assert_near(sim.spin(body), Vec3::X * 1e-4, 1e-6);
}

#[test]
fn a_box_slides_over_the_seams_of_a_floor() {
    for (is_mesh, speed) in [(false, 3.0), (false, 0.2), (true, 3.0), (true, 0.2)] {
        let mut sim = Sim::with_meshes();
        if is_mesh {
            let mesh = sim.mesh(Plane3d::new(Vec3::Y, Vec2::splat(8.0)).mesh().subdivisions(15));
            sim.spawn((Static, Collider, ShapeFromMesh, mesh));
        } else {
            (0..8).for_each(|x| {
                _ = sim.spawn((
                    Static,
                    Collider,
                    Shape::default(),
                    Transform::from_xyz(x as f32, -0.5, 0.0),
                ))
            });
        }
        let body = sim.spawn((
            cube(0.5, vec3(0.1, 0.25, 0.1)),
            Friction(0.0),
            LinearVelocity(Vec3::X * speed),
        ));
        sim.seconds(if speed > 1.0 { 2.0 } else { 10.0 });
        assert_near(sim.velocity(body), Vec3::X * speed, 0.01);
    }
}

#[test]
fn sleeping_disabled_wakes_a_stack_and_keeps_it_awake_until_it_is_removed() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    let stack = [0.5, 1.5].map(|y| sim.spawn(cube(1.0, Vec3::Y * y)));
    sim.seconds(2.0);
    assert!(stack.iter().all(|&body| is_asleep(&sim, body)));
    sim.insert(stack[1], SleepingDisabled);
    for _ in 0..128 {
        sim.ticks(1);
        assert!(stack.iter().all(|&body| !is_asleep(&sim, body)));
    }
    sim.remove::<SleepingDisabled>(stack[1]);
    sim.seconds(1.0);
    assert!(stack.iter().all(|&body| is_asleep(&sim, body)));
}

#[test]
fn what_stands_near_the_rim_of_a_round_table_sleeps() {
    let mut random = Random::new(61);
    for round in 0..48 {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let table = sim.spawn(solid(Cylinder::new(0.5, 0.2), Vec3::Y * 0.1));
        if round % 2 == 0 {
            sim.insert(table, Static);
        }
        let shape: Shape = match round % 3 {
            0 => Cuboid::from_length(0.2).into(),
            1 => Cylinder::new(0.1, 0.2).into(),
            _ => Cylinder::new(0.5, 0.2).into(),
        };
        let mut turn = || Quat::from_rotation_y(random.between(-3.0, 3.0));
        let (around, yaw) = (turn(), turn());
        let at = around * vec3(random.between(0.3, 0.47), 0.3, 0.0);
        let body = sim.spawn(solid(shape, at + Vec3::Y * 0.01));
        sim.edit::<Transform>(body).rotation = yaw;
        sim.seconds(3.0);
        assert!(is_asleep(&sim, body), "in round {round}");
        assert!(sim.position(body).distance(at) < 0.003, "{} for {at}", sim.position(body));
    }
}

#[test]
fn a_torus_that_topples_lies_flat_and_sleeps() {
    let mut random = Random::new(62);
    for round in 0..60 {
        let mut sim = Sim::with_meshes();
        let sheet = sim.mesh(Plane3d::new(Vec3::Y, Vec2::splat(2.0)).mesh().subdivisions(10));
        _ = match round % 3 {
            0 => sim.spawn(ground()),
            1 => sim.spawn(slab()),
            _ => sim.spawn((Collider, ShapeFromMesh, sheet)),
        };
        let major_radius = random.between(0.05, 0.15);
        let minor_radius = major_radius * random.between(0.05, 0.5);
        let at = Vec3::Y * (major_radius + minor_radius + 0.02);
        let torus = sim.spawn(solid(Torus { major_radius, minor_radius }, at));
        let [yaw, lean, roll] =
            [(-3.0, 3.0), (0.1, 1.5), (-3.0, 3.0)].map(|(low, high)| random.between(low, high));
        sim.edit::<Transform>(torus).rotation =
            Quat::from_rotation_y(yaw) * Quat::from_rotation_x(lean) * Quat::from_rotation_y(roll);
        for _ in 0..256 {
            sim.ticks(1);
            let height = sim.position(torus).y;
            // The far side slaps down, and is in the floor for a tick.
            assert!(height > 0.9 * minor_radius, "in round {round}: {height} for {minor_radius}");
        }
        assert!(is_asleep(&sim, torus), "in round {round}");
        assert_close(sim.position(torus).y, minor_radius, 0.01);
    }
}
