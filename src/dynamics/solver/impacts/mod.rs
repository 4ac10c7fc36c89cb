//! Impacts: sudden changes of velocity, with no time for anything to move or for any force to act.
//!
//! They are rigid, and apart from the soft contacts, so that a hit never sinks in and never spoils a warm start.

pub(crate) mod group;
pub(crate) mod point;
pub(crate) mod rounds;
