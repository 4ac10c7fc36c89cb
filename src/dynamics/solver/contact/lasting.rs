//! Telling a contact that lasts, which can be [rolled](crate::dynamics::solver::rolling), from a hit or an overlap.

use super::constraint::ContactConstraint;
use crate::{
    dynamics::solver::body::SolverBodies,
    shape::tolerances::{ARRIVED, LINEAR_SLOP},
};

/// A pressed point closes between two kicks, by about as much as its own impulse takes back. At more than this many times that, it is being hit.
const MAX_CLOSING: f64 = 1.5;

/// How some contacts stand. That of several together is the greatest of theirs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Apart,
    Touching,
    /// A point that touches closes faster than its last impulse accounts for.
    Closing,
    /// A point is about to hit, has sunk in, or pushes across a gap.
    Disturbed,
}

impl ContactConstraint {
    /// How it stands for the next `time`, with half steps of `half_step`. A point that touches is taken to have no gap, so that it is
    /// held where it is.
    pub fn close_gaps(&mut self, bodies: &SolverBodies, time: f64, half_step: f64) -> Standing {
        let [a, b] = self.bodies.map(|body| &bodies.velocities[body]);
        let pulls = self.bodies.map(|body| bodies.states[body].acceleration.length());
        let (slop, arrived) = (LINEAR_SLOP * self.size, ARRIVED * self.size);
        let fall = pulls[0].max(pulls[1]) * half_step;
        let mut standing = Standing::Apart;
        for point in self.points.iter_mut().filter(|point| point.normal_mass > 0.0) {
            let closing = (a.at(point.anchors[0]) - b.at(point.anchors[1])).dot(self.normal);
            let is_pressed = point.normal_impulse > 0.0;
            let touches = is_pressed || point.separation <= arrived;
            let is_closing =
                closing > fall + MAX_CLOSING * point.normal_impulse / point.normal_mass;
            standing = standing.max(match touches {
                true if point.separation.abs() > slop => Standing::Disturbed,
                true if is_closing => Standing::Closing,
                true => Standing::Touching,
                false if is_closing && closing * time > point.separation - arrived => {
                    Standing::Disturbed
                }
                false => Standing::Apart,
            });
            if touches {
                point.separation = 0.0;
            }
        }
        standing
    }
}
