//! The collision world: every body's proxies, the trees that hold them, and the pairs among them.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    body_proxy::{Activity, BodyProxy, ColliderRef},
    broad_phase::{BroadPhase, ProxyId},
    colliders::ColliderSet,
    contact_graph::{ContactGraph, ContactPair},
    record::PairKey,
    trajectory::Trajectory,
    volume::{BoundingShape, Volume},
};
use crate::{body::id::BodyId, math::parallel::par_map};

/// How many ticks a fat volume is made to last. In a crowd a long one makes more pairs than it saves searches.
const TICKS_AHEAD_IN_A_CROWD: f64 = 4.0;
const TICKS_AHEAD_IN_FLIGHT: f64 = 8.0;

/// Enough moved proxies to be worth a thread.
const PROXIES_PER_JOB: usize = 256;

/// It persists, but it is only a cache: built again from the components, it gives the same bits.
#[derive(Resource, Default)]
pub(crate) struct CollisionWorld {
    /// By [`BodyId`].
    bodies: Vec<BodyProxy>,
    broad_phase: BroadPhase,
}

impl CollisionWorld {
    pub fn body(&self, id: BodyId) -> &BodyProxy {
        &self.bodies[id.index()]
    }

    pub fn collider(&self, id: ProxyId) -> ColliderRef<'_> {
        let proxy = &self.broad_phase[id];
        let body = self.body(proxy.body);
        ColliderRef {
            body,
            piece: &body.colliders.pieces[proxy.piece],
            proxy,
            trajectory: &body.trajectory,
        }
    }

    /// The two colliders of a pair, if they may touch in this tick.
    pub fn near_colliders(&self, pair: &ContactPair) -> Option<[ColliderRef<'_>; 2]> {
        let [a, b] = pair.proxies;
        if !self.broad_phase[a].swept.overlaps(&self.broad_phase[b].swept) {
            return None;
        }
        let (a, b) = (self.collider(a), self.collider(b));
        a.interacts_with(b).then_some([a, b])
    }

    /// Adds a body, or replaces its colliders. It is near nothing until it is placed.
    pub fn set_body(&mut self, id: BodyId, entity: Entity, colliders: Arc<ColliderSet>) {
        if self.bodies.len() <= id.index() {
            self.bodies.resize_with(id.index() + 1, default);
        }
        self.remove_body(id);
        let add = |(index, piece)| self.broad_phase.add(id, index, BoundingShape::new(piece));
        let proxies = colliders.pieces.iter().enumerate().map(add).collect();
        let body = &mut self.bodies[id.index()];
        (body.entity, body.colliders, body.proxies) = (entity, colliders, proxies);
    }

    pub fn remove_body(&mut self, id: BodyId) {
        for proxy in core::mem::take(&mut self.bodies[id.index()]).proxies {
            self.broad_phase.remove(proxy);
        }
    }

    /// Places a body for this tick, or if it does not move, until it is next placed. With no trajectory it
    /// collides with nothing.
    pub fn place(
        &mut self,
        id: BodyId,
        activity: Activity,
        is_mounted: bool,
        trajectory: Option<Trajectory>,
        dt: f64,
    ) {
        let body = &mut self.bodies[id.index()];
        (body.activity, body.is_mounted) = (activity, is_mounted);
        body.trajectory = trajectory.unwrap_or_default();
        for &proxy in &body.proxies {
            match &trajectory {
                Some(it) if activity.is_moving() => {
                    self.broad_phase.place_moving(proxy, it, dt, TICKS_AHEAD_IN_A_CROWD)
                }
                Some(it) => self.broad_phase.place_resting(proxy, it),
                None => self.broad_phase.unplace(proxy),
            }
        }
    }

    /// Widens the volumes of a prepared body, which a hit may send up to `uncertainty` off its course.
    pub fn widen(&mut self, id: BodyId, uncertainty: f64, dt: f64) {
        let body = &mut self.bodies[id.index()];
        body.trajectory.uncertainty = body.trajectory.uncertainty.max(uncertainty);
        for &proxy in &body.proxies {
            self.broad_phase.place_moving(proxy, &body.trajectory, dt, TICKS_AHEAD_IN_A_CROWD);
        }
    }

    /// Moves the proxies of a body that is already [`Activity::Dynamic`], by an estimate that covers its
    /// true trajectory. That is enough to tell that nothing is near.
    #[inline]
    pub fn place_by_estimate(&mut self, id: BodyId, estimate: &Trajectory, dt: f64) {
        for &proxy in &self.bodies[id.index()].proxies {
            self.broad_phase.place_moving(proxy, estimate, dt, TICKS_AHEAD_IN_FLIGHT);
        }
    }

    /// Adds the swept volume that `estimate` gives each proxy of a body to `found`, for as long as their fat volumes
    /// still serve. Returns whether all did.
    #[inline]
    pub fn sweep_within_fat(
        &self,
        id: BodyId,
        estimate: &Trajectory,
        dt: f64,
        found: &mut Vec<(ProxyId, Volume)>,
    ) -> bool {
        self.body(id).proxies.iter().all(|&id| {
            let proxy = &self.broad_phase[id];
            let swept = proxy.shape.swept_volume(estimate, dt);
            let serves = proxy.fat_serves(&swept, estimate, dt);
            if serves {
                found.push((id, swept));
            }
            serves
        })
    }

    /// `swept` must be from [`sweep_within_fat`](Self::sweep_within_fat).
    #[inline]
    pub fn set_swept(&mut self, id: ProxyId, swept: Volume) {
        self.broad_phase.set_swept(id, swept);
    }

    /// Drops the pairs that have parted, and adds those of the proxies that have moved.
    pub fn update_pairs(&mut self, graph: &mut ContactGraph) {
        if !self.broad_phase.has_changes() {
            return;
        }
        graph.pairs.retain(|pair| {
            let [a, b] = pair.proxies.map(|id| &self.broad_phase[id]);
            a.is_placed() && b.is_placed() && a.fat.overlaps(&b.fat)
        });
        let moved = self.broad_phase.commit();
        let found = par_map(moved.chunks(PROXIES_PER_JOB), |moved| {
            let mut found = Vec::new();
            for &id in moved {
                self.broad_phase.query(&self.broad_phase[id].fat, |other| {
                    found.extend(
                        self.ordered_pair(id, other).filter(|it| graph.find(it.key).is_none()),
                    );
                });
            }
            found
        });
        graph.add_pairs(found.into_iter().flatten().collect());
    }

    fn ordered_pair(&self, one: ProxyId, other: ProxyId) -> Option<ContactPair> {
        if one == other {
            return None;
        }
        let (a, b) = (self.collider(one), self.collider(other));
        let key = PairKey::new(a.piece, b.piece);
        a.can_pair_with(b).then(|| {
            if key.is_ordered() {
                ContactPair::new(key, [one, other], [a.proxy.body, b.proxy.body])
            } else {
                let key = PairKey::new(b.piece, a.piece);
                ContactPair::new(key, [other, one], [b.proxy.body, a.proxy.body])
            }
        })
    }

    pub fn has_moving_side(&self, pair: &ContactPair) -> bool {
        pair.bodies.iter().any(|&id| self.body(id).activity.is_moving())
    }

    /// Visits each collider whose fat volume overlaps `volume`, as of the last update of the pairs.
    pub fn query(&self, volume: &Volume, visit: impl FnMut(ProxyId)) {
        self.broad_phase.query(volume, visit);
    }
}
