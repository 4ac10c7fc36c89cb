//! A place at which two bodies can take an impact.

use bevy::math::DVec3;

use crate::{
    math::{complementarity::PUSH_ONLY, motion::velocity::SolverVelocity},
    solver::{
        jacobian::{Jacobian, slip_response},
        layout::FIXED,
    },
};

/// An impulse or a velocity, as its parts along a point's normal and across it.
#[derive(Clone, Copy, Default)]
pub(crate) struct ContactVector {
    pub along: f64,
    pub across: DVec3,
}

impl ContactVector {
    pub fn dot(self, other: Self) -> f64 {
        self.along * other.along + self.across.dot(other.across)
    }

    pub fn lerp(self, other: Self, share: f64) -> Self {
        Self {
            along: self.along + (other.along - self.along) * share,
            across: self.across.lerp(other.across, share),
        }
    }
}

/// Each pair of values is for the first body and the second.
#[derive(Clone, Copy)]
pub(crate) struct ImpactPoint {
    /// Along the normal, or about the axis of a stop.
    pub row: Jacobian,
    /// From each pivot to the point.
    pub anchors: [DVec3; 2],
    pub friction: f64,
    /// What belts add to its slip.
    pub surface_velocity: DVec3,
    /// The separating speeds that it is to reach at least: in a dead hit, and with its restitution or its kick.
    pub dead_speed: f64,
    pub target_speed: f64,
    pub is_kick: bool,
    /// The speed at which it may go on closing, where a kinematic body [gives way](crate::solver::pinching).
    pub yield_speed: f64,
    /// The least and the greatest impulse along the normal. Only a joint can pull.
    pub limits: [f64; 2],
    /// On the second body.
    pub impulse: ContactVector,
}

impl ImpactPoint {
    /// Keeps `body` from turning against `axis`.
    pub fn stop(body: usize, axis: DVec3) -> Self {
        Self::support(
            Jacobian { bodies: [FIXED, body], linear: DVec3::ZERO, angular: [DVec3::ZERO, axis] },
            PUSH_ONLY,
        )
    }

    /// A `row` that only holds, with an impulse within `limits`.
    pub fn support(row: Jacobian, limits: [f64; 2]) -> Self {
        Self {
            row,
            anchors: [DVec3::ZERO; 2],
            friction: 0.0,
            surface_velocity: DVec3::ZERO,
            dead_speed: 0.0,
            target_speed: 0.0,
            is_kick: false,
            yield_speed: 0.0,
            limits,
            impulse: ContactVector::default(),
        }
    }

    /// How fast the two are parting.
    #[inline]
    pub fn speed(&self, bodies: &[SolverVelocity]) -> f64 {
        self.row.speed(bodies) + self.yield_speed
    }

    /// How fast a side that cannot be pushed is closing on the other.
    pub fn driving_speed(&self, bodies: &[SolverVelocity]) -> f64 {
        let [a, b] = [0, 1].map(|side| match &bodies[self.row.bodies[side]] {
            body if body.can_be_pushed => 0.0,
            body => body.linear.dot(self.row.linear) + body.angular.dot(self.row.angular[side]),
        });
        a - b
    }

    /// The velocity of the second body's surface over the first's.
    #[inline]
    pub fn slip(&self, bodies: &[SolverVelocity]) -> DVec3 {
        let [a, b] = [0, 1].map(|side| bodies[self.row.bodies[side]].at(self.anchors[side]));
        let relative = b - a + self.surface_velocity;
        relative - self.row.linear * relative.dot(self.row.linear)
    }

    /// Makes its impulse this one.
    #[inline]
    pub fn set_impulse(&mut self, bodies: &mut [SolverVelocity], impulse: ContactVector) {
        let old = core::mem::replace(&mut self.impulse, impulse);
        let (along, across) = (impulse.along - old.along, impulse.across - old.across);
        if along == 0.0 && across == DVec3::ZERO {
            return;
        }
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let angular = self.row.angular[side] * along + self.anchors[side].cross(across);
            bodies[self.row.bodies[side]]
                .apply_impulse((self.row.linear * along + across) * sign, angular * sign);
        }
    }

    /// No less than the slip that a unit impulse across the normal makes, in any direction.
    pub fn slip_response(&self, bodies: &[SolverVelocity]) -> f64 {
        let [a, b] = self.row.bodies.map(|body| &bodies[body]);
        slip_response(self.row.linear, |impulse| {
            a.response(self.anchors[0], impulse) + b.response(self.anchors[1], impulse)
        })
    }
}
