//! The collision world: every body's proxies, the trees that hold them, and the pairs among them.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    body_proxy::{Activity, BodyProxy, ColliderRef},
    broad_phase::{BroadPhase, Proxy, ProxyId},
    colliders::{ColliderSet, Piece},
    footing::Footings,
    oriented_bounds::OrientedBounds,
    pair_list::{PairList, ProxyPair},
    record::PairKey,
    shapes::{convex::Convex, geometry::Geometry},
    trajectory::Trajectory,
    volume::{BoundingShape, Volume},
};
use crate::{
    body::{id::BodyId, jointed::Jointed},
    math::parallel::par_map,
};

/// How many ticks a fat volume is made to last. In a crowd a long one makes more pairs than it saves searches.
const TICKS_AHEAD_IN_A_CROWD: f64 = 4.0;
const TICKS_AHEAD_IN_FLIGHT: f64 = 8.0;

/// Enough moved proxies to be worth a thread.
const PROXIES_PER_JOB: usize = 64;

/// It persists, but it is only a cache: built again from the components, it gives the same bits.
#[derive(Resource, Default)]
pub(crate) struct CollisionWorld {
    /// By [`BodyId`].
    bodies: Vec<BodyProxy>,
    broad_phase: BroadPhase,
    /// By [`ProxyId`]. The pieces are copies, so that the narrow phase finds them side by side.
    pieces: Vec<Piece>,
    /// Like a trajectory, they are out of date for a body in free flight.
    oriented_bounds: Vec<Option<OrientedBounds>>,
    /// The bodies that have been placed or widened since this was last taken.
    pub placed: Vec<BodyId>,
    /// The groups of every pile-up in this tick. No tree finds their pairs.
    pile_groups: Vec<Vec<BodyId>>,
    pub footings: Footings,
}

impl CollisionWorld {
    pub fn body(&self, id: BodyId) -> &BodyProxy {
        &self.bodies[id.index()]
    }

