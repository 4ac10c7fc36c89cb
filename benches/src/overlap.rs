//! The deepest overlap in a scene, from the poses alone, by the distance query of Rapier's parry.

use std::collections::HashSet;

use bevy::prelude::*;
use bevy_rapier3d::parry::{math::Pose, query::contact, shape::SharedShape};

use crate::{
    players::{Player, rapier_collider, rapier_floor, rapier_ring},
    scenes::{
        Form, Role, Scene,
        ground::{Floor, HILL_SIZE, SLAB_SIZE},
    },
};

/// So many capsules are a true torus to within a third of a millimetre in a metre.
const ROUND_RING_CAPSULES: u32 = 128;

pub struct Shapes {
    floor: Option<SharedShape>,
    /// What has left the floor is not measured.
    floor_size: f32,
    bodies: Vec<Solid>,
    /// The pairs that a joint keeps from colliding, lesser index first.
    joined: HashSet<[usize; 2]>,
}

struct Solid {
    index: usize,
    shape: SharedShape,
    bounding_radius: f32,
    is_static: bool,
}

impl Shapes {
    pub fn new(scene: &Scene, has_round_tori: bool) -> Self {
        let floor = match &scene.floor {
            // A search for the depth would lose a small body on so wide a box.
            Floor::Slab => Some(SharedShape::halfspace(Vec3::Y)),
            floor => rapier_floor(floor).map(|it| it.raw),
        };
        let floor_size = if matches!(scene.floor, Floor::Hills) { HILL_SIZE } else { SLAB_SIZE.x };
        let solids = scene.bodies.iter().enumerate().filter(|it| it.1.role != Role::Intangible);
        let bodies = solids.map(|(index, body)| {
            let collider = match body.form {
                Form::Torus { major, minor } if has_round_tori => {
                    rapier_ring(major, minor, ROUND_RING_CAPSULES)
                }
                form => rapier_collider(form),
            };
            let bounding_radius = collider.raw.compute_local_bounding_sphere().radius;
            Solid {
                index,
                shape: collider.raw,
                bounding_radius,
                is_static: body.role == Role::Static,
            }
        });
        let joined = scene.joints.iter().filter_map(|it| Some([it.first?, it.second])).collect();
        Self { floor, floor_size, bodies: bodies.collect(), joined }
    }

    /// In metres, if anything can collide.
    pub fn deepest_overlap(&self, player: &dyn Player) -> Option<f32> {
        let posed = self.bodies.iter().map(|solid| {
            let pose = player.pose(solid.index);
            (solid, Pose::from_parts(pose.translation, pose.rotation))
        });
        let is_over_floor =
            |pose: &Pose| pose.translation.xz().abs().max_element() < self.floor_size / 2.0;
        let mut bodies = Vec::from_iter(posed.filter(|(_, pose)| is_over_floor(pose)));
        let left = |(solid, pose): &(&Solid, Pose)| pose.translation.x - solid.bounding_radius;
        bodies.sort_by(|one, other| left(one).total_cmp(&left(other)));

        let mut deepest = 0.0_f32;
        for (index, (solid, pose)) in bodies.iter().enumerate() {
            let right = pose.translation.x + solid.bounding_radius;
            let beside = bodies[index + 1..].iter().take_while(|it| left(it) < right);
            let near = beside.filter(|(other, other_pose)| {
                let pair = [solid.index.min(other.index), solid.index.max(other.index)];
                other_pose.translation.distance(pose.translation)
                    < solid.bounding_radius + other.bounding_radius
                    && !(solid.is_static && other.is_static)
                    && !self.joined.contains(&pair)
            });
            let floor = self.floor.iter().filter(|_| !solid.is_static);
            for other in
                near.map(|it| (&it.0.shape, &it.1)).chain(floor.map(|it| (it, &Pose::IDENTITY)))
            {
                deepest = deepest.max(overlap([other, (&solid.shape, pose)]));
            }
        }
        (!self.bodies.is_empty()).then_some(deepest)
    }
}

fn overlap(pair @ [(a, a_pose), (b, b_pose)]: [(&SharedShape, &Pose); 2]) -> f32 {
    if let Some(field) = a.as_heightfield() {
        let (mut deepest, bounds) = (0.0_f32, b.compute_aabb(b_pose));
        field.map_elements_in_local_aabb(&bounds, &mut |_, triangle| {
            let found = contact(a_pose, triangle, b_pose, &**b, 0.0).expect("a supported pair");
            deepest = deepest.max(found.map_or(0.0, |it| -it.dist));
        });
        return deepest;
    }
    for [(whole, pose), other] in [pair, [pair[1], pair[0]]] {
        if let Some(compound) = whole.as_compound() {
            let bounds = other.0.compute_aabb(&pose.inv_mul(other.1));
            let near = compound.bvh().intersect_aabb(&bounds);
            let parts = near.map(|index| &compound.shapes()[index as usize]);
            let overlaps = parts.map(|(place, part)| overlap([other, (part, &(pose * place))]));
            return overlaps.fold(0.0, f32::max);
        }
    }
    let found = contact(a_pose, &**a, b_pose, &**b, 0.0).expect("a supported pair");
    found.map_or(0.0, |it| -it.dist).min(overlap_along_axes(pair))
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
