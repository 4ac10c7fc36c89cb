//! Joints that a game edits, and bad ones.

use bevy_tumble::Input;

use super::*;
use crate::support::logs::warnings_about;

#[test]
fn bodies_that_are_joined_apart_are_moved_together_with_no_speed() {
    let mut sim = Sim::in_space();
    let bodies = [(1.0, -2.0), (3.0, 2.0)]
        .map(|(mass, x)| sim.spawn(ball(mass, 0.3, vec3(x, 0.0, 0.3 * x))));
    sim.spawn(SphericalJoint::new(bodies[0], bodies[1]).with_anchors(Vec3::X * 0.5, Vec3::Y * 0.5));
    sim.ticks(3);
    assert!(
        point_of(&sim, bodies[0], Vec3::X * 0.5).distance(point_of(&sim, bodies[1], Vec3::Y * 0.5))
            < 1e-5
    );
    assert_near(
        (sim.position(bodies[0]) + 3.0 * sim.position(bodies[1])) / 4.0,
        vec3(1.0, 0.0, 0.3),
        1e-5,
    );
    assert!(sim.totals(&bodies).2 < 1e-12);
}

#[test]
fn a_gap_that_cannot_be_closed_is_left_in_peace() {
    let mut sim = Sim::new();
    let posts = [-2.0, 2.0].map(|x| post(&mut sim, Vec3::X * x));
    let bead = sim.spawn(ball(1.0, 0.1, vec3(0.0, -0.3, 0.0)));
    for post in posts {
        sim.spawn(DistanceJoint::new(post, bead).with_length(1.0));
    }
    for _ in 0..320 {
        sim.ticks(1);
        assert!(sim.position(bead).length() < 1.1 && sim.velocity(bead).length() < 3.0);
    }
}

#[test]
fn the_angle_and_the_rate_may_be_written_at_spawn_or_later() {
    let mut sim = Sim::in_space();
    let [heavy, light] = [3.0, 1.0].map(|moment| sim.spawn(flywheel(moment, Vec3::ZERO)));
    let axle = sim.spawn((RevoluteJoint::new(heavy, light, Dir3::Y), HingeAngle(2.0)));
    sim.ticks(1);
    assert!(angle_between(sim.rotation(light), Quat::from_rotation_y(1.5).as_dquat()) < 1e-5);
    sim.insert(axle, (HingeAngle(-20.0), HingeRate(4.0)));
    sim.seconds(1.0);
    assert_close(angle(&sim, axle), -16.0, 1e-5);
    assert_near(sim.spin(heavy), Vec3::NEG_Y, 1e-5);
}

#[test]
fn a_shortened_rope_lifts_its_load_and_a_moved_anchor_moves_nothing() {
    let mut sim = Sim::new();
    let (hook, load) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(1.0, 0.1, Vec3::Y * -3.0)));
    let rope = sim.spawn(DistanceJoint::rope(hook, load, 3.0));
    for tick in 1..=64 {
        sim.edit::<DistanceJoint>(rope).limits = Some((0.0, 3.0 - tick as f32 * DT));
        sim.ticks(1);
    }
    assert_near(sim.position(load), Vec3::Y * -2.0, 1e-5);
    let pin = sim.spawn(SphericalJoint::new(hook, load).at(Vec3::NEG_Y));
    sim.ticks(1);
    sim.edit::<SphericalJoint>(pin).anchor = Vec3::Y * -0.5;
    sim.ticks(1);
    assert_near(sim.position(load), Vec3::Y * -2.0, 1e-5);
}

