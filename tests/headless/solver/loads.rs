//! Heavy things on light ones, tall stacks, and things that must come to rest.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

#[test]
fn a_shut_door_stops_a_body_a_thousand_times_as_heavy() {
    for (mass, speed) in [(80.0, 4.0), (80.0, 20.0), (5000.0, 4.0)] {
        let mut sim = Sim::in_space();
        let hinge = Hinge::new(Dir3::Y).at(Vec3::X * -0.45).with_limits(-2.0, 0.0);
        sim.spawn((solid(Cuboid::new(0.9, 2.0, 0.04), Vec3::ZERO), Mass(0.07), hinge));
        let motion = (Mass(mass), LinearVelocity(Vec3::NEG_Z * speed), LockedAxes::ROTATION_LOCKED);
        let walker = sim.spawn((solid(Capsule3d::new(0.3, 1.2), vec3(0.1, 0.0, 1.0)), motion));
        for _ in 0..64 {
            sim.ticks(1);
            assert!(
                sim.position(walker).z > 0.31,
                "{mass} kg at {speed}: {}",
                sim.position(walker)
            );
        }
        assert!(sim.velocity(walker).length() < 0.01 * speed);
    }
}

#[test]
fn a_light_cube_on_the_floor_stops_ten_tonnes() {
    for (mass, side, count) in [(1e4, 1.0, 1), (1e4, 0.2, 1), (100.0, 0.5, 1), (1e4, 0.5, 3)] {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let light = Vec::from_iter(
            (0..count)
                .map(|it| sim.spawn((cube(side, Vec3::Y * side * (it as f32 + 0.5)), Mass(1.0)))),
        );
        let rest = side * count as f32 + 0.5;
        let heavy = sim.spawn((cube(1.0, Vec3::Y * (rest + 5.0)), Mass(mass)));
        for _ in 0..128 {
            sim.ticks(1);
            let lowest = sim.position(light[0]).y;
            assert!(
                sim.position(heavy).y > rest - 0.05 * side && lowest > 0.45 * side,
                "{mass} kg on {count} of {side} m: {} and {lowest}",
                sim.position(heavy)
            );
        }
        assert_near(sim.position(heavy), Vec3::Y * rest, 0.02);
    }
}

#[test]
fn a_tower_of_thirty_cubes_that_are_not_quite_in_line_stands_awake() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    let place = |level: u32| vec3(0.01 * (level % 2) as f32, level as f32 + 0.5, 0.0);
    let cubes =
        Vec::from_iter((0..30).map(|level| sim.spawn((cube(1.0, place(level)), SleepingDisabled))));
    for _ in 0..30 {
        sim.seconds(1.0);
        let top = sim.position(cubes[29]);
        assert!(top.distance(place(29)) < 0.05, "{top}");
    }
    assert!(sim.velocity(cubes[29]).length() < 0.005);
}

#[test]
fn a_torus_dropped_over_a_cone_rests_on_its_side_and_sleeps() {
    for offset in [0.0, 0.03] {
        let mut sim = Sim::new();
        sim.spawn(slab());
        sim.spawn((
            Static,
            Collider,
            Shape::from(Cone::new(0.35, 0.8)),
            Transform::from_xyz(0.0, 0.4, 0.0),
        ));
        let ring = sim.spawn(solid(Torus::new(0.1, 0.35), vec3(offset, 1.2, 0.0)));
        sim.seconds(6.0);
        // The middle of its tube is 0.225 from the axis, and one radius of the tube from the cone's side.
        let height = 0.8 - (0.225 * 0.8 - 0.125 * 0.8_f32.hypot(0.35)) / 0.35;
        let slack = if offset == 0.0 { 0.003 } else { 0.02 };
        assert!(
            (sim.position(ring).y - height).abs() < slack,
            "{} for {height}",
            sim.position(ring)
        );
        assert!(is_asleep(&sim, ring));
    }
}

