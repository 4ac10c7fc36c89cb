//! The pieces that do not move: those of scenery, and of static, sleeping and frozen bodies.

use bevy::{
    ecs::{archetype::ArchetypeId, lifecycle::HookContext, world::DeferredWorld},
    math::{DQuat, DVec3},
    prelude::*,
};
use parry3d::partitioning::Bvh;

use super::{broad_phase::to_aabb, build::Colliders};
use crate::math::geometry::bounds::Bounds;

/// An owner's entry in the [`StaticTree`]. It is empty while the owner moves.
#[derive(Component, Default)]
#[component(on_discard = vacate)]
pub(crate) struct Parked {
    pub(crate) pose: Option<(DVec3, DQuat)>,
    /// Of all that could disturb a body that sleeps on it, or the sleeper itself.
    pub(crate) fingerprint: u64,
    /// Its archetype when that was taken, since a removal leaves no change tick.
    pub(crate) archetype: Option<ArchetypeId>,
    pub(crate) was_pushed: bool,
    /// A hash of its pose and its pieces.
    pub(crate) place: Option<u64>,
    slots: Vec<u32>,
}

fn vacate(mut world: DeferredWorld, context: HookContext) {
    let slots = world
        .get_mut::<Parked>(context.entity)
        .map(|mut parked| core::mem::take(&mut parked.slots));
    if let Some(mut lot) = world.get_resource_mut::<StaticTree>() {
        lot.vacate(&mut slots.unwrap_or_default());
    }
}

/// A tree that is kept from tick to tick. What it finds does not depend on its history, so it is no
/// part of a snapshot.
#[derive(Resource, Default)]
pub(crate) struct StaticTree {
    tree: Bvh,
    /// For each slot, an owner and the index of its piece.
    slots: Vec<(Entity, u32)>,
    free: Vec<u32>,
    /// The slots of half-spaces, which no tree can hold.
    endless: Vec<u32>,
    /// The leaves removed since the tree was built. Each leaves a dead node in it.
    removals: usize,
}

impl StaticTree {
    pub(crate) fn park(
        &mut self,
        owner: Entity,
        pieces: &Colliders,
        parked: &mut Parked,
        pose: Option<(DVec3, DQuat)>,
    ) {
        self.vacate(&mut parked.slots);
        parked.pose = pose;
        let Some((origin, rotation)) = pose else { return };
        for (index, piece) in pieces.list.iter().enumerate() {
            let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
            self.slots.resize(self.slots.len().max(slot as usize + 1), (owner, 0));
            self.slots[slot as usize] = (owner, index as u32);
            parked.slots.push(slot);
            if piece.geometry.is_half_space() {
                self.endless.push(slot);
            } else {
                self.tree.insert(to_aabb(piece.world_bounds(origin, rotation)), slot);
            }
        }
    }

    /// The owner and the index of each piece that may be within `bounds`.
    pub(crate) fn near(&self, bounds: Bounds, mut visit: impl FnMut(Entity, u32)) {
        for slot in self.tree.intersect_aabb(&to_aabb(bounds)).chain(self.endless.iter().copied()) {
            let (owner, index) = self.slots[slot as usize];
            visit(owner, index);
        }
    }

    fn vacate(&mut self, slots: &mut Vec<u32>) {
        for slot in slots.drain(..) {
            self.tree.remove(slot);
            self.endless.retain(|&other| other != slot);
            self.free.push(slot);
            self.removals += 1;
        }
        if self.removals > self.slots.len() {
            let old = core::mem::take(&mut self.tree);
            for slot in 0..self.slots.len() as u32 {
                if let Some(leaf) = old.leaf_node(slot) {
                    self.tree.insert(leaf.aabb(), slot);
                }
            }
            self.removals = 0;
        }
    }
}
