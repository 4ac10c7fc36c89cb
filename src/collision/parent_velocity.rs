//! The motion that a body's ancestors give it.
//!
//! Its own velocities leave that out, but a turret on a flying ship must hit things at the ship's speed.

use bevy::{math::DVec3, prelude::*};

use crate::{body::inherited::Inherited, mounts::read::BodyReader};

/// A rigid motion of space, as the velocity of one point and an angular velocity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ParentVelocity {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Inherited<ParentVelocity> {
    /// The motion of all the bodies above `entity` together, at the world `point`.
    pub(crate) fn velocity_of_ancestors(
        &mut self,
        entity: Entity,
        point: DVec3,
        reader: &mut BodyReader,
    ) -> ParentVelocity {
        let parents = reader.parents;
        let sum = self.above(entity, &parents, default(), |above, ancestor| {
            Ok(reader.read(ancestor).map_or(above, |state| ParentVelocity {
                linear: above.linear + state.rigid.velocity_at(DVec3::ZERO),
                angular: above.angular + state.rigid.angular_velocity(),
            }))
        });
        let ParentVelocity { linear, angular } = sum.unwrap_or_default();
        ParentVelocity { linear: linear + angular.cross(point), angular }
    }
}
