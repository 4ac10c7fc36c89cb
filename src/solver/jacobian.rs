//! One direction in which two bodies can push each other.

use bevy::math::DVec3;

use crate::math::motion::velocity::SolverVelocity;

/// A row of the constraint Jacobian. A unit impulse along it gives the second body `linear` and its `angular`, and the
/// first the opposite of `linear` and of its own `angular`.
#[derive(Clone, Copy)]
pub(crate) struct Jacobian {
    pub bodies: [usize; 2],
    pub linear: DVec3,
    pub angular: [DVec3; 2],
}

impl Jacobian {
    /// Along `direction`, at the point that is at `anchors` from the two pivots.
    pub fn at_point(bodies: [usize; 2], anchors: [DVec3; 2], direction: DVec3) -> Self {
        Self { bodies, linear: direction, angular: anchors.map(|anchor| anchor.cross(direction)) }
    }

    /// How fast the two are parting along it.
    pub fn speed(&self, bodies: &[SolverVelocity]) -> f64 {
        let [a, b] = self.bodies.map(|body| &bodies[body]);
        self.linear.dot(b.linear - a.linear) + b.angular.dot(self.angular[1])
            - a.angular.dot(self.angular[0])
    }

    /// The [`speed`](Self::speed) that a unit impulse along `other` adds.
    pub fn response_to(&self, other: &Self, bodies: &[SolverVelocity]) -> f64 {
        let mut response = 0.0;
        for (side, other_side, sign) in [(0, 0, 1.0), (0, 1, -1.0), (1, 0, -1.0), (1, 1, 1.0)] {
            let body = &bodies[self.bodies[side]];
            if self.bodies[side] == other.bodies[other_side] && body.can_be_pushed {
                response += sign
                    * (self.linear.dot(other.linear * body.inverse_mass)
                        + self.angular[side].dot(body.inverse_tensor * other.angular[other_side]));
            }
        }
        response
    }

    pub fn apply(&self, bodies: &mut [SolverVelocity], impulse: f64) {
        for (side, impulse) in [(0, -impulse), (1, impulse)] {
            bodies[self.bodies[side]]
                .apply_impulse(self.linear * impulse, self.angular[side] * impulse);
        }
    }
}

/// The matrix of the response of each of `rows` to each, with its rows one after another.
pub(crate) fn response_matrix(rows: &[Jacobian], bodies: &[SolverVelocity]) -> Vec<f64> {
    let mut matrix = vec![0.0; rows.len() * rows.len()];
    for (row, one) in rows.iter().enumerate() {
        for (column, other) in rows[..=row].iter().enumerate() {
            let response = one.response_to(other, bodies);
            (matrix[row * rows.len() + column], matrix[column * rows.len() + row]) =
                (response, response);
        }
    }
    matrix
}

/// No less than the slip that a unit impulse across `normal` makes in any direction, given the `response` to any impulse.
///
/// Across the normal that is a 2 × 2 matrix, and this is its larger eigenvalue. Friction that goes by it converges more
/// slowly than by the matrix's inverse, but when it is cut to its limit, it ends up exactly against the slip.
pub(crate) fn slip_response(normal: DVec3, response: impl Fn(DVec3) -> DVec3) -> f64 {
    let (t, u) = normal.any_orthonormal_pair();
    let along_t = response(t);
    let (tt, tu, uu) = (t.dot(along_t), u.dot(along_t), u.dot(response(u)));
    (tt + uu) / 2.0 + ((tt - uu) * (tt - uu) / 4.0 + tu * tu).sqrt()
}
