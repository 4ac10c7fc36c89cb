//! Surfaces with rules of their own.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::*, solids::*, *};

/// The share of its speed that a ball with `own` components keeps, when it hits a wall with `other` ones.
fn rebound(sim: &mut Sim, own: impl Bundle, other: impl Bundle) -> f32 {
    let floor = sim.spawn((slab(), other));
    let ball =
        sim.spawn((solid(Sphere::new(0.1), Vec3::Y * 0.5), LinearVelocity(Vec3::Y * -4.0), own));
    sim.seconds(0.25);
    let speed = sim.velocity(ball).y;
    [floor, ball].into_iter().for_each(|entity| _ = sim.world_mut().despawn(entity));
    speed / 4.0
}

/// The friction that slows a cube with `own` components, on a floor with `other` ones.
fn drag(sim: &mut Sim, own: impl Bundle, other: impl Bundle) -> f32 {
    let floor = sim.spawn((slab(), other));
    let body = sim.spawn((cube(1.0, Vec3::Y * 0.5), LinearVelocity(Vec3::X * 9.0), own));
    sim.seconds(0.5);
    let lost = 9.0 - sim.velocity(body).x;
    [floor, body].into_iter().for_each(|entity| _ = sim.world_mut().despawn(entity));
    lost / (0.5 * G)
}

#[test]
fn each_rule_combines_as_it_says_and_the_later_wins() {
    use CoefficientCombine::*;
    let (mut space, mut earth) = (Sim::in_space(), Sim::new());
    for (rule, expected) in
        [(Average, 0.5), (GeometricMean, 0.4), (Min, 0.2), (Multiply, 0.16), (Max, 0.8)]
    {
        let rules = [rule, Average].map(RestitutionCombine);
        assert_close(
            rebound(&mut space, (Restitution(0.8), rules[0]), Restitution(0.2)),
            expected,
            1e-3,
        );
        assert_close(
            rebound(&mut space, (Restitution(0.8), rules[1]), (Restitution(0.2), rules[0])),
            expected,
            1e-3,
        );
        assert_close(
            drag(&mut earth, Friction(0.8), (Friction(0.2), FrictionCombine(rule))),
            expected,
            0.01,
        );
    }
}

#[test]
fn a_pair_of_materials_has_values_of_its_own() {
    let [ball, cushion, cloth] = [0, 1, 2].map(SurfaceMaterial);
    let pairs = MaterialPairs::default()
        .with_restitution(ball, ball, 0.95)
        .with_restitution(cushion, ball, 0.7)
        .with_friction(ball, cloth, 0.2);
    let mut sim = Sim::in_space();
    sim.insert_resource(pairs);
    for (other, expected) in [(ball, 0.95), (cushion, 0.7), (cloth, 0.3)] {
        assert_close(rebound(&mut sim, (ball, Restitution(0.3)), other), expected, 1e-3);
    }
    sim.insert_resource(Gravity::default());
    assert_close(drag(&mut sim, ball, cloth), 0.2, 0.01);

    // An edit reaches what is already there, and asleep.
    sim.spawn((fixture(InfinitePlane3d::new(vec3(0.1, 1.0, 0.0)), default()), cloth));
    let body = sim.spawn((solid(Cuboid::new(1.0, 0.2, 1.0), Vec3::Y * 0.2), ball));
    sim.seconds(3.0);
    assert!(is_asleep(&sim, body));
    sim.world_mut().resource_mut::<MaterialPairs>().set_friction(ball, cloth, Some(0.0));
    sim.seconds(1.0);
    assert_close(sim.velocity(body).length(), G * 0.1_f32.atan().sin(), 0.03);
}

#[test]
fn a_belt_drags_a_crate_up_to_its_speed() {
    for (speed, friction, yaw) in [(2.0, 0.5, 0.0), (5.0, 0.4, 1.0), (0.01, 0.3, -2.0)] {
        let mut sim = Sim::new();
        let (belt, turn) = (
            sim.spawn((slab(), Conveyor(Vec3::X * speed), Friction(friction))),
            Quat::from_rotation_y(yaw),
        );
        sim.edit::<Transform>(belt).rotation = turn;
        let body = sim.spawn((cube(0.5, Vec3::Y * 0.25), Friction(friction)));
        sim.seconds(2.0);
        let expected = speed * 2.0 - speed * speed / (2.0 * friction * G);
        assert_near(sim.position(body).with_y(0.0), turn * Vec3::X * expected, 3e-3);

        sim.insert(belt, Conveyor(Vec3::ZERO));
        sim.seconds(3.0);
        assert!(is_asleep(&sim, body));
        sim.insert(belt, Conveyor(Vec3::Z));
        sim.seconds(1.0);
        assert_near(sim.velocity(body), turn * Vec3::Z, 1e-3);
    }
}

