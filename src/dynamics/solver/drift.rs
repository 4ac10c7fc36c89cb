//! Moving an island's bodies through a substep, from impact to impact.
//!
//! The drift is split at the time at which the first closing point would arrive. There the manifolds are found
//! again, and only what then touches takes an impulse. That is conservative advancement, rotation included: a
//! near miss ends with the two sliding past, and a hit has the normal and the levers of the true moment of touch.
//!
//! The splits of a tick are limited. Once they are spent, a point that would arrive within the substep hits at once.

use super::{
    body::SolverBodies,
    constraints::Constraints,
    impacts::{
        point::ImpactPoint,
        rounds::{SPARE_ROUNDS, resolve_impacts},
    },
    step_params::{Impacts, StepParams},
};

/// What an island may spend on splits in a tick. Each costs its points, a little for each pair, and a fixed amount.
const SPLIT_BUDGET: usize = 1 << 14;
const PAIRS_PER_POINT: usize = 8;
const SPLIT_COST: usize = 8;

/// With no splits left, the most times that a substep looks for what its impacts have sent bodies toward.
const MAX_EARLY_IMPACTS: usize = 4;

pub(crate) struct Drift<'a> {
    params: &'a StepParams,
    /// What is left of [`SPLIT_BUDGET`].
    budget: usize,
    /// What is left of [`SPARE_ROUNDS`].
    spare_rounds: usize,
    points: Vec<ImpactPoint>,
}

impl<'a> Drift<'a> {
    /// Brings the constraints up to date, and resolves any impact that the tick starts with.
    pub fn begin(
        bodies: &mut SolverBodies,
        constraints: &mut [&mut dyn Constraints],
        params: &'a StepParams,
    ) -> Self {
        let mut drift = Self {
            params,
            budget: if params.can_split { SPLIT_BUDGET } else { 0 },
            spare_rounds: SPARE_ROUNDS,
            points: Vec::new(),
        };
        drift.update(bodies, constraints);
        if params.impacts != Impacts::Off {
            drift.impact(bodies, constraints, 0.0);
            bodies.store_impulses();
        }
        drift
    }

    /// Moves the bodies through one substep.
    pub fn advance(&mut self, bodies: &mut SolverBodies, constraints: &mut [&mut dyn Constraints]) {
        let (mut time_left, has_impacts) =
            (self.params.substep, self.params.impacts != Impacts::Off);
        while time_left > 0.0 {
            let mut time = time_left;
            if has_impacts && self.budget > 0 {
                if self.impact(bodies, constraints, time_left) {
                    self.gather(bodies, constraints);
                }
                let arrivals =
                    self.points.iter().filter_map(|point| point.time_of_impact(bodies, time_left));
                time = arrivals
                    .chain(constraints.iter().map(|kind| kind.max_drift()))
                    .fold(time, f64::min);
                if time < time_left {
                    let cost =
                        SPLIT_COST + self.points.len() + self.params.pair_count / PAIRS_PER_POINT;
                    self.budget = self.budget.saturating_sub(cost);
                }
            } else if has_impacts {
                for _ in 0..MAX_EARLY_IMPACTS {
                    if !self.impact(bodies, constraints, time_left) {
                        break;
                    }
                }
            }
            time_left -= time;
            bodies.integrate_positions(time, time_left);
            constraints.iter_mut().for_each(|kind| kind.move_bodies(bodies, time, time_left));
            self.update(bodies, constraints);
        }
        if has_impacts {
            self.impact(bodies, constraints, 0.0);
        }
    }

    fn update(&self, bodies: &SolverBodies, constraints: &mut [&mut dyn Constraints]) {
        constraints.iter_mut().for_each(|kind| kind.update(bodies, self.budget > 0));
    }

    /// Replaces the points. Returns where those of each kind end.
    fn gather(
        &mut self,
        bodies: &SolverBodies,
        constraints: &[&mut dyn Constraints],
    ) -> Vec<usize> {
        self.points.clear();
        let add = |kind: &&mut dyn Constraints| {
            kind.impact_points(bodies, &mut self.points);
            self.points.len()
        };
        constraints.iter().map(add).collect()
    }

    /// Resolves the impacts that are due with `time_left` of the substep. Returns whether there were any.
    fn impact(
        &mut self,
        bodies: &mut SolverBodies,
        constraints: &mut [&mut dyn Constraints],
        time_left: f64,
    ) -> bool {
        let (ends, can_split) = (self.gather(bodies, constraints), self.budget > 0);
        let early_by = if can_split { 0.0 } else { time_left };
        if !resolve_impacts(bodies, &mut self.points, time_left, early_by, &mut self.spare_rounds) {
            return false;
        }
        let mut start = 0;
        for (kind, end) in constraints.iter_mut().zip(ends) {
            kind.after_impacts(bodies, &self.points[start..end], can_split);
            start = end;
        }
        true
    }
}
