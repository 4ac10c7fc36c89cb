//! What a game hears of contacts.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    contact::Contact,
    contact_graph::ContactPair,
    faces::{Face, WELL_WITHIN_FACE, faces},
    onset::Onset,
    record::{ManifoldRecord, PairKey},
};
use crate::math::sort::CompactSort;

/// A contact goes on from one of the last tick whose normal had this cosine with its own, or more.
const SAME_CONTACT: f32 = 0.75;

/// Sent in the tick in which a [`Contact`] begins.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn thud(mut hits: MessageReader<ContactStarted>) {
///     for hit in hits.read() {
///         println!("{} N·s at {}", hit.impulse.length(), hit.point);
///     }
/// }
/// # bevy::ecs::system::assert_is_system(thud);
/// ```
#[derive(Message, Clone, Copy, Debug, Deref, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct ContactStarted(pub Contact);

/// Sent in the tick after a [`Contact`] was last there, with its last values. Its entities may be gone.
///
/// The two may still touch on another face, as on the floor of a mesh whose wall has been left.
#[derive(Message, Clone, Copy, Debug, Deref, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct ContactEnded(pub Contact);

/// [`ContactStarted`] for observers. It is triggered on both parts and both bodies, once the tick's step is over.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn((RigidBody, Collider, Shape::default())).observe(|hit: On<CollisionStart>, mut commands: Commands| {
///     if hit.contact.approach_speed > 8.0 {
///         commands.entity(hit.entity).despawn();
///     }
/// });
/// ```
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CollisionStart {
    /// The part or the body that is told.
    pub entity: Entity,
    /// With that first.
    pub contact: Contact,
}

/// [`ContactEnded`] for observers, in the same way as [`CollisionStart`]. An entity that is gone is not told.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CollisionEnd {
    /// The part or the body that is told.
    pub entity: Entity,
    /// With that first.
    pub contact: Contact,
}

/// This tick's changes, until observers have been told.
#[derive(Resource, Default)]
pub(crate) struct ContactChanges {
    started: Vec<Contact>,
    ended: Vec<Contact>,
}

impl ContactChanges {
    /// Adds those between the `old` and the `new` records of two parts.
    fn add(&mut self, old: &[ManifoldRecord], new: &[&ManifoldRecord], onset: Option<Onset>) {
        let mut before = faces(old);
        for now in faces(new) {
            let likeness = |then: &Face| match then.key == now.key || now.contact.is_sensor {
                true => 1.0,
                false => then.contact.normal.dot(now.contact.normal),
            };
            let alike =
                before.iter().map(likeness).enumerate().filter(|&(_, it)| it >= SAME_CONTACT);
            match alike.max_by(|one, other| one.1.total_cmp(&other.1)) {
                Some((index, _)) => _ = before.remove(index),
                None => self.started.push(Contact { onset, ..now.contact }),
            }
        }
        self.ended.extend(before.iter().map(|face| face.contact));
    }
}

#[derive(SystemParam)]
pub(crate) struct ContactEvents<'w> {
    started: MessageWriter<'w, ContactStarted>,
    ended: MessageWriter<'w, ContactEnded>,
    changes: ResMut<'w, ContactChanges>,
}

/// Whether a contact of `pair` may have begun or ended in this tick.
#[inline]
pub(crate) fn may_have_changed(pair: &ContactPair) -> bool {
    let is_touching = |record: &&ManifoldRecord| record.is_touching;
    let (mut before, mut now) =
        (pair.previous.iter().filter(is_touching), pair.records().filter(is_touching));
    match (before.next(), now.next()) {
        (None, None) => false,
        (Some(old), Some(new)) if !pair.has_siblings => {
            let is_alike = |it: &ManifoldRecord| it.normal.dot(old.normal) > WELL_WITHIN_FACE;
            let mut others = before.chain(now).peekable();
            let is_same = others.peek().is_none() && old.key.facets == new.key.facets;
            !(is_same || is_alike(new) && others.all(is_alike))
        }
        _ => true,
    }
}

/// The records of two parts that may have begun or ceased to touch.
enum Evidence<'a> {
    Pair(&'a ContactPair, Onset),
    Ended(&'a ManifoldRecord),
}

impl Evidence<'_> {
    fn key(&self) -> PairKey {
        match self {
            Self::Pair(pair, _) => pair.key,
            Self::Ended(record) => record.key.pair(),
        }
    }

    fn parts(&self) -> [Entity; 2] {
        self.key().name().map(|(part, _)| part)
    }
}

impl ContactEvents<'_> {
    /// Sends a message for each contact that has begun or ended, given the `pairs` that [may have changed](may_have_changed)
    /// and the records of those that are no longer near.
    pub fn send_changes<'a>(
        &mut self,
        pairs: impl Iterator<Item = (&'a ContactPair, Onset)>,
        ended: &'a [ManifoldRecord],
    ) {
        let ended = ended.iter().filter(|record| record.is_touching).map(Evidence::Ended);
        let mut all =
            Vec::from_iter(pairs.map(|(pair, onset)| Evidence::Pair(pair, onset)).chain(ended));
        all.sort_by_cached_key(Evidence::parts);
        // The messages go by rank. A pair is first in its group, since an ended record may have an old one.
        let mut groups = Vec::from_iter(all.chunk_by(|one, other| one.parts() == other.parts()));
        groups.sort_by_cached_key(|group| group[0].key());

        let (mut changes, mut old, mut new) = (ContactChanges::default(), Vec::new(), Vec::new());
        for group in groups {
            old.clear();
            new.clear();
            let mut first = None::<(PairKey, Onset)>;
            for evidence in group {
                match *evidence {
                    Evidence::Pair(pair, onset) => {
                        let is_sooner = |(key, it): (PairKey, Onset)| {
                            (onset.seconds_ago, key) > (it.seconds_ago, pair.key)
                        };
                        if pair.records().any(|it| it.is_touching) && first.is_none_or(is_sooner) {
                            first = Some((pair.key, onset));
                        }
                        old.extend_from_slice(&pair.previous);
                        new.extend(pair.records());
                    }
                    Evidence::Ended(record) => old.push(record.ranked_as(group[0].key())),
                }
            }
            old.compact_sort_by_key(|record| record.key);
            changes.add(&old, &new, first.map(|(_, onset)| onset));
        }
        self.started.write_batch(changes.started.iter().copied().map(ContactStarted));
        self.ended.write_batch(changes.ended.iter().copied().map(ContactEnded));
        *self.changes = changes;
    }
}

/// Call it after the step, so that what an observer writes counts as a game's edit.
pub(crate) fn tell_observers(world: &mut World) {
    let ContactChanges { started, ended } =
        core::mem::take(&mut *world.resource_mut::<ContactChanges>());
    trigger_all(world, &ended, |entity, contact| CollisionEnd { entity, contact });
    trigger_all(world, &started, |entity, contact| CollisionStart { entity, contact });
}

fn trigger_all<E: for<'a> Event<Trigger<'a>: Default>>(
    world: &mut World,
    contacts: &[Contact],
    event: fn(Entity, Contact) -> E,
) {
    // An event has no key until something observes it.
    if world.event_key::<E>().is_none() {
        return;
    }
    for contact in contacts {
        for (part, body) in contact.parts.into_iter().zip(contact.bodies) {
            for entity in [Some(part), (body != part).then_some(body)].into_iter().flatten() {
                if let (Some(contact), Ok(_)) =
                    (contact.seen_from(entity), world.get_entity(entity))
                {
                    world.trigger(event(entity, contact));
                }
            }
        }
    }
}
