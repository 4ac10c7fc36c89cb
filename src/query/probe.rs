//! The point or the shape that a query moves or places.

use bevy::{
    math::{DAffine3, DQuat, DVec3, Mat3A},
    prelude::*,
};
use smallvec::{SmallVec, smallvec};
use thiserror::Error;

use crate::{
    body::Flaw,
    mass::Shape,
    math::geometry::{bounds::Bounds, pose::unit},
    shape::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
        posed::{ALIGNED, PosedConvex},
        primitives::{core_of, pieces_of},
        tolerances::{MAX_DISTANCE, MAX_LENGTH},
    },
};

/// Why a query finds nothing.
#[derive(Debug, Error)]
pub(super) enum BadQuery {
    #[error("its place is NaN, or further than 1e11 from the origin")]
    Place,
    #[error("its direction or its rotation is NaN, infinite or zero")]
    Direction,
    #[error("its greatest distance is NaN or negative")]
    Distance,
    #[error("its shape is endless, or has no geometry")]
    Unbounded,
    #[error(transparent)]
    Shape(#[from] Flaw),
}

#[derive(Clone)]
pub(crate) struct Probe {
    /// In its own frame. There are none if it is a point.
    pub convexes: SmallVec<[Convex; 1]>,
    pub origin: DVec3,
    pub rotation: DQuat,
    /// Whether it sees everything along Z.
    pub is_planar: bool,
}

impl Probe {
    pub fn point(origin: DVec3, is_planar: bool) -> Self {
        Self { convexes: smallvec![], origin, rotation: DQuat::IDENTITY, is_planar }
    }

    /// One whose `pose` is from `origin`, and that is to move along `direction`, which may be zero.
    #[inline]
    pub(super) fn shape(
        shape: &Shape,
        origin: DVec3,
        pose: Isometry3d,
        direction: Vec3,
    ) -> Result<Self, BadQuery> {
        let rotation = pose.rotation.as_dquat();
        if !rotation.length_squared().is_normal() {
            return Err(BadQuery::Direction);
        }
        let rotation =
            if matches!(shape, Shape::Sphere(_)) { DQuat::IDENTITY } else { unit(rotation) };
        let is_planar = matches!(shape, Shape::Flat { .. })
            && direction.z == 0.0
            && (rotation * DVec3::Z).truncate().length() < ALIGNED.into();
        let origin = origin + pose.translation.as_dvec3();
        match core_of(shape).filter(|it| it.has_sizes_within(MAX_LENGTH as f32 / 2.0)) {
            Some(core) => Ok(Self {
                convexes: SmallVec::from_buf([Convex::unscaled(core)]),
                origin,
                rotation,
                is_planar,
            }),
            None => Ok(Self { convexes: convexes_of(shape)?, origin, rotation, is_planar }),
        }
    }

    pub fn is_point(&self) -> bool {
        self.convexes.is_empty()
    }

    /// Its convex shapes, in the world.
    pub fn posed(&self) -> impl Iterator<Item = PosedConvex<'_>> {
        static POINT: Convex = Convex::POINT;
        let convexes =
            if self.is_point() { core::slice::from_ref(&POINT) } else { &self.convexes[..] };
        convexes.iter().map(|convex| PosedConvex::new(convex, self.origin, self.rotation))
    }

    /// A test of whether it may touch a box, given that one's middle from the middle of its own bounds, and its half size. It
    /// rules some out for a ball, a capsule or a cuboid.
    #[inline]
    pub(super) fn box_test(&self) -> impl Fn(Vec3A, Vec3A) -> bool + use<> {
        let rounded_box = match &self.convexes[..] {
            [Convex { core, stretch: None, radius, rotation, .. }]
                if !self.is_planar && *rotation == DQuat::IDENTITY =>
            {
                match *core {
                    ConvexCore::Cuboid(half) => Some((half.into(), *radius)),
                    ConvexCore::Capsule { half, .. } => Some((Vec3A::Y * half, *radius)),
                    _ => None,
                }
            }
            _ => None,
        };
        let back = Mat3A::from_quat(self.rotation.as_quat()).transpose();
        move |center, half_size| {
            rounded_box.is_none_or(|(half, radius): (Vec3A, f32)| {
                let gaps = (back * center).abs() - back.abs() * half_size - half;
                gaps.max(Vec3A::ZERO).length_squared() <= radius * radius
            })
        }
    }

    #[inline]
    pub(super) fn bounds(&self) -> Bounds {
        let around_origin = match self.is_point() {
            true => Bounds { min: DVec3::ZERO, max: DVec3::ZERO },
            false => self
                .convexes
                .iter()
                .map(|it| it.bounds(self.rotation))
                .fold(Bounds::EMPTY, Bounds::union),
        };
        let mut bounds =
            Bounds { min: around_origin.min + self.origin, max: around_origin.max + self.origin };
        if self.is_planar {
            (bounds.min.z, bounds.max.z) = (-MAX_DISTANCE, MAX_DISTANCE);
        }
        bounds
    }
}

/// There is at least one.
fn convexes_of(shape: &Shape) -> Result<SmallVec<[Convex; 1]>, BadQuery> {
    let mut convexes = SmallVec::new();
    for piece in pieces_of(shape, &DAffine3::IDENTITY)?.pieces {
        let Bounds { min, max } = piece.bounds(DQuat::IDENTITY);
        match piece {
            _ if piece.is_half_space() => return Err(BadQuery::Unbounded),
            _ if !min.abs().max(max.abs()).cmple(DVec3::splat(MAX_LENGTH)).all() => {
                return Err(Flaw::OutOfRange.into());
            }
            Geometry::Convex(convex) => convexes.push(convex),
            Geometry::Ring { links, .. } => convexes.extend(links),
            Geometry::Triangles(..) => return Err(BadQuery::Unbounded),
        }
    }
    if convexes.is_empty() { Err(BadQuery::Unbounded) } else { Ok(convexes) }
}
