//! Telling which pairs are near, and what has to be done before their manifolds can be found.

use super::anticipation::Anticipation;
use crate::{
    body::id::BodyId,
    collision::{body::Activity, broad_phase::ProxyId, pair_list::ProxyPair, world::PhysicsWorld},
};

/// What is left to be done about the pairs.
#[derive(Default)]
pub(crate) struct NearPairs {
    /// The bodies that are near another, and yet to be prepared.
    pub unprepared: Vec<BodyId>,
    /// The solid pairs that are near, and have a sleeper.
    pub with_sleeper: Vec<[ProxyId; 2]>,
    pub anticipation: Anticipation,
    /// How many pairs have parted.
    pub parted: usize,
    /// Whether there is a pair in which nothing moves.
    pub has_resting: bool,
}

impl NearPairs {
    /// Marks whether `pair` is near, or has parted.
    #[inline]
    pub fn add(&mut self, pair: &mut ProxyPair, world: &PhysicsWorld, dt: f64) {
        let [a, b] = pair.proxies.map(|id| &world.broad_phase[id]);
        self.has_resting |= a.is_resting() && b.is_resting();
        pair.is_near = false;
        if !a.sweep.meets(&b.sweep) {
            pair.has_parted = !world.broad_phase.are_neighbours(a, b);
            self.parted += usize::from(pair.has_parted);
            return;
        }
        pair.has_parted = false;
        if a.stays_clear_of(b) {
            return;
        }
        let colliders = pair.proxies.map(|id| world.collider(id));
        pair.is_near = colliders[0].interacts_with(colliders[1]);
        if !pair.is_near {
            return;
        }
        let is_flying =
            colliders.map(|it| !it.proxy.is_resting() && it.body.prepared_index.is_none());
        self.unprepared
            .extend((0..2).filter(|&side| is_flying[side]).map(|side| pair.bodies[side]));
        if is_flying != [false; 2] || colliders.iter().any(|it| it.piece.is_sensor) {
            return;
        }
        if colliders.iter().any(|it| it.body.activity == Activity::Sleeping) {
            self.with_sleeper.push(pair.proxies);
        } else {
            self.anticipation.add(pair.proxies, colliders, world, dt);
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.unprepared.append(&mut other.unprepared);
        self.with_sleeper.append(&mut other.with_sleeper);
        self.anticipation.append(other.anticipation);
        self.parted += other.parted;
        self.has_resting |= other.has_resting;
    }
}
