//! The impulses at a manifold's points, by projected Gauss–Seidel.
//!
//! Each point in turn takes the normal impulse that brings its separating speed v up to a target, given
//! all the others as they stand:
//!
//! ```text
//! λ ← max(0, λ + normal_mass·(target − v))
//! ```
//!
//! It is the sum λ that is kept from going negative, so a later iteration can take back what an earlier one
//! overdid. A point that is still apart by s is *speculative*: its target is −s/h, which lets it just
//! arrive within the substep. Friction then takes the impulse that would stop the slip, cut to μ·λ.

use super::constraint::ContactConstraint;
use crate::{
    dynamics::solver::{
        constraints::Pass,
        lanes::{Lanes, VelocityLanes},
        softness::Softness,
    },
    math::simd::{real::Mask, vector::Vector},
};

/// An overlap is pushed apart as if it were no deeper than this share of the size, which caps the speed.
const MAX_BIAS_DEPTH: f64 = 0.1;

/// A hit that is slower than this many substeps of free fall does not bounce. It would be back before the
/// solver had seen it leave.
const MIN_BOUNCE_SPEED_IN_SUBSTEPS_OF_FALL: f64 = 8.0;

/// A point that would hit within this share of a substep bounces with those that have, so that a flat
/// landing stays flat.
const SIMULTANEOUS: f64 = 0.02;

impl<R: Lanes> ContactConstraint<R> {
    /// Applies the impulses of the last substep again.
    #[inline(always)]
    pub fn warm_start(&self, [a, b]: &mut [VelocityLanes<R>; 2]) {
        let (sum, mut angular) = (self.impulse(), [self.resistance_impulse; 2]);
        for point in &self.points {
            let impulse = self.normal * point.normal_impulse + point.tangent_impulse;
            angular[0] = angular[0] + point.anchors[0].cross(impulse);
            angular[1] = angular[1] + point.anchors[1].cross(impulse);
        }
        a.apply_impulse(-sum, -angular[0]);
        b.apply_impulse(sum, angular[1]);
    }

    /// One iteration over the points. Returns the largest change of speed that it made, squared.
    #[inline(always)]
    pub fn solve(&mut self, [a, b]: &mut [VelocityLanes<R>; 2], pass: Pass, per_h: f64) -> R {
        let (normal, zero, one) = (self.normal, self.size.splat(0.0), self.size.splat(1.0));
        let (mut change, count) = (zero, self.points.len());
        for index in 0..count {
            // Relaxing in the other order evens out the tilt that taking corners in turn gives.
            let point =
                &mut self.points[if pass == Pass::Relax { count - 1 - index } else { index }];
            let (is_apart, mut mass_scale) = (zero.less(point.separation), one);
            let mut target = R::select(is_apart, point.separation * -per_h, zero);
            match pass {
                Pass::Biased => {
                    let depth = (-point.separation).min(self.size * MAX_BIAS_DEPTH);
                    target =
                        R::select(is_apart, target, depth * (Softness::CONTACT.bias_rate * per_h));
                    mass_scale = R::select(is_apart, one, one.splat(Softness::CONTACT.mass_scale));
                }
                Pass::Relax => {}
                Pass::Restitution => {
                    target = R::select(zero.less(point.rebound_speed), point.rebound_speed, target);
                }
            }
            let velocity = b.at(point.anchors[1]) - a.at(point.anchors[0]);
            let rigid_impulse =
                point.normal_impulse + point.normal_mass * (target - velocity.dot(normal));
            let was_pushing = zero.less(point.normal_impulse + point.tangent_impulse.abs_sum());
            if !(zero.less(rigid_impulse) | was_pushing).any() {
                continue;
            }
            let normal_impulse =
                R::select(zero.less(rigid_impulse), rigid_impulse * mass_scale, zero);
            let normal_change = normal_impulse - point.normal_impulse;

            let slip = (velocity + point.normal_response * normal_change).reject_from(normal);
            let sticking = point.tangent_impulse - slip * point.tangent_mass;
            let tangent_impulse = clamp_length(sticking, self.friction * normal_impulse);

            let impulse = normal * normal_change + (tangent_impulse - point.tangent_impulse);
            (point.normal_impulse, point.tangent_impulse) = (normal_impulse, tangent_impulse);
            a.apply_impulse(-impulse, impulse.cross(point.anchors[0]));
            b.apply_impulse(impulse, point.anchors[1].cross(impulse));
            change = (impulse.dot(impulse) * point.normal_response.dot(point.normal_response))
                .max(change);
        }
        if zero.less(self.rolling_resistance + self.spinning_resistance).any() {
            change = self.solve_resistance(a, b).max(change);
        }
        change
    }

