//! Snapshots, edits and bad input.

use bevy_tumble::Input;

use super::*;
use crate::sync::rollback::{restore, snapshot};

#[test]
fn a_snapshot_replays_a_walk_to_the_same_bits() {
    for at in [5, 70, 130, 250] {
        let mut sim = Sim::new();
        sim.spawn(floor());
        sim.spawn(wall(vec3(1.0, 0.0, -5.0), vec3(9.0, 0.2, 5.0)));
        let load =
            sim.spawn((block(20.0, Vec3::ONE), Collider, Transform::from_xyz(3.0, 0.7, 0.2)));
        let person = spawn_person(&mut sim);
        let play = |sim: &mut Sim, tick: usize| {
            sim.insert(
                person,
                WalkVelocity(if (150..280).contains(&tick) { Vec3::ZERO } else { Vec3::X * 2.0 }),
            );
            match tick {
                100..140 => sim.insert(person, Crouch),
                60 | 300 => sim.insert(person, Jump(3.0)),
                _ => sim.remove::<Crouch>(person),
            }
            sim.ticks(1);
            [person, load].map(|body| sim.bits(body))
        };
        (0..at).for_each(|tick| _ = play(&mut sim, tick));
        let saved = snapshot(sim.world_mut());
        let first = Vec::from_iter((at..340).map(|tick| play(&mut sim, tick)));
        sim.remove::<Crouch>(person);
        restore(sim.world_mut(), &saved);
        for (tick, expected) in (at..).zip(first) {
            assert_eq!(play(&mut sim, tick), expected, "tick {tick} from {at}");
        }
    }
}

#[test]
fn bad_input_freezes_it_until_it_is_mended() {
    let mut sim = Sim::new();
    sim.spawn(floor());
    let person = spawn_person(&mut sim);
    sim.insert(person, WalkVelocity(Vec3::NAN));
    sim.ticks(2);
    assert_eq!(sim.fault(person), Some(Fault::NotFinite(Input::WalkVelocity)));
    sim.insert(person, (WalkVelocity(Vec3::X), CharacterController::default().with_grip(-1.0)));
    sim.ticks(2);
    assert_eq!(sim.fault(person), Some(Fault::Negative(Input::CharacterController)));
    assert_eq!(feet(&sim, person).x, 0.0);
    sim.insert(person, CharacterController::default());
    sim.seconds(1.0);
    assert_eq!(sim.fault(person), None);
    assert_near(sim.velocity(person), Vec3::X, 1e-3);
}

#[test]
fn one_whose_step_overflows_is_not_stood_up_set_down_or_steered() {
    let leaning = Transform::from_xyz(0.0, 5.0, 0.0).with_rotation(Quat::from_rotation_x(1.0));
    let hovering = Transform::from_xyz(0.0, HALF_HEIGHT + 0.01, 0.0);
    for start in [leaning, hovering] {
        let mut sim = Sim::new();
        sim.spawn(floor());
        let person = spawn_person(&mut sim);
        sim.insert(person, (start, LinearVelocity::default(), WalkVelocity(Vec3::X)));
        sim.insert(person, (Mass(1e-3), Force(Vec3::Z * f32::MAX)));
        sim.ticks(3);
        assert_eq!(sim.fault(person), Some(Fault::Overflow));
        assert_eq!(sim.world().get::<Transform>(person), Some(&start));
        assert_eq!(sim.velocity(person), Vec3::ZERO);

        sim.insert(person, (Mass(MASS), Force::default()));
        sim.seconds(2.0);
        assert_near(sim.rotation(person) * Vec3::Y, Vec3::Y, 1e-5);
        assert_near(sim.velocity(person), Vec3::X, 1e-3);
    }
}

#[test]
fn it_falls_when_its_floor_goes_and_is_a_plain_body_without_its_controller() {
    let mut sim = Sim::new();
    let trapdoor = sim.spawn(floor());
    sim.spawn(fixture(InfinitePlane3d::default(), Transform::from_xyz(0.0, -3.0, 0.0)));
    let person = spawn_person(&mut sim);
    sim.insert(person, Crouch);
    sim.seconds(1.0);
    assert!(sim.has::<Sleeping>(person));
    sim.world_mut().despawn(trapdoor);
    sim.seconds(0.5);
    assert!(!sim.has::<Grounded>(person));
    assert_close(feet(&sim, person).y, -G / 8.0, 0.07);

    sim.seconds(1.0);
    sim.remove::<CharacterController>(person);
    sim.insert(person, WalkVelocity(Vec3::X));
    sim.seconds(1.0);
    assert!(!sim.has::<Grounded>(person) && !sim.has::<Crouching>(person));
    assert_near(feet(&sim, person), Vec3::Y * -3.0, 1e-3);
}

#[test]
fn queries_see_the_stance_of_a_restored_snapshot() {
    let mut sim = Sim::new();
    sim.spawn(floor());
    let person = spawn_person(&mut sim);
    let at_head = Ray3d::new(vec3(-3.0, 1.6, 0.0), Dir3::X);
    let is_hit =
        |sim: &mut Sim| sim.space(|space| space.cast_ray(at_head, 9.0, &default()).is_some());
    let standing = snapshot(sim.world_mut());
    sim.insert(person, Crouch);
    sim.ticks(2);
    let crouched = snapshot(sim.world_mut());
    for (saved, is_standing) in [(standing, true), (crouched, false)] {
        assert_eq!(is_hit(&mut sim), !is_standing);
        restore(sim.world_mut(), &saved);
        refresh_spatial_query(sim.world_mut());
        assert_eq!(is_hit(&mut sim), is_standing);
    }
}

#[test]
fn a_sleeper_takes_up_a_new_controller_and_a_gentler_slope() {
    let mut sim = Sim::new();
    sim.spawn(fixture(
        InfinitePlane3d::default(),
        Transform::from_rotation(Quat::from_rotation_z(0.2)),
    ));
    let person = sim.spawn(person(Vec3::Y * 0.05));
    sim.seconds(1.0);
    sim.remove::<CharacterController>(person);
    sim.seconds(2.0);
    assert!(sim.has::<Sleeping>(person) && !sim.has::<Grounded>(person));
    sim.insert(person, CharacterController::default());
    sim.seconds(1.0);
    assert!(sim.has::<Sleeping>(person) && sim.has::<Grounded>(person));
    sim.edit::<CharacterController>(person).max_slope = 0.1;
    sim.ticks(2);
    assert!(!sim.has::<Grounded>(person));
}

#[test]
fn a_jump_that_cannot_be_made_is_not_kept_for_later() {
    let mut sim = Sim::new();
    sim.spawn(floor());
    let person = spawn_person(&mut sim);
    sim.insert(person, (Kinematic, Jump(5.0)));
    sim.ticks(1);
    sim.remove::<Kinematic>(person);
    sim.ticks(4);
    assert!(feet(&sim, person).y < 0.01);
    sim.insert(person, Jump(f32::NAN));
    sim.ticks(1);
    assert_eq!(sim.fault(person), Some(Fault::NotFinite(Input::Jump)));
    sim.ticks(2);
    assert!(sim.fault(person).is_none() && sim.has::<Grounded>(person));
}
