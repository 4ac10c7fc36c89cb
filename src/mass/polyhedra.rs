//! Shapes from bare points and triangles, as a level loader has them.

use bevy::{math::DVec3, prelude::*, reflect::serde::ReflectDeserializeWithRegistry};

#[cfg(any(feature = "contacts", feature = "fluids"))]
use crate::math::geometry::triangles::Triangles;
use crate::{
    body::{Flaw, Input, loading::require_fields},
    math::geometry::polytope::{Polytope, greatest},
};

/// Points within this share of their spread of a plane lie in it. It is a few roundings of an `f32`.
const FLAT: f64 = 1e-6;

/// The smallest convex solid around some points. It is a [`Shape`](crate::Shape) for any kind of body, and needs no `Mesh`.
///
/// It is exact up to 256 corners. With more, those that add least are left out.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let octahedron = ConvexHull::new([Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z]);
/// let mass = Shape::from(octahedron).mass_properties(3.0)?.mass();
/// assert!((mass - 4.0).abs() < 1e-6);
/// # Ok::<(), Flaw>(())
/// ```
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq, DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ConvexHull {
    /// In any order. Some may be inside, or be repeated, but they must not all lie in one plane.
    pub points: Vec<Vec3>,
}

/// A surface of triangles, each solid from both sides. It is a [`Shape`](crate::Shape) for a collider that nothing can push,
/// and needs no `Mesh`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let corners = [vec3(0.0, 0.0, 0.0), vec3(4.0, 1.0, 0.0), vec3(4.0, 1.0, 2.0), vec3(0.0, 0.0, 2.0)];
/// let ramp = TriangleMesh::new(corners, [[0, 2, 1], [0, 3, 2]]);
/// world.spawn((Static, Shape::from(ramp)));
/// ```
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq, DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct TriangleMesh {
    /// In metres.
    pub vertices: Vec<Vec3>,
    /// The three vertices of each triangle, wound either way.
    pub indices: Vec<[u32; 3]>,
}

require_fields!(ConvexHull, TriangleMesh);

impl ConvexHull {
    /// Around the given `points`.
    #[must_use]
    pub fn new(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self { points: points.into_iter().collect() }
    }

    /// The triangles of its surface, anticlockwise from outside.
    pub(crate) fn triangles(&self) -> Result<Vec<[DVec3; 3]>, Flaw> {
        if !self.points.iter().all(|point| point.is_finite()) {
            return Err(Flaw::NotFinite(Input::Size));
        }
        let points = Vec::from_iter(self.points.iter().map(|point| point.as_dvec3()));
        let &[first, _, _, _, ..] = &points[..] else { return Err(Flaw::TooFewPoints) };
        let tolerance = FLAT * greatest(points.iter().copied(), |point| point.distance(first)).1;
        let support = |direction: DVec3| greatest(points.iter().copied(), |it| it.dot(direction)).0;
        let mut polytope = Polytope::spanning(&support, tolerance).map_err(|_| Flaw::FlatHull)?;
        polytope.fill(&support, tolerance);
        Ok(polytope.triangles().collect())
    }
}

impl TriangleMesh {
    /// From its `vertices`, and the `indices` of the three that each triangle has.
    #[must_use]
    pub fn new(
        vertices: impl IntoIterator<Item = Vec3>,
        indices: impl IntoIterator<Item = [u32; 3]>,
    ) -> Self {
        Self { vertices: vertices.into_iter().collect(), indices: indices.into_iter().collect() }
    }

    #[cfg(any(feature = "contacts", feature = "fluids"))]
    pub(crate) fn checked(&self) -> Result<Triangles<'_>, Flaw> {
        if !self.vertices.iter().all(|vertex| vertex.is_finite()) {
            return Err(Flaw::BadVertex);
        }
        if self.indices.as_flattened().iter().any(|&index| index as usize >= self.vertices.len()) {
            return Err(Flaw::BadIndex);
        }
        let positions = self.vertices.iter().map(Vec3::to_array).collect();
        Ok(Triangles { positions, indices: self.indices[..].into() })
    }
}
