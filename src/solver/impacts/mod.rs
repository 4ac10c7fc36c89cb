//! Impacts: sudden changes of velocity, with no time for anything to move or for any force to act.
//!
//! They are rigid, and apart from the soft contacts, so that a hit never sinks in and never spoils a warm start. Each is solved
//! exactly among the few bodies that take it. [`queue`] puts them in order, [`gathering`] finds those bodies, and [`group`] solves one.

pub(crate) mod approach;
pub(crate) mod confirmation;
pub(crate) mod gathering;
pub(crate) mod group;
pub(crate) mod point;
pub(crate) mod queue;
pub(crate) mod whole;
