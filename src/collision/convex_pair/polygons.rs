//! The points of contact of two convex polygons, by the separating axis test.
//!
//! GJK and EPA may be off by hundredths of a radian on polygons that just touch, which trips a sliding body. A side's own normal
//! is exact.

use arrayvec::ArrayVec;
use bevy::math::DVec2;

use crate::collision::tolerances::LINEAR_SLOP;

/// The shorter of two sides gives the normal only if it parts the polygons by this share of the size more. So a tie does not
/// go one way and the other from tick to tick.
const SIDE_BIAS: f64 = 1e-4;

pub(super) struct PolygonContact {
    /// From the first polygon toward the second.
    pub normal: DVec2,
    /// Each is a place on the first polygon, and the separation there.
    pub points: ArrayVec<(DVec2, f64), 2>,
}

/// The corners of each go anticlockwise. `None` if the two are nearest corner to corner, where no side has the normal. Rarely it
/// is also `None` for an overlap, when [`SIDE_BIAS`] gives a tie to a side that the deepest corner is not over. GJK takes both cases.
pub(super) fn polygon_contact(
    first: &[DVec2],
    second: &[DVec2],
    size: f64,
) -> Option<PolygonContact> {
    let (of_first, of_second) = (widest_side(first, second)?, widest_side(second, first)?);
    let bias = (SIDE_BIAS * size).copysign(of_first.length - of_second.length);
    let is_first = of_first.separation + bias >= of_second.separation;
    let (side, other) = if is_first { (of_first, second) } else { (of_second, first) };

    let ends = side.clip(side.incident_side(other))?;
    let heights = ends.map(|end| side.height_of(end));
    if heights[0].min(heights[1]) > side.separation.max(0.0) + LINEAR_SLOP * size {
        return None;
    }
    let on_first = |(end, height): (DVec2, f64)| {
        (if is_first { end - side.normal * height } else { end }, height)
    };
    Some(PolygonContact {
        normal: if is_first { side.normal } else { -side.normal },
        points: ends.into_iter().zip(heights).map(on_first).collect(),
    })
}

/// A side of one polygon, and how the other lies beyond it.
struct Side {
    start: DVec2,
    length: f64,
    normal: DVec2,
    /// The index of the other polygon's corner that is lowest along the normal, and its height.
    lowest: usize,
    separation: f64,
}

/// The side of `own` that `other` is furthest beyond.
fn widest_side(own: &[DVec2], other: &[DVec2]) -> Option<Side> {
    let (mut widest, mut last_lowest): (Option<Side>, _) = (None, None);
    for (&start, &end) in own.iter().zip(own.iter().cycle().skip(1)) {
        let (normal, length) = (start - end).perp().normalize_and_length();
        if length == 0.0 {
            continue;
        }
        let height = |corner: usize| normal.dot(other[corner % other.len()] - start);
        // As the normal turns, the lowest corner only moves on round the polygon: rotating calipers.
        let mut lowest = last_lowest
            .or_else(|| (0..other.len()).min_by(|&a, &b| height(a).total_cmp(&height(b))))?;
        for _ in 0..other.len() {
            if height(lowest + 1) > height(lowest) {
                break;
            }
            lowest = (lowest + 1) % other.len();
        }
        last_lowest = Some(lowest);
        let separation = height(lowest);
        if widest.as_ref().is_none_or(|side| separation > side.separation) {
            widest = Some(Side { start, length, normal, lowest, separation });
        }
    }
    widest
}

impl Side {
    fn height_of(&self, point: DVec2) -> f64 {
        self.normal.dot(point - self.start)
    }

    /// The ends of the side of `other` that faces this one most squarely.
    fn incident_side(&self, other: &[DVec2]) -> [DVec2; 2] {
        let corner = other[self.lowest];
        let [before, after] =
            [other.len() - 1, 1].map(|step| other[(self.lowest + step) % other.len()]);
        let slope = |to: DVec2| self.normal.dot((to - corner).normalize_or(self.normal));
        if slope(before) < slope(after) { [before, corner] } else { [corner, after] }
    }

    /// The part of a segment that is over this side.
    fn clip(&self, [from, to]: [DVec2; 2]) -> Option<[DVec2; 2]> {
        let [start, end] = [from, to].map(|point| self.normal.perp().dot(point - self.start));
        if start.max(end) < 0.0 || start.min(end) > self.length {
            return None;
        }
        let clipped = |point: DVec2, along: f64| {
            let excess = along - along.clamp(0.0, self.length);
            if excess == 0.0 { point } else { point - (to - from) * (excess / (end - start)) }
        };
        Some([clipped(from, start), clipped(to, end)])
    }
}

#[cfg(test)]
mod tests {
    use core::f64::consts::TAU;

    use super::*;

    /// Corners on an ellipse, at uneven angles.
    fn random_polygon(random: &mut fastrand::Rng) -> Vec<DVec2> {
        let mut angles = Vec::from_iter((0..random.usize(3..40)).map(|_| TAU * random.f64()));
        angles.sort_by(f64::total_cmp);
        let half_size = DVec2::new(0.02 + random.f64(), 0.02 + random.f64());
        let turn = DVec2::from_angle(TAU * random.f64());
        let center = DVec2::new(random.f64(), random.f64()) * 2.0;
        angles.iter().map(|&it| center + turn.rotate(DVec2::from_angle(it) * half_size)).collect()
    }

    #[test]
    fn no_direction_parts_two_polygons_more_widely_than_their_normal() {
        let (mut random, mut overlaps) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let (first, second) = (random_polygon(&mut random), random_polygon(&mut random));
            let lowest = |polygon: &[DVec2], up: DVec2| {
                polygon.iter().map(|it| it.dot(up)).fold(f64::INFINITY, f64::min)
            };
            let separation = |normal: DVec2| lowest(&second, normal) + lowest(&first, -normal);
            let directions = (0..720).map(|step| DVec2::from_angle(TAU * f64::from(step) / 720.0));
            let widest = directions.map(separation).fold(f64::NEG_INFINITY, f64::max);

            let Some(contact) = polygon_contact(&first, &second, 1.0) else {
                let [one, other] = [(&first, &second), (&second, &first)]
                    .map(|(own, other)| widest_side(own, other).unwrap().separation);
                let is_tie = (one - other).abs() <= SIDE_BIAS;
                assert!(widest > -LINEAR_SLOP || is_tie, "an overlap of {widest} has no contact");
                continue;
            };
            let found = separation(contact.normal);
            let slack = if found < 0.0 { SIDE_BIAS } else { LINEAR_SLOP };
            assert!(found > widest - slack, "{found} for {widest}");
            assert!(contact.points.iter().all(|&(_, height)| height > found - 1e-12));
            overlaps += usize::from(found < 0.0);
        }
        assert!(overlaps > 300);
    }

    #[test]
    fn a_rectangle_with_no_thickness_holds_up_a_triangle() {
        let floor = [2.0, -2.0, -2.0, 2.0].map(|x| DVec2::X * x);
        let triangle = [DVec2::new(1.0, 1.0), DVec2::new(-1.0, 1.0), DVec2::new(0.5, -0.25)];
        let contact = polygon_contact(&floor, &triangle, 1.0).unwrap();
        assert_eq!(contact.normal, DVec2::Y);
        assert!(contact.points.contains(&(DVec2::X * 0.5, -0.25)));
    }
}
