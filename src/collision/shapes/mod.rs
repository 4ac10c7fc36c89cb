//! The geometry that collides: convex shapes, rings and triangle meshes.

pub(crate) mod convex;
pub(crate) mod geometry;
pub(crate) mod hull;
pub(crate) mod point_set;
pub(crate) mod posed;
pub(crate) mod primitives;
pub(crate) mod trapezoids;
pub(crate) mod triangle_mesh;
pub(crate) mod wires;
