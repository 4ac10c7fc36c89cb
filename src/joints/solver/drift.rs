//! Moving a mechanism through a stretch of time, with its joints closed at the end.
//!
//! The stretch is cut into pieces in which no link spins or wobbles far, and a piece is halved if [Newton's method](super::newton)
//! fails on it, or if it gets the energy wrong. When that has gone on too long, the links drift straight and are then put back together, which loses
//! some energy but cannot fail.

use bevy::math::DVec3;

use super::{
    block::{Block, DriftEnd, Kick},
    drive::{Stage, Timing},
    fracture::Excess,
    link::Link,
    mechanism::Mechanism,
    newton::{DriftProblem, EVEN_TURN, Trial},
};

/// The most radians that a link spins or wobbles by in one piece. A fast wheel answers an impulse by wobbling, which
/// Newton's matrix leaves out.
const MAX_PHASE: f64 = 0.5;

/// What a tick may spend on extra pieces, as pieces times blocks, and the fewest and the most that that buys.
const PIECE_BUDGET: usize = 1 << 14;
const EXTRA_PIECES: [usize; 2] = [8, 512];

/// After failing on so many pieces, Newton's method is not tried again in the tick.
const MAX_FAILURES: usize = 24;

/// No piece is halved to under this share of a substep.
const SHORTEST_PIECE: f64 = 1.0 / 512.0;

/// The share of its energy that a mechanism may gain or lose in a tick by not turning evenly. It does each by turns.
const MAX_ENERGY_ERROR: f64 = 3e-4;

/// Newton's method has converged once no link is off by more than this many radians, or this share of the size. Soft contacts
/// are far less exact, so a mechanism that they press on can have the second.
const TOLERANCE: f64 = 4e-6;
const PRESSED_TOLERANCE: f64 = 1e-4;

/// Under contacts, a drift needs no iteration if it leaves gaps under this share of their scale, and if no link spins, wobbles or
/// vibrates by more than so many radians.
const KICKED_TOLERANCE: f64 = 3e-4;
const MAX_KICKED_PHASE: f64 = 0.3;

/// A net keeps gaps of this share of their scale until its next tick. Closing them adds half to the cost of a substep.
const NET_SLACK: f64 = 2.5e-3;

/// Lumps in flight share out their load after this share of a tick, however many substeps that has. It costs as much as ten of those.
const SHARING_INTERVAL: f64 = 0.25;

/// A stretch that is longer than a piece by this share is only so by rounding.
const ROUNDING: f64 = 1e-9;

/// How the external forces act.
#[derive(Clone, Copy)]
pub(crate) enum Forcing {
    /// Half before each piece and half after it, which is accurate to second order.
    InFlight,
    /// A solver of contacts has applied them for a whole substep of this length, and all of it is one kick.
    #[cfg_attr(not(feature = "contacts"), expect(dead_code))]
    Pressed(f64),
}

impl Forcing {
    /// Breaks the overloaded joints of a `mechanism`, after a drift in which its links have turned through `phase`.
    fn break_joints(self, mechanism: &mut Mechanism, phase: impl FnOnce(&Mechanism) -> f64) {
        match self {
            _ if !mechanism.can_fracture => mechanism.break_lone_joints(),
            Self::InFlight if phase(mechanism) < EVEN_TURN => {
                mechanism.break_overloaded_joints(Excess::Returned)
            }
            Self::InFlight => mechanism.break_overloaded_joints(Excess::Lost),
            // It gives way once the contacts have been solved.
            Self::Pressed(_) => {}
        }
    }
}

/// What is kept from one drift of a tick to the next.
#[derive(Default)]
pub(crate) struct Drifter {
    trial: Trial,
    /// The motion of each link as a piece began.
    start: Vec<[DVec3; 3]>,
    /// How many pieces the budget buys, and how many of those are left for halving.
    affordable_pieces: usize,
    spare_pieces: usize,
    /// What is left of the tick, and how long the last piece took, in seconds.
    time_left: f64,
    last_time: f64,
    /// The seconds for which lumps have not shared out their load.
    unshared_time: f64,
    /// The pieces that Newton's method has failed on.
    failures: usize,
    /// As the last pieces have shown.
    longest_piece: f64,
    /// The length of a whole substep.
    substep: f64,
    /// That of the kick which ended the last drift. A solver of contacts may carry it on.
    pub last_kick: Timing,
}

impl Drifter {
    pub fn begin_tick(&mut self, mechanism: &Mechanism, substep: f64) {
        let affordable = PIECE_BUDGET / mechanism.blocks.len().max(1);
        self.affordable_pieces = affordable.clamp(EXTRA_PIECES[0], EXTRA_PIECES[1]);
        (self.spare_pieces, self.longest_piece, self.substep) =
            (self.affordable_pieces, substep, substep);
        (self.failures, self.time_left, self.unshared_time) = (0, mechanism.tick, 0.0);
    }

