//! Structures of many welds and no other joints, which move as rigid bodies.

use core::f32::consts::{PI, TAU};

use super::*;
use crate::support::random::Random;

const CELL: Vec3 = vec3(0.5, 0.25, 0.3);
const MASS: f32 = 10.0;

/// Bricks about the origin, each welded to those beside it.
fn grid(sim: &mut Sim, counts: UVec3, strength: f32, is_planar: bool) -> Vec<Entity> {
    let mut bricks = Vec::new();
    for index in 0..counts.element_product() {
        let strides = uvec3(1, counts.x, counts.x * counts.y);
        let cell = UVec3::splat(index) / strides % counts;
        let at = (cell.as_vec3() - (counts - 1).as_vec3() / 2.0) * CELL;
        let brick = sim.spawn((block(MASS, CELL), Transform::from_translation(at)));
        if is_planar {
            sim.insert(brick, Planar);
        }
        for axis in (0..3).filter(|&axis| cell[axis] > 0) {
            let weld = FixedJoint::new(brick, bricks[(index - strides[axis]) as usize]);
            sim.spawn(weld.at(Vec3::AXES[axis] * CELL / -2.0).with_strength(strength));
        }
        bricks.push(brick);
    }
    bricks
}

fn set_spin(sim: &mut Sim, bodies: &[Entity], spin: Vec3) {
    for &body in bodies {
        sim.insert(body, (AngularVelocity(spin), LinearVelocity(spin.cross(sim.position(body)))));
    }
}

#[test]
fn a_block_of_bricks_tumbles_as_one_body_of_its_shape() {
    for seed in 0..12 {
        let (mut sim, mut random, is_planar) = (Sim::new(), Random::new(seed), seed % 3 == 0);
        let depth = if is_planar { 1 } else { random.u32(1..4) };
        let counts = uvec3(random.u32(4..7), random.u32(3..6), depth);
        let bricks = grid(&mut sim, counts, 1e9, is_planar);
        let whole = sim.spawn(block(MASS * bricks.len() as f32, counts.as_vec3() * CELL));
        let way = if is_planar { Vec3::Z } else { random.direction() };
        let (spin, corner) = (way * random.magnitude(1.0, 100.0), sim.position(bricks[0]));
        set_spin(&mut sim, &[&bricks[..], &[whole]].concat(), spin);
        // With a collider, it is foretold and then taken back.
        if seed % 2 == 0 {
            sim.insert(bricks[1], Collider);
        }
        sim.seconds(0.5);
        let expected = sim.get::<Transform>(whole);
        let error = sim.position(bricks[0]).distance(expected.transform_point(corner));
        let turn = angle_between(sim.rotation(bricks[0]), expected.rotation.as_dquat());
        assert!(error < 1e-3 && turn < 1e-3, "seed {seed}: {error} m and {turn} rad");
    }
}

/// Two tensions T, which differ in direction by 2π/n, give each bead its m·ω²·R.
#[test]
fn a_spinning_ring_bursts_at_its_hoop_tension() {
    for seed in 0..12 {
        let mut random = Random::new(seed);
        let (count, speed) = (random.usize(11..40), random.magnitude(1.0, 100.0));
        let (is_planar, tension) =
            (seed % 2 == 0, speed * speed / (2.0 * (PI / count as f32).sin()));
        let turn = if is_planar { Quat::IDENTITY } else { random.rotation() };
        let place = |it: usize| turn * Vec2::from_angle(it as f32 * TAU / count as f32).extend(0.0);
        for strength in [1.01 * tension, 0.99 * tension] {
            let mut sim = Sim::in_space();
            let beads = Vec::from_iter((0..count).map(|it| sim.spawn(ball(1.0, 0.05, place(it)))));
            beads.iter().filter(|_| is_planar).for_each(|&bead| sim.insert(bead, Planar));
            let welds = Vec::from_iter((0..count).map(|it| {
                let weld = FixedJoint::new(beads[it], beads[(it + 1) % count]);
                sim.spawn(weld.at((place(it + 1) - place(it)) / 2.0).with_strength(strength))
            }));
            set_spin(&mut sim, &beads, turn * Vec3::Z * speed);
            sim.ticks(4);
            assert_eq!(broken(&mut sim) > 0, strength < tension, "seed {seed}");
            for weld in welds.into_iter().filter(|_| strength > tension) {
                assert_close(sim.get::<JointForces>(weld).force.length() / tension, 1.0, 2e-3);
            }
        }
    }
}

/// A slack rope keeps a structure on its tree of welds, which is another way to the same answer.
#[test]
fn a_slack_rope_changes_nothing_of_what_the_welds_bear() {
    for seed in 0..12 {
        let [alone, roped] = [false, true].map(|has_rope| {
            let (mut sim, mut random, is_planar) = (Sim::new(), Random::new(seed), seed % 3 == 0);
            let counts = uvec3(random.u32(4..7), random.u32(3..6), 1);
            let (bricks, base) =
                (grid(&mut sim, counts, 1e6, is_planar), post(&mut sim, Vec3::ZERO));
            for &brick in bricks.iter().take(seed as usize % 4) {
                sim.spawn(FixedJoint::new(brick, base));
            }
            if has_rope {
                sim.spawn(DistanceJoint::rope(bricks[0], base, 1000.0));
            }
            for &brick in &bricks {
                sim.insert(brick, (Force(random.vector(100.0)), Torque(random.vector(10.0))));
            }
            sim.ticks(3);
            let mut welds = sim.world_mut().query_filtered::<&JointForces, With<FixedJoint>>();
            Vec::from_iter(welds.iter(sim.world()).flat_map(|it| [it.force, it.torque]))
        });
        let most = alone.iter().map(|it| it.length()).fold(0.0, f32::max);
        assert!(most > 50.0 && alone.len() == roped.len(), "seed {seed}");
        for (alone, roped) in alone.into_iter().zip(roped) {
            assert!(alone.distance(roped) < 2e-3 * most, "seed {seed}: {alone} and {roped}");
        }
    }
}

/// Its four welds bear their strengths for a tick, or up to a fifth more, and no more than that.
#[test]
fn a_brick_that_is_blown_out_of_a_wall_keeps_what_its_welds_could_not_take() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (strength, is_forced) = (random.magnitude(1e3, 1e5), seed % 2 == 0);
        let (bricks, base) =
            (grid(&mut sim, uvec3(5, 5, 1), strength, false), post(&mut sim, Vec3::ZERO));
        for index in (0..25).filter(|it| it % 5 % 4 == 0 || it / 5 % 4 == 0) {
            sim.spawn(FixedJoint::new(bricks[index], base));
        }
        if seed % 4 > 1 {
            sim.spawn(DistanceJoint::rope(bricks[0], base, 1000.0));
        }
        if seed % 3 == 0 {
            let on_top = sim.position(bricks[22]) + Vec3::Y * (CELL.y / 2.0 + 0.1);
            sim.insert(bricks[22], Collider);
            sim.spawn((ball(1.0, 0.1, on_top), Collider, Force(Vec3::NEG_Y)));
        }
        sim.ticks(4);
        let force = strength * random.magnitude(8.0, 100.0);
        match is_forced {
            true => sim.insert(bricks[12], Force(Vec3::Z * force)),
            false => sim.insert(bricks[12], LinearVelocity(Vec3::Z * force * DT / MASS)),
        }
        sim.ticks(1);
        let borne = (force - sim.velocity(bricks[12]).z * MASS / DT) / strength;
        assert!(broken(&mut sim) == 4 && (2.0..4.8).contains(&borne), "seed {seed}: {borne}");
    }
}
