//! How finely an island is solved. It follows from the island's own sizes, masses and speeds, so a
//! centimetre stack stands as well as a metre one, and one hard island does not slow the rest.

use bevy::math::DVec3;

use super::{
    body::SolverBody, contact::constraint::IslandContact, softness::Softness, tracking::PairMotion,
};

/// The numbers of substeps to choose from. They are far apart, so that an island seldom changes its choice.
const SUBSTEP_COUNTS: [u32; 11] = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];

/// The share of its size that a body may sink under its load.
const MAX_SINK: f64 = 0.002;

/// The share of its size that a body should close on another in a substep, at most.
const MAX_APPROACH: f64 = 0.05;

/// The phase, in radians, that a body's spin and wobble should advance in a substep, at most.
const MAX_PHASE: f64 = 0.5;

/// What an island may spend on precision alone, as iterations or substeps times its contacts times its
/// bodies. So a lone body gets many even on a rough floor, and a pile gets none.
const PRECISION_BUDGET: usize = 384;

/// The most iterations of a pass, and the most substeps, that the budget can buy.
const MAX_FOR_PRECISION: usize = 32;

/// What an island may spend on splitting its drifts, as splits times pairs, and the most that that can buy.
const SPLIT_BUDGET: usize = 4096;
const MAX_SPLITS: usize = 1024;

/// The tolerance with no gravity, as a share of the fastest pair's speed.
const MOVING_TOLERANCE: f64 = 1e-6;

/// The tolerance under gravity, as a share of the speed that a substep of free fall gives.
const RESTING_TOLERANCE: f64 = 1e-4;

/// A contact carries weight if the cosine between its normal and the vertical is over this.
const SUPPORT_COSINE: f64 = 0.5;

/// Which hits are taken as rigid [impacts](super::impacts). The soft contacts stop the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Impacts {
    Off,
    /// Those with restitution.
    Bouncy,
    All,
}

#[derive(Clone, Copy)]
pub(crate) struct StepParams {
    pub substeps: u32,
    /// In seconds.
    pub substep: f64,
    /// Of each pass.
    pub max_iterations: usize,
    /// A pass stops once an iteration changes no speed by more than this.
    pub tolerance: f64,
    pub impacts: Impacts,
    /// The most times in the tick that a [drift](super::drift) is split.
    pub splits: u32,
}

impl StepParams {
    pub fn new(
        bodies: &[SolverBody],
        contacts: &[IslandContact],
        motion: &PairMotion,
        dt: f64,
    ) -> Self {
        let dynamic_count = bodies.iter().filter(|body| body.is_dynamic()).count();
        let affordable = (PRECISION_BUDGET
            / (contacts.len().max(motion.pair_count) * dynamic_count).max(1))
        .clamp(1, MAX_FOR_PRECISION);
        let mut for_precision = motion.sizes_per_tick / MAX_APPROACH;
        if affordable > 1 {
            for SolverBody { rigid, .. } in bodies {
                let phase = rigid.freedom.phase(rigid.spin.rotation, rigid.spin.momentum * dt);
                for_precision = for_precision.max(phase / MAX_PHASE);
            }
        }
        let for_load = load_frequency(bodies, contacts) * dt / Softness::PHASE_PER_SUBSTEP;
        let needed = for_load.max(for_precision.min(affordable as f64));
        let [.., most] = SUBSTEP_COUNTS;
        let substeps =
            SUBSTEP_COUNTS.into_iter().find(|&count| f64::from(count) >= needed).unwrap_or(most);
        let substep = dt / f64::from(substeps);

        let fall =
            bodies.iter().map(|body| body.acceleration.length()).fold(0.0, f64::max) * substep;
        let impacts = match (motion.is_small(), motion.may_hit, motion.may_bounce) {
            (true, true, _) => Impacts::All,
            (false, _, true) => Impacts::Bouncy,
            _ => Impacts::Off,
        };
        let splits =
            if impacts == Impacts::All { SPLIT_BUDGET / motion.pair_count.max(1) } else { 0 };
        Self {
            substeps,
            substep,
            max_iterations: affordable,
            tolerance: (RESTING_TOLERANCE * fall).max(MOVING_TOLERANCE * motion.speed),
            impacts,
            splits: splits.min(MAX_SPLITS) as u32,
        }
    }

    /// In seconds.
    pub fn tick(&self) -> f64 {
        self.substep * f64::from(self.substeps)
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
    for of_one_body in supports.chunk_by(|one, other| one.upper == other.upper) {
        let share = loads[of_one_body[0].upper] / of_one_body.len() as f64;
        for support in of_one_body {
            loads[support.lower] += share;
        }
    }
    let loaded = bodies.iter().zip(loads).filter(|(body, _)| body.mass > 0.0);
    loaded.map(|(body, load)| load / (body.mass * MAX_SINK * body.size)).fold(0.0, f64::max).sqrt()
}
