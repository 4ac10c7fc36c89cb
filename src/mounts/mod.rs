//! What holds a body: a pivot, a hinge or locks.

#[cfg(any(feature = "contacts", feature = "joints"))]
pub(crate) mod ancestors;
pub(crate) mod hinge;
pub(crate) mod locks;
pub(crate) mod pivot;
pub(crate) mod read;
pub(crate) mod write;

pub use hinge::{Hinge, HingeAngle, HingeRate, Motor, Spring};
pub use locks::{LockedAxes, Planar};
pub use pivot::Pivot;
