//! What the substeps ask of each kind of constraint. A new kind of edge implements [`Constraints`].

use super::body::SolverBodies;

/// One of the times in a substep at which constraints are solved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    /// Before the bodies move: softly, and with a bias that pushes overlaps apart.
    Biased,
    /// After they have moved: rigidly and with no bias, which takes back the speed that the bias gave.
    Relax,
    /// Only after a hit: rigidly, to the speed at which each point is to rebound.
    Restitution,
}

/// All the constraints of one kind in one island. The methods are in the order in which a substep calls them.
pub(crate) trait Constraints {
    /// Sees the velocities before the external forces act.
    fn begin_substep(&mut self, bodies: &SolverBodies);

    /// Sees the velocities after they have acted.
    fn after_forces(&mut self, _bodies: &SolverBodies) {}

    /// Applies the impulses of the last substep again.
    fn warm_start(&mut self, bodies: &mut SolverBodies);

    /// One iteration. Returns the square of the largest change of speed that it made.
    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64;

    /// Marks the bodies that it is pushing on, after the last iteration of a pass.
    fn mark_pressed(&mut self, _bodies: &mut SolverBodies) {}

    /// Follows the bodies to where they are now. It comes between the first two passes, and is also called once before the first substep.
    fn update(&mut self, bodies: &mut SolverBodies);

    /// Whether anything has hit and is to bounce.
    fn has_hit(&mut self) -> bool {
        false
    }

    /// Comes before the restitution pass, if any kind has had a hit.
    fn begin_restitution(&mut self) {}

    /// `restitution_fraction` is the share of the restitution pass that stands, if there was one.
    fn end_substep(&mut self, _kept: Option<f64>) {}
}
