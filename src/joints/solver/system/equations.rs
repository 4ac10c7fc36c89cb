//! The equations of the rows, and what an impulse along one does to the links.

use core::ops::Range;

use bevy::math::{BVec3, DMat3, DVec3};

use super::term::{End, Term};
use crate::{
    joints::solver::{
        drive::RowHistory,
        law::{Law, Segment},
    },
    math::{
        block_matrix::{BlockMatrix, Slot},
        motion::velocity::SolverVelocity,
    },
};

/// A row within this share of its usual speed of a step is first taken to be held there.
const STEP_MARGIN: f64 = 1e-5;

/// How far sweeps go.
#[derive(Clone, Copy, Default)]
pub(crate) enum Effort {
    /// A few of them. What they leave is worked off later.
    #[default]
    Least,
    /// From the impulses of the last kick, until no row is off by more than this speed.
    Warm(f64),
    /// From nothing, until it has spread through the whole.
    Hit,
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

pub(super) struct RowLaw {
    pub block: usize,
    pub row: usize,
    pub law: Law,
    pub segment: Segment,
    pub usual_speed: f64,
    /// Whether its row has the equation of that segment, which does not depend on its impulse.
    pub is_taken_up: bool,
    /// As last solved.
    pub speed: f64,
}

/// Whether the matrix has the products of a block with the others that it has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Assembly {
    Absent,
    Due,
    Done,
}

#[derive(Default)]
pub(crate) struct LinearSystem {
    /// For each block. Set the speeds, the impulses so far and any softness, and then the rest through the methods.
    pub rows: Vec<Rows>,
    /// For each link: its inverse masses, and how its velocities change.
    pub changes: Vec<SolverVelocity>,
    pub effort: Effort,
    pub(super) laws: Vec<RowLaw>,
    pub(super) terms: Vec<Term>,
    /// The terms of each block, and its own part of A.
    pub(super) block_terms: Vec<Range<usize>>,
    pub(super) responses: Vec<DMat3>,
    /// A row with no more than that cannot give way.
    pub(super) least_responses: Vec<f64>,
    pub(super) matrix: Option<BlockMatrix>,
    /// Each two ends on one link, and where their product goes. Those of one block are apart.
    pub(super) products: Vec<([End; 2], Slot)>,
    pub(super) own_products: Vec<[End; 2]>,
    pub(super) assemblies: Vec<Assembly>,
    /// The compliances that the factors are for. It is empty if there are none.
    pub(super) factorized: Vec<DVec3>,
    pub(super) values: Vec<DVec3>,
    /// Those with a rigid row, which sweeps visit.
    pub(super) rigid_blocks: Vec<usize>,
}

impl LinearSystem {
    /// Whether it is solved exactly, and not by sweeps.
    pub fn is_direct(&self) -> bool {
        self.matrix.is_some()
    }

    /// The speed that a unit impulse gives each row of `block` alone. It is zero for one that cannot give way.
    pub fn responses(&self, block: usize) -> DVec3 {
        DVec3::select(self.can_move(block), self.responses[block].diagonal(), DVec3::ZERO)
    }

    #[inline]
    fn can_move(&self, block: usize) -> BVec3 {
        self.responses[block].diagonal().cmpgt(DVec3::splat(self.least_responses[block]))
    }

    /// Starts a problem in which nothing has changed, and every row is at rest and free.
    pub fn reset(&mut self) {
        let zero = DVec3::ZERO;
        self.effort = Effort::Least;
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
        self.restart();
    }

    /// The same, but each row keeps its equation and its impulse.
    pub fn restart(&mut self) {
        self.rows.iter_mut().for_each(|rows| rows.speeds = DVec3::ZERO);
        self.changes.iter_mut().for_each(SolverVelocity::clear_motion);
    }

    /// Makes some `rows` of `block` rigid, at the given `speeds`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn hold(&mut self, block: usize, rows: BVec3, speeds: DVec3) {
        let (rows, equations) = (rows & self.can_move(block), &mut self.rows[block]);
        equations.targets =
            DVec3::select(rows, speeds + equations.rest_impulses * equations.softness, DVec3::ZERO);
        equations.compliances =
            DVec3::select(rows, DVec3::splat(equations.softness), DVec3::INFINITY);
    }

    /// Makes one row rigid at `speed`, in place of any law that it has.
    pub fn hold_row(&mut self, block: usize, row: usize, speed: f64) {
        self.laws.retain(|law| (law.block, law.row) != (block, row));
        (self.rows[block].targets[row], self.rows[block].compliances[row]) = (speed, 0.0);
    }

    /// Gives one row the law that `write` makes of an empty one. It starts on the segment that it was `last` on, as near as can be told.
    #[inline]
    pub fn add_law(
        &mut self,
        block: usize,
        row: usize,
        last: &RowHistory,
        usual_speed: f64,
        write: impl FnOnce(&mut Law),
    ) {
        if self.can_move(block).test(row) {
            let (segment, speed) =
                (Segment::Sliding([f64::NEG_INFINITY, f64::INFINITY]), last.speeds[row]);
            // A law is large, so it is written in its place.
            let new = self.laws.push_mut(RowLaw {
                block,
                row,
                law: Law::default(),
                segment,
                usual_speed,
                is_taken_up: false,
                speed,
            });
            write(&mut new.law);
            if self.matrix.is_some() {
                let margin = if last.is_held.test(row) { 1.0 } else { STEP_MARGIN };
                new.segment = new.law.segment_near(speed, margin * usual_speed);
            }
        }
    }

    #[inline]
    fn terms(&self, block: usize) -> &[Term] {
        &self.terms[self.block_terms[block].clone()]
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub(super) fn speeds(&self, block: usize) -> DVec3 {
        let mut speeds = self.rows[block].speeds;
        for term in self.terms(block) {
            speeds += term.jacobian.along_rows(term.motion(&self.changes));
        }
        speeds
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub(super) fn speed(&self, block: usize, row: usize) -> f64 {
        let mut speed = self.rows[block].speeds[row];
        for term in self.terms(block) {
            speed += term.jacobian.axes.col(row).dot(term.motion(&self.changes));
        }
        speed
    }

    /// Adds some `impulses` to the rows of `block`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn apply(&mut self, block: usize, impulses: DVec3) {
        if impulses != DVec3::ZERO {
            self.rows[block].impulses += impulses;
            for term in &self.terms[self.block_terms[block].clone()] {
                term.push(&mut self.changes, term.jacobian.in_world(impulses));
            }
        }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub(super) fn apply_to_row(&mut self, block: usize, row: usize, impulse: f64) {
        if impulse != 0.0 {
            self.rows[block].impulses[row] += impulse;
            for term in &self.terms[self.block_terms[block].clone()] {
                term.push(&mut self.changes, term.jacobian.axes.col(row) * impulse);
            }
        }
    }
}
