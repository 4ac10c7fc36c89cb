//! The impulses at a manifold's points.

use super::{
    contact_constraint::ContactConstraint,
    lanes::{Lanes, VelocityLanes},
};
use crate::math::simd::{real::Mask, vector::Vector};

/// A contact is a spring that swings by this many radians in a substep, damped at this ratio.
///
/// Its square must stay well under 2, the passes in a substep. Past that, a tall stack is stiffer at rest
/// than in motion, and sways more and more.
pub(crate) const STIFFNESS: f64 = 1.25;
const DAMPING_RATIO: f64 = 10.0;
const DAMPING: f64 = 2.0 * DAMPING_RATIO + STIFFNESS;

/// The share of its impulse that a soft contact gives up.
const LEAK: f64 = 1.0 / (1.0 + STIFFNESS * DAMPING);

/// An overlap is pushed apart as if it were no deeper than this share of the size.
const MAX_DEPTH: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    /// Softly, and pushing overlaps apart.
    Push,
    /// Rigidly, which takes back the speed that pushing apart gave.
    Relax,
    /// Rigidly, to each point's rebound.
    Bounce,
}

impl<R: Lanes> ContactConstraint<R> {
    /// Applies the impulses of the last substep again.
    #[inline(always)]
    pub fn warm_start(&self, [a, b]: &mut [VelocityLanes<R>; 2]) {
        let (sum, mut angular_impulses) = (self.impulse(), [self.resistance; 2]);
        for point in &self.points {
            let impulse = self.normal * point.normal_impulse + point.friction;
            angular_impulses[0] = angular_impulses[0] + point.anchors[0].cross(impulse);
            angular_impulses[1] = angular_impulses[1] + point.anchors[1].cross(impulse);
        }
        a.apply_impulse(-sum, -angular_impulses[0]);
        b.apply_impulse(sum, angular_impulses[1]);
    }

    /// One pass over the points. Returns the largest change of speed that it made, squared.
    #[inline(always)]
    pub fn solve(&mut self, [a, b]: &mut [VelocityLanes<R>; 2], pass: Pass, per_h: f64) -> R {
        let (normal, zero, one) = (self.normal, self.size.splat(0.0), self.size.splat(1.0));
        let (mut change, count) = (zero, self.points.len());
        // Going back the other way evens out the tilt that taking corners in turn gives.
        for index in 0..count {
            let point =
                &mut self.points[if pass == Pass::Relax { count - 1 - index } else { index }];
            let (is_apart, mut kept) = (zero.less(point.separation), one);
            let mut least_speed = R::select(is_apart, point.separation * -per_h, zero);
            match pass {
                Pass::Push => {
                    let depth = (-point.separation).min(self.size * MAX_DEPTH);
                    let parting = depth * (STIFFNESS / DAMPING * per_h);
                    least_speed = R::select(is_apart, least_speed, parting);
                    kept = R::select(is_apart, one, one - LEAK);
                }
                Pass::Relax => {}
                Pass::Bounce => {
                    least_speed =
                        R::select(zero.less(point.rebound_speed), point.rebound_speed, least_speed);
                }
            }
            let velocity = b.at(point.anchors[1]) - a.at(point.anchors[0]);
            let wanted =
                point.normal_impulse + point.normal_mass * (least_speed - velocity.dot(normal));
            if !(zero.less(wanted) | zero.less(point.normal_impulse + point.friction.abs_sum()))
                .any()
            {
                continue;
            }
            let normal_impulse = R::select(zero.less(wanted), wanted * kept, zero);
            let slip = velocity + point.coupling * (normal_impulse - point.normal_impulse);
            let sticking = point.friction - slip.reject_from(normal) * point.tangent_mass;
            let friction = clamp_length(sticking, self.friction * normal_impulse);
            let impulse =
                normal * (normal_impulse - point.normal_impulse) + (friction - point.friction);
            (point.normal_impulse, point.friction) = (normal_impulse, friction);
            a.apply_impulse(-impulse, impulse.cross(point.anchors[0]));
            b.apply_impulse(impulse, point.anchors[1].cross(impulse));
            change = (impulse.dot(impulse) * point.coupling.dot(point.coupling)).max(change);
        }
        if zero.less(self.rolling + self.spinning).any() {
            change = self.resist(a, b).max(change);
        }
        change
    }