    /// Moves `mechanism` on by `time`. Its velocities then agree with its joints.
    pub fn advance(&mut self, mechanism: &mut Mechanism, time: f64, forcing: Forcing) {
        if mechanism.is_solid() {
            return self.advance_lumps(mechanism, time, forcing);
        }
        if mechanism.is_net() {
            return self.advance_net(mechanism, time, forcing);
        }
        let frequency = mechanism.links.iter().map(Link::frequency).fold(0.0, f64::max);
        if matches!(forcing, Forcing::Pressed(_))
            && frequency * time < MAX_KICKED_PHASE
            && self.try_as_kicked(mechanism, time)
        {
            return forcing.break_joints(mechanism, |_| frequency * time);
        }
        let shortest_for_phase = mechanism.tick / self.affordable_pieces as f64;
        let mut left = time;
        while left > 0.0 {
            // Spare welds may have taken the place of broken ones.
            if mechanism.is_net() {
                return self.advance_net(mechanism, left, forcing);
            }
            self.longest_piece = self.longest_piece.max(self.shortest_piece()).min(self.substep);
            let longest = self.longest_piece.min((MAX_PHASE / frequency).max(shortest_for_phase));
            let pieces = (left / longest - ROUNDING).ceil().max(1.0);
            if self.try_piece(mechanism, left / pieces, frequency, forcing) {
                left -= left / pieces;
            }
        }
    }

    /// Call it before the forces of a kick act.
    pub fn aim_bounces(&self, mechanism: &mut Mechanism) {
        let bouncy = mechanism.blocks.iter_mut().filter(|block| block.bounce > 0.0);
        bouncy.for_each(|block| block.aim_bounce(self.last_time));
    }

    /// Half of the budget may go in bursts. The rest is spread over what is left of the tick, or the last pieces would be far too long.
    fn shortest_piece(&self) -> f64 {
        match 2 * self.spare_pieces > self.affordable_pieces {
            true => SHORTEST_PIECE * self.substep,
            false => self.time_left / self.spare_pieces.max(1) as f64,
        }
    }

    /// Takes a drift with the impulses that a solver of contacts has found, if that leaves the joints all but closed. What is left
    /// is made good by the next. Returns whether it has.
    fn try_as_kicked(&mut self, mechanism: &mut Mechanism, time: f64) -> bool {
        if mechanism.transverse_frequency() * time > MAX_KICKED_PHASE {
            return false;
        }
        mechanism.store_impulses();
        self.trial.drift_as_is(mechanism, time);
        let is_closed = |(block, end): (&Block, &DriftEnd)| {
            let position = end.position - block.rates * time;
            let gap = position - position.max(block.held[0]).min(block.held[1]);
            gap.abs().max_element() <= KICKED_TOLERANCE * block.scale
        };
        if !mechanism.blocks.iter().zip(&self.trial.block_ends).all(is_closed)
            || self.trial.crosses_a_cone(mechanism)
        {
            return false;
        }
        self.move_to_trial_end(mechanism, time);
        self.last_kick = Timing { duration: time, stage: Stage::AfterDrift };
        mechanism.solve_velocities(self.last_kick);
        true
    }

    /// Returns whether it was taken. If not, the next try is shorter.
    fn try_piece(
        &mut self,
        mechanism: &mut Mechanism,
        time: f64,
        frequency: f64,
        forcing: Forcing,
    ) -> bool {
        let (duration, mean_share) = match forcing {
            Forcing::InFlight => (time / 2.0, 1.0),
            Forcing::Pressed(substep) => (substep, time / (2.0 * substep)),
        };
        let timing = Timing { duration, stage: Stage::BeforeDrift(time) };
        let kick = Kick { timing, tick: mechanism.tick, recovery: (time / self.substep).min(1.0) };
        let is_in_flight = matches!(forcing, Forcing::InFlight);
        mechanism.store_impulses();
        self.start.clear();
        self.start.extend(mechanism.links.iter().map(Link::motion));
        if is_in_flight {
            self.aim_bounces(mechanism);
            mechanism.end_kick();
            for link in &mut mechanism.links {
                link.apply_forces(duration);
                link.store_impulses();
            }
        }
        self.trial.begin(mechanism);
        if is_in_flight {
            for (impulse, block) in self.trial.impulses.iter_mut().zip(&mechanism.blocks) {
                *impulse = block.history.forces * duration;
            }
        }
        let problem = DriftProblem {
            time,
            phase: frequency * time,
            kick,
            mean_share,
            tolerance: if is_in_flight { TOLERANCE } else { PRESSED_TOLERANCE },
        };
        let has_converged =
            self.failures < MAX_FAILURES && self.trial.converge(mechanism, &problem);
        self.failures += usize::from(!has_converged);
        let error = match (has_converged, is_in_flight) {
            (false, _) => f64::INFINITY,
            (true, true) => {
                self.trial.energy_error(mechanism, &problem).abs() * mechanism.tick
                    / (MAX_ENERGY_ERROR * time)
            }
            (true, false) => 0.0,
        };
        // A try at half the length needs two pieces in place of this one.
        let can_retry = self.failures < MAX_FAILURES
            && self.spare_pieces >= 2
            && time > 2.0 * self.shortest_piece();
        if error > 1.0 && can_retry {
            (self.spare_pieces, self.longest_piece) = (self.spare_pieces - 2, time / 2.0);
            mechanism
                .links
                .iter_mut()
                .zip(&self.start)
                .for_each(|(link, &motion)| link.set_motion(motion));
            return false;
        }
        if self.longest_piece < self.substep {
            self.spare_pieces = self.spare_pieces.saturating_sub(1);
            // The error for each second falls as the square of the length.
            if error < 1.0 / 8.0 {
                self.longest_piece *= 2.0;
            }
        }
        if has_converged {
            self.accept(mechanism, time, mean_share, is_in_flight);
        } else {
            mechanism.solve_velocities(timing);
            self.drift_straight(mechanism, time, 0.0);
            // Taking these impulses back along rows that have since turned would fling a light link.
            mechanism.end_kick();
        }
        if is_in_flight {
            mechanism.links.iter_mut().for_each(|link| link.apply_forces(duration));
        }
        self.last_kick = match has_converged || is_in_flight {
            true => Timing { duration, stage: Stage::AfterDrift },
            false => Timing::INSTANT,
        };
        // Contacts must not see the second kick before this has corrected it, or a heap of ragdolls gains energy.
        mechanism.solve_velocities(self.last_kick);
        forcing.break_joints(mechanism, |_| problem.phase);
        true
    }

