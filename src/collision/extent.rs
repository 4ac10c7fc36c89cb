//! What the pieces of a body come to together.

use bevy::{
    math::{DQuat, DVec3, I64Vec3},
    prelude::*,
};

use super::{colliders::Piece, trajectory::Trajectory};
use crate::{
    math::geometry::bounds::Bounds,
    shape::{
        convex::ConvexCore,
        geometry::Geometry,
        tolerances::{ARRIVED, MIN_THICKNESS},
    },
};

/// For its [`Grid`], a sheet counts as being this share of its length thick.
const MIN_CELL_SIZE: f64 = 1e-3;

/// The kinds of curved surface, in the order of how suddenly the lowest point may move as a body tilts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Roundness {
    None,
    /// That of a ball or a capsule.
    Even,
    Rim,
    Oval,
}

impl Roundness {
    fn of(piece: &Piece) -> Self {
        match &piece.geometry {
            Geometry::Ring { .. } => Self::Rim,
            Geometry::Convex(convex) => match convex.core {
                ConvexCore::Frustum { .. } => Self::Rim,
                ConvexCore::Capsule { .. } if convex.stretch.is_some() => Self::Oval,
                ConvexCore::Capsule { .. } => Self::Even,
                _ => Self::None,
            },
            Geometry::Triangles(..) => Self::None,
        }
    }
}

/// It is not kept up for a static body, which may have very many pieces.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// The local point that `radius` is about. `None` once a piece has changed.
    pub about: Option<DVec3>,
    /// No point of any piece is further than this from the body's pivot.
    pub radius: f64,
    /// The thickness of the whole, and of the thinnest piece. They are infinite if there is none.
    pub size: f64,
    pub least_size: f64,
    /// The sum of the pieces' fingerprints.
    pub fingerprint: u64,
    /// The local axis through the pivot about which it is a capsule, if it is. Spin about that moves no surface.
    pub axis: Option<Vec3>,
    pub roundness: Roundness,
    /// That of the solid piece that comes first by rank.
    pub grid: Option<Grid>,
}

impl Extent {
    pub const NONE: Self = Self {
        about: None,
        radius: 0.0,
        size: f64::INFINITY,
        least_size: f64::INFINITY,
        fingerprint: 0,
        axis: None,
        roundness: Roundness::None,
        grid: None,
    };

    /// For turning about the local `pivot`.
    pub fn of<'a>(pieces: impl Iterator<Item = &'a Piece> + Clone, pivot: DVec3) -> Self {
        let mut extent = Self { about: Some(pivot), ..Self::NONE };
        let (mut whole, mut is_flat, mut count) = (Bounds::EMPTY, true, 0);
        for piece in pieces.clone() {
            let furthest = (piece.bounds.center() - pivot).abs() + piece.bounds.half_size();
            extent.radius = extent.radius.max(furthest.length_squared());
            extent.least_size = extent.least_size.min(piece.size);
            extent.fingerprint = extent.fingerprint.wrapping_add(piece.fingerprint);
            extent.roundness = extent.roundness.max(Roundness::of(piece));
            count += 1;
            if !piece.is_sensor {
                (whole, is_flat) = (whole.union(piece.bounds), is_flat && piece.is_planar);
            }
        }
        let first = pieces.filter(|it| !it.is_sensor).min_by_key(|it| (it.rank, it.index));
        let sides = whole.half_size() * 2.0;
        let thickness = if is_flat { sides.xy().min_element() } else { sides.min_element() };
        extent.size = match count > 1 && first.is_some() {
            true => thickness.max(MIN_THICKNESS * sides.max_element()),
            false => extent.least_size,
        };
        let axis = first.filter(|_| count == 1).and_then(|piece| capsule_axis(piece, pivot));
        Self { radius: extent.radius.sqrt(), axis, grid: first.and_then(Grid::of), ..extent }
    }

    /// The part of its `spin` that moves its surface, when it has this `rotation`.
    #[inline]
    pub fn swing(&self, rotation: DQuat, spin: DVec3) -> f64 {
        self.axis.map_or(spin, |axis| spin.cross(rotation * axis.as_dvec3())).length()
    }
}

fn capsule_axis(piece: &Piece, pivot: DVec3) -> Option<Vec3> {
    let Geometry::Convex(convex) = &piece.geometry else { return None };
    let axis = convex.rotation * DVec3::Y;
    let is_on_axis = (convex.center - pivot).cross(axis).length() < ARRIVED * piece.size;
    (matches!(convex.core, ConvexCore::Capsule { .. }) && convex.stretch.is_none() && is_on_axis)
        .then(|| axis.as_vec3())
}

/// The grid in which a piece is counted, to find pile-ups. Its cells are no wider than the piece is thick.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    /// The middle of the piece, in its body's frame.
    center: DVec3,
    /// The number of cells in a metre, which is a power of two.
    density: f64,
    is_planar: bool,
    layers: [u32; 2],
}

/// A cube of a [`Grid`], for bodies that all collide with each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    density: u64,
    place: I64Vec3,
    layers: [u32; 2],
}

impl Grid {
    /// `None` if the piece passes through its like.
    fn of(piece: &Piece) -> Option<Self> {
        let sides = 2.0 * piece.bounds.half_size();
        let least = if piece.is_planar { piece.size } else { sides.min_element().min(piece.size) };
        let exponent = libm::ilogb(least.max(MIN_CELL_SIZE * sides.max_element()));
        piece.layers.meets(piece.layers).then(|| Self {
            center: piece.bounds.center(),
            density: libm::scalbn(1.0, exponent).recip(),
            is_planar: piece.is_planar,
            layers: [piece.layers.memberships, piece.layers.filters],
        })
    }

    /// The cell that holds the middle of the piece.
    #[inline]
    pub fn cell(&self, body: &Trajectory) -> Cell {
        let center = body.origin + body.rotation * self.center;
        let center = center * DVec3::new(1.0, 1.0, f64::from(!self.is_planar));
        // Games put things at round numbers, which are kept off the walls.
        let place = center * self.density + 0.4;
        let floor = |x: f64| (x as i64).saturating_sub(i64::from(x < x as i64 as f64));
        Cell {
            density: self.density.to_bits(),
            place: place.to_array().map(floor).into(),
            layers: self.layers,
        }
    }
}
