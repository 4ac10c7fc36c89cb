//! The systems that advance bodies.

pub(crate) mod animated;
pub(crate) mod attracted;
pub(crate) mod batch_outputs;
pub(crate) mod bits;
pub(crate) mod clock;
pub(crate) mod column;
pub(crate) mod fast_spin;
pub(crate) mod free;
pub(crate) mod general;
pub(crate) mod immobile;
#[cfg(feature = "fluids")]
pub(crate) mod in_fluid;
pub(crate) mod lanes;
pub(crate) mod locked;
pub(crate) mod parents;
pub(crate) mod plugin;
pub(crate) mod repair;
#[cfg(feature = "contacts")]
pub(crate) mod resume;
pub(crate) mod rotation;
pub(crate) mod routing;
pub(crate) mod single;
#[cfg(any(feature = "contacts", feature = "joints"))]
pub(crate) mod solved;
pub(crate) mod table;
pub(crate) mod transpose;
pub(crate) mod write_back;

pub use animated::VelocityFromTransform;
pub use rotation::{RotationInputs, RotationState, step_rotation};
