//! What loading a group reads of the world. Threads share it.

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};

use super::{graph::Joint, state::JointState};
use crate::{
    body::inherited::Inherited,
    forces::prepared_bodies::PreparedBodies,
    math::{geometry::pose::Pose, motion::velocity::ParentVelocity},
    mounts::read::BodyReader,
};

/// For each entity with a parent that a joint names or holds: the parent's pose, if it has one, and the motion that carries
/// the entity, at the world's origin.
#[derive(Default)]
pub(crate) struct Ancestries {
    known: EntityHashMap<(Option<Pose>, ParentVelocity)>,
    velocities: Inherited<ParentVelocity>,
}

impl Ancestries {
    pub fn find<'a>(&mut self, joints: impl Iterator<Item = &'a Joint>, reader: &mut BodyReader) {
        self.known.clear();
        self.velocities.clear();
        reader.clear_pose_cache();
        for joint in joints.filter(|joint| joint.wiring.coupled.is_none()) {
            for (end, body) in joint.spec.attachment.ends.into_iter().zip(joint.wiring.bodies) {
                for entity in [Some(body), (end != body).then_some(end)].into_iter().flatten() {
                    if reader.parents.contains(entity) {
                        self.known.entry(entity).or_insert_with(|| {
                            (
                                reader.parent_pose(entity).ok(),
                                self.velocities.velocity_of_ancestors(entity, DVec3::ZERO, reader),
                            )
                        });
                    }
                }
            }
        }
    }
}

pub(crate) struct Surroundings<'a> {
    pub joints: &'a [Joint],
    pub prepared_bodies: &'a PreparedBodies,
    pub reader: &'a BodyReader<'a, 'a>,
    pub states: &'a Query<'a, 'a, &'static JointState>,
    pub ancestries: &'a Ancestries,
    pub dt: f64,
}

impl Surroundings<'_> {
    /// `None` if it has no usable one. With no `Transform` it is its parent's.
    #[inline]
    pub fn pose(&self, entity: Entity) -> Option<Pose> {
        let local = self.reader.local_poses.of(entity).unwrap_or(Pose::IDENTITY);
        let pose = match self.ancestries.known.get(&entity) {
            Some((parent, _)) => parent.as_ref()?.then(&local),
            None => local,
        };
        pose.affine.is_finite().then_some(pose)
    }

    /// The motion that carries `body`, at the world `point`.
    pub fn parent_velocity(&self, body: Entity, point: DVec3) -> ParentVelocity {
        self.ancestries.known.get(&body).map(|it| it.1).unwrap_or_default().at(point)
    }

    pub fn is_planar(&self, body: Entity) -> bool {
        self.reader.bodies.get(body).is_ok_and(|body| body.planar)
    }
}
