//! Choosing how finely to solve an island. It follows from the island's own sizes, masses and speeds, so a
//! centimetre stack stands as well as a metre one, and one hard island does not slow the rest.

use bevy::math::DVec3;

use super::{
    body::SolverBody,
    contact::constraint::IslandContact,
    softness::Softness,
    step_params::{Impacts, StepParams},
    tracking::PairMotion,
};
use crate::collision::tolerances::FAST_MOTION;

/// The numbers of substeps to choose from. They are far apart, so that an island seldom changes its choice.
const SUBSTEP_COUNTS: [u32; 11] = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];

/// The share of its size that a body may sink under its load.
const MAX_SINK: f64 = 0.002;

/// The same, under the force that it was last pressed with.
const MAX_SINK_IN_MOTION: f64 = 0.004;

/// Soft contacts make a column of n bodies an elastic rod, which buckles under its own weight if the share that
/// the lowest sinks by, times n², nears 2. This keeps well under that.
const MAX_SLENDERNESS: f64 = 0.5;

/// The share of its size that a body should close on another in a substep, at most.
const MAX_APPROACH: f64 = 0.05;

/// The phase, in radians, that a body's spin and wobble should advance in a substep, at most.
const MAX_PHASE: f64 = 0.5;

/// What an island may spend on precision alone, as iterations or substeps times its contacts times its
/// bodies. So a lone body gets many even on a rough floor, and a pile gets none.
const PRECISION_BUDGET: usize = 384;

/// The most iterations of a pass, and the most substeps, that the budget can buy.
const MAX_FOR_PRECISION: usize = 32;

/// An island of more dynamic bodies than this never splits a drift, since each split visits all of them.
const MAX_BODIES_FOR_SPLITS: usize = 256;

/// The tolerance with no gravity, as a share of the fastest pair's speed.
const MOVING_TOLERANCE: f64 = 1e-6;

/// The tolerance under gravity, as a share of the speed that a substep of free fall gives.
const RESTING_TOLERANCE: f64 = 1e-4;

/// A contact carries weight if the cosine between its normal and the vertical is over this.
const SUPPORT_COSINE: f64 = 0.5;

pub(crate) fn choose_step_params(
    bodies: &[SolverBody],
    contacts: &[IslandContact],
    motion: &PairMotion,
    dt: f64,
) -> StepParams {
    // A fast pair has no manifolds yet, but its body will have at least one.
    let is_near = |it: &&IslandContact| it.manifold.separation() < FAST_MOTION * it.manifold.size;
    let work =
        contacts.iter().filter(is_near).take(PRECISION_BUDGET).count().max(motion.dynamic_count)
            * motion.dynamic_count;
    let affordable = (PRECISION_BUDGET / work.max(1)).clamp(1, MAX_FOR_PRECISION);
    let mut for_precision = motion.sizes_per_tick / MAX_APPROACH;
    if affordable > 1 {
        for SolverBody { rigid, .. } in bodies {
            let phase = rigid.freedom.phase(rigid.spin.rotation, rigid.spin.momentum * dt);
            for_precision = for_precision.max(phase / MAX_PHASE);
        }
    }
    // Moving bodies press harder than they weigh, and a fast pair has no manifold to hand its weight down through.
    let frequency =
        load_frequency(bodies, contacts).max((motion.pressure / MAX_SINK_IN_MOTION).sqrt());
    let for_load = frequency * dt / Softness::PHASE_PER_SUBSTEP;
    let needed = for_load.max(for_precision.min(affordable as f64));
    let [.., most] = SUBSTEP_COUNTS;
    let substeps =
        SUBSTEP_COUNTS.into_iter().find(|&count| f64::from(count) >= needed).unwrap_or(most);
    let substep = dt / f64::from(substeps);

    let fall = bodies.iter().map(|body| body.acceleration.length()).fold(0.0, f64::max) * substep;
    let can_split = motion.dynamic_count <= MAX_BODIES_FOR_SPLITS;
    let impacts = if motion.is_small() && motion.may_hit || can_split && motion.has_hard_hit {
        Impacts::All
    } else if motion.may_bounce {
        Impacts::Bouncy
    } else {
        Impacts::Off
    };
    StepParams {
        substeps,
        substep,
        max_iterations: affordable,
        tolerance: (RESTING_TOLERANCE * fall).max(MOVING_TOLERANCE * motion.speed),
        impacts,
        can_split: can_split && impacts != Impacts::Off,
        pair_count: motion.pair_count,
    }
}

/// One body resting on another.
struct Support {
    upper: usize,
    lower: usize,
    /// How far down the upper one is.
    depth: f64,
}

/// The angular frequency that contacts need for no body to sink by more than [`MAX_SINK`].
///
/// A contact of frequency ω under a mass m is a spring of stiffness m·ω², so a load W sinks it by
/// W / (m·ω²). The load is found by handing each body's weight down to those that it rests on. The last
/// tick's impulses would give it too, but every impact would then slow a whole pile.
fn load_frequency(bodies: &[SolverBody], contacts: &[IslandContact]) -> f64 {
    let down =
        bodies.iter().map(|body| body.acceleration * body.mass).sum::<DVec3>().normalize_or_zero();
    let support = |contact: &IslandContact| {
        let (cosine, [a, b]) = (contact.manifold.geometry.normal.dot(down), contact.bodies);
        let (upper, lower) = if cosine > 0.0 { (a, b) } else { (b, a) };
        let depth = bodies[upper].rigid.position.dot(down);
        (cosine.abs() > SUPPORT_COSINE && bodies[upper].mass > 0.0).then_some(Support {
            upper,
            lower,
            depth,
        })
    };
    let mut supports: Vec<_> = contacts.iter().filter_map(support).collect();
    supports
        .sort_by(|one, other| one.depth.total_cmp(&other.depth).then(one.upper.cmp(&other.upper)));

    let mut loads: Vec<_> =
        bodies.iter().map(|body| body.acceleration.length() * body.mass).collect();
    // The number of bodies in the column that stands on each, itself included.
    let mut heights = vec![1.0_f64; bodies.len()];
    for of_one_body in supports.chunk_by(|one, other| one.upper == other.upper) {
        if let [Support { upper, lower, .. }] = *of_one_body {
            heights[lower] = heights[lower].max(heights[upper] + 1.0);
        }
        let share = loads[of_one_body[0].upper] / of_one_body.len() as f64;
        for support in of_one_body {
            loads[support.lower] += share;
        }
    }
    let squared_frequency = |index: usize| {
        let sink = MAX_SINK.min(MAX_SLENDERNESS / (heights[index] * heights[index]));
        loads[index] / (bodies[index].mass * sink * bodies[index].size)
    };
    let massive = (0..bodies.len()).filter(|&index| bodies[index].mass > 0.0);
    massive.map(squared_frequency).fold(0.0, f64::max).sqrt()
}
