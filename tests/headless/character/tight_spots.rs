//! Low ceilings, steep walls and cracks, for every shape of character in every kind of level.

use core::f32::consts::{FRAC_PI_2, PI, TAU};

use super::{blocks::*, *};
use crate::support::random::Random;

/// Calls `check` with each figure that has its feet `at` a point among `blocks`, as shapes and as a mesh.
fn for_each_figure(
    blocks: &[Block],
    at: Vec3,
    check: impl Fn(&mut Sim, Entity, Figure) -> Result<(), String>,
) {
    let cases = Figure::ALL.into_iter().flat_map(|figure| [(figure, false), (figure, true)]);
    let failures = Vec::from_iter(cases.filter_map(|(figure, is_mesh)| {
        let mut sim = Sim::with_meshes();
        spawn_blocks(&mut sim, blocks, figure.is_planar(), is_mesh);
        let person = figure.spawn(&mut sim, at);
        let problem = check(&mut sim, person, figure).err()?;
        Some(format!("{figure:?}, in a mesh: {is_mesh}: {problem}"))
    }));
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Checks that a character that walks along X at `speed` stops with its feet within `heights`, and can walk back.
fn assert_stops(level: &[Block], speed: f32, heights: core::ops::Range<f32>) {
    let blocks = [level, &[floor_block()]].concat();
    for_each_figure(&blocks, Vec3::X * -3.0, |sim, person, figure| {
        sim.insert(person, WalkVelocity(Vec3::X * speed));
        let mut path = Vec::new();
        for _ in 0..256 {
            sim.ticks(1);
            let center = sim.position(person);
            let has_gone_back = path.iter().any(|&x| center.x < x - 0.02);
            if has_gone_back || blocks.iter().any(|block| figure.is_inside(center, block, 0.01)) {
                return Err(format!(
                    "at {speed} m/s it got to {center}, with {}",
                    sim.velocity(person)
                ));
            }
            path.push(center.x);
        }
        let end = feet(sim, person);
        sim.insert(person, WalkVelocity(Vec3::X * -3.0));
        sim.seconds(1.0);
        let back = end.x - feet(sim, person).x;
        match heights.contains(&end.y) && end.x < path[224] + 0.01 && back > 2.5 {
            true => Ok(()),
            false => Err(format!("at {speed} m/s it ended at {end}, and came back by {back}")),
        }
    });
}

fn ceiling(from: f32, height: f32) -> Block {
    Block::between(vec3(from, height, -5.0), vec3(40.0, height + 0.2, 5.0))
}

#[test]
fn a_ceiling_stops_it_on_a_ramp() {
    for (degrees, speed) in [(20.0_f32, 3.0), (5.0, 8.0), (40.0, 2.0)] {
        let ramp = Block::sloped(Vec2::ZERO, degrees.to_radians(), 30.0, -0.5, 10.0);
        assert_stops(&[ramp, ceiling(-5.0, 2.1)], speed, 0.28..0.31);
    }
}

#[test]
fn a_ceiling_stops_it_on_stairs() {
    let step = |index: f32| {
        Block::between(vec3(0.28 * index, 0.0, -5.0), vec3(9.0, 0.18 * (index + 1.0), 5.0))
    };
    let level = Vec::from_iter((0..10_u8).map(f32::from).map(step).chain([ceiling(-5.0, 2.5)]));
    for speed in [1.5, 3.0, 8.0] {
        assert_stops(&level, speed, 0.53..0.71);
    }
}

#[test]
fn it_stops_at_what_comes_down_to_its_head() {
    let overhang =
        |degrees: f32| Block::sloped(vec2(0.0, 2.0), -degrees.to_radians(), 30.0, 0.5, 10.0);
    for block in [overhang(5.0), overhang(2.0), overhang(30.0), overhang(60.0), ceiling(0.0, 1.77)]
    {
        for speed in [3.0, 10.0] {
            assert_stops(&[block], speed, -0.005..0.005);
        }
    }
}

#[test]
fn it_stops_where_a_quarter_pipe_gets_too_steep() {
    const PIPE: f32 = 5.0;
    let turn = FRAC_PI_2 / 24.0;
    let pipe = Vec::from_iter((0..24_u8).map(|index| {
        let (sin, cos) = (turn * f32::from(index)).sin_cos();
        let chord = 2.0 * PIPE * (turn / 2.0).sin();
        Block::sloped(
            vec2(sin, 1.0 - cos) * PIPE,
            turn * (f32::from(index) + 0.5),
            chord,
            -0.5,
            10.0,
        )
    }));
    let height = PIPE * (1.0 - CharacterController::default().max_slope.cos());
    for speed in [2.5, 5.0, 9.0] {
        assert_stops(&pipe, speed, height - 0.25..height + 0.25);
    }
}

/// It has to come to rest first.
fn jumps_in_full(sim: &mut Sim, person: Entity) -> Result<(), String> {
    sim.seconds(3.0);
    let (start, mut peak) = (feet(sim, person), f32::MIN);
    sim.insert(person, Jump(5.0));
    for _ in 0..64 {
        sim.ticks(1);
        peak = peak.max(feet(sim, person).y - start.y);
    }
    let is_full = (peak - 25.0 / (2.0 * G)).abs() < 0.03;
    if is_full { Ok(()) } else { Err(format!("it rose by {peak} from {start}")) }
}

#[test]
fn it_jumps_out_of_a_steep_v() {
    for degrees in [50.0_f32, 75.0, 85.0] {
        let angle = degrees.to_radians();
        let sides = [(angle, -0.5), (PI - angle, 0.5)]
            .map(|(angle, thickness)| Block::sloped(Vec2::ZERO, angle, 9.0, thickness, 10.0));
        for_each_figure(&sides, vec3(0.05, 0.5 + 0.4 * angle.tan(), 0.0), |sim, person, _| {
            jumps_in_full(sim, person)
        });
    }
}

#[test]
fn it_jumps_out_from_among_boulders() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        for index in 0..3_u8 {
            let (radius, angle) = (random.between(1.0, 1.2), f32::from(index) * TAU / 3.0);
            let center =
                Quat::from_rotation_y(angle) * Vec3::X * (radius + random.between(0.05, 0.12));
            sim.spawn(fixture(Sphere::new(radius), Transform::from_translation(center)));
        }
        let person = Figure::ALL[seed as usize % 3].spawn(&mut sim, Vec3::Y * 1.2);
        assert_eq!(jumps_in_full(&mut sim, person), Ok(()), "seed {seed}");
    }
}

#[test]
fn one_that_is_spawned_in_the_floor_comes_out() {
    let tiles = (-4..4_i8)
        .map(f32::from)
        .map(|x| Block::between(vec3(x, -1.0, -4.0), vec3(x + 1.0, 0.0, 4.0)));
    let (tiles, mut random) = (Vec::from_iter(tiles), Random::new(29));
    for depth in [0.03, 0.1, 0.2, 0.2, 0.2, 0.2, 0.4, 0.8] {
        for_each_figure(&tiles, random.vector(0.6).with_y(-depth), |sim, person, _| {
            sim.seconds(0.5);
            let is_out = feet(sim, person).y.abs() < 3e-3 && sim.has::<Grounded>(person);
            if is_out {
                Ok(())
            } else {
                Err(format!("from {depth} m in, it is at {}", feet(sim, person)))
            }
        });
    }
}
