//! [`Contacts`](super::Contacts) as a scene or a snapshot holds it.

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    prelude::*,
};

use super::{
    airtime::Airtime,
    record::ManifoldRecord,
    rest::{SleepTimer, SleepingIsland},
};

/// The names of its fields are part of the scene format.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(crate) struct SavedContacts {
    /// Those of the bodies that are awake.
    pub manifolds: Vec<ManifoldRecord>,
    pub islands: Vec<SleepingIsland>,
    pub timers: Vec<(Entity, SleepTimer)>,
    pub rides: Vec<(Entity, SleepTimer)>,
    pub airtimes: Vec<(Entity, Airtime)>,
}

impl SavedContacts {
    /// With its lists in an order that does not depend on history.
    pub fn sorted(mut self) -> Self {
        self.manifolds.sort_by_key(|record| record.key);
        self.islands.sort_by_key(|island| {
            (island.sleepers.first().map(|it| it.0), island.manifolds.first().map(|it| it.key))
        });
        self.timers.sort_by_key(|&(body, _)| body);
        self.rides.sort_by_key(|&(body, _)| body);
        self.airtimes.sort_by_key(|&(body, _)| body);
        self
    }
}

impl MapEntities for SavedContacts {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.manifolds.iter_mut().for_each(|record| record.map_entities(mapper));
        self.islands.map_entities(mapper);
        self.airtimes.iter_mut().for_each(|(body, _)| *body = mapper.get_mapped(*body));
        self.timers
            .iter_mut()
            .chain(&mut self.rides)
            .for_each(|(body, _)| *body = mapper.get_mapped(*body));
    }
}
