//! The solver of one *mechanism*: dynamic bodies that joints connect. It knows nothing of the ECS, or of contacts.
//!
//! The bodies are [`link`]s, and keep their own poses and momenta. A joint is one or two [`block`]s of three rows, each
//! with a [`gauge`] that measures it. The [`system`] finds the impulses of all rows at once, so no ratio of masses
//! matters. Start at [`flight`], which is a tick, and [`drift`], which is the heart of a substep.

pub(crate) mod block;
pub(crate) mod drift;
pub(crate) mod drive;
pub(crate) mod flight;
#[cfg(feature = "contacts")]
pub(crate) mod foretelling;
pub(crate) mod fracture;
pub(crate) mod gaps;
pub(crate) mod gauge;
mod hits;
pub(crate) mod jacobian;
pub(crate) mod law;
pub(crate) mod link;
pub(crate) mod loops;
mod lumps;
pub(crate) mod mechanism;
pub(crate) mod newton;
mod rates;
mod sharing;
mod solid;
pub(crate) mod system;
pub(crate) mod welds;
