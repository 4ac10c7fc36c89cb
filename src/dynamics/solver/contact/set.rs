//! All the contacts of an island, as one kind of constraint.

use core::mem::{replace, take};

use super::constraint::{ContactConstraint, IslandContact};
use crate::{
    collision::{contact_graph::ManifoldId, record::ManifoldRecord},
    dynamics::solver::{
        body::{SolverBodies, SolverVelocity},
        constraints::{Constraints, Pass},
        lanes::{BodyLanes, Lanes, SubstepPoseLanes, VelocityLanes},
    },
    math::{parallel::par_map, simd::real::Mask},
};

/// A body that turns by more than this many radians in a tick has its effective masses worked out in each
/// substep, since its inertia turns with it.
const FAST_TURN: f64 = 0.1;

/// Enough to be worth a thread.
const GROUPS_PER_JOB: usize = 64;

/// The contacts that share one constraint's lanes.
pub(crate) type LaneGroup<'a> = &'a [&'a IslandContact<'a>];

pub(crate) struct ContactConstraints<'a, R> {
    constraints: &'a mut [ContactConstraint<R>],
    /// A copy from before the restitution pass, while there is one.
    before_bounce: Vec<ContactConstraint<R>>,
    /// The length of a substep, and the spin that makes a [`FAST_TURN`].
    h: f64,
    fast_spin: f64,
    has_masses: bool,
    /// It carries the proof that the processor has the instructions for `R`.
    zero: R,
}

/// Runs a block on each constraint, compiled for the instructions that their lanes stand for.
macro_rules! for_each_constraint {
    ($set:ident, |$constraint:ident| $block:block) => {
        $set.zero.vectorize(
            #[inline(always)]
            || for $constraint in &mut *$set.constraints $block,
        )
    };
}

impl<'a, R: Lanes> ContactConstraints<'a, R> {
    /// A constraint for each of `groups`, in the memory of `storage`, for so many `substeps` of `h`.
    pub fn new(
        zero: R,
        storage: &'a mut Vec<ContactConstraint<R>>,
        groups: &[LaneGroup],
        h: f64,
        substeps: u32,
    ) -> Self {
        if storage.len() < groups.len() {
            storage.resize_with(groups.len(), || ContactConstraint::empty(zero, Vec::new(), 0));
        }
        let constraints = &mut storage[..groups.len()];
        let jobs = constraints.chunks_mut(GROUPS_PER_JOB).zip(groups.chunks(GROUPS_PER_JOB));
        par_map(jobs, |(constraints, groups)| {
            for (constraint, group) in constraints.iter_mut().zip(groups) {
                let counts = group.iter().map(|contact| contact.manifold.geometry.points.len());
                *constraint = ContactConstraint::empty(
                    zero,
                    take(&mut constraint.points),
                    counts.fold(0, usize::max),
                );
                for (lane, contact) in group.iter().enumerate() {
                    constraint.set_lane(lane, contact, h);
                }
            }
        });
        let fast_spin = FAST_TURN / (h * f64::from(substeps));
        Self { constraints, before_bounce: Vec::new(), h, fast_spin, has_masses: false, zero }
    }

    /// The record of each contact of the same `groups`, with its impulses.
    pub fn records(&self, groups: &[LaneGroup]) -> Vec<(ManifoldId, ManifoldRecord)> {
        let mut records = Vec::with_capacity(groups.iter().map(|group| group.len()).sum());
        for (constraint, group) in self.constraints.iter().zip(groups) {
            for (lane, contact) in group.iter().enumerate() {
                let mut record = contact.manifold.record;
                constraint.store_lane(lane, &mut record, self.h);
                records.push((contact.id, record));
            }
        }
        records
    }
}

