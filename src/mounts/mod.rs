//! What holds a body: a pivot, a hinge or locks.

pub(crate) mod anchor;
pub(crate) mod hinge;
pub(crate) mod locks;
pub(crate) mod motion;
pub(crate) mod pivot;
pub(crate) mod placement;

pub use anchor::MountAnchor;
pub use hinge::{Hinge, HingeAngle, HingeRate, Motor, Spring};
pub use locks::{LockedAxes, Planar};
pub use pivot::Pivot;
