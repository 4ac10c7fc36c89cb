//! Colliding a shape with a flat stretch of a mesh as one plane, however many triangles that has.
//!
//! If every point that the shape would have on the endless plane is over one of the triangles, then that is its
//! contact with them all: none can be nearer than the plane is.

use bevy::math::DVec3;

use super::{
    convex_pair::points::ContactPoints,
    shapes::{convex::ConvexCore, posed::PosedConvex},
    tolerances::{ARRIVED, LINEAR_SLOP, SAME_NORMAL},
};

/// A triangle is compared with no more planes than this, or rough ground would take quadratic time.
const MAX_PLANES: usize = 8;

/// A triangle of a mesh, in the world.
pub(crate) struct MeshTriangle<'a> {
    pub number: u32,
    pub facet: PosedConvex<'a>,
    corners: [DVec3; 3],
    /// The corners go anticlockwise about it. It is zero if they are in a line.
    normal: DVec3,
}

impl<'a> MeshTriangle<'a> {
    /// `None` if `facet` is no triangle.
    pub fn new(number: u32, facet: PosedConvex<'a>) -> Option<Self> {
        let ConvexCore::Triangle(corners) = facet.convex.core else { return None };
        let corners @ [a, b, c] = corners.map(|it| facet.center + facet.rotation * it.as_dvec3());
        Some(Self { number, facet, corners, normal: (b - a).cross(c - a).normalize_or_zero() })
    }

    /// A corner of each side, and the direction in the plane that points out across that side.
    fn sides(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        let [a, b, c] = self.corners;
        [(a, b), (b, c), (c, a)]
            .into_iter()
            .map(|(from, to)| (from, (to - from).cross(self.normal)))
    }

    /// Whether `shape` is beyond one of its sides by more than `margin`.
    pub fn is_beside(&self, shape: PosedConvex, margin: f64) -> bool {
        self.sides().filter(|(corner, outward)| outward.dot(shape.center - corner) > 0.0).any(
            |(corner, outward)| {
                let outward = outward.normalize();
                -shape.support_distance(-outward) - outward.dot(corner) > margin
            },
        )
    }

    fn is_under(&self, point: DVec3, tolerance: f64) -> bool {
        self.sides().all(|(corner, outward)| {
            let beyond = outward.dot(point - corner);
            beyond <= 0.0 || beyond * beyond <= tolerance * tolerance * outward.length_squared()
        })
    }

    fn is_in_plane_of(&self, other: &Self, tolerance: f64) -> bool {
        let height = |corner: &DVec3| other.normal.dot(corner - other.corners[0]).abs();
        self.normal.dot(other.normal).abs() > SAME_NORMAL
            && self.corners.iter().all(|it| height(it) <= tolerance)
    }
}

/// Triangles that lie in the plane of the first.
pub(crate) struct FlatStretch<'a> {
    pub triangles: Vec<MeshTriangle<'a>>,
    /// That of the pair, which the tolerances follow.
    size: f64,
}

impl<'a> FlatStretch<'a> {
    /// Sorts `triangles` into stretches.
    pub fn group(triangles: impl Iterator<Item = MeshTriangle<'a>>, size: f64) -> Vec<Self> {
        let mut stretches = Vec::<Self>::new();
        for triangle in triangles {
            let holds = |it: &&mut Self| triangle.is_in_plane_of(&it.triangles[0], ARRIVED * size);
            match stretches.iter_mut().take(MAX_PLANES).find(holds) {
                Some(stretch) => stretch.triangles.push(triangle),
                None => stretches.push(Self { triangles: vec![triangle], size }),
            }
        }
        stretches
    }

    /// Its normal on the side of `point`, and how far that is above it. `None` if it has no area.
    pub fn normal_and_height(&self, point: DVec3) -> Option<(DVec3, f64)> {
        let MeshTriangle { normal, corners, .. } = self.triangles[0];
        let height = normal.dot(point - corners[0]);
        (normal != DVec3::ZERO).then(|| (normal * height.signum(), height.abs()))
    }

    /// Whether `contact` with its plane is a contact with it, now and once `shape` has moved by `travel`.
    pub fn holds(&self, contact: &ContactPoints, shape: PosedConvex, travel: DVec3) -> bool {
        let is_under =
            |point| self.triangles.iter().any(|it| it.is_under(point, ARRIVED * self.size));
        // A rod that leans on its edge from below has its tip over it, on the far side of the plane.
        (contact.separation() > -LINEAR_SLOP * self.size || is_under(shape.center))
            && contact
                .points
                .iter()
                .all(|it| is_under(it.position) && is_under(it.position + travel))
    }
}
