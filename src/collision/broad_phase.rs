//! The broad phase: a proxy for each piece, in trees that find which are near each other. Queries walk the same trees.
//!
//! A proxy's *sweep* is where its piece may be in this tick. Its *fat* volume is larger, is what a tree holds, and changes
//! only when the sweep leaves it. Only a proxy whose fat volume has changed looks for new neighbours.
//!
//! Fat volumes depend on history, which no snapshot holds. So they only ever propose pairs, and the sweeps decide.

use core::{mem::replace, ops::Index};

use bevy::math::DVec3;

use super::{
    colliders::Piece,
    oriented_bounds::OrientedBounds,
    trajectory::Trajectory,
    tree::VolumeTree,
    volume::{BoundingShape, Sweep, Volume},
};
use crate::{body::id::BodyId, math::parallel::par_visit};

/// Enough proxies to be worth a thread.
const PROXIES_PER_JOB: usize = 128;

/// A fat volume is made again once its body needs only this share of the room that it was made with.
const SLOWED_DOWN: f64 = 0.25;

/// The first three frames stand still. What moves has a tree of its own, so that updating it costs nothing for all that rests.
const RESTING: usize = 0;
const MOVING: usize = 1;
/// The bodies of pile-ups look for neighbours on each tick, but only a query finds them.
const PILED: usize = 2;
const FIRST_COMOVING: usize = 3;
const FRAMES: usize = FIRST_COMOVING + 4;

/// A piece that goes further than so many of its radii through its frame in a tick is put in one that moves with it.
const MAX_TRAVEL_IN_FRAME: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProxyId(u32);