#[test]
fn a_bad_joint_gets_a_fault_and_one_warning_and_leaves_its_body_free_until_mended() {
    let mut sim = Sim::new();
    let (hook, load, nothing) = (
        post(&mut sim, Vec3::ZERO),
        sim.spawn(ball(1.0, 0.1, Vec3::NEG_Y)),
        sim.spawn(Transform::default()),
    );
    let axle = RevoluteJoint::new(hook, load, Dir3::Z);
    let crossed = sim.spawn((axle.with_limits(1.0, -1.0), Name::new("crossed joint")));
    let cases = [
        (crossed, Fault::EmptyLimits),
        (sim.spawn(axle.at(Vec3::NAN)), Fault::NotFinite(Input::JointAnchor)),
        (
            sim.spawn(axle.with_motor(Motor::speed(f32::NAN, 1.0))),
            Fault::NotFinite(Input::JointMotor),
        ),
        (sim.spawn(axle.with_strength(-1.0)), Fault::Negative(Input::JointStrength)),
        (sim.spawn(axle.with_friction(-1.0)), Fault::Negative(Input::JointFriction)),
        (sim.spawn(axle.with_spring(Spring::new(-1.0, 1.0))), Fault::Negative(Input::JointSpring)),
        (sim.spawn((axle, HingeRate(f32::INFINITY))), Fault::NotFinite(Input::HingeRate)),
        (
            sim.spawn(SphericalJoint::new(hook, load).toward(Quat::NAN)),
            Fault::NotFinite(Input::JointTarget),
        ),
        (sim.spawn(DistanceJoint::rope(hook, load, -1.0)), Fault::Negative(Input::JointLength)),
        (sim.spawn(FixedJoint::new(load, load)), Fault::JoinedToItself(load)),
        (sim.spawn(FixedJoint::new(nothing, load)), Fault::NotABody(nothing)),
        (sim.spawn(GearJoint::new(crossed, load, 1.0)), Fault::CannotBeGeared(crossed)),
        (sim.spawn((axle, FixedJoint::new(hook, load))), Fault::SeveralJoints),
    ];
    sim.seconds(0.5);
    for (joint, fault) in cases {
        assert_eq!(sim.fault(joint), Some(fault));
    }
    assert_close(sim.velocity(load).y, -G / 2.0, 1e-6);
    assert_eq!(warnings_about("crossed joint").len(), 1);
    sim.edit::<RevoluteJoint>(crossed).limits = None;
    sim.ticks(1);
    assert!(sim.fault(crossed).is_none() && sim.velocity(load).length() < 1e-5);
}

#[test]
fn a_joint_on_a_body_is_warned_of() {
    let mut sim = Sim::new();
    let (hook, load) = (
        post(&mut sim, Vec3::ZERO),
        sim.spawn((ball(1.0, 0.1, Vec3::NEG_Y), Name::new("its own joint"))),
    );
    sim.insert(load, FixedJoint::new(hook, load));
    sim.ticks(3);
    assert_eq!(warnings_about("its own joint").len(), 1);
}

#[test]
fn a_chain_outlives_a_despawned_link_and_hangs_from_a_frozen_one() {
    let mut sim = Sim::new();
    let chain = Chain::new(&mut sim, 5, 1.0, Vec3::NEG_Y);
    sim.ticks(1);
    sim.insert(chain.bodies[3], Force(Vec3::NAN));
    sim.world_mut().despawn(chain.bodies[1]);
    sim.seconds(1.0);
    assert_eq!(sim.fault(chain.bodies[3]), Some(Fault::NotFinite(Input::Force)));
    assert_near(sim.position(chain.bodies[4]), Vec3::Y * -4.5, 1e-5);
    sim.remove::<Force>(chain.bodies[3]);
    sim.seconds(1.0);
    assert_near(sim.velocity(chain.bodies[4]), Vec3::Y * -G, 1e-4);
    assert_near(sim.position(chain.bodies[0]), Vec3::Y * -0.5, 1e-5);
}

