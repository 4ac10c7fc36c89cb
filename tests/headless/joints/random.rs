//! Random mechanisms in space, which must keep their momentum, never gain energy, and stay whole.

use super::*;
use crate::support::random::Random;

/// A joint with a point that stays together: the two bodies and their local anchors.
type Pin = [(Entity, Vec3); 2];

fn join(sim: &mut Sim, random: &mut Random, [a, b]: [Entity; 2], size: f32) -> Option<Pin> {
    let point = sim.position(a).midpoint(sim.position(b)) + random.vector(0.3 * size);
    let [on_a, on_b] =
        [a, b].map(|body| sim.rotation(body).inverse() * (point - sim.position(body)));
    let axis = Dir3::new(random.direction()).unwrap();
    let limit = if random.u8(..3) == 0 { random.between(0.1, 2.0) } else { f32::INFINITY };
    let kind = random.u8(..8);
    match kind {
        0 => sim.spawn(FixedJoint::new(a, b).at(on_a)),
        1 | 2 => {
            sim.spawn(SphericalJoint::new(a, b).at(on_a).with_axis(axis).with_swing_limit(limit))
        }
        3 | 4 => sim.spawn(RevoluteJoint::new(a, b, axis).at(on_a).with_limits(-limit, limit)),
        5 => sim.spawn(PrismaticJoint::new(a, b, axis).at(on_a).with_limits(-size, size)),
        6 => sim.spawn(DistanceJoint::new(a, b).at(on_a)),
        _ => sim.spawn(DistanceJoint::rope(a, b, on_b.length() + 0.2 * size).at(on_a)),
    };
    (kind < 5).then_some([(a, on_a), (b, on_b)])
}

/// What it broke, if anything.
fn play(seed: u64) -> Option<String> {
    let (mut sim, mut random, mut bodies, mut pins) =
        (Sim::in_space(), Random::new(seed), Vec::new(), Vec::new());
    let (size, spin, ratio) =
        (random.magnitude(0.01, 100.0), random.magnitude(0.3, 40.0), random.magnitude(1.0, 1e4));
    for index in 0..random.usize(2..10) {
        let pose =
            Transform::from_translation(random.vector(size)).with_rotation(random.rotation());
        let sides = Vec3::from([(); 3].map(|()| random.magnitude(0.05, 1.0))) * size;
        let motion = (
            LinearVelocity(random.vector(spin * size * 0.3)),
            AngularVelocity(random.vector(spin)),
        );
        bodies.push(sim.spawn((block(ratio.powf(random.f32()), sides), pose, motion)));
        // One in six closes a loop.
        for _ in 0..index.min(1 + usize::from(random.u8(..6) == 0)) {
            let ends = [bodies[random.usize(..index)], bodies[index]];
            pins.extend(join(&mut sim, &mut random, ends, size));
        }
    }
    sim.ticks(1);
    let (linear, angular, start) = sim.totals(&bodies);
    let (mass, mut least) = (bodies.iter().map(|&body| sim.mass(body).mass()).sum::<f32>(), start);
    let momentum = (2.0 * start * mass).sqrt();
    for tick in 0..64 {
        sim.ticks(1);
        let (now, reach) = (
            sim.totals(&bodies),
            bodies.iter().map(|&body| sim.position(body).length()).fold(size, f32::max),
        );
        let gap = pins
            .iter()
            .map(|&[(a, on_a), (b, on_b)]| {
                point_of(&sim, a, on_a).distance(point_of(&sim, b, on_b))
            })
            .fold(0.0, f64::max);
        let errors = [
            ("linear momentum", now.0.distance(linear) / momentum, 1e-5),
            ("angular momentum", now.1.distance(angular) / (momentum * reach), 2e-5),
            ("energy", (now.2 - least) / start, 2e-3),
            ("gap", gap as f32 / reach, 1e-4),
        ];
        if let Some((what, error, _)) =
            errors.into_iter().find(|(_, error, limit)| error > limit || error.is_nan())
        {
            return Some(format!("seed {seed}, tick {tick}: {what} is off by {error:e}"));
        }
        least = least.min(now.2);
    }
    None
}

#[test]
fn random_mechanisms_keep_their_momentum_never_gain_and_stay_whole() {
    let count = std::env::var("MECHANISMS").map_or(150, |count| count.parse().expect("a number"));
    let (stressed_loops, narrow_cones) = ([348, 2342, 2936, 3681, 4511, 6388], [3333, 8181]);
    let seeds = (0..count).chain(stressed_loops).chain(narrow_cones);
    let failures = Vec::from_iter(seeds.filter_map(play));
    assert!(failures.is_empty(), "{} of {count} failed: {failures:#?}", failures.len());
}

/// Two hinged bodies whose axes are skew, tied by a slide so that neither can turn, and a heavy pendulum on one. Returns
/// the most energy that they gained, as a share of what the pendulum has to give.
fn locked_rig(seed: u64) -> f32 {
    let (mut sim, mut random) = (Sim::new(), Random::new(seed));
    let (axis, skew) = (random.direction(), random.magnitude(1e-4, 3.0));
    let [a, b] = [(); 2].map(|()| {
        let pose = Transform::from_translation(random.vector(1.0)).with_rotation(random.rotation());
        let axis = Dir3::new(pose.rotation.inverse() * (axis + random.vector(skew))).unwrap();
        let mut hinge = Hinge::new(axis).at(random.vector(0.5));
        hinge.limits = (random.u8(..4) == 0).then_some((-1.0, 1.0));
        let sides = Vec3::from([(); 3].map(|()| random.magnitude(0.05, 1.0)));
        let rate = HingeRate(random.between(-5.0, 5.0) * f32::from(random.bool()));
        sim.spawn((block(random.magnitude(0.01, 10.0), sides), pose, hinge, rate))
    });
    let along = match random.bool() {
        true => sim.rotation(a).inverse() * (sim.position(b) - sim.position(a)),
        false => random.direction(),
    };
    let mut slide = PrismaticJoint::new(a, b, Dir3::new(along).unwrap()).at(random.vector(0.5));
    slide.limits = random.bool().then_some((-0.3, 0.3));
    sim.spawn(slide);
    let (pin, length) = (random.vector(0.5), random.magnitude(0.3, 2.0));
    let top = point_of(&sim, b, pin).as_vec3();
    let bob = sim.spawn(ball(100.0, 0.1, top + random.direction() * length));
    match random.u8(..4) {
        0 => sim.spawn(SphericalJoint::new(b, bob).at(pin)),
        1 => sim.spawn(DistanceJoint::new(b, bob).at(pin)),
        2 => sim.spawn(DistanceJoint::rope(b, bob, length).at(pin)),
        _ => sim.spawn(RevoluteJoint::new(b, bob, Dir3::X).at(pin)),
    };
    sim.ticks(1);
    let (start, mut most) = (energy(&sim, &[a, b, bob]), 0.0_f32);
    for _ in 0..128 {
        sim.ticks(1);
        most = most.max(energy(&sim, &[a, b, bob]) - start);
    }
    most / (100.0 * G * length)
}

#[test]
fn a_rig_that_its_joints_lock_never_gains_energy() {
    let count = std::env::var("MECHANISMS").map_or(150, |count| count.parse().expect("a number"));
    let gains = (0..count).map(|seed| (seed, locked_rig(seed)));
    let failures = Vec::from_iter(gains.filter(|(_, gain)| *gain > 0.01 || gain.is_nan()));
    assert!(failures.is_empty(), "{} of {count} failed: {failures:?}", failures.len());
}
