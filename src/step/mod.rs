//! The systems that advance bodies.

pub(crate) mod batch_outputs;
pub(crate) mod bits;
pub(crate) mod columns;
pub(crate) mod fast_spin;
pub(crate) mod free;
pub(crate) mod general;
pub(crate) mod lanes;
pub(crate) mod report;
pub(crate) mod rotation;
pub(crate) mod schedule;
pub(crate) mod single;
pub(crate) mod transpose;
pub(crate) mod upkeep;
pub(crate) mod write_back;

pub use rotation::{RotationInputs, RotationState, step_rotation};
