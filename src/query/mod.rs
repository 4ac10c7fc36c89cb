//! Asking what is where: rays, shape casts, overlaps and nearest points.
//!
//! [`param`] checks a game's arguments and makes a [`search`] of them. That goes through the broad phase's trees, in which
//! [`sync`] shows each body, and tests each piece by the routines of [`geometry`](crate::geometry).

mod explosion;
pub(crate) mod filter;
pub(crate) mod found;
pub(crate) mod hit;
pub(crate) mod param;
#[cfg(feature = "picking")]
pub(crate) mod picking;
pub(crate) mod probe;
pub(crate) mod reach;
pub(crate) mod rim;
mod ring_search;
pub(crate) mod search;
pub(crate) mod sync;
pub(crate) mod trace;

pub use explosion::Explosion;
pub use filter::SpatialFilter;
pub use hit::Hit;
pub use param::SpatialQuery;
#[cfg(feature = "picking")]
pub use picking::TumblePickingPlugin;
pub use sync::refresh_spatial_query;
