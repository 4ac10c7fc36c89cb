//! The bodies that are stepped one by one in `f64`: those that are kinematic, carried, mounted or jointed.
//!
//! Angular momentum stays the state. Within a substep the constraints work on ω, with the inverse inertia
//! held fixed, and each angular impulse is also summed. That sum goes into L before the body turns, and ω
//! is then derived afresh. So equal and opposite impulses keep the total L exactly.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};

use super::{layout::BodySource, outcome::PushedBody};
use crate::{
    body::state::BodyType,
    math::{
        motion::{
            hinge_drive::HingeDrive,
            rigid::{ExternalForces, RigidState},
            velocity::{ParentVelocity, SolverVelocity},
        },
        rotation::{freedom::RotationFreedom, precise_step::SpinState},
    },
};

/// A hinge on a limit that turns by fewer radians a second than this has only the rounding of its impulses left.
const RATE_ROUNDING: f64 = 1e-9;

/// Where a body has got to within the tick.
#[derive(Clone, Copy)]
pub(crate) struct SubstepPose {
    /// Of its pivot, which is its mount if it has one and else its centre of mass, in the world.
    pub position: DVec3,
    /// The rotation since the start of the tick.
    pub turn: DQuat,
}

/// Lists with one index, so that the innermost loops read only what they need.
pub(crate) struct SolverBodies {
    pub states: Vec<SolverBody>,
    pub velocities: Vec<SolverVelocity>,
    pub poses: Vec<SubstepPose>,
    /// Whether a joint or a hinge has changed its velocity in the last turn.
    pub are_changed: Vec<bool>,
}

impl SolverBodies {
    pub fn new(states: Vec<SolverBody>) -> Self {
        let start = |body: &SolverBody| SubstepPose {
            position: body.rigid.position,
            turn: DQuat::IDENTITY,
        };
        let velocities = states.iter().map(SolverBody::velocity).collect();
        let are_changed = vec![false; states.len()];
        Self { velocities, are_changed, poses: states.iter().map(start).collect(), states }
    }

    /// Applies gravity, forces and damping for a substep of `h`.
    pub fn integrate_velocities(&mut self, h: f64) {
        for (body, velocity) in self.states.iter_mut().zip(&mut self.velocities) {
            body.integrate_velocity(velocity, h);
            body.is_pressed = false;
        }
    }

    /// Moves every body but the links through a substep of `h`.
    pub fn integrate_positions(&mut self, h: f64) {
        let motions = self.velocities.iter_mut().zip(&mut self.poses);
        for (body, (velocity, pose)) in self.states.iter_mut().zip(motions) {
            if !body.is_link {
                body.integrate_position(velocity, pose, h);
            }
        }
    }

    /// The dynamic bodies that have got an impulse.
    pub fn pushed(&self) -> impl Iterator<Item = PushedBody> {
        let pushed = self.states.iter().filter(|body| body.is_dynamic() && body.got_impulse);
        pushed.filter_map(|body| Some(PushedBody::new(body.prepared_index?, &body.rigid)))
    }

    /// Adds what the constraints have done to each body's own state.
    pub fn store_impulses(&mut self) {
        for (body, velocity) in self.states.iter_mut().zip(&mut self.velocities) {
            body.store_impulses(velocity);
        }
    }
}

pub(crate) struct SolverBody {
    /// Its index in `PreparedBodies`. The fixed body has none.
    pub prepared_index: Option<usize>,
    pub body_type: BodyType,
    pub rigid: RigidState,
    pub forces: ExternalForces,
    pub drive: Option<HingeDrive>,
    pub parent_velocity: ParentVelocity,
    /// The distance from its pivot to its furthest point.
    pub bounding_radius: f64,
    /// Whether it is a dynamic link of a mechanism, which moves it.
    pub is_link: bool,
    /// Whether an edge has pushed it: at any time in this tick, and in this substep.
    pub got_impulse: bool,
    pub is_pressed: bool,
    /// What the external forces give it in this substep.
    pub acceleration: DVec3,
    pub torque: DVec3,
    start_rotation: DQuat,
    /// The time since the tick began.
    elapsed: f64,
}

