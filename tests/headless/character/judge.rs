//! Seeded levels of ramps, stairs, ceilings, ledges and lifts, walked at random.
//!
//! `WALKS=N` plays more, and `WALK_SEED=N` replays one and prints each tick.

use core::f32::consts::{PI, TAU};

use super::{blocks::*, *};
use crate::support::random::Random;

/// The side of a cell of the level, each of which has one feature.
const CELL: f32 = 5.0;

/// How far a character may be in anything.
const MAX_DEPTH: f32 = 0.02;

/// The speed that rounding and the solver's tolerance may add, in m/s.
const SPEED_TOLERANCE: f32 = 0.1;

/// The blocks of one feature, which starts at x = −2.
fn feature(random: &mut Random) -> Vec<Block> {
    let (start, width) = (vec2(-2.0, 0.0), random.between(1.5, 4.0));
    let across =
        |from: Vec2, to: Vec2| Block::between(from.extend(-width / 2.0), to.extend(width / 2.0));
    let mut blocks = match random.u8(..7) {
        0 | 1 => vec![Block::sloped(start, random.between(0.05, 1.3), 3.5, -0.3, width)],
        2 => {
            let step = vec2(random.between(0.25, 0.5), random.between(0.08, 0.3));
            let corner = |index: u8| start + step * f32::from(index);
            Vec::from_iter(
                (0..7).map(|it| across(corner(it).with_y(0.0), corner(it + 1).with_x(2.0))),
            )
        }
        3 => vec![across(start, vec2(random.between(-1.9, 2.0), random.magnitude(0.03, 1.2)))],
        4 => {
            let (angle, height) = (random.magnitude(0.03, 1.3), random.between(1.85, 2.4));
            return vec![Block::sloped(start.with_y(height), -angle, 4.0, 0.3, width)];
        }
        5 => {
            let slopes = [random.between(0.85, 1.45), PI - random.between(0.85, 1.45)];
            let length = random.between(0.5, 1.5);
            vec![
                Block::sloped(Vec2::ZERO, slopes[0], length, -0.2, width),
                Block::sloped(Vec2::ZERO, slopes[1], length, 0.2, width),
            ]
        }
        _ => {
            let height = random.between(1.6, 1.9);
            return vec![across(
                start.with_y(height),
                vec2(random.between(-1.9, 1.0), height + 0.5),
            )];
        }
    };
    if random.bool() {
        let ceiling = vec2(random.between(-2.4, 0.0), random.between(1.85, 3.0));
        let tilt = random.between(-0.15, 0.3) * f32::from(random.bool());
        blocks.push(Block::sloped(ceiling, tilt, 2.0 - ceiling.x, 0.2, width));
    }
    blocks
}

/// A pillar that rises out of the floor and sinks into it again.
struct Lift {
    entity: Entity,
    size: Vec3,
    speed: f32,
}

struct Walk {
    sim: Sim,
    figure: Figure,
    person: Entity,
    blocks: Vec<Block>,
    lifts: Vec<Lift>,
    /// The ticks for which it has been still in the air.
    hanging_ticks: u32,
    is_traced: bool,
}

impl Walk {
    fn new(random: &mut Random, is_traced: bool) -> Self {
        let (mut sim, figure) = (Sim::with_meshes(), Figure::ALL[random.usize(..5)]);
        let (mut blocks, mut lifts, edge) = (vec![floor_block()], Vec::new(), 1.5 * CELL);
        for side in 0..4_u8 {
            let turn = Transform::from_rotation(Quat::from_rotation_y(f32::from(side) * PI / 2.0));
            let wall =
                Block::between(vec3(edge, -1.0, -edge - 1.0), vec3(edge + 1.0, 30.0, edge + 1.0));
            match figure.is_planar() {
                true if side < 2 => blocks.push(wall.moved(Transform::from_xyz(
                    f32::from(side) * (-2.0 * edge - 1.0),
                    0.0,
                    0.0,
                ))),
                true => {}
                false => blocks.push(wall.moved(turn)),
            }
        }
        let cells = (-1..=1).flat_map(|x| (-1..=1).map(move |z| ivec3(x, 0, z)));
        for cell in cells.filter(|&it| it != IVec3::ZERO && (it.z == 0 || !figure.is_planar())) {
            let place = Transform::from_translation(cell.as_vec3() * CELL);
            if random.u8(..7) == 0 {
                let (size, speed) = (vec3(2.0, 3.0, 2.0), random.between(0.3, 2.0));
                let start = place.with_translation(place.translation - Vec3::Y * 1.6);
                let motion = (Kinematic, LinearVelocity(Vec3::Y * speed));
                let entity =
                    sim.spawn((motion, Collider, Shape::from(Cuboid::from_size(size)), start));
                lifts.push(Lift { entity, size, speed });
                continue;
            }
            // Most face the middle. In 2D a half turn about Y would turn a shape over, so the blocks are mirrored.
            let heading =
                (-cell.z as f32).atan2(cell.x as f32) + random.between(-1.0, 1.0).powi(3) * PI;
            blocks.extend(feature(random).into_iter().map(|mut block| match figure.is_planar() {
                true if cell.x < 0 => {
                    block.pose.translation.x *= -1.0;
                    block.pose.rotation = block.pose.rotation.inverse();
                    block.moved(place)
                }
                true => block.moved(place),
                false => block.moved(place.with_rotation(Quat::from_rotation_y(heading))),
            }));
        }
        let is_mesh = random.bool();
        spawn_blocks(&mut sim, &blocks, figure.is_planar(), is_mesh);
        if is_traced {
            println!("{figure:?}, in a mesh: {is_mesh}");
            blocks.iter().for_each(|block| println!("{block:?}"));
        }
        let person = figure.spawn(&mut sim, Vec3::ZERO);
        Self { sim, figure, person, blocks, lifts, hanging_ticks: 0, is_traced }
    }

