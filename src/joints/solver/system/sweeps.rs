//! The iterative solve, for a mechanism whose factors would fill in.

use bevy::math::DVec3;

use super::equations::{Effort, LinearSystem, RowLaw, Rows};

/// The fewest sweeps of a solve that has no factors, and the most.
const SWEEPS: [usize; 2] = [4, 128];

/// From a warm start, all sweeps but the last overshoot by this factor. That carries a load much further in each, without
/// which the warm starts of a long net would lag, and swing more and more.
const OVERRELAXATION: f64 = 1.6;

/// A hit is swept until the rows are off by this share of what they were at first, or for so many rounds.
const HIT_TOLERANCE: f64 = 2e-5;
const MAX_HIT_ROUNDS: usize = 400;

impl LinearSystem {
    pub(super) fn solve_by_sweeps(&mut self) {
        let is_rigid = |&block: &usize| self.rows[block].compliances.is_finite_mask().any();
        self.rigid_blocks.clear();
        self.rigid_blocks.extend((0..self.rows.len()).filter(is_rigid));
        let (relaxation, tolerance) = match self.effort {
            Effort::Least => (1.0, f64::INFINITY),
            Effort::Warm(tolerance) => (OVERRELAXATION, tolerance),
            Effort::Hit => return self.solve_by_conjugate_sweeps(),
        };
        let (mut count, mut error) = (1, 0.0);
        while count < SWEEPS[0] || count < SWEEPS[1] && (count % 2 == 1 || error > tolerance) {
            error = self.sweep(count % 2 == 0, relaxation);
            count += 1;
        }
        self.sweep(true, 1.0);
    }

    /// Each round sweeps there and back, and then goes on along its earlier steps. That takes about the square root of the rounds that
    /// plain sweeps would (Silcowitz-Hansen, Niebe and Erleben, "A nonsmooth nonlinear conjugate gradient method for interactive contact
    /// force problems", 2010).
    fn solve_by_conjugate_sweeps(&mut self) {
        let count = self.rows.len();
        let (mut directions, mut before) = (vec![DVec3::ZERO; count], Vec::new());
        let (mut first_error, mut last_size) = (None, 0.0);
        for round in 1.. {
            before.clear();
            before.extend(self.rows.iter().map(|rows| rows.impulses));
            let error = self.sweep(false, 1.0).max(self.sweep(true, 1.0));
            if error <= HIT_TOLERANCE * *first_error.get_or_insert(error) || round == MAX_HIT_ROUNDS
            {
                return;
            }
            let step = |this: &Self, block: usize| this.rows[block].impulses - before[block];
            let size = (0..count).map(|it| step(self, it).dot(step(self, it) * self.responses(it)));
            let size: f64 = size.sum();
            let carried = if size < last_size { size / last_size } else { 0.0 };
            for (block, direction) in directions.iter_mut().enumerate() {
                let (further, step) = (*direction * carried, step(self, block));
                self.apply(block, further);
                *direction = further + step;
            }
            last_size = size;
        }
    }

    /// Solves each row in turn, as if the others stayed as they are. Returns the most that any speed was off by.
    fn sweep(&mut self, is_backward: bool, relaxation: f64) -> f64 {
        let (count, mut error) = (self.rigid_blocks.len(), 0.0_f64);
        for index in 0..count {
            let block = self.rigid_blocks[if is_backward { count - 1 - index } else { index }];
            let Rows { targets, compliances, .. } = self.rows[block];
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
            let (old, response) = (
                self.rows[block].impulses[row],
                self.responses[block].col(row)[row] * relaxation.recip(),
            );
            let new = law.impulse_alone(self.speed(block, row) - response * old, response);
            self.apply_to_row(block, row, new - old);
            error = error.max((new - old).abs() * response);
        }
        error
    }
}