impl SolverBody {
    pub fn fixed() -> Self {
        let at_rest = SpinState { rotation: DQuat::IDENTITY, momentum: DVec3::ZERO };
        Self {
            prepared_index: None,
            body_type: BodyType::Static,
            rigid: RigidState::turning(at_rest, RotationFreedom::NONE),
            forces: ExternalForces::NONE,
            drive: None,
            parent_velocity: default(),
            is_link: false,
            bounding_radius: 0.0,
            got_impulse: false,
            is_pressed: false,
            acceleration: DVec3::ZERO,
            torque: DVec3::ZERO,
            start_rotation: DQuat::IDENTITY,
            elapsed: 0.0,
        }
    }

    pub fn new(BodySource { index, prepared, proxy }: BodySource, is_link: bool) -> Self {
        let state = &prepared.state;
        Self {
            prepared_index: Some(index),
            body_type: state.body_type,
            rigid: state.rigid,
            forces: prepared.forces,
            drive: state.drive,
            parent_velocity: proxy.trajectory.parent_velocity,
            is_link,
            bounding_radius: proxy.extent.radius,
            acceleration: proxy.trajectory.acceleration,
            start_rotation: state.rigid.spin.rotation,
            ..Self::fixed()
        }
    }

    pub fn is_dynamic(&self) -> bool {
        self.body_type == BodyType::Dynamic
    }

    fn velocity(&self) -> SolverVelocity {
        SolverVelocity::new(&self.rigid, self.is_dynamic(), self.parent_velocity)
    }

    fn store_impulses(&mut self, velocity: &mut SolverVelocity) {
        velocity.store_impulses(&mut self.rigid, self.parent_velocity);
        if self.is_dynamic()
            && self.drive.as_ref().is_some_and(|drive| drive.limits.contains(&self.rigid.angle))
            && self.rigid.angular_velocity().length() < RATE_ROUNDING
        {
            self.rigid.spin.momentum = DVec3::ZERO;
        }
    }

    fn integrate_velocity(&mut self, velocity: &mut SolverVelocity, h: f64) {
        if self.is_dynamic() {
            (self.acceleration, self.torque) = velocity.apply_forces(&self.rigid, &self.forces, h);
        }
    }

    fn integrate_position(
        &mut self,
        velocity: &mut SolverVelocity,
        pose: &mut SubstepPose,
        h: f64,
    ) {
        if self.body_type == BodyType::Static {
            return;
        }
        self.store_impulses(velocity);
        let mean_velocity = self.rigid.velocity - self.flight_acceleration() * (h / 2.0);
        self.rigid.position += mean_velocity * h;
        let start_spin = velocity.angular;
        self.rotate((start_spin - self.parent_velocity.angular) * h, h);
        self.arrive(velocity, pose, h);
    }

    /// Brings `velocity` and `pose` up to date, once its `rigid` has been moved on by `h`.
    pub fn arrive(&mut self, velocity: &mut SolverVelocity, pose: &mut SubstepPose, h: f64) {
        *velocity = self.velocity();
        self.elapsed += h;
        *pose = SubstepPose {
            position: self.rigid.position + self.parent_velocity.linear * self.elapsed,
            turn: self.world_rotation() * self.start_rotation.conjugate(),
        };
    }

    /// The solver's velocity is that at the end of the substep. A body in flight gains it at this rate, which keeps
    /// it on its parabola. A pressed body moves throughout at the velocity that its contacts have agreed on.
    pub fn flight_acceleration(&self) -> DVec3 {
        if self.is_pressed { DVec3::ZERO } else { self.acceleration }
    }

    /// With the turn that its parents have made since the tick began.
    fn world_rotation(&self) -> DQuat {
        self.parent_velocity.carry(self.rigid.spin.rotation, self.elapsed)
    }

    /// Turns freely for `h`, in which the present ω would cover the angle `turn`.
    fn rotate(&mut self, turn: DVec3, h: f64) {
        if !(self.is_pressed && self.drive.is_none() && self.rigid.turn_if_slow(turn)) {
            self.rigid.drift_quickly(self.rigid.spin.momentum * h);
        }
        if let Some(drive) = &self.drive {
            self.rigid.angle = self.rigid.angle.clamp(drive.limits[0], drive.limits[1]);
        }
    }
}
