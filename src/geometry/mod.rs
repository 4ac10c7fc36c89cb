//! Distance, depth, casts, rays and clipping: one of each, in `f64`, for contacts and queries alike. It knows nothing of the ECS.
//!
//! Every routine sees a convex shape as a [`support`] function. [`distance`] finds the direction that parts two shapes most
//! widely, and [`contact`] [`clip`]s the two [`face`]s that look along it.

pub(crate) mod boxes;
pub(crate) mod cast;
pub(crate) mod clip;
pub(crate) mod contact;
pub(crate) mod distance;
pub(crate) mod face;
pub(crate) mod feature;
pub(crate) mod nearest;
pub(crate) mod points;
pub(crate) mod rays;
pub(crate) mod seam;
pub(crate) mod simplex;
pub(crate) mod support;
#[cfg(test)]
mod tests;
