//! Leaving out the welds that only repeat others.
//!
//! Bodies that welds hold together are one rigid body, and a tree of those welds is enough to keep them so. That is solved exactly and in
//! linear time, where all of a wall's would fill the factors in. A weld that can break may need the help of the rest, though. So those
//! wait in *reserve* until the tree is first overloaded.

use bevy::math::DVec3;

use super::{
    block::{Block, Duty},
    gauge::GaugeKind,
    mechanism::Mechanism,
    system::equations::Rows,
};
use crate::math::disjoint_sets::DisjointSets;

/// The share of its strength that an overloaded weld of the tree counts as having borne, once the reserve helps it.
const SHARE_BEFORE_HELP: f64 = 0.5;

impl Mechanism {
    pub(super) fn assign_duties(&mut self) {
        let (links, gauges) = (&self.links, &self.gauges);
        // All anchors are one, and come after the links.
        let node =
            |link: usize| if links[link].can_be_pushed() { link } else { links.len() } as u32;
        let mut sets = None;
        for (can_break, idle) in [(false, Duty::Never), (true, Duty::Reserve)] {
            for joint in self.blocks.chunk_by_mut(|one, other| one.joint == other.joint) {
                let is_of_weld = |(block, kind): (&Block, GaugeKind)| {
                    gauges[block.gauge].kind == kind && block.is_rigid().all()
                };
                if joint.len() == 2
                    && joint.iter().zip([GaugeKind::Point, GaugeKind::Weld]).all(is_of_weld)
                    && joint.iter().any(|block| block.max_impulse.is_finite()) == can_break
                {
                    let [a, b] = gauges[joint[0].gauge].links.map(node);
                    let sets = sets.get_or_insert_with(|| DisjointSets::new(links.len() + 1));
                    let duty = if sets.try_join(a, b) { Duty::Tree } else { idle };
                    joint.iter_mut().for_each(|block| block.duty = duty);
                }
            }
        }
    }

    /// Lets go of the welds that are not needed. The reserve is not, until it `needs_reserve`.
    pub fn rest_welds(&mut self, needs_reserve: bool) {
        self.choose_system(needs_reserve);
        for block in &mut self.blocks {
            block.has_reserve = block.duty == Duty::Tree && self.is_on_tree;
            if block.duty == Duty::Never || block.duty == Duty::Reserve && self.is_on_tree {
                block.release();
            }
        }
    }

    pub(super) fn choose_system(&mut self, needs_reserve: bool) {
        let is_on_tree = !needs_reserve;
        self.needs_reserve = needs_reserve;
        if let Some(other) = self.other_system.as_mut().filter(|_| self.is_on_tree != is_on_tree) {
            core::mem::swap(&mut self.system, other);
            (self.is_on_tree, self.is_linearized, self.duration) = (is_on_tree, false, None);
        }
    }

    /// Whether the impulses that the system has just found would be too much for the tree.
    pub(super) fn would_overload_tree(&self) -> bool {
        let overloads = |(block, rows): (&Block, &Rows)| {
            let total_impulse = block.total_impulse + rows.impulses - block.impulse;
            block.has_reserve && total_impulse.length() > block.max_impulse
        };
        self.is_on_tree && self.blocks.iter().zip(&self.system.rows).any(overloads)
    }

    pub(super) fn call_up_reserve(&mut self) {
        self.choose_system(true);
        self.end_kick();
        for block in &mut self.blocks {
            // Sweeps that started from the tree's forces would never share them out.
            block.history.forces = DVec3::ZERO;
            if core::mem::take(&mut block.has_reserve) {
                let most = SHARE_BEFORE_HELP * block.max_impulse;
                block.total_impulse = block.total_impulse.clamp_length_max(most);
            } else if block.duty == Duty::Reserve {
                block.limits = [DVec3::ZERO; 2];
                block.hold_gaps();
            }
        }
    }
}
