//! A mechanism of any size takes a hit by the same law.

use super::*;
use crate::support::random::Random;

const BRICK: Vec3 = vec3(0.2, 0.2, 0.4);

/// A wall of 10 kg bricks across X, from y = 0 up. Each is welded to the one beside it, and to the one below or else to any `base`.
fn wall(
    sim: &mut Sim,
    counts: UVec2,
    base: Option<Entity>,
    restitution: f32,
    strength: f32,
) -> Vec<Entity> {
    let (mut bricks, width) = (Vec::<Entity>::new(), counts.x as usize);
    for index in 0..counts.element_product() {
        let cell = vec3(0.0, (index / counts.x) as f32 + 0.5, (index % counts.x) as f32);
        let at = (cell - Vec3::Z * (counts.x - 1) as f32 / 2.0) * BRICK;
        let brick = sim.spawn((
            (RigidBody, Collider, Shape::from(Cuboid::from_size(BRICK * 0.99)), Mass(10.0)),
            (Transform::from_translation(at), Restitution(restitution), Friction(0.0)),
        ));
        let below = bricks.len().checked_sub(width).map(|it| bricks[it]).or(base);
        let beside = bricks.last().copied().filter(|_| index % counts.x > 0);
        for other in beside.into_iter().chain(below) {
            sim.spawn(FixedJoint::new(brick, other).with_strength(strength));
        }
        bricks.push(brick);
    }
    bricks
}

fn shoot(sim: &mut Sim, mass: f32, speed: f32, target: Vec3, restitution: f32) -> Entity {
    let surface = (Collider, Restitution(restitution), Friction(0.0));
    sim.spawn((ball(mass, 0.08, target - Vec3::X), surface, LinearVelocity(Vec3::X * speed)))
}

#[test]
fn a_ball_leaves_a_welded_wall_of_any_size_by_its_restitution() {
    let mut errors = Vec::new();
    for (counts, restitution) in [uvec2(2, 2), uvec2(6, 5), uvec2(9, 9), uvec2(20, 15)]
        .into_iter()
        .flat_map(|counts| [(counts, 0.0), (counts, 0.6)])
    {
        let mut sim = Sim::in_space();
        let base = post(&mut sim, Vec3::ZERO);
        let bricks = wall(
            &mut sim,
            counts,
            Some(base),
            restitution,
            if counts.x % 2 == 0 { 1e8 } else { f32::INFINITY },
        );
        let target = sim.position(bricks[bricks.len() / 2 + counts.x as usize / 3]);
        let shot = shoot(&mut sim, 100.0, 40.0, target, restitution);
        sim.seconds(0.25);
        let speed = sim.velocity(shot).x;
        if (speed + 40.0 * restitution).abs() > 0.4 {
            errors.push(format!("{counts} bricks, restitution {restitution}: {speed} m/s"));
        }
    }
    assert!(errors.is_empty(), "{errors:?}");
}

#[test]
fn a_wall_that_only_just_breaks_throws_no_dead_hit_back() {
    for seed in 0..10 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (base, counts) = (post(&mut sim, Vec3::ZERO), uvec2(random.u32(7..13), 9));
        let bricks = wall(&mut sim, counts, Some(base), 0.0, random.between(6.5e4, 8.5e4));
        let target = sim.position(bricks[bricks.len() / 2 + counts.x as usize / 3]);
        let shot = shoot(&mut sim, 100.0, 40.0, target, 0.0);
        sim.seconds(0.25);
        assert!(broken(&mut sim) > 0, "seed {seed}");
        assert!(sim.velocity(shot).x > -0.4, "seed {seed}: {}", sim.velocity(shot));
    }
}

#[test]
fn a_free_welded_plate_takes_a_hit_as_one_rigid_body() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let counts = uvec2(random.u32(2..9), random.u32(2..9));
        let (restitution, speed) = (random.between(0.0, 1.0), random.magnitude(2.0, 40.0));
        let (bricks, mass) = (
            wall(&mut sim, counts, None, restitution, f32::INFINITY),
            random.magnitude(1.0, 300.0),
        );
        let target = sim.position(bricks[random.usize(..bricks.len())]);
        let shot = shoot(&mut sim, mass, speed, target, restitution);
        while sim.velocity(shot).x == speed {
            sim.ticks(1);
        }
        sim.ticks(1);

        let (size, total) = (counts.as_vec2() * BRICK.zy(), 10.0 * bricks.len() as f32);
        let lever = vec2(target.z, target.y - size.y / 2.0);
        let moments = (size * size + BRICK.x * BRICK.x) * total / 12.0;
        let response = mass.recip() + total.recip() + (lever * lever / moments).element_sum();
        let expected = speed - (1.0 + restitution) * speed / response / mass;
        let error = (sim.velocity(shot).x - expected) / speed;
        assert!(error.abs() < 0.02, "seed {seed}, {counts} bricks: off by {error}");
    }
}

