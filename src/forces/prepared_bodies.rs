//! The bodies that have been read into `f64` this tick.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::prepare::{BodyPreparer, PreparedBody};
use crate::body::blocker::Blocker;

/// The bodies that are prepared before anything moves, so that each sees the others where they start:
/// those that the SIMD step cannot take, and those that may touch something. It is empty between ticks.
#[derive(Resource, Default)]
pub(crate) struct PreparedBodies {
    /// In no order that any result may depend on.
    pub list: Vec<PreparedEntry>,
    indices: EntityHashMap<usize>,
}

pub(crate) struct PreparedEntry {
    pub entity: Entity,
    pub prepared: Result<PreparedBody, Blocker>,
}

impl PreparedBodies {
    /// Adds the body, unless it is here already. Returns its index in the list.
    pub fn prepare(&mut self, entity: Entity, preparer: &mut BodyPreparer) -> usize {
        *self.indices.entry(entity).or_insert_with(|| {
            self.list.push(PreparedEntry { entity, prepared: preparer.prepare(entity) });
            self.list.len() - 1
        })
    }

    pub fn get(&self, entity: Entity) -> Option<&PreparedEntry> {
        self.indices.get(&entity).map(|&index| &self.list[index])
    }

    pub fn clear(&mut self) {
        // A burst of spawning should not leave its memory behind.
        let in_use = self.list.len();
        self.list.shrink_to(2 * in_use);
        self.indices.shrink_to(2 * in_use);
        self.list.clear();
        self.indices.clear();
    }
}