    #[inline]
    pub fn collider(&self, id: ProxyId) -> ColliderRef<'_> {
        let proxy = &self.broad_phase[id];
        let body = self.body(proxy.body);
        ColliderRef { body, piece: &self.pieces[id.index()], proxy, trajectory: &body.trajectory }
    }

    pub fn proxy(&self, id: ProxyId) -> &Proxy {
        &self.broad_phase[id]
    }

    /// Whether two `proxies`, each of which rests or has been prepared, are sure to stay apart in this tick.
    pub fn stay_clear(&self, [a, b]: [ProxyId; 2]) -> bool {
        let bounds =
            self.oriented_bounds[a.index()].as_ref().zip(self.oriented_bounds[b.index()].as_ref());
        bounds.is_some_and(|(a, b)| a.stays_clear_of(b))
    }

    /// The colliders of two `proxies`, if they may touch in this tick.
    pub fn near_colliders(&self, [a, b]: [ProxyId; 2]) -> Option<[ColliderRef<'_>; 2]> {
        if !self.broad_phase[a].swept.overlaps(&self.broad_phase[b].swept) {
            return None;
        }
        let (a, b) = (self.collider(a), self.collider(b));
        a.interacts_with(b).then_some([a, b])
    }

    /// Adds a body, or replaces its colliders. It is near nothing until it is placed.
    pub fn set_body(
        &mut self,
        id: BodyId,
        entity: Entity,
        number: u32,
        colliders: Arc<ColliderSet>,
    ) {
        if self.bodies.len() <= id.index() {
            self.bodies.resize_with(id.index() + 1, default);
        }
        self.remove_body(id);
        let proxies = colliders
            .pieces
            .iter()
            .map(|piece| self.add_proxy(id, piece.in_body(number)))
            .collect();
        let (least_size, fingerprint) = (colliders.least_size, colliders.fingerprint);
        self.bodies[id.index()] =
            BodyProxy { entity, number, colliders, least_size, fingerprint, proxies, ..default() };
    }

    pub fn set_joints(&mut self, id: BodyId, joints: Jointed) {
        self.bodies[id.index()].joints = joints;
    }

    fn add_proxy(&mut self, body: BodyId, piece: Piece) -> ProxyId {
        let id = self.broad_phase.add(body, BoundingShape::new(&piece));
        match self.pieces.get_mut(id.index()) {
            Some(old) => *old = piece,
            None => self.pieces.push(piece),
        }
        self.oriented_bounds.resize(self.pieces.len(), None);
        id
    }

    pub fn remove_body(&mut self, id: BodyId) {
        for proxy in core::mem::take(&mut self.bodies[id.index()]).proxies {
            self.broad_phase.remove(proxy);
            // That lets go of its mesh.
            self.pieces[proxy.index()].geometry = Geometry::Convex(Convex::POINT);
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
        body.pile_group = body.pile_group.filter(|_| activity == Activity::Dynamic);
        if trajectory.is_some() && activity.is_moving() {
            body.trajectory.uncertainty += self.footings.reach_of(body.entity);
            return self.place_moving(id, dt);
        }
        for &proxy in &body.proxies {
            match &trajectory {
                Some(it) => self.broad_phase.place_resting(proxy, it),
                None => self.broad_phase.unplace(proxy),
            }
        }
        self.finish_placing(id, 0.0);
    }

    fn place_moving(&mut self, id: BodyId, dt: f64) {
        let body = &self.bodies[id.index()];
        for &proxy in &body.proxies {
            match body.pile_group {
                Some(_) => self.broad_phase.place_hidden(proxy, &body.trajectory, dt),
                None => self.broad_phase.place_moving(
                    proxy,
                    &body.trajectory,
                    dt,
                    TICKS_AHEAD_IN_A_CROWD,
                ),
            }
        }
        self.finish_placing(id, dt);
    }

    fn finish_placing(&mut self, id: BodyId, dt: f64) {
        let body = &self.bodies[id.index()];
        for &proxy in &body.proxies {
            let (piece, shape) = (&self.pieces[proxy.index()], &self.broad_phase[proxy].shape);
            self.oriented_bounds[proxy.index()] =
                OrientedBounds::new(piece, shape, &body.trajectory, dt);
        }
        self.placed.push(id);
    }

    /// Takes the `freed` bodies out of their pile-up, and puts those of `groups` in one. All must be prepared, if they move.
    pub fn set_pile_groups(&mut self, freed: &[BodyId], groups: Vec<Vec<BodyId>>, dt: f64) {
        let grouped = (0..)
            .zip(&groups)
            .flat_map(|(group, bodies)| bodies.iter().map(move |&id| (id, Some(group))));
        for (id, group) in freed.iter().map(|&id| (id, None)).chain(grouped) {
            if core::mem::replace(&mut self.bodies[id.index()].pile_group, group) != group {
                self.place_moving(id, dt);
            }
        }
        self.pile_groups = groups;
    }

    /// Widens the volumes of a prepared body, which a hit may send up to `uncertainty` off its course.
    pub fn widen(&mut self, id: BodyId, uncertainty: f64, dt: f64) {
        let body = &mut self.bodies[id.index()];
        body.trajectory.uncertainty = body.trajectory.uncertainty.max(uncertainty);
        self.place_moving(id, dt);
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

    /// Drops the pairs of the proxies that have been removed, and adds those of the ones that have moved.
    pub fn update_pairs(&mut self, pairs: &mut PairList) {
        if !self.broad_phase.has_changes() {
            return;
        }
        if self.broad_phase.has_removals() {
            pairs.retain(|pair| pair.proxies.iter().all(|&id| self.broad_phase[id].is_placed()));
        }
        let moved = self.broad_phase.commit();
        let found = par_map(moved.chunks(PROXIES_PER_JOB), |moved| {
            let mut found = Vec::new();
            for &id in moved {
                self.broad_phase.query(&self.broad_phase[id].fat, |other| {
                    if !pairs.contains([id, other]) {
                        found.extend(self.ordered_pair(id, other));
                    }
                });
            }
            found
        });
        found.into_iter().flatten().for_each(|pair| pairs.add(pair));
        for group in &self.pile_groups {
            let proxies =
                Vec::from_iter(group.iter().flat_map(|&id| self.body(id).proxies.iter().copied()));
            for (index, &one) in proxies.iter().enumerate() {
                let near = proxies[..index]
                    .iter()
                    .filter(|&&it| self.proxy(it).fat.overlaps(&self.proxy(one).fat));
                near.filter_map(|&other| self.ordered_pair(one, other))
                    .for_each(|pair| pairs.add(pair));
            }
        }
    }

    fn ordered_pair(&self, one: ProxyId, other: ProxyId) -> Option<ProxyPair> {
        let is_ordered =
            PairKey::new(&self.pieces[one.index()], &self.pieces[other.index()]).is_ordered();
        let proxies = if is_ordered { [one, other] } else { [other, one] };
        let [a, b] = proxies.map(|id| self.collider(id));
        a.can_pair_with(b).then(|| ProxyPair {
            key: PairKey::new(a.piece, b.piece),
            proxies,
            bodies: [a.proxy.body, b.proxy.body],
            is_near: false,
            has_parted: false,
        })
    }

    pub fn has_moving_side(&self, proxies: [ProxyId; 2]) -> bool {
        !proxies.iter().all(|&id| self.broad_phase[id].is_resting())
    }

    /// Visits each collider whose fat volume overlaps `volume`, as of the last update of the pairs.
    pub fn query(&self, volume: &Volume, visit: impl FnMut(ProxyId)) {
        self.broad_phase.query(volume, visit);
    }

    /// The same, among those that rest.
    pub fn query_resting(&self, volume: &Volume, visit: impl FnMut(ProxyId)) {
        self.broad_phase.query_resting(volume, visit);
    }
}
