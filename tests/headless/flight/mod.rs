//! Orbits, and the path ahead.

mod orbits;
pub mod prediction;
