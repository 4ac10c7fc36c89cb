//! The deepest overlap in a scene, from the poses alone, by the distance query of Rapier's parry.

use bevy::prelude::*;
use bevy_rapier3d::{
    parry::{math::Pose, query::contact, shape::SharedShape},
    prelude::Collider,
};

use super::{
    players::{Player, rapier_collider},
    scenes::{Floor, SLAB_SIZE, Scene},
};

pub struct Shapes {
    floor: (SharedShape, Pose),
    /// Each with its bounding radius.
    bodies: Vec<(SharedShape, f32)>,
}

impl Shapes {
    pub fn new(scene: &Scene) -> Self {
        let floor = match &scene.floor {
            // A search for the depth would lose a small body on so wide a box.
            Floor::Slab => (SharedShape::halfspace(Vec3::Y), Pose::IDENTITY),
            Floor::Mesh(mesh) => {
                let collider = Collider::trimesh(mesh.corners.clone(), mesh.indices.clone());
                (collider.expect("a mesh").raw, Pose::IDENTITY)
            }
        };
        let shapes = scene.bodies.iter().map(|body| rapier_collider(body.form).raw);
        let with_radius = |shape: SharedShape| {
            let radius = shape.compute_local_bounding_sphere().radius;
            (shape, radius)
        };
        Self { floor, bodies: shapes.map(with_radius).collect() }
    }

    pub fn deepest_overlap(&self, player: &dyn Player) -> f32 {
        let posed = self.bodies.iter().enumerate().map(|(index, (shape, radius))| {
            let pose = player.pose(index);
            (shape, Pose::from_parts(pose.translation, pose.rotation), *radius)
        });
        // What has rolled off the floor is left out.
        let is_over_floor =
            |pose: &Pose| pose.translation.xz().abs().max_element() < SLAB_SIZE.x / 2.0;
        let mut bodies = Vec::from_iter(posed.filter(|(_, pose, _)| is_over_floor(pose)));
        let left = |&(_, pose, radius): &(_, Pose, f32)| pose.translation.x - radius;
        bodies.sort_by(|one, other| left(one).total_cmp(&left(other)));

        let mut deepest = 0.0_f32;
        for (index, (shape, pose, radius)) in bodies.iter().enumerate() {
            let beside =
                bodies[index + 1..].iter().take_while(|it| left(it) < pose.translation.x + radius);
            let near =
                beside.filter(|it| it.1.translation.distance(pose.translation) < radius + it.2);
            for (other, other_pose) in
                near.map(|it| (it.0, &it.1)).chain([(&self.floor.0, &self.floor.1)])
            {
                let found =
                    contact(other_pose, &**other, pose, &***shape, 0.0).expect("a supported pair");
                let depth = found.map_or(0.0, |it| -it.dist);
                deepest = deepest
                    .max(depth.min(overlap_along_axes([(other, other_pose), (shape, pose)])));
            }
        }
        deepest
    }
}

/// The least overlap of two convex shapes along their own axes. Parry may be far out for faces that just touch.
fn overlap_along_axes([(a, a_pose), (b, b_pose)]: [(&SharedShape, &Pose); 2]) -> f32 {
    let (Some(a), Some(b)) = (a.as_support_map(), b.as_support_map()) else { return f32::INFINITY };
    let axes =
        [a_pose, b_pose].into_iter().flat_map(|pose| Vec3::AXES.map(|axis| pose.rotation * axis));
    let overlap =
        |axis: Vec3| axis.dot(a.support_point(a_pose, axis) - b.support_point(b_pose, -axis));
    axes.flat_map(|axis| [overlap(axis), overlap(-axis)]).fold(f32::INFINITY, f32::min)
}
