//! The friction of a manifold, and its resistance to rolling.
//!
//! Friction acts at the centre of pressure, with a twist. The two share one limit, an ellipsoid (Howe and Cutkosky, "Practical
//! Force-Motion Models for Sliding Manipulation", 1996), so what spins slides easily.

use super::{
    group::{Constraint, Parts, effective_mass, is_set},
    impulses::{PassParams, Pressure, as_parts},
};
use crate::math::simd::{
    real::{Mask, Real},
    vector::Vector,
};

/// A turn whose response is under this share of that about all three axes is locked, and the rest is rounding.
const LEAST_TURNING: f32 = 1e-6;

/// Pressure that is within this share of the size of its centre is at a point.
const LEAST_RADIUS: f32 = 1e-4;

impl<R: Real<Scalar = f32>> Constraint<R> {
    /// Returns the change of the sliding impulse.
    #[cfg_attr(inline_lanes, inline(always))]
    pub(super) fn solve_friction(
        &mut self,
        sliding: Vector<R>,
        is_due: R::Mask,
        Pressure { impulse, center: [p, q], radius }: Pressure<R>,
        params: PassParams,
        has_tires: bool,
    ) -> Vector<R> {
        let (before, zero, least) = (self.sliding_impulse(), p.splat(0.0), self.law.least_response);
        // A unit impulse along t at the centre is (1, 0, −p), and one along u is (0, 1, −q).
        let old = Vector::new(before.x, before.y, before.z + (p * before.x + q * before.y));
        let mut slip = Vector::new(sliding.x - p * sliding.z, sliding.y - q * sliding.z, sliding.z)
            - self.linear.slip_bend * zero.splat(params.bend);
        let Vector { x: tt, y: uu, z: mut nn } = self.linear.sliding_response.diagonal;
        let Vector { x: tu, y: un, z: nt } = self.linear.sliding_response.off_diagonal;
        let (t_twist, u_twist) = (nt - p * nn, un - q * nn);
        let (mut tt, mut uu, tu) =
            (tt - p * (nt + t_twist), uu - q * (un + u_twist), tu - q * nt - p * u_twist);
        let per_radius = effective_mass(radius, self.law.size * LEAST_RADIUS);
        let (radius, limit) = (radius * (radius * per_radius), self.law.friction * impulse);

        // What would stop it: along t, along u and about n, each with the ones before kept still.
        let turning = nn
            + self.linear.pressing_response.diagonal.y
            + self.linear.pressing_response.diagonal.z;
        let (mut grips, mut scale) = (
            Vector::splat(zero.splat(1.0)),
            Vector::new(zero.splat(1.0), zero.splat(1.0), per_radius),
        );
        if has_tires {
            let compliances = self.tire.compliances(limit, per_radius);
            (tt, uu, nn) = (tt + compliances.x, uu + compliances.y, nn + compliances.z);
            (slip, grips) = (slip + old.mul_elements(compliances), self.tire.grips());
            scale = Vector::new(grips.x.recip(), grips.y.recip(), per_radius / grips.z);
        }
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

        let scaled = friction.mul_elements(scale);
        let slides = !scaled.dot(scaled).less(limit * limit);
        if slides.any() {
            // One mass serves every direction, so that friction at its limit is exactly against the slip.
            let coupling = tu.abs() + (t_twist.abs() + u_twist.abs()) * radius;
            let (most, lengths) = (grips.x.max(grips.y), Vector { z: grips.z * radius, ..grips });
            let response = tt.max(uu).max(nn * radius * radius) + coupling;
            let step = slip.mul_elements(lengths) * effective_mass(response * (most * most), least);
            let step = old.mul_elements(scale) - step;
            // A step that is too short to reach the limit would leave some of the friction unused.
            let cut = clamp_length(
                Vector::select(step.dot(step).less(limit * limit), scaled, step),
                limit,
            );
            friction = Vector::select(slides, cut.mul_elements(lengths), friction);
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
}

/// `vector`, no longer than `limit`.
#[cfg_attr(inline_lanes, inline(always))]
fn clamp_length<R: Real>(vector: Vector<R>, limit: R) -> Vector<R> {
    let length = vector.dot(vector).sqrt();
    let within = R::select(limit.is_zero(), limit, limit.constant(1.0));
    vector * R::select(limit.less(length), limit / length, within)
}
