//! What passes through what: ignored entities, hooks, and sensors that see sensors.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{scenery::*, solids::*, *};

fn shelf(sim: &mut Sim, y: f32) -> Entity {
    sim.spawn(wall(vec3(-20.0, y - 0.1, -20.0), vec3(20.0, y, 20.0)))
}

fn touches(sim: &Sim, one: Entity, other: Entity) -> bool {
    sim.world().resource::<Contacts>().between(one, other).next().is_some()
}

#[test]
fn a_body_falls_through_what_either_ignores_at_any_speed() {
    for speed in [0.0, 200.0] {
        let mut sim = Sim::new();
        let shelves = [3.0, 2.0, 1.0].map(|y| shelf(&mut sim, y));
        let body = sim.spawn((
            RigidBody,
            Collider,
            Transform::from_xyz(0.0, 4.0, 0.0),
            LinearVelocity(Vec3::NEG_Y * speed),
            IgnoreCollisions::new([shelves[0]]),
        ));
        sim.spawn((
            Shape::from(Sphere::new(0.1)),
            ChildOf(body),
            IgnoreCollisions::new([shelves[1]]),
        ));
        sim.insert(shelves[2], IgnoreCollisions::new([body]));
        let (floor, other) = (shelf(&mut sim, 0.0), sim.spawn(cube(0.2, vec3(2.0, 4.0, 0.0))));
        sim.seconds(2.0);
        assert_close(sim.position(body).y, 0.1, 0.01);
        assert!(touches(&sim, body, floor) && touches(&sim, other, shelves[0]));
    }
}

#[test]
fn a_sleeper_wakes_only_if_a_new_list_or_hook_makes_a_difference_to_it() {
    for uses_hook in [false, true] {
        let mut sim = Sim::new();
        let (floor, strangers) = (shelf(&mut sim, 0.0), [(); 2].map(|()| sim.spawn(())));
        let body = sim.spawn(cube(0.2, Vec3::Y * 0.1));
        for (ignored, stays) in [(strangers[0], true), (strangers[1], true), (body, false)] {
            match uses_hook {
                true => sim.insert(
                    floor,
                    ContactHook::new(move |it| it.is_ignored = it.bodies[1] == ignored),
                ),
                false => sim.insert(floor, IgnoreCollisions::new([ignored])),
            }
            sim.seconds(if ignored == strangers[0] { 2.0 } else { 0.25 });
            assert_eq!((is_asleep(&sim, body), sim.position(body).y > 0.0), (stays, stays));
        }
    }
}

#[test]
fn a_hook_does_what_a_conveyor_a_bumper_or_a_coefficient_does() {
    type Case = (fn(&mut EntityWorldMut), fn(&mut PendingContact));
    let cases: [Case; 4] = [
        (|it| _ = it.insert(Conveyor(Vec3::X * 2.0)), |it| it.surface_velocity = Vec3::X * 2.0),
        (|it| _ = it.insert(Bumper(3.0)), |it| it.min_exit_speed = 3.0),
        (|it| _ = it.insert(Restitution(0.75)), |it| it.restitution = 0.75),
        (|it| _ = it.insert(Friction(0.0)), |it| it.friction = 0.0),
    ];
    for (index, (component, hook)) in cases.into_iter().enumerate() {
        for is_floor_first in [false, true] {
            let ends = [false, true].map(|uses_hook| {
                let mut sim = Sim::new();
                let [one, other] = [(); 2].map(|()| sim.spawn(()));
                let (floor, body) = if is_floor_first { (one, other) } else { (other, one) };
                sim.insert(one, Collider);
                sim.insert(floor, slab());
                sim.insert(
                    body,
                    (solid(Sphere::new(0.25), Vec3::Y * 0.75), LinearVelocity(Vec3::Z)),
                );
                match uses_hook {
                    true => sim.insert(floor, ContactHook::new(hook)),
                    false => component(&mut sim.world_mut().entity_mut(floor)),
                }
                sim.seconds(1.0);
                sim.position(body)
            });
            assert!(ends[0].distance(ends[1]) < 0.005, "case {index}: {ends:?}");
        }
    }
}

#[test]
fn a_hook_sees_its_own_shape_first_and_a_bad_edit_is_left_out() {
    let mut sim = Sim::new();
    let floor = sim.spawn((slab(), SurfaceMaterial(7)));
    let body = sim.spawn((cube(0.5, Vec3::Y * 0.25), LinearVelocity(Vec3::X * 3.0)));
    sim.insert(
        body,
        ContactHook::new(move |it| {
            let is_as_told = it.parts == [body, floor]
                && it.normal.y > 0.99
                && it.other_material == Some(SurfaceMaterial(7));
            (it.is_ignored, it.friction) = (!is_as_told, f32::NAN);
        }),
    );
    sim.seconds(2.0);
    assert_near(sim.position(body), vec3(9.0 / (2.0 * 0.5 * G), 0.25, 0.0), 0.01);
}

#[test]
fn a_character_walks_through_a_step_that_it_ignores_or_that_a_hook_turns_off() {
    for way in 0..3 {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let step = sim.spawn(wall(vec3(1.0, 0.0, -2.0), vec3(9.0, 0.2, 2.0)));
        let person = sim.spawn((
            CharacterController::default(),
            Shape::from(Capsule3d::new(0.3, 1.2)),
            Transform::from_xyz(0.0, 0.9, 0.0),
            WalkVelocity(Vec3::X * 3.0),
        ));
        match way {
            0 => sim.insert(person, IgnoreCollisions::new([step])),
            1 => sim.insert(step, IgnoreCollisions::new([person])),
            _ => sim.insert(step, ContactHook::new(|it| it.is_ignored = true)),
        }
        sim.seconds(1.0);
        assert!(sim.position(person).x > 2.5 && (sim.position(person).y - 0.9).abs() < 0.005);
    }
}

#[test]
fn two_sensors_see_each_other_if_either_detects_sensors() {
    for detecting in [None, Some(0), Some(1)] {
        let mut sim = Sim::in_space();
        let zone = sim.spawn((wall(Vec3::NEG_ONE, Vec3::ONE), Sensor));
        let hitbox = sim.spawn((
            Kinematic,
            Collider,
            Sensor,
            Shape::from(Sphere::new(0.2)),
            Transform::from_xyz(-3.0, 0.0, 0.0),
            LinearVelocity(Vec3::X * 3.0),
        ));
        detecting.into_iter().for_each(|side| sim.insert([zone, hitbox][side], DetectsSensors));
        let seen = [0.5, 0.5, 1.0].map(|seconds| {
            sim.seconds(seconds);
            touches(&sim, zone, hitbox)
        });
        assert_eq!(seen, [false, detecting.is_some(), false]);
    }
}
