//! Where a body is at the start of a tick, and where it is heading.

use bevy::{
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};

use crate::{
    forces::prepare::PreparedBody,
    math::motion::velocity::ParentVelocity,
    shape::tolerances::{MAX_DISTANCE, MAX_LENGTH},
};

/// The furthest that turning can move a point, in radii: to the far side of its circle.
pub(crate) const MAX_TURN: f64 = 2.0;

/// A body's motion through a tick in which nothing hits it. All is in the world but `local_pivot`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trajectory {
    pub origin: DVec3,
    pub rotation: DQuat,
    /// The point that it turns about: its mount, or else its centre of mass.
    pub pivot: DVec3,
    pub local_pivot: DVec3,
    /// Those of the pivot. The velocity includes `parent_velocity`.
    pub velocity: DVec3,
    pub acceleration: DVec3,
    /// It includes the parent's too.
    pub angular_velocity: DVec3,
    pub parent_velocity: ParentVelocity,
    /// The angle that it turns through, in radians, up to [`MAX_TURN`].
    pub turn: f64,
    /// How much further than all this says it may get, in any direction: because it is only an estimate, or
    /// because a hit is expected.
    pub uncertainty: f64,
}

impl Trajectory {
    pub fn at_rest(origin: DVec3, rotation: DQuat) -> Self {
        Self { origin, rotation, pivot: origin, ..default() }
    }

    #[inline]
    pub fn new(body: &PreparedBody, parent_velocity: ParentVelocity, dt: f64) -> Self {
        let (state, rigid) = (&body.state, &body.state.rigid);
        let (acceleration, torque) = rigid.acceleration_and_torque(&body.forces_in_flight());
        let angular_velocity = rigid.angular_velocity() + parent_velocity.angular;
        let spin = match torque {
            DVec3::ZERO => angular_velocity,
            _ => angular_velocity + state.inverse_inertia() * torque * dt,
        };
        Self {
            origin: rigid.position - rigid.spin.rotation * state.local_pivot,
            rotation: rigid.spin.rotation,
            pivot: rigid.position,
            local_pivot: state.local_pivot,
            velocity: rigid.velocity + parent_velocity.linear,
            acceleration,
            angular_velocity,
            parent_velocity,
            turn: if spin.is_finite() { (spin.length() * dt).min(MAX_TURN) } else { f64::NAN },
            uncertainty: 0.0,
        }
    }

    /// Whether it is near enough and slow enough for its bounds to be held. NaN is neither.
    #[inline]
    pub fn is_in_range(&self, dt: f64) -> bool {
        let travel = (self.velocity.length() + self.acceleration.length() * dt) * dt;
        travel + self.uncertainty < MAX_LENGTH
            && self.origin.abs().cmplt(DVec3::splat(MAX_DISTANCE)).all()
            && self.turn <= MAX_TURN
    }

    /// How far a `travel` in `dt` is off its course. That covers any part of its fall, since something may hold it up.
    #[inline]
    pub fn deflection(&self, travel: DVec3, dt: f64) -> f64 {
        let (change, fall) = (travel - self.velocity * dt, self.acceleration * (dt * dt));
        let fallen = change.dot(fall) / fall.length_squared().max(f64::MIN_POSITIVE);
        change.distance(fall * fallen.clamp(0.0, 1.0))
    }

    #[inline]
    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.angular_velocity.cross(point - self.pivot)
    }

    pub fn body_to_world(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.origin)
    }

    pub fn world_to_body(&self) -> DAffine3 {
        let back = self.rotation.conjugate();
        DAffine3::from_rotation_translation(back, back * -self.origin)
    }

    pub fn has_pose_of(&self, other: &Self) -> bool {
        (self.origin, self.rotation) == (other.origin, other.rotation)
    }

    /// Whether a parent is moving it.
    pub fn is_carried(&self) -> bool {
        self.parent_velocity != ParentVelocity::default()
    }

    pub fn is_motionless(&self) -> bool {
        self.velocity == DVec3::ZERO && self.acceleration == DVec3::ZERO && self.turn == 0.0
    }
}
