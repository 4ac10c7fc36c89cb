//! Which mechanisms move as [lumps](super::lumps), in place of their rows.

use super::{
    link::Link,
    lumps::{Lumps, is_planar},
    mechanism::Mechanism,
};
use crate::math::rotation::freedom::RotationFreedom;

/// A structure with fewer links is as quick on its tree, whose rows are then few enough to be solved with an impact.
const FEWEST_LINKS: usize = 11;

/// Whether it is free to move and to turn in every way.
fn is_free(link: &Link) -> bool {
    let turns = matches!(link.rigid.freedom, RotationFreedom::ThreeAxes(inertia)
        if inertia.inverse_moments.min_element() > 0.0);
    turns && link.rigid.inverse_mass.min_element() > 0.0
}

impl Mechanism {
    /// Whether it moves as lumps in this tick. Its gauges and its system then stay as they were when that began.
    pub fn is_solid(&self) -> bool {
        !self.lumps.is_empty()
    }

    /// Makes it solid if it has only welds, its anchors are at rest, and its other links are all free, or all in one plane.
    pub(super) fn solidify(&mut self) {
        let movable = self.links.iter().filter(|link| link.can_be_pushed());
        let layer = movable.clone().next().map(|link| link.rigid.position.z);
        let is_on_layer = |link: &Link| is_planar(link) && Some(link.rigid.position.z) == layer;
        let is_uncarried = |link: &Link| match link.can_be_pushed() {
            true => link.parent_velocity == Default::default(),
            false => link.is_still(),
        };
        if self.shares_load
            && movable.clone().count() >= FEWEST_LINKS
            && self.blocks.iter().all(|block| block.is_sound_weld())
            && self.links.iter().all(is_uncarried)
            && (movable.clone().all(is_free) || movable.clone().all(is_on_layer))
        {
            self.find_lumps();
        }
    }

    /// Call it when the pushes have been shared.
    pub(super) fn find_lumps(&mut self) {
        let welds = self.blocks.iter().step_by(2).filter(|block| block.is_sound_weld());
        self.lumps = Lumps::new(&self.links, welds.map(|block| self.gauges[block.gauge].links));
        (self.is_linearized, self.duration) = (false, None);
    }

    /// Makes the velocities of each lump agree.
    pub(super) fn solve_lumps(&mut self) {
        self.linearize();
        self.lumps.solve_velocities(&mut self.links, &mut self.system.changes);
    }

    /// Makes them agree, and moves the lumps on by `time`.
    pub(super) fn drift_lumps(&mut self, time: f64) {
        self.solve_lumps();
        self.lumps.drift(&mut self.links, time);
        self.is_linearized &= self.lumps.are_held();
    }
}
