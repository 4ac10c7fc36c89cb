//! Bad input freezes one body, says why, and loses nothing.

use bevy::prelude::*;
use bevy_tumble::{Input, prelude::*};

use crate::support::{logs::warnings_about, *};

/// Spoils one body in the middle of a batch with `bad`, and mends it with `good`.
#[track_caller]
fn check(bad: impl Bundle, good: impl Bundle, expected: Fault) {
    let name = format!("spoiled at {}", core::panic::Location::caller());
    let mut sim = Sim::new();
    let healthy = (
        the_box(),
        AngularVelocity(Vec3::ONE),
        Torque(Vec3::X),
        LocalTorque::default(),
        AngularDamping(0.1),
    );
    let bodies: Vec<_> = (0..20).map(|_| sim.spawn((healthy, Name::default()))).collect();
    let (neighbour, body, distant) = (bodies[4], bodies[5], bodies[19]);
    sim.ticks(2);

    sim.insert(body, (bad, Name::new(name.clone())));
    let before = (sim.bits(body), sim.stamp::<Transform>(body));
    sim.ticks(5);
    assert_eq!(sim.fault(body), Some(expected.clone()));
    assert_eq!((sim.bits(body), sim.stamp::<Transform>(body)), before);
    assert_eq!((sim.fault(neighbour), sim.bits(neighbour)), (None, sim.bits(distant)));
    let warnings = warnings_about(&name);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert!(warnings[0].contains(&body.to_string()) && warnings[0].contains(&expected.to_string()));

    sim.insert(body, good);
    let frozen = sim.rotation(body);
    sim.ticks(1);
    assert_eq!(sim.fault(body), None);
    assert!(sim.rotation(body).is_finite() && sim.rotation(body) != frozen);
}

#[test]
fn a_nan_or_infinite_input_is_a_fault() {
    let fault = Fault::NotFinite;
    check(AngularMomentum(Vec3::NAN), AngularMomentum(Vec3::X), fault(Input::AngularMomentum));
    check(AngularMomentum(Vec3::INFINITY), AngularVelocity(Vec3::X), fault(Input::AngularMomentum));
    check(AngularVelocity(Vec3::NAN), AngularVelocity(Vec3::X), fault(Input::AngularVelocity));
    check(AngularVelocity(Vec3::INFINITY), AngularMomentum(Vec3::X), fault(Input::AngularVelocity));
    check(Torque(vec3(0.0, f32::NAN, 0.0)), Torque(Vec3::X), fault(Input::Torque));
    check(LocalTorque(Vec3::INFINITY), LocalTorque(Vec3::X), fault(Input::LocalTorque));
    check(AngularDamping(f32::NAN), AngularDamping(0.0), fault(Input::AngularDamping));
    check(Transform::from_rotation(Quat::NAN), Transform::IDENTITY, fault(Input::Rotation));
    check(InverseInertiaLocal::cuboid(f32::NAN, Vec3::ONE), the_box(), fault(Input::Inertia));
    check(moments(f32::NAN, 1.0, 1.0), the_box(), fault(Input::Inertia));
    check(
        InverseInertiaLocal::new(vec3(f32::NAN, 1.0, 1.0), Quat::IDENTITY),
        the_box(),
        fault(Input::Inertia),
    );
    check(InverseInertiaLocal::new(Vec3::ONE, Quat::NAN), the_box(), fault(Input::InertiaFrame));
}

#[test]
fn a_negative_input_is_a_fault() {
    let fault = Fault::Negative;
    check(InverseInertiaLocal::cuboid(-1.0, Vec3::ONE), the_box(), fault(Input::Inertia));
    check(InverseInertiaLocal::cuboid(1.0, Vec3::NEG_ONE), the_box(), fault(Input::Inertia));
    check(moments(1.0, -1.0, 1.0), the_box(), fault(Input::Inertia));
    check(AngularDamping(-1.0), AngularDamping(1.0), fault(Input::AngularDamping));
}

#[test]
fn a_zero_quaternion_is_a_fault() {
    let zero = Quat::from_array([0.0; 4]);
    check(Transform::from_rotation(zero), Transform::IDENTITY, Fault::ZeroLength(Input::Rotation));
    check(
        InverseInertiaLocal::new(Vec3::ONE, zero),
        the_box(),
        Fault::ZeroLength(Input::InertiaFrame),
    );
}

#[test]
fn a_step_that_would_overflow_is_a_fault() {
    check(AngularMomentum(Vec3::MAX), AngularMomentum(Vec3::X), Fault::Overflow);
    check(
        (AngularVelocity(Vec3::MAX), moments(9.0, 9.0, 9.0)),
        AngularVelocity(Vec3::X),
        Fault::Overflow,
    );
    check((Torque(Vec3::MAX), moments(1e-9, 1e-9, 1e-9)), Torque(Vec3::X), Fault::Overflow);
}

#[test]
fn a_velocity_written_during_a_fault_is_not_lost() {
    let mut sim = Sim::new();
    let body = sim.spawn((moments(-1.0, 1.0, 1.0), AngularMomentum(Vec3::Y)));
    sim.ticks(2);
    sim.insert(body, AngularVelocity(Vec3::X));
    sim.ticks(2);
    sim.insert(body, moments(3.0, 3.0, 3.0));
    sim.ticks(1);
    assert_near(sim.momentum(body), Vec3::X * 3.0, 1e-6);
}

#[test]
fn a_fault_goes_when_the_body_turns_static_or_stops_being_one() {
    let mut sim = Sim::new();
    let [held, former] = [(); 2].map(|()| sim.spawn(moments(-1.0, 1.0, 1.0)));
    sim.ticks(1);
    assert!(sim.fault(held).is_some() && sim.fault(former).is_some());
    sim.insert(held, Static);
    sim.remove::<InverseInertiaLocal>(former);
    sim.ticks(1);
    assert_eq!((sim.fault(held), sim.fault(former)), (None, None));
}

#[test]
fn a_rotation_that_is_not_unit_length_is_normalised() {
    let mut sim = Sim::new();
    let [rough, exact] = [tilted() * 3.0, tilted()].map(|rotation| {
        sim.spawn((the_box(), Transform::from_rotation(rotation), AngularVelocity(Vec3::ONE)))
    });
    sim.ticks(1);
    assert!(sim.rotation(rough).abs_diff_eq(sim.rotation(exact), 1e-6));
}

#[test]
fn the_checked_constructors_and_the_plain_step_return_the_error() {
    assert_eq!(InverseInertiaLocal::try_cuboid(-1.0, Vec3::ONE), Err(Fault::Negative(Input::Mass)));
    assert_eq!(InverseInertiaLocal::try_cuboid(1.0, Vec3::NAN), Err(Fault::NotFinite(Input::Size)));
    assert_eq!(
        InverseInertiaLocal::try_from_moments(Vec3::NEG_X),
        Err(Fault::Negative(Input::Inertia))
    );
    assert_eq!(
        step_rotation(default(), &the_box(), default(), f32::NAN),
        Err(Fault::NotFinite(Input::TimeStep))
    );
}
