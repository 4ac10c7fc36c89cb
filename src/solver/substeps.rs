//! The substeps of one batch.
//!
//! Each substep is a whole small step: forces, warm start, impacts, solve, drift, relax. Many small steps of one
//! iteration converge far better than one step of many, since each sees where the bodies have got to
//! (Macklin and others, "Small Steps in Physics Simulation", 2019).
//!
//! The biased pass descends the [partition](super::partition), and the relax pass ascends it. So each leaf does both and its drift
//! in one job, which wakes the threads once. The top block has the contacts of the bodies that are stepped in `f64`, and takes
//! turns with the *drives*, which have those bodies, and their hinges and joints.

use super::{
    constraints::{Constraints, HeldRow, Pass},
    contact::{
        direct::DirectContacts, impulses::PassParams, kernel::Sweep, loading::Timing, now::Now,
        set::ContactSet, tracking::Tracking,
    },
    impacts::{gathering::Scene, queue::Impacts},
    plain::{PlainBody, drift},
    plan::Plan,
    rows::{Motion, Rows},
};

/// The most turns that the drives and their contacts take in a pass.
const MAX_ITERATIONS: usize = 64;

/// In these turns, the contacts of small mechanisms are solved [directly](super::contact::direct).
const HASTENED_TURNS: [usize; 5] = [0, 3, 7, 15, 31];

/// A character is driven into its contacts all the time, so those take turns too.
const CHARACTER_ITERATIONS: usize = 4;

/// They stop once none changes a speed by this share of what a substep of free fall gives, with the usual number of
/// those. With more, they stop at the same distance in a substep.
const TOLERANCE: f64 = 0.09;
const USUAL_SUBSTEPS: f64 = 4.0;

/// [Masonry](super::layout::IslandBody::is_masonry) would go on swaying at some thirty times that speed. So it stops only at this share of
/// its own speed, or at this share of free fall.
const SWAY_TOLERANCE: f64 = 0.01;
const LEAST_TOLERANCE: f64 = 0.005;

/// After so many turns, that grows as the square of their number. So only a large error is worth many.
const PATIENCE: f64 = 3.0;

/// It grows to no more than this share of the greatest speed. An error as large as the motion keeps that going, and a ragdoll would creep.
const CREEP_TOLERANCE: f64 = 0.1;

pub(crate) struct Substeps<'a, 'b> {
    pub plan: Plan,
    /// The start of the coming drift.
    pub now: Now<'a>,
    pub rows: Rows,
    /// One for each of the first rows. The rest are those of the `drives`.
    pub plain: Vec<PlainBody>,
    pub set: ContactSet<'a>,
    pub tracking: Tracking,
    pub direct: DirectContacts,
    /// The bodies that are stepped in `f64`, which may be none, and then any joints. They are solved in this order, so the last holds exactly.
    pub drives: Vec<&'b mut dyn Constraints>,
}

impl Substeps<'_, '_> {
    /// Takes the bodies through the tick.
    pub fn run(&mut self) {
        let (h, count, first_kick) =
            (self.now.timing.substep, self.plan.substeps, self.plan.first_kick());
        let (last_kick, mut impacts) = (1.0 - first_kick, Impacts::default());
        for index in 0..count {
            let (share, is_last) = (if index == 0 { first_kick } else { 1.0 }, index == count - 1);
            let next_share = if is_last && last_kick > 0.0 { last_kick } else { 1.0 };
            self.tracking.refresh_all(&mut self.set, &mut self.rows, &self.now);
            self.kick(share);
            let (substep, share) = (h as f32, share as f32);
            let biased = PassParams { pass: Pass::Biased, substep, share, bend: -1.0 };
            let has_hit = self.take_impacts(&mut impacts, biased);
            let bend = if is_last && last_kick == 0.0 { 0.0 } else { 1.0 };
            self.solve_and_drift(
                Sweep {
                    substep,
                    measures: has_hit,
                    begins: true,
                    pass: Some(biased),
                    ..Sweep::default()
                },
                Sweep {
                    substep,
                    lag: 1.0 / share,
                    follows: true,
                    measures: true,
                    pass: Some(PassParams { pass: Pass::Relax, bend, ..biased }),
                    growth: Some(next_share as f32 / share),
                    ..Sweep::default()
                },
                is_last,
            );
            self.now.timing.kick = next_share * h;
        }
        if last_kick > 0.0 {
            self.kick(last_kick);
            let (substep, share) = (h as f32, last_kick as f32);
            let pass = Some(PassParams { pass: Pass::Relax, substep, share, bend: 0.0 });
            let sweep = Sweep { substep, pass, growth: Some(1.0), ..Sweep::default() };
            (0..self.set.top_height())
                .for_each(|height| self.set.sweep(height, &mut self.rows, sweep));
            self.solve_top(sweep);
        }
    }

    /// Applies the external forces for a `share` of a substep, and the warm starts.
    fn kick(&mut self, share: f64) {
        let Rows { velocities, warm_starts, .. } = &mut self.rows;
        for ((body, velocity), warm_start) in self.plain.iter().zip(velocities).zip(warm_starts) {
            let half = body.after_half_kick(*velocity);
            *velocity = if share < 1.0 { half } else { body.after_half_kick(half) }
                + core::mem::replace(warm_start, Motion::ZERO);
        }
        for kind in &mut self.drives {
            kind.integrate_velocities(&mut self.rows, share * self.now.timing.substep);
        }
    }

