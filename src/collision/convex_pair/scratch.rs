//! What the routines for two convex shapes work in.

use super::{persistent_points::PersistentPoints, points::ContactPoint};

/// The settings for one pair of pieces, and buffers that are kept from one pair to the next.
#[derive(Default)]
pub(crate) struct NarrowPhaseScratch {
    /// Whether the pair is seen along Z.
    pub is_planar: bool,
    /// Lengths are multiplied by this for parry, whose tolerances suit bodies about one unit across.
    pub scale: f32,
    pub persistent_points: PersistentPoints,
    /// The points found so far, before they are reduced.
    pub candidates: Vec<ContactPoint>,
    pub manifold_3d: parry3d::query::ContactManifold<(), ()>,
    pub manifold_2d: parry2d::query::ContactManifold<(), ()>,
}
