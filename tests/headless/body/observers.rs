//! What a game does from observers of the plugin's components counts as any other edit.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{
    lifecycle::{OnAdd, OnRemove},
    *,
};

/// A 2 kg crate on a floor.
fn crate_on_floor() -> (Sim, Entity) {
    let mut sim = Sim::new();
    sim.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    let body = sim.spawn((block(2.0, Vec3::ONE), Collider, Transform::from_xyz(0.0, 0.5, 0.0)));
    (sim, body)
}

fn run_until_asleep(sim: &mut Sim, body: Entity) {
    let falls_asleep = (0..200).any(|_| {
        sim.ticks(1);
        sim.has::<Sleeping>(body)
    });
    assert!(falls_asleep);
}

#[test]
fn a_teleport_on_falling_asleep_wakes_the_body() {
    let (mut sim, body) = crate_on_floor();
    sim.add_observer(|add: OnAdd<Sleeping>, mut transforms: Query<&mut Transform>| {
        transforms.get_mut(add.entity).unwrap().translation.y = 9.0;
    });
    run_until_asleep(&mut sim, body);
    sim.seconds(1.0);
    assert_close(sim.position(body).y, 9.0 - G / 2.0, 1e-5);
}

#[test]
fn a_velocity_and_a_spin_on_falling_asleep_are_kept() {
    let (mut sim, body) = crate_on_floor();
    sim.add_observer(|add: OnAdd<Sleeping>, mut commands: Commands| {
        let motion = (LinearVelocity(Vec3::Y * 20.0), AngularVelocity(Vec3::Y * 3.0));
        commands.entity(add.entity).insert(motion);
    });
    run_until_asleep(&mut sim, body);
    sim.seconds(1.0);
    assert_near(sim.velocity(body), Vec3::Y * (20.0 - G), 1e-5);
    assert_near(sim.spin(body), Vec3::Y * 3.0, 1e-5);
}

#[test]
fn an_impulse_on_falling_asleep_is_applied() {
    let (mut sim, body) = crate_on_floor();
    sim.add_observer(|add: OnAdd<Sleeping>, mut forces: Forces| {
        forces.get_mut(add.entity).unwrap().apply_impulse(Vec3::Y * 40.0);
    });
    run_until_asleep(&mut sim, body);
    sim.seconds(1.0);
    assert_near(sim.velocity(body), Vec3::Y * (20.0 - G), 1e-5);
}

#[test]
fn a_teleport_and_a_spin_on_waking_are_not_overwritten() {
    let (mut sim, body) = crate_on_floor();
    run_until_asleep(&mut sim, body);
    sim.add_observer(|remove: OnRemove<Sleeping>, mut commands: Commands| {
        let place = Transform::from_xyz(5.0, 50.0, 0.0);
        commands.entity(remove.entity).insert((place, AngularVelocity(Vec3::X)));
    });
    sim.push(body, |body| body.apply_impulse(Vec3::Y));
    sim.ticks(2);
    assert_near(sim.position(body), vec3(5.0, 50.0, 0.0), 1e-3);
    assert_near(sim.spin(body), Vec3::X, 1e-5);
}

#[test]
fn a_density_for_each_new_part_counts_from_the_first_tick() {
    let mut sim = Sim::new();
    sim.add_observer(|add: OnAdd<PartOf>, mut commands: Commands| {
        commands.entity(add.entity).insert(Density(7.0));
    });
    let cube = || (Shape::from(Cuboid::from_length(1.0)), Transform::default());
    assert_close(sim.weigh(children![cube(), cube()]).mass(), 14.0, 1e-6);
}

#[test]
fn an_observer_may_mend_a_fault() {
    let mut sim = Sim::in_space();
    sim.add_observer(|add: OnAdd<Fault>, mut commands: Commands| {
        commands.entity(add.entity).insert(AngularVelocity(Vec3::X));
    });
    let body = sim.spawn((block(1.0, Vec3::ONE), AngularVelocity(Vec3::NAN)));
    sim.ticks(2);
    assert_eq!(sim.fault(body), None);
    assert_near(sim.spin(body), Vec3::X, 1e-5);
}

#[test]
fn a_spin_given_when_a_joint_breaks_is_kept() {
    let mut sim = Sim::new();
    let (hook, weight) =
        (sim.spawn((Static, Transform::default())), sim.spawn(block(10.0, Vec3::ONE)));
    sim.spawn(FixedJoint::new(hook, weight).with_strength(50.0));
    sim.add_observer(|broke: On<JointBroke>, mut commands: Commands| {
        commands.entity(broke.bodies[1]).insert(AngularVelocity(Vec3::Z));
    });
    sim.ticks(10);
    assert_near(sim.spin(weight), Vec3::Z, 1e-5);
}

#[test]
fn an_observer_may_despawn_what_falls_asleep() {
    let (mut sim, body) = crate_on_floor();
    let upper = sim.spawn((block(2.0, Vec3::ONE), Collider, Transform::from_xyz(0.0, 1.5, 0.0)));
    sim.world_mut().entity_mut(body).observe(|add: OnAdd<Sleeping>, mut commands: Commands| {
        commands.entity(add.entity).despawn();
    });
    sim.seconds(4.0);
    assert_near(sim.position(upper), Vec3::Y * 0.5, 0.02);
}
