//! Time warp: a *leap* takes the whole world through many ticks at once, for as long as nothing in it needs them.
//!
//! It comes at the end of a tick, which has acted on every edit and found every contact. Each body is then in a *party*: one that flies
//! alone, or a carrier with all that rides on it. The leap ends before any two parties could meet, or a rider could slip.

#[cfg(any(feature = "contacts", feature = "fluids"))]
mod course;
#[cfg(feature = "fluids")]
mod fluids;
pub(crate) mod leap;
#[cfg(feature = "contacts")]
mod obstacles;
mod party;
#[cfg(feature = "contacts")]
pub(crate) mod rides;
