//! Held forces on the parts of a body.

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};

use super::{
    held::{Force, LocalForce, LocalTorque, Torque},
    queue::Push,
};
use crate::{
    body::{Fault, Flaw, Input, InverseInertiaLocal, Static, cells::Cells, inherited::Inherited},
    mass::tree::IsBody,
    math::{fingerprint::fingerprint, geometry::pose::Pose},
};

/// For each body with such parts, the sum of their forces and torques.
#[derive(Resource, Default)]
pub(crate) struct PartForces(pub EntityHashMap<Result<PartForceSum, Fault>>);

#[derive(Default)]
pub(crate) struct PartForceSum {
    /// Those given in the world's axes, and those that turn with the body.
    pub world: Push,
    pub local: Push,
}

type HeldForces =
    AnyOf<(&'static Force, &'static LocalForce, &'static Torque, &'static LocalTorque)>;

/// The nearest body at or above an entity, and the entity's pose in the frame of its `ComputedMass`.
#[derive(Clone, Copy)]
pub(crate) struct PoseInBody {
    body: Option<Entity>,
    pose: Pose,
}

pub(crate) fn gather_part_forces(
    parts: Query<
        (Entity, HeldForces),
        (With<ChildOf>, Without<InverseInertiaLocal>, Without<Static>),
    >,
    transforms: Query<&Transform>,
    (parents, cells): (Query<&ChildOf>, Cells),
    bodies: Query<(), IsBody>,
    mut part_forces: ResMut<PartForces>,
    mut poses: Local<Inherited<PoseInBody>>,
) {
    part_forces.0.clear();
    poses.clear();
    let descend = |above: PoseInBody, entity| {
        let local = Pose::new(&transforms.get(entity).copied().unwrap_or_default());
        let pose = above.pose.then(&cells.leave(local, entity));
        Ok(if bodies.contains(entity) {
            PoseInBody { body: Some(entity), pose: Pose::from_scale(pose.scale) }
        } else {
            PoseInBody { pose, ..above }
        })
    };
    let mut pushes = Vec::new();
    for (entity, (force, local_force, torque, local_torque)) in &parts {
        let found = poses.resolve(
            entity,
            &parents,
            PoseInBody { body: None, pose: Pose::IDENTITY },
            descend,
        );
        let Ok(PoseInBody { body: Some(body), pose }) = found else { continue };
        let held = [
            (force.map(|it| it.0), Input::Force),
            (local_force.map(|it| it.0), Input::LocalForce),
            (torque.map(|it| it.0), Input::Torque),
            (local_torque.map(|it| it.0), Input::LocalTorque),
        ];
        let [force, local_force, torque, local_torque] =
            held.map(|(value, _)| value.unwrap_or_default().as_dvec3());
        if [force, local_force, torque, local_torque] == [DVec3::ZERO; 4] {
            continue;
        }

        let bad = held.into_iter().find(|(value, _)| value.is_some_and(|value| !value.is_finite()));
        let bad =
            bad.map(|(_, input)| input).or((!pose.affine.is_finite()).then_some(Input::Transform));

        if let Some(input) = bad {
            part_forces.0.insert(body, Err(Fault::Part(entity, Flaw::NotFinite(input))));
            continue;
        }
        // A mirrored thruster points the mirrored way.
        let local_force = pose.rotation * (local_force * pose.scale.signum());
        let local_torque = pose.rotation * pose.mirror_axis(local_torque);
        pushes.push((body, [pose.affine.translation, force, torque, local_force, local_torque]));
    }
    // Sorting makes the sums independent of the tables and the entities.
    pushes.sort_by_cached_key(|(_, values)| fingerprint(values.iter().flat_map(DVec3::to_array)));
    for (body, [point, force, torque, local_force, local_torque]) in pushes {
        if let Ok(PartForceSum { world, local }) =
            part_forces.0.entry(body).or_insert_with(|| Ok(default()))
        {
            world.add_at(force, point);
            world.torque += torque;
            local.add_at(local_force, point);
            local.torque += local_torque;
        }
    }
}
