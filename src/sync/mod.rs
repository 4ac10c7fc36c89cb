//! What passes between a game and the simulation: positions in `f64`, snapshots, and scenes of earlier formats.

pub(crate) mod snapshot;
pub(crate) mod world_position;

pub use snapshot::Snapshot;
pub use world_position::WorldPosition;
