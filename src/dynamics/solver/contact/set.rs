//! Contacts that are solved one by one in `f64`, as one kind of constraint.

use super::{
    constraint::{ContactConstraint, IslandContact},
    direct::{overloaded_blocks, solve_block},
    lasting::Standing,
};
use crate::{
    collision::record::ManifoldRecord,
    dynamics::solver::{
        body::{SolverBodies, SubstepPose},
        constraints::{Constraints, Pass},
        impacts::point::ImpactPoint,
        step_params::StepParams,
    },
};

/// A body that turns by more than this many radians in a tick has its effective masses worked out in each
/// substep, since its inertia turns with it.
const FAST_TURN: f64 = 0.1;

pub(crate) struct ContactConstraints<'a> {
    params: &'a StepParams,
    constraints: Vec<ContactConstraint>,
    /// The indices of those that are solved [directly](super::direct).
    blocks: Vec<Vec<usize>>,
}

impl<'a> ContactConstraints<'a> {
    /// With no constraints yet.
    pub fn new(params: &'a StepParams) -> Self {
        Self { params, constraints: Vec::new(), blocks: Vec::new() }
    }

    /// Replaces the constraints by one for each of `contacts`.
    pub fn load<'b>(&mut self, contacts: impl Iterator<Item = IslandContact<'b>>) {
        self.constraints.clear();
        self.constraints
            .extend(contacts.map(|contact| ContactConstraint::new(contact, self.params)));
    }

    /// Stores the outcome of the contact with this `index`.
    pub fn store(&self, index: usize, record: &mut ManifoldRecord) {
        self.constraints[index].store(record, self.params.substep);
    }

    /// Whether the contact with this `index` is pinched.
    pub fn is_pinched(&self, index: usize) -> bool {
        self.constraints[index].is_pinched
    }

    /// Has each constraint [close its gaps](ContactConstraint::close_gaps).
    pub fn close_gaps(&mut self, bodies: &SolverBodies, time: f64) -> Standing {
        let standings =
            self.constraints.iter_mut().map(|it| it.close_gaps(bodies, time, self.params.substep));
        standings.max().unwrap_or(Standing::Apart)
    }

    /// Follows the bodies to `poses`, which are relative to where they were when the manifolds were found.
    pub fn follow(&mut self, bodies: &SolverBodies, poses: &[SubstepPose]) {
        let fast_spin = FAST_TURN / self.params.tick();
        let is_fast = |&body: &usize| {
            bodies.velocities[body].angular.length_squared() > fast_spin * fast_spin
        };
        for constraint in &mut self.constraints {
            constraint.update_anchors(constraint.bodies.map(|body| &poses[body]));
            if constraint.are_masses_stale() || constraint.bodies.iter().any(is_fast) {
                constraint.update_effective_masses(bodies);
            }
        }
        self.blocks = overloaded_blocks(&self.constraints, bodies);
    }
}

impl Constraints for ContactConstraints<'_> {
    fn update(&mut self, bodies: &SolverBodies, _: bool) {
        self.follow(bodies, &bodies.poses);
    }

    fn warm_start(&mut self, bodies: &mut SolverBodies) {
        for constraint in &mut self.constraints {
            if let Ok(velocities) = bodies.velocities.get_disjoint_mut(constraint.bodies) {
                constraint.warm_start(velocities);
            }
        }
    }

    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64 {
        let (mut change, per_h) = (0.0_f64, self.params.substep.recip());
        for constraint in &mut self.constraints {
            let is_direct = !self.blocks.is_empty()
                && constraint.bodies.iter().any(|&body| bodies.states[body].is_overloaded);
            let Ok([a, b]) = bodies.velocities.get_disjoint_mut(constraint.bodies) else {
                continue;
            };
            if !is_direct {
                change = change.max(constraint.solve([a, b], pass, per_h));
            } else if constraint.material.has_resistance() {
                constraint.solve_resistance(a, b);
            }
        }
        for block in &self.blocks {
            solve_block(&mut self.constraints, block, bodies, pass, per_h);
        }
        change
    }

    fn mark_pressed(&mut self, bodies: &mut SolverBodies) {
        for constraint in self.constraints.iter_mut().filter(|constraint| constraint.is_pressed()) {
            constraint.was_pressed = true;
            for index in constraint.bodies {
                let body = &mut bodies.states[index];
                (body.is_pressed, body.got_impulse) = (true, true);
            }
        }
    }

    fn impact_points(&self, _: &SolverBodies, points: &mut Vec<ImpactPoint>) {
        self.constraints.iter().for_each(|it| points.extend(it.impact_points(self.params.substep)));
    }

    fn after_impacts(&mut self, _: &SolverBodies, points: &[ImpactPoint], _: bool) {
        let mut points = points.iter();
        self.constraints.iter_mut().for_each(|constraint| constraint.add_impacts(&mut points));
    }
}
