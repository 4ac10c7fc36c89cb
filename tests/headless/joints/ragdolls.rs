//! Figures of capsules that fall down stairs.

use super::*;
use crate::support::random::Random;

/// A figure that stands at the origin of `pose`. Returns its bodies.
pub fn figure(sim: &mut Sim, pose: Transform, friction: f32) -> Vec<Entity> {
    let mut bodies = Vec::new();
    // A bone runs from its joint with its `parent` by `along`. It has a ball joint if it has a `swing`.
    let mut bone = |parent: Option<Entity>,
                    from: Vec3,
                    along: Vec3,
                    [radius, mass]: [f32; 2],
                    swing: Option<f32>| {
        let place = Transform::from_translation(from + along / 2.0)
            .with_rotation(Quat::from_rotation_arc(Vec3::Y, along.normalize()));
        let shape = Shape::from(Capsule3d::new(radius, along.length() - 2.0 * radius));
        let body = sim.spawn((
            RigidBody,
            Collider,
            shape,
            Mass(mass),
            pose * place,
            LinearVelocity(Vec3::Z * 1.5),
        ));
        let anchor = Vec3::NEG_Y * along.length() / 2.0;
        match (parent, swing) {
            (Some(parent), Some(swing)) => {
                let joint = SphericalJoint::new(body, parent).at(anchor).with_friction(friction);
                sim.spawn(joint.with_swing_limit(swing).with_twist_limits(-0.5, 0.5));
            }
            (Some(parent), None) => {
                let joint = RevoluteJoint::new(body, parent, Dir3::X).at(anchor);
                sim.spawn(joint.with_friction(friction).with_limits(-2.3, 0.0));
            }
            (None, _) => {}
        }
        bodies.push(body);
        Some(body)
    };
    let hips = bone(None, Vec3::Y * 0.9, Vec3::Y * 0.24, [0.11, 13.0], None);
    let chest = bone(hips, Vec3::Y * 1.14, Vec3::Y * 0.34, [0.12, 20.0], Some(0.5));
    bone(chest, Vec3::Y * 1.48, Vec3::Y * 0.25, [0.095, 5.0], Some(0.5));
    for out in [Vec3::X, Vec3::NEG_X] {
        let arm = bone(chest, out * 0.18 + Vec3::Y * 1.42, out * 0.29, [0.05, 2.2], Some(1.5));
        bone(arm, out * 0.47 + Vec3::Y * 1.42, out * 0.36, [0.04, 1.7], None);
        let thigh = bone(hips, out * 0.1 + Vec3::Y * 0.9, Vec3::Y * -0.43, [0.075, 8.0], Some(1.1));
        bone(thigh, out * 0.1 + Vec3::Y * 0.47, Vec3::Y * -0.47, [0.055, 4.5], None);
    }
    bodies
}

#[test]
fn with_any_friction_in_its_joints_it_sinks_into_nothing_and_sleeps() {
    let stays_awake = |&seed: &u64| {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        sim.spawn(ground());
        for step in (0..7_u8).map(f32::from) {
            let height = 1.4 - 0.2 * step;
            let place = Transform::from_xyz(0.0, height / 2.0, 0.3 * step);
            sim.spawn((Static, Collider, Shape::from(Cuboid::new(2.4, height, 0.3)), place));
        }
        let lean = Quat::from_rotation_x(0.25) * Quat::from_rotation_y(random.between(-3.0, 3.0));
        let (pose, friction) =
            (Transform::from_xyz(0.0, 1.5, 0.0).with_rotation(lean), random.magnitude(1.0, 20.0));
        let bodies = figure(&mut sim, pose, if seed % 3 == 0 { 0.0 } else { friction });

        let (mut deepest, mut poses) = (0.0_f32, Vec::new());
        for _ in 0..768 {
            sim.ticks(1);
            poses.push(Vec::from_iter(bodies.iter().map(|&body| sim.get::<Transform>(body))));
            let contacts = sim.world().resource::<Contacts>();
            let manifolds = bodies.iter().flat_map(|&body| contacts.manifolds_of(body));
            deepest =
                manifolds.flat_map(|it| it.points()).map(|it| it.depth).fold(deepest, f32::max);
        }
        // That is a sixteenth of the thinnest limb.
        assert!(deepest < 0.005, "seed {seed} sank by {deepest}");
        // With no friction, a limb that hangs over a step may go on swinging.
        let is_swinging =
            poses[512..].iter().flat_map(|it| it.iter().zip(&poses[767])).any(|(then, now)| {
                then.translation.distance(now.translation) > 0.01
                    || then.rotation.angle_between(now.rotation) > 0.1
            });
        !(is_asleep(&sim, bodies[0]) || is_swinging && seed % 3 == 0)
    };
    let awake = Vec::from_iter((0..48).chain([275, 592, 919, 1144]).filter(stays_awake));
    assert!(awake.is_empty(), "{awake:?}");
}

/// The hit reaches the last of them through the others.
#[test]
fn one_that_is_hurled_at_a_row_of_others_sends_none_through_a_thin_wall() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        sim.spawn(ground());
        let wall = Shape::from(Cuboid::new(40.0, 40.0, 0.02));
        sim.spawn((Static, Collider, wall, Transform::from_xyz(0.0, 0.0, 0.0)));
        let figures = [-1.6, -0.76, -0.48, -0.2].map(|z| {
            figure(&mut sim, Transform::from_xyz(random.between(-0.2, 0.2), 0.02, z), 0.0)
        });
        let velocity = LinearVelocity(Vec3::Z * random.between(10.0, 40.0));
        figures[0].iter().for_each(|&body| sim.insert(body, velocity));
        let mut nearest = f32::MIN;
        for _ in 0..48 {
            sim.ticks(1);
            let bodies = figures.iter().flatten();
            nearest = bodies.map(|&body| sim.position(body).z).fold(nearest, f32::max);
        }
        // The thinnest limb touches it at -0.05.
        assert!((-0.11..-0.03).contains(&nearest), "seed {seed}: {nearest}");
    }
}
