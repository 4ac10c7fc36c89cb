//! From a body's parts to its mass, centre and inertia.

mod compounds;
mod draining;
pub mod gltf;
mod mesh_edits;
mod meshes;
mod models;
mod shapes;
