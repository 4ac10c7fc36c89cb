//! The motion that a body's ancestors give it.
//!
//! Its own velocities leave that out, but a turret on a flying ship must hit things at the ship's speed.

use bevy::{math::DVec3, prelude::*};

use super::read::BodyReader;
use crate::{body::inherited::Inherited, math::motion::velocity::ParentVelocity};

impl Inherited<ParentVelocity> {
    /// The motion of all the bodies above `entity` together, at the world `point`.
    pub(crate) fn velocity_of_ancestors(
        &mut self,
        entity: Entity,
        point: DVec3,
        reader: &mut BodyReader,
    ) -> ParentVelocity {
        let parents = reader.parents;
        if !parents.contains(entity)
            || reader.bodies.get(entity).is_ok_and(|body| !body.is_carried())
        {
            return default();
        }
        let sum = self.above(entity, &parents, default(), |above, ancestor| {
            let Ok(state) = reader.read(ancestor) else { return Ok(above) };
            let above = if state.is_carried { above } else { default() };
            Ok(ParentVelocity {
                linear: above.linear + state.rigid.velocity_at(DVec3::ZERO),
                angular: above.angular + state.rigid.angular_velocity(),
            })
        });
        sum.unwrap_or_default().at(point)
    }
}
