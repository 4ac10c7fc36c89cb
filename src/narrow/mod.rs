//! The narrow phase: where the pairs that are near touch. It applies no impulses and moves nothing.
//!
//! [`phase`] gives each pair its manifolds. [`facet_search`] takes two pieces apart into convex shapes, which [`convex`] collides,
//! and [`mesh`] collides a shape with a mesh as one surface. [`seams`] then makes one surface of pieces that lie side by side.

pub(crate) mod convex;
pub(crate) mod facet_search;
pub(crate) mod mesh;
pub(crate) mod neighbours;
pub(crate) mod one_way;
pub(crate) mod persistent_points;
pub(crate) mod phase;
pub(crate) mod recycling;
pub(crate) mod rings;
pub(crate) mod seams;
pub(crate) mod smoothness;
pub(crate) mod sweep;
