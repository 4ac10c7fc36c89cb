//! The contact points of two convex shapes.

pub(crate) mod boxes;
pub(crate) mod dispatch;
pub(crate) mod face;
pub(crate) mod gjk;
pub(crate) mod level_faces;
pub(crate) mod persistent_points;
pub(crate) mod planar;
pub(crate) mod points;
mod polygons;
pub(crate) mod scratch;
pub(crate) mod solid;
