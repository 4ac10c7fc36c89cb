//! How much of a pair's travel counts against its manifolds. A plane holds for as long as the ground under it stays flat.

use bevy::math::{BVec3, DAffine3, DVec3};

use crate::{
    collision::shape_pair::ShapePair,
    math::geometry::bounds::Bounds,
    shape::{convex::ConvexCore, geometry::Geometry, mesh::CollisionMesh, tolerances::FAST_MOTION},
};

/// The share of its travel that counts for a shape on flat ground. More would make its margin too wide.
const FLAT: f64 = 1.0 / 16.0;

/// Over a mesh, the share is the sine by which the normals differ. Over more triangles than this, it is one.
const MAX_TRIANGLES: usize = 24;

impl ShapePair<'_> {
    /// Whether the planes that it has at the start say too little of where it will meet.
    #[inline]
    pub fn is_fast(&self) -> bool {
        let excess = self.motion() - FAST_MOTION * self.size;
        excess > 0.0
            && (excess > self.gliding() || excess > self.gliding() * (1.0 - self.roughness(1.0)))
    }

    /// How far its features move over each other. Turning moves the two ends of a capsule, but brings other shapes new features.
    #[inline]
    pub fn gliding(&self) -> f64 {
        let capsules = self.colliders.iter().filter(|it| it.body.extent.axis.is_some());
        self.distance + capsules.map(|it| it.turning_distance()).sum::<f64>()
    }

    /// The share of that which counts, if it goes on for so many `times` as long.
    pub fn roughness(&self, times: f64) -> f64 {
        if self.colliders.iter().any(|it| it.piece.rules.is_some()) {
            return 1.0;
        }
        let of_side = |side: usize| {
            let (ground, other) = (self.colliders[side], self.colliders[1 - side]);
            let is_larger = ground.proxy.shape.radius() > other.proxy.shape.radius();
            let path = || self.path_over(side, times);
            match &ground.piece.geometry {
                geometry if geometry.is_half_space() => Some(FLAT),
                Geometry::Triangles(mesh, mesh_to_body) if !self.is_planar() => {
                    let to_world = ground.trajectory.body_to_world() * *mesh_to_body;
                    let material = |number: u32| ground.piece.material_index(number);
                    Some(mesh_roughness(mesh, &to_world, path()?, material))
                }
                Geometry::Convex(convex) if is_larger && convex.stretch.is_none() => {
                    let ConvexCore::Cuboid(half) = convex.core else { return None };
                    let pose = ground.pose(convex);
                    let to_world = DAffine3::from_rotation_translation(pose.rotation, pose.center);
                    let Bounds { min, max } = path()?.mapped(&to_world.inverse());
                    let is_within = min.abs().max(max.abs()).cmplt(half.as_dvec3())
                        | BVec3::new(false, false, self.is_planar());
                    (is_within.bitmask().count_ones() == 2).then_some(FLAT)
                }
                _ => None,
            }
        };
        of_side(0).or_else(|| of_side(1)).unwrap_or(1.0)
    }
}

/// That of the triangles along a `path`. It is one if the path reaches an open edge, or a second `material`.
fn mesh_roughness<M: PartialEq>(
    mesh: &CollisionMesh,
    to_world: &DAffine3,
    path: Bounds,
    material: impl Fn(u32) -> M,
) -> f64 {
    let (mut first, mut count, mut roughness) = (None, 0, FLAT);
    mesh.for_each_in(path.mapped(&to_world.inverse()), |number| {
        count += 1;
        if count > MAX_TRIANGLES || roughness >= 1.0 {
            return roughness = 1.0;
        }
        let corners @ [a, b, c] = mesh.corners(number).map(|it| to_world.transform_point3(it));
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let is_open = |side: usize| {
            let outward = (corners[(side + 1) % 3] - corners[side]).cross(normal);
            outward.dot(path.center() - corners[side]) + outward.abs().dot(path.half_size()) > 0.0
                && mesh.far_corner(number, side).is_none()
        };
        let (own, other): (u32, DVec3) = *first.get_or_insert((number, normal));
        roughness = match (0..3).any(is_open) || material(own) != material(number) {
            true => 1.0,
            false => roughness.max(normal.distance(other)),
        };
    });
    roughness.min(1.0)
}
