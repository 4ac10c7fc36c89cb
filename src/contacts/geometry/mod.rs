//! Convex pieces, and the points at which two of them touch.

pub(crate) mod boxes;
pub(crate) mod convex;
pub(crate) mod flat;
pub(crate) mod hull;
pub(crate) mod pieces;
pub(crate) mod solid;
pub(crate) mod touch;
pub(crate) mod trapezoids;
