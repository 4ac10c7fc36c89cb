//! Moving the whole world, as a game does to keep the player near the origin.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::{
    support::{random::Random, scenery::wall, *},
    sync::rollback::{restore, snapshot},
};

fn shift(sim: &mut Sim, offset: Vec3) {
    let mut roots = sim.world_mut().query_filtered::<&mut Transform, Without<ChildOf>>();
    roots.iter_mut(sim.world_mut()).for_each(|mut transform| transform.translation += offset);
}

fn crate_at(x: f32, y: f32) -> impl Bundle {
    (block(1.0, Vec3::ONE), Collider, Transform::from_xyz(x, y, 0.0))
}

/// A stack, a child, a door, a weight on a joint, a floating body and a character, all asleep.
fn sleeping_world() -> (Sim, [Entity; 7]) {
    let mut sim = Sim::new();
    sim.spawn(wall(vec3(-30.0, -1.0, -30.0), vec3(30.0, 0.0, 30.0)));
    sim.spawn((Collider, Sensor, Shape::default(), Transform::from_xyz(0.5, 0.6, 0.0)));
    let room = sim.spawn(Transform::from_xyz(0.0, 0.0, 4.0));
    let hook = sim.spawn((Static, Transform::from_xyz(9.0, 5.0, 0.0)));
    let character = (CharacterController::default(), Shape::from(Capsule3d::new(0.3, 1.2)));
    let sleepers = [
        sim.spawn(crate_at(0.0, 0.5)),
        sim.spawn(crate_at(0.1, 1.5)),
        sim.spawn((crate_at(0.0, 0.5), ChildOf(room))),
        sim.spawn((crate_at(6.0, 3.0), Hinge::new(Dir3::Z).at(Vec3::Y))),
        sim.spawn(crate_at(9.0, 3.0)),
        sim.spawn((crate_at(12.0, 3.0), GravityScale(0.0))),
        sim.spawn((character, Transform::from_xyz(-5.0, 0.9, 0.0))),
    ];
    sim.spawn(SphericalJoint::new(hook, sleepers[4]));
    sim.seconds(3.0);
    assert!(sleepers.iter().all(|&body| sim.has::<Sleeping>(body)));
    (sim, sleepers)
}

#[test]
fn contacts_joints_and_sleep_outlast_a_shift() {
    for seed in 0..5 {
        let ((mut sim, sleepers), mut random) = (sleeping_world(), Random::new(seed));
        let restless = sim.spawn((crate_at(-9.0, 0.5), SleepingDisabled));
        sim.ticks(20);
        for _ in 0..3 {
            let point = |sim: &Sim| {
                let contact = sim.world().resource::<Contacts>().of(sleepers[2]).next().unwrap();
                [contact.point, sim.get::<Grounded>(sleepers[6]).point]
            };
            let (before, offset) = (point(&sim), random.vector(300.0));
            shift(&mut sim, offset);
            for _ in 0..3 {
                sim.ticks(1);
                assert_eq!(
                    sleepers.map(|body| sim.has::<Sleeping>(body)),
                    [true; 7],
                    "seed {seed}"
                );
                assert!(sim.world().resource::<Messages<ContactStarted>>().is_empty());
                assert!(sim.world().resource::<Messages<ContactEnded>>().is_empty());
                assert!(sim.velocity(restless).length() < 0.01);
            }
            for (now, before) in point(&sim).into_iter().zip(before) {
                assert!(now.distance(before + offset) < 1e-3);
            }
        }
        let places = sleepers.map(|body| sim.position(body));
        sleepers.iter().for_each(|&body| sim.remove::<Sleeping>(body));
        sim.seconds(0.3);
        for (body, place) in sleepers.into_iter().zip(places) {
            assert!(sim.position(body).distance(place) < 5e-3, "seed {seed}");
        }
    }
}

#[test]
fn a_body_that_is_left_behind_wakes() {
    let (mut sim, sleepers) = sleeping_world();
    shift(&mut sim, Vec3::NEG_Y * 100.0);
    sim.edit::<Transform>(sleepers[1]).translation.y += 100.0;
    sim.seconds(1.0);
    assert_close(sim.velocity(sleepers[1]).y, -G, 1e-5);
}

#[test]
fn a_shift_may_be_rolled_back() {
    let (mut sim, sleepers) = sleeping_world();
    let before = snapshot(sim.world_mut());
    shift(&mut sim, vec3(100.0, 7.0, -30.0));
    let after = snapshot(sim.world_mut());
    for saved in [&after, &before, &after] {
        restore(sim.world_mut(), saved);
        sim.ticks(2);
        assert_eq!(sleepers.map(|body| sim.has::<Sleeping>(body)), [true; 7]);
    }
}
