//! A torus, a tube or an arc as a query first sees it: a solid disc, and the hole in that.

use bevy::math::DVec3;

use crate::{
    collision::body::PlacedPiece,
    geometry::support::Support,
    shape::{
        geometry::Geometry,
        posed::{ALIGNED, PosedConvex},
        primitives::HOLE_SHARE,
    },
};

/// A probe is clear of what it overlaps once it has moved by `depth` along `normal`.
pub(super) struct Penetration {
    pub normal: DVec3,
    pub depth: f64,
}

pub(super) struct Rim<'a> {
    pub disc: PosedConvex<'a>,
    /// The disc is the ring's matter from this distance off its axis outward. For an arc that is infinite.
    hole_radius: f64,
}

impl<'a> Rim<'a> {
    /// `None` unless the piece is a ring.
    pub fn of(placed: &'a PlacedPiece) -> Option<Self> {
        let Geometry::Ring { rim, hole_radius, .. } = &placed.piece.geometry else { return None };
        // A contact's allowance at the edge of the hole would be seen here as matter.
        Some(Self { disc: placed.place.pose(rim), hole_radius: hole_radius / HOLE_SHARE })
    }

    fn axis(&self) -> DVec3 {
        self.disc.rotation * DVec3::Y
    }

    /// Whether a point of the disc is one of the ring.
    pub fn is_solid_at(&self, point: DVec3) -> bool {
        (point - self.disc.center).cross(self.axis()).length() >= self.hole_radius
    }

    /// The way from the wall toward the axis, until `probe` is in the hole. `None` if it does not fit there.
    ///
    /// Seen along the axis, the probe's core is taken as the rectangle that bounds it. That is exact for a ball.
    pub fn way_into_hole(&self, probe: Support) -> Option<Penetration> {
        let (center, axis) = (self.disc.center, self.axis());
        let is_seen_aslant = probe.is_planar && probe.seen(axis).length() > ALIGNED.into();
        if self.hole_radius.is_infinite() || is_seen_aslant {
            return None;
        }
        let outward =
            probe.seen(probe.center - center).reject_from_normalized(axis).try_normalize()?;
        let sideways = axis.cross(outward);
        let extent = |direction: DVec3| direction.dot(probe.furthest(direction) - center);
        let half_width = extent(sideways).max(extent(-sideways));
        let half_length = (extent(outward) + extent(-outward)) / 2.0;

        // The rectangle must get within a circle: the hole, less the rounding of both shapes.
        let room = self.hole_radius - f64::from(self.disc.convex.radius) - probe.radius;
        if room < libm::hypot(half_width, half_length) {
            return None;
        }
        let half_chord = (room * room - half_width * half_width).sqrt();
        Some(Penetration { normal: -outward, depth: (extent(outward) - half_chord).max(0.0) })
    }
}
