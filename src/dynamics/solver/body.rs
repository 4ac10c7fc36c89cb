//! A body inside the solver.

use bevy::math::{DMat3, DQuat, DVec3};

use crate::{
    body::state::BodyType,
    collision::{body_proxy::BodyProxy, parent_velocity::ParentVelocity},
    dynamics::sleeping::STILL_SPEED,
    forces::prepare::PreparedBody,
    math::{
        geometry::{
            bounds::Bounds,
            tensor::{rotation_from_vector, rotation_matrix},
        },
        motion::{
            hinge_drive::{HingeDrive, HingeState},
            rigid::{ExternalForces, RigidState},
        },
        rotation::{freedom::RotationFreedom, precise_step::SpinState},
        simd::decay::Decay,
    },
};

/// A pressed body that turns by fewer radians than this in a substep has no wobble to speak of, and is
/// turned straight about ω.
const CREEP: f64 = 1e-3;

/// What the innermost loop reads and writes. Unlike a body's own velocities, these include its carriage.
#[derive(Clone, Copy)]
pub(crate) struct SolverVelocity {
    pub linear: DVec3,
    pub angular: DVec3,
    /// The angular impulse that has yet to be added to the body's momentum.
    pub angular_impulse: DVec3,
    pub inverse_mass: DVec3,
    pub inverse_tensor: DMat3,
}

impl SolverVelocity {
    fn turn(&mut self, impulse: DVec3) {
        self.angular += self.inverse_tensor * impulse;
        self.angular_impulse += impulse;
    }
}

/// Where a body has got to within the tick.
#[derive(Clone, Copy)]
pub(crate) struct DeltaPose {
    pub position: DVec3,
    /// The turn since the start, and the integral of ω, which does not wrap.
    pub turn: DMat3,
    pub swept: DVec3,
}

pub(crate) struct SolverBody {
    pub batch: Option<usize>,
    pub body_type: BodyType,
    pub rigid: RigidState,
    pub mass: f64,
    pub forces: ExternalForces,
    pub drive: Option<HingeDrive>,
    pub parent_velocity: ParentVelocity,
    /// The time since the tick began.
    elapsed: f64,
    /// Its thinnest piece, and the distance to its furthest point.
    pub size: f64,
    pub bounding_radius: f64,
    /// Whether a contact has pushed it: in this tick, and in this substep.
    pub was_pressed: bool,
    pub is_pressed: bool,
    /// What the loads do in this substep.
    pub acceleration: DVec3,
    pub torque: DVec3,
    /// Its position and rotation when the tick began.
    start: (DVec3, DQuat),
    /// The hinge before this substep, and the change of rate that its drive has made.
    swing: HingeState,
    driven: f64,
}

impl SolverBody {
    pub fn fixed() -> Self {
        let (zero, start) = (DVec3::ZERO, DQuat::IDENTITY);
        Self {
            batch: None,
            body_type: BodyType::Static,
            rigid: RigidState::turning(
                SpinState { rotation: start, momentum: zero },
                RotationFreedom::NONE,
            ),
            mass: 0.0,
            forces: ExternalForces::NONE,
            drive: None,
            parent_velocity: ParentVelocity::default(),
            elapsed: 0.0,
            size: f64::INFINITY,
            bounding_radius: 0.0,
            was_pressed: false,
            is_pressed: false,
            acceleration: zero,
            torque: zero,
            start: (zero, start),
            swing: HingeState { angle: 0.0, rate: 0.0, acceleration: 0.0 },
            driven: 0.0,
        }
    }

    pub fn new(body: &BodyProxy, PreparedBody { state, forces, .. }: &PreparedBody) -> Self {
        let pieces = body.pieces.list.iter();
        let corner =
            |bounds: Bounds| ((bounds.center() - state.point).abs() + bounds.half_size()).length();
        Self {
            batch: body.batch,
            body_type: state.body_type,
            rigid: state.rigid,
            mass: state.mass,
            forces: *forces,
            drive: state.drive,
            parent_velocity: body.parent_velocity,
            size: pieces.clone().map(|piece| piece.size).fold(f64::INFINITY, f64::min),
            bounding_radius: pieces.map(|piece| corner(piece.bounds)).fold(0.0, f64::max),
            acceleration: body.acceleration,
            start: (state.rigid.position, state.rigid.spin.rotation),
            ..Self::fixed()
        }
    }

    pub fn velocity(&self) -> SolverVelocity {
        let inverse_tensor = self.rigid.freedom.inverse_tensor(self.rigid.spin.rotation);
        SolverVelocity {
            linear: self.rigid.velocity + self.parent_velocity.linear,
            angular: inverse_tensor * self.rigid.spin.momentum + self.parent_velocity.angular,
            angular_impulse: DVec3::ZERO,
            inverse_mass: self.rigid.inverse_mass,
            inverse_tensor: if self.body_type == BodyType::Dynamic {
                inverse_tensor
            } else {
                DMat3::ZERO
            },
        }
    }

    /// Takes in what the contacts have done to `velocity`.
    pub fn absorb(&mut self, velocity: &mut SolverVelocity) {
        if self.body_type == BodyType::Dynamic {
            self.rigid.velocity = velocity.linear - self.parent_velocity.linear;
            self.rigid.apply_impulse(DVec3::ZERO, velocity.angular_impulse);
        }
        velocity.angular_impulse = DVec3::ZERO;
    }

