//! Moving records between those that are awake and those that are asleep.

use bevy::prelude::*;

use super::{contacts::Contacts, record::ManifoldRecord};

impl Contacts {
    /// Starts the index again, after a game has loaded or restored the records.
    pub(crate) fn index_sleepers(&mut self) {
        self.sleeping_index = default();
        for record in core::mem::take(&mut self.asleep) {
            // An overlap with a sensor follows from the poses alone, so it is simply found again.
            if record.is_sensor {
                self.awake_mut().push(record);
            } else {
                self.put_to_sleep(record);
            }
        }
    }

    /// Whether any sleeping record is of the same two pieces.
    pub(crate) fn has_sleeping_pair(&self, record: &ManifoldRecord) -> bool {
        // A floor may have thousands of records, and the body on it a few.
        let [first, second] = record.bodies.map(|body| self.sleeping_index.of(body));
        let fewer = first.zip(second).map(|(a, b)| if a.len() < b.len() { a } else { b });
        fewer.is_some_and(|places| places.keys().any(|key| key.pair() == record.key.pair()))
    }

    /// It does nothing if there is a sleeping record with that key already.
    pub(crate) fn put_to_sleep(&mut self, record: ManifoldRecord) {
        let of_part = self.sleeping_index.of(record.key.parts[0]);
        if !of_part.is_some_and(|places| places.contains_key(&record.key)) {
            self.sleeping_index.add(&record, self.asleep.len());
            self.asleep.push(record);
        }
    }

    /// The sleeping records of `body`, in no order.
    pub(crate) fn asleep_of(&self, body: Entity) -> impl Iterator<Item = &ManifoldRecord> {
        self.sleeping_places(body).map(|place| &self.asleep[place])
    }

    /// The sleeping records that are not of sensors. Their keys and their bodies must stay as they are.
    pub(crate) fn solid_asleep_mut(&mut self) -> impl Iterator<Item = &mut ManifoldRecord> {
        self.asleep.iter_mut().filter(|record| !record.is_sensor)
    }

    /// Moves the `wanted` records of `body` to the end of those that are awake, which must then be sorted.
    pub(crate) fn wake(&mut self, body: Entity, wanted: impl Fn(&ManifoldRecord) -> bool) {
        let mut places =
            Vec::from_iter(self.sleeping_places(body).filter(|&place| wanted(&self.asleep[place])));
        // Going from the back, the record that fills each gap is never one that is still to be taken.
        places.sort_unstable();
        for place in places.into_iter().rev() {
            let record = self.asleep.swap_remove(place);
            self.sleeping_index.remove(&record);
            if let Some(moved) = self.asleep.get(place) {
                self.sleeping_index.set_place(moved, place);
            }
            self.awake_mut().push(record);
        }
    }

    /// A body may once have been a part of another, whose records those are.
    fn sleeping_places(&self, body: Entity) -> impl Iterator<Item = usize> {
        self.sleeping_index
            .places(body)
            .filter(move |&place| self.asleep[place].bodies.contains(&body))
    }
}
