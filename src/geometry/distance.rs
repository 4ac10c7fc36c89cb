//! The direction that parts two convex shapes most widely, and how far apart or how deep they are along it.
//!
//! Shapes that are apart go by the method of Gilbert, Johnson and Keerthi (GJK, 1988). Shapes that overlap are first moved apart
//! along a good direction, so the same method serves. That direction is the last tick's, or else comes from van den Bergen's
//! expanding polytope (EPA, 2001). A corner or a rim on a face needs neither.

use bevy::math::DVec3;

use super::{
    boxes::widest_box_axis,
    nearest::{between_segments, nearest_surface},
    simplex::{Simplex, Vertex},
    support::Support,
};
use crate::math::geometry::polytope::{Polytope, greatest};

/// Polyhedra need a few, and curved shapes a few dozen.
pub(super) const MAX_ITERATIONS: usize = 64;

/// A distance is found to this share of the size. On a curved surface the normal is then good to its square root.
const TOLERANCE: f64 = 1e-7;

/// EPA stops at this share of the size, since GJK does the rest.
const COARSE_TOLERANCE: f64 = 1e-4;

/// Overlapping cores are moved this share of the size apart.
const CLEARANCE: f64 = 1e-3;

/// They are moved apart again along the new direction, up to so many times, until that turns by less than this cosine.
const MAX_REFINEMENTS: usize = 6;
const SETTLED: f64 = 1.0 - 1e-5;

/// A hint along which the cores overlap by more than this share of the size may lead out by a longer way.
const MAX_HINTED_DEPTH: f64 = 0.05;

/// A cylinder is tried as a capsule if a hint is within the first sine of square to its axis. That stands if the normal is within the second.
const NEAR_SIDE: f64 = 0.05;
const ON_SIDE: f64 = 1e-3;

#[derive(Clone, Copy)]
pub(crate) struct Separation {
    /// From the first shape toward the second.
    pub normal: DVec3,
    /// Between their surfaces. It is negative if they overlap.
    pub distance: f64,
    /// On the surface of the first.
    pub point: DVec3,
}

/// How two shapes of about this `size` are parted. A `hint` is a normal that they have lately had.
///
/// If they are further apart than `reach`, the result shows only that. The second must not be a half-space.
#[inline]
pub(crate) fn separation(
    shapes @ [a, b]: [&Support; 2],
    hint: Option<DVec3>,
    reach: f64,
    size: f64,
) -> Separation {
    let radii = a.radius + b.radius;
    let (normal, distance, on_core) = if let Some(normal) = a.plane_normal() {
        let lowest = b.furthest(-normal);
        let height = normal.dot(lowest - a.center);
        (normal, height, lowest - normal * height)
    } else if let Some((normal, distance)) =
        b.is_ball().then(|| nearest_surface(a, b.center)).flatten()
    {
        (normal, distance, b.center - normal * distance)
    } else if let Some((normal, distance)) =
        a.is_ball().then(|| nearest_surface(b, a.center)).flatten()
    {
        (-normal, distance, a.center)
    } else if let Some(found) = between_segments(a, b) {
        found
    } else if let Some(found) = hint.and_then(|hint| between_sides(shapes, hint, reach, size)) {
        return found;
    } else {
        let axis = Difference::new(shapes).widest_axis(hint, reach + radii, size);
        (axis.normal, axis.distance, a.center + axis.on_first)
    };
    Separation { normal, distance: distance - radii, point: on_core + normal * a.radius }
}

/// Whether two shapes of about this `size` touch. The second must not be a half-space.
#[inline]
pub(crate) fn overlap(shapes @ [a, b]: [&Support; 2], size: f64) -> bool {
    if a.plane_normal().is_some() || a.is_ball() || b.is_ball() {
        return separation(shapes, None, 0.0, size).distance <= 0.0;
    }
    let (difference, radii) = (Difference::new(shapes), a.radius + b.radius);
    let start = difference.between.normalize_or(DVec3::Y);
    difference.gjk(start, [radii; 2], TOLERANCE * size).is_none_or(|axis| axis.distance <= radii)
}

