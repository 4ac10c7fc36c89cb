//! What a query finds.

use bevy::{math::DVec3, prelude::*};

/// Where a [`SpatialQuery`](crate::SpatialQuery) met a collider. Points and vectors are in world space.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Hit {
    /// The body, or for a collider with none, the entity with the `Collider`. It may have been despawned since the last tick.
    pub body: Entity,
    /// The entity with the shape or the mesh.
    pub part: Entity,
    /// How far the cast went or the point is, in metres. It is zero for one that starts inside. Of an overlap, it is
    /// minus the depth.
    pub distance: f32,
    /// On the collider.
    pub point: Vec3,
    /// The same with all its digits.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub world_point: DVec3,
    /// The unit direction out of the collider. For a ray that starts inside, it is against the ray.
    pub normal: Vec3,
    /// On a mesh that collides as its triangles, or a heightfield: which, counted in the order of its indices.
    pub triangle: Option<u32>,
    /// That of the surface at the point, in m/s, with the motion of its parents and any [`Conveyor`](crate::Conveyor). A
    /// `Static` body counts as still, even under a parent that moves.
    pub velocity: Vec3,
}
