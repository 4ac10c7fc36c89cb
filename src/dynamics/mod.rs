//! Bodies that act on each other: islands, continuous collision and sleep.

pub(crate) mod anticipation;
pub(crate) mod ccd;
pub(crate) mod context;
pub(crate) mod detection;
pub(crate) mod free_flight;
pub(crate) mod islands;
#[cfg(feature = "joints")]
pub(crate) mod jumps;
#[cfg(feature = "joints")]
pub(crate) mod mechanisms;
pub(crate) mod near_pairs;
pub(crate) mod origin_shift;
pub(crate) mod pile_ups;
pub(crate) mod recording;
pub(crate) mod signatures;
pub(crate) mod sleeping;
pub(crate) mod solve;
pub(crate) mod tire_slip;
