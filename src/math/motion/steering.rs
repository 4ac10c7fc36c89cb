//! The torque that turns a body to a goal in close to the least time.
//!
//! It works out the fastest spin from which the body could still stop at the goal, and spends all the
//! torque it may on getting to the momentum of that spin. So it has no gains.

use core::f64::consts::{FRAC_PI_2, PI, TAU};

use bevy::math::{DQuat, DVec3};

use super::rigid::{ExternalForces, RigidState};
use crate::math::rotation::freedom::RotationFreedom;

/// Braking is planned with at least this share of the torque, however much of it a load takes up.
pub(crate) const MIN_BRAKING_SHARE: f64 = 0.1;

/// A cross product of unit vectors that is shorter than this is only rounding.
const NO_DIRECTION: f64 = 1e-12;

/// It keeps sin(x)/x from being 0/0, and is too small to change it.
const MIN_PHASE: f64 = 1e-9;

/// A goal within a tenth of a radian of a hinge's axis is followed as if it were that far off, since on the
/// axis it would sweep round infinitely fast. This is the square of that.
const MIN_SLANT: f64 = 0.01;

/// The share of the torque that braking is planned with. The rest corrects the plan as it goes.
pub(crate) const BRAKING_SHARE: f64 = 0.95;

/// An `f32` rotation cannot get closer than this, in radians, and would jitter trying.
const ARRIVED: f64 = 4.0 * f32::EPSILON as f64;

/// The speed to have one step of `h` from now, in order to stop after `distance` at `braking`.
///
/// It solves v·h/2 + v²/2a = d. The last step must take its whole time, which caps v at d/h.
pub(crate) fn approach_speed(distance: f64, braking: f64, h: f64) -> f64 {
    (2.0 * distance / (h / 2.0 + (h * h / 4.0 + 2.0 * distance / braking).sqrt())).min(distance / h)
}

/// What is to be lined up, in the world.
#[derive(Clone, Copy)]
pub(crate) enum AttitudeError {
    /// The turn that is left to make.
    Turn(DQuat),
    /// Unit vectors.
    Point { from: DVec3, to: DVec3 },
}

impl AttitudeError {
    /// The short way there, as a rotation vector.
    pub fn error(self, hint: DVec3) -> DVec3 {
        match self {
            Self::Turn(turn) => {
                let angle = 2.0 * libm::atan2(turn.xyz().length(), turn.w.abs());
                turn.xyz().normalize_or_zero() * angle.copysign(turn.w)
            }
            Self::Point { from, to } => {
                // To a direction straight behind, every way is as short, so it takes the one that `hint` is along.
                let across = [from.cross(to), hint - from * from.dot(hint)]
                    .into_iter()
                    .find(|way| way.length() > NO_DIRECTION);
                let across = across.map_or_else(|| from.any_orthonormal_vector(), DVec3::normalize);
                across * libm::atan2(from.cross(to).length(), from.dot(to))
            }
        }
    }

    /// The turn about `axis` that gets closest, from −π to π.
    fn error_about(self, axis: DVec3) -> f64 {
        match self {
            Self::Turn(turn) => {
                2.0 * libm::atan2(turn.xyz().dot(axis) * turn.w.signum(), turn.w.abs())
            }
            Self::Point { from, to } => {
                let (sin, cos) =
                    (from.cross(to).dot(axis), from.dot(to) - from.dot(axis) * to.dot(axis));
                if sin.abs() + cos.abs() < ARRIVED { 0.0 } else { libm::atan2(sin, cos) }
            }
        }
    }
}

/// The goal and the limits that one tick's torque is worked out from.
pub(crate) struct AttitudeController {
    /// `None` only stops the body.
    pub aim: Option<AttitudeError>,
    /// The angular velocity of the goal.
    pub goal_velocity: DVec3,
    pub max_torque: f64,
    pub max_speed: f64,
    /// Of a hinge's angle.
    pub limits: [f64; 2],
}

