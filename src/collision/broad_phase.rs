//! The pairs of pieces whose bounds may meet within a tick.

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};
use parry3d::{
    bounding_volume::Aabb,
    partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace},
};

use super::{
    body_proxy::{BodyProxy, ColliderRef},
    tree::StaticTree,
};
use crate::math::geometry::bounds::Bounds;

/// The index of an actor, and of one of its pieces.
pub(crate) type PieceId = (u32, u32);

/// Ticks between rebuilds of the [`MovingTree`]. In between it is refitted, and slowly gets worse.
const REBUILD_PERIOD: u32 = 16;

/// The bounds of the pieces that move. What it finds does not depend on its history.
#[derive(Default)]
pub(crate) struct MovingTree {
    bvh: Bvh,
    workspace: BvhWorkspace,
    age: u32,
}

impl MovingTree {
    fn update(&mut self, bounds: &[Bounds]) {
        let leaves = bounds.iter().map(|&bounds| to_aabb(bounds)).enumerate();
        self.age += 1;
        // A tree of one or two leaves has no inner node to refit.
        if self.age < REBUILD_PERIOD
            && bounds.len() > 2
            && self.bvh.leaf_count() as usize == bounds.len()
        {
            leaves.for_each(|(leaf, aabb)| {
                self.bvh.insert_or_update_partially(aabb, leaf as u32, 0.0);
            });
            self.bvh.refit(&mut self.workspace);
        } else {
            (self.bvh, self.age) = (Bvh::from_iter(BvhBuildStrategy::Binned, leaves), 0);
        }
    }
}

/// Every owner that a tick has come across.
pub(crate) struct CollisionWorld<'a> {
    pub bodies: Vec<BodyProxy<'a>>,
    indices: EntityHashMap<u32>,
    /// The pieces of those that move, in the order of the tree's leaves.
    leaves: Vec<PieceId>,
    tree: &'a mut MovingTree,
}

impl<'a> CollisionWorld<'a> {
    pub fn new(tree: &'a mut MovingTree) -> Self {
        let count = tree.bvh.leaf_count() as usize;
        let (bodies, leaves) = (Vec::with_capacity(count + 1), Vec::with_capacity(count));
        Self { bodies, indices: EntityHashMap::with_capacity(count + 1), leaves, tree }
    }

    /// It replaces any actor for the same entity.
    pub fn add(&mut self, body: BodyProxy<'a>) -> u32 {
        let index = *self.indices.entry(body.entity).or_insert(self.bodies.len() as u32);
        match self.bodies.get_mut(index as usize) {
            Some(old) => *old = body,
            None => self.bodies.push(body),
        }
        index
    }

    pub fn index_of(&self, entity: Entity) -> Option<u32> {
        self.indices.get(&entity).copied()
    }

