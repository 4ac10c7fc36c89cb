//! The settings that a shape inherits from the entities at and above it.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};

use super::{
    components::{
        Collider, CollisionLayers, Friction, Restitution, RollingResistance, Sensor,
        SpinningResistance,
    },
    material::Material,
};
use crate::{
    body::{Flaw, Input, inherited::Inherited},
    mass::tree::IsBody,
};

#[derive(Clone, Copy, Default)]
pub(crate) struct ColliderSettings {
    /// Whether there is a [`Collider`] at or above the entity.
    pub collides: bool,
    friction: Friction,
    restitution: Restitution,
    rolling: RollingResistance,
    spinning: SpinningResistance,
    pub layers: CollisionLayers,
    pub is_sensor: bool,
    /// The nearest body.
    pub body: Option<Entity>,
}

impl ColliderSettings {
    pub fn material(&self) -> Result<Material, Flaw> {
        Ok(Material {
            friction: Flaw::check(self.friction.0, Input::Friction)?,
            restitution: Flaw::check(self.restitution.0, Input::Restitution)?,
            rolling_resistance: Flaw::check(self.rolling.0, Input::RollingResistance)?,
            spinning_resistance: Flaw::check(self.spinning.0, Input::SpinningResistance)?,
        })
    }
}

#[derive(QueryData)]
struct OwnSettings {
    collides: Has<Collider>,
    friction: Option<&'static Friction>,
    restitution: Option<&'static Restitution>,
    rolling: Option<&'static RollingResistance>,
    spinning: Option<&'static SpinningResistance>,
    layers: Option<&'static CollisionLayers>,
    is_sensor: Has<Sensor>,
}

#[derive(SystemParam)]
pub(crate) struct InheritedSettings<'w, 's> {
    own: Query<'w, 's, OwnSettings>,
    parents: Query<'w, 's, &'static ChildOf>,
    bodies: Query<'w, 's, (), IsBody>,
    inherited: Local<'s, Inherited<ColliderSettings>>,
}

impl InheritedSettings<'_, '_> {
    /// Call it whenever a setting may have changed since the last was asked for.
    pub fn clear(&mut self) {
        self.inherited.clear();
    }

    pub fn of(&mut self, entity: Entity) -> ColliderSettings {
        let settings = self.inherited.resolve(entity, &self.parents, default(), |above, entity| {
            Ok(self.own.get(entity).map_or(above, |own| ColliderSettings {
                collides: above.collides || own.collides,
                friction: own.friction.copied().unwrap_or(above.friction),
                restitution: own.restitution.copied().unwrap_or(above.restitution),
                rolling: own.rolling.copied().unwrap_or(above.rolling),
                spinning: own.spinning.copied().unwrap_or(above.spinning),
                layers: own.layers.copied().unwrap_or(above.layers),
                is_sensor: above.is_sensor || own.is_sensor,
                body: self.bodies.contains(entity).then_some(entity).or(above.body),
            }))
        });
        settings.unwrap_or_default()
    }
}
