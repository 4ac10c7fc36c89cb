//! The mass properties of shapes and meshes.

pub(crate) mod figure;
#[cfg(feature = "mesh")]
pub(crate) mod mesh;
pub(crate) mod moments;
pub(crate) mod outline;
pub(crate) mod properties;
