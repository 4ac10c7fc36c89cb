//! The world that persists from tick to tick: one table of bodies, their pieces, and the trees that hold those.

use core::mem::replace;
use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};
use slab::Slab;
use smallvec::SmallVec;

use super::{
    body::{Activity, Body, BodyPlace, ColliderRef, Part, PlacedPiece},
    broad_phase::{BroadPhase, ProxyId},
    colliders::Piece,
    extent::Extent,
    footing::Footings,
    oriented_bounds::OrientedBounds,
    trajectory::Trajectory,
    volume::BoundingShape,
};
use crate::{
    body::id::BodyId,
    forces::prepared_bodies::PreparedBodies,
    math::parallel::par_visit,
    shape::{convex::Convex, geometry::Geometry, mesh::CollisionMesh},
};

/// How many ticks a fat volume is made to last. In a crowd a long one makes more pairs than it saves searches.
const TICKS_AHEAD_IN_A_CROWD: f64 = 4.0;
const TICKS_AHEAD_IN_FLIGHT: f64 = 8.0;

/// Enough bodies to be worth a thread.
const BODIES_PER_JOB: usize = 128;

/// What one job of [`PhysicsWorld::place_free_roots`] has placed, and has not.
#[derive(Default)]
struct Placements {
    bodies: Vec<BodyId>,
    proxies: Vec<ProxyId>,
    others: Vec<BodyId>,
}

/// Built again from the components, it gives the same bits, so no snapshot holds it.
#[derive(Resource, Default)]
pub(crate) struct PhysicsWorld {
    /// By [`BodyId`]. A row that is not `in_use` has no pieces.
    bodies: Vec<Body>,
    in_use: Slab<()>,
    ids: EntityHashMap<BodyId>,
    pub broad_phase: BroadPhase,
    /// By [`ProxyId`].
    pieces: Vec<PlacedPiece>,
    /// Where each piece is in its body's `proxies`.
    slots: Vec<u32>,
    /// The bodies that have been prepared in this tick.
    pub prepared: Vec<BodyId>,
    /// The bodies that have been placed or widened since this was last taken.
    pub placed: Vec<BodyId>,
    /// The parts whose pieces have changed since this was last taken.
    pub changed_parts: Vec<Entity>,
    /// The groups of every pile-up in this tick. No tree finds their pairs.
    pub pile_groups: Vec<Vec<BodyId>>,
    pub footings: Footings,
    /// No piece that can be pushed is thinner than this.
    pub least_size: Option<f64>,
    /// The latest of any body.
    revision: u32,
}

impl PhysicsWorld {
    pub fn is_empty(&self) -> bool {
        self.in_use.is_empty()
    }

    #[inline]
    pub fn id(&self, entity: Entity) -> Option<BodyId> {
        self.ids.get(&entity).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = BodyId> {
        self.in_use.iter().map(|(index, _)| BodyId::new(index))
    }

    pub fn contains(&self, id: BodyId) -> bool {
        self.in_use.contains(id.index())
    }

    #[inline]
    pub fn body(&self, id: BodyId) -> &Body {
        &self.bodies[id.index()]
    }

    #[inline]
    pub fn body_mut(&mut self, id: BodyId) -> &mut Body {
        &mut self.bodies[id.index()]
    }

    pub fn body_of(&self, entity: Entity) -> Option<&Body> {
        self.id(entity).map(|id| self.body(id))
    }

    #[inline]
    pub fn placed_piece(&self, id: ProxyId) -> &PlacedPiece {
        &self.pieces[id.index()]
    }

    #[inline]
    pub fn collider(&self, id: ProxyId) -> ColliderRef<'_> {
        let (proxy, piece) = (&self.broad_phase[id], &self.pieces[id.index()].piece);
        let body = self.body(proxy.body);
        ColliderRef { body, piece, proxy, trajectory: &body.trajectory }
    }

