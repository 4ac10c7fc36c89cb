//! Parts that take their shape from a `Mesh3d`.

pub(crate) mod components;
mod edits;
pub(crate) mod groups;
pub(crate) mod library;
pub(crate) mod morphs;
pub(crate) mod plugin;
pub(crate) mod respawned;
pub(crate) mod triangles;
pub(crate) mod waiting;
pub(crate) mod weigh;

pub use components::{FillHoles, MeshFit, ShapeFromMesh, WaitingForAssets};
