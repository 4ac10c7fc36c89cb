//! The contacts: one for each two pieces that are near, changed in place from tick to tick.

use core::{
    mem::take,
    ops::{Index, IndexMut},
    slice::from_ref,
};

use bevy::math::Vec3;
use smallvec::SmallVec;

use super::{
    broad_phase::ProxyId,
    manifold::Manifold,
    onset::Onset,
    record::{ManifoldRecord, PairKey},
};
use crate::body::id::BodyId;

/// The graph is compacted once it has more removed pairs than this for each that is near.
const MAX_REMOVED_PER_PAIR: usize = 3;

/// Most pairs have one, which is kept in place so that a pass over the pairs reads memory in order.
pub(crate) type Manifolds = SmallVec<[Manifold; 1]>;

pub(crate) type Records = SmallVec<[ManifoldRecord; 1]>;

/// Two pieces that may touch in this tick.
pub(crate) struct ContactPair {
    pub key: PairKey,
    /// In the order of the key.
    pub proxies: [ProxyId; 2],
    pub bodies: [BodyId; 2],
    /// Whether it only holds a place in the graph.
    pub is_removed: bool,
    /// Whether they may meet in this tick, and move too far in it for one set of manifolds to serve. The
    /// solver then finds their manifolds as it goes.
    pub is_fast: bool,
    /// How far their surfaces move past each other in this tick, with the hits that are expected.
    pub motion: f32,
    /// Whether it ended the last tick pressed together.
    pub was_pressed: bool,
    /// That of a manifold that is pressed, or else of any that it has or had, or else zero.
    pub normal: Vec3,
    /// Whether a belt makes one surface run over the other.
    pub has_belt: bool,
    /// Whether one is kinematic and gives way, since the other cannot move.
    pub is_pinched: bool,
    /// Whether either part has other pieces, which may take a contact over.
    pub has_siblings: bool,
    /// Whether either has rules of its own, which may edit or drop its manifolds.
    pub has_rules: bool,
    /// Whether either has any restitution, and whether either is a bumper.
    pub has_bounce: bool,
    pub has_kick: bool,
    /// Whether either is a tyre.
    pub has_tire: bool,
    /// Whether either is a ring.
    pub has_ring: bool,
    /// Whether either is a sensor.
    pub is_sensor: bool,
    /// Whether either could have an internal edge that would trip the other.
    pub has_ground: bool,
    /// Whether that is a mesh with nothing else near, and the other is convex.
    pub is_on_lone_mesh: bool,
    /// Whether a facet of ground is within the margin but has no manifold: it was a ghost, or the sweep just
    /// missed it. A solver that collides the pair again within the tick may find the body on that facet by then.
    pub is_grazing: bool,
    /// This tick's, in the order of their keys. There is one for each triangle of a mesh, or link of a
    /// ring, that is near enough.
    pub manifolds: Manifolds,
    /// Records that stand in for those of `manifolds`: of all that the pair had while the solver tracked it through this tick, or
    /// that it has taken over from a sleeping island or a snapshot.
    pub tracked_records: Option<Box<[ManifoldRecord]>>,
    /// The records that it had when it was last collided, in the order of their keys.
    pub previous: Records,
    /// That of its first impact in this tick.
    pub onset: Option<Box<Onset>>,
}

impl ContactPair {
    pub fn new(key: PairKey, proxies: [ProxyId; 2], bodies: [BodyId; 2]) -> Self {
        Self {
            key,
            proxies,
            bodies,
            is_removed: false,
            is_fast: false,
            motion: 0.0,
            was_pressed: false,
            normal: Vec3::ZERO,
            has_belt: false,
            is_pinched: false,
            has_siblings: false,
            has_rules: false,
            has_bounce: false,
            has_kick: false,
            has_tire: false,
            has_ring: false,
            is_sensor: false,
            has_ground: false,
            is_on_lone_mesh: false,
            is_grazing: false,
            manifolds: Manifolds::new(),
            tracked_records: None,
            previous: Records::new(),
            onset: None,
        }
    }

    /// Whether either body may push the other in this tick.
    pub fn is_edge(&self) -> bool {
        self.is_fast || self.is_grazing || !(self.is_sensor || self.manifolds.is_empty())
    }

