//! An impact on a mechanism that has too many rows to be solved with it.
//!
//! The links that are hit stand for the whole, with their inertia multiplied by some factor. The impulses P that they then take are
//! handed to the mechanism's own solver, which gives their true changes of velocity Δv. The factor is right when P·Δv is the same
//! both ways: the hit then has its restitution, and its energy. With a lower factor it loses energy, so the search ends on that side.
//!
//! If that would overload a welded structure, only the share of it is taken that breaks the first welds. What is left is hit again.

use bevy::math::DVec3;

use super::{
    group::solve_group,
    point::{ContactVector, ImpactPoint},
};
use crate::{
    math::motion::velocity::SolverVelocity,
    solver::{
        constraints::{BodyChange, BodyPush, Constraints},
        pinching::solve_giving_way,
    },
};

/// The most factors that are tried. Two do, unless joints give way.
const MAX_TRIES: usize = 8;

/// A link that its joints hold fast counts as this many times as heavy.
const MAX_FACTOR: f64 = 1e7;

/// Once joints have given way, the factor grows by no more than this many times in a try.
const MAX_GROWTH: f64 = 8.0;

/// The true P·Δv may be these shares of the expected one.
const GOOD_ENOUGH: core::ops::Range<f64> = 0.99..1.0 + 1e-6;

/// An impact in which some bodies stand for wholes.
pub(super) struct WholeImpact<'a, 'b> {
    pub points: &'a mut [ImpactPoint],
    pub bodies: &'a mut [SolverVelocity],
    /// For each of those, its index among the `bodies`, and its row.
    pub links: Vec<(usize, usize)>,
    pub drives: &'a mut [&'b mut dyn Constraints],
    /// That of all the bodies, and the unit that it is in.
    pub mass: f64,
    pub unit_mass: f64,
}

impl WholeImpact<'_, '_> {
    /// Solves it. The links are left as they were, and the changes of all the bodies of their wholes are returned.
    pub fn solve(mut self) -> Vec<BodyChange> {
        let (points, starts) = (self.points.to_vec(), self.bodies.to_vec());
        let (mut taken, mut all_changes) =
            (vec![ContactVector::default(); points.len()], Vec::new());
        let mut share = 0.0;
        while share < 1.0 {
            let mut bodies = self.bodies.to_vec();
            let (pushes, mut changes) = self.search(&points, &bodies);
            share = self.drives.iter().map(|kind| kind.bearable_share(&pushes)).fold(1.0, f64::min);
            self.drives.iter_mut().for_each(|kind| kind.count_answer(&pushes, share));
            for (_, change) in &mut changes {
                change.linear *= share;
                change.angular *= share;
                change.angular_impulse *= share;
            }
            for (taken, &(mut point)) in taken.iter_mut().zip(&*self.points) {
                let impulse = core::mem::take(&mut point.impulse);
                point.set_impulse(&mut bodies, ContactVector::default().lerp(impulse, share));
                taken.along += point.impulse.along;
                taken.across += point.impulse.across;
            }
            for &(index, row) in &self.links {
                bodies[index] = self.bodies[index];
                for (_, change) in changes.iter().filter(|it| it.0 == row) {
                    bodies[index].linear += change.linear;
                    bodies[index].angular += change.angular;
                }
            }
            self.bodies.copy_from_slice(&bodies);
            all_changes.append(&mut changes);
        }
        self.links.iter().for_each(|&(index, _)| self.bodies[index] = starts[index]);
        self.points.iter_mut().zip(taken).for_each(|(point, impulse)| point.impulse = impulse);
        all_changes
    }

    /// Finds the factor for the `points` and the `bodies` as they are given, and leaves its own solved with that, but for the links. Returns the
    /// impulses on those, and the answer to them.
    fn search(
        &mut self,
        points: &[ImpactPoint],
        bodies: &[SolverVelocity],
    ) -> (Vec<BodyPush>, Vec<BodyChange>) {
        let (mut factor, mut safe, mut too_high, mut changes) =
            (1.0, 1.0, f64::INFINITY, Vec::new());
        let mut tries = 0;
        loop {
            tries += 1;
            self.points.copy_from_slice(points);
            self.bodies.copy_from_slice(bodies);
            let (pushes, expected) = self.solve_with(factor);
            self.links.iter().for_each(|&(index, _)| self.bodies[index] = bodies[index]);
            let share = self.answer(&pushes, &mut changes) / expected;
            if tries > MAX_TRIES
                || factor >= MAX_FACTOR && share < 1.0
                || share.is_nan()
                || GOOD_ENOUGH.contains(&share)
            {
                return (pushes, changes);
            }
            *if share < 1.0 { &mut safe } else { &mut too_high } = factor;
            factor = match (factor / share.max(0.0)).min(MAX_FACTOR) {
                _ if tries == MAX_TRIES => safe,
                next if too_high == f64::INFINITY => next,
                _ => (safe * too_high.min(safe * MAX_GROWTH * MAX_GROWTH)).sqrt(),
            };
        }
    }

    /// Returns the impulses on the links, and their P·Δv.
    fn solve_with(&mut self, factor: f64) -> (Vec<BodyPush>, f64) {
        for &(index, _) in &self.links {
            self.bodies[index].inverse_mass /= factor;
            self.bodies[index].inverse_tensor /= factor;
        }
        solve_giving_way(self.points, self.bodies, self.mass * factor, solve_group);
        let mut work = 0.0;
        let pushes = Vec::from_iter(self.links.iter().map(|&(index, link)| {
            let on_link = |point: &ImpactPoint| {
                let [first, second] = point.row.bodies.map(|it| f64::from(it == index));
                (point.row.linear * point.impulse.along + point.impulse.across) * (second - first)
            };
            let (body, linear) =
                (&self.bodies[index], self.points.iter().map(on_link).sum::<DVec3>());
            let angular = body.angular_impulse;
            work +=
                linear.dot(linear * body.inverse_mass) + angular.dot(body.inverse_tensor * angular);
            (link, [linear, angular].map(|it| it * self.unit_mass))
        }));
        (pushes, work * self.unit_mass)
    }

    /// Returns the true P·Δv.
    fn answer(&mut self, pushes: &[BodyPush], changes: &mut Vec<BodyChange>) -> f64 {
        changes.clear();
        self.drives.iter_mut().for_each(|kind| kind.answer(pushes, changes));
        let work = |&(link, [linear, angular]): &BodyPush| {
            let (_, change) = changes.iter().find(|it| it.0 == link)?;
            Some(linear.dot(change.linear) + angular.dot(change.angular))
        };
        pushes.iter().filter_map(work).sum()
    }
}
