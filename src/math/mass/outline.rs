//! Plane curves made of lines and elliptic arcs, and integration along them.

use core::f64::consts::{FRAC_PI_2, TAU};

use bevy::math::DVec2;

use super::moments::Moments;
use crate::math::{geometry::tensor::outer, sort::CompactSort};

/// An arc within this many radians of a whole turn is a loop.
#[cfg(any(feature = "contacts", feature = "fluids"))]
const ANGLE_ROUNDING: f64 = 1e-12;

/// An area under this share of the terms that were summed for it is only their rounding.
const AREA_ROUNDING: f64 = 1e-13;

/// One piece of an outline.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Edge {
    Line(DVec2, DVec2),
    /// The points `center` + `radii`·(cos θ, sin θ), for θ between the two `angles`.
    Arc {
        center: DVec2,
        radii: DVec2,
        angles: [f64; 2],
    },
}

/// Gauss–Legendre nodes on −1..1 with their weights; each but zero also stands for its negative.
/// Three points integrate a line's polynomials exactly, and eight a quarter of an arc to 1e-8.
const THREE_POINTS: [(f64, f64); 2] = [(0.0, 8.0 / 9.0), (0.774_596_669_241_483_4, 5.0 / 9.0)];
const EIGHT_POINTS: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
];

impl Edge {
    pub fn arc(center: DVec2, radius: f64, angles: [f64; 2]) -> Self {
        Self::Arc { center, radii: DVec2::splat(radius), angles }
    }

    pub fn ellipse(radii: DVec2) -> Self {
        Self::Arc { center: DVec2::ZERO, radii, angles: [0.0, TAU] }
    }

    /// Whether it ends where it starts.
    #[cfg(any(feature = "contacts", feature = "fluids"))]
    pub fn is_loop(self) -> bool {
        matches!(self, Self::Arc { angles: [from, to], .. } if (to - from).abs() >= TAU - ANGLE_ROUNDING)
    }

    pub fn reversed(self) -> Self {
        match self {
            Self::Line(a, b) => Self::Line(b, a),
            Self::Arc { center, radii, angles: [from, to] } => {
                Self::Arc { center, radii, angles: [to, from] }
            }
        }
    }

    /// The point and its derivative at `t`, which runs from 0 to 1.
    pub fn at(self, t: f64) -> (DVec2, DVec2) {
        match self {
            Self::Line(a, b) => (a * (1.0 - t) + b * t, b - a),
            Self::Arc { center, radii, angles: [from, to] } => {
                let (sin, cos) = libm::sincos(from + (to - from) * t);
                let unit = DVec2::new(cos, sin);
                (center + radii * unit, radii * unit.perp() * (to - from))
            }
        }
    }

    /// How many pieces the edge makes when a quarter turn makes `per_quarter`.
    pub fn pieces(self, per_quarter: f64) -> u32 {
        match self {
            Self::Line(..) => 1,
            Self::Arc { angles: [from, to], .. } => {
                (((to - from).abs() / FRAC_PI_2 * per_quarter).ceil() as u32).max(1)
            }
        }
    }

    /// Calls `visit` with points p and steps dp such that Σ f(p)·dp = ∫ f dp.
    ///
    /// An integrand that holds the length of dp under a map needs that map's `distortion`, since it
    /// then bends sharply at the ends of the long axis. Pass `None` for a polynomial.
    pub fn integrate(self, distortion: Option<f64>, mut visit: impl FnMut(DVec2, DVec2)) {
        let (rule, per_quarter): (&[_], _) = match (self, distortion) {
            (Self::Line(..), _) => (&THREE_POINTS, 1.0),
            (_, None) => (&EIGHT_POINTS, 1.0),
            (Self::Arc { radii, .. }, Some(distortion)) => {
                let ratio = distortion * radii.max_element() / radii.min_element();
                (&EIGHT_POINTS, ratio.round().min(16.0))
            }
        };
        let pieces = self.pieces(per_quarter);
        let half = 0.5 / f64::from(pieces);
        for piece in 0..pieces {
            let middle = f64::from(2 * piece + 1) * half;
            for &(node, weight) in rule {
                for &offset in &[node, -node][..if node == 0.0 { 1 } else { 2 }] {
                    let (point, derivative) = self.at(middle + offset * half);
                    visit(point, derivative * (weight * half));
                }
            }
        }
    }
}

/// The lines from each of `points` to the next.
pub(crate) fn path(points: &[DVec2]) -> Vec<Edge> {
    points.windows(2).map(|pair| Edge::Line(pair[0], pair[1])).collect()
}

/// The closed outline through `corners`, anticlockwise whichever way they run.
pub(crate) fn polygon(corners: &[DVec2]) -> Vec<Edge> {
    let mut edges = path(corners);
    if let [first, .., last] = *corners {
        edges.push(Edge::Line(last, first));
        let area: f64 =
            corners.windows(2).map(|pair| (pair[0] - first).perp_dot(pair[1] - first)).sum();
        if area < 0.0 {
            edges = edges.into_iter().rev().map(Edge::reversed).collect();
        }
    }
    edges
}

/// The signed integrals over the area to the left of closed `edges`, about `origin`.
pub(crate) fn area_moments(edges: &[Edge], origin: DVec2) -> Moments {
    let (mut moments, mut unsigned) = (Moments::ZERO, 0.0);
    for edge in edges {
        // Each step sweeps a sliver from the origin, of twice the area p × dp.
        edge.integrate(None, |point, step| {
            let (p, sweep) = ((point - origin).extend(0.0), (point - origin).perp_dot(step));
            moments.measure += sweep / 2.0;
            moments.first += p * (sweep / 3.0);
            moments.second += outer(p, p * (sweep / 4.0));
            unsigned += (point - origin).length() * step.length();
        });
    }
    if moments.measure.abs() <= unsigned * AREA_ROUNDING { Moments::ZERO } else { moments }
}

/// Whether two of the lines among `edges` cross. Lines that only touch do not.
pub(crate) fn crosses_itself(edges: &[Edge]) -> bool {
    let mut lines: Vec<_> = edges
        .iter()
        .filter_map(|edge| match *edge {
            Edge::Line(a, b) => Some(if a.x < b.x { (a, b) } else { (b, a) }),
            Edge::Arc { .. } => None,
        })
        .collect();
    lines.compact_sort_by(|one, other| one.0.x.total_cmp(&other.0.x));
    let parts = |(a, b): (DVec2, DVec2), (c, d): (DVec2, DVec2)| {
        (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0
    };
    lines.iter().enumerate().any(|(index, &line)| {
        let mut near = lines[index + 1..].iter().take_while(|other| other.0.x <= line.1.x);
        near.any(|&other| parts(line, other) && parts(other, line))
    })
}
