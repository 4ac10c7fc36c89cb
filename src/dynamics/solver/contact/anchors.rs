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

use super::constraint::{ConstraintPoint, ContactConstraint};
use crate::{
    collision::shapes::posed::radial_direction,
    dynamics::solver::lanes::{Lanes, SubstepPoseLanes, VelocityLanes},
    math::simd::{real::Mask, vector::Vector},
};

/// Two balls within this multiple of the sum of their radii have their normal kept on the line of centres.
/// Further apart, that line is not yet the one along which they will hit.
const BALLS_NEAR: f64 = 1.1;

/// The effective masses are worked out again once an anchor has moved by this share of its length.
const STALE_ANCHOR: f64 = 0.1;

/// A point whose inverse effective mass is under this share of its bodies' usual one is left out. A mount
/// or a lock has made it all but unable to give way, and pushing it would fling the body.
const MIN_RESPONSE: f64 = 1e-4;

impl<R: Lanes> ContactConstraint<R> {
    /// Follows the bodies to where they are now.
    ///
    /// Both anchors are made to end at one point, since only then do the impulses keep angular momentum.
    #[inline(always)]
    pub fn update_anchors(&mut self, [a, b]: [&SubstepPoseLanes<R>; 2]) {
        let (zero, one) = (self.size.splat(0.0), self.size.splat(1.0));
        let (between_pivots, flatten) =
            (b.position - a.position, Vector::new(one, one, self.z_factor));
        for (index, point) in self.points.iter_mut().enumerate() {
            let mut anchors = [
                a.delta_rotation.to_world(point.turning_anchors[0]),
                b.delta_rotation.to_world(point.turning_anchors[1]),
            ];
            if index == 0 && zero.less(self.ball_radii[0]).any() {
                let between_centers = between_pivots + anchors[1] - anchors[0];
                self.normal = follow_balls(point, between_centers, self.ball_radii, self.normal);
            }
            // An offset that is not along the normal, as under the centre of an egg, does lift the surface
            // as it rolls: by n·(θ × offset), for a small turn θ.
            let mut rolled = zero;
            if self.has_round_surface {
                for (side, body, outward) in [(0, a, self.normal), (1, b, -self.normal)] {
                    let (offset, is_wheel) =
                        (point.rolling_offsets[side], zero.less(point.wheel_radii[side]));
                    anchors[side] = anchors[side] + offset;
                    if is_wheel.any() {
                        let radial = radial_direction(
                            body.delta_rotation.to_world(self.axles[side]),
                            outward,
                        );
                        anchors[side] = anchors[side] + radial * point.wheel_radii[side];
                    }
                    rolled = rolled
                        + R::select(is_wheel, zero, outward.dot(body.rolled_angle.cross(offset)));
                }
            }
            let gap = between_pivots + anchors[1] - anchors[0];
            point.separation = self.normal.dot(gap) - rolled;
            point.anchors = [
                (anchors[0] + gap * self.first_share).mul_elements(flatten),
                (anchors[1] - gap * (one - self.first_share)).mul_elements(flatten),
            ];
        }
    }

    /// Whether the anchors have moved too far for the effective masses to hold. Between two balls the
    /// normal moves too, so theirs never do.
    #[inline(always)]
    pub fn are_masses_stale(&self) -> bool {
        let mut is_stale = !self.ball_radii[0].is_zero();
        for side in 0..2 {
            let now = self.points[0].anchors[side];
            let moved = now - self.anchors_at_mass_update[side];
            is_stale =
                is_stale | (now.dot(now) * (STALE_ANCHOR * STALE_ANCHOR)).less(moved.dot(moved));
        }
        is_stale.any()
    }

    /// An impulse P at a point changes the relative velocity there by K·P, where K sums over both bodies
    ///
    /// ```text
    /// P/m + (I⁻¹·(r × P)) × r
    /// ```
    ///
    /// The effective mass along the normal is 1/(n·K·n). Across it K is a 2 × 2 matrix, and one over its
    /// larger eigenvalue serves for every direction. That converges more slowly than its inverse would, but
    /// when the friction is cut to its limit, it ends up exactly against the slip.
    #[inline(always)]
    pub fn update_effective_masses(
        &mut self,
        [a, b]: [&VelocityLanes<R>; 2],
        bounding_radii: [R; 2],
    ) {
        self.anchors_at_mass_update = self.points[0].anchors;
        let (normal, zero) = (self.normal, self.size.splat(0.0));
        let [t, u] = tangents(normal);
        let usual =
            usual_inverse_mass(a, bounding_radii[0]) + usual_inverse_mass(b, bounding_radii[1]);
        let least = usual * MIN_RESPONSE;
        for (index, point) in self.points.iter_mut().enumerate() {
            let ([ra, rb], is_used) =
                (point.anchors, zero.splat(index as f64).less(self.point_count));
            point.normal_response = a.response(ra, normal) + b.response(rb, normal);
            let nn = point.normal_response.dot(normal);
            let gives_way = is_used & least.less(nn);
            point.normal_mass = R::select(gives_way, nn.recip(), zero);
            point.normal_impulse = R::select(gives_way, point.normal_impulse, zero);
            point.tangent_impulse =
                Vector::select(gives_way, point.tangent_impulse, Vector::splat(zero));

            let t_response = a.response(ra, t) + b.response(rb, t);
            let uu = u.dot(a.response(ra, u) + b.response(rb, u));
            let (tt, tu) = (t.dot(t_response), u.dot(t_response));
            let eigenvalue = (tt + uu) * 0.5 + ((tt - uu) * (tt - uu) * 0.25 + tu * tu).sqrt();
            point.tangent_mass =
                R::select(gives_way & least.less(eigenvalue), eigenvalue.recip(), zero);
        }
    }
}

/// Moves the point of each two balls that are near onto their line of centres. Returns the new normal.
#[inline(always)]
fn follow_balls<R: Lanes>(
    point: &mut ConstraintPoint<R>,
    between_centers: Vector<R>,
    radii: [R; 2],
    normal: Vector<R>,
) -> Vector<R> {
    let distance = between_centers.dot(between_centers).sqrt();
    let is_near =
        distance.splat(0.0).less(distance) & distance.less((radii[0] + radii[1]) * BALLS_NEAR);
    let normal = Vector::select(is_near, between_centers * distance.recip(), normal);
    let [first, second] = point.rolling_offsets;
    point.rolling_offsets = [
        Vector::select(is_near, normal * radii[0], first),
        Vector::select(is_near, normal * -radii[1], second),
    ];
    point.tangent_impulse = point.tangent_impulse.reject_from(normal);
    normal
}

/// One over the mass, or for a body that only turns, about what a push on its outside meets.
#[inline(always)]
fn usual_inverse_mass<R: Lanes>(body: &VelocityLanes<R>, radius: R) -> R {
    let linear = body.inverse_mass.max_element();
    R::select(linear.is_zero(), body.inverse_tensor.trace() * radius * radius, linear)
}

/// Two unit vectors perpendicular to `normal` and to each other.
#[inline(always)]
fn tangents<R: Lanes>(normal: Vector<R>) -> [Vector<R>; 2] {
    let (Vector { x, y, z }, zero) = (normal, normal.x.splat(0.0));
    let is_along_x = x.splat(0.5).less(x.abs());
    let t = Vector::select(is_along_x, Vector::new(y, -x, zero), Vector::new(zero, z, -y));
    let t = t.normalized_or_zero();
    [t, normal.cross(t)]
}
