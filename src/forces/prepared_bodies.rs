//! The bodies that have been read into `f64` this tick.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::prepare::{BodyPreparer, PreparedBody};
use crate::{
    body::blocker::Blocker,
    math::{geometry::pose::Pose, parallel::par_map},
};

/// Enough bodies to be worth a thread.
const BODIES_PER_JOB: usize = 128;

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
    #[cfg(feature = "contacts")]
    pub fn prepare(&mut self, entity: Entity, preparer: &mut BodyPreparer) -> usize {
        *self.indices.entry(entity).or_insert_with(|| {
            self.list.push(PreparedEntry { entity, prepared: preparer.prepare(entity) });
            self.list.len() - 1
        })
    }

    /// Adds those of `entities` that are not here yet, over the compute pool.
    pub fn prepare_all(
        &mut self,
        entities: impl Iterator<Item = Entity>,
        preparer: &mut BodyPreparer,
    ) {
        let (first, mut surroundings) = (self.list.len(), Vec::new());
        for entity in entities {
            self.indices.entry(entity).or_insert_with(|| {
                let parent = preparer
                    .reader
                    .parents
                    .contains(entity)
                    .then(|| Box::new(preparer.reader.parent_pose(entity)));
                surroundings.push((parent, preparer.steering_context(entity)));
                self.list.push(PreparedEntry { entity, prepared: Err(Blocker::Waiting) });
                self.list.len() - 1
            });
        }
        let preparer = &*preparer;
        let jobs =
            self.list[first..].chunks_mut(BODIES_PER_JOB).zip(surroundings.chunks(BODIES_PER_JOB));
        par_map(jobs, |(entries, surroundings)| {
            for (entry, (parent, steering)) in entries.iter_mut().zip(surroundings) {
                entry.prepared = match parent.as_deref().unwrap_or(&Ok(Pose::IDENTITY)) {
                    Ok(parent) => {
                        preparer.prepare_toward(entry.entity, *parent, steering.as_deref())
                    }
                    Err(fault) => Err(fault.clone().into()),
                };
            }
        });
    }

    #[cfg(feature = "joints")]
    pub fn index_of(&self, entity: Entity) -> Option<usize> {
        self.indices.get(&entity).copied()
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
