//! The pairs of pieces whose fat volumes overlap, kept from tick to tick.

use core::{
    cmp::Ordering,
    mem::{swap, take},
};

use bevy::{platform::collections::HashSet, prelude::*};

use super::{
    broad_phase::ProxyId, contact_graph::PairId, rank::Rank, record::PairKey, world::PhysicsWorld,
};
use crate::{body::id::BodyId, math::parallel::par_map};

/// Enough moved proxies to be worth a thread.
const PROXIES_PER_JOB: usize = 64;

/// Two pieces whose fat volumes overlap. Most are not near, so it is kept small.
#[derive(Clone, Copy)]
pub(crate) struct ProxyPair {
    /// Those of its [`key`](Self::key), which tell the order of all but a few pairs.
    ranks: [Rank; 2],
    /// In the order of the key.
    pub proxies: [ProxyId; 2],
    pub bodies: [BodyId; 2],
    /// Their contact, for as long as they are near.
    pub contact: Option<PairId>,
    /// Whether they may touch in this tick, and collide or report overlaps.
    pub is_near: bool,
    /// Whether their fat volumes no longer overlap, so that the pair is to be dropped.
    pub has_parted: bool,
}

impl ProxyPair {
    /// `None` if the two could never collide.
    fn new(world: &PhysicsWorld, one: ProxyId, other: ProxyId) -> Option<Self> {
        let (mut proxies, [mut a, mut b]) =
            ([one, other], [one, other].map(|id| world.collider(id)));
        if !PairKey::new(a.piece, b.piece).is_ordered() {
            proxies.reverse();
            swap(&mut a, &mut b);
        }
        a.can_pair_with(b).then_some(Self {
            ranks: [a.piece.rank, b.piece.rank],
            proxies,
            bodies: [a.proxy.body, b.proxy.body],
            contact: None,
            is_near: false,
            has_parted: false,
        })
    }

    pub fn key(&self, world: &PhysicsWorld) -> PairKey {
        let [a, b] = self.proxies.map(|id| &world.placed_piece(id).piece);
        PairKey::new(a, b)
    }

    fn cmp(&self, other: &Self, world: &PhysicsWorld) -> Ordering {
        self.ranks.cmp(&other.ranks).then_with(|| self.key(world).cmp(&other.key(world)))
    }

    pub fn has_moving_side(&self, world: &PhysicsWorld) -> bool {
        !self.proxies.iter().all(|&id| world.broad_phase[id].is_resting())
    }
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
    /// The contacts of the pairs that have been dropped, which are yet to be removed.
    pub dropped_contacts: Vec<PairId>,
    /// The proxies of each pair, with the lower first.
    known: HashSet<[ProxyId; 2]>,
    /// So many of the pairs, at the end, have been added since they were last put in order.
    added: usize,
}

impl PairList {
    /// Drops the pairs of the proxies that have left their trees, and adds those of the ones that have moved, at the end.
    pub fn update(&mut self, world: &mut PhysicsWorld) {
        let broad_phase = &world.broad_phase;
        if broad_phase.has_departures() {
            self.put_in_order(world);
            self.retain(|pair| pair.proxies.iter().all(|&id| broad_phase[id].keeps_its_pairs()));
        }
        let (searches, world) = (world.broad_phase.start_search(), &*world);
        let moved = searches.moved.chunks(PROXIES_PER_JOB).map(|proxies| (proxies, true));
        // Those are mostly turned away at the root of each tree.
        let carried = searches.carried.chunks(16 * PROXIES_PER_JOB).map(|proxies| (proxies, false));
        let found = par_map(moved.chain(carried), |(proxies, has_moved)| {
            let mut found = Vec::new();
            for &id in proxies {
                world.broad_phase.neighbours(id, has_moved, |other| {
                    if other != id && !self.known.contains(&lower_first([id, other])) {
                        found.extend(ProxyPair::new(world, id, other));
                    }
                });
            }
            found
        });
        found.into_iter().flatten().for_each(|pair| self.add(pair));
        world.pile_groups.iter().for_each(|group| self.add_pile_group(world, group));
    }

    fn add_pile_group(&mut self, world: &PhysicsWorld, group: &[BodyId]) {
        let proxies = Vec::from_iter(group.iter().flat_map(|&id| &world.body(id).proxies).copied());
        let broad_phase = &world.broad_phase;
        for (index, &one) in proxies.iter().enumerate() {
            for &other in &proxies[..index] {
                if broad_phase.are_neighbours(&broad_phase[one], &broad_phase[other])
                    && let Some(pair) = ProxyPair::new(world, one, other)
                {
                    self.add(pair);
                }
            }
        }
    }

    fn add(&mut self, pair: ProxyPair) {
        if self.known.insert(lower_first(pair.proxies)) {
            self.pairs.push(pair);
            self.added += 1;
        }
    }

    /// Keeps the pairs that are `wanted`. None may be out of order.
    pub fn retain(&mut self, mut wanted: impl FnMut(&ProxyPair) -> bool) {
        for pair in self.pairs.extract_if(.., |pair| !wanted(pair)) {
            self.known.remove(&lower_first(pair.proxies));
            self.dropped_contacts.extend(pair.contact);
        }
    }

    /// Merges in the pairs that have been added.
    pub fn put_in_order(&mut self, world: &PhysicsWorld) {
        if self.added == 0 {
            return;
        }
        let mut added = self.pairs.split_off(self.pairs.len() - take(&mut self.added));
        added.sort_unstable_by(|one, other| one.cmp(other, world));
        let mut end = self.pairs.len();
        self.pairs.extend_from_slice(&added);
        for (earlier, pair) in added.into_iter().enumerate().rev() {
            let place = self.pairs[..end].partition_point(|it| it.cmp(&pair, world).is_lt());
            self.pairs.copy_within(place..end, place + earlier + 1);
            (self.pairs[place + earlier], end) = (pair, place);
        }
    }
}

fn lower_first([a, b]: [ProxyId; 2]) -> [ProxyId; 2] {
    [a.min(b), a.max(b)]
}
