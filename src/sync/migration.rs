//! Opening scenes of earlier formats. All that is kept for their sake is here.
//!
//! Formats 1 and 2 held sleep in the records of [`Contacts`]: two lists of them, `awake` and `asleep`, in which a body that
//! touched nothing, or a joint, had a record with one entity for both parts. Format 3 holds sleeping islands. What the old
//! records say of touching and of forces is kept, so that no message is sent and no stack jolts. Their hashes are dropped, and
//! each island is signed afresh by the first tick.

use std::collections::BTreeMap;

use bevy::{
    math::DVec3,
    prelude::*,
    reflect::{
        TypeRegistry,
        serde::{DeserializeWithRegistry, ReflectDeserializeWithRegistry},
    },
};
use serde::Deserializer;

use crate::{
    body::{
        Sleeping,
        loading::{deserialize_whole, require_fields},
    },
    collision::{
        Contacts,
        airtime::Airtime,
        rank::Rank,
        record::{AnchorAndForce, KeptPoints, Key, ManifoldRecord},
        rest::{Rest, RestPose, SleepTimer, SleepingIsland},
        saved_contacts::SavedContacts,
    },
};

/// Call it once [`Contacts`] has been registered.
pub(crate) fn plugin(app: &mut App) {
    app.register_type::<ContactsOfAnyFormat>()
        .register_type_data::<Contacts, ReflectDeserializeWithRegistry>();
}

#[derive(Default, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
struct ContactsOfAnyFormat {
    manifolds: Vec<ManifoldRecord>,
    islands: Vec<SleepingIsland>,
    timers: Vec<(Entity, SleepTimer)>,
    rides: Vec<(Entity, SleepTimer)>,
    airtimes: Vec<(Entity, Airtime)>,
    awake: Vec<OldManifold>,
    asleep: Vec<OldManifold>,
}

/// The fields that have a default are those that format 2 added.
#[derive(Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
struct OldManifold {
    key: OldKey,
    bodies: [Entity; 2],
    is_sensor: bool,
    is_touching: bool,
    point: Vec3,
    normal: Vec3,
    impulse: Vec3,
    forces: [Option<AnchorAndForce>; 4],
    torque: Vec3,
    still_seconds: f32,
    /// One body of its island, while it was asleep.
    island: Option<Entity>,
    signature: Option<u64>,
    /// Where its bodies fell asleep.
    #[reflect(default)]
    origins: [DVec3; 2],
    #[reflect(default)]
    is_in_crowd: bool,
    #[reflect(default)]
    kept_points: Option<KeptPoints>,
    #[reflect(default)]
    points: [Option<(Vec3, f32)>; 4],
    #[reflect(default)]
    approach_speed: f32,
}

#[derive(Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
struct OldKey {
    #[reflect(default)]
    ranks: [Rank; 2],
    parts: [Entity; 2],
    pieces: [u32; 2],
    facets: [u32; 2],
}

require_fields!(OldManifold, OldKey);

impl OldManifold {
    /// `None` if it was only there to hold sleep.
    fn record(&self) -> Option<ManifoldRecord> {
        let OldKey { ranks, parts, pieces, facets } = self.key;
        (parts[0] != parts[1]).then(|| ManifoldRecord {
            is_sensor: self.is_sensor,
            is_touching: self.is_touching,
            point: self.point.as_dvec3(),
            normal: self.normal,
            impulse: self.impulse,
            forces: self.forces,
            torque: self.torque,
            points: self.points.map(|it| it.map(|(point, depth)| (point - self.point, depth))),
            approach_speed: self.approach_speed,
            ..ManifoldRecord::new(Key { ranks, parts, pieces, facets }, self.bodies)
        })
    }
}

impl<'de> DeserializeWithRegistry<'de> for Contacts {
    fn deserialize<D: Deserializer<'de>>(
        deserializer: D,
        registry: &TypeRegistry,
    ) -> Result<Self, D::Error> {
        let ContactsOfAnyFormat {
            mut manifolds,
            mut islands,
            timers,
            rides,
            airtimes,
            awake,
            asleep,
        } = deserialize_whole(deserializer, registry)?;
        let mut by_island = BTreeMap::<Entity, Vec<&OldManifold>>::new();
        for old in &asleep {
            match old.island.filter(|_| !old.is_sensor) {
                Some(island) => by_island.entry(island).or_default().push(old),
                None => manifolds.extend(old.record()),
            }
        }
        manifolds.extend(awake.iter().filter_map(OldManifold::record));
        islands.extend(by_island.values().map(|records| island_of(records)));
        Ok(SavedContacts { manifolds, islands, timers, rides, airtimes }.into())
    }
}

/// The records do not say which of their bodies are the sleepers, so for now all are.
fn island_of(records: &[&OldManifold]) -> SleepingIsland {
    let origins = records.iter().flat_map(|old| old.bodies.into_iter().zip(old.origins));
    let sleepers = BTreeMap::from_iter(origins)
        .into_iter()
        .map(|(body, origin)| (body, Rest { pose: RestPose { origin, ..default() }, ..default() }));
    SleepingIsland {
        sleepers: sleepers.collect(),
        manifolds: records.iter().filter_map(|old| old.record()).collect(),
        is_unsigned: true,
        ..default()
    }
}

/// Tells the sleepers of each migrated island from what they rest on.
pub(crate) fn find_supports(mut contacts: ResMut<Contacts>, sleepers: Query<(), With<Sleeping>>) {
    if !contacts.asleep.iter().any(|(_, island)| island.is_unsigned) {
        return;
    }
    let sort_out = |island: &mut SleepingIsland| {
        let mut island = core::mem::take(island);
        let is_support =
            |(body, _): &mut (Entity, Rest)| island.is_unsigned && !sleepers.contains(*body);
        island.supports.extend(island.sleepers.extract_if(.., is_support));
        island
    };
    contacts.asleep = contacts.asleep.values_mut().map(sort_out).collect();
}
