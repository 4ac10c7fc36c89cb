//! Keeping the SIMD step off a body for one tick.
//!
//! The mark is the change tick of the body's `InverseInertiaWorld`. The lanes scan that column anyway, so it
//! costs them nothing, and it clears itself. A marked body is stepped on its own, to the same bits, or only
//! written back if a solver has advanced it.

use bevy::{ecs::change_detection::Tick, prelude::*};

use super::{changes::TickRange, inertia::InverseInertiaWorld};

pub(crate) fn mark_for_scalar_step(mut inverse_tensor: Mut<InverseInertiaWorld>) {
    inverse_tensor.set_changed();
}

/// Given the change tick of a body's `InverseInertiaWorld`, and the range since the last step.
#[inline]
pub(crate) fn is_marked_for_scalar_step(inverse_tensor: Tick, since_step: TickRange) -> bool {
    since_step.contains(inverse_tensor)
}
