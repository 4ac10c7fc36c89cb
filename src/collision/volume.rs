//! The space that a piece may take up during a tick.

use bevy::math::DVec3;

use super::{
    colliders::Piece,
    shapes::geometry::Geometry,
    tolerances::{MAX_LENGTH, SPECULATIVE_MARGIN},
    trajectory::{MAX_TURN, Trajectory},
};
use crate::math::geometry::{bounds::Bounds, tensor::rotation_matrix};

/// A fat volume has this share of its piece's radius to spare on each side, for a body that jostles.
const FAT_MARGIN: f64 = 0.1;

/// A piece that turns by more radians than this in a tick gets a fat volume that holds it at any angle.
const TUMBLING_TURN: f64 = 0.01;

/// A region of the world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Volume {
    Box(Bounds),
    /// The points p with `normal` · p ≤ `offset`.
    HalfSpace {
        normal: DVec3,
        offset: f64,
    },
}

impl Volume {
    /// Two half-spaces are said not to, since they have no points of contact.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Box(one), Self::Box(other)) => one.overlaps(other),
            (Self::Box(bounds), Self::HalfSpace { normal, offset })
            | (Self::HalfSpace { normal, offset }, Self::Box(bounds)) => {
                normal.dot(DVec3::select(normal.cmplt(DVec3::ZERO), bounds.max, bounds.min))
                    <= offset
            }
            (Self::HalfSpace { .. }, Self::HalfSpace { .. }) => false,
        }
    }

    #[inline]
    pub fn contains(&self, inner: &Self) -> bool {
        match (self, inner) {
            (Self::Box(outer), Self::Box(inner)) => {
                outer.min.cmple(inner.min).all() && inner.max.cmple(outer.max).all()
            }
            _ => self == inner,
        }
    }
}

/// All that the broad phase needs of a piece, in its body's frame.
#[derive(Clone, Copy)]
pub(crate) struct BoundingShape {
    center: DVec3,
    kind: BoundingKind,
    /// Of the sphere about `center` that holds it.
    radius: f64,
    /// How near another piece must be to count, however slowly they move.
    margin: f64,
    is_planar: bool,
}

#[derive(Clone, Copy)]
enum BoundingKind {
    Ball,
    Box { half_size: DVec3 },
    HalfSpace { normal: DVec3 },
}

impl BoundingShape {
    pub fn new(piece: &Piece) -> Self {
        let half_size = piece.bounds.half_size();
        let (kind, radius) = match &piece.geometry {
            Geometry::Convex(convex) if convex.is_ball() => (BoundingKind::Ball, half_size.x),
            Geometry::Convex(convex) if piece.geometry.is_half_space() => {
                (BoundingKind::HalfSpace { normal: convex.rotation * DVec3::Y }, 0.0)
            }
            _ => (BoundingKind::Box { half_size }, half_size.length()),
        };
        let margin = SPECULATIVE_MARGIN * piece.size.min(2.0 * half_size.length());
        Self { center: piece.bounds.center(), kind, radius, margin, is_planar: piece.is_planar }
    }

    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The furthest that turning by a radian can bring any of the surface forward. A ball that turns about its centre
    /// stays where it is.
    pub fn turning_radius(&self, body: &Trajectory) -> f64 {
        let own = if matches!(self.kind, BoundingKind::Ball) { 0.0 } else { self.radius };
        self.center.distance(body.local_pivot) + own
    }

    /// How far its surface may get from where its velocity takes it in a tick of `dt`, with its margin.
    pub fn spare(&self, body: &Trajectory, dt: f64) -> f64 {
        body.acceleration.length() * dt * dt
            + self.turning_radius(body) * body.turn
            + body.uncertainty
            + self.margin
    }

    /// The space that it takes up at the start of the tick.
    pub fn volume(&self, body: &Trajectory) -> Volume {
        self.grown(body, 0.0, 0.0, [DVec3::ZERO; 2])
    }

    /// All the space that it may be in during the tick, with its margin.
    #[inline]
    pub fn swept_volume(&self, body: &Trajectory, dt: f64) -> Volume {
        let orbit = self.center.distance(body.local_pivot) * body.turn;
        let moves = [body.velocity * dt, body.acceleration * (dt * dt)];
        self.grown(body, body.turn, orbit + self.margin + body.uncertainty, moves)
    }

    /// A measure of how much larger than the piece its fat volume has to be, for its body's speed and spin.
    #[inline]
    pub fn room(&self, body: &Trajectory, dt: f64) -> f64 {
        let tumbling = (body.turn * TUMBLING_TURN.recip()).min(1.0);
        body.velocity.abs().max_element() * dt + FAT_MARGIN * self.radius * (0.1 + tumbling)
    }

    /// More than [`swept_volume`](Self::swept_volume), so that it should still hold so many `ticks` from now.
    pub fn fat_volume(&self, body: &Trajectory, dt: f64, ticks: f64) -> Volume {
        if matches!(self.kind, BoundingKind::HalfSpace { .. }) {
            return self.swept_volume(body, dt);
        }
        let turn = if body.turn > TUMBLING_TURN { MAX_TURN } else { body.turn };
        let orbit = self.center.distance(body.local_pivot) * (body.turn * ticks).min(MAX_TURN);
        let spare = orbit + self.margin + body.uncertainty + FAT_MARGIN * self.radius;
        let moves = [body.velocity * (dt * ticks), body.acceleration * (dt * dt)];
        self.grown(body, turn, spare, moves)
    }

    /// The space that it covers as it turns about its own centre by `turn` radians and makes any part of
    /// each of `moves`, with `spare` on every side.
    #[inline]
    fn grown(&self, body: &Trajectory, turn: f64, spare: f64, moves: [DVec3; 2]) -> Volume {
        let axes = rotation_matrix(body.rotation);
        let center = body.origin + axes * self.center;
        let back = moves[0].min(DVec3::ZERO) + moves[1].min(DVec3::ZERO);
        let ahead = moves[0].max(DVec3::ZERO) + moves[1].max(DVec3::ZERO);
        let half_size = match self.kind {
            BoundingKind::Ball => DVec3::splat(self.radius),
            BoundingKind::Box { half_size } => {
                (axes.abs() * half_size + self.radius * turn).min(DVec3::splat(self.radius))
            }
            BoundingKind::HalfSpace { normal } => {
                let normal = axes * normal;
                let advance = normal.dot(moves[0]).max(0.0) + normal.dot(moves[1]).max(0.0);
                // An endless plane that turns at all sweeps through everything, far enough out.
                let offset =
                    if turn > 0.0 { f64::INFINITY } else { normal.dot(center) + advance + spare };
                return Volume::HalfSpace { normal, offset };
            }
        };
        let mut bounds = Bounds {
            min: center - half_size + back - spare,
            max: center + half_size + ahead + spare,
        };
        if self.is_planar {
            (bounds.min.z, bounds.max.z) = (-MAX_LENGTH, MAX_LENGTH);
        }
        Volume::Box(bounds)
    }
}
