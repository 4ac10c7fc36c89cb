//! The impulses of a [group](super::group), by projected Gauss–Seidel as in
//! [`contact::impulses`](crate::dynamics::solver::contact::impulses).

use fearless_simd::{Simd, f32x8};

use super::{
    group::{ContactGroup, Parts, effective_mass},
    lanes::{Motion, Spatial},
};
use crate::{
    dynamics::solver::{constraints::Pass, softness::Softness},
    math::simd::{
        real::{Mask, Real},
        vector::Vector,
    },
};

/// A normal impulse under this counts as none. It keeps its reciprocal finite.
const NEGLIGIBLE_IMPULSE: f32 = 1e-30;

/// The most turns that the points of a manifold take in the biased pass. They cost little beside reading the bodies,
/// and with one, a face that is hit hard would sink in at a corner.
const MAX_TURNS: usize = 3;

/// Where a manifold is pressed, and how hard.
#[derive(Clone, Copy)]
struct Pressure<R> {
    impulse: R,
    /// Those of its centre, as a point's.
    arms: [R; 2],
    /// The root mean square of its distance from that centre.
    radius: R,
}

/// The sums that give a [`Pressure`].
struct PressureSum<R> {
    pressing: Vector<R>,
    squared_arms: R,
}

impl<R: Real> PressureSum<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    fn new(zero: R) -> Self {
        Self { pressing: Vector::splat(zero), squared_arms: zero }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn add(&mut self, pressing: Vector<R>, arms: [R; 2]) {
        self.pressing = self.pressing + pressing;
        self.squared_arms = self.squared_arms + pressing.y * arms[0] + pressing.z * arms[1];
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn pressure(&self) -> Pressure<R> {
        let impulse = self.pressing.x;
        let per_impulse = effective_mass(impulse, impulse.constant(NEGLIGIBLE_IMPULSE));
        let arms @ [p, q] = [self.pressing.y * per_impulse, self.pressing.z * per_impulse];
        let variance = self.squared_arms * per_impulse - (p * p + q * q);
        Pressure { impulse, arms, radius: variance.max(impulse.constant(0.0)).sqrt() }
    }
}

impl<S: Simd> ContactGroup<S> {
    /// Adds what the impulses that it starts with do to the velocities in `rows`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn warm_start(&self, rows: &mut [Motion]) {
        let pressing = self.pressing_impulse() + self.resistance.impulse;
        let Spatial { linear, angular } =
            self.to_world(Parts { pressing, sliding: self.sliding_impulse });
        self.apply(self.gather(rows), linear, [angular; 2], rows);
    }

    /// Follows the bodies, which have covered `displacements`. Both levers go on ending at one point, since only
    /// then do the impulses keep angular momentum.
    #[cfg_attr(inline_lanes, inline(always))]
    fn follow(&mut self, displacements: &[Motion]) {
        let displacements @ [a, b] = self.gather(displacements);
        let (old_offset, moved) = (self.sides[0].lever - self.sides[1].lever, b.linear - a.linear);
        let first = moved * self.first_share;
        self.sides[0].lever = self.sides[0].start_lever + first;
        self.sides[1].lever = self.sides[1].start_lever + (first - moved);
        self.pressing_displacement = self.relative_motion(&displacements).pressing;
        let impulse =
            Vector::new(self.pressing_impulse().x, self.sliding_impulse.x, self.sliding_impulse.y);
        self.missing_moment = (self.sides[0].lever - self.sides[1].lever - old_offset)
            .cross(self.frame.to_world(impulse));
    }

