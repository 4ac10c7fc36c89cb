//! Mechanisms that fall asleep and wake.

use super::*;

/// Two balls that hang in a row, asleep, with the post and the joints above them.
fn sleeping_pair(sim: &mut Sim) -> ([Entity; 3], [Entity; 2]) {
    let hook = post(sim, Vec3::ZERO);
    let [upper, lower] = [1.0, 2.0].map(|depth| sim.spawn(ball(1.0, 0.1, Vec3::Y * -depth)));
    let joints = [
        sim.spawn(RevoluteJoint::new(hook, upper, Dir3::Z)),
        sim.spawn(DistanceJoint::new(upper, lower)),
    ];
    sim.seconds(1.0);
    assert!(is_asleep(sim, upper) && is_asleep(sim, lower));
    ([hook, upper, lower], joints)
}

#[test]
fn any_disturbance_wakes_the_whole_mechanism_in_the_same_tick() {
    let disturbances: [fn(&mut Sim, [Entity; 3], [Entity; 2]); 9] = [
        |sim, [_, _, lower], _| sim.push(lower, |body| body.apply_impulse(Vec3::X)),
        |sim, [hook, ..], _| sim.edit::<Transform>(hook).translation.x = 0.1,
        |sim, [hook, ..], _| _ = sim.world_mut().despawn(hook),
        |sim, _, [axle, _]| _ = sim.world_mut().despawn(axle),
        |sim, _, [axle, _]| sim.remove::<RevoluteJoint>(axle),
        |sim, _, [axle, _]| sim.edit::<RevoluteJoint>(axle).motor = Some(Motor::speed(1.0, 50.0)),
        |sim, _, [axle, _]| sim.edit::<HingeAngle>(axle).0 = 0.3,
        |sim, _, [_, rod]| sim.edit::<DistanceJoint>(rod).length = Some(0.5),
        |sim, [_, _, lower], _| {
            let puller = sim.spawn((ball(1.0, 0.1, vec3(1.0, -2.0, 0.0)), LinearVelocity(Vec3::X)));
            sim.spawn(DistanceJoint::new(lower, puller));
        },
    ];
    for (index, disturb) in disturbances.into_iter().enumerate() {
        let mut sim = Sim::new();
        let (bodies @ [_, upper, lower], joints) = sleeping_pair(&mut sim);
        let before = sim.position(lower);
        disturb(&mut sim, bodies, joints);
        sim.ticks(1);
        assert!(!is_asleep(&sim, upper) && !is_asleep(&sim, lower), "{index}");
        assert_ne!(sim.position(lower), before, "{index}");
    }
}

#[test]
fn writing_the_same_values_or_joining_a_neighbour_to_the_post_wakes_nothing() {
    let mut sim = Sim::new();
    let ([hook, upper, _], [axle, _]) = sleeping_pair(&mut sim);
    let neighbour = sim.spawn(ball(1.0, 0.1, Vec3::X));
    sim.spawn(SphericalJoint::new(hook, neighbour));
    sim.edit::<RevoluteJoint>(axle).set_changed();
    sim.ticks(2);
    assert!(is_asleep(&sim, upper));
    assert_near(sim.get::<JointForces>(axle).force, Vec3::Y * 2.0 * G, 1e-5);
}

#[test]
fn a_hit_on_one_link_wakes_the_rest() {
    let mut sim = Sim::new();
    let ([_, upper, lower], _) = sleeping_pair(&mut sim);
    sim.insert(upper, Collider);
    sim.seconds(1.0);
    assert!(is_asleep(&sim, lower));
    sim.spawn((
        ball(1.0, 0.1, vec3(-1.0, -1.0, 0.0)),
        Collider,
        GravityScale(0.0),
        LinearVelocity(Vec3::X * 4.0),
    ));
    sim.seconds(0.4);
    assert!(sim.position(upper).x > 0.1 && !is_asleep(&sim, lower));
    assert_close(sim.position(upper).distance(sim.position(lower)), 1.0, 1e-5);
}

#[test]
fn a_kinematic_anchor_that_sets_off_takes_its_sleeping_load_along() {
    let mut sim = Sim::new();
    let (hook, load) = (sim.spawn(Kinematic), sim.spawn(ball(1.0, 0.1, Vec3::NEG_Y)));
    sim.spawn(DistanceJoint::new(hook, load));
    sim.seconds(1.0);
    assert!(is_asleep(&sim, load));
    sim.insert(hook, LinearVelocity(Vec3::Y * 1e-4));
    sim.seconds(2.0);
    assert!(!is_asleep(&sim, load));
    assert_close(sim.velocity(load).y, 1e-4, 1e-3);
}

#[test]
fn a_slow_motor_and_a_slow_drift_stay_awake() {
    let mut sim = Sim::new();
    let (clock, hand) = (post(&mut sim, Vec3::ZERO), sim.spawn(rod(0.1, Vec3::ZERO, Vec3::X)));
    let axle =
        sim.spawn(RevoluteJoint::new(clock, hand, Dir3::Z).with_motor(Motor::speed(1e-3, 5.0)));
    let drifters = [0.0, 1.0].map(|x| {
        sim.spawn((ball(1.0, 0.3, Vec3::X * x), GravityScale(0.0), LinearVelocity(Vec3::Z * 1e-4)))
    });
    sim.spawn(FixedJoint::new(drifters[0], drifters[1]));
    sim.seconds(5.0);
    assert_close(angle(&sim, axle), 5e-3, 1e-2);
    assert_close(sim.position(drifters[0]).z, 5e-4, 1e-3);
}
