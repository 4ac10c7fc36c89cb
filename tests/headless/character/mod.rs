//! A body that walks.

mod blocks;
mod bodies;
mod judge;
mod jumps;
mod platforming;
mod riding;
mod state;
mod terrain;
mod tight_spots;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{scenery::*, *};

const RADIUS: f32 = 0.3;
const HALF_HEIGHT: f32 = 0.9;
const MASS: f32 = 80.0;

/// With its feet `at` a point.
fn person(at: Vec3) -> (CharacterController, Shape, Mass, Transform) {
    let capsule = Capsule3d::new(RADIUS, 2.0 * (HALF_HEIGHT - RADIUS));
    (default(), capsule.into(), Mass(MASS), Transform::from_translation(at + Vec3::Y * HALF_HEIGHT))
}

fn floor() -> Fixture {
    wall(vec3(-50.0, -1.0, -50.0), vec3(50.0, 0.0, 50.0))
}

/// One who has been standing at the origin for a moment.
fn spawn_person(sim: &mut Sim) -> Entity {
    let person = sim.spawn(person(Vec3::ZERO));
    sim.ticks(8);
    assert!(sim.has::<Grounded>(person));
    person
}

fn feet(sim: &Sim, person: Entity) -> Vec3 {
    sim.position(person) - sim.rotation(person) * Vec3::Y * HALF_HEIGHT
}

/// Returns where its feet were after each tick, and checks that they never left the ground.
#[track_caller]
fn walk(sim: &mut Sim, person: Entity, velocity: Vec3, seconds: f32) -> Vec<Vec3> {
    sim.insert(person, WalkVelocity(velocity));
    let mut path = Vec::new();
    for tick in 0..(seconds / DT).round() as usize {
        sim.ticks(1);
        path.push(feet(sim, person));
        assert!(
            sim.has::<Grounded>(person),
            "in the air at {} on tick {tick}, walking at {velocity}",
            path[tick]
        );
    }
    path
}

/// How far it gets from rest, speeding up with the default grip.
fn distance_walked(speed: f32, seconds: f32) -> f32 {
    speed * seconds - speed * speed / (2.0 * CharacterController::default().grip * G)
}
