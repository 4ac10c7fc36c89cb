//! Solving a problem that has been set up, by whichever method was planned.

use super::equations::{LinearSystem, RowLaw};
use crate::joints::solver::law::Segment;

impl LinearSystem {
    /// Finds the impulses, and the changes that they make. Returns whether every row ended on its segment.
    pub fn solve(&mut self) -> bool {
        let has_settled = if self.is_direct() {
            self.solve_directly()
        } else {
            self.solve_by_sweeps();
            true
        };
        for index in 0..self.laws.len() {
            let RowLaw { block, row, segment, .. } = self.laws[index];
            self.rows[block].is_held.set(row, matches!(segment, Segment::Held(_)));
            self.rows[block].speeds[row] = self.speed(block, row);
        }
        has_settled
    }
}
