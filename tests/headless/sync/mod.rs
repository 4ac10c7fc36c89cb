//! Snapshots, saved scenes, and positions in `f64`.

#[cfg(not(feature = "bevy_0_20"))]
mod cells;
mod far_out;
pub mod formats;
mod large_worlds;
mod loading;
mod netcode;
mod origin;
pub mod rollback;
pub mod scenes;
