//! The shapes that collide: convex cores, hulls, rings and triangle meshes.

pub(crate) mod aabb;
pub(crate) mod convex;
pub(crate) mod geometry;
pub(crate) mod hull;
pub(crate) mod mesh;
pub(crate) mod point_set;
pub(crate) mod posed;
pub(crate) mod primitives;
pub(crate) mod tolerances;
pub(crate) mod trapezoids;
pub(crate) mod twins;
pub(crate) mod wires;
