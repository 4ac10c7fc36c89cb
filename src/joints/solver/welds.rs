//! Leaving out the welds that only repeat others.
//!
//! Bodies that welds hold together are one rigid body, and a tree of those welds is enough to keep them so. That is solved exactly and in
//! linear time, where all of a wall's would fill the factors in. Its load is then [shared](super::sharing) among all of them.
//!
//! If that is too much for one, the others are called up from *reserve* for the rest of the tick, in which each may give way. A wall is then
//! solved by sweeps, and bends. So that it cannot go on bending, such a tick always breaks a weld, and ends with the rest put straight.

use bevy::math::DVec3;

use super::{
    block::{Block, Duty},
    gauge::GaugeKind,
    mechanism::Mechanism,
};
use crate::math::disjoint_sets::DisjointSets;

/// The most of its strength that a weld counts as having borne, when the reserve is called up.
const SHARE_BEFORE_HELP: f64 = 0.5;

/// If none gives way, the overloaded welds break that had at least this share of the worst overload.
const SHARE_OF_WORST: f64 = 0.8;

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

    /// Each link that a weld holds, some of them more than once.
    #[cfg(feature = "contacts")]
    pub fn welded_links(&self) -> impl Iterator<Item = usize> {
        let welds = self.blocks.iter().filter(|block| block.duty != Duty::Always);
        welds.flat_map(|block| self.gauges[block.gauge].links)
    }

    /// Lets go of the welds that are not needed. Call it once the blocks have their last forces.
    pub fn rest_welds(&mut self) {
        self.last_forces.clear();
        if self.blocks.iter().any(|block| matches!(block.duty, Duty::Reserve | Duty::Never)) {
            self.sharing.update(&self.blocks, &self.gauges, &self.links);
            self.last_forces.extend(self.blocks.iter().map(|block| block.history.forces));
            self.keep_to_tree();
        }
    }

    fn keep_to_tree(&mut self) {
        self.choose_system(true);
        for block in &mut self.blocks {
            block.has_reserve = block.duty == Duty::Tree && self.is_on_tree;
            if block.duty == Duty::Never || block.duty == Duty::Reserve && self.is_on_tree {
                block.release();
            }
        }
    }

    pub(super) fn choose_system(&mut self, is_on_tree: bool) {
        if let Some(other) = self.other_system.as_mut().filter(|_| self.is_on_tree != is_on_tree) {
            core::mem::swap(&mut self.system, other);
            (self.is_on_tree, self.is_linearized, self.duration) = (is_on_tree, false, None);
        }
    }

    /// The `load` of each block, once the welds have shared theirs.
    fn shared(&self, load: impl Fn(usize) -> DVec3) -> Vec<DVec3> {
        let mut loads = Vec::from_iter((0..self.blocks.len()).map(load));
        if loads.iter().any(|&load| load != DVec3::ZERO) {
            self.sharing.share(&mut loads, |block| {
                let gauge = &self.gauges[self.blocks[block].gauge];
                self.links[gauge.links[0]].pose().rotation * gauge.frames[0]
            });
        }
        loads
    }

    /// Calls up the reserve if a weld is overloaded, with or without the impulses that the system has just found. Returns whether it has.
    pub(super) fn call_up_if_overloaded(&mut self, adds_solution: bool) -> bool {
        if !self.is_on_tree {
            return false;
        }
        let total = |index: usize| self.blocks[index].total_impulse;
        let loads = self.shared(|index| match adds_solution {
            true => total(index) + self.system.rows[index].impulses,
            false => total(index),
        });
        let overload = |(block, load): (&Block, &DVec3)| match block.duty {
            Duty::Always => 0.0,
            _ => load.length() / block.max_impulse,
        };
        let overloads = Vec::from_iter(self.blocks.iter().zip(&loads).map(overload));
        let worst = overloads.iter().copied().fold(0.0, f64::max);
        if worst <= 1.0 {
            return false;
        }
        let totals = if adds_solution { self.shared(total) } else { loads };
        // Sweeps that started from the tree's forces would never share them out.
        let forces = self.shared(|index| self.last_forces[index]);
        self.choose_system(false);
        self.end_kick();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            if block.duty == Duty::Reserve {
                block.limits = [DVec3::ZERO; 2];
                block.hold_gaps();
            }
            if matches!(block.duty, Duty::Tree | Duty::Reserve) {
                let most = block.max_impulse;
                block.has_reserve = false;
                block.is_failing =
                    overloads[index] > 1.0 && overloads[index] >= SHARE_OF_WORST * worst;
                block.total_impulse = totals[index].clamp_length_max(SHARE_BEFORE_HELP * most);
                block.history.forces = forces[index].clamp_length_max(most / self.tick);
            }
        }
        self.soften_welds();
        true
    }

    /// Ends a tick: gives each weld its share of the load, or makes sure that an overload has broken one.
    pub fn settle_welds(&mut self) {
        if self.last_forces.is_empty() {
            return;
        }
        if self.is_on_tree || self.blocks.iter().all(|block| block.duty != Duty::Reserve) {
            let loads = self.shared(|index| self.blocks[index].total_impulse);
            self.blocks.iter_mut().zip(loads).for_each(|(block, load)| block.total_impulse = load);
            return;
        }
        if self.broken.is_empty() {
            for block in self.blocks.iter_mut().filter(|block| block.is_failing) {
                block.total_impulse = block.total_impulse.normalize_or(DVec3::Y) * block.max_kick();
                self.broken.extend(block.joint.filter(|joint| !self.broken.contains(joint)));
            }
        }
        if !self.system.is_direct() {
            self.straighten();
        }
    }

    /// Takes out the bend that sweeps have left, by a tree of the welds that still hold.
    fn straighten(&mut self) {
        let mut rest = Self::default();
        rest.clear(self.tick);
        (rest.links, rest.size) = (core::mem::take(&mut self.links), self.size);
        (rest.blocks, rest.gauges, rest.readings) =
            (self.blocks.clone(), self.gauges.clone(), self.readings.clone());
        for block in &mut rest.blocks {
            block.duty = Duty::Always;
            if block.joint.is_some_and(|joint| self.broken.contains(&joint)) {
                block.release();
            }
        }
        rest.plan();
        rest.keep_to_tree();
        rest.close_gaps_in_motion(0.0);
        self.links = rest.links;
        self.read_gauges();
    }
}