    /// Returns whether there were any.
    fn take_impacts(&mut self, impacts: &mut Impacts, biased: PassParams) -> bool {
        if !self.set.has_hits() {
            return false;
        }
        // The warm starts of an overloaded body are out of balance by far more than its own speed.
        self.direct.solve(&mut self.set, self.now.bodies, &mut self.rows, biased);
        let mut scene = Scene {
            set: &mut self.set,
            rows: &mut self.rows,
            direct: &self.direct,
            biased,
            plain: &self.plain,
            drives: &mut self.drives,
            true_at: self.plan.first_kick() * self.now.timing.substep,
        };
        let has_hit = impacts.resolve(&mut scene, &mut self.tracking, &self.now);
        self.drives.iter_mut().for_each(|kind| kind.after_impacts(&self.rows));
        has_hit
    }

    fn solve_and_drift(&mut self, biased: Sweep, relax: Sweep, is_last: bool) {
        let (cuts, h) = (1..self.set.top_height(), self.now.timing.substep);
        self.solve_top(biased);
        cuts.clone().rev().for_each(|height| self.set.sweep(height, &mut self.rows, biased));
        let plain = &self.plain;
        self.set.for_each_block(0, &mut self.rows, &|leaf, rows| {
            leaf.sweep(biased, rows);
            drift(&plain[leaf.rows.clone()], rows, biased.substep, is_last);
            leaf.sweep(relax, rows);
        });

        self.now.elapsed += h;
        for kind in &mut self.drives {
            kind.integrate_positions(&mut self.rows, self.now.elapsed);
        }

        cuts.for_each(|height| self.set.sweep(height, &mut self.rows, relax));
        self.solve_top(relax);
    }

    /// Solves the contacts of small mechanisms directly.
    fn hasten(&mut self, params: PassParams, is_early: bool) {
        let joints = |row: usize, held: &mut Vec<HeldRow>| {
            let (start, unit_mass) = (held.len(), self.now.bodies[row].unit_mass);
            self.drives.iter().for_each(|kind| kind.held_rows(row, held));
            for HeldRow { limits, .. } in &mut held[start..] {
                *limits = limits.map(|it| it / unit_mass);
            }
        };
        self.direct.hasten(
            &mut self.set,
            self.now.bodies,
            &mut self.rows,
            params,
            &joints,
            is_early,
        );
    }

    /// Does `sweep` on the top block, together with the drives.
    fn solve_top(&mut self, sweep: Sweep) {
        let bare = Sweep { substep: sweep.substep, ..Sweep::default() };
        self.take_turns(Sweep { growth: None, ..sweep });
        if sweep.growth.is_some() {
            while self.give_way() {
                self.take_turns(Sweep { pass: sweep.pass, ..bare });
            }
            self.set.sweep(
                self.set.top_height(),
                &mut self.rows,
                Sweep { growth: sweep.growth, ..bare },
            );
        }
    }

    /// Breaks the welds that the substep has overloaded. What pressed on them gets back all that they could not bear. Returns whether that is any.
    fn give_way(&mut self) -> bool {
        let mut shares = Vec::new();
        self.drives.iter_mut().for_each(|kind| kind.give_way(&mut self.rows, &mut shares));
        for (links, share) in &shares {
            self.set.cut_impulses(links.clone(), *share as f32, self.now.bodies, &mut self.rows);
        }
        !shares.is_empty()
    }

    /// Does `sweep` on the top block, with its pass repeated in turn with the drives, wherever those have changed anything.
    fn take_turns(&mut self, sweep: Sweep) {
        let (top, Some(params)) = (self.set.top_height(), sweep.pass) else { return };
        let pull =
            self.now.bodies[self.plain.len()..].iter().map(|it| it.acceleration.length_squared());
        let Timing { tick, substep, .. } = self.now.timing;
        let fall =
            pull.fold(0.0, f64::max).sqrt() * substep.max(tick / USUAL_SUBSTEPS).powi(2) / substep;
        let mut tolerance = TOLERANCE * fall;
        let driven = self.plain.len()..self.now.bodies.len();
        let speed = driven.map(|row| self.rows.velocity(row).length()).fold(0.0, f64::max);
        if self.plan.has_masonry {
            tolerance = tolerance.min((SWAY_TOLERANCE * speed).max(LEAST_TOLERANCE * fall));
        }
        let loosest = (CREEP_TOLERANCE * speed).max(tolerance);
        let (mut next, mut changed) = (sweep, Vec::new());
        let iterations = match self.plan {
            // Tyres creep and struts yield, so relaxing leaves little for them to agree on.
            Plan { has_only_vehicles: true, .. } if matches!(params.pass, Pass::Relax) => 1,
            Plan { has_drives: true, .. } => MAX_ITERATIONS,
            Plan { has_characters: true, .. } => CHARACTER_ITERATIONS,
            _ => 1,
        };
        for iteration in 0..iterations {
            let impatience = (iteration as f64 / PATIENCE).max(1.0).powi(2);
            let squared_tolerance = (tolerance * impatience).min(loosest).powi(2);
            if iteration > 0 && !self.plan.has_characters {
                self.set.solve_around(&changed, self.now.bodies, &mut self.rows, next);
            } else {
                self.set.sweep(top, &mut self.rows, next);
            }
            self.direct.solve(&mut self.set, self.now.bodies, &mut self.rows, params);
            if self.plan.has_drives && HASTENED_TURNS.contains(&iteration) {
                self.hasten(params, iteration == 0);
            }
            let (mut change, negligible) = (0.0_f64, (iteration > 0).then_some(squared_tolerance));
            changed.clear();
            for kind in &mut self.drives {
                change =
                    change.max(kind.solve(&mut self.rows, params.pass, negligible, &mut changed));
            }
            next = Sweep { substep: sweep.substep, pass: sweep.pass, ..Sweep::default() };
            if self.plan.has_drives
                && (iteration > 2 || !self.plan.has_characters)
                && change <= squared_tolerance
            {
                break;
            }
        }
    }
}