#[test]
fn a_joint_follows_its_part_through_attach_and_detach() {
    let mut sim = Sim::in_space();
    let [host, module, tethered] = [-1.0, 0.0, 2.0].map(|x| sim.spawn(ball(1.0, 0.3, Vec3::X * x)));
    let (tether, latch) =
        (sim.spawn(DistanceJoint::new(module, tethered)), sim.spawn(FixedJoint::new(host, module)));
    sim.ticks(1);
    attach(sim.world_mut(), host, module).unwrap();
    sim.push(tethered, |body| body.apply_impulse(Vec3::X * 3.0));
    sim.seconds(0.5);
    assert_near(sim.velocity(host), Vec3::X, 1e-5);
    detach(sim.world_mut(), module).unwrap();
    sim.push(host, |body| body.apply_impulse(Vec3::X * 3.0));
    sim.seconds(0.5);
    assert_near(sim.velocity(tethered), Vec3::X * 2.0, 1e-5);
    assert_eq!([tether, latch].map(|joint| sim.fault(joint)), [None, None]);
}

/// The same chain, with each link a child of the last and under a scaled root.
#[test]
fn links_in_a_hierarchy_move_as_they_do_apart() {
    let (mut flat, mut nested) = (Sim::new(), Sim::new());
    let chain = Chain::new(&mut flat, 3, 1.0, Vec3::X);
    let mut parent = nested.spawn((Static, Transform::from_scale(Vec3::splat(0.01))));
    let mut bones = Vec::new();
    for index in 0..3 {
        let (pose, anchor) = match index {
            0 => (
                Transform::from_xyz(50.0, 0.0, 0.0).with_rotation(flat.rotation(chain.bodies[0])),
                Vec3::ZERO,
            ),
            _ => (Transform::from_xyz(0.0, 100.0, 0.0), Vec3::Y * 50.0),
        };
        let bone = nested.spawn((
            RigidBody,
            Shape::from(Cylinder::new(1.0, 100.0)),
            Mass(1.0),
            pose,
            ChildOf(parent),
        ));
        nested.spawn(SphericalJoint::new(parent, bone).at(anchor));
        bones.push(bone);
        parent = bone;
    }
    flat.seconds(1.0);
    nested.seconds(1.0);
    for (&link, &bone) in chain.bodies.iter().zip(&bones) {
        assert_near(nested.get::<GlobalTransform>(bone).translation(), flat.position(link), 1e-4);
        assert_near(nested.velocity(bone), flat.velocity(link), 1e-3);
    }
}

#[test]
fn a_written_rate_takes_a_door_off_its_limit_but_not_through_it() {
    for (rate, expected) in [(1.0, 1.0), (-1.0, 0.0)] {
        let mut sim = Sim::in_space();
        let (frame, door) = (post(&mut sim, Vec3::ZERO), sim.spawn(flywheel(1.0, Vec3::ZERO)));
        let axle = sim.spawn(RevoluteJoint::new(frame, door, Dir3::Y).with_limits(0.0, 1.5));
        sim.ticks(4);
        sim.insert(axle, HingeRate(rate));
        sim.seconds(1.0);
        assert!((angle(&sim, axle) - expected).abs() < 1e-5);
    }
}

#[test]
fn a_sleeping_joint_takes_a_new_zero_at_once_and_moves_nothing() {
    let mut sim = Sim::in_space();
    let (frame, wheel) = (post(&mut sim, Vec3::ZERO), sim.spawn(flywheel(1.0, Vec3::ZERO)));
    let axle = sim.spawn((RevoluteJoint::new(frame, wheel, Dir3::Y), HingeAngle(1.0)));
    sim.seconds(2.0);
    assert!(is_asleep(&sim, wheel));
    sim.insert(axle, (JointState::default(), HingeAngle(0.0)));
    sim.ticks(1);
    assert!(angle_between(sim.rotation(wheel), Quat::from_rotation_y(1.0).as_dquat()) < 1e-5);
    sim.edit::<Transform>(wheel).rotate_y(0.25);
    sim.ticks(1);
    assert_close(angle(&sim, axle), 0.25, 1e-5);
}
