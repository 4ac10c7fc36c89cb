//! One gauge's part of the Jacobian of a block.

use bevy::math::DVec3;

use crate::{
    joints::solver::jacobian::{Form, Jacobian},
    math::motion::velocity::SolverVelocity,
};

pub(super) struct Term {
    pub gauge: usize,
    pub block: usize,
    pub links: [usize; 2],
    /// Its axes have the gauge's weights in them.
    pub jacobian: Jacobian,
}

/// The index of a term, and one of its sides.
pub(super) type End = (usize, usize);

impl Term {
    /// What the `changes` of the links add to its motion, in the world.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn motion(&self, changes: &[SolverVelocity]) -> DVec3 {
        self.jacobian.motion([&changes[self.links[0]], &changes[self.links[1]]])
    }

    /// Gives its second link a world `impulse`, and its first the opposite.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn push(&self, changes: &mut [SolverVelocity], impulse: DVec3) {
        let ([a, b], levers) = (self.links, &self.jacobian.levers);
        if self.jacobian.form == Form::Turn {
            changes[a].apply_impulse(DVec3::ZERO, -impulse);
            changes[b].apply_impulse(DVec3::ZERO, impulse);
        } else {
            changes[a].apply_impulse(-impulse, impulse.cross(levers[0]));
            changes[b].apply_impulse(impulse, levers[1].cross(impulse));
        }
    }
}