/// The separation of a cylinder that touches with its side. As a capsule it takes a few steps of GJK, and not dozens.
#[inline]
fn between_sides(shapes: [&Support; 2], hint: DVec3, reach: f64, size: f64) -> Option<Separation> {
    let is_within =
        |shape: &Support, normal: DVec3, sine: f64| shape.linear.y_axis.dot(normal).abs() < sine;
    let as_capsule = |side: usize| {
        shapes[side].side_as_capsule().filter(|_| is_within(shapes[side], hint, NEAR_SIDE))
    };
    let capsules @ ([Some(_), _] | [_, Some(_)]) = &[as_capsule(0), as_capsule(1)] else {
        return None;
    };
    let either = |side: usize| capsules[side].as_ref().unwrap_or(shapes[side]);
    let found = separation([either(0), either(1)], Some(hint), reach, size);
    let holds =
        |side: usize| capsules[side].is_none() || is_within(shapes[side], found.normal, ON_SIDE);
    (found.distance > reach || holds(0) && holds(1)).then_some(found)
}

/// How far the surface of the second shape is beyond that of the first, along the unit `normal`.
#[inline]
pub(crate) fn separation_along(shapes @ [a, b]: [&Support; 2], normal: DVec3) -> f64 {
    Difference::new(shapes).along(normal) - a.radius - b.radius
}

/// The Minkowski difference of two cores: every point of the second, less every point of the first.
#[derive(Clone, Copy)]
pub(super) struct Difference<'a> {
    shapes: [&'a Support<'a>; 2],
    /// From centre to centre.
    pub between: DVec3,
}

/// A direction that parts two cores.
#[derive(Clone, Copy)]
struct Axis {
    normal: DVec3,
    distance: f64,
    /// The nearest point of the first core, from its centre.
    on_first: DVec3,
}

