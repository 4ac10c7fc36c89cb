//! The geometry that collides: convex pieces, rings and triangle meshes.

pub(crate) mod convex;
pub(crate) mod geometry;
pub(crate) mod hull;
pub(crate) mod trapezoids;
