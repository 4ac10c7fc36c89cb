//! Joints that break.

use super::*;

fn is_broken(sim: &Sim, joint: Entity) -> bool {
    sim.world().get::<Broken>(joint).is_some()
}

#[derive(Resource, Default)]
struct Heard(Vec<JointBroke>, usize);

#[test]
fn a_load_hangs_from_what_is_strong_enough_and_breaks_the_rest_with_one_event() {
    for kind in 0..4 {
        for (strength, breaks) in [(100.0, false), (95.0, true)] {
            let mut sim = Sim::new();
            sim.init_resource::<Heard>()
                .add_systems(
                    Update,
                    |mut breaks: MessageReader<JointBroke>, mut heard: ResMut<Heard>| {
                        heard.0.extend(breaks.read())
                    },
                )
                .add_observer(|_: On<JointBroke>, mut heard: ResMut<Heard>| heard.1 += 1);
            let (hook, load) =
                (post(&mut sim, Vec3::ZERO), sim.spawn(ball(10.0, 0.1, Vec3::NEG_Y)));
            let joint = match kind {
                0 => sim.spawn(FixedJoint::new(hook, load).with_strength(strength)),
                1 => sim.spawn(SphericalJoint::new(hook, load).with_strength(strength)),
                2 => sim.spawn(DistanceJoint::rope(hook, load, 1.0).with_strength(strength)),
                _ => sim.spawn(RevoluteJoint::new(hook, load, Dir3::X).with_strength(strength)),
            };
            sim.seconds(1.0);
            let Heard(messages, observed) = sim.world().resource();
            assert_eq!(
                (is_broken(&sim, joint), messages.len(), *observed),
                (breaks, breaks.into(), breaks.into())
            );
            assert!(messages.iter().all(|it| it.entity == joint
                && it.bodies == [hook, load]
                && it.forces.force.y > 95.0));
            assert_eq!(sim.position(load).y < -5.0, breaks);
            assert_near(
                sim.get::<JointForces>(joint).force,
                if breaks { Vec3::ZERO } else { Vec3::Y * 98.1 },
                1e-5,
            );
        }
    }
}

#[test]
fn a_shelf_breaks_by_its_torque() {
    for (strength, breaks) in [(20.0, false), (19.0, true)] {
        let mut sim = Sim::new();
        let (wall, shelf) = (post(&mut sim, Vec3::ZERO), sim.spawn(rod(4.0, Vec3::ZERO, Vec3::X)));
        let weld = sim.spawn(FixedJoint::new(wall, shelf).with_torque_strength(strength));
        sim.seconds(0.25);
        assert_eq!(is_broken(&sim, weld), breaks);
    }
}

/// It passes on its strength times a tick, and no more.
#[test]
fn a_weak_joint_does_not_stop_a_cannonball() {
    let mut sim = Sim::in_space();
    let (wall, brick) =
        (post(&mut sim, Vec3::ZERO), sim.spawn((ball(1.0, 0.2, Vec3::ZERO), Collider)));
    let weld = sim.spawn(FixedJoint::new(wall, brick).with_strength(64.0));
    let shot =
        sim.spawn((ball(9.0, 0.2, Vec3::X * -3.0), Collider, LinearVelocity(Vec3::X * 40.0)));
    sim.seconds(0.25);
    assert!(is_broken(&sim, weld));
    assert_close(sim.totals(&[brick, shot]).0.x, 360.0 - 1.0, 1e-3);
}

#[test]
fn a_game_may_break_a_joint_and_mend_it() {
    let mut sim = Sim::new();
    let (hook, load) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(1.0, 0.1, Vec3::NEG_Y)));
    let weld = sim.spawn(FixedJoint::new(hook, load));
    sim.seconds(1.0);
    sim.insert(weld, Broken);
    sim.seconds(0.5);
    assert_close(sim.velocity(load).y, -G / 2.0, 1e-5);
    sim.remove::<Broken>(weld);
    sim.ticks(1);
    assert_near(sim.position(load), Vec3::NEG_Y, 1e-5);
}
