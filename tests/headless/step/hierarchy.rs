//! Bodies under parents.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::*;

#[test]
fn a_child_behaves_as_a_root_at_the_same_world_pose() {
    let mut sim = Sim::new();
    let outer = Transform::from_rotation(tilted()).with_scale(Vec3::splat(3.0));
    let inner = Transform::from_xyz(1.0, 2.0, 3.0).with_rotation(Quat::from_rotation_x(1.0));
    let body = (
        the_box(),
        AngularVelocity(vec3(1.0, 2.0, 3.0)),
        Torque(Vec3::X),
        LocalTorque(Vec3::Z * 0.3),
        AngularDamping(0.1),
    );
    let grandparent = sim.spawn(outer);
    let parent = sim.spawn((inner, ChildOf(grandparent)));
    let child = sim.spawn((body, ChildOf(parent)));
    let root = sim.spawn((body, outer * inner));
    sim.seconds(2.0);
    assert!(
        angle_between(
            (outer * inner).rotation * sim.rotation(child),
            sim.rotation(root).as_dquat()
        ) < 2e-5
    );
    assert_near(sim.momentum(child), sim.momentum(root), 1e-5);
    assert_near(sim.spin(child), sim.spin(root), 2e-5);
}

#[test]
fn a_turning_parent_carries_its_child_and_feels_nothing() {
    let mut sim = Sim::new();
    // Spawned first, and still stepped after its parent.
    let [resting, spinning] =
        [0.0, 1.0].map(|speed| sim.spawn((the_box(), AngularMomentum(Vec3::ONE * speed))));
    let [parent, alone] =
        [(); 2].map(|()| sim.spawn((the_box(), AngularVelocity(vec3(1.0, 2.0, 3.0)))));
    let middle = sim.spawn((the_box(), AngularVelocity(Vec3::Z * 5.0), ChildOf(parent)));
    sim.world_mut().entity_mut(middle).add_children(&[resting, spinning]);
    sim.seconds(1.0);
    assert_eq!(sim.bits(parent), sim.bits(alone));
    assert_eq!((sim.rotation(resting), sim.spin(resting)), (Quat::IDENTITY, Vec3::ZERO));
    assert_eq!(sim.momentum(spinning), Vec3::ONE);
    let world = sim.get::<GlobalTransform>(spinning).rotation();
    assert_near(
        sim.spin(spinning),
        world * (the_box().inverse_moments() * (world.inverse() * Vec3::ONE)),
        1e-5,
    );
}

#[test]
fn a_child_of_a_mirrored_parent_turns_the_way_its_velocity_says() {
    let mut sim = Sim::new();
    let parent = sim.spawn(Transform::from_rotation(tilted()).with_scale(vec3(-1.0, 1.0, 1.0)));
    let spin = vec3(0.3, 0.5, -0.4);
    let child = sim.spawn((moments(1.0, 1.0, 1.0), AngularVelocity(spin), ChildOf(parent)));
    sim.seconds(1.0);
    let expected =
        Quat::from_scaled_axis(spin) * sim.get::<Transform>(parent).transform_point(Vec3::ONE);
    assert_near(sim.get::<GlobalTransform>(child).transform_point(Vec3::ONE), expected, 1e-5);
}

#[test]
fn a_bad_parent_freezes_its_child_until_it_is_mended() {
    let mut sim = Sim::new();
    let parent = sim.spawn(Transform::from_rotation(Quat::NAN));
    let child = sim.spawn((the_box(), AngularVelocity(Vec3::X), ChildOf(parent)));
    sim.ticks(2);
    assert_eq!(
        (sim.fault(child), sim.rotation(child)),
        (Some(Fault::Ancestor(parent)), Quat::IDENTITY)
    );
    sim.insert(parent, Transform::IDENTITY);
    sim.ticks(1);
    assert_eq!(sim.fault(child), None);
    assert_near(sim.spin(child), Vec3::X, 1e-6);
}

#[test]
fn a_cycle_of_parents_is_a_fault_and_not_a_hang() {
    let mut app = App::new();
    app.add_plugins(TumblePlugin::default());
    let world = app.world_mut();
    let first = world.spawn(the_box()).id();
    let second = world.spawn((Transform::IDENTITY, ChildOf(first))).id();
    world.entity_mut(first).insert(ChildOf(second));
    world.run_schedule(FixedUpdate);
    assert_eq!(world.get(first), Some(&Fault::HierarchyCycle));
}
