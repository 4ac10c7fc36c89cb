//! Structures whose welds repeat each other.

use core::f32::consts::TAU;

use super::*;
use crate::support::random::Random;

const BRICK: Vec3 = vec3(0.5, 0.25, 0.3);

fn brick(sim: &mut Sim, at: Vec3) -> Entity {
    let shape = Shape::from(Cuboid::from_size(BRICK));
    sim.spawn((RigidBody, Collider, shape, Mass(60.0), Transform::from_translation(at)))
}

/// A wall of bricks that overlap by halves, along X from y = 0 up. `mortar` gives the strength of each joint between two, if it has any.
fn bonded_wall(
    sim: &mut Sim,
    counts: UVec2,
    mut mortar: impl FnMut() -> Option<f32>,
) -> Vec<Entity> {
    let mut bricks = Vec::new();
    for row in 0..counts.y {
        for column in 0..counts.x - row % 2 {
            let across = column as f32 - (counts.x - row % 2 - 1) as f32 / 2.0;
            let at = vec3(across, row as f32 + 0.5, 0.0) * BRICK;
            let new = brick(sim, at);
            for &old in &bricks {
                let offset = sim.position(old) - at;
                if (offset / BRICK).abs().max_element() < 1.01
                    && let Some(strength) = mortar()
                {
                    sim.spawn(FixedJoint::new(new, old).at(offset / 2.0).with_strength(strength));
                }
            }
            bricks.push(new);
        }
    }
    bricks
}

fn footing(sim: &mut Sim, bricks: &[Entity], strength: f32) -> Vec<Entity> {
    let ground = sim.spawn(ground());
    let weld = |brick| FixedJoint::new(brick, ground).at(Vec3::NEG_Y * BRICK.y / 2.0);
    bricks.iter().map(|&brick| sim.spawn(weld(brick).with_strength(strength))).collect()
}

/// A bonded wall on a footing, with one `strength` throughout.
fn standing_wall(sim: &mut Sim, counts: UVec2, strength: f32) -> Vec<Entity> {
    let bricks = bonded_wall(sim, counts, || Some(strength));
    footing(sim, &bricks[..counts.x as usize], strength);
    bricks
}

fn hit(sim: &mut Sim, mass: f32, speed: f32, height: f32) -> Entity {
    let start = vec3(0.0, height, 1.0);
    sim.spawn((ball(mass, 0.1, start), Collider, LinearVelocity(Vec3::NEG_Z * speed)))
}

/// The forces of the bolts under a rigid plate grow evenly with their distance from its middle.
#[test]
fn welds_side_by_side_share_a_load_as_springs_would() {
    for seed in 0..20 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (turn, count) = (random.rotation(), random.u32(2..9));
        let base = post(&mut sim, Vec3::ZERO);
        let plate = sim.spawn(ball(10.0, 0.1, Vec3::ZERO));
        sim.edit::<Transform>(plate).rotation = turn;
        let strength = if seed % 2 == 0 { 1e6 } else { f32::INFINITY };
        let places =
            (0..count).map(|it| Vec2::from_angle(it as f32 * TAU / count as f32).extend(0.0));
        let weld = |at| FixedJoint::new(plate, base).at(at).with_strength(strength);
        let welds = Vec::from_iter(places.map(|at| (turn * at, sim.spawn(weld(at)))));
        let (force, torque) = (random.direction() * 100.0, turn * Vec3::Z * 50.0);
        sim.insert(plate, (Force(force), Torque(torque)));
        sim.ticks(3);
        // Each also resists turning, as if it were spread over half of its lever.
        for (lever, weld) in welds {
            let expected = (force + torque.cross(lever) / 1.25) / count as f32;
            assert_near(sim.get::<JointForces>(weld).force, expected, 1e-3);
        }
    }
}

#[test]
fn a_wall_of_any_size_stands_still_on_welds_that_only_just_bear_it() {
    for counts in [uvec2(3, 3), uvec2(7, 8), uvec2(12, 8), uvec2(20, 12)] {
        let stand = |strength: f32| {
            let mut sim = Sim::new();
            let bricks = bonded_wall(&mut sim, counts, || Some(strength));
            let feet = footing(&mut sim, &bricks[..counts.x as usize], strength);
            let (top, start) = (bricks[bricks.len() - 1], sim.position(bricks[bricks.len() - 1]));
            sim.ticks(16);
            let load = Vec::from_iter(feet.iter().map(|&foot| sim.get::<JointForces>(foot).force));
            (
                broken(&mut sim),
                sim.position(top).distance(start),
                load,
                bricks.len() as f32 * 60.0 * G,
            )
        };
        let (_, _, loads, weight) = stand(f32::INFINITY);
        assert_near(loads.iter().sum::<Vec3>() / weight, Vec3::NEG_Y, 1e-4);
        let most = loads.iter().map(|load| load.length()).fold(0.0, f32::max);
        assert!(most < 1.25 * weight / counts.x as f32, "{counts}: {most} of {weight}");
        let (broken, moved, ..) = stand(1.02 * most);
        assert!(broken == 0 && moved < 1e-6, "{counts}: {broken} broke, and it moved by {moved}");
        assert!(stand(0.98 * most).0 > 0, "{counts}");
    }
}