    /// Applies the loads for a substep of `h`.
    pub fn push(&mut self, velocity: &mut SolverVelocity, h: f64) {
        if self.body_type != BodyType::Dynamic {
            return;
        }
        (self.acceleration, self.torque) = self.rigid.rates(&self.forces);
        if let RotationFreedom::OneAxis { axis, inverse_moment, .. } = self.rigid.freedom {
            let (rate, acceleration) = (
                axis.dot(velocity.angular - self.parent_velocity.angular),
                axis.dot(self.torque) * inverse_moment,
            );
            (self.swing, self.driven) =
                (HingeState { angle: self.rigid.angle, rate, acceleration }, 0.0);
        }
        let after = |damping: f64, now: DVec3, rate: DVec3| match damping {
            0.0 => now + rate * h,
            _ => Decay::new(damping, h).end(now.into(), rate.into(), rate.into()).into(),
        };
        let momentum = self.rigid.spin.momentum;
        let own = velocity.linear - self.parent_velocity.linear;
        velocity.linear =
            self.parent_velocity.linear + after(self.forces.linear_damping, own, self.acceleration);
        velocity.turn(after(self.forces.angular_damping, momentum, self.torque) - momentum);
    }

    /// Lets a hinge's spring, motor, friction and limits answer the contacts. Returns the change of rate.
    pub fn resolve_drive(&mut self, velocity: &mut SolverVelocity, h: f64) -> f64 {
        let (Some(drive), RotationFreedom::OneAxis { axis, inverse_moment, .. }, BodyType::Dynamic) =
            (&self.drive, self.rigid.freedom, self.body_type)
        else {
            return 0.0;
        };
        if inverse_moment == 0.0 {
            return 0.0;
        }
        let rate = axis.dot(velocity.angular - self.parent_velocity.angular);
        let change = drive.resolve(self.swing, rate - self.driven, inverse_moment, h) - rate;
        self.driven += change;
        velocity.turn(axis * (change / inverse_moment));
        change.abs()
    }

    /// Moves on by `h`, and brings `velocity` and `delta_pose` up to the new pose. Returns the loads' work.
    pub fn drift(
        &mut self,
        velocity: &mut SolverVelocity,
        delta_pose: &mut DeltaPose,
        h: f64,
    ) -> f64 {
        if self.body_type == BodyType::Static {
            return 0.0;
        }
        self.absorb(velocity);
        // In flight, the mean velocity keeps to the parabola.
        let lag = if self.is_pressed { DVec3::ZERO } else { self.acceleration * (h / 2.0) };
        let (travel, spin) = ((self.rigid.velocity - lag) * h, velocity.angular);
        let turn = (spin - self.parent_velocity.angular) * h;
        self.rigid.position += travel;
        if self.is_pressed && self.drive.is_none() && turn.length_squared() < CREEP * CREEP {
            let rotation = DQuat::from_vec4((turn / 2.0).extend(1.0)) * self.rigid.spin.rotation;
            self.rigid.spin.rotation = rotation * (1.5 - 0.5 * rotation.length_squared());
        } else {
            self.rigid.drift_quickly(self.rigid.spin.momentum * h);
        }
        if let Some(drive) = &self.drive {
            self.rigid.angle = self.rigid.angle.clamp(drive.limits[0], drive.limits[1]);
        }
        *velocity = self.velocity();
        self.elapsed += h;
        let swept = (spin + velocity.angular) * (h / 2.0);
        let mut turn = self.rigid.spin.rotation * self.start.1.conjugate();
        if self.parent_velocity.angular != DVec3::ZERO {
            turn = rotation_from_vector(self.parent_velocity.angular * self.elapsed) * turn;
        }
        *delta_pose = DeltaPose {
            position: self.rigid.position + self.parent_velocity.linear * self.elapsed,
            turn: rotation_matrix(turn),
            swept: delta_pose.swept + swept,
        };
        self.mass * self.acceleration.dot(travel) + self.torque.dot(swept)
    }

    /// Twice the kinetic energy that `velocity` stands for, and its terms in a blend toward `other`.
    pub fn energy_terms(&self, velocity: &SolverVelocity, other: &SolverVelocity) -> DVec3 {
        let momentum = self.rigid.spin.momentum + velocity.angular_impulse;
        let (dv, dw, dl) = (
            other.linear - velocity.linear,
            other.angular - velocity.angular,
            other.angular_impulse - velocity.angular_impulse,
        );
        DVec3::new(
            self.mass * velocity.linear.length_squared() + momentum.dot(velocity.angular),
            2.0 * (self.mass * velocity.linear.dot(dv) + momentum.dot(dw)),
            self.mass * dv.length_squared() + dl.dot(dw),
        )
    }

    /// The most that any point of it can be moving at.
    pub fn speed(&self) -> f64 {
        (self.rigid.velocity + self.parent_velocity.linear).length()
            + (self.rigid.angular_velocity() + self.parent_velocity.angular).length()
                * self.bounding_radius
    }

    /// A body that nothing presses on is drifting, however slowly. One that is being pushed out of an
    /// overlap has no velocity, but still gets somewhere in a tick of `dt`.
    pub fn is_still(&self, dt: f64) -> bool {
        if self.body_type != BodyType::Dynamic {
            return self.speed() == 0.0;
        }
        let turn = 2.0 * (self.rigid.spin.rotation * self.start.1.conjugate()).xyz().length();
        let travel = self.rigid.position.distance(self.start.0) + turn * self.bounding_radius;
        self.was_pressed && self.speed().max(travel / dt) < STILL_SPEED * self.size
    }
}
