//! The point of a simplex that is nearest to the origin.

use arrayvec::ArrayVec;
use bevy::math::DVec3;

/// A corner of the Minkowski difference of two shapes.
#[derive(Clone, Copy)]
pub(super) struct Vertex {
    /// The point of the probe less that of the target.
    pub offset: DVec3,
    pub on_target: DVec3,
}

/// Up to four vertices, and their point that is nearest to the origin.
#[derive(Clone)]
pub(super) struct Simplex {
    vertices: ArrayVec<Vertex, 4>,
    pub nearest: Vertex,
}

impl Simplex {
    pub fn new(vertex: Vertex) -> Self {
        Self { vertices: [vertex].into_iter().collect(), nearest: vertex }
    }

    /// The face of this simplex and `vertex` together that is nearest to the origin. It has `vertex`, since that is an
    /// advance on all the others.
    pub fn with(&self, vertex: Vertex) -> Self {
        let mut best = Self::new(vertex);
        for chosen in 1..1_u8 << self.vertices.len().min(3) {
            let others =
                self.vertices.iter().enumerate().filter(|(index, _)| chosen >> index & 1 == 1);
            let vertices: ArrayVec<_, 4> = others.map(|(_, &it)| it).chain([vertex]).collect();
            if let Some(nearest) = interior_nearest(&vertices)
                && nearest.offset.length_squared() < best.nearest.offset.length_squared()
            {
                best = Self { vertices, nearest };
            }
        }
        best
    }
}

/// The projection of the origin on the line, plane or space of `vertices`, if that lies between them.
fn interior_nearest(vertices: &[Vertex]) -> Option<Vertex> {
    // The projection is worked out apart from its weights, which keeps its direction true when it is short.
    let (offset, weights) = match *vertices {
        [a, b] => {
            let (a, b, edge) = (a.offset, b.offset, b.offset - a.offset);
            (
                edge.cross(a).cross(edge) / edge.length_squared(),
                [b.dot(edge), -a.dot(edge), 0.0, 0.0],
            )
        }
        [a, b, c] => {
            let [a, b, c] = [a.offset, b.offset, c.offset];
            let normal = (b - a).cross(c - a);
            let area = |from: DVec3, to: DVec3| normal.dot(from.cross(to));
            (
                normal * (normal.dot(a) / normal.length_squared()),
                [area(b, c), area(c, a), area(a, b), 0.0],
            )
        }
        [a, b, c, d] => {
            let [a, b, c, d] = [a.offset, b.offset, c.offset, d.offset];
            let volume = |p: DVec3, q: DVec3, r: DVec3| p.dot((q - p).cross(r - p));
            (DVec3::ZERO, [volume(b, c, d), volume(a, d, c), volume(a, b, d), volume(a, c, b)])
        }
        _ => return None,
    };
    let total: f64 = weights.iter().sum();
    let shares = weights.map(|weight| weight / total);
    shares[..vertices.len()].iter().all(|&share| share > 0.0).then(|| Vertex {
        offset,
        on_target: vertices
            .iter()
            .zip(shares)
            .map(|(vertex, share)| vertex.on_target * share)
            .sum(),
    })
}
