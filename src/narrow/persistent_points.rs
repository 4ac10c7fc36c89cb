//! Choosing a manifold's points so that those which hold a body up stay the same from tick to tick.
//!
//! Four of many corners need not surround its weight. If they were chosen afresh on each tick, it would tip onto one that was
//! left out, be lifted by it, lose it again, and never rest. So they change only when they have to:
//!
//! | The old points | The new ones |
//! |---|---|
//! | Three or four are pressed, so they surround the load | The same |
//! | It is tipping, on a flat base | The widest four in line with the load, if they surround it or it is on one point |
//! | It is tipping otherwise | Those that are pressed, and the next to come down |

use arrayvec::ArrayVec;
use bevy::math::{DVec2, DVec3};
use smallvec::SmallVec;

use crate::{
    collision::record::ManifoldRecord,
    geometry::points::{ContactPoint, ManifoldPoints, best, sides, widest_from},
    math::sort::CompactSort,
    shape::tolerances::{ARRIVED, LINEAR_SLOP, MAX_POINTS, SAME_POINT},
};

/// A candidate within this share of the size of an old point is the same corner.
const SAME_CORNER: f64 = 0.05;

/// A corner that is left out may be deeper than the points by this share of the size. Soft contacts tilt a body by less.
const STALE_DEPTH: f64 = 0.002;

/// Corners surround a load if it is further than this share of the size inside each of their sides.
const INSIDE: f64 = 0.01;

/// A force belongs to a manifold if its angle to the normal has a cosine above this.
const SAME_NORMAL_COSINE: f64 = 0.99;

/// Where a pair's shapes touched when they were last collided, and how hard.
pub(super) struct PersistentPoints {
    /// The deepest first.
    points: SmallVec<[ContactPoint; MAX_POINTS]>,
    /// The place of each force, and its part along the normal.
    forces: SmallVec<[(DVec3, DVec3); MAX_POINTS]>,
    /// That of the pair.
    size: f64,
}

impl PersistentPoints {
    /// From `records`, whose anchors are from `pivot`.
    pub fn new(records: &[ManifoldRecord], pivot: DVec3, size: f64) -> Self {
        let mut old = Self { points: SmallVec::new(), forces: SmallVec::new(), size };
        for record in records.iter().filter(|record| record.is_touching) {
            old.points.extend(record.points.iter().flatten().map(|&(offset, depth)| {
                ContactPoint::new(record.point + offset.as_dvec3(), f64::from(-depth))
            }));
            old.forces.extend(record.forces.iter().flatten().map(|&(anchor, force)| {
                (pivot + anchor.as_dvec3(), (record.normal * force.dot(record.normal)).as_dvec3())
            }));
        }
        old.points.compact_sort_by(|one, other| one.separation.total_cmp(&other.separation));
        old
    }

    /// The `candidates` that the module's table picks. `None` if none was pressed. The gap is about to widen at the
    /// `slope`, for each unit of length.
    pub fn choose(
        &self,
        candidates: &[ContactPoint],
        normal: DVec3,
        slope: DVec3,
    ) -> Option<ManifoldPoints> {
        let deepest = best(candidates, |it| -it.separation)?;
        let pressed = &self.points[..self.points.partition_point(|it| it.separation < 0.0)];
        let mut kept = self.find_again(pressed, candidates, normal, deepest);
        if kept.is_empty() {
            return None;
        }
        let is_stale =
            kept.iter().all(|it| it.separation > deepest.separation + STALE_DEPTH * self.size);
        if kept.len() >= 3 && !is_stale {
            kept = self.find_again(&self.points, candidates, normal, deepest);
        } else if let Some(widest) = self.widest_for_load(candidates, normal, kept.len()) {
            return Some(widest);
        } else if is_stale {
            // It takes the place of its nearest neighbour, so that the four still surround the load.
            let distance = |it: &ContactPoint| it.position.distance(deepest.position);
            kept.compact_sort_by(|one, other| distance(other).total_cmp(&distance(one)));
            kept.truncate(MAX_POINTS - 1);
            kept.push(deepest);
        }
        // The least tilt brings down the corner that is furthest out for the height that it is about to have.
        while !kept.is_full() {
            kept.push(best(candidates, |it| {
                let height = it.separation + slope.dot(it.position - deepest.position).min(0.0);
                distance_from_sides(&kept, it.position) / (height.max(0.0) + ARRIVED * self.size)
            })?);
        }
        Some(kept)
    }

