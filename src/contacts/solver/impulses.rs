//! The impulses at a manifold's points.

use super::{
    constraint::Constraint,
    lanes::{Lanes, Velocities},
};
use crate::math::simd::{real::Mask, vector::Vector};

/// A contact is a spring that swings by this many radians in a substep, damped at this ratio.
///
/// Its square must stay well under 2, the passes in a substep. Past that, a tall stack is stiffer at rest
/// than in motion, and sways more and more.
pub(super) const STIFFNESS: f64 = 1.25;
const DAMPING_RATIO: f64 = 10.0;
const DAMPING: f64 = 2.0 * DAMPING_RATIO + STIFFNESS;

/// The share of its impulse that a soft contact gives up.
const LEAK: f64 = 1.0 / (1.0 + STIFFNESS * DAMPING);

/// An overlap is pushed apart as if it were no deeper than this share of the size.
const MAX_DEPTH: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    /// Softly, and pushing overlaps apart.
    Push,
    /// Rigidly, which takes back the speed that pushing apart gave.
    Relax,
    /// Rigidly, to each point's rebound.
    Bounce,
}

impl<R: Lanes> Constraint<R> {
    /// Applies the impulses of the last substep again.
    #[inline(always)]
    pub fn warm_start(&self, [a, b]: &mut [Velocities<R>; 2]) {
        let (sum, mut twists) = (self.impulse(), [self.resistance; 2]);
        for point in &self.points {
            let impulse = self.normal * point.pressure + point.friction;
            twists[0] = twists[0] + point.levers[0].cross(impulse);
            twists[1] = twists[1] + point.levers[1].cross(impulse);
        }
        a.kick(-sum, -twists[0]);
        b.kick(sum, twists[1]);
    }

    /// One pass over the points. Returns the largest change of speed that it made, squared.
    #[inline(always)]
    pub fn solve(&mut self, [a, b]: &mut [Velocities<R>; 2], pass: Pass, per_h: f64) -> R {
        let (normal, zero, one) = (self.normal, self.size.splat(0.0), self.size.splat(1.0));
        let (mut change, count) = (zero, self.points.len());
        // Going back the other way evens out the tilt that taking corners in turn gives.
        for index in 0..count {
            let point =
                &mut self.points[if pass == Pass::Relax { count - 1 - index } else { index }];
            let (is_apart, mut kept) = (zero.less(point.gap), one);
            let mut least_speed = R::select(is_apart, point.gap * -per_h, zero);
            match pass {
                Pass::Push => {
                    let depth = (-point.gap).min(self.size * MAX_DEPTH);
                    let parting = depth * (STIFFNESS / DAMPING * per_h);
                    least_speed = R::select(is_apart, least_speed, parting);
                    kept = R::select(is_apart, one, one - LEAK);
                }
                Pass::Relax => {}
                Pass::Bounce => {
                    least_speed = R::select(zero.less(point.rebound), point.rebound, least_speed);
                }
            }
            let velocity = b.at(point.levers[1]) - a.at(point.levers[0]);
            let wanted = point.pressure + point.normal_mass * (least_speed - velocity.dot(normal));
            if !(zero.less(wanted) | zero.less(point.pressure + point.friction.abs_sum())).any() {
                continue;
            }
            let pressure = R::select(zero.less(wanted), wanted * kept, zero);
            let slip = velocity + point.coupling * (pressure - point.pressure);
            let sticking = point.friction - slip.reject_from(normal) * point.sliding_mass;
            let friction = shortened(sticking, self.friction * pressure);
            let impulse = normal * (pressure - point.pressure) + (friction - point.friction);
            (point.pressure, point.friction) = (pressure, friction);
            a.kick(-impulse, impulse.cross(point.levers[0]));
            b.kick(impulse, point.levers[1].cross(impulse));
            change = (impulse.dot(impulse) * point.coupling.dot(point.coupling)).max(change);
        }
        if zero.less(self.rolling + self.spinning).any() {
            change = self.resist(a, b).max(change);
        }
        change
    }

