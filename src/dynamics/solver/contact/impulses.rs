//! The impulses of a manifold, given all the others as they stand.
//!
//! Each point takes the normal impulse λ that brings its separating speed up to a target. It is the sum λ that is kept from going
//! negative, so a later pass can take back what an earlier one overdid. A point that is still apart by s is *speculative*: its
//! target is −s/h, which lets it just arrive within the substep. The points are solved together, so a face that lands flat stays flat.
//!
//! Friction acts at the centre of pressure, with a twist. The two share one limit, an ellipsoid (Howe and Cutkosky, 1996), so what
//! spins slides easily.

use super::{
    follow::Needs,
    group::{Constraint, Parts, effective_mass, is_set},
    points::Points,
};
use crate::{
    dynamics::solver::{constraints::Pass, lanes::Spatial, softness::Softness},
    math::simd::{
        real::{Mask, Real},
        vector::Vector,
    },
    shape::tolerances::{ARRIVED, LINEAR_SLOP, MAX_POINTS},
};

/// An impulse under this counts as none. It keeps its reciprocal finite.
const NEGLIGIBLE_IMPULSE: f32 = 1e-30;

/// A turn whose response is under this share of that about all three axes is locked, and the rest is rounding.
const LEAST_TURNING: f32 = 1e-6;

/// Pressure that is within this share of the size of its centre is at a point.
const LEAST_RADIUS: f32 = 1e-4;

