//! How a whole body moves under forces, on a hinge, when steered and when hit.

pub(crate) mod attraction;
pub(crate) mod hinge_drive;
pub(crate) mod impact;
pub(crate) mod kepler;
pub(crate) mod rigid;
pub(crate) mod steering;
pub(crate) mod translation;
#[cfg(any(feature = "contacts", feature = "joints"))]
pub(crate) mod velocity;