    /// Rolling and spinning resistance.
    #[inline(always)]
    fn resist(&mut self, a: &mut Velocities<R>, b: &mut Velocities<R>) -> R {
        let (n, zero) = (self.normal, self.size.splat(0.0));
        let mobility = a.inverse_tensor + b.inverse_tensor;
        let mut load = zero;
        for point in &self.points {
            let lever = Vector::select(self.smaller.is_zero(), point.levers[0], point.levers[1]);
            load = load + point.pressure * lever.dot(n).abs();
        }
        let (spin, about) = (b.angular - a.angular, n.dot(mobility.to_world(n)));
        let held = n * n.dot(self.resistance);
        let spinning = shortened(opposing(held, n * n.dot(spin), about), self.spinning * load);
        let roll = (spin + mobility.to_world(spinning - held)).reject_from(n);
        let rolling = opposing(self.resistance - held, roll, mobility.trace() - about);
        let resistance = spinning + shortened(rolling, self.rolling * load);

        let change = resistance - core::mem::replace(&mut self.resistance, resistance);
        a.kick(Vector::splat(zero), -change);
        b.kick(Vector::splat(zero), change);
        let speed = mobility.to_world(change) * self.size;
        speed.dot(speed)
    }

    /// Notes how fast each point that can bounce would hit, before the loads act for `h`.
    #[inline(always)]
    pub fn note_approach(&mut self, [a, b]: &[Velocities<R>; 2], pulls: [Vector<R>; 2], h: f64) {
        let (falling, zero) = ((pulls[0] - pulls[1]).dot(self.normal), self.size.splat(0.0));
        // A slower hit would be back before the solver had seen it leave.
        let slowest = pulls[0].dot(pulls[0]).max(pulls[1].dot(pulls[1])).sqrt() * (8.0 * h);
        for point in &mut self.points {
            let speed = (a.at(point.levers[0]) - b.at(point.levers[1])).dot(self.normal);
            let hit = (speed * speed + falling * point.gap.max(zero) * 2.0).max(zero).sqrt();
            point.closing = R::select(slowest.less(speed) & zero.less(self.restitution), hit, zero);
        }
    }

    #[inline(always)]
    pub fn has_hit(&self) -> bool {
        let (zero, mut has_hit) = (self.size.splat(0.0), false);
        for point in &self.points {
            has_hit |= (zero.less(point.closing) & zero.less(point.pressure)).any();
        }
        has_hit
    }

    /// Gives a rebound to every point that has hit, or all but, so that a flat landing stays flat.
    #[inline(always)]
    pub fn set_rebounds(&mut self, h: f64) {
        let zero = self.size.splat(0.0);
        for point in &mut self.points {
            let has_hit = zero.less(point.pressure) | point.gap.at_most(point.closing * (0.02 * h));
            point.rebound = R::select(has_hit, self.restitution * point.closing, zero);
        }
    }

    /// Counts `share` of what `bounced` added, and forgets the hit, which is no guide to the next substep.
    #[inline(always)]
    pub fn after_bounce(&mut self, bounced: &Self, share: f64) {
        let (zero, added) = (self.size.splat(0.0), bounced.impulse() - self.impulse());
        self.total = self.total + self.impulse() + added * zero.splat(share);
        for point in &mut self.points {
            let has_hit = zero.less(point.rebound);
            point.pressure = R::select(has_hit, zero, point.pressure);
            point.friction = Vector::select(has_hit, Vector::splat(zero), point.friction);
        }
    }

    #[inline(always)]
    pub fn tally(&mut self) {
        self.total = self.total + self.impulse();
    }

    #[inline(always)]
    pub fn pressure(&self) -> R {
        let mut sum = self.size.splat(0.0);
        for point in &self.points {
            sum = sum + point.pressure;
        }
        sum
    }

    #[inline(always)]
    fn impulse(&self) -> Vector<R> {
        let mut sum = self.normal * self.pressure();
        for point in &self.points {
            sum = sum + point.friction;
        }
        sum
    }
}

/// The angular impulse, in place of `held`, that would stop `spin`.
#[inline(always)]
fn opposing<R: Lanes>(held: Vector<R>, spin: Vector<R>, mobility: R) -> Vector<R> {
    let zero = mobility.splat(0.0);
    Vector::select(zero.less(mobility), held - spin * mobility.recip(), Vector::splat(zero))
}

/// `vector`, no longer than `limit`.
#[inline(always)]
fn shortened<R: Lanes>(vector: Vector<R>, limit: R) -> Vector<R> {
    let square = vector.dot(vector);
    let is_long = (limit * limit).less(square);
    if is_long.any() {
        Vector::select(is_long, vector * (limit / square.sqrt()), vector)
    } else {
        vector
    }
}
