//! Pendulums, chains, loops and nets, swinging freely.

use core::f32::consts::{FRAC_PI_2, TAU};

use super::*;

/// The widest gap over `seconds`, and the least and the greatest change of energy, as shares of `scale`.
fn swing(sim: &mut Sim, chain: &Chain, seconds: f32, start: f32, scale: f32) -> (f64, f32, f32) {
    let (mut gap, mut least, mut most) = (0.0_f64, 0.0_f32, 0.0_f32);
    for _ in 0..(seconds / DT) as usize {
        sim.ticks(1);
        let change = (energy(sim, &chain.bodies) - start) / scale;
        assert!(change.is_finite());
        (gap, least, most) = (gap.max(chain.widest_gap(sim)), least.min(change), most.max(change));
    }
    println!("gap {gap:e}, energy from {least:e} to {most:e}");
    (gap, least, most)
}

#[test]
fn a_double_pendulum_keeps_its_energy_for_a_minute() {
    let mut sim = Sim::new();
    let chain = Chain::new(&mut sim, 2, 1.0, Vec3::X);
    let (gap, least, most) = swing(&mut sim, &chain, 60.0, 0.0, 2.0 * G);
    assert!(gap < 1e-5 && least > -2e-3 && most < 2e-3);
}

/// 20 links of 0.1 kg and 0.25 m that are let go at `angle` from straight down. Returns what [`swing`] does, with the energy
/// as a share of all that the fall can free.
fn swing_load(load: f32, angle: f32) -> (f64, f32, f32) {
    let (mut sim, step) = (Sim::new(), vec3(angle.sin(), -angle.cos(), 0.0) * 0.25);
    let mut chain = Chain::new(&mut sim, 20, 0.1, step);
    let weight = sim.spawn(ball(load, 0.25, step * 20.0));
    chain.hang(&mut sim, weight, Vec3::ZERO);
    let depth = G * (load * 5.0 + 2.0 * 2.5);
    swing(&mut sim, &chain, 20.0, -depth * angle.cos(), depth * (1.0 - angle.cos()))
}

#[test]
fn a_heavy_load_swings_on_a_light_chain() {
    let (gap, least, most) = swing_load(100.0, 1.0);
    assert!(gap < 1e-4 && least > -1e-3 && most < 1e-3);
}

#[test]
fn a_chain_that_is_dropped_from_level_holds_any_load_and_never_gains() {
    for load in [100.0, 1e5] {
        let (gap, least, most) = swing_load(load, FRAC_PI_2);
        assert!(gap < 1e-4 && most < 1e-3, "{load} kg");
        // A known shortfall: with 100 kg the snap loses 6.2% here, where an ideal chain loses nothing.
        assert!(least > -0.07, "{load} kg");
    }
}

#[test]
fn a_light_chain_that_whips_never_gains() {
    let mut sim = Sim::new();
    let chain = Chain::new(&mut sim, 10, 1.0, Vec3::X * 0.25);
    let (gap, _, most) = swing(&mut sim, &chain, 20.0, 0.0, 10.0 * G * 1.25);
    assert!(gap < 1e-4 && most < 1e-3);
}

/// The two sides turn, and the bar between them does not: T = 2π·√((2/3 + 1)·l / (2·g)).
#[test]
fn a_parallelogram_swings_with_its_period_in_any_plane() {
    for yaw in [0.0, 0.7] {
        let (mut sim, turn) = (Sim::new(), Quat::from_rotation_y(yaw));
        let down = vec3(0.02_f32.sin(), -0.02_f32.cos(), 0.0);
        let beam = sim.spawn((Static, Transform::from_rotation(turn)));
        let mut bar = |from: Vec3, to: Vec3| {
            let (rigid, shape, mass, pose) = rod(1.0, from, to);
            sim.spawn((rigid, shape, mass, Transform::from_rotation(turn) * pose))
        };
        let [left, right, low] =
            [bar(Vec3::ZERO, down), bar(Vec3::X, Vec3::X + down), bar(down, Vec3::X + down)];
        for side in [left, right] {
            sim.spawn(RevoluteJoint::new(side, beam, Dir3::Z).at(Vec3::Y * -0.5));
            sim.spawn(RevoluteJoint::new(side, low, Dir3::Z).at(Vec3::Y * 0.5));
        }
        let measured = period(&mut sim, 20.0, |sim| (turn.inverse() * sim.position(low)).x - 0.5);
        assert_close(measured, TAU * (5.0 / (6.0 * G)).sqrt(), 2e-4);
    }
}

