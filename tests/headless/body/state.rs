//! Who writes what, and when.

use approx::assert_relative_eq;
use bevy::{ecs::reflect::AppTypeRegistry, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::*;

/// Enough alike bodies that some are stepped in lanes and some one by one.
fn crowd(sim: &mut Sim, bundle: impl Bundle + Clone) -> Vec<Entity> {
    (0..19).map(|_| sim.spawn(bundle.clone())).collect()
}

#[test]
fn writing_the_velocity_sets_the_momentum_with_that_ticks_inertia() {
    let mut sim = Sim::new();
    for body in crowd(&mut sim, (the_box(), AngularVelocity(Vec3::X))) {
        sim.ticks(2);
        sim.insert(body, (AngularVelocity(Vec3::X * 2.0), moments(7.0, 8.0, 9.0)));
        sim.ticks(1);
        assert_near(sim.momentum(body), Vec3::X * 14.0, 1e-6);
        sim.edit::<AngularVelocity>(body).0 = Vec3::ZERO;
        sim.ticks(1);
        assert_eq!(sim.momentum(body), Vec3::ZERO);
    }
}

#[test]
fn a_nonzero_momentum_beats_a_velocity_written_with_it() {
    let mut sim = Sim::new();
    let body =
        sim.spawn((moments(2.0, 2.0, 2.0), AngularVelocity(Vec3::X), AngularMomentum(Vec3::Y)));
    sim.ticks(1);
    assert_eq!(sim.momentum(body), Vec3::Y);
    sim.insert(body, (AngularVelocity(Vec3::X), AngularMomentum(Vec3::ZERO)));
    sim.ticks(1);
    assert_near(sim.momentum(body), Vec3::X * 2.0, 1e-6);
    sim.insert(body, AngularMomentum(Vec3::ZERO));
    sim.ticks(1);
    assert_eq!(sim.spin(body), Vec3::ZERO);
}

#[test]
fn a_velocity_written_just_after_the_tick_counts() {
    let mut sim = Sim::new();
    let double = |mut spin: Single<&mut AngularVelocity>| spin.0 *= 2.0;
    sim.add_systems(FixedUpdate, double.after(TumbleSystems));
    let body = sim.spawn((moments(1.0, 1.0, 1.0), AngularVelocity(Vec3::X)));
    sim.ticks(4);
    assert_near(sim.momentum(body), Vec3::X * 8.0, 1e-6);
}

#[test]
fn a_velocity_or_momentum_given_before_the_inertia_waits_for_it() {
    let mut sim = Sim::new();
    let bodies = [sim.spawn(AngularVelocity(Vec3::X)), sim.spawn(AngularMomentum(Vec3::X * 3.0))];
    for body in bodies {
        sim.ticks(5);
        sim.insert(body, moments(3.0, 4.0, 5.0));
        sim.ticks(1);
        assert_near(sim.momentum(body), Vec3::X * 3.0, 1e-6);
    }
}

#[test]
fn editing_the_inertia_keeps_the_momentum() {
    let mut sim = Sim::new();
    let body = sim.spawn((moments(4.0, 4.0, 4.0), AngularVelocity(Vec3::Y)));
    sim.ticks(3);
    sim.insert(body, moments(4.0, 1.0, 4.0));
    sim.ticks(1);
    assert_relative_eq!(sim.momentum(body), Vec3::Y * 4.0);
    assert_relative_eq!(sim.spin(body), Vec3::Y * 4.0);
}

#[test]
fn the_outputs_fit_the_pose_after_every_tick_and_after_a_teleport_at_rest() {
    let mut sim = Sim::new();
    let frame = Quat::from_rotation_y(0.6);
    let inertia = InverseInertiaLocal::new(vec3(1.0, 2.0, 2.5), frame);
    let scaled = Transform::from_xyz(1.0, 2.0, 3.0).with_scale(vec3(2.0, 3.0, 4.0));
    let mut bodies = Vec::new();
    for speed in [1.0, 100.0, 0.0] {
        bodies.extend(crowd(
            &mut sim,
            (inertia, scaled, AngularVelocity(vec3(1.0, 2.0, 3.0) * speed)),
        ));
    }
    for tick in 0..6 {
        if tick == 4 {
            bodies.iter().for_each(|&body| sim.edit::<Transform>(body).rotation = tilted());
        }
        sim.ticks(1);
        for &body in &bodies {
            let axes = Mat3::from_quat(sim.rotation(body) * frame);
            let expected = axes * Mat3::from_diagonal(vec3(1.0, 2.0, 2.5)) * axes.transpose();
            assert_relative_eq!(sim.get::<InverseInertiaWorld>(body).0, expected, epsilon = 3e-6);
            assert_near(sim.spin(body), expected * sim.momentum(body), 3e-6);
            assert_eq!(sim.get::<Transform>(body).with_rotation(Quat::IDENTITY), scaled);
        }
    }
}

#[test]
fn a_resting_body_is_not_written_even_among_moving_ones() {
    let mut sim = Sim::new();
    let rough = Transform::from_rotation(Quat::from_xyzw(0.707, 0.0, 0.0, 0.707));
    let mut resting =
        vec![sim.spawn((the_box(), rough)), sim.spawn((moments(1.0, 0.0, 1.0), rough))];
    for _ in 0..20 {
        resting.push(sim.spawn((the_box(), Transform::from_rotation(tilted()))));
        resting.push(sim.spawn((
            the_box(),
            Transform::from_rotation(tilted()),
            AngularMomentum(Vec3::X * 1e-9),
        )));
        sim.spawn((the_box(), AngularVelocity(Vec3::ONE)));
    }
    let parent = sim.spawn(Transform::from_rotation(tilted()));
    resting.push(sim.spawn((the_box(), ChildOf(parent), Torque::default(), AngularDamping(1.0))));
    let stamps = |sim: &Sim| -> Vec<_> {
        let of = |&body| {
            [
                sim.stamp::<Transform>(body),
                sim.stamp::<AngularMomentum>(body),
                sim.stamp::<AngularVelocity>(body),
                sim.stamp::<InverseInertiaWorld>(body),
            ]
        };
        resting.iter().map(of).collect()
    };
    sim.ticks(1);
    let before = stamps(&sim);
    sim.ticks(5);
    assert_eq!(stamps(&sim), before);
}

#[test]
fn a_moving_body_is_marked_as_changed() {
    let mut sim = Sim::new();
    let bodies = crowd(&mut sim, (the_box(), AngularVelocity(Vec3::ONE)));
    sim.ticks(5);
    for body in bodies {
        assert_relative_eq!(
            sim.get::<GlobalTransform>(body).rotation(),
            sim.rotation(body),
            epsilon = 1e-6
        );
    }
}

#[test]
fn a_static_body_never_turns_and_torque_does_not_pile_up_on_it() {
    let mut sim = Sim::new();
    let bodies = crowd(&mut sim, (moments(2.0, 2.0, 2.0), AngularVelocity(Vec3::X)));
    sim.ticks(3);
    for body in bodies {
        let (rotation, momentum) = (sim.rotation(body), sim.momentum(body));
        sim.insert(body, (Static, Torque(Vec3::ONE), AngularDamping(1.0)));
        sim.ticks(10);
        assert_eq!((sim.rotation(body), sim.momentum(body)), (rotation, momentum));
        assert_eq!(
            (sim.spin(body), sim.get::<InverseInertiaWorld>(body).0),
            (Vec3::ZERO, Mat3::ZERO)
        );

        sim.remove::<(Static, Torque, AngularDamping)>(body);
        sim.ticks(1);
        assert_near(sim.spin(body), Vec3::X, 1e-6);
        assert_ne!(sim.rotation(body), rotation);
    }
}

#[test]
fn a_velocity_given_to_a_static_body_waits_for_its_release() {
    let mut sim = Sim::new();
    let body = sim.spawn((the_box(), Static, AngularVelocity(Vec3::X)));
    let massless = sim.spawn((Static, AngularVelocity(Vec3::X)));
    sim.ticks(5);
    assert_eq!([sim.spin(body), sim.momentum(body), sim.spin(massless)], [Vec3::ZERO; 3]);
    assert_eq!(sim.fault(massless), None);
    sim.remove::<Static>(body);
    sim.ticks(1);
    assert_near(sim.spin(body), Vec3::X, 1e-6);
    assert!(sim.world().get::<PendingAngularVelocity>(body).is_none());
}

#[test]
fn a_body_that_loses_a_required_component_gets_it_back() {
    let mut sim = Sim::new();
    let body = sim.spawn((the_box(), AngularVelocity(Vec3::X)));
    sim.ticks(1);
    sim.remove::<InverseInertiaWorld>(body);
    sim.ticks(63);
    assert!(angle_between(sim.rotation(body), bevy::math::DQuat::from_rotation_x(1.0)) < 1e-6);
}

#[test]
fn every_component_is_reflected() {
    let sim = Sim::new();
    let registry = sim.world().resource::<AppTypeRegistry>().read();
    for name in [
        "AngularMomentum",
        "AngularVelocity",
        "InverseInertiaLocal",
        "InverseInertiaWorld",
        "Torque",
        "LocalTorque",
        "AngularDamping",
        "Static",
        "Fault",
    ] {
        let registration =
            registry.get_with_type_path(&format!("bevy_tumble::{name}")).expect(name);
        assert!(registration.data::<ReflectComponent>().is_some(), "{name}");
    }
}

#[test]
fn a_body_in_a_batch_at_rest_still_follows_every_edit() {
    let edits: [fn(&mut Sim, Entity); 5] = [
        |sim, body| sim.insert(body, Transform::from_rotation(tilted())),
        |sim, body| sim.insert(body, moments(1.0, 2.0, 3.0)),
        |sim, body| sim.remove::<Static>(body),
        |sim, body| sim.remove::<LockedAxes>(body),
        |sim, body| sim.remove::<ChildOf>(body),
    ];
    for (case, edit) in edits.into_iter().enumerate() {
        let mut sim = Sim::new();
        let (bodies, parent) = (
            [(); 32].map(|()| sim.spawn(the_box())),
            sim.spawn(Transform::from_rotation(tilted())),
        );
        match case {
            2 => sim.insert(bodies[0], Static),
            3 => sim.insert(bodies[0], LockedAxes::ALL_LOCKED),
            4 => sim.insert(bodies[0], ChildOf(parent)),
            _ => {}
        }
        sim.ticks(3);
        edit(&mut sim, bodies[0]);
        sim.ticks(1);
        let (axes, inertia) =
            (Mat3::from_quat(sim.rotation(bodies[0])), sim.get::<InverseInertiaLocal>(bodies[0]));
        let expected = axes * Mat3::from_diagonal(inertia.inverse_moments()) * axes.transpose();
        assert!(
            sim.get::<InverseInertiaWorld>(bodies[0]).abs_diff_eq(expected, 1e-5),
            "case {case}"
        );
    }
}
