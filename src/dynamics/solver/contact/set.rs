//! All the contacts of an island, as one kind of constraint.

use core::mem::{replace, take};

use super::constraint::{ContactConstraint, IslandContact};
use crate::{
    collision::record::ManifoldRecord,
    dynamics::solver::{
        body::{SolverBodies, SolverVelocity, SubstepPose},
        constraints::{Constraints, Pass},
        impacts::point::ImpactPoint,
        lanes::{BodyLanes, Lanes, SubstepPoseLanes, VelocityLanes},
        step_params::StepParams,
    },
    math::parallel::par_map,
};

/// A body that turns by more than this many radians in a tick has its effective masses worked out in each
/// substep, since its inertia turns with it.
const FAST_TURN: f64 = 0.1;

/// Enough to be worth a thread.
const GROUPS_PER_JOB: usize = 64;

/// The contacts that share one constraint's lanes.
pub(crate) type LaneGroup<'a> = &'a [&'a IslandContact<'a>];

pub(crate) struct ContactConstraints<R> {
    /// Only the first `count` are in use. The rest keep their memory for later.
    storage: Vec<ContactConstraint<R>>,
    count: usize,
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
            || for $constraint in &mut $set.storage[..$set.count] $block,
        )
    };
}

impl<R: Lanes> ContactConstraints<R> {
    /// With no constraints yet, and the memory of `storage`.
    pub fn new(zero: R, storage: Vec<ContactConstraint<R>>, params: &StepParams) -> Self {
        let (h, fast_spin) = (params.substep, FAST_TURN / params.tick());
        Self { storage, count: 0, h, fast_spin, has_masses: false, zero }
    }

    pub fn into_storage(self) -> Vec<ContactConstraint<R>> {
        self.storage
    }

    /// Replaces the constraints by one for each of `groups`.
    pub fn load(&mut self, groups: &[LaneGroup], params: &StepParams) {
        let zero = self.zero;
        if self.storage.len() < groups.len() {
            self.storage
                .resize_with(groups.len(), || ContactConstraint::empty(zero, Vec::new(), 0));
        }
        (self.count, self.has_masses) = (groups.len(), false);
        let constraints = &mut self.storage[..groups.len()];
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
                    constraint.set_lane(lane, contact, params);
                }
            }
        });
    }

    /// Stores the outcome of the contact in `lane` of the group with this `index`.
    pub fn store(&self, index: usize, lane: usize, record: &mut ManifoldRecord) {
        self.storage[index].store_lane(lane, record, self.h);
    }

    /// Follows the bodies to `poses`, which are relative to where they were when the manifolds were found.
    pub fn follow(&mut self, bodies: &SolverBodies, poses: &[SubstepPose]) {
        let (zero, fast_spin) = (self.zero, self.fast_spin);
        let has_masses = replace(&mut self.has_masses, true);
        let is_fast = |&body: &usize| {
            bodies.velocities[body].angular.length_squared() > fast_spin * fast_spin
        };
        for_each_constraint!(self, |constraint| {
            let [first, second] = constraint.bodies;
            constraint.update_anchors([
                &SubstepPoseLanes::gather(BodyLanes::new(zero, poses, &first)),
                &SubstepPoseLanes::gather(BodyLanes::new(zero, poses, &second)),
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
}

impl<R: Lanes> Constraints for ContactConstraints<R> {
    fn update(&mut self, bodies: &SolverBodies, _: bool) {
        self.follow(bodies, &bodies.poses);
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
            let impulses = constraint.normal_impulse();
            constraint.standing_impulse = constraint.standing_impulse + impulses;
            for (lane, _) in
                impulses.lanes().iter().enumerate().filter(|(_, impulse)| **impulse > 0.0)
            {
                for side in &constraint.bodies {
                    let body = &mut bodies.states[side[lane]];
                    (body.is_pressed, body.got_impulse) = (true, true);
                }
            }
        });
    }

    fn impact_points(&self, _: &SolverBodies, points: &mut Vec<ImpactPoint>) {
        for constraint in &self.storage[..self.count] {
            (0..R::COUNT).for_each(|lane| points.extend(constraint.impact_points(lane, self.h)));
        }
    }

    fn after_impacts(&mut self, _: &SolverBodies, points: &[ImpactPoint], _: bool) {
        let mut points = points.iter();
        for constraint in &mut self.storage[..self.count] {
            (0..R::COUNT).for_each(|lane| constraint.add_impacts(lane, &mut points));
        }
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
