//! The pairs of pieces that are near each other in this tick, with their manifolds.

use core::ops::{Index, IndexMut};

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    broad_phase::ProxyId,
    manifold::Manifold,
    pair_list::ProxyPair,
    record::{ManifoldRecord, PairKey},
};
use crate::body::id::BodyId;

/// Most pairs have one, which is kept in place so that a pass over the pairs reads memory in order.
pub(crate) type Manifolds = SmallVec<[Manifold; 1]>;

/// Two pieces that may touch in this tick.
pub(crate) struct ContactPair {
    pub key: PairKey,
    /// In the order of the key.
    pub proxies: [ProxyId; 2],
    pub bodies: [BodyId; 2],
    /// Whether they may meet in this tick, and move too far in it for one set of manifolds to serve. The
    /// solver then finds their manifolds as it goes.
    pub is_fast: bool,
    /// Whether they have restitution or a kick.
    pub is_bouncy: bool,
    /// The least speed at which a hit of theirs parts.
    pub kick: f64,
    /// Whether a belt makes one surface run over the other.
    pub has_belt: bool,
    /// Whether one is kinematic and gives way, since the other cannot move.
    pub is_pinched: bool,
    /// Whether either is a sensor.
    pub is_sensor: bool,
    /// Whether either could have an internal edge that would trip the other.
    pub has_ground: bool,
    /// Whether a facet of ground is within the margin but has no manifold: it was a [ghost](super::internal_edges), or the sweep just
    /// missed it. A solver that collides the pair again within the tick may find the body on that facet by then.
    pub is_grazing: bool,
    /// This tick's, in the order of their keys. There is one for each triangle of a mesh, or link of a
    /// ring, that is near enough.
    pub manifolds: Manifolds,
    /// If the solver has tracked the pair through this tick, the records of all the manifolds that it had.
    pub tracked_records: Option<Box<[ManifoldRecord]>>,
}

impl ContactPair {
    pub fn new(key: PairKey, proxies: [ProxyId; 2], bodies: [BodyId; 2]) -> Self {
        Self {
            key,
            proxies,
            bodies,
            is_fast: false,
            is_bouncy: false,
            kick: 0.0,
            has_belt: false,
            is_pinched: false,
            is_sensor: false,
            has_ground: false,
            is_grazing: false,
            manifolds: Manifolds::new(),
            tracked_records: None,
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

    /// The same.
    pub fn records_mut(&mut self) -> impl Iterator<Item = &mut ManifoldRecord> {
        let untracked =
            if self.tracked_records.is_some() { &mut [] } else { &mut self.manifolds[..] };
        let tracked = self.tracked_records.iter_mut().flatten();
        tracked.chain(untracked.iter_mut().map(|manifold| &mut manifold.record))
    }
}

/// Where a pair is in the graph. It holds for one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PairId(u32);

impl PairId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }
}

/// Where a manifold is in the graph. It holds for one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ManifoldId {
    pub pair: PairId,
    index: u32,
}

/// The pairs that are near in this tick, in the order of their keys.
#[derive(Resource, Default)]
pub(crate) struct ContactGraph {
    pub pairs: Vec<ContactPair>,
    /// Those that the narrow phase has given manifolds or found to be edges, in order.
    pub active: Vec<PairId>,
}

impl ContactGraph {
    /// A graph of its own for some `pairs`, in order. They have no manifolds yet.
    pub fn of_copies<'a>(pairs: impl Iterator<Item = &'a ContactPair>) -> Self {
        let copy = |&ContactPair { key, proxies, bodies, has_ground, .. }| ContactPair {
            has_ground,
            ..ContactPair::new(key, proxies, bodies)
        };
        Self { pairs: pairs.map(copy).collect(), ..default() }
    }

    /// The pairs with the given `ids`, which must be in order.
    pub fn pairs_mut(
        &mut self,
        ids: impl Iterator<Item = PairId>,
    ) -> impl Iterator<Item = &mut ContactPair> {
        let (mut pairs, mut next) = (self.pairs.iter_mut(), 0);
        ids.filter_map(move |PairId(index)| {
            pairs.nth((index - core::mem::replace(&mut next, index + 1)) as usize)
        })
    }
    /// Replaces the pairs by those of `list` that are near. The narrow phase has yet to see them.
    pub fn take_near(&mut self, list: &[ProxyPair]) {
        let mut count = 0;
        for &ProxyPair { key, proxies, bodies, .. } in list.iter().filter(|pair| pair.is_near) {
            match self.pairs.get_mut(count) {
                Some(pair) => (pair.key, pair.proxies, pair.bodies) = (key, proxies, bodies),
                None => self.pairs.push(ContactPair::new(key, proxies, bodies)),
            }
            count += 1;
        }
        self.pairs.truncate(count);
    }

    pub fn find(&self, key: PairKey) -> Option<&ContactPair> {
        self.pairs.binary_search_by_key(&key, |pair| pair.key).ok().map(|index| &self.pairs[index])
    }

    /// In the order of their keys.
    pub fn manifolds_of(&self, pair: PairId) -> impl Iterator<Item = (ManifoldId, &Manifold)> {
        (0..).map(move |index| ManifoldId { pair, index }).zip(&self[pair].manifolds)
    }

    /// Removes manifolds that are ghosts. They must be given in the order of their keys.
    pub fn drop_ghosts(&mut self, ids: &[ManifoldId]) {
        for id in ids.iter().rev() {
            self[id.pair].manifolds.remove(id.index as usize);
            self[id.pair].is_grazing = true;
        }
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

impl Index<ManifoldId> for ContactGraph {
    type Output = Manifold;

    fn index(&self, id: ManifoldId) -> &Manifold {
        &self[id.pair].manifolds[id.index as usize]
    }
}

impl IndexMut<ManifoldId> for ContactGraph {
    fn index_mut(&mut self, id: ManifoldId) -> &mut Manifold {
        &mut self[id.pair].manifolds[id.index as usize]
    }
}
