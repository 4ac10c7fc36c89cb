//! Cutting a flat region, concave or with a hole, into convex pieces.

use bevy::{math::DVec2, prelude::*};

use crate::math::{mass::outline::Edge, sort::CompactSort};

/// A corner that turns inward by less than this sine is only the rounding of a straight side.
const STRAIGHT: f64 = 1e-5;

/// A trapezoid that is narrower than this share of its height has no width in `f32`, and is left out.
const SLIVER: f64 = 1e-6;

/// An arc becomes this many lines a quarter turn, which stay within 0.2% of its radius.
const LINES_PER_QUARTER: f64 = 12.0;

/// Convex, anticlockwise polygons that cover the area inside `edges`.
pub(crate) fn convex_cover(edges: &[Edge], has_hole: bool) -> Vec<Vec<Vec2>> {
    let mut lines = Vec::new();
    for edge in edges {
        let count = edge.pieces(LINES_PER_QUARTER);
        // Rounding makes the ends of neighbouring edges meet exactly.
        let point = |index: u32| {
            edge.at(f64::from(index % (count + u32::from(!edge.is_loop()))) / f64::from(count))
                .0
                .as_vec2()
                .as_dvec2()
        };
        lines.extend(
            (0..count)
                .map(|index| (point(index), point(index + 1)))
                .filter(|(from, to)| from != to),
        );
    }
    let mut turns = lines.iter().zip(lines.iter().cycle().skip(1));
    if !has_hole
        && turns.all(|(one, next)| {
            (one.1 - one.0).normalize().perp_dot((next.1 - next.0).normalize()) > -STRAIGHT
        })
    {
        return vec![lines.iter().map(|line| line.0.as_vec2()).collect()];
    }
    trapezoids(lines)
}

/// Sweeps along X. Between the corners, the lines that are crossed pair up into floors and ceilings.
fn trapezoids(mut lines: Vec<(DVec2, DVec2)>) -> Vec<Vec<Vec2>> {
    lines.retain(|(a, b)| a.x != b.x);
    lines.iter_mut().filter(|(a, b)| a.x > b.x).for_each(|line| *line = (line.1, line.0));
    lines.compact_sort_by(|one, other| one.0.x.total_cmp(&other.0.x));
    let mut stops: Vec<_> = lines.iter().flat_map(|(a, b)| [a.x, b.x]).collect();
    stops.compact_sort_by(f64::total_cmp);
    stops.dedup();
    let at = |line: usize, x: f64| {
        lines[line]
            .0
            .lerp(lines[line].1, (x - lines[line].0.x) / (lines[line].1.x - lines[line].0.x))
    };

    let (mut pieces, mut crossed, mut next) = (Vec::new(), Vec::new(), 0);
    let mut open: Vec<([usize; 2], f64)> = Vec::new();
    for (index, &x) in stops.iter().enumerate() {
        crossed.retain(|&line: &usize| lines[line].1.x > x);
        while lines.get(next).is_some_and(|line| line.0.x <= x) {
            crossed.push(next);
            next += 1;
        }
        let middle = x.midpoint(*stops.get(index + 1).unwrap_or(&x));
        crossed.compact_sort_by(|&one, &other| at(one, middle).y.total_cmp(&at(other, middle).y));
        let mut now: Vec<_> = crossed.as_chunks().0.iter().map(|&pair| (pair, x)).collect();
        now.compact_sort_by_key(|&(pair, _)| pair);
        for (pair @ [floor, ceiling], from) in open {
            if let Ok(same) = now.binary_search_by_key(&pair, |&(pair, _)| pair) {
                now[same].1 = from;
                continue;
            }
            let mut corners = [at(floor, from), at(floor, x), at(ceiling, x), at(ceiling, from)]
                .map(|corner| corner.as_vec2())
                .to_vec();
            corners.dedup();
            if corners.first() == corners.last() {
                corners.pop();
            }
            let height = at(ceiling, from.midpoint(x)).y - at(floor, from.midpoint(x)).y;
            if corners.len() > 2 && x - from > SLIVER * height {
                pieces.push(corners);
            }
        }
        open = now;
    }
    pieces
}