impl<'a> Difference<'a> {
    #[inline]
    pub fn new(shapes @ [a, b]: [&'a Support; 2]) -> Self {
        Self { shapes, between: b.center - a.center }
    }

    /// Its lowest point along `normal`.
    #[inline(always)]
    pub fn lowest(&self, normal: DVec3) -> Vertex {
        let on_first = self.shapes[0].offset(normal);
        Vertex { offset: self.between + self.shapes[1].offset(-normal) - on_first, on_first }
    }

    fn along(&self, normal: DVec3) -> f64 {
        normal.dot(self.lowest(normal).offset)
    }

    #[inline(never)]
    fn widest_axis(&self, hint: Option<DVec3>, reach: f64, size: f64) -> Axis {
        let on_boxes = widest_box_axis(self.shapes, reach, 0.0).map(|(normal, _)| normal);
        let start = on_boxes.or(hint).unwrap_or_else(|| self.between.normalize_or(DVec3::Y));
        let lowest = self.lowest(start);
        let distance = start.dot(lowest.offset);
        if distance > reach {
            return Axis { normal: start, distance, on_first: lowest.on_first };
        } else if let Some(axis) = self.tip_on_surface(lowest, TOLERANCE * size) {
            return axis;
        } else if on_boxes.is_some() || hint.is_some() && distance > -MAX_HINTED_DEPTH * size {
            return self.refined(start, distance, reach, size);
        }
        let apart = self.gjk(start, [0.0, reach], TOLERANCE * size);
        apart.filter(|axis| axis.distance > COARSE_TOLERANCE * size).unwrap_or_else(|| {
            let normal = apart.map_or_else(|| self.epa(size), |axis| axis.normal);
            self.refined(normal, self.along(normal), reach, size)
        })
    }

    /// The widest axis, if one core has a tip near `guess` that is also its lowest point along the other's normal there.
    /// No other axis can do better even for that tip alone.
    fn tip_on_surface(&self, guess: Vertex, tolerance: f64) -> Option<Axis> {
        let [a, b] = self.shapes;
        let settle = |surface: &Support, other: &Support, mut tip: DVec3| {
            // The lowest point of a rim moves with the normal.
            for _ in 0..2 {
                let (normal, distance) = nearest_surface(surface, tip)?;
                let lowest = other.furthest(-normal);
                if normal.dot(tip - lowest) <= tolerance {
                    return Some((normal, distance, tip - a.center));
                }
                tip = lowest;
            }
            None
        };
        if let Some((normal, distance, tip)) =
            settle(a, b, a.center + guess.on_first + guess.offset)
        {
            return Some(Axis { normal, distance, on_first: tip - normal * distance });
        }
        let (normal, distance, on_first) = settle(b, a, a.center + guess.on_first)?;
        Some(Axis { normal: -normal, distance, on_first })
    }

    /// The best axis near a `normal` that parts the cores by `distance`. Each round can only part them more widely.
    fn refined(&self, normal: DVec3, distance: f64, reach: f64, size: f64) -> Axis {
        let mut best = Axis { normal, distance, on_first: DVec3::NAN };
        for _ in 0..MAX_REFINEMENTS {
            let shift = best.normal * (CLEARANCE * size - best.distance).max(0.0);
            let moved = Self { between: self.between + shift, ..*self };
            let reach = reach.max(0.0) + shift.length();
            let Some(found) = moved.gjk(best.normal, [0.0, reach], TOLERANCE * size) else { break };
            let is_settled = shift == DVec3::ZERO || found.normal.dot(best.normal) > SETTLED;
            best = Axis { distance: found.distance - found.normal.dot(shift), ..found };
            if is_settled {
                break;
            }
        }
        if best.on_first.is_nan() {
            Axis { on_first: self.lowest(normal).on_first, ..best }
        } else {
            best
        }
    }

    /// It stops at the first direction that parts the cores by more than `reach`. `None` if they are `near` or nearer.
    fn gjk(&self, start: DVec3, [near, reach]: [f64; 2], tolerance: f64) -> Option<Axis> {
        let first = self.lowest(start);
        let (mut simplex, mut best) = (Simplex::new(first), (start, start.dot(first.offset)));
        for _ in 0..MAX_ITERATIONS {
            if best.1 > reach {
                break;
            }
            let (normal, length) = simplex.nearest.normalize_and_length();
            if length <= tolerance.max(near) {
                return None;
            }
            let lowest = self.lowest(normal);
            let distance = normal.dot(lowest.offset);
            let has_converged = length - distance <= tolerance;
            if has_converged || distance > best.1 {
                best = (normal, distance);
            }
            if has_converged || !simplex.add(lowest) {
                break;
            }
        }
        let (normal, distance) = best;
        (distance > 0.0).then(|| Axis { normal, distance, on_first: simplex.on_first() })
    }

    /// About the direction of least overlap.
    #[cold]
    fn epa(&self, size: f64) -> DVec3 {
        let [a, b] = self.shapes;
        // Outlines are drawn out along Z until that is never the way out.
        let depth = if a.is_planar {
            4.0 * (a.bounding_radius() + b.bounding_radius() + size)
        } else {
            0.0
        };
        let support =
            |normal: DVec3| DVec3::Z * depth.copysign(normal.z) - self.lowest(normal).offset;
        let mut polytope = match Polytope::spanning(&support, TOLERANCE * size) {
            Ok(polytope) => polytope,
            Err(normal) => {
                return a.seen(normal * normal.dot(self.between).signum()).normalize_or(DVec3::Y);
            }
        };
        let mut best = (DVec3::Y, f64::INFINITY);
        for _ in 0..MAX_ITERATIONS {
            let facets = polytope.facets.iter().filter(|facet| facet.normal != DVec3::ZERO);
            let ((normal, level), _) = greatest(facets.map(|it| (it.normal, it.level)), |it| -it.1);
            let point = support(normal);
            if normal != DVec3::ZERO && normal.dot(point) < best.1 {
                best = (normal, normal.dot(point));
            }
            if best.1 - level <= COARSE_TOLERANCE * size {
                break;
            }
            polytope.add(point);
        }
        a.seen(best.0).normalize_or(DVec3::Y)
    }
}