    /// The pieces of a body, in no order.
    pub fn pieces_of<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = &'a Piece> + Clone {
        body.proxies.iter().map(|id| &self.pieces[id.index()].piece)
    }

    /// Whether `piece`, which is one of those of `body`, is at or below `part`.
    pub fn is_under(&self, body: Entity, piece: &Piece, part: Entity) -> bool {
        self.body_of(body).is_some_and(|body| body.is_under(piece, part))
    }

    /// The piece of `body` with this part and index.
    pub fn find(&self, body: Entity, part: Entity, index: u32) -> Option<ProxyId> {
        self.body_of(body)?.parts.get(&part)?.proxies.get(index as usize).copied()
    }

    /// The id of the body of `entity`, which is added if it is not here. It is near nothing until it is placed.
    pub fn add_body(&mut self, entity: Entity) -> BodyId {
        *self.ids.entry(entity).or_insert_with(|| {
            let (index, body) = (self.in_use.insert(()), Body::new(entity));
            match self.bodies.get_mut(index) {
                Some(old) => *old = body,
                None => self.bodies.push(body),
            }
            BodyId::new(index)
        })
    }

    pub fn remove_body(&mut self, id: BodyId) {
        self.retain_parts(id, |_| false);
        self.in_use.remove(id.index());
        self.ids
            .remove(&replace(&mut self.bodies[id.index()], Body::new(Entity::PLACEHOLDER)).entity);
    }

    /// Records that a body's pieces are being built, under `holder`.
    pub fn start_revision(&mut self, id: BodyId, holder: Option<Entity>) {
        self.revision = self.revision.wrapping_add(1);
        let body = &mut self.bodies[id.index()];
        (body.revision, body.is_reshaped) = (self.revision, false);
        if replace(&mut body.holder, holder) != holder {
            body.proxies.iter().for_each(|id| self.pieces[id.index()].holder = holder);
        }
    }

    /// Gives a body the `number` of its `SpawnOrder`. Its pairs are ordered by that, so they are found again.
    pub fn set_number(&mut self, id: BodyId, number: u32) {
        let body = &mut self.bodies[id.index()];
        if replace(&mut body.number, number) == number {
            return;
        }
        (body.is_placed_at_rest, body.shown) = (false, None);
        for &proxy in &body.proxies {
            let piece = &mut self.pieces[proxy.index()].piece;
            piece.rank = piece.rank.in_body(number);
            self.broad_phase.unplace(proxy);
        }
    }

    /// Gives a body a `part` under `parent`, with these `pieces`. If it has the same already, they keep their contacts.
    pub fn set_part(&mut self, id: BodyId, part: Entity, parent: Option<Entity>, pieces: &[Piece]) {
        let old = self.bodies[id.index()].parts.get_mut(&part);
        let is_same = |(proxy, new): (&ProxyId, &Piece)| {
            let old = &self.pieces[proxy.index()].piece;
            (old.fingerprint, old.size) == (new.fingerprint, new.size)
                && old.rules == new.rules
                && old.geometry.is_same_kind(&new.geometry)
        };
        if let Some(old) = old
            && old.proxies.len() == pieces.len()
            && old.proxies.iter().zip(pieces).all(is_same)
        {
            old.parent = parent;
            return;
        }
        self.remove_part(id, part);
        let proxies = SmallVec::from_iter(pieces.iter().map(|piece| self.add_piece(id, piece)));
        self.changed_parts.extend((!pieces.is_empty()).then_some(part));
        self.bodies[id.index()].parts.insert(part, Part { parent, proxies });
    }

    /// A new piece of a body that rests is placed at once, so that the others need not be.
    fn add_piece(&mut self, id: BodyId, piece: &Piece) -> ProxyId {
        let body = &mut self.bodies[id.index()];
        let proxy = self.broad_phase.add(id, BoundingShape::new(piece));
        let placed = PlacedPiece {
            piece: Piece { rank: piece.rank.in_body(body.number), ..piece.clone() },
            body: body.entity,
            holder: body.holder,
            place: body.shown.unwrap_or_default(),
        };
        match self.pieces.get_mut(proxy.index()) {
            Some(old) => *old = placed,
            None => self.pieces.push(placed),
        }
        self.slots.resize(self.pieces.len(), 0);
        self.slots[proxy.index()] = body.proxies.len() as u32;
        body.proxies.push(proxy);
        body.extent.about = None;
        if body.is_placed_at_rest {
            let bounds =
                OrientedBounds::new(piece, &self.broad_phase[proxy].shape, &body.trajectory, 0.0);
            self.broad_phase.place_resting(proxy, &body.trajectory, bounds);
        } else if let Some(place) = body.shown {
            self.broad_phase.show(proxy, &Trajectory::at_rest(place.origin, place.rotation), true);
        }
        proxy
    }

    pub fn remove_part(&mut self, id: BodyId, part: Entity) {
        let body = &mut self.bodies[id.index()];
        let Some(Part { proxies, .. }) = body.parts.remove(&part) else { return };
        self.changed_parts.extend((!proxies.is_empty()).then_some(part));
        for proxy in proxies {
            let slot = self.slots[proxy.index()];
            body.proxies.swap_remove(slot as usize);
            if let Some(moved) = body.proxies.get(slot as usize) {
                self.slots[moved.index()] = slot;
            }
            body.extent.about = None;
            self.broad_phase.remove(proxy);
            // That lets go of its mesh.
            self.pieces[proxy.index()].piece.geometry = Geometry::Convex(Convex::POINT);
        }
    }

    /// Removes a `part` of `body` that is a mesh, and hands that over so that it can be edited in place.
    pub fn take_mesh(&mut self, body: Entity, part: Entity) -> Option<Arc<CollisionMesh>> {
        let piece = &self.placed_piece(self.find(body, part, 0)?).piece;
        let Geometry::Triangles(mesh, _) = piece.geometry.clone() else { return None };
        self.remove_part(self.id(body)?, part);
        Some(mesh)
    }

    pub fn retain_parts(&mut self, id: BodyId, is_wanted: impl Fn(Entity) -> bool) {
        let unwanted = self.body(id).parts.keys().copied().filter(|&part| !is_wanted(part));
        Vec::from_iter(unwanted).into_iter().for_each(|part| self.remove_part(id, part));
    }

    /// Brings a body's [`Extent`] up to date, for turning about the local `pivot`.
    #[inline]
    pub fn measure(&mut self, id: BodyId, pivot: DVec3) {
        if self.body(id).extent.about != Some(pivot) {
            let body = self.body(id);
            let extent = Extent::of(self.pieces_of(body), pivot);
            self.least_size = Some(extent.least_size.min(self.least_size.unwrap_or(f64::MAX)));
            self.body_mut(id).extent = extent;
        }
    }

    /// Places a body that does not move, until it is next placed. With no trajectory it collides with nothing.
    pub fn place_resting(&mut self, id: BodyId, activity: Activity, at: Option<Trajectory>) {
        if let (Some(at), false) = (at, activity == Activity::Static) {
            self.measure(id, at.local_pivot);
        }
        let body = &mut self.bodies[id.index()];
        (body.activity, body.pile_group) = (activity, None);
        (body.trajectory, body.is_placed_at_rest) = (at.unwrap_or_default(), at.is_some());
        for &proxy in &body.proxies {
            let Some(at) = &at else {
                body.shown = None;
                self.broad_phase.unplace(proxy);
                continue;
            };
            let (piece, shape) =
                (&self.pieces[proxy.index()].piece, &self.broad_phase[proxy].shape);
            self.broad_phase.place_resting(proxy, at, OrientedBounds::new(piece, shape, at, 0.0));
        }
        self.placed.push(id);
    }

    /// Places a body that moves, for this tick.
    pub fn place_moving(
        &mut self,
        id: BodyId,
        activity: Activity,
        trajectory: Trajectory,
        dt: f64,
    ) {
        self.measure(id, trajectory.local_pivot);
        let body = &mut self.bodies[id.index()];
        (body.activity, body.trajectory, body.is_placed_at_rest) = (activity, trajectory, false);
        body.pile_group = body.pile_group.filter(|_| activity == Activity::Dynamic);
        body.refine_trajectory(self.footings.reach_of(body.entity), dt);
        self.sweep(id, dt);
    }

    /// Marks bodies as prepared, given their indices in `all`, and [places](Self::place_moving) them, over the compute pool.
    /// It takes only dynamic roots with no mount that were moving already, and returns the others.
    pub fn place_free_roots(
        &mut self,
        bodies: impl Iterator<Item = (BodyId, usize)>,
        all: &PreparedBodies,
        dt: f64,
    ) -> Vec<BodyId> {
        let place = |body: &mut Body, row: usize, index: u32, found: &mut Placements| {
            let (id, index) = (BodyId::new(row), index as usize);
            let Some(trajectory) = body.next_trajectory(&all.list[index], dt) else {
                return found.others.push(id);
            };
            (body.prepared_index, body.trajectory) = (Some(index), trajectory);
            body.refine_trajectory(self.footings.reach_of(body.entity), dt);
            found.bodies.push(id);
            found.proxies.extend_from_slice(&body.proxies);
        };
        let picks = bodies.map(|(id, index)| (id.index(), index as u32));
        let jobs = par_visit(&mut self.bodies, picks, BODIES_PER_JOB, place);
        let look_up = |proxy: ProxyId, body: BodyId| {
            (&self.pieces[proxy.index()].piece, &self.bodies[body.index()].trajectory)
        };
        let proxies = jobs.iter().flat_map(|job| job.proxies.iter().copied());
        for proxy in self.broad_phase.sweep_all(proxies, dt, look_up) {
            let (piece, body) = look_up(proxy, self.broad_phase[proxy].body);
            let bounds = OrientedBounds::new(piece, &self.broad_phase[proxy].shape, body, dt);
            self.broad_phase.place_moving(proxy, body, dt, TICKS_AHEAD_IN_A_CROWD);
            self.broad_phase.set_oriented_bounds(proxy, bounds);
        }
        for job in &jobs {
            self.prepared.extend(&job.bodies);
            self.placed.extend(&job.bodies);
        }
        jobs.into_iter().flat_map(|job| job.others).collect()
    }

    fn sweep(&mut self, id: BodyId, dt: f64) {
        let Body { proxies, trajectory, pile_group, .. } = &self.bodies[id.index()];
        for &proxy in proxies {
            let (piece, shape) =
                (&self.pieces[proxy.index()].piece, &self.broad_phase[proxy].shape);
            let bounds = OrientedBounds::new(piece, shape, trajectory, dt);
            match pile_group {
                Some(_) => self.broad_phase.place_piled(proxy, trajectory, dt),
                None => {
                    self.broad_phase.place_moving(proxy, trajectory, dt, TICKS_AHEAD_IN_A_CROWD)
                }
            }
            self.broad_phase.set_oriented_bounds(proxy, bounds);
        }
        self.placed.push(id);
    }

    /// Takes the `freed` bodies out of their pile-up, and puts those of `groups` in one. All must be prepared, if they move.
    pub fn set_pile_groups(&mut self, freed: &[BodyId], groups: Vec<Vec<BodyId>>, dt: f64) {
        let grouped = (0..)
            .zip(&groups)
            .flat_map(|(group, bodies)| bodies.iter().map(move |&id| (id, Some(group))));
        for (id, group) in freed.iter().map(|&id| (id, None)).chain(grouped) {
            if replace(&mut self.body_mut(id).pile_group, group) != group {
                self.sweep(id, dt);
            }
        }
        self.pile_groups = groups;
    }

    /// Widens the volumes of a prepared body, which a hit may send up to `uncertainty` off its course.
    pub fn widen(&mut self, id: BodyId, uncertainty: f64, dt: f64) {
        let trajectory = &mut self.body_mut(id).trajectory;
        trajectory.uncertainty = trajectory.uncertainty.max(uncertainty);
        self.sweep(id, dt);
    }

    /// Moves the proxies of a body that is already [`Activity::Dynamic`], by an estimate that covers its
    /// true trajectory. That is enough to tell that nothing is near.
    #[inline]
    pub fn place_by_estimate(&mut self, id: BodyId, estimate: &Trajectory, dt: f64) {
        for &proxy in &self.bodies[id.index()].proxies {
            self.broad_phase.place_moving(proxy, estimate, dt, TICKS_AHEAD_IN_FLIGHT);
        }
    }

    /// Has queries see a body at `place`, or with none, not at all. One that `can_move` starts in the tree of those that do.
    pub fn show(&mut self, id: BodyId, place: Option<BodyPlace>, can_move: bool) {
        let body = &mut self.bodies[id.index()];
        if replace(&mut body.shown, place) == place && place.is_some() {
            return;
        }
        let pose = place.map(|place| Trajectory::at_rest(place.origin, place.rotation));
        body.is_placed_at_rest &= pose.is_some_and(|pose| pose.has_pose_of(&body.trajectory));
        for &proxy in &body.proxies {
            self.pieces[proxy.index()].place = place.unwrap_or_default();
            match &pose {
                Some(pose) => self.broad_phase.show(proxy, pose, can_move),
                None => self.broad_phase.unplace(proxy),
            }
        }
    }
}
