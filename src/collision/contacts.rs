//! All that the contact solver and sleep keep from tick to tick, and what a game reads of it.

use core::{fmt, mem::take};
use std::sync::OnceLock;

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet, EntityMapper, MapEntities},
    platform::collections::HashMap,
    prelude::*,
    reflect::{
        TypeRegistry,
        serde::{ReflectSerializeWithRegistry, SerializeWithRegistry, TypedReflectSerializer},
    },
};
use smallvec::SmallVec;

use super::{
    airtime::Airtime,
    contact::{Contact, ContactManifold},
    contact_graph::{ContactGraph, PairId},
    faces::{by_parts, faces, manifold_of},
    pair_list::PairList,
    record::{ManifoldRecord, PairName},
    rest::SleepTimer,
    saved_contacts::SavedContacts,
    sleeping_islands::SleepingIslands,
    world::PhysicsWorld,
};
use crate::{body::loading::LoadedWhole, math::sort::CompactSort};

/// The contacts of the last tick, with the forces that the next one starts from and the sleep of every body. A snapshot must
/// include it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn is_grounded(contacts: &Contacts, body: Entity) -> bool {
///     contacts.of(body).any(|contact| !contact.is_sensor && contact.normal.y > 0.7)
/// }
/// ```
#[derive(Resource, Default, Reflect)]
#[reflect(opaque, Resource, Clone, Debug, Default, PartialEq, SerializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(
    feature = "serialize",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "SavedContacts", into = "SavedContacts")
)]
#[component(map_entities)]
pub struct Contacts {
    pub(crate) graph: ContactGraph,
    /// Records that are in no pair: from a snapshot, from an island that has woken, or of a piece that has been replaced.
    /// The next pair of the same two pieces takes them over.
    pub(crate) loose: Vec<ManifoldRecord>,
    pub(crate) asleep: SleepingIslands,
    pub(crate) timers: EntityHashMap<SleepTimer>,
    /// Under time warp, the same beside each body's carrier.
    pub(crate) rides: EntityHashMap<SleepTimer>,
    /// That of each character.
    pub(crate) airtimes: EntityHashMap<Airtime>,
    /// The pairs in which each body or part touches. It is made when a game first asks in a tick.
    pairs_by_entity: OnceLock<EntityHashMap<SmallVec<[PairId; 6]>>>,
}

impl Contacts {
    /// Every contact, those of sleeping bodies too.
    pub fn iter(&self) -> impl Iterator<Item = Contact> {
        let asleep = self.asleep.iter().flat_map(|(_, island)| &island.manifolds);
        let touching = self.awake().chain(asleep).filter(|record| record.is_touching);
        Vec::from_iter(contacts_among(&sorted(touching))).into_iter()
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
        let pairs = self.pairs_by_entity.get_or_init(|| {
            let mut index = EntityHashMap::<SmallVec<_>>::new();
            for &id in &self.graph.near {
                let touching = self.graph[id].records().find(|record| record.is_touching);
                for entity in touching.into_iter().flat_map(ManifoldRecord::entities) {
                    index.entry(entity).or_default().push(id);
                }
            }
            index
        });
        let paired =
            pairs.get(&entity).into_iter().flatten().flat_map(|&id| self.graph[id].records());
        let loose = self.loose.iter().filter(|record| record.entities().any(|it| it == entity));
        sorted(
            paired.chain(loose).chain(self.asleep.records_of(entity)).filter(|it| it.is_touching),
        )
    }

    fn awake(&self) -> impl Iterator<Item = &ManifoldRecord> {
        self.graph.near.iter().flat_map(|&id| self.graph[id].records()).chain(&self.loose)
    }

    /// Makes every record of the graph loose, since `list` and the graph no longer go together.
    pub(crate) fn unlink(&mut self, list: &mut PairList) {
        self.loose = self.awake().copied().collect();
        (self.graph, self.pairs_by_entity) = default();
        list.dropped_contacts.clear();
        list.pairs.iter_mut().for_each(|pair| pair.contact = None);
    }

