//! The point of a simplex that is nearest to the origin, by the signed volumes of Montanari, Petrinic and Barbieri (2017).

use bevy::math::{DVec3, DVec4};

/// A point of the Minkowski difference of two shapes.
#[derive(Clone, Copy)]
pub(super) struct Vertex {
    /// The point of the second shape less that of the first.
    pub offset: DVec3,
    /// The point of the first shape, from its centre.
    pub on_first: DVec3,
}

/// Up to four vertices, and their point that is nearest to the origin.
pub(super) struct Simplex {
    vertices: [Vertex; 4],
    /// Each is a vertex's share of `nearest`, times some common factor. A slot with none is free.
    weights: [f64; 4],
    pub nearest: DVec3,
}

/// The nearest point of a part of the simplex, and the weights that give it.
#[derive(Clone, Copy)]
struct Projection {
    point: DVec3,
    weights: [f64; 4],
}

impl Projection {
    const NONE: Self = Self { point: DVec3::INFINITY, weights: [0.0; 4] };

    #[inline]
    fn new<const N: usize>(point: DVec3, shares: [(usize, f64); N]) -> Self {
        let mut weights = [0.0; 4];
        shares.into_iter().for_each(|(slot, weight)| weights[slot] = weight);
        Self { point, weights }
    }

    #[inline(always)]
    fn or_nearer(self, other: Self) -> Self {
        if other.point.length_squared() < self.point.length_squared() { other } else { self }
    }
}

impl Simplex {
    pub fn new(vertex: Vertex) -> Self {
        Self { vertices: [vertex; 4], weights: [1.0, 0.0, 0.0, 0.0], nearest: vertex.offset }
    }

    /// The point of the first shape that `nearest` is made of, from its centre.
    pub fn on_first(&self) -> DVec3 {
        let sum: DVec3 =
            self.vertices.iter().zip(self.weights).map(|(it, weight)| it.on_first * weight).sum();
        sum / self.weights.iter().sum::<f64>()
    }

    /// Moves the second shape. Only [`add`](Self::add) makes `nearest` the nearest point again.
    pub fn shift(&mut self, by: DVec3) {
        self.vertices.iter_mut().for_each(|vertex| vertex.offset += by);
        self.nearest += by;
    }

    /// Keeps the part of itself and `vertex` together that is nearest to the origin. Returns whether that is any nearer.
    pub fn add(&mut self, vertex: Vertex) -> bool {
        let Some(new) = self.weights.iter().position(|&weight| weight == 0.0) else { return false };
        self.vertices[new] = vertex;
        let mut used = (0..4).filter(|&slot| self.weights[slot] != 0.0);
        let found = match [used.next(), used.next(), used.next()] {
            [Some(a), None, _] => self.on_segment(a, new),
            [Some(a), Some(b), None] => self.on_triangle(a, b, new),
            _ => self.in_tetrahedron(),
        };
        let is_nearer = found.point.length_squared() < self.nearest.length_squared();
        if is_nearer {
            (self.nearest, self.weights) = (found.point, found.weights);
        }
        is_nearer
    }

    #[inline(always)]
    fn corners(&self, [i, j, k]: [usize; 3]) -> [DVec3; 3] {
        [self.vertices[i].offset, self.vertices[j].offset, self.vertices[k].offset]
    }

    // Each projection is worked out apart from its weights, which keeps its direction true when it is short.
    #[inline(always)]
    fn on_segment(&self, i: usize, j: usize) -> Projection {
        let (a, b) = (self.vertices[i].offset, self.vertices[j].offset);
        let edge = b - a;
        match (b.dot(edge), -a.dot(edge)) {
            (_, ..=0.0) => Projection::new(a, [(i, 1.0)]),
            (..=0.0, _) => Projection::new(b, [(j, 1.0)]),
            (u, v) => {
                Projection::new(edge.cross(a).cross(edge) * (u + v).recip(), [(i, u), (j, v)])
            }
        }
    }

    fn on_triangle(&self, i: usize, j: usize, k: usize) -> Projection {
        let [a, b, c] = self.corners([i, j, k]);
        let normal = (b - a).cross(c - a);
        let area = |from: DVec3, to: DVec3| normal.dot(from.cross(to - from));
        let [u, v, w] = [area(b, c), area(c, a), area(a, b)];
        if u > 0.0 && v > 0.0 && w > 0.0 {
            let point = normal * (normal.dot(a) / normal.length_squared());
            return Projection::new(point, [(i, u), (j, v), (k, w)]);
        }
        let mut best = Projection::NONE;
        for (weight, from, to) in [(u, j, k), (v, k, i), (w, i, j)] {
            if weight <= 0.0 {
                best = best.or_nearer(self.on_segment(from, to));
            }
        }
        best
    }

    fn in_tetrahedron(&self) -> Projection {
        const FACES: [[usize; 3]; 4] = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];
        let volume = |face: usize| {
            let [a, b, c] = self.corners(FACES[face]);
            a.dot((b - a).cross(c - a))
        };
        let volumes = DVec4::new(volume(0), volume(1), volume(2), volume(3));
        let weights = (volumes * volumes.element_sum().signum()).to_array();
        if weights.iter().all(|&weight| weight > 0.0) {
            return Projection { point: DVec3::ZERO, weights };
        }
        let faces = FACES.into_iter().zip(weights).filter(|&(_, weight)| weight <= 0.0);
        faces.fold(Projection::NONE, |best, ([i, j, k], _)| {
            best.or_nearer(self.on_triangle(i, j, k))
        })
    }
}
