//! Keeping a bounce from adding energy.
//!
//! Newton's rule sends each point away at e times the speed at which it hit. With friction, or with more
//! than one contact, that can leave more energy than there was. So the velocities are blended back toward
//! those before the bounce. Both ends of the blend keep momentum and neither closes a contact, so the same
//! holds between them.
//!
//! With the velocities at v + s·Δv, twice the kinetic energy is a·s² + b·s + c, where
//!
//! ```text
//! a = Σ m·Δv² + ΔL·Δω      b = 2·Σ m·v·Δv + L·Δω      c = Σ m·v² + L·ω
//! ```
//!
//! and the share s that is kept is the larger root of that minus twice the energy allowed.

use bevy::prelude::*;

use super::body::{SolverBodies, SolverBody, SolverVelocity};
use crate::body::state::BodyType;

pub(crate) fn kinetic_energy(bodies: &SolverBodies) -> f64 {
    0.5 * BlendEnergy::new(bodies, &bodies.velocities).c
}

/// Blends the velocities back toward those `before` the bounce, until they hold no more than `max_energy`.
/// Returns the share of the bounce that is kept.
pub(crate) fn limit_bounce(
    bodies: &mut SolverBodies,
    before: &[SolverVelocity],
    max_energy: f64,
) -> f64 {
    let BlendEnergy { a, b, c } = BlendEnergy::new(bodies, before);
    let c = c - 2.0 * max_energy;
    if bodies.states.iter().any(can_do_work) || a + b + c <= 0.0 {
        return 1.0;
    }
    let root = ((b * b - 4.0 * a * c).sqrt() - b) / (2.0 * a);
    // With no root, which is NaN, even the velocities before the bounce have too much.
    let restitution_fraction = if root > 0.0 { root.min(1.0) } else { 0.0 };
    for (velocity, before) in bodies.velocities.iter_mut().zip(before) {
        velocity.linear = before.linear.lerp(velocity.linear, restitution_fraction);
        velocity.angular = before.angular.lerp(velocity.angular, restitution_fraction);
        velocity.angular_impulse =
            before.angular_impulse.lerp(velocity.angular_impulse, restitution_fraction);
    }
    restitution_fraction
}

/// Whether something outside the island's own energy moves the body: a game, a parent, a motor or a spring.
fn can_do_work(body: &SolverBody) -> bool {
    body.body_type == BodyType::Kinematic
        || body.parent_velocity != default()
        || body.drive.is_some_and(|drive| drive.motor_torque + drive.frequency > 0.0)
}

/// The coefficients of twice the kinetic energy, along a blend.
#[derive(Default)]
struct BlendEnergy {
    a: f64,
    b: f64,
    c: f64,
}

impl BlendEnergy {
    /// For a blend from `start` to the present velocities.
    fn new(bodies: &SolverBodies, start: &[SolverVelocity]) -> Self {
        let mut sum = Self::default();
        for ((body, start), end) in bodies.states.iter().zip(start).zip(&bodies.velocities) {
            if !body.is_dynamic() {
                continue;
            }
            let momentum = body.rigid.spin.momentum + start.angular_impulse;
            let (dv, dw) = (end.linear - start.linear, end.angular - start.angular);
            let dl = end.angular_impulse - start.angular_impulse;
            sum.a += body.mass * dv.length_squared() + dl.dot(dw);
            sum.b += 2.0 * (body.mass * start.linear.dot(dv) + momentum.dot(dw));
            sum.c += body.mass * start.linear.length_squared() + momentum.dot(start.angular);
        }
        sum
    }
}
