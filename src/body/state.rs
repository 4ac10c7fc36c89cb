//! The one form in which a body is read from its components, stepped, and written back.

use bevy::math::{DMat3, DQuat, DVec3};

use super::anchor::MountAnchor;
use crate::math::{
    geometry::pose::Pose,
    motion::{
        hinge_drive::HingeDrive,
        rigid::{ExternalForces, RigidState},
    },
};

/// What moves a body: forces, a game, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BodyType {
    Dynamic,
    /// Its `RigidState` has a unit tensor, so that its momentum is its angular velocity.
    Kinematic,
    Static,
}

/// A body with its mount and its written velocity applied.
#[derive(Clone, Copy)]
pub(crate) struct BodyState {
    /// Whether it is dynamic, and has no mount or lock.
    pub is_free: bool,
    /// Whether it goes along with its parent. A dynamic body with joints and no mount does not: its velocities are in the
    /// world frame.
    pub is_carried: bool,
    pub rigid: RigidState,
    pub body_type: BodyType,
    /// Zero unless it is a dynamic `RigidBody`.
    pub mass: f64,
    /// The centre of mass and the pivot, in the frame of `ComputedMass`.
    pub center: DVec3,
    pub local_pivot: DVec3,
    /// One along each world axis that it may move along, and zero along the rest.
    pub free_axes: DVec3,
    pub anchor: Option<MountAnchor>,
    pub drive: Option<HingeDrive>,
    pub parent: Pose,
    /// The pivot and the rotation that the `Transform` stands for.
    pub start_position: DVec3,
    pub start_rotation: DQuat,
}

impl BodyState {
    /// The centre of mass, in the world.
    pub fn world_center(&self) -> DVec3 {
        self.rigid.position + self.rigid.spin.rotation * (self.center - self.local_pivot)
    }

    /// The body after drifting freely for half a tick of `dt`.
    ///
    /// A tick under the force that acts there is exactly a drift, a kick and a drift. That is the leapfrog, which is symplectic,
    /// so a force that depends on position keeps its energy. Taken at the start of the tick, it would gain.
    pub fn midway(mut self, dt: f64) -> Self {
        self.rigid.position += self.rigid.velocity * (dt / 2.0);
        if self.rigid.spin.momentum != DVec3::ZERO {
            self.rigid.drift(self.rigid.spin.momentum * (dt / 2.0));
        }
        self
    }

    /// Takes it through `dt` seconds in which it touches nothing.
    pub fn advance(&mut self, forces: &ExternalForces, dt: f64) {
        match self.drive {
            Some(drive) => drive.advance(&mut self.rigid, forces, dt),
            None => self.rigid.advance(forces, dt),
        }
    }

    /// The tensor that takes an angular impulse to a change of ω.
    pub fn inverse_inertia(&self) -> DMat3 {
        match self.body_type {
            BodyType::Dynamic => self.rigid.freedom.inverse_tensor(self.rigid.spin.rotation),
            _ => DMat3::ZERO,
        }
    }
}
