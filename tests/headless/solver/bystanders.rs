//! Things that happen on a heavy dynamic deck. Idle boxes far away on it must change nothing.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

const COUNTS: [u32; 4] = [0, 12, 40, 300];

/// A deck of 20 t whose top is at y = 0, with so many boxes at least 8 m from the origin. Returns the deck too.
fn deck_with(count: u32) -> (Sim, Entity) {
    let mut sim = Sim::new();
    sim.spawn((ground(), Transform::from_xyz(0.0, -0.5, 0.0)));
    let deck = solid(Cuboid::new(40.0, 0.5, 40.0), Vec3::NEG_Y * 0.25);
    let deck = sim.spawn((deck, Mass(2e4), SleepingDisabled));
    for index in 0..count {
        let at = vec3((index % 30) as f32 - 15.0, 0.25, (index / 30) as f32 + 8.0);
        sim.spawn((cube(0.5, at), Mass(10.0)));
    }
    sim.ticks(8);
    (sim, deck)
}

/// A wall that is a part of `deck`, and faces −X at x = 0.
fn add_wall(sim: &mut Sim, deck: Entity) {
    let wall = Shape::from(Cuboid::new(1.0, 3.0, 4.0));
    sim.spawn((wall, Mass(1.0), Transform::from_xyz(0.5, 1.75, 0.0), ChildOf(deck)));
}

#[test]
fn a_tonne_that_falls_on_a_light_box_neither_sinks_nor_throws_it() {
    let mut random = Random::new(1);
    for count in COUNTS {
        let (mut sim, _) = deck_with(count);
        let (side, height) = (random.between(0.2, 0.4), random.between(2.0, 4.0));
        let light = sim.spawn((cube(side, Vec3::Y * side / 2.0), Mass(1.0)));
        let heavy = sim.spawn((cube(1.0, Vec3::Y * (side + 0.5 + height)), Mass(1e3)));
        for tick in 0..128 {
            sim.ticks(1);
            let (sunk, aside) = (side + 0.5 - sim.position(heavy).y, sim.position(light).xz());
            assert!(sunk < 0.004 && aside.length() < 0.01, "{count}, tick {tick}: {sunk}, {aside}");
        }
    }
}

#[test]
fn a_tonne_that_pins_a_light_box_to_a_wall_goes_into_neither() {
    for count in COUNTS {
        let (mut sim, deck) = deck_with(count);
        add_wall(&mut sim, deck);
        let light = sim.spawn((cube(0.3, vec3(-0.15, 0.15, 0.0)), Mass(1.0)));
        let ram = solid(Cuboid::new(1.0, 0.3, 1.0), vec3(-1.9, 0.15, 0.0));
        let ram = sim.spawn((ram, Mass(1e3), LinearVelocity(Vec3::X * 10.0)));
        for tick in 0..64 {
            sim.ticks(1);
            let [wall, light, ram] = [deck, light, ram].map(|body| sim.position(body).x);
            let depths = [light + 0.15 - wall, ram + 0.65 - light];
            assert!(depths.iter().all(|&depth| depth < 0.003), "{count}, tick {tick}: {depths:?}");
        }
    }
}

#[test]
fn a_shot_that_drives_a_crate_into_a_wall_stops_with_it() {
    for (count, gap) in COUNTS.into_iter().zip([0.0, 0.3, 0.1, 0.0]) {
        let (mut sim, deck) = deck_with(count);
        add_wall(&mut sim, deck);
        let target = sim.spawn((cube(0.5, vec3(-0.25 - gap, 0.25, 0.0)), Mass(2.0)));
        let shot = solid(Sphere::new(0.1), vec3(-3.0, 0.25, 0.0));
        let shot = sim.spawn((shot, Mass(20.0), LinearVelocity(Vec3::X * 80.0)));
        sim.ticks(5);
        // Together with the deck they would go on at 0.08 m/s.
        for body in [shot, target] {
            assert!(sim.velocity(body).x.abs() < 0.2, "{count}: {}", sim.velocity(body));
        }
        assert!(sim.position(shot).x < sim.position(target).x - 0.34);
    }
}

