//! A convex polyhedron that grows one corner at a time, inside a shape that is known by its support function.
//!
//! Growing where it falls shortest gives a convex hull. Growing where it is nearest to the origin gives the depth of an overlap.

use bevy::math::DVec3;

/// A hull keeps at most this many corners, which bounds the cost of a contact.
pub(crate) const MAX_HULL_CORNERS: usize = 256;

/// A point within this share of the polytope's length of a facet's plane is in that plane.
const ROUNDING: f64 = 1e-12;

pub(crate) struct Polytope {
    pub corners: Vec<DVec3>,
    pub facets: Vec<Facet>,
    /// [`ROUNDING`], as a distance.
    rounding: f64,
}

/// A triangle of the surface, on the plane `normal` · p = `level`.
pub(crate) struct Facet {
    /// Anticlockwise from outside.
    corners: [usize; 3],
    /// Outward, or zero if it has no area.
    pub normal: DVec3,
    pub level: f64,
    /// The shape's furthest point along `normal`, once that has been asked for.
    furthest: Option<DVec3>,
    /// Whether the shape is known to reach no further than the polytope, across each of its edges and in its plane.
    has_tight_edges: bool,
}

impl Polytope {
    /// A wide tetrahedron of the shape's points. It fails with a direction in which the shape is no thicker than `tolerance`.
    pub fn spanning(support: &dyn Fn(DVec3) -> DVec3, tolerance: f64) -> Result<Self, DVec3> {
        let spans = DVec3::AXES.map(|axis| [support(-axis), support(axis)]);
        let ([a, b], length) = greatest(spans, |[from, to]| from.distance(to));
        let along = (b - a).normalize_or(DVec3::X);
        let (u, v) = along.any_orthonormal_pair();
        let (c, width) = greatest([u, -u, v, -v].map(support), |it| along.cross(it - a).length());
        let normal = along.cross(c - a).normalize_or(u);
        let (d, height) = greatest([normal, -normal].map(support), |it| normal.dot(it - a).abs());
        if !(width > tolerance && height > tolerance) {
            return Err(normal);
        }
        let corners = if normal.dot(d - a) < 0.0 { vec![a, b, c, d] } else { vec![b, a, c, d] };
        let facets =
            [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]].map(|it| Facet::new(it, &corners));
        Ok(Self { corners, facets: facets.into(), rounding: ROUNDING * length })
    }

    /// Adds the point that is furthest outside it, until none is out by `tolerance` or it has [`MAX_HULL_CORNERS`].
    pub fn fill(&mut self, support: &dyn Fn(DVec3) -> DVec3, tolerance: f64) {
        // A point in the middle of a side or a face may be added, and later be buried.
        for _ in 0..4 * MAX_HULL_CORNERS {
            let (mut most, mut next) = (tolerance, None);
            for facet in &mut self.facets {
                let point = *facet.furthest.get_or_insert_with(|| support(facet.normal));
                let height = facet.normal.dot(point) - facet.level;
                if height > most && !self.corners.contains(&point) {
                    (most, next) = (height, Some(point));
                }
            }
            // By Euler's formula, V corners make 2·V − 4 triangles.
            let next = next.or_else(|| self.beyond_sharp_edge(support, tolerance));
            match next.filter(|_| self.facets.len() < 2 * MAX_HULL_CORNERS - 4) {
                Some(point) => self.add(point),
                None => return,
            }
        }
    }

    /// A point that is out by `tolerance` past an edge. Beside the rim of a thin plate, one may be far out and barely over any facet.
    fn beyond_sharp_edge(
        &mut self,
        support: &dyn Fn(DVec3) -> DVec3,
        tolerance: f64,
    ) -> Option<DVec3> {
        let Self { corners, facets, .. } = self;
        facets.iter_mut().filter(|facet| !facet.has_tight_edges).find_map(|facet| {
            let [a, b, c] = facet.corners.map(|index| corners[index]);
            let found = [b - a, c - b, a - c].into_iter().find_map(|edge| {
                let outward = edge.cross(facet.normal).try_normalize()?;
                let (point, (_, level)) =
                    (support(outward), greatest(corners.iter().copied(), |it| it.dot(outward)));
                (point.dot(outward) > level + tolerance).then_some(point)
            });
            facet.has_tight_edges = found.is_none();
            found
        })
    }

    /// Replaces the facets that `point` is in front of by a cone from their outline to it.
    pub fn add(&mut self, point: DVec3) {
        let mut outline = Vec::<[usize; 2]>::new();
        self.facets.retain(|facet| {
            let is_seen = facet.normal.dot(point) - facet.level > self.rounding;
            let [a, b, c] = facet.corners;
            for [from, to] in [[a, b], [b, c], [c, a]].into_iter().filter(|_| is_seen) {
                match outline.iter().position(|&side| side == [to, from]) {
                    Some(twin) => _ = outline.swap_remove(twin),
                    None => outline.push([from, to]),
                }
            }
            !is_seen
        });
        let tip = self.corners.len();
        self.corners.push(point);
        self.facets.extend(outline.iter().map(|&[a, b]| Facet::new([a, b, tip], &self.corners)));
    }

    /// The corners of each facet, anticlockwise from outside.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.facets.iter().map(|facet| facet.corners.map(|index| self.corners[index]))
    }
}

impl Facet {
    fn new(corners: [usize; 3], points: &[DVec3]) -> Self {
        let [a, b, c] = corners.map(|index| points[index]);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        Self { corners, normal, level: normal.dot(a), furthest: None, has_tight_edges: false }
    }
}

/// The first of `items` with the highest `score`, and that score.
pub(crate) fn greatest<T: Copy + Default>(
    items: impl IntoIterator<Item = T>,
    score: impl Fn(T) -> f64,
) -> (T, f64) {
    let scored = items.into_iter().map(|item| (item, score(item)));
    scored.reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap_or_default()
}
