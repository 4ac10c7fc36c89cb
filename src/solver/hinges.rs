//! The springs, motors, friction and limits of hinges, among the other constraints of an island.
//!
//! A hinge is advanced here by the same [`HingeDrive::advance`] as one that touches nothing. The impulse
//! that the other constraints have given it so far is spread over the substep as one more torque. The body
//! then takes the mean rate of that motion before it moves, so that it arrives at the drive's angle, and
//! the final rate after.

use bevy::math::DVec3;

use super::{
    body::{SolverBodies, SolverBody},
    constraints::{Constraints, Pass},
    impacts::point::ImpactPoint,
};
use crate::math::{
    motion::{hinge_drive::HingeDrive, rigid::RigidState},
    rotation::freedom::RotationFreedom,
};

/// A hinge within this many radians of a limit is at it.
const AT_LIMIT: f64 = 1e-5;

pub(crate) struct HingeConstraints {
    hinges: Vec<HingeConstraint>,
    h: f64,
}

struct HingeConstraint {
    body: usize,
    drive: HingeDrive,
    axis: DVec3,
    inverse_moment: f64,
    /// The body at the start of the substep. `None` before the first.
    start: Option<RigidState>,
    /// The rate that the body would have now if no other constraint had pushed it in this substep.
    unpushed_rate: f64,
}

impl HingeConstraints {
    /// One for each dynamic body that has a hinge and can turn about it, unless it has joints too.
    pub fn new(bodies: &SolverBodies, h: f64) -> Self {
        let hinge = |(index, body): (usize, &SolverBody)| {
            let RotationFreedom::OneAxis { axis, inverse_moment, .. } = body.rigid.freedom else {
                return None;
            };
            let drive = body
                .drive
                .filter(|_| body.is_dynamic() && !body.is_link && inverse_moment > 0.0)?;
            Some(HingeConstraint {
                body: index,
                drive,
                axis,
                inverse_moment,
                start: None,
                unpushed_rate: 0.0,
            })
        };
        Self { hinges: bodies.states.iter().enumerate().filter_map(hinge).collect(), h }
    }
}

impl HingeConstraint {
    fn rate(&self, bodies: &SolverBodies) -> f64 {
        let parent_velocity = bodies.states[self.body].parent_velocity.angular;
        self.axis.dot(bodies.velocities[self.body].angular - parent_velocity)
    }

    /// Returns the change of speed that it made at the body's furthest point.
    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass, h: f64) -> f64 {
        let Some(start) = self.start else { return 0.0 };
        let (body, rate) = (&bodies.states[self.body], self.rate(bodies));
        let (mut end, mut forces) = (start, body.forces);
        forces.torque += self.axis * ((rate - self.unpushed_rate) / (self.inverse_moment * h));
        self.drive.advance(&mut end, &forces, h);
        let wanted = match pass {
            Pass::Biased => (end.angle - start.angle) / h,
            Pass::Relax => self.axis.dot(end.spin.momentum) * self.inverse_moment,
        };
        let change = wanted - rate;
        self.unpushed_rate += change;
        bodies.velocities[self.body]
            .apply_angular_impulse(self.axis * (change / self.inverse_moment));
        bodies.are_changed[self.body] = true;
        change * body.bounding_radius
    }
}

impl Constraints for HingeConstraints {
    fn drift(&mut self, bodies: &mut SolverBodies) {
        self.solve(bodies, Pass::Relax, None);
    }

    /// A limit that has been reached takes any impact. A spring, a motor and friction give way, since their
    /// torques are finite.
    fn supports(&self, bodies: &SolverBodies, body: usize, points: &mut Vec<ImpactPoint>) {
        for hinge in self.hinges.iter().filter(|hinge| hinge.body == body) {
            let (angle, [low, high]) = (bodies.states[hinge.body].rigid.angle, hinge.drive.limits);
            for (gap, axis) in [(angle - low, hinge.axis), (high - angle, -hinge.axis)] {
                if gap <= AT_LIMIT {
                    points.push(ImpactPoint::stop(hinge.body, axis));
                }
            }
        }
    }

    fn begin_substep(&mut self, bodies: &SolverBodies) {
        for hinge in &mut self.hinges {
            hinge.start = Some(bodies.states[hinge.body].rigid);
        }
    }

    fn after_forces(&mut self, bodies: &SolverBodies) {
        for hinge in &mut self.hinges {
            hinge.unpushed_rate = hinge.rate(bodies);
        }
    }

    fn warm_start(&mut self, bodies: &mut SolverBodies) {
        self.solve(bodies, Pass::Biased, None);
    }

    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass, _: Option<f64>) -> f64 {
        let changes = self.hinges.iter_mut().map(|hinge| hinge.solve(bodies, pass, self.h));
        changes.fold(0.0, |largest, change| largest.max(change * change))
    }
}
