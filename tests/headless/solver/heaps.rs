//! Islands that are large enough to be shared among threads.

use bevy::{
    prelude::*,
    reflect::serde::{ReflectDeserializer, ReflectSerializer},
};
use bevy_tumble::prelude::*;
use serde::de::DeserializeSeed;

use super::crowds::deepest_overlap;
use crate::support::{logs::warnings_about, random::Random, solids::*, *};

/// Cubes of `size` in a raft that is `side` by `side` and two deep, and so one island. The lower ones come first.
fn raft(sim: &mut Sim, side: u32, size: f32, corner: Vec3) -> Vec<Entity> {
    let layer = |level: u32| {
        let count = side - level;
        (0..count * count).map(move |index| {
            vec3((index % count) as f32 * 1.1, 0.5, (index / count) as f32 * 1.1)
                + vec3(0.55, 1.0, 0.55) * level as f32
        })
    };
    layer(0).chain(layer(1)).map(|at| sim.spawn(cube(size, corner + at * size))).collect()
}

/// One cube thick. The bottom row is centred on the origin, and `height` above it.
fn pyramid(sim: &mut Sim, rows: u32, height: f32) -> Vec<Entity> {
    let row = |row: u32| {
        let left = (1.0 - (rows - row) as f32) / 2.0;
        (0..rows - row)
            .map(move |column| vec3(left + column as f32, row as f32 + 0.5 + height, 0.0))
    };
    (0..rows).flat_map(row).map(|at| sim.spawn(cube(1.0, at))).collect()
}

fn total_energy(sim: &Sim, bodies: &[Entity]) -> f64 {
    bodies.iter().map(|&body| f64::from(energy(sim, body))).sum()
}

#[test]
fn a_raft_slides_as_far_as_one_crate_would_and_presses_with_its_weight() {
    for (side, size, speed) in [(5, 1.0, 3.0), (20, 1.0, 2.0), (6, 0.05, 0.4)] {
        let mut sim = Sim::new();
        let floor = sim.spawn(ground());
        let bodies = raft(&mut sim, side, size, Vec3::ZERO);
        sim.ticks(20);
        let weight = bodies.iter().map(|&body| sim.mass(body).mass()).sum::<f32>() * G;
        let contacts = sim.world().resource::<Contacts>().of(floor);
        assert_near(contacts.map(|it| it.impulse * 64.0).sum(), Vec3::NEG_Y * weight, 0.01);

        let start = sim.position(bodies[0]);
        let velocity = vec3(0.6, 0.0, 0.8) * speed;
        for &body in &bodies {
            // The upper ones are held on firmly, so that they stay on.
            sim.insert(body, (LinearVelocity(velocity), Friction(2.0)));
        }
        sim.insert(floor, Friction(0.02));
        sim.seconds(3.0);
        let expected = velocity * speed / (2.0 * 0.2 * G);
        assert_near(sim.position(bodies[0]) - start, expected, 0.02);
        assert!(bodies.iter().all(|&body| is_asleep(&sim, body)), "{side} of {size}");
    }
}

#[test]
fn a_raft_holds_on_a_slope_and_rides_a_lift() {
    let mut sim = Sim::new();
    sim.insert_resource(Gravity(Quat::from_rotation_z(0.3) * Vec3::NEG_Y * G));
    let lift = sim.spawn(slab());
    sim.remove::<Static>(lift);
    let velocity = vec3(0.5, 1.0, 0.2);
    sim.insert(lift, (Kinematic, LinearVelocity(velocity)));
    let bodies = raft(&mut sim, 6, 1.0, Vec3::ZERO);
    bodies.iter().for_each(|&body| sim.insert(body, LinearVelocity(velocity)));
    sim.seconds(1.0);
    let starts = Vec::from_iter(bodies.iter().map(|&body| sim.position(body)));
    sim.seconds(5.0);
    for (&body, start) in bodies.iter().zip(starts) {
        let crept = sim.position(body).distance(start + velocity * 5.0);
        assert!(crept < 2e-3, "it crept by {crept} m");
    }
}