    /// Applies both kicks of the trial, and moves the links to its end.
    fn accept(
        &mut self,
        mechanism: &mut Mechanism,
        time: f64,
        mean_share: f64,
        is_in_flight: bool,
    ) {
        let trial = &mut self.trial;
        if !is_in_flight {
            mechanism.set_impulses(|_, block| trial.impulses[block] * (1.0 - mean_share));
        }
        for (index, mean) in trial.means.iter().enumerate() {
            mechanism.apply(
                index,
                mean,
                trial.impulses[mechanism.gauges[index].block] * (2.0 * mean_share),
            );
        }
        // In flight the second kick is one of its own. What it has had so far, its laws may take back.
        let kept = if is_in_flight { 1.0 } else { 1.0 + mean_share };
        for (block, &impulse) in mechanism.blocks.iter_mut().zip(&trial.impulses) {
            block.impulse = impulse * kept;
        }
        self.move_to_trial_end(mechanism, time);
    }

    fn move_to_trial_end(&mut self, mechanism: &mut Mechanism, time: f64) {
        (self.time_left, self.last_time) = (self.time_left - time, time);
        for (link, end) in mechanism.links.iter_mut().zip(&self.trial.ends) {
            link.arrive(end, time);
        }
        for (block, end) in mechanism.blocks.iter_mut().zip(&self.trial.block_ends) {
            block.history.travel = end.travel;
            block.advance_limits(time);
        }
        core::mem::swap(&mut mechanism.readings, &mut self.trial.readings);
        mechanism.follow_readings();
        mechanism.follow_axes(&self.trial.means);
    }

    /// Drifts with the present velocities, and closes the gaps that that opens by moving the links, unless all are within a `slack` share of their scales.
    fn drift_straight(&mut self, mechanism: &mut Mechanism, time: f64, slack: f64) {
        mechanism.store_impulses();
        self.trial.drift_as_is(mechanism, time);
        self.move_to_trial_end(mechanism, time);
        if !mechanism.is_closed(slack, 0.0) {
            mechanism.close_gaps_in_motion(0.0);
        }
        mechanism.blocks.iter_mut().for_each(|block| block.hold_gaps());
    }

    fn advance_lumps(&mut self, mechanism: &mut Mechanism, time: f64, forcing: Forcing) {
        let kick = |mechanism: &mut Mechanism| {
            mechanism.links.iter_mut().for_each(|link| link.apply_forces(time / 2.0));
        };
        if let Forcing::InFlight = forcing {
            kick(mechanism);
            mechanism.drift_lumps(time);
            kick(mechanism);
            mechanism.solve_lumps();
        } else {
            mechanism.drift_lumps(time);
        }
        (self.unshared_time, self.time_left) = (self.unshared_time + time, self.time_left - time);
        let is_last = self.time_left < time / 2.0;
        if is_last || self.unshared_time >= (SHARING_INTERVAL - ROUNDING) * mechanism.tick {
            let unshared = core::mem::take(&mut self.unshared_time);
            forcing.break_joints(mechanism, |it| it.turn_rate() * unshared);
        }
    }

    /// Sweeps need a warm start, and would never converge on a kick that is split in two.
    fn advance_net(&mut self, mechanism: &mut Mechanism, time: f64, forcing: Forcing) {
        if matches!(forcing, Forcing::InFlight) {
            mechanism.end_kick();
            mechanism.links.iter_mut().for_each(|link| link.apply_forces(time));
            mechanism.warm_start(time);
            mechanism.solve_velocities(Timing { duration: time, stage: Stage::BeforeDrift(time) });
        }
        if let Forcing::Pressed(duration) = forcing {
            self.last_kick = Timing { duration, stage: Stage::AfterDrift };
        }
        self.drift_straight(mechanism, time, NET_SLACK);
        forcing.break_joints(mechanism, |it| it.turn_rate() * time);
    }
}
