//! Sleep goes by place: what trembles or is nudged sleeps, and what gets somewhere does not.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::wall, solids::*, *};

/// Whether all of `bodies` are asleep within so many `seconds`.
fn come_to_sleep(sim: &mut Sim, bodies: &[Entity], seconds: usize) -> bool {
    (0..4 * seconds).any(|_| {
        sim.seconds(0.25);
        bodies.iter().all(|&body| is_asleep(sim, body))
    })
}

#[test]
fn a_pen_of_barrels_sleeps() {
    let (mut sim, mut random) = (Sim::new(), Random::new(1));
    sim.spawn(slab());
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let along = (1.0 - side.abs()).with_y(0.0) * 4.2;
        sim.spawn(wall(side * 3.2 - along, side * 4.2 + along + Vec3::Y * 8.0));
    }
    let barrels = Vec::from_iter((0..125).map(|index| {
        let cell = uvec3(index % 5, index / 25, index / 5 % 5).as_vec3() - vec3(2.0, -0.6, 2.0);
        let resistances = (RollingResistance(0.02), SpinningResistance(0.02));
        let barrel = sim.spawn((solid(Cylinder::new(0.3, 0.9), cell * 1.15), resistances));
        sim.edit::<Transform>(barrel).rotation = random.rotation();
        barrel
    }));
    assert!(come_to_sleep(&mut sim, &barrels, 30));
}

#[test]
fn every_dropped_tube_sleeps() {
    let never_sleeps = |&seed: &u64| {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        sim.spawn(ground());
        let (radius, length) = (random.magnitude(0.05, 1.0), random.magnitude(0.3, 6.0));
        let wall = Annulus::new(radius * random.between(0.5, 0.9), radius);
        let place = Vec3::Y * radius * (2.0 + length);
        let resistances = (RollingResistance(0.02), SpinningResistance(0.02));
        let tube = sim.spawn((solid(Extrusion::new(wall, radius * length), place), resistances));
        sim.edit::<Transform>(tube).rotation = random.rotation();
        !come_to_sleep(&mut sim, &[tube], 60)
    };
    assert_eq!(Vec::from_iter((0..40).filter(never_sleeps)), [0; 0]);
}

#[test]
fn a_model_of_many_small_parts_sleeps() {
    for seed in 0..3 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        sim.spawn(slab());
        let pose = Transform::from_xyz(0.0, 1.0, 0.0).with_rotation(random.rotation());
        let model = sim.spawn((RigidBody, Collider, pose));
        for _ in 0..400 {
            let shape = Shape::from(Cuboid::from_length(random.magnitude(0.005, 0.1)));
            let place = Transform::from_translation(random.vector(0.5) * vec3(1.0, 0.4, 0.7));
            sim.spawn((shape, place.with_rotation(random.rotation()), ChildOf(model)));
        }
        assert!(come_to_sleep(&mut sim, &[model], 8), "seed {seed}");
    }
}

#[test]
fn writes_within_a_thousandth_of_a_sleepers_size_leave_it_asleep_unless_they_add_up() {
    for size in [0.02, 1.0, 50.0] {
        let (mut sim, mut random) = (Sim::new(), Random::new(2));
        sim.spawn(ground());
        let stack = [0.5, 1.5].map(|height| sim.spawn(cube(size, Vec3::Y * height * size)));
        assert!(come_to_sleep(&mut sim, &stack, 10));
        let poses = stack.map(|body| sim.get::<Transform>(body));
        for _ in 0..50 {
            for (body, pose) in stack.into_iter().zip(poses) {
                let rotation = Quat::from_scaled_axis(random.vector(2e-4)) * pose.rotation;
                let translation = pose.translation + random.vector(4e-4 * size);
                sim.insert(body, Transform { translation, rotation, ..pose });
            }
            sim.ticks(1);
            assert!(stack.iter().all(|&body| is_asleep(&sim, body)), "{size} m");
        }
        for _ in 0..4 {
            sim.edit::<Transform>(stack[1]).translation.y += 5e-4 * size;
            sim.ticks(1);
        }
        assert!(!is_asleep(&sim, stack[0]), "{size} m");
    }
}

#[test]
fn a_box_that_creeps_steadily_stays_awake() {
    let mut sim = Sim::new();
    sim.spawn((ground(), Friction(0.0)));
    let motion = (Friction(0.0), LinearVelocity(Vec3::X * 0.006));
    let body = sim.spawn((cube(1.0, Vec3::Y * 0.5), motion));
    sim.seconds(10.0);
    assert_close(sim.position(body).x, 0.06, 1e-3);
}
