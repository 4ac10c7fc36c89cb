//! Seeing bodies.

#[cfg(feature = "gizmos")]
mod gizmos;
mod interpolation;
