//! The motion about a hinge: its spring, motor, friction and limits.
//!
//! It is worked in angle and rate, so that it behaves alike at any mass.

use super::{
    rigid::{ExternalForces, RigidState},
    steering::{BRAKING_SHARE, MIN_BRAKING_SHARE, approach_speed},
};
use crate::math::{
    geometry::tensor::rotation_from_vector,
    rotation::{
        freedom::RotationFreedom,
        precise_step::{MAX_SUBSTEPS, NEGLIGIBLE_ANGLE},
    },
    simd::decay::Decay,
};

/// The radians of a spring's period that a substep aims to cover, and the most that it may. A spring
/// too stiff for that is softened until it fits, which at 64 Hz starts at 1.3 kHz.
const SPRING_PER_SUBSTEP: f64 = 0.05;
const MAX_SPRING_PER_SUBSTEP: f64 = 0.5;

/// A checked [`Hinge`](crate::Hinge), in `f64`. Angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HingeDrive {
    pub limits: [f64; 2],
    pub bounce: f64,
    /// The spring's angular frequency, damping ratio and rest angle.
    pub frequency: f64,
    pub damping_ratio: f64,
    pub rest: f64,
    /// The motor aims for `speed`, or with a `target` angle goes there no faster than that.
    pub target: Option<f64>,
    pub speed: f64,
    pub motor_torque: f64,
    pub friction_torque: f64,
}

impl HingeDrive {
    /// With no limits, and nothing acting.
    #[cfg(feature = "joints")]
    pub const FREE: Self = Self {
        limits: [f64::NEG_INFINITY, f64::INFINITY],
        bounce: 0.0,
        frequency: 0.0,
        damping_ratio: 0.0,
        rest: 0.0,
        target: None,
        speed: 0.0,
        motor_torque: 0.0,
        friction_torque: 0.0,
    };

    /// Whether it has a spring, a motor or friction.
    #[cfg(feature = "joints")]
    pub fn is_powered(&self) -> bool {
        self.frequency > 0.0 || self.motor_torque > 0.0 || self.friction_torque > 0.0
    }

    /// Those that can set a resting body moving, for a fingerprint.
    #[cfg(any(feature = "contacts", feature = "joints"))]
    pub fn values(&self) -> [f64; 8] {
        let ([low, high], target) = (self.limits, self.target.unwrap_or(f64::MAX));
        [
            low,
            high,
            self.frequency,
            self.rest,
            target,
            self.speed,
            self.motor_torque,
            self.friction_torque,
        ]
    }

    /// Advances `rigid`, which must turn about one axis.
    pub fn advance(&self, rigid: &mut RigidState, forces: &ExternalForces, dt: f64) {
        let RotationFreedom::OneAxis { axis, inverse_moment, .. } = rigid.freedom else { return };
        if inverse_moment == 0.0 || dt == 0.0 {
            return;
        }
        let for_spring = (self.frequency * dt / SPRING_PER_SUBSTEP).ceil() as u32;
        let substeps = rigid.substeps(forces, dt).max(for_spring).min(MAX_SUBSTEPS);
        let h = dt / f64::from(substeps);
        let frequency = self.frequency.min(MAX_SPRING_PER_SUBSTEP / h);
        let damping = forces.angular_damping + 2.0 * self.damping_ratio * frequency;
        let start = *rigid;
        let rotation =
            |angle: f64| rotation_from_vector(axis * (angle - start.angle)) * start.spin.rotation;
        let acceleration = |angle: f64| {
            axis.dot(forces.torque_at(rotation(angle))) * inverse_moment
                - frequency * frequency * (angle - self.rest)
        };

        let start_rate = axis.dot(start.spin.momentum) * inverse_moment;
        let mut state = HingeState {
            angle: start.angle,
            rate: start_rate,
            acceleration: acceleration(start.angle),
        };
        let has_died_away = start_rate.abs() < NEGLIGIBLE_ANGLE * damping
            && state.acceleration.abs() * dt * dt < NEGLIGIBLE_ANGLE;
        if has_died_away && self.motor_torque == 0.0 {
            state.rate = 0.0;
        } else {
            let decay = Decay::new(damping, h);
            for _ in 0..substeps {
                state = self.substep(state, inverse_moment, decay, h, acceleration);
            }
        }
        (rigid.angle, rigid.spin.rotation) = (state.angle, rotation(state.angle));
        if state.rate != start_rate {
            rigid.spin.momentum = axis * (state.rate / inverse_moment);
        }
    }

