//! The parts of one body with their masses, added up so that changing one is cheap.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::tree::PartNode;
use crate::math::MassProperties;

/// So many parts are added up at a time, and then those sums are. A part is never subtracted, which would make the bits of
/// the total depend on history.
const BLOCK: usize = 64;

/// A cache, which a body with many parts keeps.
#[derive(Component, Default)]
pub(crate) struct Tally {
    pub nodes: Vec<PartNode>,
    /// For each node.
    pub parts: Vec<Option<MassProperties>>,
    /// Whether any is `Draining`.
    pub has_tanks: bool,
    sums: Vec<MassProperties>,
    indices: EntityHashMap<usize>,
}

fn sum_of(parts: &[Option<MassProperties>]) -> MassProperties {
    parts.iter().flatten().copied().sum()
}

impl Tally {
    /// Call it once `nodes` and `parts` have been filled in.
    pub fn add_up(&mut self, is_tank: impl Fn(Entity) -> bool) {
        self.sums.clear();
        self.sums.extend(self.parts.chunks(BLOCK).map(sum_of));
        self.has_tanks = self.nodes.iter().any(|node| is_tank(node.entity));
    }

    pub fn is_large(&self) -> bool {
        self.nodes.len() > BLOCK
    }

    /// A copy in which parts can be looked up.
    pub fn indexed(&self) -> Self {
        Self {
            nodes: self.nodes.clone(),
            parts: self.parts.clone(),
            has_tanks: self.has_tanks,
            sums: self.sums.clone(),
            indices: self.nodes.iter().map(|node| (node.entity, node.index)).collect(),
        }
    }

    pub fn index_of(&self, part: Entity) -> Option<usize> {
        self.indices.get(&part).copied()
    }

    pub fn set(&mut self, index: usize, part: MassProperties) {
        self.parts[index] = Some(part);
        let first = index - index % BLOCK;
        self.sums[index / BLOCK] = sum_of(&self.parts[first..self.parts.len().min(first + BLOCK)]);
    }

    pub fn sum(&self) -> MassProperties {
        self.sums.iter().copied().reduce(|sum, block| sum + block).unwrap_or(MassProperties::ZERO)
    }
}
