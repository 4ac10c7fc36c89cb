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
    collision::tolerances::{ARRIVED, LINEAR_SLOP},
    dynamics::solver::{
        constraints::Pass,
        lanes::{Lanes, VelocityLanes},
        softness::Softness,
    },
    math::simd::{real::Mask, vector::Vector},
};

/// An overlap is pushed apart as if it were no deeper than this share of the size, which caps the speed.
const MAX_BIAS_DEPTH: f64 = 0.1;

impl<R: Lanes> ContactConstraint<R> {
    /// Applies the impulses of the last substep again.
    #[inline(always)]
    pub fn warm_start(&mut self, [a, b]: &mut [VelocityLanes<R>; 2]) {
        let (sum, mut angular) = (self.impulse(), [self.resistance_impulse; 2]);
        for point in &self.points {
            let impulse = self.normal * point.normal_impulse + point.tangent_impulse;
            angular[0] = angular[0] + point.anchors[0].cross(impulse);
            angular[1] = angular[1] + point.anchors[1].cross(impulse);
        }
        a.apply_impulse(-sum, -angular[0]);
        b.apply_impulse(sum, angular[1]);
        self.total_impulse = self.total_impulse + sum;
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
            let velocity = b.at(point.anchors[1]) - a.at(point.anchors[0]);
            let (speed, is_idle) = (velocity.dot(normal), point.normal_impulse.is_zero());
            // Where there are impacts, an idle point that is closing fast is left to hit during the drift, and one that is apart is
            // left until the next substep, so that neither acts before it touches.
            let is_waiting = if pass == Pass::Biased {
                let depth = (-point.separation).min(self.size * MAX_BIAS_DEPTH);
                target = R::select(is_apart, target, depth * (Softness::CONTACT.bias_rate * per_h));
                mass_scale = R::select(is_apart, one, one.splat(Softness::CONTACT.mass_scale));
                is_idle & speed.less(-self.hit_speed) & depth.less(self.size * LINEAR_SLOP)
            } else {
                let has_impacts = self.hit_speed.less(zero.splat(f64::INFINITY));
                is_idle & has_impacts & (self.size * ARRIVED).less(point.separation)
            };
            let rigid_impulse = point.normal_impulse + point.normal_mass * (target - speed);
            let rigid_impulse = R::select(is_waiting, zero, rigid_impulse);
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
            self.total_impulse = self.total_impulse + impulse;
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
