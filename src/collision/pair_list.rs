//! The pairs of pieces whose fat volumes overlap, kept from tick to tick.

use core::mem::{swap, take};

use bevy::{platform::collections::HashSet, prelude::*};

use super::{broad_phase::ProxyId, record::PairKey};
use crate::body::id::BodyId;

/// Two pieces whose fat volumes overlap. Most are not near, so it is kept small.
#[derive(Clone, Copy)]
pub(crate) struct ProxyPair {
    pub key: PairKey,
    /// In the order of the key.
    pub proxies: [ProxyId; 2],
    pub bodies: [BodyId; 2],
    /// Whether they may touch in this tick, and collide or report overlaps.
    pub is_near: bool,
    /// Whether their fat volumes no longer overlap, so that the pair is to be dropped.
    pub has_parted: bool,
}

/// Every pair in which something moves. A pair of resting pieces stays for one tick, to be checked.
///
/// The pairs are in the order of their keys, and all later work follows that order. That is what makes
/// a tick independent of the tables, the trees and the threads.
#[derive(Resource, Default)]
pub(crate) struct PairList {
    pub pairs: Vec<ProxyPair>,
    /// Whether there may be a pair in which nothing moves.
    pub has_resting_pairs: bool,
    /// The proxies of each pair, with the lower first.
    known: HashSet<[ProxyId; 2]>,
    /// So many of the pairs, at the end, have been added since they were last put in order.
    added: usize,
    /// Memory to do that in.
    spare: Vec<ProxyPair>,
}

impl PairList {
    pub fn contains(&self, proxies: [ProxyId; 2]) -> bool {
        self.known.contains(&lower_first(proxies))
    }

    /// Adds `pair` at the end, unless it is here. Call [`put_in_order`](Self::put_in_order) after the last.
    pub fn add(&mut self, pair: ProxyPair) {
        if self.known.insert(lower_first(pair.proxies)) {
            self.pairs.push(pair);
            self.added += 1;
        }
    }

    pub fn has_added(&self) -> bool {
        self.added > 0
    }

    /// Keeps the pairs that are `wanted`. None may be out of order.
    pub fn retain(&mut self, mut wanted: impl FnMut(&ProxyPair) -> bool) {
        for pair in self.pairs.extract_if(.., |pair| !wanted(pair)) {
            self.known.remove(&lower_first(pair.proxies));
        }
    }

    /// Merges in the pairs that have been added, and drops those that have parted.
    pub fn put_in_order(&mut self) {
        let mut added = self.pairs.split_off(self.pairs.len() - take(&mut self.added));
        added.sort_unstable_by_key(|pair| pair.key);
        swap(&mut self.pairs, &mut self.spare);
        self.pairs.clear();
        let mut left = &self.spare[..];
        for pair in added {
            let earlier;
            (earlier, left) = left.split_at(left.partition_point(|it| it.key < pair.key));
            self.pairs.extend_from_slice(earlier);
            self.pairs.push(pair);
        }
        self.pairs.extend_from_slice(left);
        self.retain(|pair| !pair.has_parted);
    }
}

fn lower_first([a, b]: [ProxyId; 2]) -> [ProxyId; 2] {
    [a.min(b), a.max(b)]
}
