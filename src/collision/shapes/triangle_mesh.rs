//! The triangles of a mesh that nothing can push.

use bevy::math::{DAffine3, DQuat, DVec3};
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode};

use super::convex::{Convex, ConvexCore};
use crate::{
    collision::aabb::to_aabb, math::fingerprint::fingerprint, math::geometry::bounds::Bounds,
};

/// The direction of the ray that tells inside from outside. It is positive, and slanted to miss a model's seams.
const RAY: DVec3 = DVec3::new(0.5377, 0.8622, 0.3188);

/// In the mesh's own space, and shared by all its instances.
pub(crate) struct TriangleMesh {
    pub triangles: Vec<[DVec3; 3]>,
    tree: Bvh,
    /// Whether it encloses a volume.
    is_closed: bool,
    pub bounds: Bounds,
    pub fingerprint: u64,
}

impl TriangleMesh {
    /// It leaves out the triangles that have no area.
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes have triangles"))]
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>, is_closed: bool) -> Self {
        let triangles: Vec<_> =
            triangles.filter(|&[a, b, c]| (b - a).cross(c - a) != DVec3::ZERO).collect();
        let leaves = triangles.iter().map(|&corners| to_aabb(Bounds::of(corners)));
        let corners = triangles.as_flattened();
        Self {
            // Parry's other builder takes quadratic time on a long strip.
            tree: Bvh::from_iter(BvhBuildStrategy::Binned, leaves.enumerate()),
            bounds: Bounds::of(corners.iter().copied()),
            fingerprint: fingerprint(corners.iter().flat_map(DVec3::to_array)),
            triangles,
            is_closed,
        }
    }

    /// The triangles that may reach into the world `bounds`, in no order.
    pub fn triangles_in(&self, bounds: Bounds, mesh_to_world: &DAffine3) -> Vec<u32> {
        self.tree.intersect_aabb(&to_aabb(bounds.mapped(&mesh_to_world.inverse()))).collect()
    }

    /// Whether it is closed, and a ray from `point` leaves it more often than it enters, or the other way round
    /// if it is wound inward.
    pub fn contains(&self, point: DVec3) -> bool {
        if !self.is_closed {
            return false;
        }
        let crosses_node = |node: &BvhNode| {
            let [low, high] = [node.mins(), node.maxs()].map(|it| (it.as_dvec3() - point) / RAY);
            low.max_element().max(0.0) <= high.min_element()
        };
        let crossing = |index: u32| {
            let [a, b, c] = self.triangles[index as usize].map(|corner| corner - point);
            let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|normal| normal.dot(RAY) > 0.0);
            let is_from_behind = a.dot(b.cross(c)) > 0.0;
            i32::from(sides == [is_from_behind; 3]) * if is_from_behind { 1 } else { -1 }
        };
        self.tree.leaves(crosses_node).map(crossing).sum::<i32>() != 0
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