impl ProxyId {
    pub fn new(leaf: u32) -> Self {
        Self(leaf)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Proxy {
    pub body: BodyId,
    /// `None` before it is first placed, and once it is removed.
    frame: Option<u8>,
    has_moved: bool,
    /// Whether it has been in no tree since pairs were last searched for, so that its old ones are to be dropped.
    has_left: bool,
    pub sweep: Sweep,
    /// In its frame.
    fat: Volume,
    /// A body in free flight has none.
    oriented_bounds: Option<OrientedBounds>,
    pub shape: BoundingShape,
    /// The turning radius of its shape, about its body's pivot.
    pub turning_radius: f64,
    /// The [`room`](BoundingShape::room) that its body needed when `fat` was made.
    fat_room: f64,
}

impl Proxy {
    pub fn is_resting(&self) -> bool {
        self.frame == Some(RESTING as u8)
    }

    pub fn keeps_its_pairs(&self) -> bool {
        !self.has_left
    }

    /// Whether its fat volume holds a `volume` of its `body` that makes `travel` through its frame, and is not far too large.
    #[inline]
    fn has_room(&self, volume: Volume, travel: DVec3, body: &Trajectory) -> bool {
        self.shape.room(body, travel) >= self.fat_room * SLOWED_DOWN
            && self.fat.contains(&volume.swept(travel))
    }

    /// Whether the two are sure to stay apart in this tick.
    #[inline]
    pub fn stays_clear_of(&self, other: &Self) -> bool {
        let bounds = self.oriented_bounds.as_ref().zip(other.oriented_bounds.as_ref());
        bounds.is_some_and(|(own, other)| own.stays_clear_of(other))
    }
}

/// A tree, and the moving origin that its volumes are taken from.
///
/// Debris in orbit crosses its whole cloud in a tick. In a frame that moves with it, each piece stays in its own fat volume.
#[derive(Default)]
pub(crate) struct Frame {
    pub tree: VolumeTree,
    pub origin: DVec3,
    /// How far the origin moves in this tick.
    travel: DVec3,
    members: usize,
    /// The sum and the count of the travels of its members in this tick. The frame takes their mean for the next.
    followed: (DVec3, u32),
}

impl Frame {
    /// All of the frame that `volume`, which stands still in the world, covers during the tick.
    #[inline]
    fn to_local(&self, volume: Volume) -> Volume {
        volume.moved(-self.origin).swept(-self.travel)
    }

    #[inline]
    fn to_world(&self, volume: Volume) -> Volume {
        volume.moved(self.origin).swept(self.travel)
    }
}

#[derive(Default)]
pub(crate) struct BroadPhase {
    proxies: Vec<Proxy>,
    /// The ids that are not in use.
    free: Vec<ProxyId>,
    frames: [Frame; FRAMES],
    /// The proxies whose fat volumes have changed since the last search for pairs.
    moved: Vec<ProxyId>,
    /// The proxies that have been taken out of their trees since then.
    left: Vec<ProxyId>,
    /// Their ids are not given out again until the pairs that name them have gone.
    removed: Vec<ProxyId>,
    /// Whether the frames have moved against each other since then.
    have_frames_moved: bool,
}

impl Index<ProxyId> for BroadPhase {
    type Output = Proxy;

    #[inline]
    fn index(&self, id: ProxyId) -> &Proxy {
        &self.proxies[id.index()]
    }
}

/// The proxies that are to look for new pairs.
pub(crate) struct Searches {
    /// In every frame.
    pub moved: Vec<ProxyId>,
    /// Only in the frames that are not their own.
    pub carried: Vec<ProxyId>,
}

impl BroadPhase {
    /// A proxy that is in no tree until it is placed.
    pub fn add(&mut self, body: BodyId, shape: BoundingShape) -> ProxyId {
        let proxy = Proxy {
            body,
            frame: None,
            has_moved: false,
            has_left: false,
            sweep: Sweep::NOWHERE,
            fat: Sweep::NOWHERE.start,
            oriented_bounds: None,
            shape,
            turning_radius: 0.0,
            fat_room: 0.0,
        };
        let Some(id) = self.free.pop() else {
            self.proxies.push(proxy);
            return ProxyId(self.proxies.len() as u32 - 1);
        };
        self.proxies[id.index()] = proxy;
        id
    }

    pub fn remove(&mut self, id: ProxyId) {
        self.unplace(id);
        self.removed.push(id);
    }

    /// Takes a proxy out of its tree, so that it is near nothing.
    pub fn unplace(&mut self, id: ProxyId) {
        let proxy = &mut self.proxies[id.index()];
        proxy.sweep = Sweep::NOWHERE;
        if let Some(frame) = proxy.frame.take().map(|frame| &mut self.frames[usize::from(frame)]) {
            frame.tree.remove(id.0);
            frame.members -= 1;
            if !replace(&mut proxy.has_left, true) {
                self.left.push(id);
            }
        }
    }

    /// Places a proxy whose body does not move. It looks for neighbours once.
    pub fn place_resting(
        &mut self,
        id: ProxyId,
        body: &Trajectory,
        bounds: Option<OrientedBounds>,
    ) {
        let proxy = &mut self.proxies[id.index()];
        let volume = proxy.shape.volume(body);
        proxy.sweep = Sweep { start: volume, travel: DVec3::ZERO };
        (proxy.turning_radius, proxy.oriented_bounds) = (proxy.shape.turning_radius(body), bounds);
        self.set_fat_volume(id, RESTING, volume);
    }

    /// Places a proxy whose body moves in this tick. A new fat volume is made to last about so many `ticks`.
    #[inline]
    pub fn place_moving(&mut self, id: ProxyId, body: &Trajectory, dt: f64, ticks: f64) {
        let shape = &self[id].shape;
        let (sweep, turning_radius) = (shape.sweep(body, dt), shape.turning_radius(body));
        if !self.fat_serves(id, &sweep, body) {
            let index = self.frame_for(id, &sweep, body.origin);
            let (proxy, frame) = (&mut self.proxies[id.index()], &self.frames[index]);
            let travel = sweep.travel - frame.travel;
            let fat = proxy.shape.fat_volume(body, dt, ticks).moved(-frame.origin);
            proxy.fat_room = proxy.shape.room(body, travel);
            self.set_fat_volume(id, index, fat.swept(travel * ticks));
        }
        self.proxies[id.index()].turning_radius = turning_radius;
        self.set_sweep(id, sweep);
    }

    /// Gives each of `ids` its sweep and its oriented bounds, over the compute pool. Returns those that must also be
    /// [placed](Self::place_moving).
    pub fn sweep_all<'a>(
        &mut self,
        ids: impl Iterator<Item = ProxyId>,
        dt: f64,
        look_up: impl Fn(ProxyId, BodyId) -> (&'a Piece, &'a Trajectory) + Sync,
    ) -> Vec<ProxyId> {
        let sweep = |proxy: &mut Proxy, row: usize, _, outgrown: &mut Vec<ProxyId>| {
            let id = ProxyId(row as u32);
            let ((piece, body), shape) = (look_up(id, proxy.body), &proxy.shape);
            proxy.oriented_bounds = OrientedBounds::new(piece, shape, body, dt);
            (proxy.sweep, proxy.turning_radius) =
                (shape.sweep(body, dt), shape.turning_radius(body));
            let serves = proxy.frame == Some(MOVING as u8)
                && proxy.has_room(proxy.sweep.start, proxy.sweep.travel, body);
            outgrown.extend((!serves).then_some(id));
        };
        par_visit(&mut self.proxies, ids.map(|id| (id.index(), 0)), PROXIES_PER_JOB, sweep).concat()
    }

    /// Whether a proxy's fat volume will do for the `sweep` of its moving `body`.
    #[inline]
    pub fn fat_serves(&self, id: ProxyId, sweep: &Sweep, body: &Trajectory) -> bool {
        let proxy = &self[id];
        let (volume, travel) = match proxy.frame.map(usize::from) {
            Some(MOVING) => (sweep.start, sweep.travel),
            Some(index @ FIRST_COMOVING..) => {
                let frame = &self.frames[index];
                (sweep.start.moved(-frame.origin), sweep.travel - frame.travel)
            }
            _ => return false,
        };
        proxy.has_room(volume, travel, body)
    }

    /// The frame for a proxy that is to make `sweep` near `place`. It starts a new one if none will do, and one is free.
    fn frame_for(&mut self, id: ProxyId, sweep: &Sweep, place: DVec3) -> usize {
        let limit = MAX_TRAVEL_IN_FRAME * self[id].shape.radius();
        if sweep.travel.length() <= limit || matches!(sweep.start, Volume::HalfSpace { .. }) {
            return MOVING;
        }
        let mut comoving = self.frames.iter().enumerate().skip(FIRST_COMOVING);
        let will_do =
            |frame: &Frame| frame.members > 0 && frame.travel.distance(sweep.travel) <= limit;
        if let Some((index, _)) = comoving.clone().find(|(_, frame)| will_do(frame)) {
            return index;
        }
        let Some((index, _)) = comoving.find(|(_, frame)| frame.members == 0) else {
            return MOVING;
        };
        (self.frames[index].origin, self.frames[index].travel) = (place, sweep.travel);
        index
    }

    /// The proxy's fat volume must [serve](Self::fat_serves) for `sweep`.
    #[inline]
    pub fn set_sweep(&mut self, id: ProxyId, sweep: Sweep) {
        let proxy = &mut self.proxies[id.index()];
        (proxy.sweep, proxy.oriented_bounds) = (sweep, None);
        if let Some(index @ FIRST_COMOVING..) = proxy.frame.map(usize::from) {
            let (sum, count) = &mut self.frames[index].followed;
            (*sum, *count) = (*sum + sweep.travel, *count + 1);
        }
    }

    #[inline]
    pub fn set_oriented_bounds(&mut self, id: ProxyId, bounds: Option<OrientedBounds>) {
        self.proxies[id.index()].oriented_bounds = bounds;
    }

    /// Places a proxy whose body is in a pile-up.
    pub fn place_piled(&mut self, id: ProxyId, body: &Trajectory, dt: f64) {
        let proxy = &mut self.proxies[id.index()];
        (proxy.sweep, proxy.turning_radius) =
            (proxy.shape.sweep(body, dt), proxy.shape.turning_radius(body));
        let fat = proxy.sweep.volume();
        self.move_to_frame(id, PILED, fat);
    }

    /// Makes sure that a query finds a proxy whose body has this `pose`, between ticks.
    pub fn show(&mut self, id: ProxyId, pose: &Trajectory, can_move: bool) {
        let proxy = &self[id];
        let index = proxy.frame.map_or(if can_move { MOVING } else { RESTING }, usize::from);
        let volume = proxy.shape.volume(pose).moved(-self.frames[index].origin);
        if proxy.frame.is_none() || index == PILED || !proxy.fat.contains(&volume) {
            self.set_fat_volume(id, index, volume);
        }
    }

    fn set_fat_volume(&mut self, id: ProxyId, frame: usize, fat: Volume) {
        self.move_to_frame(id, frame, fat);
        self.frames[frame].tree.set(id.0, &fat);
    }

    fn move_to_frame(&mut self, id: ProxyId, frame: usize, fat: Volume) {
        let proxy = &mut self.proxies[id.index()];
        let old = proxy.frame.replace(frame as u8).map(usize::from);
        if old != Some(frame) {
            self.frames[frame].members += 1;
            if let Some(old) = old {
                self.frames[old].tree.remove(id.0);
                self.frames[old].members -= 1;
            }
        }
        proxy.fat = fat;
        if !replace(&mut proxy.has_moved, true) {
            self.moved.push(id);
        }
    }

    /// Takes the frames to the end of the tick.
    pub fn advance(&mut self) {
        for frame in self.frames[FIRST_COMOVING..].iter_mut().filter(|frame| frame.members > 0) {
            let (sum, count) = core::mem::take(&mut frame.followed);
            frame.origin += frame.travel;
            frame.travel = sum / f64::from(count.max(1));
            self.have_frames_moved = true;
        }
    }

    /// Makes the changes so far show in the trees.
    pub fn update_trees(&mut self) {
        self.frames.iter_mut().for_each(|frame| frame.tree.commit());
    }

    /// Whether any proxy no longer [keeps its pairs](Proxy::keeps_its_pairs).
    pub fn has_departures(&self) -> bool {
        !self.left.is_empty()
    }

    /// Brings the trees up to date, and frees the ids of removed proxies. The pairs of departures must have been dropped.
    pub fn start_search(&mut self) -> Searches {
        self.update_trees();
        self.left.drain(..).for_each(|id| self.proxies[id.index()].has_left = false);
        let mut carried = Vec::new();
        if core::mem::take(&mut self.have_frames_moved) {
            let leaves = self.frames[FIRST_COMOVING..].iter().flat_map(|it| it.tree.leaves());
            carried.extend(leaves.map(ProxyId).filter(|&id| !self[id].has_moved));
        }
        let mut moved = core::mem::take(&mut self.moved);
        moved.retain(|id| {
            let proxy = &mut self.proxies[id.index()];
            proxy.has_moved = false;
            proxy.frame.is_some()
        });
        self.free.append(&mut self.removed);
        Searches { moved, carried }
    }

    /// The frames that have anything in them.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().filter(|frame| frame.members > 0)
    }

