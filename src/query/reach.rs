//! Going through a tree from what is nearest to what is furthest.

use core::cell::RefCell;

use bevy::math::{DAffine3, DVec3, Vec3A};
use parry3d::{bounding_volume::Aabb, partitioning::Bvh};
use smallvec::SmallVec;

use crate::{math::geometry::bounds::Bounds, shape::aabb::for_each_overlap};

/// Well over the share by which the `f32` tests of boxes round.
const ROUNDING: f32 = 1e-6;

/// Stands for one over zero. Infinity would give NaN for a ray in the plane of a face.
const STEEPEST: f32 = 1e20;

/// The cost of a box that cannot be reached.
const OUT_OF_REACH: f32 = f32::MAX;

/// The bounds of a probe, and the way that they move if it is a cast.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    center: Vec3A,
    half_size: Vec3A,
    rounding: f32,
    inverse_direction: Option<Vec3A>,
}

impl Reach {
    /// `direction` may have any length, which is then the unit of the costs. `extent` is how far out the boxes may be, if
    /// that bears on the rounding.
    #[inline]
    pub fn new(bounds: Bounds, direction: Option<DVec3>, extent: f64) -> Self {
        let rounding = f64::from(ROUNDING) * (bounds.center().abs().max_element() + extent);
        let inverse = |direction: DVec3| {
            direction.recip().as_vec3a().clamp(Vec3A::splat(-STEEPEST), Vec3A::splat(STEEPEST))
        };
        Self {
            center: bounds.center().as_vec3a(),
            half_size: (bounds.half_size() + rounding).as_vec3a(),
            rounding: rounding as f32 + ROUNDING * bounds.half_size().max_element() as f32,
            inverse_direction: direction.map(inverse),
        }
    }

    /// No more than how far the probe has to go to touch a box, or how far it is from it.
    #[inline]
    pub fn cost(&self, min: Vec3A, max: Vec3A) -> f32 {
        let (low, high) = (min - self.center - self.half_size, max - self.center + self.half_size);
        let Some(inverse) = self.inverse_direction else {
            return low.max(-high).max(Vec3A::ZERO).length();
        };
        let (to_low, to_high) = (low * inverse, high * inverse);
        let enter = to_low.min(to_high).max(Vec3A::ZERO).max_element();
        if enter <= to_low.max(to_high).min_element() * (1.0 + ROUNDING) {
            enter
        } else {
            OUT_OF_REACH
        }
    }

    /// Visits each leaf of `tree` that its bounds overlap where they are, and that `may_touch` the probe. That is given the
    /// middle of the leaf from the middle of the bounds, and its half size.
    #[inline]
    pub fn visit_overlaps(
        &self,
        tree: &Bvh,
        may_touch: impl Fn(Vec3A, Vec3A) -> bool,
        mut visit: impl FnMut(u32),
    ) {
        let (low, high) = (self.center - self.half_size, self.center + self.half_size);
        let mut leaves = SmallVec::<[u32; 16]>::new();
        for_each_overlap(tree, Aabb::new(low.into(), high.into()), |leaf, [min, max]| {
            let (min, max) = (min.max(low) - self.center, max.min(high) - self.center);
            if may_touch((min + max) / 2.0, (max - min) / 2.0 + self.rounding) {
                leaves.push(leaf);
            }
        });
        leaves.iter().for_each(|&leaf| visit(leaf));
    }

    /// As [`cost`](Self::cost), for a box under `affine`.
    pub fn mapped_cost(&self, min: Vec3A, max: Vec3A, affine: &DAffine3) -> f32 {
        let mapped = Bounds { min: min.as_dvec3(), max: max.as_dvec3() }.mapped(affine);
        self.cost(
            mapped.min.as_vec3a().map(f32::next_down),
            mapped.max.as_vec3a().map(f32::next_up),
        )
    }
}

/// The greatest cost that may stand for `distance`, so that a tie is still looked at.
#[inline]
pub(super) fn cost_limit(distance: f64) -> f32 {
    (distance.max(0.0) as f32 * (1.0 + ROUNDING) + f32::MIN_POSITIVE).min(OUT_OF_REACH)
}

/// Visits each leaf of `tree` whose `cost` is within a limit. That starts as `limit`, and is then what `visit` last returned.
#[inline]
pub(super) fn visit_nearest_first(
    tree: &Bvh,
    limit: f64,
    cost: impl Fn(Vec3A, Vec3A) -> f32,
    visit: impl FnMut(u32) -> f64,
) {
    let visit = RefCell::new(visit);
    tree.find_best(
        cost_limit(limit),
        |node, _| cost(node.mins().into(), node.maxs().into()),
        |leaf, _| Some(cost_limit(visit.borrow_mut()(leaf))),
    );
}
