//! The impulses of all of a mechanism's rows at once, at one pose.
//!
//! Impulses λ change the speeds of the rows by A·λ, where A = J·M⁻¹·Jᵀ. Each row has one equation,
//!
//! ```text
//! speed + compliance · impulse = target
//! ```
//!
//! A rigid row has no compliance, and a free one has an infinite one. A row with a [`Law`] takes the equation of the segment
//! that it is thought to be on, and moves to the next if the solution is off that one: an active set method.
//!
//! A net would fill the factors in, so it gets Gauss–Seidel sweeps instead.

use core::ops::Range;

use bevy::math::{BVec3, DMat3, DVec3};

use super::{
    drive::RowHistory,
    gauge::{Gauge, GaugeKind, Jacobian},
    law::{Law, Segment},
};
use crate::math::{
    block_matrix::{BlockMatrix, Slot},
    geometry::tensor::{cross_matrix, trace},
    motion::velocity::SolverVelocity,
};

/// The most products of blocks that a factorisation may take: so many, and so many more for each block.
const MAX_WORK: [usize; 2] = [16_384, 32];

/// The sweeps of a solve that has no factors.
const SWEEPS: usize = 4;

/// A held row gives way by this share of what it would alone. So of two that repeat each other, as the motors of two
/// geared wheels do, neither is dropped, and both can give all that they have.
const HELD_COMPLIANCE: f64 = 1e-9;

/// A row with less than this share of its links' usual response is one that a mount or a lock already holds.
const NO_RESPONSE: f64 = 1e-12;

/// In so many rounds all rows change segments together. That can go in circles, so in later ones a row is let go only if
/// no other changes.
const BOLD_ROUNDS: usize = 8;
const MAX_ROUNDS: usize = 24;

/// As shares of a row's usual speed: how near to a step it is first taken to be held, and how far off its segment it may end.
const STEP_MARGIN: f64 = 1e-5;
const SEGMENT_MARGIN: f64 = 1e-10;

/// The part of a block's Jacobian that is for one link that can be pushed.
struct Term {
    gauge: usize,
    side: usize,
    link: usize,
    /// Their columns are the impulse on the link for a unit impulse of each row. An angular gauge has no linear one.
    linear: Option<DMat3>,
    angular: DMat3,
    /// Whether its linear part is plus or minus the identity, as that of most joints is.
    is_along_world: bool,
}

/// The equations of one block.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    /// As they would be with no `changes`. A solve adds those in, for each row that has a law.
    pub speeds: DVec3,
    pub impulses: DVec3,
    pub targets: DVec3,
    pub compliances: DVec3,
    /// The compliance that its rigid and held rows have, and the impulses at which they do not give.
    pub softness: f64,
    pub rest_impulses: DVec3,
    /// The rows that a solve has left on a step of their laws.
    pub is_held: BVec3,
}

struct RowLaw {
    block: usize,
    row: usize,
    law: Law,
    segment: Segment,
    usual_speed: f64,
}

#[derive(Default)]
pub(crate) struct LinearSystem {
    /// For each block. Set the speeds, the impulses so far and any softness, and then the rest through the methods.
    pub rows: Vec<Rows>,
    /// For each link: its inverse masses, and how its velocities change.
    pub changes: Vec<SolverVelocity>,
    laws: Vec<RowLaw>,
    terms: Vec<Term>,
    /// The terms of each block, and its own part of A.
    block_terms: Vec<Range<usize>>,
    responses: Vec<DMat3>,
    /// The rows that anything can give way along.
    can_move: Vec<BVec3>,
    matrix: Option<BlockMatrix>,
    /// Each two terms of one link, and where their product goes.
    products: Vec<([usize; 2], Slot)>,
    /// The compliances that the factors are for. It is empty if there are none.
    factorized: Vec<DVec3>,
    values: Vec<DVec3>,
}

