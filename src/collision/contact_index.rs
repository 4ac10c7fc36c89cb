//! Finding the records of one body or part, without looking through those of all the others.
//!
//! Both indices are caches. A copy of one is empty, so that a snapshot does not pay for it.

use std::sync::OnceLock;

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::record::{Key, ManifoldRecord};

/// The bodies and the parts of a record, each once.
fn entities_of(record: &ManifoldRecord) -> impl Iterator<Item = Entity> {
    let all = [record.bodies[0], record.bodies[1], record.key.parts[0], record.key.parts[1]];
    (0..all.len())
        .filter(move |&index| !all[..index].contains(&all[index]))
        .map(move |index| all[index])
}

/// Where each entity's touching records are among those that are awake. It is made when a game first asks in a tick.
#[derive(Debug, Default)]
pub(super) struct AwakeIndex(OnceLock<EntityHashMap<SmallVec<[u32; 6]>>>);

impl Clone for AwakeIndex {
    fn clone(&self) -> Self {
        default()
    }
}

impl AwakeIndex {
    pub fn places(
        &self,
        records: &[ManifoldRecord],
        entity: Entity,
    ) -> impl Iterator<Item = usize> {
        let index = self.0.get_or_init(|| {
            let mut index = EntityHashMap::<SmallVec<_>>::new();
            for (place, record) in (0..).zip(records).filter(|(_, record)| record.is_touching) {
                entities_of(record).for_each(|entity| index.entry(entity).or_default().push(place));
            }
            index
        });
        index.get(&entity).into_iter().flatten().map(|&place| place as usize)
    }
}

/// Where each entity's records are among those that are asleep. It follows every change to them.
#[derive(Debug, Default)]
pub(super) struct SleepingIndex {
    places: EntityHashMap<HashMap<Key, usize>>,
    /// How many records it has.
    pub count: usize,
}

impl Clone for SleepingIndex {
    fn clone(&self) -> Self {
        default()
    }
}

impl SleepingIndex {
    pub fn of(&self, entity: Entity) -> Option<&HashMap<Key, usize>> {
        self.places.get(&entity)
    }

    /// In no order.
    pub fn places(&self, entity: Entity) -> impl Iterator<Item = usize> {
        self.of(entity).into_iter().flat_map(HashMap::values).copied()
    }

    pub fn add(&mut self, record: &ManifoldRecord, place: usize) {
        self.count += 1;
        self.set_place(record, place);
    }

    pub fn set_place(&mut self, record: &ManifoldRecord, place: usize) {
        for entity in entities_of(record) {
            self.places.entry(entity).or_default().insert(record.key, place);
        }
    }

    pub fn remove(&mut self, record: &ManifoldRecord) {
        self.count -= 1;
        for entity in entities_of(record) {
            let Some(places) = self.places.get_mut(&entity) else { continue };
            places.remove(&record.key);
            if places.is_empty() {
                self.places.remove(&entity);
            }
        }
    }
}
