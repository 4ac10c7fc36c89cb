//! Bodies that something kinematic presses against what cannot give way either.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::*, solids::*, *};

fn press(size: Vec3, pose: Transform, velocity: Vec3) -> impl Bundle {
    (Kinematic, Collider, Shape::from(Cuboid::from_size(size)), pose, LinearVelocity(velocity))
}

/// The highest speed that any of `bodies` has in the next `seconds`, and the lowest that any centre gets.
fn watch(sim: &mut Sim, bodies: &[Entity], seconds: f32) -> (f32, f32) {
    let (mut fastest, mut lowest) = (0.0_f32, f32::INFINITY);
    for _ in 0..(seconds / DT) as usize {
        sim.ticks(1);
        for &body in bodies {
            assert_eq!(sim.fault(body), None);
            fastest = fastest.max(sim.velocity(body).length());
            lowest = lowest.min(sim.position(body).y);
        }
    }
    (fastest, lowest)
}

#[test]
fn a_gate_that_comes_down_on_a_crate_neither_launches_nor_buries_it() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    let body = sim.spawn((cube(0.5, Vec3::Y * 0.25), Mass(10.0)));
    let above = Transform::from_xyz(0.1, 1.7, 0.0);
    sim.spawn(press(vec3(0.15, 2.0, 3.0), above, Vec3::Y * -0.5));
    let (fastest, lowest) = watch(&mut sim, &[body], 3.0);
    assert!(fastest < 3.0 && lowest > 0.22, "{fastest} m/s, down to {lowest}");
}

#[test]
fn a_lift_that_takes_two_crates_into_the_ceiling_launches_neither() {
    let mut sim = Sim::new();
    sim.spawn(wall(vec3(-5.0, 1.3, -5.0), vec3(5.0, 2.3, 5.0)));
    let crates = [vec3(0.0, 0.25, 0.0), vec3(0.1, 0.75, 0.05)]
        .map(|at| sim.spawn((cube(0.5, at), Mass(10.0))));
    sim.spawn(press(vec3(3.0, 0.2, 3.0), Transform::from_xyz(0.0, -0.1, 0.0), Vec3::Y * 0.5));
    let (fastest, _) = watch(&mut sim, &crates, 1.5);
    assert!(fastest < 3.0, "{fastest} m/s");
}

#[test]
fn a_ram_that_goes_through_a_pit_of_crates_launches_none() {
    for side in [2, 3, 4] {
        let (mut sim, width) = (Sim::new(), 0.52 * side as f32);
        sim.spawn(slab());
        sim.spawn(wall(vec3(width, 0.0, -1.0), vec3(width + 1.0, 4.0, width + 1.0)));
        for z in [-1.0, width] {
            sim.spawn(wall(vec3(-4.0, 0.0, z), vec3(width, 4.0, z + 1.0)));
        }
        let crates = Vec::from_iter((0..side * side * side).map(|index| {
            let cell = uvec3(index % side, index / side % side, index / side / side).as_vec3();
            sim.spawn((cube(0.5, (cell + 0.5) * vec3(0.52, 0.5, 0.52)), Mass(10.0)))
        }));
        let start = Transform::from_xyz(-1.1, 2.0, width / 2.0);
        sim.spawn(press(vec3(2.0, 4.0, width), start, Vec3::X));
        let (fastest, lowest) = watch(&mut sim, &crates, 1.5);
        assert!(fastest < 6.0 && lowest > 0.15, "{side}³: {fastest} m/s, down to {lowest}");
    }
}

/// What went wrong when a seeded body was pressed onto a seeded floor, if anything.
fn pinch(seed: u64) -> Option<String> {
    let (mut sim, mut random) = (Sim::with_meshes(), Random::new(seed));
    let (size, speed) = (random.magnitude(0.1, 2.0), random.magnitude(0.1, 5.0));
    let (half, kind) = (size / 2.0, random.u8(..6));
    match random.u8(..3) {
        0 if kind < 4 => sim.spawn(ground()),
        1 if kind < 4 => {
            spawn_level(&mut sim, &box_faces(vec3(-99.0, -1.0, -99.0), vec3(99.0, 0.0, 99.0)))
        }
        _ => sim.spawn(slab()),
    };
    let shape = match kind {
        0 | 1 => Shape::from(Cuboid::from_length(size)),
        2 => Sphere::new(half).into(),
        3 => Cylinder::new(half, size).into(),
        4 => Rectangle::from_length(size).into(),
        _ => Circle::new(half).into(),
    };
    let (friction, restitution) =
        ([0.0, 0.1, 0.5, 1.0][random.usize(..4)], [0.0, 0.0, 0.3, 0.8][random.usize(..4)]);
    let surface = (Friction(friction), Restitution(restitution));
    let body =
        sim.spawn((solid(shape, Vec3::Y * half), Mass(random.magnitude(0.1, 1000.0)), surface));
    if kind >= 4 {
        sim.insert(body, Planar);
    }
    let (width, tilt) = (size * random.magnitude(0.2, 4.0), random.magnitude(1e-3, 0.3));
    let pose = Transform::from_xyz(random.between(-0.4, 0.4) * size, 2.8 * size, 0.0)
        .with_rotation(Quat::from_rotation_z(tilt * f32::from(random.i8(-1..=1))));
    sim.spawn(press(vec3(width, 2.0 * size, 4.0 * size), pose, Vec3::Y * -speed));
    let (fastest, lowest) = watch(&mut sim, &[body], 2.0 * size / speed);
    // A body that bounces between the two gets up to 1 / (1 − e) times the speed of the press.
    (fastest > 2.0 + 3.0 * speed / (1.0 - restitution) || lowest < 0.7 * half).then(|| {
        format!(
            "seed {seed}: shape {kind} of {size} m, {surface:?}, pressed at {speed}: {fastest} m/s, down to {} of its height",
            lowest / half
        )
    })
}

#[test]
fn a_press_gives_about_the_speed_of_a_hit_and_pushes_nothing_through_the_floor() {
    let count = std::env::var("PINCHES").map_or(150, |count| count.parse().expect("a number"));
    let failures = Vec::from_iter((0..count).filter_map(pinch));
    assert!(failures.is_empty(), "{} of {count} failed: {failures:#?}", failures.len());
}
