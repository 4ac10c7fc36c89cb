//! What a game hears.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{solids::*, *};

/// The contacts that start and end in the next `seconds`, as `body` sees them.
fn listen(sim: &mut Sim, body: Entity, seconds: f32) -> (Vec<Contact>, Vec<Contact>) {
    let (mut started, mut ended) = (Vec::new(), Vec::new());
    for _ in 0..(seconds / DT) as usize {
        sim.ticks(1);
        started.extend(
            sim.world_mut()
                .resource_mut::<Messages<ContactStarted>>()
                .drain()
                .filter_map(|it| it.seen_from(body)),
        );
        ended.extend(
            sim.world_mut()
                .resource_mut::<Messages<ContactEnded>>()
                .drain()
                .filter_map(|it| it.seen_from(body)),
        );
    }
    (started, ended)
}

#[test]
fn a_landing_is_announced_once_and_outlasts_sleep() {
    let mut sim = Sim::new();
    let floor = sim.spawn(slab());
    let body = sim.spawn((cube(1.0, vec3(3.0, 1.5, 0.0)), Mass(2.0)));
    let (started, ended) = listen(&mut sim, body, 3.0);
    assert!(is_asleep(&sim, body) && started.len() == 1 && ended.is_empty());
    let landing = started[0];
    assert_eq!(
        (landing.bodies, landing.normal, landing.is_sensor),
        ([body, floor], Vec3::Y, false)
    );
    assert_near(landing.point, Vec3::X * 3.0, 0.01);
    assert_near(landing.impulse, Vec3::Y * 2.0 * (2.0 * G).sqrt(), 0.04);
    let resting: Vec<_> = sim.world().resource::<Contacts>().of(body).collect();
    assert_near(resting[0].impulse, Vec3::Y * 2.0 * G * DT, 1e-3);

    sim.world_mut().despawn(floor);
    let (started, ended) = listen(&mut sim, body, 0.5);
    assert!(started.is_empty() && ended.len() == 1 && ended[0].bodies == [body, floor]);
}

#[test]
fn a_sensor_reports_what_passes_through_and_pushes_nothing() {
    for speed in [4.0, 400.0] {
        let mut sim = Sim::in_space();
        sim.spawn((Collider, Sensor, Shape::from(Cuboid::new(0.1, 2.0, 2.0))));
        for (y, is_kinematic) in [(0.5, false), (-0.5, true)] {
            let body = sim.spawn((
                solid(Sphere::new(0.1), vec3(-2.0, y, 0.0)),
                LinearVelocity(Vec3::X * speed),
            ));
            if is_kinematic {
                sim.insert(body, Kinematic);
            }
            let (started, ended) = listen(&mut sim, body, 1.0);
            assert!(started.len() == 1 && started[0].is_sensor && ended.len() == 1);
            assert_eq!(sim.velocity(body), Vec3::X * speed);
        }
    }
}

#[test]
fn a_body_that_sleeps_in_a_sensor_stays_in_it() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let zone = sim.spawn((Static, Collider, Sensor, Shape::from(Sphere::new(3.0))));
    let body = sim.spawn(cube(1.0, Vec3::Y * 0.5));
    let (started, ended) = listen(&mut sim, zone, 3.0);
    assert!(is_asleep(&sim, body) && started.len() == 1 && ended.is_empty());
    sim.edit::<Transform>(zone).translation.x = 9.0;
    let (started, ended) = listen(&mut sim, zone, 1.0);
    assert!(started.is_empty() && ended.len() == 1);
}
