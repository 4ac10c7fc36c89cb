//! Leaving out the welds that only repeat others.
//!
//! Bodies that welds hold together are one rigid body, and a tree of those welds is enough to keep them so. That is solved exactly and in
//! linear time, where all of a wall's would fill the factors in. Its load is then [shared](super::sharing) among all of them, and may
//! [break](super::fracture) some. A large structure with no other joint needs the tree only to close gaps, and moves as [lumps](super::lumps).

use bevy::math::DVec3;

use super::{
    block::{Block, Duty},
    gauge::{Gauge, GaugeKind},
    link::Link,
    mechanism::Mechanism,
};
use crate::math::disjoint_sets::DisjointSets;

/// Anchors that part by less than this many radians or sizes in a tick do so only by rounding.
const MAX_ANCHOR_DRIFT: f64 = 1e-5;

impl Mechanism {
    /// Tells the welds from the other joints, and picks a tree of them.
    ///
    /// The anchors of a structure must move as one. So a weld to any that moves otherwise counts as another joint, and pulls on it.
    pub(super) fn assign_duties(&mut self) {
        let anchors_of = |gauge: &Gauge| {
            gauge.links.map(|link| &self.links[link]).into_iter().filter(|it| !it.can_be_pushed())
        };
        let is_weld = |joint: &[Block]| {
            let is_of_weld = |(block, kind): (&Block, GaugeKind)| {
                self.gauges[block.gauge].kind == kind && block.is_rigid().all()
            };
            joint.len() == 2
                && joint.iter().zip([GaugeKind::Point, GaugeKind::Weld]).all(is_of_weld)
        };
        let joints = self.blocks.chunk_by(|one, other| one.joint == other.joint);
        let anchors =
            joints.filter(|it| is_weld(it)).flat_map(|it| anchors_of(&self.gauges[it[0].gauge]));
        let base = anchors.min_by_key(|anchor| !anchor.is_still());
        let moves_with_base = |anchor: &Link| {
            base.is_none_or(|base| {
                let at_anchor = base.velocity.at(anchor.rigid.position - base.rigid.position);
                let drift = anchor.velocity.linear.distance(at_anchor) / self.size
                    + anchor.velocity.angular.distance(base.velocity.angular);
                drift * self.tick <= MAX_ANCHOR_DRIFT
            })
        };
        for joint in self.blocks.chunk_by_mut(|one, other| one.joint == other.joint) {
            if is_weld(joint) && anchors_of(&self.gauges[joint[0].gauge]).all(moves_with_base) {
                joint.iter_mut().for_each(|block| block.duty = Duty::Spare);
            }
        }
        self.grow_tree();
    }

    /// Adds each spare weld to the tree that holds what no earlier weld does.
    fn grow_tree(&mut self) {
        let links = &self.links;
        // All anchors are one, and come after the links.
        let node =
            |link: usize| if links[link].can_be_pushed() { link } else { links.len() } as u32;
        let mut sets = None;
        let joints = self.blocks.chunk_by_mut(|one, other| one.joint == other.joint);
        for weld in joints.filter(|joint| joint[0].is_sound_weld()) {
            let [a, b] = self.gauges[weld[0].gauge].links.map(node);
            let sets = sets.get_or_insert_with(|| DisjointSets::new(links.len() + 1));
            if sets.try_join(a, b) && weld[0].duty == Duty::Spare {
                for block in weld {
                    (block.duty, block.limits) = (Duty::Tree, [DVec3::ZERO; 2]);
                    block.hold_gaps();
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
        self.shares_load = self.blocks.iter().any(|block| block.duty == Duty::Spare);
        self.can_fracture = false;
        for block in self.blocks.iter_mut().filter(|it| self.shares_load && it.is_sound_weld()) {
            block.borne = Some(DVec3::ZERO);
            self.can_fracture |= block.max_impulse.is_finite();
            if block.duty == Duty::Spare {
                block.release();
            }
        }
        if self.shares_load {
            self.sharing.update(&self.blocks, &self.gauges, &self.links);
        }
    }

    /// Goes on with the welds that are left, after some that share their load have broken.
    pub(super) fn replace_broken_welds(&mut self) {
        if self.is_solid() {
            self.find_lumps();
        } else {
            self.grow_tree();
        }
        self.plan_welds();
        self.soften_loops();
    }

    /// Plans for the duties that the welds have now.
    pub(super) fn plan_welds(&mut self) {
        if !self.is_solid() {
            self.plan_system();
        }
        self.sharing.update(&self.blocks, &self.gauges, &self.links);
    }
}
