//! The store of sleeping islands. Nothing looks at one until something that it names is disturbed.

use std::{collections::BTreeSet, sync::OnceLock};

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use slab::Slab;

use super::{record::ManifoldRecord, rest::SleepingIsland};

/// It depends on history, so no result may depend on its value or its order.
pub(crate) type IslandId = usize;

#[derive(Default)]
pub(crate) struct SleepingIslands {
    islands: Slab<SleepingIsland>,
    /// It is made when first needed, so that a snapshot does not pay for it.
    index: OnceLock<IslandIndex>,
}

#[derive(Default)]
struct IslandIndex {
    /// The island of each sleeper.
    homes: EntityHashMap<IslandId>,
    mentions: BTreeSet<Mention>,
}

/// A body or a part, an island that names it, and the record there that does, if any.
type Mention = (Entity, u32, Option<u32>);

fn mentions(id: IslandId, island: &SleepingIsland) -> impl Iterator<Item = Mention> {
    let bodies = island.bodies().map(move |&(body, _)| (body, id as u32, None));
    let records = (0..).zip(&island.manifolds).flat_map(move |(place, record)| {
        record.entities().map(move |entity| (entity, id as u32, Some(place)))
    });
    bodies.chain(records)
}

impl IslandIndex {
    fn add(&mut self, id: IslandId, island: &SleepingIsland) {
        self.homes.extend(island.sleepers.iter().map(|&(body, _)| (body, id)));
        self.mentions.extend(mentions(id, island));
    }
}

impl FromIterator<SleepingIsland> for SleepingIslands {
    fn from_iter<I: IntoIterator<Item = SleepingIsland>>(islands: I) -> Self {
        Self { islands: islands.into_iter().enumerate().collect(), index: OnceLock::new() }
    }
}

impl SleepingIslands {
    fn index(&self) -> &IslandIndex {
        self.index.get_or_init(|| {
            let mut index = IslandIndex::default();
            self.iter().for_each(|(id, island)| index.add(id, island));
            index
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (IslandId, &SleepingIsland)> {
        self.islands.iter()
    }

    pub fn get(&self, id: IslandId) -> Option<&SleepingIsland> {
        self.islands.get(id)
    }

    /// No entity that it names may be changed.
    pub fn get_mut(&mut self, id: IslandId) -> Option<&mut SleepingIsland> {
        self.islands.get_mut(id)
    }

    /// No entity that they name may be changed.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut SleepingIsland> {
        self.islands.iter_mut().map(|(_, island)| island)
    }

    pub fn insert(&mut self, island: SleepingIsland) {
        if let Some(index) = self.index.get_mut() {
            index.add(self.islands.vacant_key(), &island);
        }
        self.islands.insert(island);
    }

    pub fn remove(&mut self, id: IslandId) -> Option<SleepingIsland> {
        let island = self.islands.try_remove(id)?;
        if let Some(index) = self.index.get_mut() {
            mentions(id, &island).for_each(|mention| _ = index.mentions.remove(&mention));
            island.sleepers.iter().for_each(|(body, _)| _ = index.homes.remove(body));
        }
        Some(island)
    }

    /// The island that `body` sleeps in.
    pub fn home_of(&self, body: Entity) -> Option<IslandId> {
        self.index().homes.get(&body).copied()
    }

    fn mentions_of(&self, entity: Entity) -> impl Iterator<Item = &Mention> {
        self.index().mentions.range((entity, 0, None)..=(entity, u32::MAX, None))
    }

    /// The islands that name a body or a part. One may come several times in a row.
    pub fn naming(&self, entity: Entity) -> impl Iterator<Item = IslandId> {
        self.mentions_of(entity).map(|&(_, island, _)| island as usize)
    }

    /// The records of a body or a part, in no order.
    pub fn records_of(&self, entity: Entity) -> impl Iterator<Item = &ManifoldRecord> {
        self.mentions_of(entity).filter_map(|&(_, island, place)| {
            Some(&self.islands[island as usize].manifolds[place? as usize])
        })
    }
}