#[test]
fn a_bouncy_box_that_falls_flat_comes_straight_back_to_the_square_of_its_restitution() {
    for count in COUNTS {
        let (mut sim, _) = deck_with(count);
        let body = sim.spawn((cube(0.3, Vec3::Y * 1.15), Mass(1.0), Restitution(0.8)));
        let (mut peaks, mut was_rising) = (Vec::new(), false);
        while peaks.len() < 3 {
            sim.ticks(1);
            let is_rising = sim.velocity(body).y > 0.0;
            if core::mem::replace(&mut was_rising, is_rising) && !is_rising {
                peaks.push(sim.position(body).y - 0.15);
            }
        }
        for (peak, expected) in peaks.into_iter().zip([0.64, 0.4096, 0.2621]) {
            assert!((peak - expected).abs() < 0.003, "{count}: {peak} for {expected}");
        }
        assert!(sim.position(body).xz().length() < 0.002, "{count}: {}", sim.position(body));
    }
}

#[test]
fn a_cone_that_spins_on_its_tip_stays_up() {
    for count in COUNTS {
        let (mut sim, _) = deck_with(count);
        let (tilt, height) = (Quat::from_rotation_x(0.1), 0.04);
        let top = sim.spawn(solid(Cone::new(0.04, height), tilt * Vec3::Y * height / 2.0));
        sim.edit::<Transform>(top).rotation = tilt * Quat::from_rotation_x(core::f32::consts::PI);
        sim.insert(top, AngularVelocity(tilt * Vec3::Y * 150.0));
        for tick in 0..256 {
            sim.ticks(1);
            let axis = sim.rotation(top) * Vec3::NEG_Y;
            assert!(axis.y > 0.98, "{count}, tick {tick}: {axis}");
        }
    }
}

#[test]
fn the_deck_and_its_boxes_keep_their_height_whatever_small_thing_spins_on_it() {
    let mut random = Random::new(2);
    for case in 0..8 {
        let (mut sim, deck) = deck_with(12);
        let idle = sim.spawn((cube(0.5, vec3(5.0, 0.25, 0.0)), Mass(10.0)));
        sim.seconds(2.0);
        let heights = |sim: &Sim| Vec2::from([deck, idle].map(|body| sim.position(body).y));
        let (start, size) = (heights(&sim), random.magnitude(0.01, 0.05));
        let shape = match case % 2 {
            0 => Shape::from(Cylinder::new(size, size / 4.0)),
            _ => Shape::from(Cuboid::from_length(size)),
        };
        let spin = AngularVelocity(random.direction() * random.magnitude(10.0, 200.0));
        sim.spawn((solid(shape, Vec3::Y * size * 1.2), Mass(0.01), spin));
        for tick in 0..128 {
            sim.ticks(1);
            let rise = heights(&sim) - start;
            assert!(rise.abs().max_element() < 2e-6, "case {case}, tick {tick}: {rise}");
        }
    }
}

#[test]
fn a_crate_and_a_character_far_out_on_a_turning_deck_do_not_creep() {
    let mut sim = Sim::new();
    let deck = (Kinematic, Collider, Shape::from(Cuboid::new(24.0, 1.0, 24.0)), Friction(2.0));
    let deck = sim.spawn((deck, Transform::from_xyz(0.0, -0.5, 0.0), AngularVelocity(Vec3::Y)));
    let riding = |at: Vec3| (LinearVelocity(Vec3::Y.cross(at)), Friction(2.0));
    let (near, far) = (vec3(9.0, 0.2, 0.0), vec3(-9.0, 0.9, 0.0));
    let load = solid(Cuboid::new(1.0, 0.4, 1.0), near);
    let walker = (CharacterController::default(), Shape::from(Capsule3d::new(0.3, 1.2)));
    let bodies = [
        sim.spawn((load, riding(near), AngularVelocity(Vec3::Y))),
        sim.spawn((walker, Transform::from_translation(far), riding(far))),
    ];
    let on_deck = |sim: &Sim| bodies.map(|it| sim.rotation(deck).inverse() * sim.position(it));
    sim.seconds(1.0);
    let starts = on_deck(&sim);
    sim.seconds(10.0);
    for (now, start) in on_deck(&sim).into_iter().zip(starts) {
        assert!(now.distance(start) < 0.002, "it crept from {start} to {now}");
    }
}
