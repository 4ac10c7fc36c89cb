//! Naming an entity in a message.

use core::fmt;

use bevy::{ecs::system::SystemParam, prelude::*};

/// Shows an entity's id, and its `Name` if it has one.
pub(crate) struct EntityLabel<'a>(pub Entity, pub Option<&'a Name>);

impl fmt::Display for EntityLabel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)?;
        self.1.map_or(Ok(()), |name| write!(f, " ({name})"))
    }
}

#[derive(SystemParam)]
pub(crate) struct EntityLabels<'w, 's> {
    names: Query<'w, 's, &'static Name>,
}

impl EntityLabels<'_, '_> {
    pub fn name(&self, entity: Entity) -> Option<&Name> {
        self.names.get(entity).ok()
    }

    pub fn of(&self, entity: Entity) -> EntityLabel<'_> {
        EntityLabel(entity, self.name(entity))
    }
}
