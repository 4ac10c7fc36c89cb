//! Keeping each point's levers and masses true as its bodies move within a tick.

use super::{
    contact_constraint::ContactConstraint,
    lanes::{DeltaPoseLanes, Lanes, VelocityLanes},
};
use crate::{
    collision::shapes::convex::spoke,
    math::simd::{real::Mask, vector::Vector},
};

impl<R: Lanes> ContactConstraint<R> {
    /// Follows the bodies to where they are now.
    ///
    /// Both levers are made to end at one point, since only then do the impulses keep angular momentum.
    #[inline(always)]
    pub fn update_anchors(&mut self, [a, b]: [&DeltaPoseLanes<R>; 2]) {
        let (zero, one) = (self.size.splat(0.0), self.size.splat(1.0));
        let (apart, flatten) = (b.position - a.position, Vector::new(one, one, self.depth));
        for (index, point) in self.points.iter_mut().enumerate() {
            let mut anchors = [a.turn.to_world(point.hubs[0]), b.turn.to_world(point.hubs[1])];
            let mut rolled = zero;
            if index == 0 && zero.less(self.radii[0]).any() {
                let between = apart + anchors[1] - anchors[0];
                let distance = between.dot(between).sqrt();
                let is_near =
                    zero.less(distance) & distance.less((self.radii[0] + self.radii[1]) * 1.1);
                let normal = Vector::select(is_near, between * distance.recip(), self.normal);
                point.rims[0] = Vector::select(is_near, normal * self.radii[0], point.rims[0]);
                point.rims[1] = Vector::select(is_near, normal * -self.radii[1], point.rims[1]);
                (self.normal, point.friction) = (normal, point.friction.reject_from(normal));
            }
            if self.is_round {
                for (side, body, outward) in [(0, a, self.normal), (1, b, -self.normal)] {
                    let (rim, is_wheel) = (point.rims[side], zero.less(point.spokes[side]));
                    anchors[side] = anchors[side] + rim;
                    if is_wheel.any() {
                        let lowest = spoke(body.turn.to_world(self.axes[side]), outward);
                        anchors[side] = anchors[side] + lowest * point.spokes[side];
                    }
                    rolled = rolled + R::select(is_wheel, zero, outward.dot(body.swept.cross(rim)));
                }
            }
            let mismatch = apart + anchors[1] - anchors[0];
            point.separation = self.normal.dot(mismatch) - rolled;
            point.anchors = [
                (anchors[0] + mismatch * self.share).mul_elements(flatten),
                (anchors[1] - mismatch * (one - self.share)).mul_elements(flatten),
            ];
        }
    }

    /// Whether the levers have moved so far since the points were weighed that the weights will not do.
    #[inline(always)]
    pub fn are_masses_stale(&self) -> bool {
        let mut shifted = !self.radii[0].is_zero();
        for side in 0..2 {
            let now = self.points[0].anchors[side];
            let moved = now - self.anchors_at_mass_update[side];
            shifted = shifted | (now.dot(now) * 0.01).less(moved.dot(moved));
        }
        shifted.any()
    }

    /// Works out what each point weighs, with the bodies turned as they are now.
    #[inline(always)]
    pub fn update_effective_masses(
        &mut self,
        [a, b]: [&VelocityLanes<R>; 2],
        bounding_radii: [R; 2],
    ) {
        self.anchors_at_mass_update = self.points[0].anchors;
        let (normal, zero) = (self.normal, self.size.splat(0.0));
        let [t, u] = tangents(normal);
        // A mount or a lock can leave a point all but unable to give way, and pushing it would fling the body.
        let least = (typical_inverse_mass(a, bounding_radii[0])
            + typical_inverse_mass(b, bounding_radii[1]))
            * 1e-4;
        for (index, point) in self.points.iter_mut().enumerate() {
            let ([ra, rb], is_used) = (point.anchors, zero.splat(index as f64).less(self.counts));
            point.coupling = a.response(ra, normal) + b.response(rb, normal);
            let inverse_mass_term = point.coupling.dot(normal);
            let gives = is_used & least.less(inverse_mass_term);
            point.normal_mass = R::select(gives, inverse_mass_term.recip(), zero);
            point.normal_impulse = R::select(gives, point.normal_impulse, zero);
            point.friction = Vector::select(gives, point.friction, Vector::splat(zero));

            // One mass for every direction, the lightest, makes the friction end up opposing the slip.
            let along = a.response(ra, t) + b.response(rb, t);
            let uu = u.dot(a.response(ra, u) + b.response(rb, u));
            let (tt, tu) = (t.dot(along), u.dot(along));
            let most = (tt + uu) * 0.5 + ((tt - uu) * (tt - uu) * 0.25 + tu * tu).sqrt();
            point.tangent_mass = R::select(gives & least.less(most), most.recip(), zero);
        }
    }
}

#[inline(always)]
fn typical_inverse_mass<R: Lanes>(body: &VelocityLanes<R>, bounding_radius: R) -> R {
    let linear = body.inverse_mass.max_element();
    R::select(
        linear.is_zero(),
        body.inverse_tensor.trace() * bounding_radius * bounding_radius,
        linear,
    )
}

/// Two unit vectors square to `normal` and to each other.
#[inline(always)]
fn tangents<R: Lanes>(normal: Vector<R>) -> [Vector<R>; 2] {
    let (Vector { x, y, z }, zero) = (normal, normal.x.splat(0.0));
    let is_along_x = x.splat(0.5).less(x.abs());
    let t = Vector::select(is_along_x, Vector::new(y, -x, zero), Vector::new(zero, z, -y));
    let t = t.normalized_or_zero();
    [t, normal.cross(t)]
}
