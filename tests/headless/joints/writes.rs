//! What a game writes wins, and the rest of a mechanism follows.

use super::*;
use crate::support::random::Random;

#[test]
fn a_body_that_is_teleported_arrives_and_brings_what_is_joined_to_it() {
    for seed in 0..40 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let mut bodies = vec![sim.spawn(ball(80.0, 0.4, Vec3::ZERO))];
        for index in 1..=random.usize(1..5) {
            let (last, at) = (bodies[index - 1], Vec3::X * index as f32);
            bodies.push(sim.spawn(ball(random.magnitude(1.0, 1000.0), 0.3, at)));
            match random.u8(..3) {
                0 => sim.spawn(DistanceJoint::rope(last, bodies[index], 1.0)),
                1 => sim.spawn(SphericalJoint::new(last, bodies[index]).at(Vec3::X * 0.5)),
                _ => sim.spawn(FixedJoint::new(last, bodies[index])),
            };
        }
        sim.ticks(2);
        let player = bodies[random.usize(..bodies.len())];
        let goal = sim.position(player) + random.direction() * random.magnitude(0.02, 300.0);
        sim.edit::<Transform>(player).translation = goal;
        sim.ticks(2);
        assert!(
            sim.position(player).distance(goal) < 1e-4,
            "seed {seed}: {} for {goal}",
            sim.position(player)
        );
        assert!(
            bodies.windows(2).all(|it| sim.position(it[0]).distance(sim.position(it[1])) < 1.001),
            "seed {seed}"
        );
        assert_eq!(sim.totals(&bodies).2, 0.0);
    }
}

#[test]
fn a_body_that_is_turned_swings_what_is_welded_to_it_round() {
    let mut sim = Sim::in_space();
    let (player, load) =
        (sim.spawn(ball(1.0, 0.4, Vec3::ZERO)), sim.spawn(ball(100.0, 0.3, Vec3::X)));
    sim.spawn(FixedJoint::new(player, load));
    sim.ticks(2);
    sim.edit::<Transform>(player).rotate_z(1.0);
    sim.ticks(1);
    assert_eq!(sim.position(player), Vec3::ZERO);
    assert_near(sim.position(load), Quat::from_rotation_z(1.0) * Vec3::X, 1e-5);
}

#[test]
fn a_slide_shows_its_position_and_its_speed_and_takes_new_ones() {
    let mut sim = Sim::in_space();
    let (desk, drawer) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(2.0, 0.1, Vec3::ZERO)));
    let slide = PrismaticJoint::new(desk, drawer, Dir3::Z).with_limits(0.0, 20.0);
    let slide = sim.spawn((slide, SlidePosition(9.0), SlideSpeed(0.5)));
    sim.seconds(1.0);
    assert_near(sim.position(drawer), Vec3::Z * 9.5, 1e-6);
    assert_close(sim.get::<SlidePosition>(slide).0, 9.5, 1e-6);
    assert_close(sim.get::<SlideSpeed>(slide).0, 0.5, 1e-6);

    sim.insert(slide, (SlidePosition(30.0), SlideSpeed(-2.0)));
    sim.seconds(1.0);
    assert_near(sim.position(drawer), Vec3::Z * 18.0, 1e-6);

    sim.insert(slide, SlideSpeed(f32::NAN));
    sim.ticks(1);
    assert!(sim.fault(slide).is_some_and(|fault| fault.to_string().contains("SlideSpeed")));
}
