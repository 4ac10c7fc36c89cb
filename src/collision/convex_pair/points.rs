//! A normal and a few points: all that the solver needs of where two convex shapes touch.

use arrayvec::ArrayVec;
use bevy::math::DVec3;

use crate::collision::tolerances::MAX_POINTS;

/// On a face that slopes by less than this, the deepest point is taken to be the outermost. One from the
/// middle would cost the manifold a corner.
const LEVEL: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ContactPoint {
    /// On the first shape, in the world.
    pub position: DVec3,
    /// The distance along the normal from there to the second shape. It is negative where they overlap.
    pub separation: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct ContactPoints {
    /// From the first shape toward the second.
    pub normal: DVec3,
    /// At least one.
    pub points: ArrayVec<ContactPoint, MAX_POINTS>,
}

impl ContactPoints {
    /// Of the `candidates` within `margin`, keeps the deepest and those that span the most with it, but
    /// no two within `min_distance`. `None` if there are none.
    pub fn reduce(
        normal: DVec3,
        candidates: &mut Vec<ContactPoint>,
        margin: f64,
        min_distance: f64,
    ) -> Option<Self> {
        candidates.retain(|it| {
            it.separation <= margin && it.separation.is_finite() && it.position.is_finite()
        });
        if candidates.len() > MAX_POINTS {
            let middle =
                candidates.iter().map(|it| it.position).sum::<DVec3>() / candidates.len() as f64;
            let deepest =
                best(candidates, |it| LEVEL * it.position.distance(middle) - it.separation)?;
            let furthest = best(candidates, |it| it.position.distance_squared(deepest.position))?;
            let across = normal.cross(furthest.position - deepest.position);
            let left = best(candidates, |it| across.dot(it.position - deepest.position))?;
            let right = best(candidates, |it| across.dot(deepest.position - it.position))?;
            candidates.clear();
            candidates.extend([deepest, furthest, left, right]);
        }
        let mut points = ArrayVec::<ContactPoint, MAX_POINTS>::new();
        for candidate in candidates {
            let is_apart = |kept: &ContactPoint| {
                kept.position.distance_squared(candidate.position) > min_distance * min_distance
            };
            if points.iter().all(is_apart) {
                points.push(*candidate);
            }
        }
        (normal.is_normalized() && !points.is_empty()).then_some(Self { normal, points })
    }

    /// The same contact with the two shapes in the other order.
    pub fn flipped(mut self) -> Self {
        for point in &mut self.points {
            point.position += self.normal * point.separation;
        }
        Self { normal: -self.normal, ..self }
    }

    pub fn deepest(&self) -> ContactPoint {
        best(&self.points, |point| -point.separation).unwrap_or(self.points[0])
    }

    /// The least of the points' separations.
    pub fn separation(&self) -> f64 {
        self.points.iter().fold(f64::INFINITY, |least, point| least.min(point.separation))
    }
}

/// The first of `points` with the highest `score`.
fn best(points: &[ContactPoint], score: impl Fn(&ContactPoint) -> f64) -> Option<ContactPoint> {
    points
        .iter()
        .copied()
        .reduce(|best, point| if score(&point) > score(&best) { point } else { best })
}
