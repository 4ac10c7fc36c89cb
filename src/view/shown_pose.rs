//! What is kept of a body that is interpolated.

use bevy::prelude::*;

use crate::math::{
    geometry::pose::Pose,
    rotation::{freedom::RotationFreedom, precise_step::SpinState},
};

#[derive(Component, Default)]
pub(super) struct ShownPose {
    /// What was last written to `Transform`, to tell a game's writes from it.
    pub pose: Option<Transform>,
    /// Its parent when the tick began. Poses in the spaces of two parents cannot be blended.
    pub parent: Option<Entity>,
    /// The cell that its poses are in.
    #[cfg(feature = "big_space")]
    pub cell: Option<big_space::prelude::CellCoord>,
    pub fast_spin: Option<Box<FastSpin>>,
}

/// How a fast body was turning at the end of the tick.
pub(super) struct FastSpin {
    pub freedom: RotationFreedom,
    /// Its momentum is L·dt.
    pub end: SpinState,
    pub parent: Pose,
}
