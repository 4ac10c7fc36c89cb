//! Asking what is where: rays, shape casts, overlaps and nearest points.
//!
//! [`param`] checks a game's arguments and makes a [`search`] of them. That goes through the broad phase's trees, in which
//! [`sync`] shows each body, and tests each piece by the closed forms of [`rays`] or else by [`gjk`].

pub(crate) mod filter;
pub(crate) mod gjk;
pub(crate) mod hit;
pub(crate) mod param;
#[cfg(feature = "picking")]
pub(crate) mod picking;
pub(crate) mod probe;
pub(crate) mod rays;
pub(crate) mod reach;
pub(crate) mod rim;
pub(crate) mod search;
pub(crate) mod simplex;
pub(crate) mod support;
pub(crate) mod sync;
pub(crate) mod trace;
pub(crate) mod way_out;

pub use filter::SpatialFilter;
pub use hit::Hit;
pub use param::SpatialQuery;
#[cfg(feature = "picking")]
pub use picking::TumblePickingPlugin;
pub use sync::refresh_spatial_query;
