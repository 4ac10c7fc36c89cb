//! Choosing a hull's points so that those which hold it up stay the same from tick to tick.
//!
//! Four of many corners need not surround its weight. If they were chosen afresh on each tick, it would tip onto one that was
//! left out, be lifted by it, lose it again, and never rest.

use arrayvec::ArrayVec;
use bevy::math::DVec3;

use super::points::{ContactPoint, best};
use crate::collision::{
    record::ManifoldRecord,
    tolerances::{ARRIVED, LINEAR_SLOP, MAX_POINTS, SAME_POINT},
};

/// A candidate within this share of the size of an old point is the same corner.
const SAME_CORNER: f64 = 0.05;

/// A corner that is left out may be deeper than the points by this share of the size. Soft contacts tilt a body by less.
const MAX_UNSEEN_DEPTH: f64 = 0.002;

/// Where a pair's shapes overlapped when they were last collided.
#[derive(Default)]
pub(crate) struct PressedPoints {
    /// The deepest first.
    points: Vec<ContactPoint>,
    /// That of the pair.
    size: f64,
}

impl PressedPoints {
    pub fn new(records: &[ManifoldRecord], size: f64) -> Self {
        let touching = records.iter().flat_map(|record| record.points).flatten();
        let mut points =
            Vec::from_iter(touching.filter(|&(_, depth)| depth > 0.0).map(|(position, depth)| {
                ContactPoint { position: position.as_dvec3(), separation: f64::from(-depth) }
            }));
        points.sort_by(|one, other| one.separation.total_cmp(&other.separation));
        Self { points, size }
    }

    /// If there are too many `candidates` and some were pressed, leaves only those, the deepest, and the next to be needed.
    pub fn choose_among(&self, candidates: &mut Vec<ContactPoint>, normal: DVec3) {
        if candidates.len() <= MAX_POINTS || self.points.is_empty() {
            return;
        }
        let Some(deepest) = best(candidates, |it| -it.separation) else { return };
        let mut kept = self.find_again(candidates, normal, deepest.separation);
        if kept.is_empty() {
            return;
        }
        if kept.iter().all(|it| it.separation > deepest.separation + MAX_UNSEEN_DEPTH * self.size) {
            // It takes the place of its nearest neighbour, so that the four still surround the weight.
            let distance = |it: &ContactPoint| it.position.distance(deepest.position);
            kept.sort_by(|one, other| distance(other).total_cmp(&distance(one)));
            kept.truncate(MAX_POINTS - 1);
            kept.push(deepest);
        }
        // The least tilt brings down the corner that is furthest out for its height.
        while !kept.is_full()
            && let Some(next) = best(candidates, |it| {
                distance_from_sides(&kept, it.position)
                    / (it.separation.max(0.0) + ARRIVED * self.size)
            })
        {
            kept.push(next);
        }
        candidates.clear();
        candidates.extend(kept);
    }

    /// The candidates that were pressed and are still about as deep as the `least_separation`.
    fn find_again(
        &self,
        candidates: &[ContactPoint],
        normal: DVec3,
        least_separation: f64,
    ) -> ArrayVec<ContactPoint, MAX_POINTS> {
        let mut found = ArrayVec::<ContactPoint, MAX_POINTS>::new();
        for old in &self.points {
            let offset = |it: &ContactPoint| {
                (it.position - old.position).reject_from_normalized(normal).length()
            };
            if !found.is_full()
                && let Some(same) = best(candidates, |it| -offset(it) - it.separation)
                && offset(&same) < SAME_CORNER * self.size
                && same.separation < least_separation + LINEAR_SLOP * self.size
                && distance_from_sides(&found, same.position) > SAME_POINT * self.size
            {
                found.push(same);
            }
        }
        found
    }
}

/// The distance from `point` to the nearest segment between two of `corners`.
fn distance_from_sides(corners: &[ContactPoint], point: DVec3) -> f64 {
    let mut least = f64::INFINITY;
    for (index, from) in corners.iter().enumerate() {
        for to in &corners[index..] {
            let (side, offset) = (to.position - from.position, point - from.position);
            let share = side.dot(offset) / side.length_squared().max(f64::MIN_POSITIVE);
            least = least.min(offset.distance(side * share.clamp(0.0, 1.0)));
        }
    }
    least
}
