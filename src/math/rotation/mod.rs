//! How a body turns through one step.

pub(crate) mod elliptic;
pub(crate) mod free_rotation;
pub(crate) mod freedom;
pub(crate) mod inertia;
pub(crate) mod moser_veselov;
pub(crate) mod precise_step;
pub(crate) mod quick_step;
pub(crate) mod rounding;
#[cfg(feature = "joints")]
pub(crate) mod symmetric;
pub(crate) mod torque_free_step;
