//! Kinematic bodies that a game moves by their `Transform`.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{solids::*, *};

fn animate(mut bodies: Query<&mut Transform, With<VelocityFromTransform>>, time: Res<Time>) {
    let seconds = (time.elapsed_secs() - 1.0).max(0.0);
    for mut transform in &mut bodies {
        transform.translation = vec3(0.5 * seconds, seconds - 0.1, 0.0);
        transform.rotation = Quat::from_rotation_y(0.3 * seconds);
    }
}

#[test]
fn an_animated_lift_carries_its_crate_at_any_frame_rate() {
    for (frame_rate, is_fixed) in
        [(64.0, true), (25.0, true), (64.0, false), (30.0, false), (60.0, false), (144.0, false)]
    {
        let mut sim = Sim::new();
        if is_fixed {
            sim.add_systems(FixedUpdate, animate.before(TumbleSystems));
        } else {
            sim.add_systems(Update, animate);
        }
        sim.set_frame_rate(frame_rate);
        let deck = Shape::from(Cuboid::new(4.0, 0.2, 4.0));
        let lift = sim.spawn((
            VelocityFromTransform::default(),
            Collider,
            deck,
            Transform::from_xyz(0.0, -0.1, 0.0),
        ));
        let body = sim.spawn(cube(0.5, Vec3::Y * 0.25));
        let case = format!("{frame_rate} frames a second, fixed: {is_fixed}");
        sim.ticks(2 * frame_rate as usize);
        for _ in 0..3 * frame_rate as usize {
            sim.ticks(1);
            let offset = sim.position(body) - sim.position(lift) - Vec3::Y * 0.35;
            // One that is moved in `Update` is drawn ahead of its collider by up to a frame and a tick.
            let lag = if is_fixed { 0.0 } else { 1.0 / frame_rate as f32 + DT };
            assert!(
                (-0.005 - lag..0.02).contains(&offset.y) && offset.xz().length() < 0.1,
                "{offset} at {case}"
            );
        }
        assert!(sim.rotation(body).angle_between(sim.rotation(lift)) < 0.05, "{case}");
        if is_fixed {
            assert_near(sim.velocity(lift), vec3(0.5, 1.0, 0.0), 1e-3);
            assert_near(sim.spin(lift), Vec3::Y * 0.3, 1e-3);
        }
    }
}

#[test]
fn one_that_is_left_alone_is_still_and_inserting_it_again_teleports() {
    let mut sim = Sim::in_space();
    let ram = sim.spawn((VelocityFromTransform::default(), Collider, Shape::default()));
    let body = sim.spawn(cube(1.0, Vec3::X * 3.0));
    sim.ticks(2);
    sim.insert(ram, (VelocityFromTransform::default(), Transform::from_xyz(6.0, 0.0, 0.0)));
    sim.ticks(2);
    let stamp = sim.stamp::<Transform>(ram);
    sim.ticks(8);
    assert_eq!(
        (sim.position(ram).x, sim.velocity(ram), sim.stamp::<Transform>(ram)),
        (6.0, Vec3::ZERO, stamp)
    );
    assert_eq!(sim.position(body), Vec3::X * 3.0);
}
