//! The space that a piece may take up during a tick.

use bevy::math::DVec3;

use super::{
    colliders::Piece,
    trajectory::{MAX_TURN, Trajectory},
};
use crate::{
    math::geometry::{bounds::Bounds, tensor::rotation_matrix},
    shape::{
        geometry::Geometry,
        tolerances::{MAX_LENGTH, SPECULATIVE_MARGIN},
    },
};

/// A fat volume has this share of its piece's radius to spare on each side, for a body that jostles.
const FAT_MARGIN: f64 = 0.1;

/// A piece that turns by more radians than this in a tick gets a fat volume that holds it at any angle.
const TUMBLING_TURN: f64 = 0.01;

/// A ball whose centre is within this share of its radius of its pivot is off it only by rounding.
const CENTERED: f64 = 1e-6;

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

    /// All that it covers as it makes any part of a `travel`.
    #[inline]
    pub fn swept(self, travel: DVec3) -> Self {
        match self {
            Self::Box(Bounds { min, max }) => Self::Box(Bounds {
                min: min + travel.min(DVec3::ZERO),
                max: max + travel.max(DVec3::ZERO),
            }),
            Self::HalfSpace { normal, offset } => {
                Self::HalfSpace { normal, offset: offset + normal.dot(travel).max(0.0) }
            }
        }
    }

    #[inline]
    pub fn moved(self, by: DVec3) -> Self {
        match self {
            Self::Box(Bounds { min, max }) => Self::Box(Bounds { min: min + by, max: max + by }),
            Self::HalfSpace { normal, offset } => {
                Self::HalfSpace { normal, offset: offset + normal.dot(by) }
            }
        }
    }
}

/// Where a piece may be during a tick: in a volume that moves steadily by `travel`.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    pub start: Volume,
    pub travel: DVec3,
}

impl Sweep {
    pub const NOWHERE: Self = Self { start: Volume::Box(Bounds::EMPTY), travel: DVec3::ZERO };

    /// All the space that it covers.
    #[inline]
    pub fn volume(&self) -> Volume {
        self.start.swept(self.travel)
    }

    /// Whether the two may meet. A speed that they share brings them no nearer.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.start.overlaps(&other.start.swept(other.travel - self.travel))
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
    #[inline]
    pub fn turning_radius(&self, body: &Trajectory) -> f64 {
        let orbit = self.center.distance(body.local_pivot);
        match self.kind {
            BoundingKind::Ball if orbit < CENTERED * self.radius => 0.0,
            BoundingKind::Ball => orbit,
            _ => orbit + self.radius,
        }
    }

    /// How far its surface may get from where its velocity takes it in a tick of `dt`, with its margin.
    #[inline]
    pub fn spare(&self, body: &Trajectory, dt: f64) -> f64 {
        body.acceleration.length() * dt * dt
            + self.turning_radius(body) * body.turn
            + body.uncertainty
            + self.margin
    }

    /// The space that it takes up at the start of the tick.
    pub fn volume(&self, body: &Trajectory) -> Volume {
        self.grown(body, 0.0, 0.0)
    }

    /// Where it may be during the tick, with its margin.
    #[inline]
    pub fn sweep(&self, body: &Trajectory, dt: f64) -> Sweep {
        let orbit = self.center.distance(body.local_pivot) * body.turn;
        let start = self.grown(body, body.turn, orbit + self.margin + body.uncertainty);
        Sweep { start: start.swept(body.acceleration * (dt * dt)), travel: body.velocity * dt }
    }

    /// A measure of how much larger than the piece its fat volume has to be, for its `travel` in a tick and its body's spin.
    #[inline]
    pub fn room(&self, body: &Trajectory, travel: DVec3) -> f64 {
        let tumbling = (body.turn * TUMBLING_TURN.recip()).min(1.0);
        travel.abs().max_element() + FAT_MARGIN * self.radius * (0.1 + tumbling)
    }

    /// More than the start of its [`sweep`](Self::sweep), so that it should hold the piece as it turns for so many `ticks`.
    pub fn fat_volume(&self, body: &Trajectory, dt: f64, ticks: f64) -> Volume {
        if matches!(self.kind, BoundingKind::HalfSpace { .. }) {
            return self.sweep(body, dt).start;
        }
        let turn = if body.turn > TUMBLING_TURN { MAX_TURN } else { body.turn };
        let orbit = self.center.distance(body.local_pivot) * (body.turn * ticks).min(MAX_TURN);
        let spare = orbit + self.margin + body.uncertainty + FAT_MARGIN * self.radius;
        self.grown(body, turn, spare).swept(body.acceleration * (dt * dt))
    }

    /// The space that it covers as it turns about its own centre by `turn` radians, with `spare` on every side.
    #[inline]
    fn grown(&self, body: &Trajectory, turn: f64, spare: f64) -> Volume {
        let axes = rotation_matrix(body.rotation);
        let center = body.origin + axes * self.center;
        let half_size = match self.kind {
            BoundingKind::Ball => DVec3::splat(self.radius),
            BoundingKind::Box { half_size } => {
                (axes.abs() * half_size + self.radius * turn).min(DVec3::splat(self.radius))
            }
            BoundingKind::HalfSpace { normal } => {
                let normal = axes * normal;
                // An endless plane that turns at all sweeps through everything, far enough out.
                let offset = if turn > 0.0 { f64::INFINITY } else { normal.dot(center) + spare };
                return Volume::HalfSpace { normal, offset };
            }
        };
        let mut bounds =
            Bounds { min: center - half_size - spare, max: center + half_size + spare };
        if self.is_planar {
            (bounds.min.z, bounds.max.z) = (-MAX_LENGTH, MAX_LENGTH);
        }
        Volume::Box(bounds)
    }
}
