//! The entities that a game has disabled, and those below them.
//!
//! Bevy's queries leave out the former. They would still find the latter, which have no pose without their ancestors.

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    prelude::*,
};

/// On each entity that has a `Transform` and a disabled ancestor.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Dormant;

/// Every entity that has `Disabled`, or any other disabling component.
#[derive(Resource, Default)]
pub(crate) struct DisabledEntities(pub EntityHashSet);

#[derive(SystemParam)]
pub(crate) struct Dormancy<'w, 's> {
    disabled: Res<'w, DisabledEntities>,
    below: Query<'w, 's, (), With<Dormant>>,
}

impl Dormancy<'_, '_> {
    /// Whether `entity` is disabled, or is below one that is.
    pub fn contains(&self, entity: Entity) -> bool {
        !self.disabled.0.is_empty()
            && (self.disabled.0.contains(&entity) || self.below.contains(entity))
    }
}
