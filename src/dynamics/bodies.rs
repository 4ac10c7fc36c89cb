//! The bodies that can act on others or fall asleep: those with colliders, mounts or joints.

use core::ops::{Index, IndexMut};
use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};
use slab::Slab;

use crate::{
    body::id::BodyId,
    forces::{prepare::PreparedBody, prepared_bodies::PreparedBodies},
};

/// What is kept of a body between ticks. Its pose and its momentum stay in its components.
pub(crate) struct Body {
    pub entity: Entity,
    /// While it is asleep.
    pub sleeping_island: Option<SleepingIslandId>,
    /// How long it and all of its island have been still. Between ticks, `Contacts` holds this.
    pub still_seconds: f32,
    /// `None` while it is awake and dynamic.
    pub fingerprint: Option<BodyFingerprint>,
    /// While it rests, a hash of the pose at which its proxies were placed.
    pub placed_at: Option<u64>,
    /// Its index in `PreparedBodies`, once it has been prepared in this tick.
    pub prepared_index: Option<usize>,
    /// In this tick, its mechanism, if it has one.
    pub mechanism: Option<Arc<Links>>,
}

/// Everything about a body that a sleeper depends on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct BodyFingerprint {
    /// It is kept out of the hash, so that the whole world can be moved.
    pub origin: DVec3,
    /// Of its rotation and its colliders, and unless it is static, of its motion and the forces on it too.
    pub hash: u64,
}

/// The dynamic bodies of a mechanism.
pub(crate) struct Links {
    pub bodies: Vec<BodyId>,
    /// Whether anything holds it in place.
    pub is_held: bool,
}

impl Body {
    /// `None` unless it has been prepared in this tick, and is not blocked.
    pub fn prepared<'a>(&self, all: &'a PreparedBodies) -> Option<&'a PreparedBody> {
        all.list[self.prepared_index?].prepared.as_ref().ok()
    }
}

/// Names a group of bodies that sleep and wake together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SleepingIslandId(pub usize);

/// A dense store, in which a body keeps its id for as long as it is there.
#[derive(Resource, Default)]
pub(crate) struct Bodies {
    store: Slab<Body>,
    ids: EntityHashMap<BodyId>,
    /// Those that have been prepared in this tick.
    pub prepared: Vec<BodyId>,
}

impl Bodies {
    pub fn is_empty(&self) -> bool {
        self.store.is_empty()
    }

    #[inline]
    pub fn id(&self, entity: Entity) -> Option<BodyId> {
        self.ids.get(&entity).copied()
    }

    pub fn contains(&self, id: BodyId) -> bool {
        self.store.contains(id.index())
    }

    pub fn ids(&self) -> impl Iterator<Item = BodyId> {
        self.store.iter().map(|(index, _)| BodyId::new(index))
    }

    pub fn insert(&mut self, entity: Entity) -> BodyId {
        let id = BodyId::new(self.store.insert(Body {
            entity,
            sleeping_island: None,
            still_seconds: 0.0,
            fingerprint: None,
            placed_at: None,
            prepared_index: None,
            mechanism: None,
        }));
        self.ids.insert(entity, id);
        id
    }

    pub fn remove(&mut self, id: BodyId) {
        let body = self.store.remove(id.index());
        self.ids.remove(&body.entity);
    }

    /// What a record between `bodies` is signed with if it falls asleep now, and their origins. `None` if either
    /// is awake.
    pub fn signature(&self, bodies: [Entity; 2]) -> Option<(u64, [DVec3; 2])> {
        let [first, second] = bodies.map(|entity| self[self.id(entity)?].fingerprint);
        let (first, second) = first.zip(second)?;
        Some((first.hash.wrapping_add(second.hash), [first.origin, second.origin]))
    }
}

impl Index<BodyId> for Bodies {
    type Output = Body;

    #[inline]
    fn index(&self, id: BodyId) -> &Body {
        &self.store[id.index()]
    }
}

impl IndexMut<BodyId> for Bodies {
    fn index_mut(&mut self, id: BodyId) -> &mut Body {
        &mut self.store[id.index()]
    }
}
