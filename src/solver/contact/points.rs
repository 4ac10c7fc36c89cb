//! The normal impulses of the few points of one manifold.

use super::group::{effective_mass, is_set};
use crate::{
    math::simd::real::{Mask, Real},
    shape::tolerances::MAX_POINTS,
};

/// Points that are solved together have at least this compliance for the step, since four are only three independent rows.
const MIN_STEP_COMPLIANCE: f32 = 0.01;

pub(crate) struct Points<'a, R: Real> {
    pub impulses: [R; MAX_POINTS],
    /// How much faster each has yet to separate, if it were rigid.
    pub shortfalls: [R; MAX_POINTS],
    /// The share of the speed that its impulse gives it by which each yields.
    pub compliances: [R; MAX_POINTS],
    /// Whether each is yet to be solved.
    pub is_open: [R::Mask; MAX_POINTS],
    pub couplings: &'a [[R; MAX_POINTS]; MAX_POINTS],
    pub count: usize,
}

impl<R: Real<Scalar = f32>> Points<'_, R> {
    #[cfg_attr(inline_lanes, inline(always))]
    fn set_impulse(&mut self, point: usize, impulse: R) {
        let change = impulse - core::mem::replace(&mut self.impulses[point], impulse);
        for other in 0..self.count {
            let coupling = self.couplings[point.max(other)][point.min(other)];
            self.shortfalls[other] = self.shortfalls[other] - coupling * change;
        }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn is_active(&self, point: usize) -> R::Mask {
        self.is_open[point] & (is_set(self.impulses[point]) | is_set(self.shortfalls[point]))
    }

    /// Where it is `allowed`, solves all that push as equations, by an L·D·Lᵀ factorisation. The step stops where an impulse
    /// reaches zero, and they are then left open.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn step_together(&mut self, allowed: R::Mask) {
        let (zero, count) = (self.impulses[0].splat(0.0), self.count);
        let (mut has_one, mut has_two) = (is_set(zero), is_set(zero));
        let mut is_active = [has_one; MAX_POINTS];
        for point in 0..count {
            is_active[point] = self.is_active(point) & allowed;
            has_two = has_two | has_one & is_active[point];
            has_one = has_one | is_active[point];
        }
        if !has_two.any() {
            return;
        }
        let (mut matrix, mut steps) = (*self.couplings, self.shortfalls);
        for point in 0..count {
            let (own, compliance) = (matrix[point][point], self.compliances[point]);
            steps[point] = steps[point] - own * compliance * self.impulses[point];
            matrix[point][point] = own + own * compliance.max(zero.splat(MIN_STEP_COMPLIANCE));
        }
        for pivot in 0..count {
            let inverse = effective_mass(matrix[pivot][pivot], zero);
            let inverse = R::select(is_active[pivot] & has_two, inverse, zero);
            for row in (pivot + 1..count).rev() {
                let factor = matrix[row][pivot] * inverse;
                for column in pivot + 1..=row {
                    matrix[row][column] = matrix[row][column] - factor * matrix[column][pivot];
                }
                steps[row] = steps[row] - factor * steps[pivot];
                matrix[row][pivot] = factor;
            }
            steps[pivot] = steps[pivot] * inverse;
        }
        let (mut is_blocked, mut share) = (is_set(zero), zero.splat(1.0));
        for point in (0..count).rev() {
            for row in point + 1..count {
                steps[point] = steps[point] - matrix[row][point] * steps[row];
            }
            is_blocked = is_blocked | (self.impulses[point] + steps[point]).less(zero);
        }
        if is_blocked.any() {
            for point in 0..count {
                let (impulse, step) = (self.impulses[point], steps[point]);
                share = R::select((impulse + step).less(zero), share.min(impulse / -step), share);
            }
        }
        for point in 0..count {
            self.set_impulse(point, (self.impulses[point] + steps[point] * share).max(zero));
            self.is_open[point] = self.is_open[point] & !(is_active[point] & has_two & !is_blocked);
        }
    }

    /// Solves each open point in turn. None gives more speed than `max_push`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn step_in_turn(&mut self, masses: &[R; MAX_POINTS], max_push: R) {
        let (mut changes, zero) = (self.impulses[0].splat(0.0), self.impulses[0].splat(0.0));
        for point in 0..self.count {
            let (is_active, old) = (self.is_active(point), self.impulses[point]);
            if is_active.any() {
                let rigid = old + masses[point] * self.shortfalls[point];
                let impulse =
                    (rigid / (self.compliances[point] + 1.0)).min(max_push * masses[point]);
                self.set_impulse(point, R::select(is_active, impulse.max(zero), old));
                changes = changes + R::select(is_active, zero.splat(1.0), zero);
            }
        }
        // A point that has acted alone is solved, and so are the rest if it was the last.
        for point in 0..self.count {
            let is_alone = changes.at_most(zero.splat(1.0)) & is_set(self.impulses[point]);
            self.is_open[point] = self.is_open[point] & !is_alone;
        }
    }
}