#[test]
fn a_wall_that_is_hit_soon_stops_breaking_and_sleeps() {
    for seed in 0..10 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let (counts, strength) = (uvec2(random.u32(4..11), 8), random.magnitude(1e4, 6e4));
        let bricks = bonded_wall(&mut sim, counts, || Some(strength));
        footing(&mut sim, &bricks[..(counts.x * u32::from(seed % 3 > 0)) as usize], strength);
        let shot = hit(&mut sim, random.magnitude(30.0, 150.0), 40.0, 1.1);
        sim.seconds(0.5);
        sim.world_mut().despawn(shot);
        sim.seconds(5.0);
        let before = broken(&mut sim);
        sim.seconds(10.0);
        assert_eq!(broken(&mut sim), before, "seed {seed}");
        assert!(bricks.iter().all(|&brick| is_asleep(&sim, brick)), "seed {seed}");
    }
}

#[test]
fn the_welds_that_hold_show_no_gap_while_others_break() {
    for seed in 0..6 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let (counts, strength) = (uvec2(random.u32(8..16), 10), random.magnitude(1e4, 6e4));
        let bricks = standing_wall(&mut sim, counts, strength);
        let mut holding =
            sim.world_mut().query_filtered::<(Entity, &FixedJoint), Without<Broken>>();
        let offset = |sim: &Sim, [a, b]: [Entity; 2]| {
            sim.rotation(a).inverse() * (sim.position(b) - sim.position(a))
        };
        let start = |(weld, joint): (Entity, &FixedJoint)| {
            (weld, [joint.first, joint.second], offset(&sim, [joint.first, joint.second]))
        };
        let mut starts = Vec::from_iter(holding.iter(sim.world()).map(start));
        starts.retain(|(_, bodies, _)| bricks.contains(&bodies[1]));
        hit(&mut sim, random.magnitude(60.0, 300.0), 40.0, 1.6);
        for tick in 0..32 {
            sim.ticks(1);
            starts.retain(|&(weld, ..)| holding.get(sim.world(), weld).is_ok());
            for &(_, bodies, start) in &starts {
                let gap = offset(&sim, bodies).distance(start);
                assert!(gap < 1e-4, "seed {seed}, tick {tick}: {gap}");
            }
        }
        assert!(broken(&mut sim) > 0, "seed {seed}");
    }
}

#[test]
fn a_stack_of_welded_lumps_stops_swaying() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        sim.spawn(ground());
        let share = random.magnitude(0.02, 0.5);
        let mortar = || (random.between(0.0, 1.0) < share).then_some(f32::INFINITY);
        let bricks = bonded_wall(&mut sim, uvec2(7, 8), mortar);
        let shot = hit(&mut sim, 50.0, 12.0, 1.2);
        sim.seconds(0.5);
        sim.world_mut().despawn(shot);
        sim.seconds(12.0);
        assert!(bricks.iter().all(|&brick| is_asleep(&sim, brick)), "seed {seed}");
    }
}

#[test]
fn a_fast_shot_takes_one_brick_out_of_a_strong_wall() {
    let mut sim = Sim::new();
    let bricks = bonded_wall(&mut sim, uvec2(11, 9), || Some(2e4));
    footing(&mut sim, &bricks[..11], f32::INFINITY);
    let starts = Vec::from_iter(bricks.iter().map(|&brick| sim.position(brick)));
    hit(&mut sim, 40.0, 100.0, 1.125);
    sim.seconds(2.0);
    let is_gone = |&(&brick, start): &(&Entity, Vec3)| sim.position(brick).distance(start) > 0.05;
    let gone = Vec::from_iter(bricks.iter().zip(starts).filter(is_gone).map(|it| it.1));
    assert_eq!(gone, [vec3(0.0, 1.125, 0.0)]);
}

#[test]
fn a_kinematic_body_that_is_welded_to_a_wall_tears_off_whatever_is_weaker() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (counts, holds) = (uvec2(random.u32(2..7), random.u32(2..6)), seed % 2 == 0);
        let bricks = standing_wall(&mut sim, counts, 1e5);
        let (top, velocity) = (bricks[bricks.len() - 1], Vec3::Y * random.magnitude(0.05, 2.0));
        let start = sim.position(top);
        let crane =
            sim.spawn((Kinematic, Transform::from_translation(start), LinearVelocity(velocity)));
        let hook =
            sim.spawn(FixedJoint::new(crane, top).with_strength(if holds { 1e8 } else { 2e4 }));
        sim.seconds(1.0);
        assert_eq!(sim.has::<Broken>(hook), !holds, "seed {seed}");
        let error = sim.position(top).distance(if holds { sim.position(crane) } else { start });
        assert!(
            error < 0.02 * velocity.y && (holds || broken(&mut sim) == 1),
            "seed {seed}: {error}"
        );
    }
}

