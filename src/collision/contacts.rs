//! The contacts that outlive a tick.

use core::iter;

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    platform::collections::HashSet,
    prelude::*,
};

use super::{
    contact::{Contact, ContactManifold},
    contact_index::{AwakeIndex, SleepingIndex},
    faces::{by_parts, faces, manifold_of},
    rank::Rank,
    record::{Key, ManifoldRecord},
};
use crate::{body::loading::LoadedWhole, math::sort::CompactSort};

/// The contacts of the last tick, and the forces that the next one starts from. A snapshot must
/// include it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn is_grounded(contacts: &Contacts, body: Entity) -> bool {
///     contacts.of(body).any(|contact| !contact.is_sensor && contact.normal.y > 0.7)
/// }
/// ```
#[derive(Resource, Clone, Debug, Default, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[component(map_entities)]
pub struct Contacts {
    /// The records that the next tick makes again, in the order of their keys.
    awake: Vec<ManifoldRecord>,
    /// Those between bodies that rest. They are in no order, so that waking one body does not move the
    /// records of all the others.
    pub(super) asleep: Vec<ManifoldRecord>,
    #[reflect(ignore)]
    #[cfg_attr(feature = "serialize", serde(skip))]
    awake_index: AwakeIndex,
    #[reflect(ignore)]
    #[cfg_attr(feature = "serialize", serde(skip))]
    pub(super) sleeping_index: SleepingIndex,
}

impl Contacts {
    /// Every contact, those of sleeping bodies too.
    pub fn iter(&self) -> impl Iterator<Item = Contact> {
        let asleep = || Vec::from_iter(contacts_among(&sorted(&self.asleep)));
        by_parts(&self.awake)
            .flat_map(faces)
            .map(|face| face.contact)
            .chain(iter::once_with(asleep).flatten())
    }

    /// The contacts of a body or a part, each with that first.
    ///
    /// The first call after a tick indexes the contacts of the bodies that are awake. After that it looks only at the
    /// entity's own.
    pub fn of(&self, entity: Entity) -> impl Iterator<Item = Contact> {
        Vec::from_iter(
            contacts_among(&self.records_of(entity)).filter_map(|it| it.seen_from(entity)),
        )
        .into_iter()
    }

    /// The contacts of two bodies or parts with each other, each with `first` first.
    pub fn between(&self, first: Entity, second: Entity) -> impl Iterator<Item = Contact> {
        self.of(first)
            .filter(move |contact| contact.parts[1] == second || contact.bodies[1] == second)
    }

    /// Every manifold of a body or a part, each with that first.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tumble::prelude::*;
    /// fn deepest(contacts: &Contacts, body: Entity) -> f32 {
    ///     contacts.manifolds_of(body).flat_map(|manifold| manifold.points()).map(|it| it.depth).fold(0.0, f32::max)
    /// }
    /// ```
    pub fn manifolds_of(&self, entity: Entity) -> impl Iterator<Item = ContactManifold> {
        let manifolds = self.records_of(entity).into_iter().map(manifold_of);
        manifolds.filter_map(move |it| {
            Some(ContactManifold { contact: it.contact.seen_from(entity)?, ..it })
        })
    }

    /// Every manifold of two bodies or parts with each other, each with `first` first.
    pub fn manifolds_between(
        &self,
        first: Entity,
        second: Entity,
    ) -> impl Iterator<Item = ContactManifold> {
        self.manifolds_of(first)
            .filter(move |manifold| manifold.parts[1] == second || manifold.bodies[1] == second)
    }

    /// Those that touch, in the order of their keys.
    fn records_of(&self, entity: Entity) -> Vec<&ManifoldRecord> {
        // Reflection can replace the records and leave an index as it was, so no place is trusted.
        let awake =
            self.awake_index.places(&self.awake, entity).filter_map(|place| self.awake.get(place));
        let asleep = self.sleeping_index.places(entity).filter_map(|place| self.asleep.get(place));
        let wanted = |record: &&ManifoldRecord| record.is_touching && record.names(entity);
        if self.are_sleepers_indexed() {
            sorted(awake.chain(asleep).filter(wanted))
        } else {
            sorted(self.awake.iter().chain(&self.asleep).filter(wanted))
        }
    }

    /// It is false from when a game loads or restores the records until the next tick.
    pub(crate) fn are_sleepers_indexed(&self) -> bool {
        self.sleeping_index.count == self.asleep.len()
    }

    /// Gives each side of each record the rank that `rank_of` finds for its body and its part, if that finds any.
    pub(crate) fn set_ranks(&mut self, rank_of: impl Fn(Entity, Entity) -> Option<Rank>) {
        let mut has_changed = false;
        for record in
            self.awake.iter_mut().chain(&mut self.asleep).filter(|it| !it.is_only_for_sleep())
        {
            let Key { ranks: old, parts, .. } = record.key;
            record.key.ranks =
                [0, 1].map(|side| rank_of(record.bodies[side], parts[side]).unwrap_or(old[side]));
            has_changed |= record.key.ranks != old;
            record.put_sides_in_order();
        }
        if has_changed {
            self.index_sleepers();
            self.awake_mut().sort_by_key(|record| record.key);
        }
    }

    pub(crate) fn awake(&self) -> &[ManifoldRecord] {
        &self.awake
    }

    pub(crate) fn awake_mut(&mut self) -> &mut Vec<ManifoldRecord> {
        self.awake_index = default();
        &mut self.awake
    }

    pub(crate) fn asleep(&self) -> &[ManifoldRecord] {
        &self.asleep
    }
}

impl PartialEq for Contacts {
    fn eq(&self, other: &Self) -> bool {
        self.awake == other.awake && sorted(&self.asleep) == sorted(&other.asleep)
    }
}

impl MapEntities for Contacts {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        for record in self.awake.iter_mut().chain(&mut self.asleep) {
            record.map_entities(mapper);
        }
        self.awake_mut().sort_by_key(|record| record.key);
        self.sleeping_index = default();
    }
}

/// The bodies that were in the world before keep their contacts.
impl LoadedWhole for Contacts {
    fn load(&mut self, loaded: Self) {
        // The ranks in a scene may not be those that its parts have here.
        let name = |record: &ManifoldRecord| Key { ranks: default(), ..record.key }.ordered();
        let keys = HashSet::<_>::from_iter(loaded.awake.iter().chain(&loaded.asleep).map(name));
        let lists = [(&mut self.awake, loaded.awake), (&mut self.asleep, loaded.asleep)];
        for (records, more) in lists {
            records.retain(|record| !keys.contains(&name(record)));
            records.extend(more);
        }
        self.awake_mut().sort_by_key(|record| record.key);
        self.sleeping_index = default();
    }
}

fn sorted<'a>(records: impl IntoIterator<Item = &'a ManifoldRecord>) -> Vec<&'a ManifoldRecord> {
    let mut records = Vec::from_iter(records);
    records.compact_sort_by_key(|record| record.key);
    records
}

fn contacts_among(sorted: &[&ManifoldRecord]) -> impl Iterator<Item = Contact> {
    by_parts(sorted).flat_map(faces).map(|face| face.contact)
}