#[test]
fn flat_round_things_stacked_a_little_off_stay_and_sleep() {
    let mut random = Random::new(53);
    let stacks = [
        (Shape::from(Torus::new(0.1, 0.35)), 0.25, 0.01, 3),
        (Cylinder::new(0.13, 0.01).into(), 0.01, 0.002, 2),
        (Cylinder::new(0.02, 0.003).into(), 0.003, 0.002, 8),
        (Cylinder::new(0.3, 0.9).into(), 0.9, 0.05, 4),
    ];
    for ((shape, height, offset, count), round) in
        stacks.iter().flat_map(|it| [(it, 0), (it, 1), (it, 2)])
    {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let place =
            |level: u32| vec3(offset * (level % 2) as f32, height * (level as f32 + 0.5), 0.0);
        let bodies = Vec::from_iter((0..*count).map(|level| {
            let body = sim.spawn(solid(shape.clone(), place(level)));
            let yaw = [0.0, level as f32, random.between(0.0, 7.0)][round];
            sim.edit::<Transform>(body).rotate_y(yaw);
            body
        }));
        sim.seconds(10.0);
        let (top, expected) = (bodies[bodies.len() - 1], place(count - 1));
        assert!(
            is_asleep(&sim, top) && sim.position(top).distance(expected) < 0.05 * height,
            "{shape:?} in round {round}: {} for {expected}, at {}",
            sim.position(top),
            sim.velocity(top)
        );
    }
}

#[test]
fn eighty_barrels_in_stacks_go_to_sleep() {
    barrels_sleep(Cylinder::new(0.3, 0.9).into(), Quat::IDENTITY);
}

#[test]
fn so_do_eighty_with_twenty_staves() {
    let barrel = Extrusion::new(RegularPolygon::new(0.3, 20), 0.9);
    barrels_sleep(barrel.into(), Quat::from_rotation_arc(Vec3::Z, Vec3::Y));
}

fn barrels_sleep(shape: Shape, upright: Quat) {
    let (mut sim, mut random) = (Sim::new(), Random::new(54));
    sim.spawn(slab());
    let barrels = Vec::from_iter((0..80).map(|index| {
        let cell = uvec3(index % 4, index / 16, index / 4 % 4).as_vec3();
        let at = cell * vec3(0.65, 0.95, 0.65) + Vec3::Y * 0.5 + random.vector(0.02);
        let barrel = sim.spawn(solid(shape.clone(), at));
        sim.edit::<Transform>(barrel).rotation =
            Quat::from_rotation_y(random.between(0.0, 7.0)) * upright;
        barrel
    }));
    sim.seconds(8.0);
    assert_eq!(barrels.iter().filter(|&&barrel| !is_asleep(&sim, barrel)).count(), 0);
}

#[test]
fn a_point_mass_rests_on_a_light_collider() {
    let shapes: [(Shape, f32); 5] = [
        (Cuboid::from_length(0.3).into(), 0.15),
        (Cuboid::new(1.0, 0.04, 0.7).into(), 0.02),
        (Cylinder::new(0.3, 0.3).into(), 0.15),
        (Sphere::new(0.15).into(), 0.15),
        (Rectangle::new(0.5, 0.3).into(), 0.15),
    ];
    let mut random = Random::new(29);
    for (shape, height) in shapes {
        for mass in [0.3, 3.0, 100.0, 1e4] {
            let mut sim = Sim::new();
            sim.spawn(slab());
            let drop = [0.0, 0.05, 1.0][random.usize(..3)];
            let place = Transform::from_xyz(0.0, height + drop, 0.0);
            let slide = LinearVelocity(Vec3::X * random.between(0.0, 0.5));
            let body = sim.spawn((RigidBody, Collider, Mass(mass), place, slide));
            sim.spawn((shape.clone(), Transform::IDENTITY, ChildOf(body)));
            if matches!(shape, Shape::Flat { .. }) {
                sim.insert(body, Planar);
            }
            for tick in 0..192 {
                sim.ticks(1);
                let y = sim.position(body).y;
                assert!(y > 0.95 * height, "{mass} kg in {shape:?}, tick {tick}: {y}");
            }
            let y = sim.position(body).y;
            assert!((y - height).abs() < 0.01 * height, "{mass} kg in {shape:?}: {y}");
        }
    }
}

#[test]
fn fewer_substeps_let_a_tower_sink_further_and_it_still_stands() {
    let [usual, capped, none] =
        [MaxSubsteps::default(), MaxSubsteps(4), MaxSubsteps(0)].map(|cap| {
            let mut sim = Sim::new();
            sim.insert_resource(cap);
            sim.spawn(slab());
            let cubes = [0.5, 1.5, 2.5, 3.5, 4.5].map(|y| sim.spawn(cube(0.1, Vec3::Y * 0.1 * y)));
            sim.seconds(2.0);
            0.45 - sim.position(cubes[4]).y
        });
    assert!(
        0.0 < usual && 2.0 * usual < capped && capped < none && none < 0.05,
        "{usual}, {capped}, {none}"
    );
}
