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
/// those that the SIMD step cannot take, and those that may touch something. Between ticks it is out of date.
#[derive(Resource, Default)]
pub(crate) struct PreparedBodies {
    /// In no order that any result may depend on.
    pub list: Vec<PreparedEntry>,
    indices: EntityHashMap<usize>,
}

pub(crate) struct PreparedEntry {
    pub entity: Entity,
    /// Whether it has no parent.
    #[cfg_attr(not(feature = "contacts"), expect(dead_code))]
    pub is_root: bool,
    pub prepared: Result<PreparedBody, Blocker>,
}

impl PreparedBodies {
    /// Adds the body, unless it is here already. Returns its index in the list.
    #[cfg(feature = "contacts")]
    pub fn prepare(&mut self, entity: Entity, preparer: &mut BodyPreparer) -> usize {
        *self.indices.entry(entity).or_insert_with(|| {
            let prepared = preparer.prepare(entity);
            let is_root = !preparer.reader.parents.contains(entity);
            self.list.push(PreparedEntry { entity, is_root, prepared });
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
                let is_root = parent.is_none();
                surroundings.push((parent, preparer.steering_context(entity)));
                self.list.push(PreparedEntry { entity, is_root, prepared: Err(Blocker::Waiting) });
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

    #[cfg(any(feature = "contacts", feature = "joints"))]
    pub fn index_of(&self, entity: Entity) -> Option<usize> {
        self.indices.get(&entity).copied()
    }

    /// Each body, with its index in the list.
    #[cfg(feature = "contacts")]
    pub fn indices(&self) -> impl Iterator<Item = (Entity, usize)> {
        self.list.iter().map(|entry| entry.entity).zip(0..)
    }

    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&PreparedEntry> {
        self.indices.get(&entity).map(|&index| &self.list[index])
    }

    /// Starts a tick with those of the last that `resume` has brought up to date, over the compute pool.
    #[cfg(feature = "contacts")]
    pub fn retain(&mut self, resume: impl Fn(&mut PreparedEntry) -> bool + Sync) {
        self.shrink();
        let are_kept = par_map(self.list.chunks_mut(BODIES_PER_JOB), |entries| {
            Vec::from_iter(entries.iter_mut().map(&resume))
        });
        for (index, _) in are_kept.concat().into_iter().enumerate().filter(|it| !it.1).rev() {
            self.indices.remove(&self.list[index].entity);
            if index + 1 == self.list.len() {
                self.list.truncate(index);
            } else {
                self.list.swap_remove(index);
                self.indices.insert(self.list[index].entity, index);
            }
        }
    }

    #[cfg(not(feature = "contacts"))]
    pub fn clear(&mut self) {
        self.shrink();
        self.list.clear();
        self.indices.clear();
    }

    /// A burst of spawning should not leave its memory behind.
    fn shrink(&mut self) {
        self.indices.shrink_to(4 * self.list.len());
        self.list.shrink_to(4 * self.list.len());
    }
}