    /// Half a kick, a drift and half a kick, with any hit on a limit found within it. `acceleration` gives
    /// that of the external forces and the spring at an angle.
    fn substep(
        &self,
        state: HingeState,
        inverse_moment: f64,
        decay: Decay<f64>,
        h: f64,
        acceleration: impl Fn(f64) -> f64,
    ) -> HingeState {
        let HingeState { angle, rate, acceleration: first } = state;
        let time = decay.scalar_end(0.0, 1.0, 1.0);
        let motor_and_friction = self.motor_and_friction(state, inverse_moment, time, h);
        let free = decay.scalar_end(rate, first, first);
        let end = motor_and_friction.apply(free);
        let mean = if motor_and_friction.is_engaged()
            && (end == motor_and_friction.target || end == 0.0)
        {
            // The rate reaches its target within the substep. A motor that keeps a speed uses full torque
            // until then and holds it after, and one that goes to an angle spreads the change evenly.
            let at_full_torque = free + motor_and_friction.motor.copysign(end - rate)
                - motor_and_friction.friction.copysign(end + rate);
            let share = if self.target.is_some() {
                1.0
            } else {
                ((end - rate) / (at_full_torque - rate)).abs().min(1.0)
            };
            end - share * (end - rate) / 2.0
        } else {
            decay.scalar_mean(rate, first + (end - free) / time)
        };

        let [low, high] = self.limits;
        let reached = angle + mean * h;
        if !(reached < low || high < reached) {
            let last = acceleration(reached);
            return HingeState {
                angle: reached,
                rate: motor_and_friction.apply(decay.scalar_end(rate, first, last)),
                acceleration: last,
            };
        }

        // Speeds are taken toward the stop from here on.
        let (stop, toward) = if reached > high { (high, 1.0) } else { (low, -1.0) };
        let (gap, speed, gain) =
            ((stop - angle) * toward, rate * toward, (end - rate) * toward / h);
        let hit = (speed * speed + 2.0 * gain * gap).max(0.0).sqrt();
        let until_hit = if speed > 0.0 { 2.0 * gap / (speed + hit) } else { (hit - speed) / gain };
        let left = (h - until_hit.max(0.0)).max(0.0);
        let rebound = -toward * self.bounce * hit;
        let rate = if left > 0.0 {
            self.motor_and_friction(state, inverse_moment, left, h).apply(rebound + first * left)
        } else {
            rebound
        };
        let flight = (rebound + rate) / 2.0 * left;
        let (angle, rate) = if flight * toward > 0.0 {
            (stop, 0.0)
        } else {
            ((stop + flight).clamp(low, high), rate)
        };
        HingeState { angle, rate, acceleration: acceleration(angle) }
    }

    /// What the motor and the friction can do to the rate in `time`.
    fn motor_and_friction(
        &self,
        state: HingeState,
        inverse_moment: f64,
        time: f64,
        h: f64,
    ) -> MotorAndFriction {
        let max_acceleration = self.motor_torque * inverse_moment;
        let target = self.target.map_or(self.speed, |target| {
            let distance = target - state.angle - state.rate * h / 2.0;
            let load = (state.acceleration * distance.signum()).max(0.0);
            let braking =
                (BRAKING_SHARE * max_acceleration - load).max(MIN_BRAKING_SHARE * max_acceleration);
            approach_speed(distance.abs(), braking, h).min(self.speed).copysign(distance)
        });
        MotorAndFriction {
            target,
            motor: max_acceleration * time,
            friction: self.friction_torque * inverse_moment * time,
        }
    }
}

#[derive(Clone, Copy)]
struct HingeState {
    angle: f64,
    rate: f64,
    /// From the external forces and the spring.
    acceleration: f64,
}

/// The rate that the motor aims for, and the most that it and the friction can each change the rate by.
struct MotorAndFriction {
    target: f64,
    motor: f64,
    friction: f64,
}

impl MotorAndFriction {
    fn is_engaged(&self) -> bool {
        self.motor > 0.0 || self.friction > 0.0
    }

    /// The rate nearest the target that the motor can reach from `free` against the friction.
    fn apply(&self, free: f64) -> f64 {
        let after_friction = |rate: f64| {
            if rate.abs() <= self.friction { 0.0 } else { rate - self.friction.copysign(rate) }
        };
        if self.motor == 0.0 {
            return after_friction(free);
        }
        self.target.max(after_friction(free - self.motor)).min(after_friction(free + self.motor))
    }
}
