//! How far a probe must move to be clear of what it overlaps.

use bevy::{math::DVec3, prelude::*};

use crate::collision::{convex_pair::scratch::NarrowPhaseScratch, shapes::posed::PosedConvex};

/// A probe is clear of what it overlaps once it has moved by `depth` along `normal`.
pub(super) struct WayOut {
    pub normal: DVec3,
    pub depth: f64,
}

impl WayOut {
    /// The normal and the depth that a contact would have. This works even where the cores overlap.
    pub fn by_contact([target, probe]: [PosedConvex; 2], is_planar: bool) -> Option<Self> {
        let size = [target, probe]
            .map(|it| it.convex.bounding_radius())
            .into_iter()
            .filter(|&it| it > 0.0)
            .reduce(f64::min);
        let size = size.unwrap_or(1.0);
        let mut scratch = NarrowPhaseScratch { is_planar, scale: size.recip() as f32, ..default() };
        let contact = scratch.contact_points(target, probe, size)?;
        Some(Self { normal: contact.normal, depth: -contact.separation().min(0.0) })
    }
}
