//! The broad phase: a proxy for each piece, in trees that find which are near each other.
//!
//! A proxy has two volumes. Its *swept* volume is all that the piece may cover in this tick. Its *fat*
//! volume is larger, is what the tree holds, and changes only when the swept one leaves it. Only a proxy
//! whose fat volume has changed looks for new neighbours.
//!
//! Fat volumes depend on history, which no snapshot holds. So they only ever propose pairs, and the swept
//! volumes decide.

use core::ops::Index;

use slab::Slab;

use super::{
    trajectory::Trajectory,
    tree::VolumeTree,
    volume::{BoundingShape, Volume},
};
use crate::{body::id::BodyId, math::geometry::bounds::Bounds};

/// A fat volume is made again once its body needs only this share of the room that it was made with.
const SLOWED_DOWN: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProxyId(u32);

impl ProxyId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Proxy {
    pub body: BodyId,
    pub shape: BoundingShape,
    pub swept: Volume,
    pub fat: Volume,
    /// That of its shape, about its body's pivot.
    pub turning_radius: f64,
    /// The [`room`](BoundingShape::room) that its body needed when `fat` was made.
    fat_room: f64,
    placement: Placement,
    has_moved: bool,
}

impl Proxy {
    pub fn is_placed(&self) -> bool {
        self.placement != Placement::Nowhere
    }

    pub fn is_resting(&self) -> bool {
        self.placement == Placement::In(TreeKind::Resting)
    }

    /// Whether its fat volume will do for a moving `body` whose swept one is `swept`.
    #[inline]
    pub fn fat_serves(&self, swept: &Volume, body: &Trajectory, dt: f64) -> bool {
        let is_too_fat = self.shape.room(body, dt) < self.fat_room * SLOWED_DOWN;
        self.placement == Placement::In(TreeKind::Moving) && !is_too_fat && self.fat.contains(swept)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Placement {
    /// Before it is first placed, and once it is removed.
    Nowhere,
    In(TreeKind),
    /// In a pile-up. It looks for neighbours on each tick, but none finds it.
    Hidden,
}

/// What moves has a tree of its own, so that rebuilding it costs nothing for all that rests.
#[derive(Clone, Copy, PartialEq)]
enum TreeKind {
    Moving,
    Resting,
}

#[derive(Default)]
pub(crate) struct BroadPhase {
    proxies: Slab<Proxy>,
    /// One for each [`TreeKind`].
    trees: [VolumeTree; 2],
    /// The proxies whose fat volumes have changed since the last search for pairs.
    moved: Vec<ProxyId>,
    /// Their ids are not given out again until the pairs that name them have gone.
    removed: Vec<ProxyId>,
}

impl Index<ProxyId> for BroadPhase {
    type Output = Proxy;

    fn index(&self, id: ProxyId) -> &Proxy {
        &self.proxies[id.index()]
    }
}

impl BroadPhase {
    /// A proxy that is in no tree until it is placed.
    pub fn add(&mut self, body: BodyId, shape: BoundingShape) -> ProxyId {
        let nowhere = Volume::Box(Bounds::EMPTY);
        let proxy = Proxy {
            body,
            shape,
            swept: nowhere,
            fat: nowhere,
            turning_radius: 0.0,
            fat_room: 0.0,
            placement: Placement::Nowhere,
            has_moved: false,
        };
        ProxyId(self.proxies.insert(proxy) as u32)
    }

    pub fn remove(&mut self, id: ProxyId) {
        self.unplace(id);
        self.removed.push(id);
    }

    /// Takes a proxy out of its tree, so that it is near nothing.
    pub fn unplace(&mut self, id: ProxyId) {
        let proxy = &mut self.proxies[id.index()];
        proxy.swept = Volume::Box(Bounds::EMPTY);
        if let Placement::In(tree) = core::mem::replace(&mut proxy.placement, Placement::Nowhere) {
            self.trees[tree as usize].remove(id.0);
            self.moved.push(id);
        }
    }

    /// Places a proxy whose body does not move. It looks for neighbours once.
    pub fn place_resting(&mut self, id: ProxyId, body: &Trajectory) {
        let proxy = &mut self.proxies[id.index()];
        let volume = proxy.shape.volume(body);
        (proxy.swept, proxy.turning_radius) = (volume, proxy.shape.turning_radius(body));
        self.set_fat_volume(id, Placement::In(TreeKind::Resting), volume);
    }

    /// Places a proxy whose body moves in this tick. A new fat volume is made to last about so many `ticks`.
    #[inline]
    pub fn place_moving(&mut self, id: ProxyId, body: &Trajectory, dt: f64, ticks: f64) {
        let proxy = &mut self.proxies[id.index()];
        (proxy.swept, proxy.turning_radius) =
            (proxy.shape.swept_volume(body, dt), proxy.shape.turning_radius(body));
        if !proxy.fat_serves(&proxy.swept, body, dt) {
            proxy.fat_room = proxy.shape.room(body, dt);
            let fat = proxy.shape.fat_volume(body, dt, ticks);
            self.set_fat_volume(id, Placement::In(TreeKind::Moving), fat);
        }
    }

    /// Places a proxy whose body is in a pile-up.
    pub fn place_hidden(&mut self, id: ProxyId, body: &Trajectory, dt: f64) {
        let proxy = &mut self.proxies[id.index()];
        let swept = proxy.shape.swept_volume(body, dt);
        (proxy.swept, proxy.turning_radius) = (swept, proxy.shape.turning_radius(body));
        self.set_fat_volume(id, Placement::Hidden, swept);
    }

    #[inline]
    pub fn set_swept(&mut self, id: ProxyId, swept: Volume) {
        self.proxies[id.index()].swept = swept;
    }

    fn set_fat_volume(&mut self, id: ProxyId, placement: Placement, fat: Volume) {
        let proxy = &mut self.proxies[id.index()];
        if let old @ Placement::In(tree) = core::mem::replace(&mut proxy.placement, placement)
            && old != placement
        {
            self.trees[tree as usize].remove(id.0);
        }
        proxy.fat = fat;
        if let Placement::In(tree) = placement {
            self.trees[tree as usize].set(id.0, &fat);
        }
        if !core::mem::replace(&mut proxy.has_moved, true) {
            self.moved.push(id);
        }
    }

    /// Whether any proxy has moved or gone since the last [`commit`](Self::commit).
    pub fn has_changes(&self) -> bool {
        !(self.moved.is_empty() && self.removed.is_empty())
    }

    pub fn has_removals(&self) -> bool {
        !self.removed.is_empty()
    }

    /// Brings the trees up to date, frees the ids of removed proxies, and returns those that have moved.
    pub fn commit(&mut self) -> Vec<ProxyId> {
        self.trees.iter_mut().for_each(VolumeTree::commit);
        let mut moved = core::mem::take(&mut self.moved);
        moved.retain(|id| {
            let proxy = &mut self.proxies[id.index()];
            proxy.has_moved = false;
            proxy.is_placed()
        });
        for id in self.removed.drain(..) {
            self.proxies.remove(id.index());
        }
        moved
    }

    /// Visits each proxy whose fat volume overlapped `volume` at the last [`commit`](Self::commit).
    pub fn query(&self, volume: &Volume, mut visit: impl FnMut(ProxyId)) {
        for tree in &self.trees {
            tree.query(volume, |leaf| visit(ProxyId(leaf)));
        }
    }

    /// The same, among those that rest.
    pub fn query_resting(&self, volume: &Volume, mut visit: impl FnMut(ProxyId)) {
        self.trees[TreeKind::Resting as usize].query(volume, |leaf| visit(ProxyId(leaf)));
    }
}
