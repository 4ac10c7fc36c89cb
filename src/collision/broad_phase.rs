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

/// A fat volume is made again once its body has slowed to this share of the speed that it was made for.
const SLOWED_DOWN: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProxyId(u32);

pub(crate) struct Proxy {
    pub body: BodyId,
    /// The index of its piece in the body's set.
    pub piece: usize,
    pub shape: BoundingShape,
    pub swept: Volume,
    pub fat: Volume,
    /// How far the body moved in the tick for which `fat` was made.
    fat_travel: f64,
    /// `None` before it is first placed, and once it is removed.
    tree: Option<TreeKind>,
    has_moved: bool,
}

impl Proxy {
    pub fn is_placed(&self) -> bool {
        self.tree.is_some()
    }

    /// Whether its fat volume will do for a moving `body` whose swept one is `swept`.
    #[inline]
    pub fn fat_serves(&self, swept: &Volume, body: &Trajectory, dt: f64) -> bool {
        let is_too_fat =
            travel(body, dt).max(self.shape.radius() * SLOWED_DOWN) < self.fat_travel * SLOWED_DOWN;
        self.tree == Some(TreeKind::Moving) && !is_too_fat && self.fat.contains(swept)
    }
}

#[inline]
fn travel(body: &Trajectory, dt: f64) -> f64 {
    body.velocity.abs().max_element() * dt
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
        &self.proxies[id.0 as usize]
    }
}

impl BroadPhase {
    /// A proxy that is in no tree until it is placed.
    pub fn add(&mut self, body: BodyId, piece: usize, shape: BoundingShape) -> ProxyId {
        let nowhere = Volume::Box(Bounds::EMPTY);
        let proxy = Proxy {
            body,
            piece,
            shape,
            swept: nowhere,
            fat: nowhere,
            fat_travel: 0.0,
            tree: None,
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
        let proxy = &mut self.proxies[id.0 as usize];
        proxy.swept = Volume::Box(Bounds::EMPTY);
        if let Some(tree) = proxy.tree.take() {
            self.trees[tree as usize].remove(id.0);
            self.moved.push(id);
        }
    }

    /// Places a proxy whose body does not move. It looks for neighbours once.
    pub fn place_resting(&mut self, id: ProxyId, body: &Trajectory) {
        let proxy = &mut self.proxies[id.0 as usize];
        let volume = proxy.shape.volume(body);
        proxy.swept = volume;
        self.set_fat_volume(id, TreeKind::Resting, volume);
    }

    /// Places a proxy whose body moves in this tick. A new fat volume is made to last about so many `ticks`.
    #[inline]
    pub fn place_moving(&mut self, id: ProxyId, body: &Trajectory, dt: f64, ticks: f64) {
        let proxy = &mut self.proxies[id.0 as usize];
        proxy.swept = proxy.shape.swept_volume(body, dt);
        if !proxy.fat_serves(&proxy.swept, body, dt) {
            proxy.fat_travel = travel(body, dt);
            let fat = proxy.shape.fat_volume(body, dt, ticks);
            self.set_fat_volume(id, TreeKind::Moving, fat);
        }
    }

    #[inline]
    pub fn set_swept(&mut self, id: ProxyId, swept: Volume) {
        self.proxies[id.0 as usize].swept = swept;
    }

    fn set_fat_volume(&mut self, id: ProxyId, tree: TreeKind, fat: Volume) {
        let proxy = &mut self.proxies[id.0 as usize];
        if let Some(old) = proxy.tree.replace(tree).filter(|&old| old != tree) {
            self.trees[old as usize].remove(id.0);
        }
        proxy.fat = fat;
        self.trees[tree as usize].set(id.0, &fat);
        if !core::mem::replace(&mut proxy.has_moved, true) {
            self.moved.push(id);
        }
    }

    /// Whether any proxy has moved or gone since the last [`commit`](Self::commit).
    pub fn has_changes(&self) -> bool {
        !(self.moved.is_empty() && self.removed.is_empty())
    }

    /// Brings the trees up to date, frees the ids of removed proxies, and returns those that have moved.
    pub fn commit(&mut self) -> Vec<ProxyId> {
        self.trees.iter_mut().for_each(VolumeTree::commit);
        let mut moved = core::mem::take(&mut self.moved);
        moved.retain(|id| {
            let proxy = &mut self.proxies[id.0 as usize];
            proxy.has_moved = false;
            proxy.is_placed()
        });
        for id in self.removed.drain(..) {
            self.proxies.remove(id.0 as usize);
        }
        moved
    }

    /// Visits each proxy whose fat volume overlapped `volume` at the last [`commit`](Self::commit).
    pub fn query(&self, volume: &Volume, mut visit: impl FnMut(ProxyId)) {
        for tree in &self.trees {
            tree.query(volume, |leaf| visit(ProxyId(leaf)));
        }
    }
}