    /// Rolling and spinning resistance.
    #[inline(always)]
    fn resist(&mut self, a: &mut VelocityLanes<R>, b: &mut VelocityLanes<R>) -> R {
        let (n, zero) = (self.normal, self.size.splat(0.0));
        let inverse_mass_term = a.inverse_tensor + b.inverse_tensor;
        let mut load = zero;
        for point in &self.points {
            let anchor = Vector::select(self.smaller.is_zero(), point.anchors[0], point.anchors[1]);
            load = load + point.normal_impulse * anchor.dot(n).abs();
        }
        let (spin, about) = (b.angular - a.angular, n.dot(inverse_mass_term.to_world(n)));
        let held = n * n.dot(self.resistance);
        let spinning = clamp_length(opposing(held, n * n.dot(spin), about), self.spinning * load);
        let roll = (spin + inverse_mass_term.to_world(spinning - held)).reject_from(n);
        let rolling = opposing(self.resistance - held, roll, inverse_mass_term.trace() - about);
        let resistance = spinning + clamp_length(rolling, self.rolling * load);

        let change = resistance - core::mem::replace(&mut self.resistance, resistance);
        a.apply_impulse(Vector::splat(zero), -change);
        b.apply_impulse(Vector::splat(zero), change);
        let speed = inverse_mass_term.to_world(change) * self.size;
        speed.dot(speed)
    }

    /// Notes how fast each point that can bounce would hit, before the loads act for `h`.
    #[inline(always)]
    pub fn record_approach_speeds(
        &mut self,
        [a, b]: &[VelocityLanes<R>; 2],
        accelerations: [Vector<R>; 2],
        h: f64,
    ) {
        let (falling, zero) =
            ((accelerations[0] - accelerations[1]).dot(self.normal), self.size.splat(0.0));
        // A slower hit would be back before the solver had seen it leave.
        let slowest = accelerations[0]
            .dot(accelerations[0])
            .max(accelerations[1].dot(accelerations[1]))
            .sqrt()
            * (8.0 * h);
        for point in &mut self.points {
            let speed = (a.at(point.anchors[0]) - b.at(point.anchors[1])).dot(self.normal);
            let hit = (speed * speed + falling * point.separation.max(zero) * 2.0).max(zero).sqrt();
            point.approach_speed =
                R::select(slowest.less(speed) & zero.less(self.restitution), hit, zero);
        }
    }

    #[inline(always)]
    pub fn has_hit(&self) -> bool {
        let (zero, mut has_hit) = (self.size.splat(0.0), false);
        for point in &self.points {
            has_hit |= (zero.less(point.approach_speed) & zero.less(point.normal_impulse)).any();
        }
        has_hit
    }

    /// Gives a rebound to every point that has hit, or all but, so that a flat landing stays flat.
    #[inline(always)]
    pub fn set_rebound_speeds(&mut self, h: f64) {
        let zero = self.size.splat(0.0);
        for point in &mut self.points {
            let has_hit = zero.less(point.normal_impulse)
                | point.separation.at_most(point.approach_speed * (0.02 * h));
            point.rebound_speed = R::select(has_hit, self.restitution * point.approach_speed, zero);
        }
    }

    /// Counts `share` of what `bounced` added, and forgets the hit, which is no guide to the next substep.
    #[inline(always)]
    pub fn after_bounce(&mut self, bounced: &Self, share: f64) {
        let (zero, added) = (self.size.splat(0.0), bounced.impulse() - self.impulse());
        self.total_impulse = self.total_impulse + self.impulse() + added * zero.splat(share);
        for point in &mut self.points {
            let has_hit = zero.less(point.rebound_speed);
            point.normal_impulse = R::select(has_hit, zero, point.normal_impulse);
            point.friction = Vector::select(has_hit, Vector::splat(zero), point.friction);
        }
    }

    #[inline(always)]
    pub fn accumulate_impulse(&mut self) {
        self.total_impulse = self.total_impulse + self.impulse();
    }

    #[inline(always)]
    pub fn normal_impulse(&self) -> R {
        let mut sum = self.size.splat(0.0);
        for point in &self.points {
            sum = sum + point.normal_impulse;
        }
        sum
    }

    #[inline(always)]
    fn impulse(&self) -> Vector<R> {
        let mut sum = self.normal * self.normal_impulse();
        for point in &self.points {
            sum = sum + point.friction;
        }
        sum
    }
}

/// The angular impulse, in place of `held`, that would stop `spin`.
#[inline(always)]
fn opposing<R: Lanes>(held: Vector<R>, spin: Vector<R>, inverse_mass_term: R) -> Vector<R> {
    let zero = inverse_mass_term.splat(0.0);
    Vector::select(
        zero.less(inverse_mass_term),
        held - spin * inverse_mass_term.recip(),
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
