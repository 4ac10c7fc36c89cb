//! A place at which two bodies can take an impact.

use bevy::math::DVec3;

use crate::{
    dynamics::solver::{
        body::SolverBodies,
        jacobian::{Jacobian, slip_response},
        layout::FIXED,
    },
    math::complementarity::PUSH_ONLY,
    shape::tolerances::{ARRIVED, LINEAR_SLOP},
};

/// Each pair of values is for the first body and the second.
#[derive(Clone, Copy)]
pub(crate) struct ImpactPoint {
    pub bodies: [usize; 2],
    /// From the first toward the second. It is zero for a stop.
    pub normal: DVec3,
    /// From each pivot to the point.
    pub anchors: [DVec3; 2],
    /// The angular impulse that goes with a unit impulse along the normal, before the first body's minus sign.
    pub moments: [DVec3; 2],
    pub separation: f64,
    pub size: f64,
    pub friction: f64,
    pub restitution: f64,
    /// The least speed at which it is to leave. It is spent on its first hit.
    pub kick: f64,
    /// What belts add to its slip.
    pub surface_velocity: DVec3,
    /// An approach that is no faster than this is left to the soft contact.
    pub hit_speed: f64,
    /// The same, but for starting an impact. It is higher where the soft contact is already pressed.
    pub first_hit_speed: f64,
    /// The speed at which it should leave for its depth alone. It never gets more than it came with.
    pub recovery_speed: f64,
    /// The speed at which it may go on closing, where a kinematic body [gives way](crate::dynamics::solver::pinching).
    pub yield_speed: f64,
    /// The least and the greatest impulse along the normal. Only a joint can pull.
    pub limits: [f64; 2],
    /// On the second body, from all the impacts so far.
    pub impulse: DVec3,
    /// The same along the normal, or about the axis of a stop.
    pub normal_impulse: f64,
}

impl ImpactPoint {
    /// Keeps `body` from turning against `axis`.
    pub fn stop(body: usize, axis: DVec3) -> Self {
        Self::support(
            Jacobian { bodies: [FIXED, body], linear: DVec3::ZERO, angular: [DVec3::ZERO, axis] },
            PUSH_ONLY,
        )
    }

    /// A `row` that starts no impact, but holds in any, with an impulse within `limits`.
    pub fn support(row: Jacobian, limits: [f64; 2]) -> Self {
        Self {
            bodies: row.bodies,
            normal: row.linear,
            anchors: [DVec3::ZERO; 2],
            moments: row.angular,
            separation: 0.0,
            size: 0.0,
            friction: 0.0,
            restitution: 0.0,
            kick: 0.0,
            surface_velocity: DVec3::ZERO,
            hit_speed: f64::INFINITY,
            first_hit_speed: f64::INFINITY,
            recovery_speed: 0.0,
            yield_speed: 0.0,
            limits,
            impulse: DVec3::ZERO,
            normal_impulse: 0.0,
        }
    }

    pub fn has_arrived(&self) -> bool {
        self.separation <= ARRIVED * self.size
    }

    /// Whether it takes part in an impact that another point has started. So all the corners of a flat landing hit
    /// together, though the body is not quite level.
    pub fn is_touching(&self) -> bool {
        self.separation <= LINEAR_SLOP * self.size
    }

    /// Whether closing at `speed` is a hit, where it usually takes more than `least`. A kick comes unless it is leaving already.
    pub fn hits_at(&self, speed: f64, least: f64) -> bool {
        speed > if self.kick > 0.0 { -self.kick / 2.0 } else { least }
    }

    /// That of the second body less that of the first, while they drift.
    pub fn acceleration(&self, bodies: &SolverBodies) -> DVec3 {
        let [a, b] = self.bodies.map(|body| bodies.states[body].flight_acceleration());
        b - a
    }

    /// How fast the two are closing, when there is `time_left` of the substep.
    pub fn approach_speed(&self, bodies: &SolverBodies, time_left: f64) -> f64 {
        let [a, b] = self.bodies.map(|body| &bodies.velocities[body]);
        let linear = b.linear - a.linear - self.acceleration(bodies) * time_left;
        a.angular.dot(self.moments[0])
            - b.angular.dot(self.moments[1])
            - linear.dot(self.normal)
            - self.yield_speed
    }

    /// The part of that which comes of a side that cannot be pushed.
    pub fn driving_speed(&self, bodies: &SolverBodies) -> f64 {
        let [a, b] = [0, 1].map(|side| match &bodies.velocities[self.bodies[side]] {
            body if body.can_be_pushed => 0.0,
            body => body.linear.dot(self.normal) + body.angular.dot(self.moments[side]),
        });
        a - b
    }

    /// The velocity of the second body's surface over the first's, at the same moment.
    pub fn slip(&self, bodies: &SolverBodies, time_left: f64) -> DVec3 {
        let [a, b] = [0, 1].map(|side| {
            let velocity = &bodies.velocities[self.bodies[side]];
            velocity.linear + velocity.angular.cross(self.anchors[side])
        });
        let relative = b - a + self.surface_velocity - self.acceleration(bodies) * time_left;
        relative - self.normal * relative.dot(self.normal)
    }

    /// How long it will take to arrive, if it has not and will do so fast enough to be a hit.
    pub fn time_of_impact(&self, bodies: &SolverBodies, time_left: f64) -> Option<f64> {
        if self.has_arrived() {
            return None;
        }
        let speed = self.approach_speed(bodies, time_left);
        let pull = -self.acceleration(bodies).dot(self.normal);
        let at_hit = (speed * speed + 2.0 * pull * self.separation).sqrt();
        (self.hits_at(at_hit, self.hit_speed) && speed + at_hit > 0.0)
            .then(|| 2.0 * self.separation / (speed + at_hit))
    }

    /// Gives the second body an impulse of `along` the normal and `across` it, and the first the opposite.
    pub fn apply(&self, bodies: &mut SolverBodies, along: f64, across: DVec3) {
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let angular = self.moments[side] * along + self.anchors[side].cross(across);
            bodies.velocities[self.bodies[side]]
                .apply_impulse((self.normal * along + across) * sign, angular * sign);
        }
    }

    pub fn along_normal(&self) -> Jacobian {
        Jacobian { bodies: self.bodies, linear: self.normal, angular: self.moments }
    }

    /// No less than the slip that a unit impulse across the normal makes, in any direction.
    pub fn slip_response(&self, bodies: &SolverBodies) -> f64 {
        let [a, b] = self.bodies.map(|body| &bodies.velocities[body]);
        slip_response(self.normal, |impulse| {
            a.response(self.anchors[0], impulse) + b.response(self.anchors[1], impulse)
        })
    }
}