    /// The candidates that are at the `old` points, and still about as deep as the `deepest`.
    fn find_again(
        &self,
        old: &[ContactPoint],
        candidates: &[ContactPoint],
        normal: DVec3,
        deepest: ContactPoint,
    ) -> ManifoldPoints {
        let mut found = ManifoldPoints::new();
        for old in old {
            let offset = |it: &ContactPoint| {
                (it.position - old.position).reject_from_normalized(normal).length()
            };
            if !found.is_full()
                && let Some(same) = best(candidates, |it| -offset(it) - it.separation)
                && offset(&same) < SAME_CORNER * self.size
                && same.separation < deepest.separation + LINEAR_SLOP * self.size
                && distance_from_sides(&found, same.position) > SAME_POINT * self.size
            {
                found.push(same);
            }
        }
        found
    }

    /// The widest of `candidates` that start from the one toward the load. `None` unless the base is flat, and they
    /// surround the load or it is all on one of the `pressed_count` points.
    fn widest_for_load(
        &self,
        candidates: &[ContactPoint],
        normal: DVec3,
        pressed_count: usize,
    ) -> Option<ManifoldPoints> {
        let load = self.center_of_pressure(normal)?;
        let middle =
            candidates.iter().map(|it| it.position).sum::<DVec3>() / candidates.len() as f64;
        let toward_load = best(candidates, |it| (load - middle).dot(it.position - middle))?;
        let widest = widest_from(toward_load, candidates, normal)?;
        let [first, opposite, side, ..] = widest[..] else { return None };

        // A tilt adds a linear function of the place to each separation, and a flat base has nothing else.
        let unevenness = |it: &ContactPoint| {
            let shares = barycentric([first, opposite, side], it.position, normal);
            let rises = DVec2::new(opposite.separation, side.separation) - first.separation;
            (it.separation - first.separation - shares.dot(rises)).abs()
        };
        let is_flat = candidates.iter().all(|it| unevenness(it) <= ARRIVED * self.size);

        let mut outline =
            ArrayVec::<_, MAX_POINTS>::from_iter([first, side, opposite].map(|it| it.position));
        outline.extend(widest.get(3).map(|it| it.position));
        let surrounds_load = sides(&outline, normal).all(|(corner, outward)| {
            outward.normalize_or_zero().dot(corner - load) > INSIDE * self.size
        });
        (is_flat && (surrounds_load || pressed_count == 1)).then_some(widest)
    }

    /// Where the forces along `normal` act, taken together.
    fn center_of_pressure(&self, normal: DVec3) -> Option<DVec3> {
        let (mut moment, mut total) = (DVec3::ZERO, 0.0);
        for &(place, force) in &self.forces {
            let push = force.dot(normal).abs();
            if push > SAME_NORMAL_COSINE * force.length() {
                (moment, total) = (moment + place * push, total + push);
            }
        }
        (total > 0.0).then(|| moment / total)
    }
}

/// The weights of a triangle's second and third corners in `point`, as seen along `normal`.
fn barycentric(triangle: [ContactPoint; 3], point: DVec3, normal: DVec3) -> DVec2 {
    let [origin, second, third] = triangle.map(|it| it.position);
    let area = |one: DVec3, other: DVec3| normal.dot((one - origin).cross(other - origin));
    DVec2::new(area(point, third), area(second, point)) / area(second, third)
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