impl LinearSystem {
    /// Plans for `gauges`, which are in the order of their blocks. `can_be_pushed` is for each link.
    pub fn new(gauges: &[Gauge], can_be_pushed: &[bool]) -> Self {
        let block_count = gauges.last().map_or(0, |gauge| gauge.block + 1);
        let mut system = Self { block_terms: vec![0..0; block_count], ..Self::default() };
        let mut terms_by_link = vec![Vec::new(); can_be_pushed.len()];
        for (index, gauge) in gauges.iter().enumerate() {
            for (side, link) in
                gauge.links.into_iter().enumerate().filter(|&(_, link)| can_be_pushed[link])
            {
                let (term, range) = (system.terms.len(), &mut system.block_terms[gauge.block]);
                *range = if range.start == range.end { term } else { range.start }..term + 1;
                terms_by_link[link].push(term);
                system.terms.push(Term {
                    gauge: index,
                    side,
                    link,
                    linear: None,
                    angular: DMat3::ZERO,
                    is_along_world: false,
                });
            }
        }
        let block_of = |&term: &usize| gauges[system.terms[term].gauge].block;
        let cliques =
            Vec::from_iter(terms_by_link.iter().map(|terms| terms.iter().map(block_of).collect()));
        system.matrix =
            BlockMatrix::new(block_count, &cliques, MAX_WORK[0] + MAX_WORK[1] * block_count);
        if let Some(matrix) = &system.matrix {
            for terms in &terms_by_link {
                let pairs =
                    terms.iter().flat_map(|&one| terms.iter().map(move |&other| [one, other]));
                let slots =
                    pairs.map(|pair| (pair, matrix.slot(block_of(&pair[0]), block_of(&pair[1]))));
                system.products.extend(slots.filter(|(_, slot)| matches!(slot, Slot::Entry(_))));
            }
        }
        system.responses = vec![DMat3::ZERO; block_count];
        system.can_move = vec![BVec3::FALSE; block_count];
        system.values = vec![DVec3::ZERO; block_count];
        system
    }

    /// Whether it is solved exactly, and not by sweeps.
    pub fn is_direct(&self) -> bool {
        self.matrix.is_some()
    }

    /// The speed that a unit impulse gives each row of `block` alone. It is zero for one that cannot give way.
    #[cfg(feature = "contacts")]
    pub fn responses(&self, block: usize) -> DVec3 {
        DVec3::select(self.can_move[block], self.responses[block].diagonal(), DVec3::ZERO)
    }

