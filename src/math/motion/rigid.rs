//! One body in `f64`, however it is held, and a tick of its motion.

use bevy::math::{DMat3, DQuat, DVec3};

use crate::math::{
    geometry::tensor::{moment_of, rotation_matrix, trace},
    rotation::{
        freedom::RotationFreedom,
        precise_step::{MAX_SUBSTEPS, NEGLIGIBLE_ANGLE, SpinState, flush_subnormal},
    },
    simd::decay::Decay,
};

/// The most of its own period, in radians, that a swing may cover in a substep. It keeps the period
/// within 4e-5.
const PENDULUM_PHASE_PER_SUBSTEP: f64 = 0.03;

/// The position and the velocity are those of the *pivot*, the point that the body turns about: its mount if
/// it has one, and else its centre of mass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RigidState {
    pub position: DVec3,
    pub velocity: DVec3,
    /// Along each world axis, since any may be locked.
    pub inverse_mass: DVec3,
    /// Its momentum is the part that `freedom` allows.
    pub spin: SpinState,
    pub freedom: RotationFreedom,
    /// With one free axis, the angle about it. It does not wrap.
    pub angle: f64,
}

/// Everything that acts throughout a tick. Torques are about the pivot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ExternalForces {
    pub gravity: DVec3,
    pub force: DVec3,
    pub local_force: DVec3,
    pub torque: DVec3,
    pub local_torque: DVec3,
    /// Σ F·rᵀ over the world forces F that act at body points r.
    pub force_arms: DMat3,
    pub linear_damping: f64,
    pub angular_damping: f64,
}

impl ExternalForces {
    pub const NONE: Self = Self {
        gravity: DVec3::ZERO,
        force: DVec3::ZERO,
        local_force: DVec3::ZERO,
        torque: DVec3::ZERO,
        local_torque: DVec3::ZERO,
        force_arms: DMat3::ZERO,
        linear_damping: 0.0,
        angular_damping: 0.0,
    };

    /// Those of a tick of `dt` that a solver needs. Its kick is damped before a contact or a joint stops it, so those feel a little less
    /// of the forces than there is.
    #[cfg(any(feature = "contacts", feature = "joints"))]
    pub fn substeps_for_damping(&self, dt: f64) -> f64 {
        const DECAY_PER_SUBSTEP: f64 = 0.06;
        const MOST: f64 = 48.0;
        (self.linear_damping * dt / DECAY_PER_SUBSTEP).min(MOST)
    }

    pub fn torque_at(&self, rotation: DQuat) -> DVec3 {
        if self.local_torque == DVec3::ZERO && self.force_arms == DMat3::ZERO {
            return self.torque;
        }
        let axes = rotation_matrix(rotation);
        self.torque + axes * self.local_torque + moment_of(self.force_arms, axes)
    }
}

impl RigidState {
    /// A body that only turns.
    pub fn turning(spin: SpinState, freedom: RotationFreedom) -> Self {
        let zero = DVec3::ZERO;
        Self { position: zero, velocity: zero, inverse_mass: zero, spin, freedom, angle: 0.0 }
    }

