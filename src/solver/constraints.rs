//! What the substeps ask of joints and hinges.

use bevy::math::DVec3;

use super::{body::SolverBodies, impacts::point::ImpactPoint, jacobian::Jacobian};
use crate::math::motion::velocity::SolverVelocity;

/// The index of a body, and a linear and an angular impulse on it.
pub(crate) type BodyPush = (usize, [DVec3; 2]);

/// The index of a body, and how its velocities change.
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

/// All the constraints of one kind in one island. The methods are in the order in which a substep calls them.
pub(crate) trait Constraints {
    /// Sees the velocities before the external forces act.
    fn begin_substep(&mut self, bodies: &SolverBodies);

    /// Sees the velocities after they have acted.
    fn after_forces(&mut self, bodies: &SolverBodies);

    /// Applies the impulses of the last substep again.
    fn warm_start(&mut self, bodies: &mut SolverBodies);

    /// Adds the rows that hold `body` in an impact.
    fn supports(&self, bodies: &SolverBodies, body: usize, points: &mut Vec<ImpactPoint>);

    /// The same, for a [direct solve](super::contact::direct) of its contacts to allow for.
    fn held_rows(&self, _body: usize, _rows: &mut Vec<HeldRow>) {}

    /// If those would be too many, all the bodies that they join. They take an impact [as a whole](super::impacts::whole).
    fn whole_of(&self, _body: usize) -> Vec<usize> {
        Vec::new()
    }

    /// Adds how each body of those wholes would answer some `pushes`. If they `are_real`, it counts the impulses of its rows.
    fn answer(&mut self, _pushes: &[BodyPush], _are_real: bool, _changes: &mut Vec<BodyChange>) {}

    /// Sees the `points` that it added for `body`, now with their impulses.
    fn after_impact(&mut self, _body: usize, _points: &[ImpactPoint]) {}

    /// One iteration. Returns the square of the largest change of speed that it made. It may leave out what has had no more than
    /// a `negligible` one since the last.
    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass, negligible: Option<f64>) -> f64;

    /// Sees the velocities that the biased pass has left, and which bodies are pressed.
    fn before_drift(&mut self, _bodies: &mut SolverBodies) {}

    /// Moves any bodies that it moves itself through the substep, once the rest have moved.
    fn drift(&mut self, bodies: &mut SolverBodies);

    /// Sees the bodies at the end of the tick.
    fn finish(&mut self, _bodies: &SolverBodies) {}
}