    /// Each with its index, but for that of the pile-ups.
    fn searched_frames(&self) -> impl Iterator<Item = (usize, &Frame)> {
        self.frames.iter().enumerate().filter(|(index, frame)| *index != PILED && frame.members > 0)
    }

    /// Visits the proxies whose fat volumes overlap that of `id`: in the other frames, and if `is_in_own` in its own too.
    pub fn neighbours(&self, id: ProxyId, is_in_own: bool, mut visit: impl FnMut(ProxyId)) {
        let Proxy { frame: Some(own), fat, .. } = self[id] else { return };
        for (index, frame) in self.searched_frames() {
            if index != usize::from(own) {
                let volume = frame.to_local(self.frames[usize::from(own)].to_world(fat));
                frame.tree.query(&volume, |leaf| visit(ProxyId(leaf)));
            } else if is_in_own {
                frame.tree.query(&fat, |leaf| visit(ProxyId(leaf)));
            }
        }
    }

    /// Whether the fat volumes of two proxies overlap.
    #[inline]
    pub fn are_neighbours(&self, one: &Proxy, other: &Proxy) -> bool {
        let Some((a, b)) = one.frame.zip(other.frame) else { return false };
        if a == b || usize::from(a.max(b)) < FIRST_COMOVING {
            return one.fat.overlaps(&other.fat);
        }
        let [a, b] = [a, b].map(|frame| &self.frames[usize::from(frame)]);
        a.to_world(one.fat).overlaps(&b.to_world(other.fat))
    }

    /// Visits each proxy whose fat volume may overlap `volume` during the tick.
    pub fn query(&self, volume: &Volume, mut visit: impl FnMut(ProxyId)) {
        for (_, frame) in self.searched_frames() {
            frame.tree.query(&frame.to_local(*volume), |leaf| visit(ProxyId(leaf)));
        }
    }

    /// Visits each proxy that rests, and whose volume overlaps `volume`.
    pub fn query_resting(&self, volume: &Volume, mut visit: impl FnMut(ProxyId)) {
        self.frames[RESTING].tree.query(volume, |leaf| visit(ProxyId(leaf)));
    }
}
