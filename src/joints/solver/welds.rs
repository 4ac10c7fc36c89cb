//! Leaving out the welds that only repeat others.
//!
//! Bodies that welds hold together are one rigid body, and a tree of those welds is enough to keep them so. That is solved exactly and in
//! linear time, where all of a wall's would fill the factors in. A weld that can break may need the help of the rest, though. So those
//! wait in *reserve* unless the tree is overloaded.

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

/// The reserve is let go again once the tree would bear its load with no more than this share of its strength.
const SHARE_WITHOUT_HELP: f64 = 0.7;

/// That is looked at once in so many ticks, which gives the sweeps the time to find the load.
const TICKS_ON_RESERVE: u8 = 24;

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

    /// Lets go of the welds that are not needed. The reserve is needed for so many `ticks` yet.
    pub fn rest_welds(&mut self, ticks: u8) {
        self.choose_system(ticks);
        for block in &mut self.blocks {
            block.has_reserve = block.duty == Duty::Tree && self.is_on_tree;
            if block.duty == Duty::Never || block.duty == Duty::Reserve && self.is_on_tree {
                block.release();
            }
        }
    }

    /// Counts a tick. After its last, the reserve is let go if the tree could well bear what all the joints last did.
    pub fn relieve_reserve(&mut self) {
        if self.reserve_ticks != 1 || self.other_system.is_none() {
            self.reserve_ticks = self.reserve_ticks.saturating_sub(1);
            return;
        }
        self.choose_system(0);
        self.linearize();
        self.system.reset();
        for (gauge, reading) in self.gauges.iter().zip(&self.readings) {
            let impulses = self.blocks[gauge.block].history.forces * -self.tick;
            for (link, push) in
                gauge.links.into_iter().zip(gauge.pushes(&reading.jacobian, impulses))
            {
                self.system.changes[link].apply_impulse(push.linear, push.angular);
            }
        }
        for (index, block) in self.blocks.iter().enumerate() {
            self.system.hold(index, block.is_rigid(), DVec3::ZERO);
        }
        self.system.solve();
        let is_light = |(block, rows): (&Block, &Rows)| {
            block.duty != Duty::Tree
                || rows.impulses.length() <= SHARE_WITHOUT_HELP * block.max_impulse
        };
        let can_do_without = self.blocks.iter().zip(&self.system.rows).all(is_light);
        for (block, rows) in self.blocks.iter_mut().zip(&self.system.rows) {
            if can_do_without && block.duty == Duty::Tree {
                block.history.forces = rows.impulses / self.tick;
            }
        }
        self.rest_welds(if can_do_without { 0 } else { TICKS_ON_RESERVE });
    }

    pub(super) fn choose_system(&mut self, reserve_ticks: u8) {
        let is_on_tree = reserve_ticks == 0;
        self.reserve_ticks = reserve_ticks;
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
        self.choose_system(TICKS_ON_RESERVE);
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