    /// The biased pass of a substep of 1 / `per_h`. Friction is left as the warm start has it. It would otherwise
    /// work against the speed that the bias gives, and a tall pile would sway.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn push_apart(&mut self, rows: &mut [Motion], per_h: f32) {
        let velocities = self.gather(rows);
        let mut motion = self.relative_motion(&velocities).pressing;
        let mut change = Vector::splat(self.friction.splat(0.0));
        for _ in 0..self.point_count.min(MAX_TURNS) {
            change = change + self.solve_points(&mut motion, Pass::Biased, per_h).0;
        }
        self.standing_impulse += self.sliding_impulse.abs_sum();
        let (angular, first) = (
            self.frame.y * change.y + self.frame.z * change.z,
            self.missing_moment * self.first_share,
        );
        self.apply(
            velocities,
            self.frame.x * change.x,
            [angular + first, angular + (first - self.missing_moment)],
            rows,
        );
    }

    /// The relax pass, once the bodies have covered `displacements`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn relax(&mut self, rows: &mut [Motion], displacements: &[Motion], per_h: f32) {
        self.follow(displacements);
        let velocities = self.gather(rows);
        let mut motion = self.relative_motion(&velocities);
        let (mut pressing, pressure) = self.solve_points(&mut motion.pressing, Pass::Relax, per_h);
        if self.has_resistance {
            pressing = pressing + self.solve_rolling(motion.pressing, pressure.impulse);
        }
        let slip = motion.sliding + self.cross_response.to_world(pressing);
        let sliding = self.friction_impulse(self.sliding_impulse, slip, pressure);
        let Spatial { linear, angular } =
            self.to_world(Parts { pressing, sliding: sliding - self.sliding_impulse });
        self.sliding_impulse = sliding;
        self.total_impulse =
            self.total_impulse + Vector::new(pressure.impulse, sliding.x, sliding.y);
        self.apply(velocities, linear, [angular; 2], rows);
    }

    /// Returns the change of the pressing impulse, which it has added to the `motion`.
    #[cfg_attr(inline_lanes, inline(always))]
    fn solve_points(
        &mut self,
        motion: &mut Vector<f32x8<S>>,
        pass: Pass,
        per_h: f32,
    ) -> (Vector<f32x8<S>>, Pressure<f32x8<S>>) {
        let (zero, one) = (self.friction.splat(0.0), self.friction.splat(1.0));
        let (bias_rate, mass_scale) = match pass {
            Pass::Biased => {
                (Softness::CONTACT.bias_rate as f32, Softness::CONTACT.mass_scale as f32)
            }
            Pass::Relax => (0.0, 1.0),
        };
        let may_bounce =
            zero.less(if pass == Pass::Relax { self.bounce.restitution } else { zero });
        let (mut change, mut sum) = (Vector::splat(zero), PressureSum::new(zero));
        for turn in 0..self.point_count {
            // Relaxing in the other order evens out the tilt that taking corners in turn gives.
            let point = &mut self.points
                [if pass == Pass::Relax { self.point_count - 1 - turn } else { turn }];
            let depth = -(point.start_separation + point.part_of(self.pressing_displacement));
            let is_apart = depth.less(zero);
            let target =
                Real::select(is_apart, depth, Real::min(depth, self.max_bias_depth) * bias_rate)
                    * per_h;
            let rigid_impulse = point.impulse + point.mass * (target - point.part_of(*motion));
            // One that may bounce is left until it has, or it would be slowed first.
            let is_waiting = may_bounce & is_apart & point.impulse.is_zero();
            let impulse = Real::select(zero.less(rigid_impulse) & !is_waiting, rigid_impulse, zero)
                * Real::select(is_apart, one, one.splat(mass_scale));
            let added = impulse - core::mem::replace(&mut point.impulse, impulse);
            *motion = *motion + point.response * added;
            change = change + point.pressing(added);
            sum.add(point.pressing(impulse), point.arms);
        }
        self.standing_impulse += sum.pressing.x;
        (change, sum.pressure())
    }

    /// Returns the change of the pressing impulse.
    #[cfg_attr(inline_lanes, inline(always))]
    fn solve_rolling(
        &mut self,
        motion: Vector<f32x8<S>>,
        normal_impulse: f32x8<S>,
    ) -> Vector<f32x8<S>> {
        let (old, resistance) = (self.resistance.impulse, &mut self.resistance);
        let stopping = [
            old.y - motion.y * resistance.rolling_mass,
            old.z - motion.z * resistance.rolling_mass,
        ];
        let [about_t, about_u] = clamp_length(stopping, resistance.rolling_arm * normal_impulse);
        resistance.impulse = Vector::new(old.x, about_t, about_u);
        resistance.impulse - old
    }

    /// The sliding impulse in place of `old`: one at the centre of pressure against the `slip` there, and a twist.
    #[cfg_attr(inline_lanes, inline(always))]
    fn friction_impulse(
        &self,
        old: Vector<f32x8<S>>,
        slip: Vector<f32x8<S>>,
        pressure: Pressure<f32x8<S>>,
    ) -> Vector<f32x8<S>> {
        // A unit impulse along t at the centre is (1, 0, −p), and one along u is (0, 1, −q).
        let [p, q] = pressure.arms;
        let Vector { x: tt, y: uu, z: nn } = self.sliding_response.diagonal;
        let Vector { x: tu, y: un, z: nt } = self.sliding_response.off_diagonal;
        let (t_twist, u_twist) = (nt - p * nn, un - q * nn);
        let (along_t, along_u) = (tt - p * (nt + t_twist), uu - q * (un + u_twist));
        // One mass serves every direction, so that friction at its limit is exactly against the slip.
        let mass = effective_mass(
            Real::max(along_t, along_u) + Real::abs(tu - q * nt - p * u_twist),
            self.least_response,
        );
        let limit = self.friction * pressure.impulse;
        let [t, u] = clamp_length(
            [old.x - (slip.x - p * slip.z) * mass, old.y - (slip.y - q * slip.z) * mass],
            limit,
        );

        let spin = slip.z + (t - old.x) * t_twist + (u - old.y) * u_twist;
        let mut max_twist = limit * pressure.radius;
        if self.has_resistance {
            max_twist += self.resistance.spinning_arm * pressure.impulse;
        }
        let twist = old.z + p * old.x + q * old.y - spin * self.twist_mass;
        Vector::new(t, u, Real::max(Real::min(twist, max_twist), -max_twist) - (p * t + q * u))
    }

    /// Reflects each manifold that has restitution and would hit within a substep of `h`, at the middle of the points
    /// that would. One reflection at a time can add no energy. Returns whether there were any.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn bounce(&mut self, rows: &mut [Motion], h: f32) -> bool {
        let (velocities, zero) = (self.gather(rows), self.friction.splat(0.0));
        let (motion, mut sum) = (self.relative_motion(&velocities), PressureSum::new(zero));
        for point in &self.points[..self.point_count] {
            let speed = -point.part_of(motion.pressing);
            let separation = point.start_separation + point.part_of(self.pressing_displacement);
            let is_hit = self.bounce.hit_speed.less(speed)
                & separation.less(speed * h)
                & zero.less(point.mass);
            sum.add(point.pressing(Real::select(is_hit, speed, zero)), point.arms);
        }
        let is_hit = zero.less(sum.pressing.x);
        if !Mask::any(is_hit) {
            return false;
        }
        let middle = sum.pressure();
        let unit = Vector::new(zero.splat(1.0), middle.arms[0], middle.arms[1]);
        let mass = effective_mass(
            unit.dot(self.resistance.pressing_response.times(unit)),
            self.least_response,
        );
        let impulse = Real::select(
            is_hit,
            -unit.dot(motion.pressing) * mass * (self.bounce.restitution + 1.0),
            zero,
        );
        self.standing_impulse += impulse;
        let pressing = unit * impulse;
        let slip = motion.sliding + self.cross_response.to_world(pressing);
        let sliding =
            self.friction_impulse(Vector::splat(zero), slip, Pressure { impulse, ..middle });
        self.total_impulse = self.total_impulse + Vector::new(impulse, sliding.x, sliding.y);
        let Spatial { linear, angular } = self.to_world(Parts { pressing, sliding });
        self.apply(velocities, linear, [angular; 2], rows);
        true
    }
}

/// The plane vector (`x`, `y`), no longer than `limit`.
#[cfg_attr(inline_lanes, inline(always))]
fn clamp_length<R: Real>([x, y]: [R; 2], limit: R) -> [R; 2] {
    let length = (x * x + y * y).sqrt();
    let scale = R::select(
        limit.less(length),
        limit / length,
        R::select(limit.is_zero(), limit, limit.constant(1.0)),
    );
    [x * scale, y * scale]
}
