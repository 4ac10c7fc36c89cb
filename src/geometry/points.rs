//! A normal and a few points: all that the solver needs of where two convex shapes touch.

use arrayvec::ArrayVec;
use bevy::math::DVec3;

use super::feature::FeaturePair;
use crate::shape::tolerances::MAX_POINTS;

/// A slope that is added to every face in choosing its deepest point. On a level face that point is then always the
/// same corner. Otherwise it would be whichever the last tick left unsupported, and the body would never rest.
const TIE_BREAK: DVec3 = DVec3::new(2.4e-3, 1.0e-3, 1.5e-3);

/// A point that adds less than this share to the width of a manifold is on a side, not at a corner. Which such
/// point is best changes from tick to tick, and that would keep a body from resting.
const MIN_CORNER: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ContactPoint {
    /// On the first shape, in the world.
    pub position: DVec3,
    /// The distance along the normal from there to the second shape. It is negative where they overlap.
    pub separation: f64,
    pub features: FeaturePair,
}

impl ContactPoint {
    /// The only point of its kind in a manifold, which needs no features to be known by.
    pub fn new(position: DVec3, separation: f64) -> Self {
        Self { position, separation, features: FeaturePair::default() }
    }

    /// The same point with the two shapes in the other order, given the old `normal`.
    #[inline]
    pub fn flipped(self, normal: DVec3) -> Self {
        Self {
            position: self.position + normal * self.separation,
            features: self.features.flipped(),
            ..self
        }
    }
}

/// As many points as a manifold can have.
pub(crate) type ManifoldPoints = ArrayVec<ContactPoint, MAX_POINTS>;

#[derive(Clone, Debug)]
pub(crate) struct ContactPoints {
    /// From the first shape toward the second.
    pub normal: DVec3,
    /// At least one.
    pub points: ManifoldPoints,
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
            let deepest = best(candidates, |it| TIE_BREAK.dot(it.position) - it.separation)?;
            let widest = widest_from(deepest, candidates, normal)?;
            candidates.clear();
            candidates.extend(widest);
        }
        let mut points = ManifoldPoints::new();
        for &mut candidate in candidates {
            let is_beside = |kept: &&mut ContactPoint| {
                kept.position.distance_squared(candidate.position) <= min_distance * min_distance
            };
            match points.iter_mut().find(is_beside) {
                // One place may be paired with two of the other shape, as when two edges are nearest at their ends.
                Some(kept) if candidate.separation < kept.separation - min_distance => {
                    *kept = candidate;
                }
                Some(_) => {}
                None => points.push(candidate),
            }
        }
        (normal.is_normalized() && !points.is_empty()).then_some(Self { normal, points })
    }

    /// The same contact with the two shapes in the other order.
    #[inline]
    pub fn flipped(mut self) -> Self {
        for point in &mut self.points {
            *point = point.flipped(self.normal);
        }
        Self { normal: -self.normal, ..self }
    }

    /// The features of each point, in order.
    #[inline]
    pub fn features(&self) -> [FeaturePair; MAX_POINTS] {
        core::array::from_fn(|index| {
            self.points.get(index).map(|it| it.features).unwrap_or_default()
        })
    }

    pub fn deepest(&self) -> ContactPoint {
        best(&self.points, |point| -point.separation).unwrap_or(self.points[0])
    }

    /// The least of the points' separations.
    #[inline]
    pub fn separation(&self) -> f64 {
        self.points.iter().fold(f64::INFINITY, |least, point| least.min(point.separation))
    }
}

/// `first`, the candidate that is furthest from it, and the furthest on each side of those two, if there are any.
pub(crate) fn widest_from(
    first: ContactPoint,
    candidates: &[ContactPoint],
    normal: DVec3,
) -> Option<ManifoldPoints> {
    let furthest = best(candidates, |it| it.position.distance_squared(first.position))?;
    let across = normal.cross(furthest.position - first.position);
    let left = best(candidates, |it| across.dot(it.position - first.position))?;
    let right = best(candidates, |it| across.dot(first.position - it.position))?;
    let width = across.dot(left.position - right.position);
    let is_corner =
        |it: &ContactPoint| across.dot(it.position - first.position).abs() > MIN_CORNER * width;
    Some([first, furthest].into_iter().chain([left, right].into_iter().filter(is_corner)).collect())
}

/// The first of `points` with the highest `score`.
pub(crate) fn best(
    points: &[ContactPoint],
    score: impl Fn(&ContactPoint) -> f64,
) -> Option<ContactPoint> {
    points
        .iter()
        .copied()
        .reduce(|best, point| if score(&point) > score(&best) { point } else { best })
}

/// The first corner of each side of a convex outline, and an outward normal of any length that is square to `normal`.
pub(crate) fn sides(corners: &[DVec3], normal: DVec3) -> impl Iterator<Item = (DVec3, DVec3)> {
    let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
    corners.iter().zip(corners.iter().cycle().skip(1)).map(move |(&from, &to)| {
        let across = normal.cross(to - from);
        (from, across * across.dot(from - middle).signum())
    })
}