#[test]
fn a_belt_carries_a_crowd() {
    let mut sim = Sim::new();
    sim.spawn((slab(), Conveyor(Vec3::X * 0.5)));
    let row = |level: u8| {
        (0..7 - level).map(move |place| {
            vec3(0.0, 0.5 + f32::from(level), f32::from(2 * place + level) * 0.52)
        })
    };
    let bodies = Vec::from_iter(
        (0..4).flat_map(row).map(|at| sim.spawn(solid(Cuboid::new(4.0, 1.0, 1.0), at))),
    );
    sim.seconds(2.0);
    bodies.iter().for_each(|&body| assert_near(sim.velocity(body), Vec3::X * 0.5, 0.01));
}

#[test]
fn a_one_way_platform_lets_things_up_and_holds_them_there() {
    for seed in 0..24 {
        let (mut sim, mut random) = (Sim::with_meshes(), Random::new(seed));
        let (from, to) = (vec3(-9.0, 2.0 - random.between(0.02, 0.5), -9.0), vec3(9.0, 2.0, 9.0));
        let platform = if seed % 2 == 0 {
            sim.spawn(wall(from, to))
        } else {
            spawn_level(&mut sim, &box_faces(from, to))
        };
        sim.insert(platform, OneWay::default());
        let shape = [
            Shape::from(Sphere::new(0.25)),
            Cuboid::from_length(0.5).into(),
            Cylinder::new(0.3, 0.5).into(),
        ];
        // Every fourth only gets part of the way through.
        let height =
            if seed % 4 == 3 { random.between(1.8, 2.15) } else { random.magnitude(2.4, 40.0) };
        let speed = (2.0 * G * height).sqrt();
        let body = sim.spawn((
            solid(shape[seed as usize % 3].clone(), Vec3::ZERO),
            LinearVelocity(Vec3::Y * speed),
        ));
        sim.seconds(speed / G);
        assert_close(sim.position(body).y, height, 1e-3);
        assert_eq!(sim.world().resource::<Contacts>().of(body).count(), 0, "seed {seed}");
        sim.seconds(5.0);
        let y = sim.position(body).y;
        assert!(
            if height < 2.25 { y < -10.0 } else { (y - 2.25).abs() < 2e-3 },
            "seed {seed}: at {y} from {height}"
        );
    }
}

#[test]
fn a_bumper_sends_things_off_at_its_speed_and_takes_the_recoil() {
    let mut sim = Sim::in_space();
    assert_close(rebound(&mut sim, (), Bumper(6.0)), 1.5, 1e-3);
    assert_close(rebound(&mut sim, Restitution(0.9), Bumper(1.0)), 0.9, 1e-3);

    let bumper = sim.spawn((solid(Sphere::new(0.5), Vec3::ZERO), Mass(3.0), Bumper(8.0)));
    let ball = sim.spawn((
        solid(Sphere::new(0.5), Vec3::X * 1.01),
        Mass(1.0),
        LinearVelocity(Vec3::X * -0.1),
    ));
    sim.seconds(0.5);
    assert_near(sim.velocity(ball) - sim.velocity(bumper), Vec3::X * 8.0, 1e-3);
    assert_near(sim.totals(&[ball, bumper]).0, Vec3::X * -0.1, 1e-4);
}

#[test]
fn a_ball_that_is_wedged_between_bumpers_gets_no_faster_than_they_kick() {
    for gap in [0.999, 1.0, 1.001, 1.05] {
        let mut sim = Sim::in_space();
        for side in [-1.0, 1.0] {
            let place = Transform::from_xyz(side * gap / 2.0, 0.0, 0.0);
            sim.spawn((fixture(InfinitePlane3d::new(Vec3::X * -side), place), Bumper(5.0)));
        }
        let ball = sim.spawn((solid(Sphere::new(0.5), Vec3::ZERO), LinearVelocity(Vec3::X)));
        for _ in 0..128 {
            sim.ticks(1);
            let (velocity, at) = (sim.velocity(ball), sim.position(ball));
            // It is kicked once in a tick, and may get further than the gap in what is left of it.
            let overlap = at.length() + 0.5 - gap / 2.0;
            assert!(velocity.length() < 5.01 && overlap < 0.03, "{velocity} at {at} in {gap} m");
        }
    }
}
