//! What passes between a game and the simulation: edits, positions in `f64`, snapshots, and scenes of earlier formats.

#[cfg(feature = "big_space")]
pub(crate) mod cells;
#[cfg(feature = "contacts")]
pub(crate) mod edits;
#[cfg(feature = "contacts")]
pub(crate) mod migration;
#[cfg(feature = "contacts")]
pub(crate) mod plugin;
pub(crate) mod snapshot;
pub(crate) mod world_position;

pub use snapshot::Snapshot;
pub use world_position::WorldPosition;
