//! World poses from `Transform`s, since `GlobalTransform` is stale in a fixed tick.

use bevy::prelude::*;

use super::{fault::Fault, inherited::Inherited};
use crate::math::geometry::pose::Pose;

impl Inherited<Pose> {
    /// The world pose that the children of `entity` start from. If it has no `Transform`, that is its parent's.
    pub fn pose_for_children(
        &mut self,
        entity: Entity,
        parents: &Query<&ChildOf>,
        transform_of: impl Fn(Entity) -> Option<Transform>,
    ) -> Result<Pose, Fault> {
        self.resolve(entity, parents, Pose::IDENTITY, |above, ancestor| {
            let pose = transform_of(ancestor).map_or(above, |local| above.then(&Pose::new(&local)));
            let usable = pose.rotation.is_finite() && pose.affine.is_finite();
            if usable { Ok(pose) } else { Err(Fault::Ancestor(ancestor)) }
        })
    }

    /// The world pose of the parent of `entity`, or the identity if it has none.
    pub fn parent_pose(
        &mut self,
        entity: Entity,
        parents: &Query<&ChildOf>,
        transform_of: impl Fn(Entity) -> Option<Transform>,
    ) -> Result<Pose, Fault> {
        match parents.get(entity) {
            Ok(child_of) => self.pose_for_children(child_of.parent(), parents, transform_of),
            Err(_) => Ok(Pose::IDENTITY),
        }
    }
}