#[test]
fn a_mass_on_a_rope_goes_round_for_a_minute_and_pulls_as_it_should() {
    let mut sim = Sim::in_space();
    let (center, mass) = (
        post(&mut sim, Vec3::ZERO),
        sim.spawn((ball(1.0, 0.1, Vec3::X * 2.0), LinearVelocity(Vec3::Z * 10.0))),
    );
    let rope = sim.spawn(DistanceJoint::rope(center, mass, 2.0));
    sim.seconds(60.0);
    assert_close(sim.velocity(mass).length(), 10.0, 1e-4);
    assert_close(sim.position(mass).length(), 2.0, 1e-5);
    assert_close(sim.get::<JointForces>(rope).force.length(), 50.0, 1e-3);
}

#[test]
fn a_rope_lets_its_load_fall_and_then_stops_it_dead() {
    let mut sim = Sim::new();
    let (hook, load) = (post(&mut sim, Vec3::ZERO), sim.spawn(ball(3.0, 0.1, Vec3::Y * -0.5)));
    let rope = sim.spawn(DistanceJoint::rope(hook, load, 2.0));
    sim.seconds(0.5);
    assert_close(sim.position(load).y, -0.5 - G / 8.0, 1e-5);
    assert_eq!(sim.get::<JointForces>(rope).force, Vec3::ZERO);
    sim.seconds(0.25);
    assert_near(sim.position(load), Vec3::Y * -2.0, 1e-5);
    assert_near(sim.get::<JointForces>(rope).force, Vec3::Y * 3.0 * G, 1e-4);
}

#[test]
fn point_masses_on_rods_and_ropes_hold_a_heavy_load() {
    for is_rope in [false, true] {
        let (mut sim, step) = (Sim::new(), vec3(0.2, -0.15, 0.0));
        let mut beads = vec![post(&mut sim, Vec3::ZERO)];
        for index in 1..=20 {
            let mass = Mass(if index == 20 { 100.0 } else { 0.1 });
            let (last, bead) = (
                beads[index - 1],
                sim.spawn((RigidBody, mass, Transform::from_translation(step * index as f32))),
            );
            sim.spawn(if is_rope {
                DistanceJoint::rope(last, bead, 0.25)
            } else {
                DistanceJoint::new(last, bead)
            });
            beads.push(bead);
        }
        sim.ticks(1);
        let (start, scale) = (energy(&sim, &beads[1..]), 100.0 * G * 2.0);
        for _ in 0..640 {
            sim.ticks(1);
            assert!((energy(&sim, &beads[1..]) - start).abs() < 2e-3 * scale);
            assert!(beads.windows(2).all(|pair| sim.position(pair[0]).distance(sim.position(pair[1])) < 0.25 + 1e-4));
        }
    }
}

/// With no slack its tension would be infinite.
#[test]
fn a_bridge_that_is_built_dead_straight_stays_up() {
    let mut sim = Sim::new();
    let mut chain = Chain::new(&mut sim, 12, 5.0, Vec3::X * 0.5);
    let planks = chain.bodies.clone();
    let far = post(&mut sim, Vec3::X * 6.0);
    chain.hang(&mut sim, far, Vec3::ZERO);
    for _ in 0..320 {
        sim.ticks(1);
        assert!(chain.widest_gap(&sim) < 1e-4, "{}", chain.widest_gap(&sim));
        assert!(planks.iter().all(|&plank| sim.position(plank).y.abs() < 0.02));
    }
}

/// Each rod of a column carries the knots below it.
#[test]
fn a_net_too_large_to_factorise_hangs_with_little_stretch() {
    const SIDE: usize = 24;
    let (mut sim, mut knots) = (Sim::new(), Vec::new());
    let place = |index: usize| vec3((index % SIDE) as f32, -((index / SIDE) as f32), 0.0) * 0.1;
    let mut top_rod = None;
    for index in 0..SIDE * SIDE {
        knots.push(if index < SIDE {
            post(&mut sim, place(index))
        } else {
            sim.spawn((ball(0.05, 0.02, place(index)), LinearDamping(1.0)))
        });
        if index >= SIDE {
            top_rod.get_or_insert(sim.spawn(DistanceJoint::new(knots[index - SIDE], knots[index])));
            if index % SIDE > 0 {
                sim.spawn(DistanceJoint::new(knots[index - 1], knots[index]));
            }
        }
    }
    sim.seconds(3.0);
    assert_near(sim.position(knots[SIDE * SIDE - 1]), place(SIDE * SIDE - 1), 1e-3);
    assert_near(
        sim.get::<JointForces>(top_rod.unwrap()).force,
        Vec3::Y * 0.05 * G * (SIDE - 1) as f32,
        0.02,
    );
}