impl<R: Lanes> Constraints for ContactConstraints<'_, R> {
    fn update(&mut self, bodies: &mut SolverBodies) {
        let (zero, fast_spin) = (self.zero, self.fast_spin);
        let has_masses = replace(&mut self.has_masses, true);
        let is_fast = |&body: &usize| {
            bodies.velocities[body].angular.length_squared() > fast_spin * fast_spin
        };
        for_each_constraint!(self, |constraint| {
            let [first, second] = constraint.bodies;
            constraint.update_anchors([
                &SubstepPoseLanes::gather(BodyLanes::new(zero, &bodies.poses, &first)),
                &SubstepPoseLanes::gather(BodyLanes::new(zero, &bodies.poses, &second)),
            ]);
            if !has_masses
                || constraint.are_masses_stale()
                || first[..R::COUNT].iter().chain(&second[..R::COUNT]).any(is_fast)
            {
                let [a, b] = &gather(constraint, &bodies.velocities);
                let radii = [
                    BodyLanes::new(zero, &bodies.states, &first)
                        .scalar(|body| body.bounding_radius),
                    BodyLanes::new(zero, &bodies.states, &second)
                        .scalar(|body| body.bounding_radius),
                ];
                constraint.update_effective_masses([a, b], radii);
            }
        });
    }

    fn begin_substep(&mut self, bodies: &SolverBodies) {
        let zero = self.zero;
        for_each_constraint!(self, |constraint| {
            if zero.less(constraint.restitution).any() {
                let [first, second] = &constraint.bodies;
                let accelerations = [
                    BodyLanes::new(zero, &bodies.states, first).vector(|body| body.acceleration),
                    BodyLanes::new(zero, &bodies.states, second).vector(|body| body.acceleration),
                ];
                let velocities = gather(constraint, &bodies.velocities);
                constraint.record_approach_speeds(&velocities, accelerations, self.h);
            }
        });
    }

    fn warm_start(&mut self, bodies: &mut SolverBodies) {
        for_each_constraint!(self, |constraint| {
            let mut velocities = gather(constraint, &bodies.velocities);
            constraint.warm_start(&mut velocities);
            scatter(constraint, &velocities, &mut bodies.velocities);
        });
    }

    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64 {
        let (mut changes, per_h) = (self.zero, self.h.recip());
        for_each_constraint!(self, |constraint| {
            let mut velocities = gather(constraint, &bodies.velocities);
            changes = constraint.solve(&mut velocities, pass, per_h).max(changes);
            scatter(constraint, &velocities, &mut bodies.velocities);
        });
        changes.lanes().iter().copied().fold(0.0, f64::max)
    }

    fn mark_pressed(&mut self, bodies: &mut SolverBodies) {
        for_each_constraint!(self, |constraint| {
            for (lane, &impulse) in constraint.normal_impulse().lanes().iter().enumerate() {
                for side in &constraint.bodies {
                    let body = &mut bodies.states[side[lane]];
                    body.is_pressed |= impulse > 0.0;
                    body.got_impulse |= impulse > 0.0;
                }
            }
        });
    }

    fn has_hit(&mut self) -> bool {
        let mut has_hit = false;
        for_each_constraint!(self, |constraint| { has_hit |= constraint.has_hit() });
        has_hit
    }

    fn begin_restitution(&mut self) {
        for_each_constraint!(self, |constraint| { constraint.set_rebound_speeds(self.h) });
        self.before_bounce = self.constraints.to_vec();
    }

    fn end_substep(&mut self, restitution_fraction: Option<f64>) {
        let mut before_bounce = take(&mut self.before_bounce).into_iter();
        for_each_constraint!(self, |constraint| {
            if let (Some(restitution_fraction), Some(before)) =
                (restitution_fraction, before_bounce.next())
            {
                let bounced = replace(constraint, before);
                constraint.accumulate_bounce(&bounced, restitution_fraction);
            } else {
                constraint.accumulate_impulse();
            }
        });
    }
}

#[inline(always)]
fn gather<R: Lanes>(
    constraint: &ContactConstraint<R>,
    all: &[SolverVelocity],
) -> [VelocityLanes<R>; 2] {
    let ([first, second], zero) = (&constraint.bodies, constraint.size.splat(0.0));
    [
        VelocityLanes::gather(BodyLanes::new(zero, all, first)),
        VelocityLanes::gather(BodyLanes::new(zero, all, second)),
    ]
}

/// Lanes share only bodies that nothing moves, so none undoes another's work.
#[inline(always)]
fn scatter<R: Lanes>(
    constraint: &ContactConstraint<R>,
    [a, b]: &[VelocityLanes<R>; 2],
    all: &mut [SolverVelocity],
) {
    a.scatter(all, &constraint.bodies[0]);
    b.scatter(all, &constraint.bodies[1]);
}