#[test]
fn a_gear_adds_its_inertia_to_a_hit() {
    let mut sim = Sim::in_space();
    let frame = post(&mut sim, Vec3::ZERO);
    let rack = sim.spawn((ball(1.0, 0.3, Vec3::ZERO), Collider, Restitution(1.0)));
    let wheel = sim.spawn(flywheel(2.0, Vec3::Y * 5.0));
    let slide = sim.spawn(PrismaticJoint::new(frame, rack, Dir3::X));
    let axle = sim.spawn(RevoluteJoint::new(frame, wheel, Dir3::Z).at(Vec3::Y * 5.0));
    sim.spawn(GearJoint::new(slide, axle, 2.0));
    let shot = shoot(&mut sim, 3.0, 4.0, Vec3::ZERO, 1.0);
    sim.seconds(0.5);
    // The rack weighs as 1 + 2·2² kg.
    assert_near(sim.velocity(shot), Vec3::X * 4.0 * (3.0 - 9.0) / 12.0, 0.01);
    assert_near(sim.velocity(rack), Vec3::X * 4.0 * 6.0 / 12.0, 0.01);
}

#[test]
fn the_welds_of_a_wall_share_a_load_that_no_one_could_bear() {
    // Each column of ten bricks stands on a weld of 1,000 N.
    for (pull, breaks) in [(30.0, false), (120.0, true)] {
        let mut sim = Sim::in_space();
        let base = post(&mut sim, Vec3::ZERO);
        let bricks = wall(&mut sim, uvec2(10, 10), Some(base), 0.0, 1000.0);
        let (top, start) = (bricks[95], sim.position(bricks[95]));
        bricks.iter().for_each(|&brick| sim.insert(brick, Force(Vec3::Y * pull)));
        sim.seconds(1.0);
        let broken = broken(&mut sim);
        assert_eq!(broken > 0, breaks, "{broken} broke");
        assert_eq!(sim.position(top).distance(start) > 0.002, breaks);
    }
}

#[test]
fn a_corner_that_needs_both_its_welds_stays_exactly_in_place() {
    let mut sim = Sim::in_space();
    let base = post(&mut sim, Vec3::ZERO);
    let bricks = wall(&mut sim, uvec2(20, 15), Some(base), 0.0, 1000.0);
    let starts = Vec::from_iter(bricks.iter().map(|&brick| sim.position(brick)));
    // No one weld could bear this, but the two of a corner can.
    let corner = bricks[bricks.len() - 1];
    for (pull, seconds) in [(1300.0, 0.5), (100.0, 1.0)] {
        sim.insert(corner, Force(vec3(0.0, 1.0, 1.0).normalize() * pull));
        sim.seconds(seconds);
    }
    assert_eq!(broken(&mut sim), 0);
    for (&brick, start) in bricks.iter().zip(starts) {
        assert!(sim.position(brick).distance(start) < 2e-6, "{}", sim.position(brick) - start);
    }
}

#[test]
fn bodies_that_are_welded_through_a_third_collide_only_once_that_lets_go() {
    let mut sim = Sim::in_space();
    let middle = sim.spawn(ball(1.0, 0.1, Vec3::Y));
    let [left, right] = [-0.2, 0.2].map(|x| sim.spawn((ball(1.0, 0.3, Vec3::X * x), Collider)));
    let welds = [left, right].map(|end| sim.spawn(FixedJoint::new(middle, end)));
    sim.seconds(0.5);
    assert_eq!(sim.world().resource::<Contacts>().iter().count(), 0);
    sim.world_mut().despawn(welds[1]);
    sim.seconds(0.5);
    assert!(sim.position(left).distance(sim.position(right)) > 0.59);
}

/// Rods that brace each cell make it rigid in its plane.
#[test]
fn a_braced_net_of_any_size_takes_a_hit_in_its_plane_as_one_rigid_body() {
    let mut errors = Vec::new();
    for (side, restitution) in [(5, 0.0), (5, 0.6), (15, 0.0), (15, 0.6), (25, 0.0), (25, 0.6)] {
        let (mut sim, mut knots) = (Sim::in_space(), Vec::<Entity>::new());
        for index in 0..side * side {
            let (column, row) = (index % side, index / side);
            let place = vec3(column as f32, row as f32, 0.0) * 0.5;
            let surface = (Collider, Restitution(restitution), Friction(0.0));
            knots.push(sim.spawn((ball(1.0, 0.1, place), surface)));
            for (is_there, back) in [(column > 0, 1), (row > 0, side), (column * row > 0, side + 1)]
            {
                if is_there {
                    sim.spawn(DistanceJoint::new(knots[index - back], knots[index]));
                }
            }
        }
        let (target, total) = (sim.position(knots[side / 2 * side]), knots.len() as f32);
        let shot = shoot(&mut sim, 50.0, 10.0, target, restitution);
        sim.seconds(0.25);
        let expected = 10.0 - (1.0 + restitution) * 10.0 * total / (total + 50.0);
        let speed = sim.velocity(shot).x;
        if (speed - expected).abs() > 0.1 {
            errors.push(format!("{side} knots, {restitution}: {speed} m/s for {expected}"));
        }
    }
    assert!(errors.is_empty(), "{errors:#?}");
}
