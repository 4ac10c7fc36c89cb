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

use bevy::math::DVec3;

use super::constraint::{ConstraintPoint, ContactConstraint};
use crate::{
    dynamics::solver::{constraints::Pass, softness::Softness},
    math::motion::velocity::SolverVelocity,
    shape::tolerances::{ARRIVED, LINEAR_SLOP},
};

impl ConstraintPoint {
    pub fn is_soft(&self, pass: Pass) -> bool {
        pass == Pass::Biased && self.separation <= 0.0
    }
    /// The separating speed that it is to reach, in a manifold of this `size`.
    pub fn target_speed(&self, size: f64, pass: Pass, per_h: f64) -> f64 {
        if self.separation > 0.0 {
            self.separation * -per_h
        } else if pass == Pass::Biased {
            (-self.separation).min(size * Softness::MAX_BIAS_DEPTH)
                * (Softness::CONTACT.bias_rate * per_h)
        } else {
            0.0
        }
    }
}

impl ContactConstraint {
    /// Applies the impulses of the last substep again.
    pub fn warm_start(&mut self, [a, b]: [&mut SolverVelocity; 2]) {
        let (mut sum, mut angular) = (DVec3::ZERO, [self.resistance_impulse; 2]);
        for point in &self.points {
            let impulse = self.normal * point.normal_impulse + point.tangent_impulse;
            sum += impulse;
            angular[0] += point.anchors[0].cross(impulse);
            angular[1] += point.anchors[1].cross(impulse);
        }
        a.apply_impulse(-sum, -angular[0]);
        b.apply_impulse(sum, angular[1]);
        self.total_impulse += sum;
    }

    /// Whether `point` is to be left alone, so that it does not act before it touches. Where there are impacts, an
    /// idle point that is closing fast is left to hit during the drift, and one that is apart until the next substep.
    pub fn is_waiting(&self, point: &ConstraintPoint, speed: f64, pass: Pass) -> bool {
        point.normal_impulse == 0.0
            && !self.is_pinched
            && match pass {
                Pass::Biased => {
                    speed < -self.hit_speed && -point.separation < self.size * LINEAR_SLOP
                }
                Pass::Relax => self.hit_speed.is_finite() && point.separation > self.size * ARRIVED,
            }
    }

    /// One iteration over the points. Returns the largest change of speed that it made, squared.
    pub fn solve(&mut self, [a, b]: [&mut SolverVelocity; 2], pass: Pass, per_h: f64) -> f64 {
        let (normal, count, mut change) = (self.normal, self.points.len(), 0.0_f64);
        for turn in 0..count {
            // Relaxing in the other order evens out the tilt that taking corners in turn gives.
            let index = if pass == Pass::Relax { count - 1 - turn } else { turn };
            let point = &self.points[index];
            let velocity = b.at(point.anchors[1]) - a.at(point.anchors[0]);
            let speed = velocity.dot(normal);
            let rigid_impulse = match self.is_waiting(point, speed, pass) {
                true => 0.0,
                false => {
                    point.normal_impulse
                        + point.normal_mass * (point.target_speed(self.size, pass, per_h) - speed)
                }
            };
            if !(rigid_impulse > 0.0
                || point.normal_impulse > 0.0
                || point.tangent_impulse != DVec3::ZERO)
            {
                continue;
            }
            let mass_scale = if point.is_soft(pass) { Softness::CONTACT.mass_scale } else { 1.0 };
            let normal_impulse = if rigid_impulse > 0.0 {
                (rigid_impulse * mass_scale).min(self.max_impulse(point))
            } else {
                0.0
            };
            let normal_change = normal_impulse - point.normal_impulse;

            let slip = (velocity + self.surface_velocity + point.normal_response * normal_change)
                .reject_from_normalized(normal);
            let sticking = point.tangent_impulse - slip * point.tangent_mass;
            let tangent_impulse = clamp_length(sticking, self.material.friction * normal_impulse);

            let impulse = normal * normal_change + (tangent_impulse - point.tangent_impulse);
            a.apply_impulse(-impulse, impulse.cross(point.anchors[0]));
            b.apply_impulse(impulse, point.anchors[1].cross(impulse));
            change = change.max(impulse.length_squared() * point.normal_response.length_squared());
            self.total_impulse += impulse;
            let point = &mut self.points[index];
            (point.normal_impulse, point.tangent_impulse) = (normal_impulse, tangent_impulse);
        }
        if self.material.has_resistance() {
            change = change.max(self.solve_resistance(a, b));
        }
        change
    }

    /// Rolling and spinning resistance: friction on the relative spin, across the normal and about it. Each
    /// is limited to its coefficient times Σ λ·r, where r is the smaller body's height above the point.
    pub fn solve_resistance(&mut self, a: &mut SolverVelocity, b: &mut SolverVelocity) -> f64 {
        let (n, inverse_inertia) = (self.normal, a.inverse_tensor + b.inverse_tensor);
        let load_of = |point: &ConstraintPoint| {
            point.normal_impulse * point.anchors[self.smaller_side].dot(n).abs()
        };
        let load: f64 = self.points.iter().map(load_of).sum();
        let spin = b.angular - a.angular;
        let about_normal = n.dot(inverse_inertia * n);
        let old_spinning = n * n.dot(self.resistance_impulse);
        let spinning = stopping_impulse(old_spinning, n * n.dot(spin), about_normal);
        let spinning = clamp_length(spinning, self.material.spinning_resistance * load);

        let roll = (spin + inverse_inertia * (spinning - old_spinning)).reject_from_normalized(n);
        let across_normal = inverse_inertia.diagonal().element_sum() - about_normal;
        let old_rolling = self.resistance_impulse - old_spinning;
        let rolling = match self.rolling_axis() {
            Some(axis) => stopping_impulse(
                old_rolling.project_onto_normalized(axis),
                roll.project_onto_normalized(axis),
                axis.dot(inverse_inertia * axis),
            ),
            None => stopping_impulse(old_rolling, roll, across_normal),
        };
        let impulse = spinning + clamp_length(rolling, self.material.rolling_resistance * load);

        let change = impulse - core::mem::replace(&mut self.resistance_impulse, impulse);
        a.apply_impulse(DVec3::ZERO, -change);
        b.apply_impulse(DVec3::ZERO, change);
        (inverse_inertia * change * self.size).length_squared()
    }

    /// The axis that a wheel rolls about, if the smaller body is one. Nothing resists its leaning, or it would be kept upright.
    fn rolling_axis(&self) -> Option<DVec3> {
        let side = self.smaller_side;
        let axles = self.axles.filter(|_| self.points[0].wheel_radii[side] > 0.0)?;
        axles[side].reject_from_normalized(self.normal).try_normalize()
    }

    pub fn is_pressed(&self) -> bool {
        self.points.iter().any(|point| point.normal_impulse > 0.0)
    }
}

/// The angular impulse, in place of `old`, that would stop `spin`.
fn stopping_impulse(old: DVec3, spin: DVec3, inverse_moment: f64) -> DVec3 {
    if inverse_moment > 0.0 { old - spin * inverse_moment.recip() } else { DVec3::ZERO }
}

/// `vector`, no longer than `limit`. Unlike glam's, it asserts nothing of a NaN.
fn clamp_length(vector: DVec3, limit: f64) -> DVec3 {
    let square = vector.length_squared();
    if square > limit * limit { vector * (limit / square.sqrt()) } else { vector }
}
