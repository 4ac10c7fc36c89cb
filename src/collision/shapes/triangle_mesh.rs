//! The triangles of a mesh that nothing can push.

use bevy::math::{DAffine3, DQuat, DVec3};
use parry3d::{
    bounding_volume::Aabb,
    partitioning::{Bvh, BvhBuildStrategy},
};

use super::convex::{Convex, ConvexCore};
use crate::{collision::fingerprint::fingerprint, math::geometry::bounds::Bounds};

/// In the mesh's own space, and shared by all its instances.
pub(crate) struct TriangleMesh {
    pub triangles: Vec<[DVec3; 3]>,
    pub tree: Bvh,
    pub bounds: Bounds,
    pub fingerprint: u64,
}

impl TriangleMesh {
    /// It leaves out the triangles that have no area.
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes have triangles"))]
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let triangles: Vec<_> =
            triangles.filter(|&[a, b, c]| (b - a).cross(c - a) != DVec3::ZERO).collect();
        let leaves =
            triangles.iter().map(|&corners| Aabb::from_points(corners.map(|it| it.as_vec3())));
        let corners = triangles.as_flattened();
        Self {
            // Parry's binned builder panics on triangles whose centres differ by a subnormal.
            tree: Bvh::from_iter(BvhBuildStrategy::Ploc, leaves.enumerate()),
            bounds: Bounds::of(corners.iter().copied()),
            fingerprint: fingerprint(corners.iter().flat_map(DVec3::to_array)),
            triangles,
        }
    }

    /// One triangle in its body's frame. It is centred on itself, to keep its precision far from the origin.
    pub fn triangle(&self, index: u32, mesh_to_body: &DAffine3) -> Convex {
        let corners =
            self.triangles[index as usize].map(|corner| mesh_to_body.transform_point3(corner));
        let center = corners.iter().sum::<DVec3>() / 3.0;
        let core = ConvexCore::Triangle(corners.map(|corner| (corner - center).as_vec3()));
        Convex { core, stretch: None, radius: 0.0, rotation: DQuat::IDENTITY, center }
    }
}
