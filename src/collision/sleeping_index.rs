//! Finding the records of one resting body, without looking through those of all the others.

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashMap, prelude::*};

use super::{
    contacts::Contacts,
    record::{Key, ManifoldRecord},
};

/// For each body, where its records are in [`Contacts::asleep`]. Every change to that list goes through it.
#[derive(Resource, Default)]
pub(crate) struct SleepingContactIndex(EntityHashMap<HashMap<Key, usize>>);

impl SleepingContactIndex {
    /// Starts again from `contacts` that a game has loaded or restored.
    pub fn rebuild(&mut self, contacts: &mut Contacts) {
        self.0.clear();
        for record in core::mem::take(&mut contacts.asleep) {
            // An overlap with a sensor follows from the poses alone, so it is simply found again.
            if record.is_sensor {
                contacts.awake.push(record);
            } else {
                self.add(contacts, record);
            }
        }
    }

    /// Whether there is any record of the same two pieces.
    pub fn has_pair(&self, record: &ManifoldRecord) -> bool {
        // A floor may have thousands of records, and the body on it a few.
        let [first, second] = record.bodies.map(|body| self.0.get(&body));
        let fewer = first.zip(second).map(|(a, b)| if a.len() < b.len() { a } else { b });
        fewer.is_some_and(|indices| indices.keys().any(|key| key.pair() == record.key.pair()))
    }

    fn contains(&self, record: &ManifoldRecord) -> bool {
        record
            .bodies
            .iter()
            .any(|body| self.0.get(body).is_some_and(|it| it.contains_key(&record.key)))
    }

    /// Puts a record to sleep, unless there is one with its key already.
    pub fn add(&mut self, contacts: &mut Contacts, record: ManifoldRecord) {
        if !self.contains(&record) {
            self.set_index(&record, contacts.asleep.len());
            contacts.asleep.push(record);
        }
    }

    /// The records of `body`, in no order.
    pub fn of<'a>(
        &'a self,
        contacts: &'a Contacts,
        body: Entity,
    ) -> impl Iterator<Item = &'a ManifoldRecord> {
        self.0
            .get(&body)
            .into_iter()
            .flat_map(|indices| indices.values())
            .map(|&it| &contacts.asleep[it])
    }

    /// Moves the `wanted` records of `body` to the end of [`Contacts::awake`], which must then be sorted.
    pub fn wake(
        &mut self,
        contacts: &mut Contacts,
        body: Entity,
        wanted: impl Fn(&ManifoldRecord) -> bool,
    ) {
        let Some(indices) = self.0.get(&body) else { return };
        let mut indices: Vec<_> =
            indices.values().copied().filter(|&it| wanted(&contacts.asleep[it])).collect();
        // Going from the back, the record that fills each gap is never one that is still to be taken.
        indices.sort_unstable();
        for index in indices.into_iter().rev() {
            let record = contacts.asleep.swap_remove(index);
            self.remove_index(&record);
            if let Some(moved) = contacts.asleep.get(index) {
                self.set_index(moved, index);
            }
            contacts.awake.push(record);
        }
    }

    fn set_index(&mut self, record: &ManifoldRecord, index: usize) {
        for body in record.bodies {
            self.0.entry(body).or_default().insert(record.key, index);
        }
    }

    fn remove_index(&mut self, record: &ManifoldRecord) {
        for body in record.bodies {
            let Some(indices) = self.0.get_mut(&body) else { continue };
            indices.remove(&record.key);
            if indices.is_empty() {
                self.0.remove(&body);
            }
        }
    }
}