    /// Plays a tick, and says which rule it broke.
    fn tick(&mut self, walk: Vec3, jump: f32) -> Result<(), String> {
        let (sim, person) = (&mut self.sim, self.person);
        for lift in &self.lifts {
            let top = sim.position(lift.entity).y + lift.size.y / 2.0;
            if !(-0.2..1.5).contains(&top) {
                sim.insert(lift.entity, LinearVelocity(Vec3::Y * lift.speed * -top.signum()));
            }
        }
        sim.insert(person, WalkVelocity(walk));
        if jump > 0.0 {
            sim.insert(person, Jump(jump));
        }
        let (before, was_grounded) = (sim.velocity(person), sim.has::<Grounded>(person));
        sim.ticks(1);
        let (center, velocity, is_grounded) =
            (sim.position(person), sim.velocity(person), sim.has::<Grounded>(person));
        if self.is_traced {
            let contacts = sim.world().resource::<Contacts>().of(person);
            let normals = Vec::from_iter(contacts.map(|it| format!("{:.2}", it.normal)));
            println!(
                "{center:.3} at {velocity:.2} for {walk:.1} and {jump:.1}, {is_grounded}: {}",
                normals.concat()
            );
        }

        let lifts = self.lifts.iter().map(|it| Block { size: it.size, pose: sim.get(it.entity) });
        if let Some(block) = self
            .blocks
            .iter()
            .copied()
            .chain(lifts)
            .find(|it| self.figure.is_inside(center, it, MAX_DEPTH))
        {
            return Err(format!(
                "at {center:.3} it is inside the block at {:.2}",
                block.pose.translation
            ));
        }
        let level = before.xz().length().max(walk.length());
        let is_near = |lift: &&Lift| (sim.position(lift.entity) - center).xz().length() < 2.0;
        let lifting = self.lifts.iter().filter(is_near).map(|lift| 2.0 * lift.speed).sum::<f32>();
        let most = vec2(level, before.y.abs() + jump + G * DT).length() + lifting + SPEED_TOLERANCE;
        let is_walking = was_grounded && is_grounded;
        if velocity.length() > most
            || is_walking && velocity.xz().length() > level + SPEED_TOLERANCE
        {
            return Err(format!("at {center:.3} it went from {before:.2} to {velocity:.2}"));
        }
        let is_hanging = !is_grounded && velocity.length() < 0.05;
        self.hanging_ticks = if is_hanging { self.hanging_ticks + 1 } else { 0 };
        if self.hanging_ticks > 16 {
            return Err(format!("at {center:.3} it is stuck with nothing to jump from"));
        }
        Ok(())
    }

    /// Walks and jumps in one direction after another, until it has got anywhere.
    fn leave(&mut self) -> Result<(), String> {
        let start = self.sim.position(self.person);
        for heading in [0_u8, 4, 2, 6, 1, 5, 3, 7] {
            let walk = Quat::from_rotation_y(f32::from(heading) * TAU / 8.0) * Vec3::X * 3.0;
            for tick in 0..48 {
                self.tick(walk, if tick == 24 { 4.0 } else { 0.0 })?;
                if self.sim.position(self.person).distance(start) > RADIUS {
                    return Ok(());
                }
            }
        }
        Err(format!("it cannot leave {start:.3}"))
    }
}

fn play(seed: u64, is_traced: bool) -> Result<(), String> {
    let mut random = Random::new(seed);
    let mut walk = Walk::new(&mut random, is_traced);
    let mut legs = || {
        for _ in 0..6 {
            let goal =
                random.vector(1.5 * CELL) * vec3(1.0, 0.0, f32::from(!walk.figure.is_planar()));
            let way = (goal - walk.sim.position(walk.person)).with_y(0.0);
            let (velocity, jumps) = (way.normalize() * random.between(1.0, 10.0), random.bool());
            for _ in 0..random.u32(32..128) {
                let is_jumping = jumps && random.u8(..24) == 0;
                walk.tick(velocity, if is_jumping { random.between(2.0, 7.0) } else { 0.0 })?;
            }
            (0..random.u32(..32)).try_for_each(|_| walk.tick(Vec3::ZERO, 0.0))?;
        }
        (0..64).try_for_each(|_| walk.tick(Vec3::ZERO, 0.0))?;
        walk.leave()
    };
    legs().map_err(|rule| format!("seed {seed}, {:?}: {rule}", walk.figure))
}

#[test]
fn a_character_never_ends_inside_anything_never_gains_speed_and_can_always_leave() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a number"));
    let (replayed, count) = (number("WALK_SEED"), number("WALKS").unwrap_or(100));
    let seeds = replayed.map_or(0..count, |seed| seed..seed + 1);
    let failures = Vec::from_iter(seeds.filter_map(|seed| play(seed, replayed.is_some()).err()));
    assert!(failures.is_empty(), "{} of {count} failed: {failures:#?}", failures.len());
}
