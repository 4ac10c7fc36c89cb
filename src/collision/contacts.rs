//! The contacts that outlive a tick.

use core::{borrow::Borrow, iter};

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    prelude::*,
};

use super::{contact::Contact, record::ManifoldRecord};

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
    pub(crate) awake: Vec<ManifoldRecord>,
    /// Those between bodies that rest. They are in no order, so that waking one body does not move the
    /// records of all the others.
    pub(crate) asleep: Vec<ManifoldRecord>,
}

impl Contacts {
    /// Every contact, those of sleeping bodies too.
    pub fn iter(&self) -> impl Iterator<Item = Contact> {
        self.matching(|_| true)
    }

    /// The contacts of a body or a part, each with that first. It looks through them all.
    pub fn of(&self, entity: Entity) -> impl Iterator<Item = Contact> {
        self.matching(move |record| {
            record.key.parts.contains(&entity) || record.bodies.contains(&entity)
        })
        .filter_map(move |contact| contact.seen_from(entity))
    }

    /// The contacts of the awake records, and then of those that are asleep and `wanted`.
    fn matching(&self, wanted: impl Fn(&ManifoldRecord) -> bool) -> impl Iterator<Item = Contact> {
        let asleep = move || Vec::from_iter(touching_contacts(&self.sorted_asleep(wanted)));
        touching_contacts(&self.awake).chain(iter::once_with(asleep).flatten())
    }

    fn sorted_asleep(&self, wanted: impl Fn(&ManifoldRecord) -> bool) -> Vec<&ManifoldRecord> {
        let mut records: Vec<_> = self.asleep.iter().filter(|record| wanted(record)).collect();
        records.sort_by_key(|record| record.key);
        records
    }
}

impl PartialEq for Contacts {
    fn eq(&self, other: &Self) -> bool {
        self.awake == other.awake && self.sorted_asleep(|_| true) == other.sorted_asleep(|_| true)
    }
}

impl MapEntities for Contacts {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        for record in self.awake.iter_mut().chain(&mut self.asleep) {
            record.map_entities(mapper);
        }
        self.awake.sort_by_key(|record| record.key);
    }
}

/// One contact for each two parts that touch, at the hardest pressed of their manifolds. The `records`
/// must be in the order of their keys.
pub(crate) fn touching_contacts<T: Borrow<ManifoldRecord>>(
    records: &[T],
) -> impl Iterator<Item = Contact> {
    let same_parts = |one: &T, other: &T| one.borrow().key.parts == other.borrow().key.parts;
    records.chunk_by(same_parts).filter_map(|group| {
        let group = group.iter().map(T::borrow);
        let touching = group.clone().filter(|record| record.is_touching);
        let main = touching
            .max_by(|a, b| a.impulse.length_squared().total_cmp(&b.impulse.length_squared()))?;
        Some(Contact {
            parts: main.key.parts,
            bodies: main.bodies,
            point: main.point,
            normal: -main.normal,
            impulse: -group.map(|record| record.impulse).sum::<Vec3>(),
            is_sensor: main.is_sensor,
        })
    })
}