/// The share of a point's first impulse that starts the next substep, if that is more than its manifold had. Most of it has
/// stopped a hit, which will not come again.
const FRESH_SHARE: f32 = 1.0 / 16.0;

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
    fn sliding_impulse(&self) -> Vector<R> {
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

    /// An idle point does not act before it touches. One that is closing fast is left to the impacts, unless it is about to hit
    /// dead, which the biased pass can do as well.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn goal(&self, point: usize, pressing: Vector<R>, params: PassParams) -> Goal<R> {
        let (law, zero) = (&self.law, self.law.size.splat(0.0));
        let (separation, speed) = (self.separation(point), self.linear.at_point(point, pressing));
        let (is_apart, is_hit) = (zero.less(separation), speed.less(-law.hit_speed.max(zero)));
        let (bias_rate, is_soft, is_waiting) = match params.pass {
            Pass::Biased => {
                let is_sunk = separation.less(law.size * -LINEAR_SLOP as f32);
                (Softness::BIAS_RATE as f32, !is_apart, is_hit & is_set(law.is_bouncy) & !is_sunk)
            }
            Pass::Relax => {
                (0.0, is_set(zero), is_hit | (law.size * ARRIVED as f32).less(separation))
            }
        };
        let depth = (-separation).min(law.size * Softness::MAX_BIAS_DEPTH as f32);
        let is_idle = self.impulses.normal[point].is_zero();
        let (own, bend) = (
            R::select(is_apart, depth, depth * bias_rate) * params.substep.recip(),
            self.linear.bends[point] * params.bend,
        );
        // A point that only now arrives is given no speed, which would be energy.
        let target = R::select(is_idle, (own + bend).min(own.max(zero)), own + bend);
        let may_push = is_set(self.linear.masses[point]) & !(is_idle & is_waiting);
        Goal { shortfall: target - speed, is_soft, may_push }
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
            let sliding =
                self.solve_friction(motion.sliding, is_due & has_friction, pressure, params);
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

    /// Returns the change of the sliding impulse.
    #[cfg_attr(inline_lanes, inline(always))]
    fn solve_friction(
        &mut self,
        sliding: Vector<R>,
        is_due: R::Mask,
        Pressure { impulse, center: [p, q], radius }: Pressure<R>,
        params: PassParams,
    ) -> Vector<R> {
        let (before, zero, least) = (self.sliding_impulse(), p.splat(0.0), self.law.least_response);
        // A unit impulse along t at the centre is (1, 0, −p), and one along u is (0, 1, −q).
        let old = Vector::new(before.x, before.y, before.z + (p * before.x + q * before.y));
        let slip = Vector::new(sliding.x - p * sliding.z, sliding.y - q * sliding.z, sliding.z)
            - self.linear.slip_bend * zero.splat(params.bend);
        let Vector { x: tt, y: uu, z: nn } = self.linear.sliding_response.diagonal;
        let Vector { x: tu, y: un, z: nt } = self.linear.sliding_response.off_diagonal;
        let (t_twist, u_twist) = (nt - p * nn, un - q * nn);
        let (tt, uu, tu) =
            (tt - p * (nt + t_twist), uu - q * (un + u_twist), tu - q * nt - p * u_twist);
        let per_radius = effective_mass(radius, self.law.size * LEAST_RADIUS);
        let (radius, limit) = (radius * (radius * per_radius), self.law.friction * impulse);

        // What would stop it: along t, along u and about n, each with the ones before kept still.
        let turning = nn
            + self.linear.pressing_response.diagonal.y
            + self.linear.pressing_response.diagonal.z;
        let t_mass = effective_mass(tt, least);
        let (u_by_t, n_by_t) = (tu * t_mass, t_twist * t_mass);
        let (u_mass, u_coupling) = (effective_mass(uu - tu * u_by_t, least), u_twist - tu * n_by_t);
        let n_by_u = u_coupling * u_mass;
        let n_mass =
            effective_mass(nn - t_twist * n_by_t - u_coupling * n_by_u, turning * LEAST_TURNING);
        let u_slip = slip.y - u_by_t * slip.x;
        let n_slip = slip.z - n_by_t * slip.x - n_by_u * u_slip;
        let twist = R::select(is_set(per_radius), n_slip * n_mass, old.z);
        let along_u = u_slip * u_mass - n_by_u * twist;
        let along_t = slip.x * t_mass - u_by_t * along_u - n_by_t * twist;
        let mut friction = old - Vector::new(along_t, along_u, twist);

        let scale = Vector::new(zero.splat(1.0), zero.splat(1.0), per_radius);
        let scaled = friction.mul_elements(scale);
        let slides = !scaled.dot(scaled).less(limit * limit);
        if slides.any() {
            // One mass serves every direction, so that friction at its limit is exactly against the slip.
            let coupling = tu.abs() + (t_twist.abs() + u_twist.abs()) * radius;
            let mass = effective_mass(tt.max(uu).max(nn * radius * radius) + coupling, least);
            let step = Vector::new(slip.x, slip.y, slip.z * radius) * mass;
            let step = old.mul_elements(scale) - step;
            // A step that is too short to reach the limit would leave some of the friction unused.
            let cut = clamp_length(
                Vector::select(step.dot(step).less(limit * limit), scaled, step),
                limit,
            );
            friction = Vector::select(slides, Vector::new(cut.x, cut.y, cut.z * radius), friction);
        }
        let impulses = &mut self.impulses;
        impulses.friction = Vector::select(is_due, friction, impulses.friction);
        impulses.center =
            [R::select(is_due, p, impulses.center[0]), R::select(is_due, q, impulses.center[1])];
        self.sliding_impulse() - before
    }

    /// Rolling and spinning resistance: friction on the relative spin, across the normal and about it. Nothing resists a wheel's
    /// leaning, or it would be kept upright. Returns the change of the impulse.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn solve_resistance(&mut self, motion: &Parts<R>, is_due: R::Mask, load: R) -> Parts<R> {
        let (old, zero) = (self.impulses.resistance, load.splat(0.0));
        let Vector { y: about_t, z: about_u, .. } = self.linear.pressing_response.diagonal;
        let about_n = self.linear.sliding_response.diagonal.z;
        let (least, leans) =
            ((about_n + about_t + about_u) * LEAST_TURNING, zero.splat(1.0) - self.law.is_wheel);
        let mass = effective_mass(about_t + about_u * leans, least);
        let stopping = Vector::new(
            zero,
            old.y - motion.pressing.y * mass,
            (old.z - motion.pressing.z * mass) * leans,
        );
        let mut new = clamp_length(stopping, self.law.rolling_arm * load);
        let most = self.law.spinning_arm * load;
        let coupling = self.linear.cross_response.to_world(Vector { x: zero, ..new - old }).z;
        let spinning = old.x - (motion.sliding.z + coupling) * effective_mass(about_n, least);
        new.x = spinning.min(most).max(-most);
        self.impulses.resistance = Vector::select(is_due, new, old);
        as_parts(self.impulses.resistance - old)
    }

    /// Limits what the points that start a substep idle may start the next with.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn begin_substep(&mut self, count: usize) {
        let (impulses, mut load) = (&mut self.impulses, self.law.size.splat(0.0));
        for point in 0..count {
            load = load + impulses.normal[point];
        }
        for point in 0..count {
            let is_idle = impulses.normal[point].is_zero() & is_set(self.law.turns);
            impulses.limits[point] = R::select(is_idle, load, load.splat(f32::MAX));
        }
    }

    /// Adds its impulses to the total, and makes them those that the next kick, which is `growth` times as long, starts with.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn end_substep(&mut self, growth: f32, count: usize) {
        let (impulses, zero) = (&mut self.impulses, self.law.size.splat(0.0));
        let (mut before, mut after) = (zero, zero);
        for point in 0..count {
            let impulse = impulses.normal[point];
            before = before + impulse;
            impulses.normal[point] =
                impulse.min(impulses.limits[point].max(impulse * FRESH_SHARE)) * growth;
            impulses.limits[point] = zero.splat(f32::MAX);
            after = after + impulses.normal[point];
        }
        let impulse = Vector::new(before, impulses.friction.x, impulses.friction.y);
        impulses.total = impulses.total + self.linear.frame.to_world(impulse);
        let share = after * effective_mass(before, zero.splat(NEGLIGIBLE_IMPULSE));
        (impulses.friction, impulses.resistance) =
            (impulses.friction * share, impulses.resistance * share);
    }

    /// Whether any point may take an impact in the next substep of `h`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn may_hit(&self, pressing: Vector<R>, h: f32, count: usize) -> R::Mask {
        let (least, zero) = (self.law.hit_speed * HIT_SPEED_SHARE, self.law.size.splat(0.0));
        let mut may_hit = is_set(zero);
        for point in 0..count {
            let closing = -self.linear.at_point(point, pressing);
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

/// An angular impulse about n, t and u.
#[cfg_attr(inline_lanes, inline(always))]
fn as_parts<R: Real>(Vector { x, y, z }: Vector<R>) -> Parts<R> {
    let zero = x.constant(0.0);
    Parts { pressing: Vector::new(zero, y, z), sliding: Vector::new(zero, zero, x) }
}

/// `vector`, no longer than `limit`.
#[cfg_attr(inline_lanes, inline(always))]
fn clamp_length<R: Real>(vector: Vector<R>, limit: R) -> Vector<R> {
    let length = vector.dot(vector).sqrt();
    let within = R::select(limit.is_zero(), limit, limit.constant(1.0));
    vector * R::select(limit.less(length), limit / length, within)
}
