//! The iterative solve, for a mechanism whose factors would fill in.

use bevy::math::DVec3;

use super::equations::{LinearSystem, RowLaw, Rows};

/// The fewest sweeps of a solve that has no factors, and the most.
const SWEEPS: [usize; 2] = [4, 128];

/// From a warm start, all sweeps but the last overshoot by this factor. That carries a load much further in each, without
/// which the warm starts of a long net would lag, and swing more and more.
const OVERRELAXATION: f64 = 1.6;

impl LinearSystem {
    pub(super) fn solve_by_sweeps(&mut self) {
        let relaxation = if self.warm_tolerance.is_some() { OVERRELAXATION } else { 1.0 };
        let (mut count, mut error) = (1, 0.0);
        while count < SWEEPS[0]
            || count < SWEEPS[1]
                && (count % 2 == 1 || self.warm_tolerance.is_some_and(|most| error > most))
        {
            error = self.sweep(count % 2 == 0, relaxation);
            count += 1;
        }
        self.sweep(true, 1.0);
    }

    /// Solves each row in turn, as if the others stayed as they are. Returns the most that any speed was off by.
    fn sweep(&mut self, is_backward: bool, relaxation: f64) -> f64 {
        let (count, mut error) = (self.rows.len(), 0.0_f64);
        for block in (0..count).map(|index| if is_backward { count - 1 - index } else { index }) {
            let Rows { targets, compliances, .. } = self.rows[block];
            if !compliances.is_finite_mask().any() {
                continue;
            }
            let (mut shortfalls, mut impulses) = (targets - self.speeds(block), DVec3::ZERO);
            for row in (0..3).filter(|&row| compliances[row].is_finite()) {
                let response = self.responses[block].col(row);
                impulses[row] = shortfalls[row] / response[row];
                error = error.max(shortfalls[row].abs());
                shortfalls -= response * impulses[row];
            }
            self.apply(block, impulses);
        }
        for index in 0..self.laws.len() {
            let RowLaw { block, row, ref law, .. } = self.laws[index];
            let (old, response) =
                (self.rows[block].impulses[row], self.responses[block].col(row)[row] / relaxation);
            let new = law.impulse_alone(self.speed(block, row) - response * old, response);
            self.apply_to_row(block, row, new - old);
            error = error.max((new - old).abs() * response);
        }
        error
    }
}
