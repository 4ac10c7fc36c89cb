//! The time and the poses at which a contact begins.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

/// That of the first contact of `body`, with the seconds since the start at which it was.
fn first_onset(sim: &mut Sim, body: Entity) -> (Onset, f32) {
    for tick in 1..200_u8 {
        sim.ticks(1);
        let started = sim.world().resource::<Messages<ContactStarted>>();
        if let Some(contact) =
            started.iter_current_update_messages().find_map(|it| it.seen_from(body))
        {
            let onset = contact.onset.unwrap();
            return (onset, f32::from(tick) * DT - onset.seconds_ago);
        }
    }
    panic!("it met nothing");
}

#[test]
fn a_spinning_knife_is_given_as_it_stood_when_it_struck() {
    let half = vec3(0.15, 0.015, 0.004);
    for seed in 0..40 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (speed, rate, phase) =
            (random.magnitude(3.0, 60.0), random.between(-60.0, 60.0), random.between(0.0, 3.0));
        let drift = if seed % 2 == 0 { 0.0 } else { random.between(0.0, 2.0) };
        let board =
            (Collider, Shape::from(Cuboid::new(1.0, 9.0, 9.0)), Transform::from_xyz(2.5, 0.0, 0.0));
        match seed % 2 {
            0 => sim.spawn((board, Static)),
            _ => sim.spawn((board, RigidBody, Mass(50.0), LinearVelocity(Vec3::X * drift))),
        };
        let motion = (LinearVelocity(Vec3::X * speed), AngularVelocity(Vec3::Z * rate));
        let knife = sim.spawn((
            block(0.2, half * 2.0),
            Collider,
            motion,
            Transform::from_rotation(Quat::from_rotation_z(phase)),
        ));
        let (onset, time) = first_onset(&mut sim, knife);

        let gap = |time: f32| {
            let (sin, cos) = (phase + rate * time).sin_cos();
            2.0 + (drift - speed) * time - half.x * cos.abs() - half.y * sin.abs()
        };
        let expected = (0..).map(|step| step as f32 * 1e-5).find(|&time| gap(time) <= 0.0).unwrap();
        assert!((time - expected).abs() < 0.05 * DT, "seed {seed}: {time} for {expected}");
        let pose = onset.relative_pose();
        assert!((pose.translation.x + 2.5 - (speed - drift) * time).abs() < 2e-3, "seed {seed}");
        let turn = pose.rotation.angle_between(Quat::from_rotation_z(phase + rate * expected));
        assert!(turn < 0.03, "seed {seed} is off by {turn} rad");
    }
}

#[test]
fn a_sensor_tells_when_it_was_entered() {
    for speed in [0.7, 5.0, 33.0, 400.0] {
        let mut sim = Sim::in_space();
        sim.spawn((
            Static,
            Sensor,
            Collider,
            Shape::from(Cuboid::new(0.2, 5.0, 5.0)),
            Transform::from_xyz(2.1, 0.0, 0.0),
        ));
        let runner = sim.spawn((block(1.0, Vec3::ONE), Collider, LinearVelocity(Vec3::X * speed)));
        let (onset, time) = first_onset(&mut sim, runner);
        assert_close(time, 1.5 / speed, 1e-3);
        assert_close(onset.positions[0].x as f32, 1.5, 1e-3);
    }
}
