//! The pairs of pieces that are near each other, kept from tick to tick.

use core::ops::{Index, IndexMut};

use bevy::prelude::*;

use super::{
    broad_phase::ProxyId,
    manifold::ContactManifold,
    record::{Key, PairKey},
};

/// Two pieces whose fat volumes overlap.
pub(crate) struct ContactPair {
    pub key: PairKey,
    /// In the order of the key.
    pub proxies: [ProxyId; 2],
    /// This tick's, in the order of their keys. There is one for each triangle of a mesh, or link of a
    /// ring, that is near enough.
    pub manifolds: Vec<ContactManifold>,
}

/// Where a manifold is in the graph. It holds until the pairs are next updated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ManifoldId {
    pair: u32,
    index: u32,
}

/// Every pair in which something moves. A pair of resting pieces stays for one tick, to be checked.
///
/// The pairs are in the order of their keys, and all later work follows that order. That is what makes
/// a tick independent of the tables, the trees and the threads.
#[derive(Resource, Default)]
pub(crate) struct ContactGraph {
    pub pairs: Vec<ContactPair>,
}

impl ContactGraph {
    /// Adds those of `found` that are not here already.
    pub fn add_pairs(&mut self, mut found: Vec<(PairKey, [ProxyId; 2])>) {
        found.retain(|(key, _)| self.pairs.binary_search_by_key(key, |pair| pair.key).is_err());
        if found.is_empty() {
            return;
        }
        found.sort_unstable_by_key(|&(key, _)| key);
        found.dedup_by_key(|&mut (key, _)| key);
        let new_pair = |(key, proxies)| ContactPair { key, proxies, manifolds: Vec::new() };
        self.pairs.extend(found.into_iter().map(new_pair));
        // The stable sort merges the two sorted runs in linear time.
        self.pairs.sort_by_key(|pair| pair.key);
    }

    /// Every manifold, in the order of their keys.
    pub fn manifolds(&self) -> impl Iterator<Item = (ManifoldId, &ContactManifold)> {
        (0..).zip(&self.pairs).flat_map(|(pair, contents)| {
            (0..).zip(&contents.manifolds).map(move |(index, it)| (ManifoldId { pair, index }, it))
        })
    }

    pub fn has_manifold(&self, key: Key) -> bool {
        let pair = self.pairs.binary_search_by_key(&key.pair(), |pair| pair.key);
        pair.is_ok_and(|pair| self.pairs[pair].manifolds.iter().any(|it| it.record.key == key))
    }

    /// Removes manifolds, which must be given in the order of their keys.
    pub fn remove_manifolds(&mut self, ids: &[ManifoldId]) {
        for id in ids.iter().rev() {
            self.pairs[id.pair as usize].manifolds.remove(id.index as usize);
        }
    }
}

impl Index<ManifoldId> for ContactGraph {
    type Output = ContactManifold;

    fn index(&self, id: ManifoldId) -> &ContactManifold {
        &self.pairs[id.pair as usize].manifolds[id.index as usize]
    }
}

impl IndexMut<ManifoldId> for ContactGraph {
    fn index_mut(&mut self, id: ManifoldId) -> &mut ContactManifold {
        &mut self.pairs[id.pair as usize].manifolds[id.index as usize]
    }
}