    pub fn angular_velocity(&self) -> DVec3 {
        self.freedom.velocity(self.spin)
    }

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.angular_velocity().cross(point - self.position)
    }

    /// Applies an impulse at the pivot, and an angular one.
    pub fn apply_impulse(&mut self, impulse: DVec3, angular: DVec3) {
        self.velocity += impulse * self.inverse_mass;
        self.spin.momentum += self.freedom.allowed(self.spin.rotation, angular);
    }

    /// The acceleration and the allowed torque that `forces` give at this rotation.
    pub fn acceleration_and_torque(&self, forces: &ExternalForces) -> (DVec3, DVec3) {
        let rotation = self.spin.rotation;
        let mut force = forces.force;
        if forces.local_force != DVec3::ZERO {
            force += rotation_matrix(rotation) * forces.local_force;
        }
        let torque = match forces.torque_at(rotation) {
            DVec3::ZERO => DVec3::ZERO,
            torque => self.freedom.allowed(rotation, torque),
        };
        (forces.gravity + force * self.inverse_mass, torque)
    }

    /// Turns with no torque and L·dt = `momentum_dt`.
    pub fn drift(&mut self, momentum_dt: DVec3) {
        self.spin.rotation = self.freedom.drift(self.spin.rotation, momentum_dt);
        if let RotationFreedom::OneAxis { axis, inverse_moment, .. } = self.freedom {
            self.angle += axis.dot(momentum_dt) * inverse_moment;
        }
    }

    /// As [`drift`](Self::drift), but a small free turn takes the `f32` map, at a fifth of the cost.
    #[cfg(any(feature = "contacts", feature = "joints", feature = "fluids"))]
    pub fn drift_quickly(&mut self, momentum_dt: DVec3) {
        use crate::math::{
            geometry::pose::unit,
            rotation::moser_veselov::{Invariants, MAX_PHASE_SQUARED, half_turn},
        };
        if let RotationFreedom::ThreeAxes(inertia) = self.freedom {
            let (axes, scale) =
                (inertia.at(self.spin.rotation.into()).axes, inertia.inverse_moments.max_element());
            let a = (DVec3::from(inertia.inverse_moments) / scale).as_vec3().into();
            let y = (DVec3::from(axes.to_local(momentum_dt.into())) * scale).as_vec3().into();
            let invariants = Invariants::<f32>::new(a, y);
            if invariants.phase_squared() <= MAX_PHASE_SQUARED {
                let e = axes.to_world(
                    bevy::math::Vec3::from(half_turn(a, y, invariants)).as_dvec3().into(),
                );
                self.spin.rotation =
                    unit(DQuat::from_vec4(DVec3::from(e).extend(1.0)) * self.spin.rotation);
                return;
            }
        }
        self.drift(momentum_dt);
    }

    /// Turns straight through the angle `turn`, if that is too small to have any wobble to speak of. Returns whether it did.
    #[cfg(feature = "contacts")]
    pub fn turn_if_slow(&mut self, turn: DVec3) -> bool {
        const SLOW_TURN: f64 = 1e-3;
        let is_slow = turn.length_squared() < SLOW_TURN * SLOW_TURN;
        if is_slow {
            let rotation = DQuat::from_vec4((turn / 2.0).extend(1.0)) * self.spin.rotation;
            // One step of Newton's method for 1/|q|, from 1.
            self.spin.rotation = rotation * (1.5 - 0.5 * rotation.length_squared());
        }
        is_slow
    }

    /// Half a kick, a drift and half a kick, as many times as [`substeps`](Self::substeps) says.
    pub fn advance(&mut self, forces: &ExternalForces, dt: f64) {
        self.advance_by(Self::drift, forces, dt);
    }

    /// The same, with a choice of `drift`.
    pub fn advance_by(
        &mut self,
        drift: impl Fn(&mut Self, DVec3),
        forces: &ExternalForces,
        dt: f64,
    ) {
        let substeps = self.substeps(forces, dt);
        let h = dt / f64::from(substeps);
        let (linear, angular) =
            (Decay::new(forces.linear_damping, h), Decay::new(forces.angular_damping, h));
        let mut first = self.acceleration_and_torque(forces);
        for _ in 0..substeps {
            let (velocity, momentum) = (self.velocity.into(), self.spin.momentum.into());
            self.position += DVec3::from(linear.mean(velocity, first.0.into())) * h;
            drift(self, DVec3::from(angular.mean(momentum, first.1.into())) * h);
            let last = self.acceleration_and_torque(forces);
            self.velocity = linear.end(velocity, first.0.into(), last.0.into()).into();
            self.spin.momentum = angular.end(momentum, first.1.into(), last.1.into()).into();
            first = last;
        }

        if forces.linear_damping * dt > 0.0 {
            self.velocity = flush_subnormal(self.velocity);
        }
        if forces.angular_damping * dt > 0.0 {
            let inverse_inertia = trace(self.freedom.inverse_tensor(self.spin.rotation));
            let angle_left =
                self.spin.momentum.abs().element_sum() * inverse_inertia / forces.angular_damping;
            let has_died_away = first.1 == DVec3::ZERO && angle_left < NEGLIGIBLE_ANGLE;
            self.spin.momentum =
                if has_died_away { DVec3::ZERO } else { flush_subnormal(self.spin.momentum) };
        }
    }

    /// Free rotation is exact at any speed, but kicks that come once in a whole wobble resonate with
    /// it. So a tick is split until each piece covers one radian of phase, and little of a pendulum's swing.
    pub fn substeps(&self, forces: &ExternalForces, dt: f64) -> u32 {
        let SpinState { rotation, momentum } = self.spin;
        let steady = forces.local_force == DVec3::ZERO
            && forces.force_arms == DMat3::ZERO
            && (matches!(self.freedom, RotationFreedom::OneAxis { .. })
                || forces.torque == DVec3::ZERO && forces.local_torque == DVec3::ZERO);
        if steady {
            return 1;
        }
        let phase = |momentum: DVec3| match momentum * dt {
            turn if self.freedom.is_gentle(turn.length_squared()) => 1.0,
            turn => self.freedom.phase(rotation, turn),
        };
        let mut substeps =
            phase(momentum).max(phase(momentum + self.acceleration_and_torque(forces).1 * dt));
        if forces.force_arms != DMat3::ZERO {
            substeps = substeps.max(self.pendulum_substep_rate(forces.force_arms) * dt);
        }
        (substeps.ceil() as u32).clamp(1, MAX_SUBSTEPS)
    }

    /// The substeps a second that a pendulum needs. It is built from conserved quantities, because a
    /// count that changed in step with the swing would pump energy into it.
    fn pendulum_substep_rate(&self, force_arms: DMat3) -> f64 {
        let axes = rotation_matrix(self.spin.rotation);
        let arms = |frame: DMat3| {
            let force_arms = force_arms * frame;
            DVec3::new(
                force_arms.x_axis.length(),
                force_arms.y_axis.length(),
                force_arms.z_axis.length(),
            )
        };
        let (depth, stiffness, phase_per_energy) =
            if let RotationFreedom::ThreeAxes(inertia) = self.freedom {
                let (a, arms) =
                    (DVec3::from(inertia.inverse_moments), arms(inertia.frame.basis().into()));
                let slowest = a.map(|a| if a > 0.0 { a } else { f64::INFINITY }).min_element();
                let pairs = a.x * a.y + a.y * a.z + a.z * a.x;
                // A turn about one axis moves the arms along the other two.
                (
                    arms.element_sum(),
                    a.dot(arms.element_sum() - arms),
                    a.element_sum() + pairs / slowest,
                )
            } else {
                let inverse_inertia = trace(self.freedom.inverse_tensor(self.spin.rotation));
                let depth = arms(DMat3::IDENTITY).element_sum();
                (depth, inverse_inertia * depth, 8.0 * inverse_inertia)
            };
        let height = depth - trace(force_arms * axes.transpose());
        let most_energy = 0.5 * self.spin.momentum.dot(self.angular_velocity()) + height;
        (stiffness.sqrt() / PENDULUM_PHASE_PER_SUBSTEP)
            .max((2.0 * most_energy * phase_per_energy).sqrt())
    }
}
