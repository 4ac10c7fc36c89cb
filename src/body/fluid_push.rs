//! What fluids do to a body in the lanes.

use bevy::prelude::*;

/// In the world, and for this tick. It is out of date for a body that is prepared.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct FluidPush {
    pub force: Vec3,
    pub torque: Vec3,
}