/// The load loses no more than all the welds can bear in a tick, and the momentum of the bricks.
#[test]
fn a_heavy_load_on_a_strong_rope_tears_a_wall_and_goes_on() {
    for seed in 0..16 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let counts = uvec2(random.u32(2..7), random.u32(2..6));
        let bricks = standing_wall(&mut sim, counts, 1e4);
        let (top, speed) = (bricks[bricks.len() - 1], random.magnitude(5.0, 30.0));
        let start = sim.position(top) + Vec3::Y * 2.0;
        let load = sim.spawn((ball(1e4, 0.3, start), LinearVelocity(Vec3::Y * speed)));
        let rope = sim.spawn(DistanceJoint::rope(load, top, 3.0).with_strength(1e7));
        if seed % 2 == 0 {
            let beside = sim.position(bricks[0]) + Vec3::Z * 0.25;
            sim.spawn((ball(30.0, 0.1, beside), Collider, Force(Vec3::NEG_Z * 100.0)));
        }
        sim.seconds(0.5);
        let count = bricks.len() as f32;
        let least = (1e4 * speed - 4.0 * count * 1e4 * DT) / (1e4 + 60.0 * count);
        let fastest = bricks.iter().map(|&it| sim.velocity(it).length()).fold(0.0, f32::max);
        let kept = sim.velocity(load).y;
        assert!(!sim.has::<Broken>(rope) && (least..speed).contains(&kept), "seed {seed}: {kept}");
        assert!(fastest < 2.0 * speed, "seed {seed}: {fastest} of {speed}");
    }
}

#[test]
fn a_load_that_breaks_a_shelf_off_a_wall_sends_nothing_faster_than_it_falls() {
    for seed in 0..10 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let bricks = bonded_wall(&mut sim, uvec2(3, 3), || Some(1e4));
        footing(&mut sim, &bricks[..3], 1e6);
        let (brick, size) = (bricks[6], vec3(0.4, 0.1, 0.8));
        let middle = sim.position(brick) + Vec3::Z * 0.6;
        let shelf = sim.spawn((block(10.0, size), Collider, Transform::from_translation(middle)));
        let hinge = RevoluteJoint::new(shelf, brick, Dir3::Y).at(Vec3::NEG_Z * 0.45);
        sim.spawn(hinge);
        let (mass, above) = (random.magnitude(5e3, 5e4), middle + Vec3::Y * 0.2);
        let load = (block(mass, Vec3::splat(0.3)), Collider, Force(Vec3::NEG_Y * mass * G));
        sim.spawn((load, Transform::from_translation(above)));
        for tick in 1..8 {
            sim.ticks(1);
            let speed = sim.velocity(shelf).length().max(sim.velocity(brick).length());
            assert!(speed < 3.0 * G * DT * tick as f32, "seed {seed}, tick {tick}: {speed}");
        }
        assert!(broken(&mut sim) > 0, "seed {seed}");
    }
}

#[test]
fn a_written_rate_holds_though_it_tears_the_hinge_out_of_its_wall() {
    let mut sim = Sim::in_space();
    let bricks = bonded_wall(&mut sim, uvec2(3, 3), || Some(1e3));
    footing(&mut sim, &bricks[..3], 1e6);
    let wheel = sim.spawn(ball(100.0, 0.1, sim.position(bricks[6]) + Vec3::Y));
    let hinge = sim.spawn(RevoluteJoint::new(bricks[6], wheel, Dir3::Z));
    sim.ticks(1);
    sim.insert(hinge, HingeRate(3.0));
    sim.ticks(1);
    assert!(broken(&mut sim) > 0);
    assert_close(sim.get::<HingeRate>(hinge).0, 3.0, 0.02);
}

/// However far it is from the wall as a substep begins, it loses no more than the welds that break can bear, and the momentum of the bricks.
#[test]
fn a_slow_heavy_ram_goes_through_a_weak_wall() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let counts = uvec2(random.u32(3..8), random.u32(2..6));
        let bricks = standing_wall(&mut sim, counts, 2e3);
        let (speed, gap) = (random.magnitude(0.02, 2.0), random.between(0.0, 0.1));
        let (mass, start) = (2e4 / speed, vec3(0.1, 0.4, 0.65 + gap * speed));
        let ram = (block(mass, vec3(0.8, 0.4, 1.0)), Collider, Transform::from_translation(start));
        let ram = sim.spawn((ram, LinearVelocity(Vec3::NEG_Z * speed)));
        sim.seconds(0.25);
        let borne = 2.0 * broken(&mut sim) as f32 * 2e3 * DT;
        let least = (mass * speed - borne) / (mass + 60.0 * bricks.len() as f32);
        let kept = -sim.velocity(ram).z;
        assert!((least..speed).contains(&kept), "seed {seed}: {kept} of {speed}, not {least}");
    }
}
