//! Poses, bounding boxes, polyhedra and 3 × 3 tensors.

#[cfg(any(feature = "mesh", feature = "contacts"))]
pub(crate) mod bounds;
#[cfg(any(feature = "contacts", feature = "fluids"))]
pub(crate) mod enclosure;
pub(crate) mod parent_frame;
pub(crate) mod polytope;
pub(crate) mod pose;
pub(crate) mod principal;
pub(crate) mod tensor;
#[cfg(any(feature = "mesh", feature = "contacts", feature = "fluids"))]
pub(crate) mod triangles;