    /// Takes up the `jacobians` of the gauges, and the inverse masses of the links. `size` is that of the mechanism.
    pub fn linearize<'a>(
        &mut self,
        gauges: &[Gauge],
        jacobians: impl Fn(usize) -> &'a Jacobian,
        links: impl Iterator<Item = SolverVelocity>,
        size: f64,
    ) {
        self.changes.clear();
        self.changes.extend(links);
        self.factorized.clear();
        for term in &mut self.terms {
            let (gauge, jacobian) = (&gauges[term.gauge], jacobians(term.gauge));
            let axes = jacobian.axes.mul_diagonal_scale(if term.side == 0 {
                -gauge.weights
            } else {
                gauge.weights
            });
            term.is_along_world = gauge.kind == GaugeKind::Point;
            (term.linear, term.angular) = match gauge.kind.is_linear() {
                true if term.is_along_world => {
                    (Some(axes), cross_matrix(jacobian.levers[term.side] * axes.x_axis.x))
                }
                true => (Some(axes), cross_matrix(jacobian.levers[term.side]) * axes),
                false => (None, axes),
            };
        }
        for (block, terms) in self.block_terms.iter().enumerate() {
            let (terms, mut response, mut usual) = (&self.terms[terms.clone()], DMat3::ZERO, 0.0);
            for term in terms {
                let link = &self.changes[term.link];
                for other in terms.iter().filter(|other| other.link == term.link) {
                    response += term.response_to(other, link);
                }
                usual += match term.linear {
                    Some(_) if link.inverse_mass != DVec3::ZERO => link.inverse_mass.max_element(),
                    Some(_) => trace(link.inverse_tensor) * size * size,
                    None => trace(link.inverse_tensor),
                };
            }
            self.responses[block] = response;
            self.can_move[block] = response.diagonal().cmpgt(DVec3::splat(NO_RESPONSE * usual));
        }
        let Some(matrix) = &mut self.matrix else { return };
        matrix.clear();
        for (block, &response) in self.responses.iter().enumerate() {
            matrix.add(Slot::Diagonal(block), response);
        }
        for &(pair, slot) in &self.products {
            let [one, other] = pair.map(|term| &self.terms[term]);
            matrix.add(slot, one.response_to(other, &self.changes[one.link]));
        }
    }

    /// Starts a problem in which nothing has changed, and every row is at rest and free.
    pub fn reset(&mut self) {
        let zero = DVec3::ZERO;
        self.laws.clear();
        self.rows.clear();
        self.rows.resize(
            self.responses.len(),
            Rows {
                speeds: zero,
                impulses: zero,
                targets: zero,
                compliances: DVec3::INFINITY,
                softness: 0.0,
                rest_impulses: zero,
                is_held: BVec3::FALSE,
            },
        );
        for change in &mut self.changes {
            (change.linear, change.angular, change.angular_impulse) = (zero, zero, zero);
        }
    }

    /// Makes some `rows` of `block` rigid, at the given `speeds`.
    pub fn hold(&mut self, block: usize, rows: BVec3, speeds: DVec3) {
        let (rows, equations) = (rows & self.can_move[block], &mut self.rows[block]);
        equations.targets =
            DVec3::select(rows, speeds + equations.rest_impulses * equations.softness, DVec3::ZERO);
        equations.compliances =
            DVec3::select(rows, DVec3::splat(equations.softness), DVec3::INFINITY);
    }

    /// Gives one row a `law`. It starts on the segment that it was `last` on, as near as can be told.
    pub fn add_law(
        &mut self,
        block: usize,
        row: usize,
        law: Law,
        last: &RowHistory,
        usual_speed: f64,
    ) {
        if self.can_move[block].test(row) {
            let margin =
                if last.is_held.test(row) { usual_speed } else { STEP_MARGIN * usual_speed };
            let segment = law.segment_near(last.speeds[row], margin);
            self.laws.push(RowLaw { block, row, law, segment, usual_speed });
        }
    }

    /// Finds the impulses, and the changes that they make. Returns whether every row ended on its segment.
    pub fn solve(&mut self) -> bool {
        let has_settled = match self.is_direct() {
            true => (0..MAX_ROUNDS).any(|round| {
                self.solve_equations();
                !self.change_segments(round < BOLD_ROUNDS)
            }),
            false => {
                (0..SWEEPS).for_each(|sweep| self.sweep(sweep % 2 == 1));
                true
            }
        };
        for index in 0..self.laws.len() {
            let RowLaw { block, row, segment, .. } = self.laws[index];
            self.rows[block].is_held.set(row, matches!(segment, Segment::Held(_)));
            self.rows[block].speeds[row] = self.speed(block, row);
        }
        has_settled
    }

    #[inline]
    fn speeds(&self, block: usize) -> DVec3 {
        let terms = self.terms[self.block_terms[block].clone()].iter();
        terms.fold(self.rows[block].speeds, |sum, term| sum + term.speeds(&self.changes[term.link]))
    }

    #[inline]
    fn apply(&mut self, block: usize, impulses: DVec3) {
        if impulses == DVec3::ZERO {
            return;
        }
        self.rows[block].impulses += impulses;
        for term in &self.terms[self.block_terms[block].clone()] {
            let linear = term.linear.map_or(DVec3::ZERO, |linear| linear * impulses);
            self.changes[term.link].apply_impulse(linear, term.angular * impulses);
        }
    }

    #[inline]
    fn speed(&self, block: usize, row: usize) -> f64 {
        let of_term = |term: &Term| {
            let (link, linear) = (
                &self.changes[term.link],
                term.linear.as_ref().map_or(DVec3::ZERO, |it| it.col(row)),
            );
            linear.dot(link.linear) + term.angular.col(row).dot(link.angular)
        };
        self.terms[self.block_terms[block].clone()]
            .iter()
            .map(of_term)
            .fold(self.rows[block].speeds[row], |sum, it| sum + it)
    }

    #[inline]
    fn apply_to_row(&mut self, block: usize, row: usize, impulse: f64) {
        if impulse == 0.0 {
            return;
        }
        self.rows[block].impulses[row] += impulse;
        for term in &self.terms[self.block_terms[block].clone()] {
            let linear = term.linear.as_ref().map_or(DVec3::ZERO, |it| it.col(row));
            self.changes[term.link]
                .apply_impulse(linear * impulse, term.angular.col(row) * impulse);
        }
    }

    /// Gives each row with a law the equation of its segment. Where that fixes the impulse, it is applied.
    fn take_up_segments(&mut self) {
        for index in 0..self.laws.len() {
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
                Segment::Sliding(speeds) if law.slope.recip().is_finite() => {
                    (law.level(speeds) / law.slope, law.slope.recip())
                }
                Segment::Sliding(speeds) => {
                    self.apply_to_row(block, row, law.level(speeds) - impulse);
                    (0.0, f64::INFINITY)
                }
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
        let Some(matrix) = &mut self.matrix else { return };
        let compliances = self.rows.iter().map(|rows| rows.compliances);
        if !compliances.clone().eq(self.factorized.iter().copied()) {
            self.factorized.clear();
            self.factorized.extend(compliances);
            matrix.factorize(&self.factorized);
        }
        matrix.solve(&mut self.values);
        (0..self.rows.len()).for_each(|block| self.apply(block, self.values[block]));
    }

    /// Moves the rows that are off their segments on to the next. Returns whether there were any.
    fn change_segments(&mut self, is_bold: bool) -> bool {
        let (mut has_changed, mut to_let_go) = (false, None);
        for index in 0..self.laws.len() {
            let RowLaw { block, row, ref law, segment, usual_speed } = self.laws[index];
            let margin = SEGMENT_MARGIN * usual_speed;
            let solution = [self.speed(block, row), self.rows[block].impulses[row]];
            match law.next_segment(
                segment,
                solution,
                [margin, margin / self.responses[block].col(row)[row]],
            ) {
                Some(next @ Segment::Sliding(_)) if !is_bold => {
                    _ = to_let_go.get_or_insert((index, next))
                }
                Some(next) => (self.laws[index].segment, has_changed) = (next, true),
                None => {}
            }
        }
        if let Some((index, next)) = to_let_go.filter(|_| !has_changed) {
            (self.laws[index].segment, has_changed) = (next, true);
        }
        has_changed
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
            for row in (0..3).filter(|&row| compliances[row] == 0.0) {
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

impl Term {
    #[inline]
    fn speeds(&self, link: &SolverVelocity) -> DVec3 {
        let angular = self.angular.mul_transpose_vec3(link.angular);
        self.linear.map_or(angular, |linear| angular + linear.mul_transpose_vec3(link.linear))
    }

    /// The speeds of its rows for a unit impulse of each of `other`'s, which is a term of the same `link`.
    #[inline(always)]
    fn response_to(&self, other: &Self, link: &SolverVelocity) -> DMat3 {
        let angular = self.angular.transpose() * (link.inverse_tensor * other.angular);
        match (self.linear, other.linear) {
            (Some(own), Some(other_axes)) if self.is_along_world && other.is_along_world => {
                angular
                    + DMat3::from_diagonal(link.inverse_mass * (own.x_axis.x * other_axes.x_axis.x))
            }
            (Some(own), Some(other)) => {
                angular + own.transpose().mul_diagonal_scale(link.inverse_mass) * other
            }
            _ => angular,
        }
    }
}