    /// Rolling and spinning resistance: friction on the relative spin, across the normal and about it. Each
    /// is limited to its coefficient times Σ λ·r, where r is the smaller body's height above the point.
    #[inline(always)]
    fn solve_resistance(&mut self, a: &mut VelocityLanes<R>, b: &mut VelocityLanes<R>) -> R {
        let (n, zero) = (self.normal, self.size.splat(0.0));
        let inverse_inertia = a.inverse_tensor + b.inverse_tensor;
        let mut load = zero;
        for point in &self.points {
            let anchor =
                Vector::select(self.smaller_side.is_zero(), point.anchors[0], point.anchors[1]);
            load = load + point.normal_impulse * anchor.dot(n).abs();
        }
        let spin = b.angular - a.angular;
        let about_normal = n.dot(inverse_inertia.to_world(n));
        let old_spinning = n * n.dot(self.resistance_impulse);
        let spinning = stopping_impulse(old_spinning, n * n.dot(spin), about_normal);
        let spinning = clamp_length(spinning, self.spinning_resistance * load);

        let roll = (spin + inverse_inertia.to_world(spinning - old_spinning)).reject_from(n);
        let across_normal = inverse_inertia.trace() - about_normal;
        let rolling = stopping_impulse(self.resistance_impulse - old_spinning, roll, across_normal);
        let impulse = spinning + clamp_length(rolling, self.rolling_resistance * load);

        let change = impulse - core::mem::replace(&mut self.resistance_impulse, impulse);
        a.apply_impulse(Vector::splat(zero), -change);
        b.apply_impulse(Vector::splat(zero), change);
        let speed = inverse_inertia.to_world(change) * self.size;
        speed.dot(speed)
    }

    /// Records how fast each point that can bounce would hit: √(v² + 2·g·s), for a speed v, a relative
    /// acceleration g and a separation s at the start of a substep of `h`.
    #[inline(always)]
    pub fn record_approach_speeds(
        &mut self,
        [a, b]: &[VelocityLanes<R>; 2],
        [first, second]: [Vector<R>; 2],
        h: f64,
    ) {
        let (acceleration, zero) = ((first - second).dot(self.normal), self.size.splat(0.0));
        let slowest = first.dot(first).max(second.dot(second)).sqrt()
            * (MIN_BOUNCE_SPEED_IN_SUBSTEPS_OF_FALL * h);
        for point in &mut self.points {
            let speed = (a.at(point.anchors[0]) - b.at(point.anchors[1])).dot(self.normal);
            let at_hit =
                (speed * speed + acceleration * point.separation.max(zero) * 2.0).max(zero).sqrt();
            point.approach_speed =
                R::select(slowest.less(speed) & zero.less(self.restitution), at_hit, zero);
        }
    }

    /// Whether a point that can bounce has been stopped in this substep.
    #[inline(always)]
    pub fn has_hit(&self) -> bool {
        let (zero, mut has_hit) = (self.size.splat(0.0), false);
        for point in &self.points {
            has_hit |= (zero.less(point.approach_speed) & zero.less(point.normal_impulse)).any();
        }
        has_hit
    }

    /// Newton's rule: each point that has hit leaves at the restitution times the speed that it came at.
    #[inline(always)]
    pub fn set_rebound_speeds(&mut self, h: f64) {
        let zero = self.size.splat(0.0);
        for point in &mut self.points {
            let has_hit = zero.less(point.normal_impulse)
                | point.separation.at_most(point.approach_speed * (SIMULTANEOUS * h));
            point.rebound_speed = R::select(has_hit, self.restitution * point.approach_speed, zero);
        }
    }

    /// Adds this substep's impulse to the total.
    #[inline(always)]
    pub fn accumulate_impulse(&mut self) {
        self.total_impulse = self.total_impulse + self.impulse();
    }

    /// Adds the share `restitution_fraction` of what the restitution pass did to `bounced`, which is a copy of this. A point
    /// that has bounced starts the next substep from nothing, since a hit is no guide to what follows it.
    #[inline(always)]
    pub fn accumulate_bounce(&mut self, bounced: &Self, restitution_fraction: f64) {
        let (zero, added) = (self.size.splat(0.0), bounced.impulse() - self.impulse());
        self.total_impulse =
            self.total_impulse + self.impulse() + added * zero.splat(restitution_fraction);
        for point in &mut self.points {
            let has_hit = zero.less(point.rebound_speed);
            point.normal_impulse = R::select(has_hit, zero, point.normal_impulse);
            point.tangent_impulse =
                Vector::select(has_hit, Vector::splat(zero), point.tangent_impulse);
        }
    }

    /// The sum over the points.
    #[inline(always)]
    pub fn normal_impulse(&self) -> R {
        let mut sum = self.size.splat(0.0);
        for point in &self.points {
            sum = sum + point.normal_impulse;
        }
        sum
    }

    /// The sum over the points, friction included.
    #[inline(always)]
    fn impulse(&self) -> Vector<R> {
        let mut sum = self.normal * self.normal_impulse();
        for point in &self.points {
            sum = sum + point.tangent_impulse;
        }
        sum
    }
}

/// The angular impulse, in place of `old`, that would stop `spin`.
#[inline(always)]
fn stopping_impulse<R: Lanes>(old: Vector<R>, spin: Vector<R>, inverse_moment: R) -> Vector<R> {
    let zero = inverse_moment.splat(0.0);
    Vector::select(
        zero.less(inverse_moment),
        old - spin * inverse_moment.recip(),
        Vector::splat(zero),
    )
}

/// `vector`, no longer than `limit`.
#[inline(always)]
fn clamp_length<R: Lanes>(vector: Vector<R>, limit: R) -> Vector<R> {
    let square = vector.dot(vector);
    let is_long = (limit * limit).less(square);
    if is_long.any() {
        Vector::select(is_long, vector * (limit / square.sqrt()), vector)
    } else {
        vector
    }
}
