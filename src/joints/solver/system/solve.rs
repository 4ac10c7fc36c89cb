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
            self.read_law_speeds();
            true
        };
        for &RowLaw { block, row, segment, speed, .. } in &self.laws {
            self.rows[block].is_held.set(row, matches!(segment, Segment::Held(_)));
            self.rows[block].speeds[row] = speed;
        }
        has_settled
    }

    pub(super) fn read_law_speeds(&mut self) {
        for index in 0..self.laws.len() {
            self.laws[index].speed = self.speed(self.laws[index].block, self.laws[index].row);
        }
    }
}
