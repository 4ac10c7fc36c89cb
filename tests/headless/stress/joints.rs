//! The same sequences, among bodies that are joined at random.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::{actions, checked_tick, narrate, play_all, seeds, values::Dice};
use crate::support::*;

/// Gives `joint` a kind, between two of `cast` or of `joints`.
fn make_joint(sim: &mut Sim, dice: &mut Dice, joint: Entity, cast: &[Entity], joints: &[Entity]) {
    let [a, b] = [(); 2].map(|()| cast[dice.usize(..cast.len())]);
    let Hinge { axis, point, limits, friction, spring, motor, .. } = dice.hinge();
    let (second_anchor, collides) = (dice.bool().then(|| dice.point()), dice.bool());
    let strength = if dice.u8(..4) == 0 { 100.0 * dice.size() } else { f32::INFINITY };
    macro_rules! insert {
        ($joint:expr $(, $field:ident = $value:expr)*) => {{
            let mut new = $joint.at(point);
            (new.second_anchor, new.collides, new.strength) = (second_anchor, collides, strength);
            $(new.$field = $value;)*
            narrate(format_args!("  {joint} gets {new:?}"));
            sim.insert(joint, new)
        }};
    }
    match dice.u8(..10) {
        0 => insert!(FixedJoint::new(a, b)),
        1 => insert!(
            SphericalJoint::new(a, b).with_swing_limit(dice.size()).toward(dice.quat()),
            twist_limits = limits,
            swing_center =
                dice.bool().then(|| dice.quat() * Vec3::X).and_then(|it| Dir3::new(it).ok()),
            oval_swing = dice.bool().then(|| (axis, dice.size())),
            is_pinned = dice.u8(..4) > 0,
            friction = friction,
            spring = spring,
            motor = motor
        ),
        2 => insert!(
            RevoluteJoint::new(a, b, axis),
            limits = limits,
            friction = friction,
            spring = spring,
            motor = motor
        ),
        3 => insert!(
            PrismaticJoint::new(a, b, axis),
            limits = limits,
            sprung_mass = dice.bool().then(|| dice.size()),
            spring = spring,
            motor = motor
        ),
        4 => insert!(DistanceJoint::new(a, b), length = dice.bool().then(|| dice.size())),
        5 => insert!(
            DistanceJoint::new(a, b),
            goes_slack = dice.bool(),
            limits = limits,
            friction = friction,
            spring = spring,
            motor = motor
        ),
        6 | 7 => {
            let mut new = WheelJoint::new(a, b, axis, dice.axis())
                .with_steering(dice.number())
                .with_steering_speed(dice.size());
            (new.anchor, new.collides, new.strength) = (second_anchor, collides, strength);
            (new.limits, new.brake, new.spring, new.motor) = (limits, friction, spring, motor);
            narrate(format_args!("  {joint} gets {new:?}"));
            sim.insert(joint, new);
        }
        _ => {
            let [one, other] = [(); 2].map(|()| joints[dice.usize(..joints.len())]);
            narrate(format_args!("  {joint} couples {one} to {other}"));
            match dice.u8(..3) {
                0 => sim.insert(joint, GearJoint::new(one, other, dice.number())),
                1 => sim.insert(joint, AntiRollBar::new(one, other, dice.size())),
                _ => sim.insert(
                    joint,
                    Differential::new(one, other)
                        .with_friction(friction)
                        .with_motor(motor.unwrap_or_default()),
                ),
            }
        }
    }
}

fn act_on_joints(sim: &mut Sim, dice: &mut Dice, cast: &[Entity], joints: &mut Vec<Entity>) {
    if joints.len() < 2 || joints.len() < 8 && dice.bool() {
        joints.push(sim.spawn(()));
        return make_joint(sim, dice, joints[joints.len() - 1], cast, joints);
    }
    let index = dice.usize(..joints.len());
    let (joint, action) = (joints[index], dice.u8(..9));
    narrate(format_args!("action {action} on the joint {joint}"));
    match action {
        0 => _ = sim.world_mut().despawn(joints.swap_remove(index)),
        1 => sim.insert(joint, Broken),
        2 => sim.remove::<Broken>(joint),
        3 => sim.remove::<(JointState, JointForces, HingeRate)>(joint),
        4 => sim.insert(joint, (HingeAngle(dice.number()), SlidePosition(dice.number()))),
        5 => sim.insert(joint, (HingeRate(dice.number()), SlideSpeed(dice.number()))),
        6 => make_joint(sim, dice, joint, cast, joints),
        _ => {
            sim.remove::<(
                FixedJoint,
                SphericalJoint,
                RevoluteJoint,
                PrismaticJoint,
                DistanceJoint,
                GearJoint,
                (WheelJoint, Differential, AntiRollBar),
            )>(joint);
            make_joint(sim, dice, joint, cast, joints);
        }
    }
}

fn play(sim: &mut Sim, seed: u64) {
    let (mut dice, mut cast, mut joints) = (Dice::new(seed), Vec::new(), Vec::new());
    for _ in 0..12 {
        for _ in 0..dice.usize(2..8) {
            match cast.len() < 2 || dice.bool() {
                true => actions::act(sim, &mut dice, &mut cast),
                false => act_on_joints(sim, &mut dice, &cast, &mut joints),
            }
        }
        if sim.world().resource::<Time<Virtual>>().is_paused() {
            sim.ticks(1);
            continue;
        }
        checked_tick(sim, &[&cast[..], &joints].concat());
        for forces in joints.iter().filter_map(|&joint| sim.world().get::<JointForces>(joint)) {
            assert!(forces.force.is_finite() && forces.torque.is_finite());
        }
    }
    actions::calm(sim);
    joints.into_iter().for_each(|joint| _ = sim.world_mut().despawn(joint));
    cast.retain(|&entity| sim.world().get_entity(entity).is_ok());
    cast.iter().enumerate().for_each(|(place, &entity)| actions::mend(sim, entity, place));
    sim.ticks(2);
    for entity in cast {
        assert_eq!(sim.fault(entity), None, "a mended body stayed frozen");
        sim.insert(entity, LinearVelocity(Vec3::X));
        sim.ticks(1);
        assert_eq!(sim.velocity(entity).x, 1.0, "a body was not let go");
        sim.world_mut().despawn(entity);
    }
}

#[test]
fn no_sequence_of_edits_among_joints_panics_or_sticks() {
    play_all(Sim::with_meshes, seeds(), play);
}
