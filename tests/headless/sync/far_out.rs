//! Positions in `f64`, far from the origin.

use bevy::{math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

#[test]
fn a_slow_body_covers_its_distance_however_far_out_it_is_and_however_it_is_stepped() {
    let kinds: [fn(&mut Sim, Entity); 6] = [
        |_, _| {},
        |sim, body| sim.insert(body, Collider),
        |sim, body| sim.insert(body, Kinematic),
        |sim, body| sim.insert(body, LockedAxes::ROTATION_LOCKED),
        |sim, body| sim.insert(body, AngularVelocity(vec3(1.0, 200.0, 3.0))),
        |sim, body| {
            let parent = sim.spawn(Transform::from_xyz(0.0, 7.0, 0.0));
            sim.insert(body, ChildOf(parent));
        },
    ];
    for distance in [1e4, 1e5, 1e9] {
        let (mut sim, mut bodies) = (Sim::in_space(), Vec::new());
        // Twenty of a kind fill one batch of lanes, and leave some to be stepped alone.
        for (index, kind) in kinds.iter().cycle().take(20 * kinds.len()).enumerate() {
            let place = Transform::from_xyz(distance, 0.0, 1e3 * index as f32);
            let motion = (place, LinearVelocity(Vec3::X * 0.1), WorldPosition::default());
            bodies.push(sim.spawn((block(1.0, vec3(1.0, 2.0, 3.0)), motion)));
            kind(&mut sim, bodies[index]);
        }
        sim.seconds(10.0);
        for body in bodies {
            let x = sim.get::<WorldPosition>(body).x;
            assert!((x - f64::from(distance) - 1.0).abs() < 1e-4, "{x}");
            assert_eq!(sim.position(body).x, x as f32);
        }
    }
}

#[test]
fn a_written_coordinate_is_taken_as_it_is_and_the_others_keep_their_digits() {
    let (mut sim, start) = (Sim::in_space(), DVec3::splat(1e8 + 0.25));
    let body = sim.spawn((block(1.0, Vec3::ONE), WorldPosition(start)));
    sim.ticks(1);
    assert_eq!((sim.get::<WorldPosition>(body).0, sim.position(body)), (start, start.as_vec3()));
    sim.edit::<Transform>(body).translation.y = 3.0;
    sim.ticks(1);
    assert_eq!(sim.get::<WorldPosition>(body).0, start.with_y(3.0));
    sim.edit::<WorldPosition>(body).x += 1e-3;
    sim.ticks(1);
    assert_eq!(sim.get::<WorldPosition>(body).0, start.with_y(3.0) + DVec3::X * 1e-3);
}

#[test]
fn a_child_goes_to_the_world_position_that_is_written_whatever_its_parent_does() {
    let (mut sim, mut random) = (Sim::in_space(), Random::new(1));
    let turned = Transform::from_rotation(tilted()).with_scale(vec3(2.0, 0.5, 1.0));
    let parent = sim.spawn((Kinematic, turned, WorldPosition::default()));
    let child = sim.spawn((block(1.0, Vec3::ONE), WorldPosition::default(), ChildOf(parent)));
    for _ in 0..20 {
        let places = [(); 2].map(|()| random.vector(1e7).as_dvec3() + 0.1);
        sim.insert(child, WorldPosition(places[1]));
        sim.insert(parent, WorldPosition(places[0]));
        sim.ticks(2);
        for (body, place) in [parent, child].into_iter().zip(places) {
            assert!(sim.get::<WorldPosition>(body).distance(place) < 1e-6);
        }
    }
}

#[test]
fn a_box_slides_as_far_and_sleeps_on_a_floor_that_is_a_thousand_kilometres_out() {
    let (mut sim, corner) = (Sim::new(), DVec3::splat(1e6 + 0.01));
    let floor = Shape::from(Cuboid::new(9.0, 1.0, 9.0));
    sim.spawn((Static, Collider, floor, WorldPosition(corner)));
    let motion = (WorldPosition(corner + DVec3::Y), LinearVelocity(Vec3::X * 2.0));
    let body = sim.spawn((block(1.0, Vec3::ONE), Collider, motion));
    sim.seconds(2.0);
    let travel = (sim.get::<WorldPosition>(body).0 - corner).as_vec3();
    assert!(travel.distance(vec3(4.0 / G, 1.0, 0.0)) < 0.01, "{travel}");
    assert!(sim.has::<Sleeping>(body));
}

#[test]
fn a_world_position_that_is_not_finite_is_a_fault_until_it_is_mended() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((block(1.0, Vec3::ONE), WorldPosition(DVec3::NAN)));
    sim.ticks(2);
    assert_eq!(sim.fault(body), Some(Fault::NotFinite(bevy_tumble::Input::Translation)));
    sim.insert(body, WorldPosition(DVec3::ONE));
    sim.ticks(1);
    assert_eq!((sim.fault(body), sim.position(body)), (None, Vec3::ONE));
}