#[test]
fn a_pebble_holds_up_a_pyramid_and_stays_out_of_the_floor() {
    let nudged = (0..8_u8).map(|step| (25, 0.02, 0.1 + 1e-4 * f32::from(step)));
    for (rows, size, offset) in nudged.chain([(40, 0.04, 0.5), (30, 0.1, -3.4)]) {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let bodies = pyramid(&mut sim, rows, size);
        let pebble = sim.spawn(cube(size, vec3(offset, size / 2.0, 0.0)));
        let mut lowest = size;
        for _ in 0..128 {
            sim.ticks(1);
            lowest = lowest.min(sim.position(pebble).y);
        }
        let (at, upper) = (sim.position(pebble), bodies[(offset + rows as f32 / 2.0) as usize]);
        let pose = sim.get::<Transform>(upper);
        let depth = 0.5 + size / 2.0 + (pose.rotation.inverse() * (at - pose.translation)).y;

        assert!(lowest > 0.49 * size, "the middle of {size} sank to {lowest}");
        assert!(
            (at.x - offset).abs() < 0.1 * size && depth.abs() < 0.01 * size,
            "{size} is at {at}, and {depth} deep"
        );
    }
}

#[test]
fn a_bouncy_heap_never_gains_energy() {
    for restitution in [0.5, 1.0] {
        let (mut sim, mut random) = (Sim::new(), Random::new(31));
        sim.spawn(slab());
        let bodies = raft(&mut sim, 14, 1.0, Vec3::Y * 2.0);
        for &body in &bodies {
            sim.insert(body, (Restitution(restitution), AngularVelocity(random.vector(0.02))));
        }
        sim.ticks(1);
        let (start, mut least) = (total_energy(&sim, &bodies), f64::INFINITY);
        for _ in 0..96 {
            sim.ticks(1);
            least = least.min(total_energy(&sim, &bodies));
            assert!(total_energy(&sim, &bodies) < least + 2e-3 * start);
        }
    }
}

#[test]
fn a_light_ball_bounces_off_a_heap_as_off_the_ground() {
    for restitution in [0.0, 0.4, 0.9] {
        let mut sim = Sim::new();
        sim.spawn(slab());
        raft(&mut sim, 14, 1.0, Vec3::ZERO)
            .into_iter()
            .for_each(|body| sim.insert(body, SleepingDisabled));
        // It falls by 1 m onto the middle of an upper cube, which is 240 times as heavy.
        let ball =
            sim.spawn((solid(Sphere::new(0.1), vec3(6.05, 3.1, 6.05)), Restitution(restitution)));
        sim.ticks(32);
        let heights = (0..32).map(|_| {
            sim.ticks(1);
            sim.position(ball).y - 2.1
        });
        let height = heights.fold(0.0, f32::max);
        assert!((height - restitution * restitution).abs() < 0.03, "{height} m at {restitution}");
    }
}

#[test]
fn a_shot_into_a_large_cloud_keeps_its_momentum_and_passes_through_nothing() {
    for seed in 0..2 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let mut bodies = Vec::from_iter((0..729).map(|index| {
            let at = (uvec3(index % 9, index / 9 % 9, index / 81).as_vec3() - 4.0) * 1.01;
            let shape = if seed == 1 && index % 3 == 0 {
                Sphere::new(0.5).into()
            } else {
                Shape::from(Cuboid::from_length(1.0))
            };
            sim.spawn((solid(shape, at), Mass(random.between(0.5, 2.0)), LinearVelocity(at * -0.1)))
        }));
        let velocity = vec3(150.0, 0.0, 0.0) + random.vector(3.0);
        let shot = sim.spawn((
            solid(Sphere::new(0.2), Vec3::X * -9.0),
            Mass(0.3),
            LinearVelocity(velocity),
        ));
        bodies.push(shot);
        sim.ticks(1);
        let (linear, angular, energy) = sim.totals(&bodies);
        sim.ticks(16);
        let (linear_after, angular_after, energy_after) = sim.totals(&bodies);
        assert!(linear_after.distance(linear) < 1e-3, "{linear} became {linear_after}");
        assert!(angular_after.distance(angular) < 5e-3, "{angular} became {angular_after}");
        assert!(
            energy_after < energy && sim.position(shot).x < -3.0,
            "the shot is at {}",
            sim.position(shot)
        );
    }
}

