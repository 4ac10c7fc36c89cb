//! Keeping each point's anchors, separation and effective masses true as its bodies move within a tick.
//!
//! The narrow phase runs once a tick, so within the tick a point follows its bodies. On a corner or a flat
//! face it turns with the body. On a round surface it does not: a ball rolls under its lowest point, which
//! stays straight below its centre. So an anchor is
//!
//! ```text
//! r = R·turning_anchor + rolling_offset + wheel_radius·(the radial direction nearest the normal)
//! ```
//!
//! where R is the body's rotation since the tick began.

use bevy::math::DVec3;

use super::constraint::{ConstraintPoint, ContactConstraint};
use crate::{
    dynamics::solver::{
        body::{MIN_RESPONSE, SolverBodies, SubstepPose},
        jacobian::slip_response,
    },
    shape::posed::radial_direction,
};

/// Two balls within this multiple of the sum of their radii have their normal kept on the line of centres.
/// Further apart, that line is not yet the one along which they will hit.
const BALLS_NEAR: f64 = 1.1;

/// The effective masses are worked out again once an anchor has moved by this share of its length.
const STALE_ANCHOR: f64 = 0.1;

impl ContactConstraint {
    /// Follows the bodies to where they are now.
    ///
    /// Both anchors are made to end at one point, since only then do the impulses keep angular momentum.
    pub fn update_anchors(&mut self, [a, b]: [&SubstepPose; 2]) {
        let between_pivots = b.position - a.position;
        let flatten = DVec3::new(1.0, 1.0, f64::from(!self.is_planar));
        for point in &mut self.points {
            let mut anchors = [
                a.delta_rotation * point.turning_anchors[0],
                b.delta_rotation * point.turning_anchors[1],
            ];
            if let Some(radii) = self.ball_radii {
                self.normal = follow_balls(
                    point,
                    between_pivots + anchors[1] - anchors[0],
                    radii,
                    self.normal,
                );
            }
            let mut rolled = 0.0;
            if let Some(axles) = &self.axles {
                for (side, body, outward) in [(0, a, self.normal), (1, b, -self.normal)] {
                    let (offset, wheel_radius) =
                        (point.rolling_offsets[side], point.wheel_radii[side]);
                    anchors[side] += offset;
                    if wheel_radius > 0.0 {
                        anchors[side] +=
                            radial_direction(body.delta_rotation * axles[side], outward)
                                * wheel_radius;
                    } else {
                        // An offset that is not along the normal, as under the centre of an egg, does lift the
                        // surface as it rolls: by n·(θ × offset), for a small turn θ.
                        rolled += outward.dot(body.rolled_angle.cross(offset));
                    }
                }
            }
            let gap = between_pivots + anchors[1] - anchors[0];
            point.separation = self.normal.dot(gap) - rolled;
            point.anchors = [
                (anchors[0] + gap * self.first_share) * flatten,
                (anchors[1] - gap * (1.0 - self.first_share)) * flatten,
            ];
        }
    }

    /// Whether the anchors have moved too far for the effective masses to hold. Between two balls the
    /// normal moves too, so theirs never do.
    pub fn are_masses_stale(&self) -> bool {
        let Some(then) = self.anchors_at_mass_update.filter(|_| self.ball_radii.is_none()) else {
            return true;
        };
        let mut anchors = self.points[0].anchors.iter().zip(then);
        anchors.any(|(now, then)| {
            now.distance_squared(then) > STALE_ANCHOR * STALE_ANCHOR * now.length_squared()
        })
    }

    /// An impulse P at a point changes the relative velocity there by K·P, where K sums over both bodies
    ///
    /// ```text
    /// P/m + (I⁻¹·(r × P)) × r
    /// ```
    ///
    /// The effective mass along the normal is 1/(n·K·n).
    pub fn update_effective_masses(&mut self, bodies: &SolverBodies) {
        self.anchors_at_mass_update = Some(self.points[0].anchors);
        let [a, b] = self.bodies.map(|body| &bodies.velocities[body]);
        let [a_radius, b_radius] = self.bodies.map(|body| bodies.states[body].bounding_radius);
        let least =
            MIN_RESPONSE * (a.usual_inverse_mass(|| a_radius) + b.usual_inverse_mass(|| b_radius));
        let inverse = |response: f64| if response > least { response.recip() } else { 0.0 };
        for point in &mut self.points {
            let [on_a, on_b] = point.anchors;
            point.normal_response = a.response(on_a, self.normal) + b.response(on_b, self.normal);
            point.normal_mass = inverse(point.normal_response.dot(self.normal));
            if point.normal_mass > 0.0 {
                let response = |impulse| a.response(on_a, impulse) + b.response(on_b, impulse);
                point.tangent_mass = inverse(slip_response(self.normal, response));
            } else {
                (point.tangent_mass, point.normal_impulse, point.tangent_impulse) =
                    (0.0, 0.0, DVec3::ZERO);
            }
        }
    }
}

/// Moves the point of two balls that are near onto their line of centres. Returns the new normal.
fn follow_balls(
    point: &mut ConstraintPoint,
    between_centers: DVec3,
    radii: [f64; 2],
    normal: DVec3,
) -> DVec3 {
    let distance = between_centers.length();
    if !(distance > 0.0 && distance < (radii[0] + radii[1]) * BALLS_NEAR) {
        return normal;
    }
    let normal = between_centers * distance.recip();
    point.rolling_offsets = [normal * radii[0], normal * -radii[1]];
    point.tangent_impulse = point.tangent_impulse.reject_from_normalized(normal);
    normal
}
