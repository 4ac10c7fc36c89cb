//! The systems that advance bodies.

pub(crate) mod bits;
pub(crate) mod coasting;
pub(crate) mod columns;
pub(crate) mod free;
pub(crate) mod general;
pub(crate) mod lanes;
pub(crate) mod plain;
pub(crate) mod report;
pub(crate) mod rotation;
pub(crate) mod rows;
pub(crate) mod schedule;
pub(crate) mod store;
pub(crate) mod transpose;
pub(crate) mod upkeep;

pub use rotation::{RotationInputs, RotationState, step_rotation};
