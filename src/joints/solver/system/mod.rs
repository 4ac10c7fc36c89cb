//! The impulses of all of a mechanism's rows at once, at one pose.
//!
//! Impulses λ change the speeds of the rows by A·λ, where A = J·M⁻¹·Jᵀ. Each row has one equation,
//!
//! ```text
//! speed + compliance · impulse = target
//! ```
//!
//! A rigid row has no compliance, and a free one has an infinite one. A row with a [`Law`](super::law::Law) takes the equation of the segment
//! that it is thought to be on, and moves to the next if the solution is off that one: an [`active_set`] method.
//!
//! A net would fill the factors in, so it gets Gauss–Seidel [`sweeps`] instead.

pub(crate) mod active_set;
pub(crate) mod assembly;
pub(crate) mod equations;
pub(crate) mod solve;
pub(crate) mod sweeps;
pub(crate) mod term;
