//! Simple convex bounds, and the distance to each.

use bevy::math::DVec3;

/// It is about the origin.
#[derive(Clone, Copy)]
pub(crate) enum Enclosure {
    Ball(f64),
    #[cfg(feature = "contacts")]
    Cuboid {
        rotation: bevy::math::DQuat,
        half_size: DVec3,
    },
    /// With this unit normal.
    HalfSpace(DVec3),
    #[cfg(feature = "fluids")]
    Everywhere,
}

impl Enclosure {
    /// The gap to a ball, which is not positive if they overlap, and the direction in which it widens.
    pub fn gap(&self, center: DVec3, radius: f64) -> (f64, DVec3) {
        let (beyond, rounding) = match *self {
            Self::Ball(own) => (center, own + radius),
            #[cfg(feature = "contacts")]
            Self::Cuboid { rotation, half_size } => {
                let local = rotation.conjugate() * center;
                (rotation * (local - local.clamp(-half_size, half_size)), radius)
            }
            Self::HalfSpace(normal) => return (normal.dot(center) - radius, normal),
            #[cfg(feature = "fluids")]
            Self::Everywhere => return (f64::NEG_INFINITY, DVec3::ZERO),
        };
        let (direction, distance) = beyond.normalize_and_length();
        (distance - rounding, direction)
    }

    /// The distance from the origin to its furthest point.
    pub fn reach(&self) -> f64 {
        match *self {
            Self::Ball(radius) => radius,
            #[cfg(feature = "contacts")]
            Self::Cuboid { half_size, .. } => half_size.length(),
            _ => f64::INFINITY,
        }
    }
}
