//! The springs, motors, friction and limits of a hinge, among the other constraints of an island.
//!
//! A hinge is advanced here by the same [`HingeDrive::advance`] as one that touches nothing. The impulse
//! that the other constraints have given it so far is spread over the substep as one more torque. The body
//! then takes the mean rate of that motion before it moves, so that it arrives at the drive's angle, and
//! the final rate after.

use bevy::math::DVec3;

use super::constraints::Pass;
use crate::{
    body::state::BodyState,
    math::{
        motion::{
            hinge_drive::HingeDrive,
            rigid::{ExternalForces, RigidState},
            velocity::SolverVelocity,
        },
        rotation::freedom::RotationFreedom,
    },
};

/// A hinge within this many radians of a limit is at it.
const AT_LIMIT: f64 = 1e-5;

pub(super) struct HingeConstraint {
    drive: HingeDrive,
    axis: DVec3,
    inverse_moment: f64,
    /// The body at the start of the substep.
    start: RigidState,
    /// The rate that the body would have now if no other constraint had pushed it in this substep.
    unpushed_rate: f64,
}

impl HingeConstraint {
    /// `None` unless the body has a hinge and can turn about it.
    pub fn new(state: &BodyState) -> Option<Self> {
        let RotationFreedom::OneAxis { axis, inverse_moment, .. } = state.rigid.freedom else {
            return None;
        };
        let drive = state.drive.filter(|_| inverse_moment > 0.0)?;
        Some(Self { drive, axis, inverse_moment, start: state.rigid, unpushed_rate: 0.0 })
    }

    /// The body was at `start` before the external forces, which have left it with `spin` in its parent.
    pub fn begin_substep(&mut self, start: RigidState, spin: DVec3) {
        (self.start, self.unpushed_rate) = (start, self.axis.dot(spin));
    }

    /// Returns the change of rate that it made. The body has `spin` in its parent.
    pub fn solve(
        &mut self,
        velocity: &mut SolverVelocity,
        spin: DVec3,
        forces: &ExternalForces,
        pass: Pass,
        h: f64,
    ) -> f64 {
        let (mut end, mut forces, rate) = (self.start, *forces, self.axis.dot(spin));
        forces.torque += self.axis * ((rate - self.unpushed_rate) / (self.inverse_moment * h));
        self.drive.advance(&mut end, &forces, h);
        let wanted = match pass {
            Pass::Biased => (end.angle - self.start.angle) / h,
            Pass::Relax => self.axis.dot(end.spin.momentum) * self.inverse_moment,
        };
        let change = wanted - rate;
        self.unpushed_rate += change;
        velocity.apply_angular_impulse(self.axis * (change / self.inverse_moment));
        change
    }

    /// The axis along which each limit pushes that has been reached at `angle`. Those take any impact. A spring, a motor and
    /// friction give way, since their torques are finite.
    pub fn stops(&self, angle: f64) -> impl Iterator<Item = DVec3> {
        let [low, high] = self.drive.limits;
        let stops = [(angle - low, self.axis), (high - angle, -self.axis)];
        stops.into_iter().filter(|&(gap, _)| gap <= AT_LIMIT).map(|(_, axis)| axis)
    }
}
