//! Giving the joints that close loops a little elasticity.
//!
//! A rigid loop may have no answer: a bridge that is built dead straight would need an infinite tension. Or it may have many:
//! either hinge of a door could carry all of it. So one joint of each loop is a very stiff spring. The others stay rigid.

use super::{block::Duty, link::Link, mechanism::Mechanism};
use crate::math::disjoint_sets::DisjointSets;

/// The radians in a tick that the whole mechanism would swing by on that spring. At 64 Hz, its weight stretches it by 30 nm.
const PHASE_PER_TICK: f64 = 300.0;

impl Mechanism {
    /// That of the linear rows of such a spring. Sweeps have no use for one.
    fn flexibility(&self) -> Option<f64> {
        let mass: f64 = self.links.iter().map(Link::mass).sum();
        (self.system.is_direct() && mass != 0.0)
            .then(|| self.tick * self.tick / (PHASE_PER_TICK * PHASE_PER_TICK * mass))
    }

    pub fn soften_loops(&mut self) {
        let Some(flexibility) = self.flexibility() else { return };
        // All anchors are one, and come after the links. A mounted link hangs from them, so it counts as one too.
        let node = |link: usize| if self.links[link].mass() > 0.0 { link } else { self.links.len() } as u32;
        let mut sets = DisjointSets::new(self.links.len() + 1);
        for joint in self.blocks.chunk_by_mut(|one, other| one.joint == other.joint) {
            let [a, b] = self.gauges[joint[0].gauge].links.map(node);
            let is_between_links = joint[0].joint.is_some()
                && !joint[0].is_coupling
                && (joint[0].duty == Duty::Always || joint[0].is_rigid().all());
            if is_between_links && !sets.try_join(a, b) {
                let size = joint[0].scale;
                for block in joint {
                    block.flexibility = flexibility * block.scale * block.scale / (size * size);
                }
            }
        }
    }
}
