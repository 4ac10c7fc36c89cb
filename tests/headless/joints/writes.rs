//! What a game writes wins, and the rest of a mechanism follows.

use core::f32::consts::FRAC_PI_2;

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

/// A wall across Z, whose near face is at `z`.
fn wall(sim: &mut Sim, z: f32, thickness: f32) {
    let slab = Shape::from(Cuboid::new(20.0, 20.0, thickness));
    sim.spawn((Static, Collider, slab, Transform::from_xyz(0.0, 0.0, z - thickness / 2.0)));
}

#[test]
fn a_character_that_turns_is_pushed_back_by_the_wall_that_its_load_meets() {
    for seed in 0..24 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let (side, near) = (random.magnitude(0.1, 0.5), -random.between(0.5, 0.9));
        sim.spawn(ground());
        wall(&mut sim, near, random.magnitude(0.02, 0.3));
        let body = (Shape::from(Capsule3d::new(0.3, 1.2)), Transform::from_xyz(0.0, 0.9, 0.0));
        let player = sim.spawn((CharacterController::default(), Collider, Mass(80.0), body));
        let cube = (Shape::from(Cuboid::from_length(side)), Transform::from_xyz(1.2, 1.0, 0.0));
        let load = sim.spawn((RigidBody, Collider, Mass(random.magnitude(0.5, 20.0)), cube));
        sim.spawn(FixedJoint::new(player, load));
        sim.ticks(4);
        let ticks = [1, 16, 64][seed as usize % 3];
        for tick in 1..=ticks + 16 {
            let turn = Quat::from_rotation_y(FRAC_PI_2 * (tick as f32 / ticks as f32).min(1.0));
            sim.edit::<Transform>(player).rotation = turn;
            sim.ticks(1);
            let depth = near + side / 2.0 - sim.position(load).z;
            assert!(depth < 0.03 * side, "seed {seed}, tick {tick}: {depth} m deep");
            let place = sim.position(player) + turn * vec3(1.2, 0.1, 0.0);
            assert!(place.distance(sim.position(load)) < 0.012, "seed {seed}, tick {tick}");
        }
    }
}

#[test]
fn a_rope_that_is_too_short_pulls_nothing_through_a_wall() {
    for seed in 0..24 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (radius, start) = (random.magnitude(0.05, 0.5), random.vector(0.4) + Vec3::Z);
        wall(&mut sim, 0.0, random.magnitude(0.01, 0.3));
        let load = sim.spawn((ball(random.magnitude(1.0, 100.0), radius, start), Collider));
        let holder = match seed % 2 {
            0 => post(&mut sim, Vec3::Z * -3.0),
            _ => sim.spawn(ball(80.0, 0.3, Vec3::Z * -3.0)),
        };
        sim.spawn(DistanceJoint::rope(holder, load, random.between(1.0, 5.0)));
        for tick in 0..64 {
            if seed % 2 == 1 {
                sim.edit::<Transform>(holder).translation.z -= 0.1;
            }
            sim.ticks(1);
            assert!(sim.position(load).z > 0.95 * radius, "seed {seed}, tick {tick}");
        }
        assert!(sim.position(load).z < start.z || seed % 2 == 0, "seed {seed}");
    }
}
