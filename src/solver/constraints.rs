//! What the substeps ask of the bodies that are stepped in `f64`, with their joints and hinges.

use core::ops::Range;

use bevy::math::DVec3;

use super::{impacts::point::ImpactPoint, jacobian::Jacobian, rows::Rows};
use crate::math::motion::velocity::SolverVelocity;

/// The row of a body, and a linear and an angular impulse on it.
pub(crate) type BodyPush = (usize, [DVec3; 2]);

/// The row of a body, and how its velocities change.
pub(crate) type BodyChange = (usize, SolverVelocity);

/// A row of a joint, as it was last solved.
pub(crate) struct HeldRow {
    pub row: Jacobian,
    pub speed: f64,
    /// The least and the most that its impulse may change by.
    pub limits: [f64; 2],
}

/// One of the times in a substep at which constraints are solved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    /// Before the bodies move: softly, and with a bias that pushes overlaps apart.
    Biased,
    /// After they have moved: rigidly and with no bias, which takes back the speed that the bias gave.
    Relax,
}

/// Some bodies of a batch that have a run of its rows, and the constraints among them. A method that is given the rows first takes in
/// what contacts have done to them, and leaves them up to date. The methods are in the order in which a substep calls them.
pub(crate) trait Constraints {
    /// Applies the external forces for a `duration`, and the impulses of the last substep again.
    fn integrate_velocities(&mut self, rows: &mut Rows, duration: f64);

    /// Adds the rows that hold the body in `row` in an impact.
    fn supports(&self, row: usize, points: &mut Vec<ImpactPoint>);

    /// The same, for a [direct solve](super::contact::direct) of its contacts to allow for.
    fn held_rows(&self, _row: usize, _rows: &mut Vec<HeldRow>) {}

    /// If those would be too many, all the bodies that they join. They take an impact [as a whole](super::impacts::whole).
    fn whole_of(&self, _row: usize) -> Vec<usize> {
        Vec::new()
    }

    /// Adds how each body of those wholes would answer some `pushes`. Any joints that are overloaded already break first.
    fn answer(&mut self, _pushes: &[BodyPush], _changes: &mut Vec<BodyChange>) {}

    /// The share of the `pushes` that it has last answered with which it first breaks, or else one.
    fn bearable_share(&self, _pushes: &[BodyPush]) -> f64 {
        1.0
    }

    /// Takes a `share` of those to be real, and counts the impulses of its rows.
    fn count_answer(&mut self, _pushes: &[BodyPush], _share: f64) {}

    /// Sees the `points` that it added for the body in `row`, now with their impulses.
    fn count_impact(&mut self, _row: usize, _points: &[ImpactPoint]) {}

    /// Notes that the changes of the rows so far come of impacts, and not of contacts that press.
    fn after_impacts(&mut self, rows: &Rows);

    /// One iteration. It adds the rows that it changes to `changed`, and returns the square of the largest change of speed. It may
    /// leave out what has had no more than a `negligible` one since the last.
    fn solve(
        &mut self,
        rows: &mut Rows,
        pass: Pass,
        negligible: Option<f64>,
        changed: &mut Vec<usize>,
    ) -> f64;

    /// Breaks what the last turns have overloaded. Adds the rows of each structure that has given way under only a share of that, with the share.
    fn give_way(&mut self, _rows: &mut Rows, _shares: &mut Vec<(Range<usize>, f64)>) {}

    /// Moves the bodies through the substep, which ends at `time` since the tick began.
    fn integrate_positions(&mut self, rows: &mut Rows, time: f64);

    /// Ends the tick.
    fn finish(&mut self, rows: &mut Rows);
}
