//! The bodies that can act on others or fall asleep: those with colliders, mounts or joints.

use core::ops::{Index, IndexMut};
use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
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
    /// A hash of everything about it that a sleeper depends on: for a static body its pose and colliders,
    /// and for any other its motion and the forces on it too. `None` while it is awake and dynamic.
    pub fingerprint: Option<u64>,
    /// While it rests, a hash of the pose at which its proxies were placed.
    pub placed_at: Option<u64>,
    /// Its index in `PreparedBodies`, once it has been prepared in this tick.
    pub prepared_index: Option<usize>,
    /// In this tick, its mechanism, if it has one.
    pub mechanism: Option<Arc<Links>>,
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

    /// What a record between `bodies` is signed with if it falls asleep now. `None` if either is awake.
    pub fn signature(&self, bodies: [Entity; 2]) -> Option<u64> {
        let [first, second] = bodies.map(|entity| self[self.id(entity)?].fingerprint);
        Some(first?.wrapping_add(second?))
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
