//! Choosing how finely to solve an island. It follows from the island's own sizes, masses and speeds, so a
//! centimetre stack stands as well as a metre one, and one hard island does not slow the rest.

use super::{
    layout::IslandLayout,
    loads::Loads,
    pair_motion::{IslandSize, PairMotion},
    softness::Softness,
    step_params::{Impacts, MAX_SUBSTEPS, StepParams},
};
use crate::shape::tolerances::FAST_MOTION;

/// The numbers of substeps to choose from. They are far apart, so that an island seldom changes its choice.
const SUBSTEP_COUNTS: [u32; 11] = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, MAX_SUBSTEPS];

/// The share of its size that a body may sink under the force that it was last pressed with.
const MAX_SINK_IN_MOTION: f64 = 0.004;

/// The share of its size that a body should close on another in a substep, at most.
const MAX_APPROACH: f64 = 0.05;

/// The phase, in radians, that a body's spin and wobble should advance in a substep, at most.
const MAX_PHASE: f64 = 0.5;

/// What an island may spend on precision alone, as iterations or substeps times its contacts times its
/// bodies. So a lone body gets many even on a rough floor, and a pile gets none.
const PRECISION_BUDGET: usize = 384;

/// The most iterations of a pass, and the most substeps, that the budget can buy.
const MAX_FOR_PRECISION: usize = 32;

/// A few bodies may have dozens of contacts, as two rings do, or pass loads through joints. With fewer iterations they would never quite rest.
const MIN_TINY_ITERATIONS: usize = 4;

/// The tolerance with no gravity, as a share of the fastest pair's speed.
const MOVING_TOLERANCE: f64 = 1e-6;

/// The tolerance under gravity, as a share of the speed that a substep of free fall gives.
const RESTING_TOLERANCE: f64 = 1e-4;

pub(crate) fn choose_step_params(
    layout: &IslandLayout,
    motion: &PairMotion,
    loads: &Loads,
    dt: f64,
) -> StepParams {
    let (bodies, dynamic_count) = (&layout.bodies, layout.dynamic_count);
    let near = layout.manifolds().filter(|(it, _)| it.separation() < FAST_MOTION * it.size);
    // A fast pair has no manifolds yet, but its body will have at least one.
    let work = near.take(PRECISION_BUDGET / dynamic_count.max(1) + 1).count().max(dynamic_count)
        * dynamic_count;
    let affordable = (PRECISION_BUDGET / work.max(1)).clamp(1, MAX_FOR_PRECISION);
    let mut for_precision = motion.sizes_per_tick / MAX_APPROACH;
    if affordable > 1 {
        for rigid in bodies.iter().filter_map(|body| Some(&body.source?.prepared.state.rigid)) {
            let phase = rigid.freedom.phase(rigid.spin.rotation, rigid.spin.momentum * dt);
            for_precision = for_precision.max(phase / MAX_PHASE);
        }
    }
    // Moving bodies press harder than they weigh, and a fast pair has no manifold to hand its weight down through.
    let frequency = loads.frequency.max((motion.pressure / MAX_SINK_IN_MOTION).sqrt());
    let for_load = frequency * dt / Softness::PHASE_PER_SUBSTEP;
    let needed = for_load.max(for_precision.min(affordable as f64));
    let substeps = SUBSTEP_COUNTS
        .into_iter()
        .find(|&count| f64::from(count) >= needed)
        .unwrap_or(MAX_SUBSTEPS);
    let substep = dt / f64::from(substeps);

    let fall = bodies.iter().map(|body| body.acceleration.length()).fold(0.0, f64::max) * substep;
    let can_split = motion.size < IslandSize::Huge;
    let impacts =
        if motion.size <= IslandSize::Small && motion.may_hit || can_split && motion.has_hard_hit {
            Impacts::All
        } else if motion.may_bounce {
            Impacts::Bouncy
        } else {
            Impacts::Off
        };
    StepParams {
        substeps,
        substep,
        max_iterations: affordable.max(
            if motion.size == IslandSize::Tiny
                || motion.size == IslandSize::Small && !layout.mechanisms.is_empty()
            {
                MIN_TINY_ITERATIONS
            } else {
                1
            },
        ),
        tolerance: (RESTING_TOLERANCE * fall).max(MOVING_TOLERANCE * motion.speed),
        impacts,
        can_split: can_split && impacts != Impacts::Off,
        pair_count: layout.pairs.len(),
    }
}