impl AttitudeController {
    /// The world torque to hold for the next `dt`, on top of `forces`.
    pub fn torque(&self, rigid: &RigidState, forces: &ExternalForces, dt: f64) -> DVec3 {
        let (freedom, spin) = (&rigid.freedom, rigid.spin);
        let outside = rigid.acceleration_and_torque(forces).1
            - spin.momentum * forces.angular_damping.min(dt.recip());
        let velocity = rigid.angular_velocity();
        let (error, goal_velocity) = self.error(rigid, velocity);

        let closing = (velocity - goal_velocity) * (dt / 2.0);
        let left = if error.length() < ARRIVED && closing.length() < ARRIVED || self.aim.is_none() {
            DVec3::ZERO
        } else {
            error - closing
        };
        let axis = left.normalize_or_zero();
        let speed = self.top_speed(rigid, left, outside.length(), dt);
        let next = freedom.drift(spin.rotation, spin.momentum * dt);
        let torque_for = |velocity| {
            freedom.allowed(
                spin.rotation,
                (freedom.momentum(next, velocity) - spin.momentum) / dt - outside,
            )
        };
        let wanted = torque_for(at_most(goal_velocity + axis * speed, self.max_speed));
        if wanted.length() <= self.max_torque {
            return wanted;
        }

        // The plan holds only on its own axis, so staying on that comes before gaining speed along it.
        let gain =
            (wanted - torque_for(at_most(goal_velocity, self.max_speed))).normalize_or_zero();
        let (along, holding) = (wanted.dot(gain), wanted - gain * wanted.dot(gain));
        match self.max_torque * self.max_torque - holding.length_squared() {
            spare if spare > 0.0 => holding + gain * spare.sqrt().copysign(along),
            _ => at_most(wanted, self.max_torque),
        }
    }

    /// The fastest turn along `left` that can still be stopped within it.
    fn top_speed(&self, rigid: &RigidState, left: DVec3, outside_torque: f64, dt: f64) -> f64 {
        let Some(axis) = left.try_normalize() else { return 0.0 };
        // Holding a lopsided body on one axis takes ω²·G of the torque, perpendicular to the braking. So
        // d(ω²)/dθ = 2·√(τ² − ω⁴G²) / J, and ω² = (τ/G)·sin(2Gθ/J).
        let momentum = rigid.freedom.momentum(rigid.spin.rotation, axis);
        let gyroscopic = rigid.freedom.allowed(rigid.spin.rotation, axis.cross(momentum)).length();
        let phase = (2.0 * gyroscopic * left.length() / momentum.length()).max(MIN_PHASE);
        let torque = (BRAKING_SHARE * self.max_torque - outside_torque)
            .max(MIN_BRAKING_SHARE * self.max_torque);
        let braking = torque / momentum.length() * libm::sin(phase.min(FRAC_PI_2)) / phase;
        approach_speed(left.length(), braking, dt)
    }

    /// The turn to make and the goal's velocity, as far as the body can follow them.
    fn error(&self, rigid: &RigidState, velocity: DVec3) -> (DVec3, DVec3) {
        let Some(aim) = self.aim else { return (DVec3::ZERO, DVec3::ZERO) };
        let allowed = |turn| rigid.freedom.allowed(rigid.spin.rotation, turn);
        let RotationFreedom::OneAxis { axis, .. } = rigid.freedom else {
            return (allowed(aim.error(velocity)), allowed(self.goal_velocity));
        };
        // A stop may bar the short way, or both ways.
        let (short, [low, high]) =
            (aim.error_about(axis), self.limits.map(|limit| limit - rigid.angle));
        let ways = [short, short - TAU.copysign(short)];
        let Some(way) = ways.into_iter().find(|way| (low..=high).contains(way)) else {
            let miss = |stop: f64| ((stop - short + PI).rem_euclid(TAU) - PI).abs();
            return (
                axis * if miss(low) < miss(high) || high.is_infinite() { low } else { high },
                DVec3::ZERO,
            );
        };
        // A direction out of the plane of the turn sweeps around the axis faster than it moves.
        let slant = match aim {
            AttitudeError::Point { to, .. } => (1.0 - to.dot(axis) * to.dot(axis)).max(MIN_SLANT),
            AttitudeError::Turn(_) => 1.0,
        };
        (allowed(axis * way), allowed(self.goal_velocity) / slant)
    }
}

fn at_most(vector: DVec3, length: f64) -> DVec3 {
    if vector.length() > length { vector * (length / vector.length()) } else { vector }
}
