//! The mark on the entities that bodies and colliders hang from.

use bevy::prelude::*;

/// On each ancestor of a body or a collider. It narrows the scan for edits to the `Transform`s that
/// matter, and holds what was last seen there, so that a write of the same value disturbs nothing.
///
/// It is left on an entity whose bodies have gone, where it costs only that scan.
#[derive(Component)]
pub(crate) struct Ancestor {
    /// Its own scale when the bodies below it were last weighed.
    pub scale: Vec3,
    /// Its `Transform` when the colliders below it were last placed.
    #[cfg(feature = "contacts")]
    pub transform: Transform,
}

impl Ancestor {
    pub fn new(transform: Transform) -> Self {
        Self {
            scale: transform.scale,
            #[cfg(feature = "contacts")]
            transform,
        }
    }

    /// Has the colliders below it placed again, whatever its `Transform`.
    #[cfg(feature = "big_space")]
    pub fn forget_pose(&mut self) {
        #[cfg(feature = "contacts")]
        {
            self.transform.translation = Vec3::NAN;
        }
    }
}
