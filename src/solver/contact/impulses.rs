//! The impulses of a manifold, given all the others as they stand.
//!
//! Each point takes the normal impulse λ that brings its separating speed up to a target. It is the sum λ that is kept from going
//! negative, so a later pass can take back what an earlier one overdid. A point that is still apart by s is *speculative*: its
//! target is −s/h, which lets it just arrive within the substep. The points are solved together, so a face that lands flat stays flat.

use super::{
    follow::Needs,
    group::{Constraint, Parts, effective_mass, is_set},
    points::Points,
};
use crate::{
    math::simd::{
        real::{Mask, Real},
        vector::Vector,
    },
    shape::tolerances::{ARRIVED, LINEAR_SLOP, MAX_POINTS},
    solver::{constraints::Pass, lanes::Spatial},
};

/// An impulse under this counts as none. It keeps its reciprocal finite.
const NEGLIGIBLE_IMPULSE: f32 = 1e-30;

/// The share of a point's first impulse that starts the next substep, if that is more than its manifold had. Most of it has
/// stopped a hit, which will not come again.
const FRESH_SHARE: f32 = 1.0 / 16.0;

/// What a point was found to be pushing too hard by comes off its warm start this many times over. Impulses that have built up to
/// stop a hit through a chain of bodies would otherwise act as a spring, and throw it back.
const UNLOADING: f32 = 4.0;

/// The share of the size that a pressed point may be aimed to bend by in a substep.
const MAX_HELD_BEND: f32 = 0.02;

/// The least and the most of its size that a body is [lifted](Constraint::lift) by. Deeper than that it has been put, and has not sunk.
const LEAST_LIFT: f32 = 2e-5;
const MAX_LIFT: f32 = 0.02;

/// A point may be hit in the next substep if it closes at this share of the speed of a hit, and would arrive in so many.
const HIT_SPEED_SHARE: f32 = 0.75;
const HIT_LOOKAHEAD: f32 = 1.5;

/// One pass of one substep.
#[derive(Clone, Copy)]
pub(crate) struct PassParams {
    pub pass: Pass,
    /// In seconds.
    pub substep: f32,
    /// The share of a substep that the impulses are for.
    pub share: f32,
    /// The multiple of its bend that a point is to move at.
    pub bend: f32,
}

/// Where a manifold is pressed, and how hard.
#[derive(Clone, Copy)]
pub(crate) struct Pressure<R> {
    pub impulse: R,
    pub center: [R; 2],
    /// The root mean square of its distance from that centre.
    pub radius: R,
}

/// What one point is to do in a pass.
#[derive(Clone, Copy)]
pub(crate) struct Goal<R: Real> {
    /// How much faster it has yet to separate.
    pub shortfall: R,
    /// Whether it is pressed in, so that it gives a little.
    pub is_soft: R::Mask,
    pub may_push: R::Mask,
}