#[test]
fn a_box_that_shrinks_in_a_resting_heap_lets_down_what_it_carried() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    let bodies = pyramid(&mut sim, 9, 0.0);
    bodies.iter().for_each(|&body| sim.insert(body, SleepingDisabled));
    sim.seconds(1.0);
    let top = bodies[bodies.len() - 1];
    let before = sim.position(top);
    sim.insert(top, Shape::from(Cuboid::new(1.0, 0.9, 1.0)));
    sim.seconds(1.0);
    assert_close(before.y - sim.position(top).y, 0.05, 0.02);
}

#[test]
fn bodies_spawned_at_one_point_work_themselves_apart_with_one_warning() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let bodies = Vec::from_iter(
        (0..200).map(|_| sim.spawn((cube(1.0, Vec3::Y * 2.0), Name::new("piled-up crate")))),
    );
    sim.ticks(1);
    // All of their pairs would be 19,900.
    assert!(sim.world().resource::<Contacts>().iter().count() <= 200 * 7 / 2);
    sim.seconds(5.0);
    let deepest =
        deepest_overlap(&Vec::from_iter(bodies.iter().map(|&body| sim.get::<Transform>(body))));
    assert!(deepest < 0.005, "{deepest} m");
    assert_eq!(warnings_about("piled-up crate").len(), 1);
}

#[test]
fn sparks_that_pass_through_each_other_and_a_deck_of_cards_are_no_pile_up() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    for index in 0..52 {
        let name = Name::new("not piled up");
        sim.spawn((
            cube(0.1, Vec3::ONE),
            CollisionLayers { memberships: 2, filters: 1 },
            name.clone(),
        ));
        sim.spawn((
            solid(Cuboid::new(0.063, 3e-4, 0.088), Vec3::Y * 3e-4 * (index as f32 + 0.5)),
            name,
        ));
    }
    sim.ticks(2);
    assert_eq!(warnings_about("not piled up"), [""; 0]);
}

/// A raft that is shared among threads, with a box dropped on it and a pebble under it.
pub fn spawn_busy_raft(sim: &mut Sim, corner: Vec3) -> Vec<Entity> {
    let mut bodies = raft(sim, 24, 1.0, corner + Vec3::Y * 0.03);
    bodies.push(sim.spawn(cube(0.03, corner + vec3(5.5, 0.015, 5.5))));
    let thrown =
        (LinearVelocity(vec3(3.0, -40.0, 1.0)), AngularVelocity(Vec3::X * 9.0), Restitution(0.5));
    bodies.push(sim.spawn((cube(1.0, corner + vec3(12.0, 12.0, 12.0)), thrown)));
    bodies
}

#[test]
fn a_heap_that_is_copied_into_a_new_app_runs_on_to_the_same_bits() {
    let start = || {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let bodies = spawn_busy_raft(&mut sim, Vec3::ZERO);
        sim.ticks(1);
        (sim, bodies)
    };
    let ((mut first, bodies), (mut second, _)) = (start(), start());
    first.ticks(16);
    for &body in &bodies {
        let spin = (
            first.get::<AngularMomentum>(body),
            first.get::<AngularVelocity>(body),
            first.get::<SpinStamp>(body),
        );
        second
            .insert(body, (first.get::<Transform>(body), first.get::<LinearVelocity>(body), spin));
    }
    // The contacts go through the text of a scene.
    let registry = first.world().resource::<AppTypeRegistry>().clone();
    let text = ron::to_string(&ReflectSerializer::new(
        first.world().resource::<Contacts>(),
        &registry.read(),
    ))
    .unwrap();
    assert!(text.matches("kept_points:Some").count() > 500, "few manifolds were being recycled");
    let read = ReflectDeserializer::new(&registry.read())
        .deserialize(&mut ron::Deserializer::from_str(&text).unwrap());
    second.insert_resource(Contacts::from_reflect(&*read.unwrap()).unwrap());

    first.ticks(12);
    second.ticks(12);
    for &body in &bodies {
        assert_eq!(first.bits(body), second.bits(body));
    }
}