    pub fn side(&self, (body, piece): PieceId) -> ColliderRef<'_> {
        let body = &self.bodies[body as usize];
        ColliderRef { body, piece: &body.pieces.list[piece as usize] }
    }

    /// The pairs with a piece that moves or is among `arrivals`, in the order of their keys. That order
    /// is what makes a tick independent of the tables and the trees.
    pub fn pairs(
        &mut self,
        lot: &StaticTree,
        parked: &impl Fn(Entity) -> Option<BodyProxy<'a>>,
        arrivals: &[Entity],
        dt: f64,
    ) -> Vec<[PieceId; 2]> {
        let (mut pairs, mut bounds, mut endless) = (Vec::new(), Vec::new(), Vec::new());
        self.leaves.clear();
        for (index, body) in self.bodies.iter().enumerate().filter(|(_, body)| body.batch.is_some())
        {
            for (number, piece) in body.pieces.list.iter().enumerate() {
                if piece.geometry.is_half_space() {
                    endless.push((index as u32, number as u32));
                } else {
                    self.leaves.push((index as u32, number as u32));
                    bounds.push(body.swept_bounds(piece, dt));
                }
            }
        }
        self.tree.update(&bounds);
        let MovingTree { bvh, workspace, .. } = self.tree;
        bvh.traverse_bvtt_single_tree::<false>(workspace, &mut |a, b| {
            pairs.push([self.leaves[a as usize], self.leaves[b as usize]]);
        });
        pairs.extend(
            endless.iter().flat_map(|&plane| self.leaves.iter().map(move |&leaf| [plane, leaf])),
        );

        let mut probes: Vec<_> = self.leaves.iter().copied().zip(bounds).collect();
        probes.extend(endless.iter().map(|&plane| (plane, EVERYWHERE)));
        for body in arrivals.iter().filter_map(|&entity| parked(entity)) {
            let index = self.add(body);
            probes.extend(body.pieces.list.iter().enumerate().map(|(number, piece)| {
                (
                    (index, number as u32),
                    if piece.geometry.is_half_space() {
                        EVERYWHERE
                    } else {
                        body.swept_bounds(piece, dt)
                    },
                )
            }));
        }
        for (probe, bounds) in probes {
            let moves = self.bodies[probe.0 as usize].batch.is_some();
            let near = self.parked_near(bounds, lot, parked);
            pairs.extend(
                near.into_iter()
                    .filter(|&other| moves || self.side(other).body.is_sleeping)
                    .map(|other| [probe, other]),
            );
        }

        let key = |[a, b]: [PieceId; 2]| {
            let sides @ [one, other] = [self.side(a), self.side(b)];
            let [first, second] = sides.map(|side| (side.piece.entity.to_bits(), side.piece.index));
            let (pair, low, high) =
                if first.0 < second.0 { ([a, b], first, second) } else { ([b, a], second, first) };
            one.meets(other).then_some((
                u128::from(low.0) << 64 | u128::from(high.0),
                [low.1, high.1],
                pair,
            ))
        };
        let mut keyed: Vec<_> = pairs.into_iter().filter_map(key).collect();
        keyed.sort_unstable_by_key(|&(parts, pieces, _)| (parts, pieces));
        keyed.into_iter().map(|(.., pair)| pair).collect()
    }

    /// The pieces, moving or not, that may be within `bounds`.
    pub fn near(
        &mut self,
        bounds: Bounds,
        lot: &StaticTree,
        parked: &impl Fn(Entity) -> Option<BodyProxy<'a>>,
    ) -> Vec<PieceId> {
        let mut found = self.parked_near(bounds, lot, parked);
        found.extend(
            self.tree.bvh.intersect_aabb(&to_aabb(bounds)).map(|leaf| self.leaves[leaf as usize]),
        );
        found
    }

    fn parked_near(
        &mut self,
        bounds: Bounds,
        lot: &StaticTree,
        parked: &impl Fn(Entity) -> Option<BodyProxy<'a>>,
    ) -> Vec<PieceId> {
        let mut found = Vec::new();
        lot.near(bounds, |owner, piece| {
            let index = self.index_of(owner).or_else(|| Some(self.add(parked(owner)?)));
            // One that has just woken is still in the lot.
            found.extend(
                index
                    .filter(|&index| self.bodies[index as usize].batch.is_none())
                    .map(|index| (index, piece)),
            );
        });
        found
    }
}

/// Twice as far as any owner is [in range](super::scene::is_in_range).
const EVERYWHERE: Bounds = Bounds { min: DVec3::splat(-2e11), max: DVec3::splat(2e11) };

/// Rounded outward, and cut to a range in which volumes are finite: parry's builder panics on the
/// centre of an endless box.
pub(crate) fn to_aabb(bounds: Bounds) -> Aabb {
    let cut = |corner: DVec3| corner.clamp(EVERYWHERE.min, EVERYWHERE.max).as_vec3();
    Aabb::new(cut(bounds.min).map(f32::next_down), cut(bounds.max).map(f32::next_up))
}