impl<R: Real<Scalar = f32>> Constraint<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn pressure(&self, count: usize) -> Pressure<R> {
        let zero = self.law.size.splat(0.0);
        let (mut pressing, mut spread) = (Vector::splat(zero), zero);
        for point in 0..count {
            pressing = pressing + self.linear.pressing(point, self.impulses.normal[point]);
        }
        let per_impulse = effective_mass(pressing.x, zero.splat(NEGLIGIBLE_IMPULSE));
        let center = [pressing.y * per_impulse, pressing.z * per_impulse];
        for point in 0..count {
            let [p, q] = self.linear.arms[point];
            let [p, q] = [p - center[0], q - center[1]];
            spread = spread + self.impulses.normal[point] * (p * p + q * q);
        }
        Pressure { impulse: pressing.x, center, radius: (spread * per_impulse).sqrt() }
    }

    /// That of its friction, about the frame's origin.
    #[cfg_attr(inline_lanes, inline(always))]
    pub(super) fn sliding_impulse(&self) -> Vector<R> {
        let (Vector { x, y, z }, [p, q]) = (self.impulses.friction, self.impulses.center);
        Vector::new(x, y, z - (p * x + q * y))
    }

    /// All of its impulses in this substep.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn impulse(&self, count: usize) -> Spatial<R> {
        let mut parts = as_parts(self.impulses.resistance);
        for point in 0..count {
            parts.pressing =
                parts.pressing + self.linear.pressing(point, self.impulses.normal[point]);
        }
        parts.sliding = parts.sliding + self.sliding_impulse();
        self.linear.in_world(parts)
    }

    /// Takes note of how far the bodies have come since their poses.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn measure(&mut self, displacements @ [a, b]: &[Spatial<R>; 2]) {
        self.shift = b.linear - a.linear;
        self.pressed = self.relative_motion(displacements).pressing;
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn motion(&self, velocities: &[Spatial<R>; 2]) -> Parts<R> {
        let (own, driven) = (self.relative_motion(velocities), self.linear.driven);
        Parts { pressing: own.pressing + driven.pressing, sliding: own.sliding + driven.sliding }
    }

    /// How far the second body is to be moved out of a rigid manifold whose first cannot be pushed, if any lane's is. A bias would
    /// do work against the load, which is huge as a flat body rocks through its lowest.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn lift(&mut self, count: usize) -> Option<Vector<R>> {
        let (law, zero) = (&self.law, self.law.size.splat(0.0));
        let may_lift = law.compliance.is_zero() & law.inverse_masses[0].element_sum().is_zero();
        if !may_lift.any() {
            return None;
        }
        let mut depth = zero;
        for point in 0..count {
            depth = depth.max(-self.separation(point));
        }
        let (normal, inverse_mass) = (self.linear.frame.x, law.inverse_masses[1]);
        let along = normal.mul_elements(inverse_mass);
        let response = along.dot(normal);
        let is_lifted = may_lift
            & (law.size * LEAST_LIFT).less(depth)
            & depth.less(law.size * MAX_LIFT)
            & inverse_mass.element_sum().less(response * 4.0);
        let depth = R::select(is_lifted, depth, zero);
        self.pressed.x = self.pressed.x + depth;
        let lift = along * R::select(is_lifted, depth / response, zero);
        self.shift = self.shift + lift;
        is_lifted.any().then_some(lift)
    }

    /// The part of its bend that a pressed point is aimed by, in substeps of `h`. Aiming for more would change the spins that the
    /// bend comes of, and could add energy. The rest is left to the impacts.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn held_bend(&self, point: usize, h: f32) -> R {
        let most = self.law.size * (MAX_HELD_BEND / h);
        self.linear.bends[point].min(most).max(-most)
    }

    /// The rest of it, or all of it if the point is idle.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn free_bend(&self, point: usize, h: f32) -> R {
        let bend = self.linear.bends[point];
        R::select(self.impulses.normal[point].is_zero(), bend, bend - self.held_bend(point, h))
    }

    /// An idle point does not act before it touches. One that is closing fast is left to the impacts, unless it is about to hit
    /// dead, which the biased pass can do as well.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn goal(&self, point: usize, pressing: Vector<R>, params: PassParams) -> Goal<R> {
        let (law, zero) = (&self.law, self.law.size.splat(0.0));
        let (separation, speed) = (self.separation(point), self.linear.at_point(point, pressing));
        let (is_apart, is_hit) = (zero.less(separation), speed.less(-law.hit_speed.max(zero)));
        let (bias_share, is_soft, is_waiting) = match params.pass {
            Pass::Biased => {
                let is_sunk = separation.less(law.size * -LINEAR_SLOP as f32);
                (1.0, !is_apart, is_hit & is_set(law.is_bouncy) & !is_sunk)
            }
            Pass::Relax => {
                // A point that is closing only as its bend has made it has been touching all along.
                let bend = self.held_bend(point, params.substep).min(zero);
                let is_hit = is_hit & (speed - bend * 2.0).less(-law.hit_speed.max(zero));
                (0.0, is_set(zero), is_hit | (law.size * ARRIVED as f32).less(separation))
            }
        };
        let is_idle = self.impulses.normal[point].is_zero();
        let bias = (-separation * law.bias_rate).min(law.max_bias) * bias_share;
        let (own, bend) = (
            R::select(is_apart, -separation, bias) * params.substep.recip(),
            self.held_bend(point, params.substep) * params.bend,
        );
        // A point that only now arrives is given no speed, which would be energy.
        let target = R::select(is_idle, (own + bend).min(own.max(zero)), own + bend);
        let may_push = is_set(self.linear.masses[point]) & !(is_idle & is_waiting);
        Goal { shortfall: target - speed, is_soft, may_push }
    }

    /// Whether any lane has an impulse.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn has_impulses(&self, count: usize) -> bool {
        let mut sum = self.impulses.friction.abs_sum() + self.impulses.resistance.abs_sum();
        for point in 0..count {
            sum = sum + self.impulses.normal[point];
        }
        (!sum.is_zero()).any()
    }

    /// Whether a pass may change anything, with this `pressing` motion.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn has_work(&self, pressing: Vector<R>, params: PassParams, count: usize) -> bool {
        if self.has_impulses(count) {
            return true;
        }
        let mut is_short = is_set(self.law.size.splat(0.0));
        for point in 0..count {
            let goal = self.goal(point, pressing, params);
            is_short = is_short | goal.may_push & is_set(goal.shortfall);
        }
        is_short.any()
    }

    /// One pass. It keeps `motion` up to date, and returns the change of its impulses.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn solve(&mut self, motion: &mut Parts<R>, params: PassParams, needs: Needs) -> Parts<R> {
        let (zero, count) = (self.law.size.splat(0.0), needs.points.min(MAX_POINTS));
        let mut total = Parts { pressing: Vector::splat(zero), sliding: Vector::splat(zero) };
        // Friction would work against the speed that the bias gives, and a tall pile would sway.
        let least_turns = if params.pass == Pass::Biased { 1.0 } else { 0.0 };
        let has_friction = zero.splat(least_turns).less(self.law.turns);
        for turn in 0..needs.turns {
            let is_due = zero.splat(turn as f32).less(self.law.turns);
            let pressing = self.solve_points(motion.pressing, is_due, params, count);
            self.press(motion, pressing);
            total.pressing = total.pressing + pressing;
            if !(is_due & has_friction).any() {
                continue;
            }
            let pressure = self.pressure(count);
            if needs.resistance {
                let change = self.solve_resistance(motion, is_due & has_friction, pressure.impulse);
                self.press(motion, change.pressing);
                self.slide(motion, change.sliding);
                total.pressing = total.pressing + change.pressing;
                total.sliding = total.sliding + change.sliding;
            }
            let sliding = self.solve_friction(
                motion.sliding,
                is_due & has_friction,
                pressure,
                params,
                needs.tires,
            );
            self.slide(motion, sliding);
            total.sliding = total.sliding + sliding;
        }
        self.impulses.standing = self.impulses.standing + self.impulses.friction.abs_sum();
        for point in 0..count {
            self.impulses.standing = self.impulses.standing + self.impulses.normal[point];
        }
        total
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn press(&self, motion: &mut Parts<R>, impulse: Vector<R>) {
        motion.pressing = motion.pressing + self.linear.pressing_response.times(impulse);
        motion.sliding = motion.sliding + self.linear.cross_response.to_world(impulse);
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn slide(&self, motion: &mut Parts<R>, impulse: Vector<R>) {
        motion.pressing = motion.pressing + self.linear.cross_response.to_local(impulse);
        motion.sliding = motion.sliding + self.linear.sliding_response.times(impulse);
    }

    /// Returns the change of the pressing impulse.
    #[cfg_attr(inline_lanes, inline(always))]
    fn solve_points(
        &mut self,
        pressing: Vector<R>,
        is_due: R::Mask,
        params: PassParams,
        count: usize,
    ) -> Vector<R> {
        let (zero, old) = (self.law.size.splat(0.0), self.impulses.normal);
        let compliance = self.law.compliance * params.share.recip();
        let mut points = Points {
            impulses: old,
            shortfalls: [zero; _],
            compliances: [zero; _],
            is_open: [is_set(zero); _],
            couplings: &self.linear.couplings,
            count,
        };
        for point in 0..count {
            let goal = self.goal(point, pressing, params);
            points.shortfalls[point] = goal.shortfall;
            points.compliances[point] = R::select(goal.is_soft, compliance, zero);
            points.is_open[point] = goal.may_push & is_due;
        }
        if count > 1 {
            points.step_together(zero.splat(f32::MAX).at_most(self.law.max_push));
        }
        for _ in 0..count.min(2) {
            points.step_in_turn(&self.linear.masses, self.law.max_push * params.share);
        }
        let mut change = Vector::splat(zero);
        for point in 0..count {
            change = change + self.linear.pressing(point, points.impulses[point] - old[point]);
        }
        self.impulses.normal = points.impulses;
        change
    }

    /// Limits what the points that start a substep idle may start the next with.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn begin_substep(&mut self, count: usize) {
        let (impulses, mut load) = (&mut self.impulses, self.law.size.splat(0.0));
        for point in 0..count {
            load = load + impulses.normal[point];
        }
        for point in 0..count {
            let is_idle = impulses.normal[point].is_zero();
            impulses.limits[point] = R::select(is_idle, load, load.splat(f32::MAX));
        }
    }

    /// How fast a `point` was parting with the `pressing` motion that it had before it was solved, beyond what a resting one does.
    #[cfg_attr(inline_lanes, inline(always))]
    fn rebound(&self, point: usize, pressing: Vector<R>) -> R {
        let speed = self.linear.at_point(point, pressing) - self.linear.bends[point].abs() * 2.0;
        (speed - self.law.tremor).max(speed.splat(0.0))
    }

    /// Adds its impulses to the total, and makes them those that the next kick, which is `growth` times as long, starts with.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn end_substep(&mut self, growth: f32, pressing: Vector<R>, count: usize) {
        let zero = self.law.size.splat(0.0);
        let mut excesses = [zero; MAX_POINTS];
        for point in 0..count {
            excesses[point] = self.rebound(point, pressing) * self.linear.masses[point] * UNLOADING;
        }
        let impulses = &mut self.impulses;
        let (mut before, mut after) = (zero, zero);
        for point in 0..count {
            let impulse = impulses.normal[point];
            before = before + impulse;
            impulses.normal[point] = impulse
                .min(impulses.limits[point].max(impulse * FRESH_SHARE))
                .min((impulse - excesses[point]).max(zero))
                * growth;
            impulses.limits[point] = zero.splat(f32::MAX);
            after = after + impulses.normal[point];
        }
        let impulse = Vector::new(before, impulses.friction.x, impulses.friction.y);
        impulses.total = impulses.total + self.linear.frame.to_world(impulse);
        let share = after * effective_mass(before, zero.splat(NEGLIGIBLE_IMPULSE));
        (impulses.friction, impulses.resistance) =
            (impulses.friction * share, impulses.resistance * share);
    }

    /// Whether any point may take an impact in the next substep of `h`, with either of two pressing motions.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn may_hit(&self, [one, other]: [Vector<R>; 2], h: f32, count: usize) -> R::Mask {
        let (least, zero) = (self.law.hit_speed * HIT_SPEED_SHARE, self.law.size.splat(0.0));
        let mut may_hit = is_set(zero);
        for point in 0..count {
            let speed = self.linear.at_point(point, one).min(self.linear.at_point(point, other));
            let closing = -speed - self.free_bend(point, h).min(zero) * 2.0;
            let reach =
                closing.max(zero) * (h * HIT_LOOKAHEAD) + self.law.size * LINEAR_SLOP as f32;
            may_hit = may_hit
                | least.less(closing)
                    & self.separation(point).less(reach)
                    & is_set(self.linear.masses[point]);
        }
        may_hit
    }
}

impl Constraint<f32> {
    /// Lets the impulses stand of the points that an impact has given this `pressing` motion away from each other. They held until
    /// then, so no pass may take them back.
    pub fn lift_off(&mut self, pressing: Vector<f32>) {
        let load: f32 = self.impulses.normal.iter().sum();
        for point in 0..MAX_POINTS {
            if self.impulses.normal[point] > 0.0 && self.rebound(point, pressing) > 0.0 {
                self.impulses.normal[point] = 0.0;
            }
        }
        let (left, impulses) = (self.impulses.normal.iter().sum::<f32>(), &mut self.impulses);
        if left < load {
            let friction = impulses.friction * (1.0 - left / load);
            let impulse = Vector::new(load - left, friction.x, friction.y);
            impulses.total = impulses.total + self.linear.frame.to_world(impulse);
            impulses.standing += load - left;
            impulses.friction = impulses.friction - friction;
            impulses.resistance = impulses.resistance * (left / load);
        }
    }
}

/// An angular impulse about n, t and u.
#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn as_parts<R: Real>(Vector { x, y, z }: Vector<R>) -> Parts<R> {
    let zero = x.constant(0.0);
    Parts { pressing: Vector::new(zero, y, z), sliding: Vector::new(zero, zero, x) }
}
