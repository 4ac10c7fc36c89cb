//! The kinds of piece that collide.

use core::{f64::consts::TAU, mem::discriminant};
use std::{borrow::Cow, sync::Arc};

use bevy::{
    math::{DAffine3, DQuat},
    prelude::*,
};

use super::{
    convex::{Convex, ConvexCore},
    mesh::CollisionMesh,
};
use crate::{
    body::Flaw,
    math::{fingerprint::fingerprint, geometry::bounds::Bounds},
};

/// Set in the number of a facet of a mesh that touches with its edge. Its face may have a contact of its own.
pub(crate) const ON_EDGE: u32 = 1 << 31;

#[derive(Clone)]
pub(crate) enum Geometry {
    Convex(Convex),
    /// A torus, a tube or an arc. Its outside is the `rim`, a solid disc that is exactly round, so that it rolls
    /// without bumps. Its inside is the `links`, convex shapes that go round the hole.
    Ring {
        rim: Convex,
        /// The rim is solid from this distance off its Y axis outward, and at least `wall` deep. That of
        /// an arc is solid nowhere, and only bounds it.
        hole_radius: f64,
        wall: f64,
        /// In order round the axis.
        links: Vec<Convex>,
        /// The angle that they cover together: a whole turn, but for an arc.
        span: f64,
    },
    /// A mesh or a heightfield, and the map from its space to its body's.
    Triangles(Arc<CollisionMesh>, DAffine3),
}

impl Geometry {
    /// It fails if `affine` scales the mesh flat.
    pub fn triangles(mesh: Arc<CollisionMesh>, affine: DAffine3) -> Result<Self, Flaw> {
        if affine.inverse().is_finite() {
            Ok(Self::Triangles(mesh, affine))
        } else {
            Err(Flaw::CannotCollide)
        }
    }

    /// Along the axes of `frame`, which is a rotation from its body's frame.
    pub fn bounds(&self, frame: DQuat) -> Bounds {
        match self {
            Self::Convex(convex) | Self::Ring { rim: convex, .. } => convex.bounds(frame),
            Self::Triangles(mesh, affine) => {
                mesh.bounds.mapped(&(DAffine3::from_quat(frame) * *affine))
            }
        }
    }

    /// Whether no factor that stretches it is over `limit`. Far past it, support points overflow.
    pub fn is_stretched_within(&self, limit: f32) -> bool {
        let within = |convex: &Convex| {
            convex.stretch.is_none_or(|stretch| stretch.abs_diff_eq(Mat3::ZERO, limit))
        };
        match self {
            Self::Convex(convex) => within(convex),
            Self::Ring { links, .. } => links.iter().all(within),
            Self::Triangles(..) => true,
        }
    }

    /// One of the convex shapes that it collides as: a triangle of a mesh, or a link of a ring. The whole of a
    /// convex piece, and the rim of a ring, are facet zero.
    pub fn facet(&self, number: u32) -> Cow<'_, Convex> {
        match self {
            Self::Ring { links, .. } if number > 0 => Cow::Borrowed(&links[number as usize - 1]),
            Self::Convex(convex) | Self::Ring { rim: convex, .. } => Cow::Borrowed(convex),
            Self::Triangles(mesh, affine) => Cow::Owned(mesh.triangle(number & !ON_EDGE, affine)),
        }
    }

    /// A hash of what its bounds do not show, such as the vertices of a hull or a mesh.
    pub fn detail_fingerprint(&self) -> u64 {
        match self {
            Self::Convex(Convex { core: ConvexCore::Hull(hull), .. }) => hull.fingerprint,
            // Its bounds say nothing of which way it faces.
            Self::Convex(Convex { core: ConvexCore::HalfSpace, rotation, .. }) => {
                fingerprint(rotation.to_array())
            }
            Self::Convex(_) => 0,
            Self::Ring { links, span, .. } if *span < TAU => {
                fingerprint(links[0].center.extend(*span).to_array())
            }
            Self::Ring { hole_radius, .. } => fingerprint([*hole_radius]),
            Self::Triangles(mesh, affine) => mesh.fingerprint ^ fingerprint(affine.to_cols_array()),
        }
    }

    /// Whether it is what `other` is, given that the two have one fingerprint. A box and a prism may have the same bounds.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Convex(one), Self::Convex(other)) => {
                discriminant(&one.core) == discriminant(&other.core)
                    && (one.rotation, one.stretch, one.radius)
                        == (other.rotation, other.stretch, other.radius)
            }
            (Self::Triangles(one, _), Self::Triangles(other, _)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }

    pub fn is_half_space(&self) -> bool {
        matches!(self, Self::Convex(Convex { core: ConvexCore::HalfSpace, .. }))
    }
}

/// The geometry of one part.
pub(crate) struct PartGeometry {
    pub pieces: Vec<Geometry>,
    pub extent: Extent,
}

/// How many dimensions a part has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// A 2D line.
    Wire,
    /// A 2D shape or a sheet.
    Flat,
    Solid,
}

impl PartGeometry {
    pub fn solid(pieces: Vec<Geometry>) -> Self {
        Self { pieces, extent: Extent::Solid }
    }

    /// Whether it lies in a plane.
    pub fn is_flat(&self) -> bool {
        self.extent != Extent::Solid
    }
}
