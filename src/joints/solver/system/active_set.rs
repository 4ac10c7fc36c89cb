//! The exact solve: factorise, and move each row to the segment of its law that it ends on.

use bevy::math::DVec3;

use super::equations::{LinearSystem, RowLaw, Rows};
use crate::joints::solver::law::Segment;

/// A held row gives way by this share of what it would alone. So of two that repeat each other, as the motors of two
/// geared wheels do, neither is dropped, and both can give all that they have.
const HELD_COMPLIANCE: f64 = 1e-9;

/// In so many rounds all rows change segments together. That can go in circles, so in later ones a row is let go only if
/// no other changes.
const BOLD_ROUNDS: usize = 8;
const MAX_ROUNDS: usize = 24;

/// A row may end off its segment by this share of its usual speed.
const SEGMENT_MARGIN: f64 = 1e-10;

impl LinearSystem {
    /// Returns whether every row ended on its segment.
    pub(super) fn solve_directly(&mut self) -> bool {
        let has_settled = (0..MAX_ROUNDS).any(|round| {
            self.solve_equations();
            !self.change_segments(round < BOLD_ROUNDS)
        });
        if !has_settled {
            self.let_go_of_overloaded_rows();
        }
        has_settled
    }

    /// Solves until no row is held with an impulse that its law does not have, such as a limit that pulls. None is held
    /// again, so this ends. A row may then pass its limit, which adds no energy.
    fn let_go_of_overloaded_rows(&mut self) {
        let mut has_changed = true;
        while core::mem::take(&mut has_changed) {
            self.solve_equations();
            for index in 0..self.laws.len() {
                if let Some(next @ Segment::Sliding(_)) = self.next_segment(index) {
                    self.move_to(index, next);
                    has_changed = true;
                }
            }
        }
    }

    fn move_to(&mut self, index: usize, segment: Segment) {
        (self.laws[index].segment, self.laws[index].is_taken_up) = (segment, false);
    }

    /// Gives each row with a law the equation of its segment. Where that fixes the impulse, it is applied.
    fn take_up_segments(&mut self) {
        for index in 0..self.laws.len() {
            let it = &mut self.laws[index];
            if core::mem::replace(&mut it.is_taken_up, matches!(it.segment, Segment::Sliding(_))) {
                continue;
            }
            let RowLaw { block, row, ref law, segment, .. } = self.laws[index];
            let impulse = self.rows[block].impulses[row];
            let (target, compliance) = match segment {
                Segment::Held(speed) => {
                    let compliance = HELD_COMPLIANCE * self.responses[block].col(row)[row];
                    let Rows { softness, rest_impulses, .. } = self.rows[block];
                    (
                        speed + compliance * impulse + softness * rest_impulses[row],
                        compliance + softness,
                    )
                }
                Segment::Sliding([low, _]) => match law.line(low) {
                    [bias, slope] if slope.recip().is_finite() => (bias / slope, slope.recip()),
                    [bias, _] => {
                        self.apply_to_row(block, row, bias - impulse);
                        (0.0, f64::INFINITY)
                    }
                },
            };
            (self.rows[block].targets[row], self.rows[block].compliances[row]) =
                (target, compliance);
        }
    }

    fn solve_equations(&mut self) {
        self.take_up_segments();
        for block in 0..self.rows.len() {
            let Rows { impulses, targets, compliances, .. } = self.rows[block];
            let is_used = compliances.is_finite_mask();
            self.values[block] = match is_used.any() {
                true => DVec3::select(
                    is_used,
                    targets - self.speeds(block) - compliances * impulses,
                    DVec3::ZERO,
                ),
                false => DVec3::ZERO,
            };
        }
        let compliances = self.rows.iter().map(|rows| rows.compliances);
        let is_stale = !compliances.clone().eq(self.factorized.iter().copied());
        if is_stale {
            self.factorized.clear();
            self.factorized.extend(compliances);
            self.assemble();
        }
        let Some(matrix) = &mut self.matrix else { return };
        if is_stale {
            matrix.factorize(&self.factorized);
        }
        matrix.solve(&mut self.values);
        for block in 0..self.rows.len() {
            self.apply(block, self.values[block]);
        }
        self.read_law_speeds();
    }

    /// Where the row of the law with this `index` should go, if it is off its segment.
    #[inline]
    fn next_segment(&self, index: usize) -> Option<Segment> {
        let RowLaw { block, row, ref law, segment, usual_speed, speed, .. } = self.laws[index];
        let (margin, impulse) = (SEGMENT_MARGIN * usual_speed, self.rows[block].impulses[row]);
        law.next_segment(segment, [speed, impulse], margin, self.responses[block].col(row)[row])
    }

    /// Moves the rows that are off their segments on to the next. Returns whether there were any.
    fn change_segments(&mut self, is_bold: bool) -> bool {
        let (mut has_changed, mut to_let_go) = (false, None);
        for index in 0..self.laws.len() {
            match self.next_segment(index) {
                Some(next @ Segment::Sliding(_)) if !is_bold => {
                    _ = to_let_go.get_or_insert((index, next))
                }
                Some(next) => {
                    self.move_to(index, next);
                    has_changed = true;
                }
                None => {}
            }
        }
        if let Some((index, next)) = to_let_go.filter(|_| !has_changed) {
            self.move_to(index, next);
            has_changed = true;
        }
        has_changed
    }
}