#[test]
fn an_uneven_net_that_swings_from_a_few_points_holds_together() {
    for (seed, every) in [(0, 1), (1, 7), (2, 21)] {
        let (mut sim, mut random) = (Sim::new(), crate::support::random::Random::new(seed));
        let (width, mut knots, mut ropes) = (22_usize, Vec::new(), Vec::new());
        let tilt = Quat::from_rotation_x(random.between(0.3, 0.7));
        for index in 0..width * 30 {
            let (column, row) = (index % width, index / width);
            let place = tilt * vec3(column as f32, -(row as f32), 0.0) * 0.1;
            knots.push(match row == 0 && column % every == 0 {
                true => post(&mut sim, place),
                false => sim.spawn(ball(random.magnitude(0.05, 0.5), 0.02, place)),
            });
            for other in
                [index.checked_sub(width), (column > 0).then(|| index - 1)].into_iter().flatten()
            {
                sim.spawn(DistanceJoint::rope(knots[other], knots[index], 0.1));
                ropes.push([knots[other], knots[index]]);
            }
        }
        for tick in 0..128 {
            sim.ticks(1);
            let lengths = ropes.iter().map(|&[a, b]| sim.position(a).distance(sim.position(b)));
            let longest = lengths.fold(0.0, f32::max);
            assert!(longest < 0.101, "{seed}: {longest} in tick {tick}");
        }
    }
}

#[test]
fn a_net_that_is_thrown_keeps_its_angular_momentum() {
    const SIDE: usize = 24;
    let (mut sim, mut random, mut knots) =
        (Sim::in_space(), crate::support::random::Random::new(3), Vec::new());
    for index in 0..SIDE * SIDE {
        let place = vec3((index % SIDE) as f32, (index / SIDE) as f32, 0.0) * 0.1;
        let velocity = vec3(1.0, 2.0, 3.0).cross(place - 1.15) + random.vector(1.0);
        knots.push(sim.spawn((ball(0.05, 0.02, place), LinearVelocity(velocity))));
        for other in
            [index.checked_sub(SIDE), (index % SIDE > 0).then(|| index - 1)].into_iter().flatten()
        {
            sim.spawn(DistanceJoint::rope(knots[other], knots[index], 0.1));
        }
    }
    sim.ticks(1);
    let start = sim.totals(&knots).1;
    sim.seconds(2.0);
    assert_near(sim.totals(&knots).1, start, 2e-5);
}

#[test]
fn a_planar_double_pendulum_in_pixels_keeps_its_energy_and_its_layers() {
    let mut sim = Sim::new();
    sim.insert_resource(Gravity::planar(Vec2::Y * -100.0 * G));
    let hook = post(&mut sim, Vec3::Z * -3.0);
    let mut bar = |x, z| {
        sim.spawn((
            RigidBody,
            Planar,
            Shape::from(Rectangle::new(100.0, 6.0)),
            Mass(1.0),
            Transform::from_xyz(x, 0.0, z),
        ))
    };
    let bars = [bar(50.0, 1.0), bar(150.0, 2.0)];
    sim.spawn(RevoluteJoint::new(hook, bars[0], Dir3::Z));
    sim.spawn(SphericalJoint::new(bars[0], bars[1]).with_anchors(Vec3::X * 50.0, Vec3::X * -50.0));
    for _ in 0..1280 {
        sim.ticks(1);
        let height: f32 = bars.iter().map(|&bar| sim.position(bar).y).sum();
        assert!((sim.totals(&bars).2 + 100.0 * G * height).abs() < 2e-3 * 100.0 * G * 200.0);
        assert!(
            point_of(&sim, bars[0], Vec3::X * 50.0)
                .xy()
                .distance(point_of(&sim, bars[1], Vec3::X * -50.0).xy())
                < 1e-3
        );
    }
    assert_eq!(bars.map(|bar| sim.position(bar).z), [1.0, 2.0]);
}
