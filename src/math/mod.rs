//! The physics as plain functions and values, usable without an `App`.

#[cfg(feature = "joints")]
pub(crate) mod block_matrix;
#[cfg(feature = "contacts")]
pub(crate) mod complementarity;
#[cfg(any(feature = "mesh", feature = "contacts", feature = "joints"))]
pub(crate) mod disjoint_sets;
#[cfg(feature = "joints")]
pub(crate) mod envelope;
pub(crate) mod fingerprint;
pub(crate) mod geometry;
pub(crate) mod mass;
pub(crate) mod motion;
pub(crate) mod parallel;
pub(crate) mod rotation;
pub(crate) mod simd;
pub(crate) mod sort;

pub use mass::properties::MassProperties;
pub use motion::impact::{Impact, ImpactBody, contact_impulse};
