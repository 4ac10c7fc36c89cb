//! Integrals over triangle meshes.

pub(crate) mod components;
pub(crate) mod fit;
pub(crate) mod flux;
pub(crate) mod holes;
pub(crate) mod surface;
pub(crate) mod winding;
