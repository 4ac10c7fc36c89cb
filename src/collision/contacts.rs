//! The contacts that outlive a tick.

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    prelude::*,
};

use super::events::Contact;

/// The most points that two convex pieces touch at.
pub(crate) const MAX_POINTS: usize = 4;

/// The contacts of the last tick, and the impulses that the next one starts from. A snapshot must
/// include it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn is_grounded(contacts: &Contacts, body: Entity) -> bool {
///     contacts.of(body).any(|contact| !contact.is_sensor && contact.normal.y > 0.7)
/// }
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[component(map_entities)]
pub struct Contacts {
    /// Each list is in the order of its keys.
    pub(crate) awake: Vec<Manifold>,
    pub(crate) asleep: Vec<Manifold>,
}

impl Contacts {
    /// Every contact, those of sleeping bodies too.
    pub fn iter(&self) -> impl Iterator<Item = Contact> {
        touching(&self.awake).chain(touching(&self.asleep))
    }

    /// The contacts of a body or a part, each with that first. It looks through them all.
    pub fn of(&self, entity: Entity) -> impl Iterator<Item = Contact> {
        self.iter().filter_map(move |contact| contact.seen_from(entity))
    }
}

impl MapEntities for Contacts {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        for list in [&mut self.awake, &mut self.asleep] {
            for manifold in list.iter_mut() {
                let entities = manifold
                    .key
                    .parts
                    .iter_mut()
                    .chain(&mut manifold.bodies)
                    .chain(&mut manifold.island);
                entities.for_each(|entity| *entity = mapper.get_mapped(*entity));
                if manifold.key != manifold.key.ordered() {
                    manifold.key = manifold.key.ordered();
                    manifold.bodies.reverse();
                    let forces = manifold.forces.iter_mut().flatten().map(|(_, force)| force);
                    forces
                        .chain([&mut manifold.normal, &mut manifold.impulse, &mut manifold.torque])
                        .for_each(|vector| *vector = -*vector);
                }
            }
            list.sort_by_key(|manifold| manifold.key);
        }
    }
}

/// Names two convex pieces: their entities, the piece of each entity, and the triangle or segment of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reflect)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Key {
    pub parts: [Entity; 2],
    pub pieces: [u32; 2],
    pub facets: [u32; 2],
}

impl Key {
    /// With the lower entity first, as every stored key is.
    pub fn ordered(self) -> Self {
        let Self { parts: [a, b], pieces: [i, j], facets: [k, l] } = self;
        if a < b { self } else { Self { parts: [b, a], pieces: [j, i], facets: [l, k] } }
    }
}

/// Two convex pieces that touch, or may within a tick.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Manifold {
    pub key: Key,
    pub bodies: [Entity; 2],
    pub is_sensor: bool,
    pub is_touching: bool,
    pub point: Vec3,
    /// From the first toward the second.
    pub normal: Vec3,
    /// On the second, over the tick.
    pub impulse: Vec3,
    /// What to start from: for each point, its place from the smaller piece's centre and its force.
    pub forces: [Option<(Vec3, Vec3)>; MAX_POINTS],
    pub torque: Vec3,
    /// How long every body of its island has been still.
    pub still_seconds: f32,
    /// While asleep: a body that names the island, and a hash of all that keeps both sides at rest.
    pub island: Option<Entity>,
    pub signature: Option<u64>,
}

pub(crate) fn find(manifolds: &[Manifold], key: Key) -> Option<&Manifold> {
    manifolds
        .binary_search_by_key(&key, |manifold| manifold.key)
        .ok()
        .map(|index| &manifolds[index])
}

/// Those whose parts are from `first` to `last`.
pub(crate) fn between(
    manifolds: &[Manifold],
    first: [Entity; 2],
    last: [Entity; 2],
) -> &[Manifold] {
    let rest = &manifolds[manifolds.partition_point(|it| it.key.parts < first)..];
    &rest[..rest.partition_point(|it| it.key.parts <= last)]
}

/// One contact for each pair of parts, at the hardest pressed of its manifolds.
pub(crate) fn touching(manifolds: &[Manifold]) -> impl Iterator<Item = Contact> {
    manifolds.chunk_by(|one, other| one.key.parts == other.key.parts).filter_map(|group| {
        let touching = group.iter().filter(|manifold| manifold.is_touching);
        let main = touching
            .max_by(|a, b| a.impulse.length_squared().total_cmp(&b.impulse.length_squared()))?;
        Some(Contact {
            parts: main.key.parts,
            bodies: main.bodies,
            point: main.point,
            normal: -main.normal,
            impulse: -group.iter().map(|manifold| manifold.impulse).sum::<Vec3>(),
            is_sensor: main.is_sensor,
        })
    })
}
