//! Which triangle of a mesh is on the other side of each edge.
//!
//! Edges are matched by where their ends are, since a mesh with sharp edges shares no vertices across them. Each is baked once,
//! when something first comes near it, so a level loads no slower for it.

use std::sync::{
    OnceLock,
    atomic::{AtomicU32, Ordering},
};

use parry3d::partitioning::Bvh;

use super::aabb::to_aabb;
use crate::math::geometry::{bounds::Bounds, triangles::Triangles};

/// A slot holds one of these, or else `FIRST_VERTEX` plus the index of a vertex.
const UNKNOWN: u32 = 0;
const OPEN: u32 = 1;
const FIRST_VERTEX: u32 = 2;

/// Three slots for each triangle. They follow from the triangles alone, so a copy starts with none.
#[derive(Default)]
pub(super) struct Twins(OnceLock<Box<[AtomicU32]>>);

impl Clone for Twins {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Twins {
    /// The third vertex of the triangle that shares the edge from the corner `side` of `triangle` to the next. `None` unless
    /// there is just one.
    #[inline]
    pub fn far_vertex(
        &self,
        list: &Triangles,
        tree: &Bvh,
        triangle: u32,
        side: usize,
    ) -> Option<u32> {
        let slots =
            self.0.get_or_init(|| (0..3 * list.indices.len()).map(|_| UNKNOWN.into()).collect());
        let slot = &slots[3 * triangle as usize + side];
        if slot.load(Ordering::Relaxed) == UNKNOWN {
            let found = search(list, tree, triangle, side);
            slot.store(found.map_or(OPEN, |vertex| FIRST_VERTEX + vertex), Ordering::Relaxed);
        }
        slot.load(Ordering::Relaxed).checked_sub(FIRST_VERTEX)
    }
}

#[cold]
fn search(list: &Triangles, tree: &Bvh, triangle: u32, side: usize) -> Option<u32> {
    let corners = list.corners(list.indices[triangle as usize]);
    let [from, to, own] = [0, 1, 2].map(|step| corners[(side + step) % 3]);
    let middle = to_aabb(Bounds::of([from.midpoint(to)]));
    // A surface that is drawn from both sides has each triangle twice.
    let mut thirds = tree.intersect_aabb(&middle).filter_map(|other| {
        let indices = list.indices[other as usize];
        let corners = list.corners(indices);
        let third = corners.iter().position(|&corner| corner != from && corner != to)?;
        (corners.contains(&from) && corners.contains(&to) && corners[third] != own)
            .then(|| (indices[third], corners[third]))
    });
    let (vertex, place) = thirds.next()?;
    thirds.all(|(_, other)| other == place).then_some(vertex)
}