    /// Gives each pair of `list` that is near a contact, with any loose records of its pieces, and takes those of the others.
    /// What is then loose has ended.
    pub(crate) fn link(&mut self, list: &mut PairList, world: &PhysicsWorld) {
        self.pairs_by_entity = default();
        for id in list.dropped_contacts.drain(..) {
            self.loose.extend(self.graph.remove(id));
        }
        let mut unclaimed = HashMap::<PairName, Vec<ManifoldRecord>>::new();
        for record in take(&mut self.loose) {
            unclaimed.entry(record.key.pair().name()).or_default().push(record);
        }
        self.graph.near.clear();
        for pair in &mut list.pairs {
            if !pair.is_near {
                if let Some(id) = pair.contact.take() {
                    self.loose.extend(self.graph.remove(id));
                }
                continue;
            }
            let add = || self.graph.add(pair.key(world), pair.proxies, pair.bodies);
            let id = pair.contact.unwrap_or_else(add);
            pair.contact = Some(id);
            self.graph.near.push(id);
            if !unclaimed.is_empty()
                && let Some(mut records) = unclaimed.remove(&pair.key(world).name())
            {
                records.iter_mut().for_each(|record| *record = record.ranked_as(pair.key(world)));
                records.compact_sort_by_key(|record| record.key);
                self.graph[id].tracked_records = Some(records.into());
            }
        }
        self.loose.extend(unclaimed.into_values().flatten());
        if self.graph.compact() {
            let near = list.pairs.iter_mut().filter(|pair| pair.is_near);
            near.zip(&self.graph.near).for_each(|(pair, &id)| pair.contact = Some(id));
        }
    }

    fn saved(&self) -> SavedContacts {
        SavedContacts {
            manifolds: self.awake().copied().collect(),
            islands: self.asleep.iter().map(|(_, island)| island.clone()).collect(),
            timers: self.timers.iter().map(|(&body, &timer)| (body, timer)).collect(),
            airtimes: self.airtimes.iter().map(|(&body, &airtime)| (body, airtime)).collect(),
            rides: self.rides.iter().map(|(&body, &timer)| (body, timer)).collect(),
        }
    }
}

impl From<SavedContacts> for Contacts {
    fn from(SavedContacts { manifolds, islands, timers, rides, airtimes }: SavedContacts) -> Self {
        let (asleep, timers) = (islands.into_iter().collect(), timers.into_iter().collect());
        Self {
            loose: manifolds,
            asleep,
            timers,
            rides: rides.into_iter().collect(),
            airtimes: airtimes.into_iter().collect(),
            ..default()
        }
    }
}

impl From<Contacts> for SavedContacts {
    fn from(contacts: Contacts) -> Self {
        contacts.saved().sorted()
    }
}

/// A copy has only the records, which are a third of the size.
impl Clone for Contacts {
    fn clone(&self) -> Self {
        self.saved().into()
    }
}

impl fmt::Debug for Contacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Contacts").field(&self.saved().sorted()).finish()
    }
}

impl PartialEq for Contacts {
    fn eq(&self, other: &Self) -> bool {
        self.saved().sorted() == other.saved().sorted()
    }
}

impl SerializeWithRegistry for Contacts {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
        registry: &TypeRegistry,
    ) -> Result<S::Ok, S::Error> {
        let saved = self.saved().sorted();
        serde::Serialize::serialize(&TypedReflectSerializer::new(&saved, registry), serializer)
    }
}

impl MapEntities for Contacts {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        let mut saved = self.saved();
        saved.map_entities(mapper);
        *self = saved.into();
    }
}

/// The bodies that were in the world before keep their contacts, unless the scene has them too.
impl LoadedWhole for Contacts {
    fn load(&mut self, loaded: Self) {
        let (mut all, loaded) = (self.saved(), loaded.saved());
        let asleep = loaded.islands.iter().flat_map(|island| &island.manifolds);
        let records = loaded.manifolds.iter().chain(asleep).flat_map(|record| record.bodies);
        let sleepers = loaded.islands.iter().flat_map(|island| &island.sleepers).map(|it| it.0);
        let bodies = EntityHashSet::from_iter(records.chain(sleepers));
        let is_loaded =
            |record: &ManifoldRecord| record.bodies.iter().all(|it| bodies.contains(it));
        all.manifolds.retain(|record| !is_loaded(record));
        all.islands.retain(|island| match island.is_sensor_overlap() {
            true => !island.manifolds.iter().any(is_loaded),
            false => !island.sleepers.iter().any(|(body, _)| bodies.contains(body)),
        });
        all.manifolds.extend(loaded.manifolds);
        all.islands.extend(loaded.islands);
        all.timers.extend(loaded.timers);
        all.rides.extend(loaded.rides);
        all.airtimes.extend(loaded.airtimes);
        *self = all.into();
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
