//! What the substeps ask of each kind of constraint. A new kind of edge implements [`Constraints`].

use super::{body::SolverBodies, impacts::point::ImpactPoint};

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
    fn begin_substep(&mut self, _bodies: &SolverBodies) {}

    /// Sees the velocities after they have acted.
    fn after_forces(&mut self, _bodies: &SolverBodies) {}

    /// Applies the impulses of the last substep again.
    fn warm_start(&mut self, bodies: &mut SolverBodies);

    /// One iteration. Returns the square of the largest change of speed that it made.
    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64;

    /// Marks the bodies that it is pushing on, after the last iteration of a pass.
    fn mark_pressed(&mut self, _bodies: &mut SolverBodies) {}

    /// Sees the velocities that the biased pass has left, and which bodies are pressed.
    fn before_drift(&mut self, _bodies: &mut SolverBodies) {}

    /// Moves any bodies that it moves itself on by `time`, which leaves `time_left` of the substep.
    fn move_bodies(&mut self, _bodies: &mut SolverBodies, _time: f64, _time_left: f64) {}

    /// Follows the bodies to where they are now: before the first substep, and after each drift. With
    /// `can_split`, the next drift will stop at the first hit.
    fn update(&mut self, _bodies: &SolverBodies, _can_split: bool) {}

    /// The longest that the bodies may drift before the next [`update`](Self::update), in seconds.
    fn max_drift(&self) -> f64 {
        f64::INFINITY
    }

    /// Adds the points at which it can take an impact.
    fn impact_points(&self, _bodies: &SolverBodies, _points: &mut Vec<ImpactPoint>) {}

    /// Sees the `points` that it added, now with their impulses. Any body may have a new velocity.
    fn after_impacts(&mut self, _bodies: &SolverBodies, _points: &[ImpactPoint], _can_split: bool) {
    }

    /// Sees the bodies at the end of the substep, before the relax pass.
    fn after_drift(&mut self, _bodies: &mut SolverBodies) {}

    /// Sees the bodies at the end of the tick.
    fn finish(&mut self, _bodies: &SolverBodies) {}
}
