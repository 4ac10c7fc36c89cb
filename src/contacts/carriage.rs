//! The motion that a body's ancestors give it.
//!
//! Its own velocities leave that out, but a turret on a flying ship must hit things at the ship's speed.

use bevy::{math::DVec3, prelude::*};

use crate::{body::ancestry::Ancestry, mounts::motion::Motions};

/// A rigid motion of space, as the velocity of one point and an angular velocity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Carriage {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Ancestry<Carriage> {
    /// The motion of all the bodies above `entity` together, at the world `point`.
    pub(super) fn carriage(
        &mut self,
        entity: Entity,
        point: DVec3,
        motions: &mut Motions,
    ) -> Carriage {
        let parents = motions.parents;
        let sum = self.above(entity, &parents, default(), |above, ancestor| {
            Ok(motions.read(ancestor).map_or(above, |motion| Carriage {
                linear: above.linear + motion.rigid.velocity_at(DVec3::ZERO),
                angular: above.angular + motion.rigid.angular_velocity(),
            }))
        });
        let Carriage { linear, angular } = sum.unwrap_or_default();
        Carriage { linear: linear + angular.cross(point), angular }
    }
}
