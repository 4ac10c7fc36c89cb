//! World poses from `Transform`s, since `GlobalTransform` is stale in a fixed tick.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{cells::Cells, fault::Fault, inherited::Inherited, spin_stamp::SpinStamp};
use crate::math::geometry::pose::Pose;

/// An entity's pose under its parent, with all that is kept of its translation.
pub(crate) fn local_pose(transform: &Transform, stamp: Option<&SpinStamp>) -> Pose {
    let mut pose = Pose::new(transform);
    if let Some(stamp) = stamp {
        pose.affine.translation = stamp.precise(transform.translation);
    }
    pose
}

impl Inherited<Pose> {
    /// The world pose that the children of `entity` start from. If it has no `Transform`, that is its parent's.
    pub fn pose_for_children(
        &mut self,
        entity: Entity,
        (parents, cells): (&Query<&ChildOf>, &Cells),
        local_pose_of: impl Fn(Entity) -> Option<Pose>,
    ) -> Result<Pose, Fault> {
        self.resolve(entity, parents, Pose::IDENTITY, |above, ancestor| {
            let pose = local_pose_of(ancestor)
                .map_or(above, |local| above.then(&cells.leave(local, ancestor)));
            let usable = pose.rotation.is_finite() && pose.affine.is_finite();
            if usable { Ok(pose) } else { Err(Fault::Ancestor(ancestor)) }
        })
    }

    /// The world pose of the parent of `entity`, moved to any cell that it is in. It is the identity if it has none.
    pub fn parent_pose(
        &mut self,
        entity: Entity,
        (parents, cells): (&Query<&ChildOf>, &Cells),
        local_pose_of: impl Fn(Entity) -> Option<Pose>,
    ) -> Result<Pose, Fault> {
        match parents.get(entity) {
            Ok(child_of) => {
                let parent =
                    self.pose_for_children(child_of.parent(), (parents, cells), local_pose_of)?;
                Ok(cells.enter(parent, entity))
            }
            Err(_) => Ok(Pose::IDENTITY),
        }
    }
}

/// The poses of entities under their parents.
#[derive(SystemParam)]
pub(crate) struct LocalPoses<'w, 's>(
    Query<'w, 's, (&'static Transform, Option<&'static SpinStamp>)>,
);

impl LocalPoses<'_, '_> {
    /// `None` if it has no `Transform`.
    #[inline]
    pub fn of(&self, entity: Entity) -> Option<Pose> {
        self.0.get(entity).ok().map(|(transform, stamp)| local_pose(transform, stamp))
    }
}