    /// What outlives the tick, in the order of the keys.
    pub fn records(&self) -> impl Iterator<Item = &ManifoldRecord> {
        let untracked = if self.tracked_records.is_some() { &[] } else { &self.manifolds[..] };
        self.tracked_records
            .iter()
            .flatten()
            .chain(untracked.iter().map(|manifold| &manifold.record))
    }

    /// Takes its records away, and leaves it with no manifolds.
    pub fn take_records(&mut self) -> Records {
        let records = self.records().copied().collect();
        self.manifolds.clear();
        self.tracked_records = None;
        records
    }

    /// Makes its records the `previous` ones, to be collided afresh.
    #[inline]
    pub fn retire_records(&mut self) {
        self.previous.clear();
        match self.tracked_records.take() {
            Some(records) => self.previous.extend_from_slice(&records),
            None => self
                .manifolds
                .iter()
                .for_each(|it| self.previous.extend_from_slice(from_ref(&it.record))),
        }
        self.manifolds.clear();
    }
}

/// Where a pair is in the graph. It holds for a tick at least, but depends on history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PairId(u32);

impl PairId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The pairs that are near.
#[derive(Default)]
pub(crate) struct ContactGraph {
    /// One that has been removed has no records, and is used again.
    pairs: Vec<ContactPair>,
    free: Vec<PairId>,
    /// All that have not been removed, in the order of their keys.
    pub near: Vec<PairId>,
    /// Those in which either body may push the other in this tick, each with its bodies, in the same order.
    pub edges: Vec<(PairId, [BodyId; 2])>,
}

impl ContactGraph {
    /// In the order of their ids, and with the removed ones.
    pub fn pairs_in_memory(&mut self) -> &mut [ContactPair] {
        &mut self.pairs
    }

    /// A pair with no records, which the narrow phase has yet to see.
    pub fn add(&mut self, key: PairKey, proxies: [ProxyId; 2], bodies: [BodyId; 2]) -> PairId {
        let Some(id) = self.free.pop() else {
            self.pairs.push(ContactPair::new(key, proxies, bodies));
            return PairId(self.pairs.len() as u32 - 1);
        };
        (self[id].key, self[id].proxies, self[id].bodies) = (key, proxies, bodies);
        self[id].is_removed = false;
        id
    }

    /// Returns its records.
    pub fn remove(&mut self, id: PairId) -> Records {
        let records = self[id].take_records();
        self[id].previous.clear();
        self[id].is_removed = true;
        self.free.push(id);
        records
    }

    /// Drops the removed pairs if they are the most, as when a heap has fallen asleep. Returns whether that has changed the
    /// ids in `near`.
    pub fn compact(&mut self) -> bool {
        if self.free.len() <= MAX_REMOVED_PER_PAIR * self.near.len() {
            return false;
        }
        let mut old = Vec::from_iter(take(&mut self.pairs).into_iter().map(Some));
        self.pairs = self.near.iter().filter_map(|id| old[id.0 as usize].take()).collect();
        (self.near, self.free) = ((0..self.pairs.len() as u32).map(PairId).collect(), Vec::new());
        true
    }

    /// The pairs with the given `ids`, each of which must come only once.
    pub fn pairs_mut(
        &mut self,
        ids: impl Iterator<Item = PairId>,
    ) -> impl Iterator<Item = &mut ContactPair> {
        let mut pairs = Vec::from_iter(self.pairs.iter_mut().map(Some));
        ids.filter_map(move |PairId(index)| pairs[index as usize].take())
    }

    pub fn find(&self, key: PairKey) -> Option<&ContactPair> {
        let place = self.near.binary_search_by_key(&key, |&id| self[id].key).ok()?;
        Some(&self[self.near[place]])
    }
}

impl Index<PairId> for ContactGraph {
    type Output = ContactPair;

    fn index(&self, id: PairId) -> &ContactPair {
        &self.pairs[id.0 as usize]
    }
}

impl IndexMut<PairId> for ContactGraph {
    fn index_mut(&mut self, id: PairId) -> &mut ContactPair {
        &mut self.pairs[id.0 as usize]
    }
}
