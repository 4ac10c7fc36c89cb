//! The iterative solve, for a mechanism whose factors would fill in.

use bevy::math::DVec3;

use super::equations::{LinearSystem, RowLaw, Rows};

/// The sweeps of a solve that has no factors.
const SWEEPS: usize = 4;

impl LinearSystem {
    pub(super) fn solve_by_sweeps(&mut self) {
        (0..SWEEPS).for_each(|sweep| self.sweep(sweep % 2 == 1));
    }

    /// Solves each row in turn, as if the others stayed as they are.
    fn sweep(&mut self, is_backward: bool) {
        let count = self.rows.len();
        for block in (0..count).map(|index| if is_backward { count - 1 - index } else { index }) {
            let Rows { targets, compliances, .. } = self.rows[block];
            if !compliances.is_finite_mask().any() {
                continue;
            }
            let (mut shortfalls, mut impulses) = (targets - self.speeds(block), DVec3::ZERO);
            for row in (0..3).filter(|&row| compliances[row].is_finite()) {
                let response = self.responses[block].col(row);
                impulses[row] = shortfalls[row] / response[row];
                shortfalls -= response * impulses[row];
            }
            self.apply(block, impulses);
        }
        for index in 0..self.laws.len() {
            let RowLaw { block, row, ref law, .. } = self.laws[index];
            let (old, response) =
                (self.rows[block].impulses[row], self.responses[block].col(row)[row]);
            let new = law.impulse_alone(self.speed(block, row) - response * old, response);
            self.apply_to_row(block, row, new - old);
        }
    }
}
