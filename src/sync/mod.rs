//! What passes between a game and the simulation: positions in `f64`, snapshots, and scenes of earlier formats.

#[cfg(feature = "contacts")]
pub(crate) mod migration;
pub(crate) mod snapshot;
pub(crate) mod world_position;

pub use snapshot::Snapshot;
pub use world_position::WorldPosition;
