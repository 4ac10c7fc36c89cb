//! A convex shape: a core with a support function, which may be stretched and rounded.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3},
    prelude::*,
};

use super::hull::Hull;
use crate::math::geometry::{bounds::Bounds, tensor::rotation_matrix};

/// An axis that is shorter than this share of the others has been scaled to nothing, and gives no direction.
const COLLAPSED: f64 = 1e-9;

/// Scales within this share of each other are even, and shear under it is none. It allows for a few `f32`
/// transforms in a row.
pub(crate) const EVEN_SCALE: f32 = 1e-5;

/// A convex shape in its own axes, centred on its origin.
#[derive(Clone, Debug)]
pub(crate) enum ConvexCore {
    /// A capsule along Y. With no radius it is a segment, and with no length either, a point.
    Capsule {
        radius: f32,
        half: f32,
    },
    Cuboid(Vec3),
    /// Along Y: a cylinder, a cone or a disc too.
    Frustum {
        bottom: f32,
        top: f32,
        half: f32,
    },
    Triangle([Vec3; 3]),
    Hull(Arc<Hull>),
    /// All below the XZ plane.
    HalfSpace,
}

/// A core, stretched, then rounded by `radius`, then turned and moved into its body's frame.
#[derive(Clone, Debug)]
pub(crate) struct Convex {
    pub core: ConvexCore,
    pub stretch: Option<Mat3>,
    pub radius: f32,
    pub rotation: DQuat,
    pub center: DVec3,
}

impl Convex {
    pub const POINT: Self = Self::at_origin(ConvexCore::Capsule { radius: 0.0, half: 0.0 });
    pub const HALF_SPACE: Self = Self::at_origin(ConvexCore::HalfSpace);

    /// As [`new`](Self::new) with the identity.
    #[inline]
    pub fn unscaled(core: ConvexCore) -> Self {
        match core {
            ConvexCore::Capsule { radius, half } => {
                Self { radius, ..Self::at_origin(ConvexCore::Capsule { radius: 0.0, half }) }
            }
            core => Self::at_origin(core),
        }
    }

    const fn at_origin(core: ConvexCore) -> Self {
        Self { core, stretch: None, radius: 0.0, rotation: DQuat::IDENTITY, center: DVec3::ZERO }
    }

    /// As much of `affine` as can be goes into the core's own sizes, where there are closed forms.
    pub fn new(core: ConvexCore, affine: &DAffine3) -> Self {
        let DMat3 { x_axis, y_axis, z_axis } = affine.matrix3;
        let y = y_axis.try_normalize().or(z_axis.cross(x_axis).try_normalize()).unwrap_or(DVec3::Y);
        let x = [x_axis - y * y.dot(x_axis), y.cross(z_axis)]
            .into_iter()
            .find(|x| x.length() > COLLAPSED * (x_axis.length() + z_axis.length()));
        let x = x.map_or_else(|| y.any_orthonormal_vector(), DVec3::normalize);
        let axes = DMat3::from_cols(x, y, x.cross(y));
        let stretch = (axes.transpose() * affine.matrix3).as_mat3();
        let scale = stretch.diagonal().abs();
        let tolerance = EVEN_SCALE * scale.max_element();
        let diagonal = stretch.abs_diff_eq(Mat3::from_diagonal(stretch.diagonal()), tolerance);
        let round = diagonal && (scale.x - scale.z).abs() <= tolerance;
        let (core, stretch, radius) = match core {
            ConvexCore::Cuboid(half) if diagonal => (ConvexCore::Cuboid(half * scale), None, 0.0),
            ConvexCore::Capsule { radius, half }
                if round && (scale.x - scale.y).abs() <= tolerance =>
            {
                (ConvexCore::Capsule { radius: 0.0, half: half * scale.y }, None, radius * scale.x)
            }
            ConvexCore::Frustum { bottom, top, half } if round => (
                ConvexCore::Frustum {
                    bottom: bottom * scale.x,
                    top: top * scale.x,
                    half: half * scale.y,
                },
                None,
                0.0,
            ),
            ConvexCore::HalfSpace => (ConvexCore::HalfSpace, None, 0.0),
            core => (core, (stretch != Mat3::IDENTITY).then_some(stretch), 0.0),
        };
        Self {
            core,
            stretch,
            radius,
            rotation: DQuat::from_mat3(&axes),
            center: affine.translation,
        }
    }

    /// `affine` maps the points that the hull was made around.
    pub fn hull(hull: Arc<Hull>, affine: &DAffine3) -> Self {
        let centred = *affine * DAffine3::from_translation(hull.center.as_dvec3());
        Self::new(ConvexCore::Hull(hull), &centred)
    }

    /// An elliptic cylinder that reaches `half` each way along Z, under `affine`.
    pub fn cylinder_along_z(radii: Vec2, half: f32, affine: &DAffine3) -> Self {
        let radii = radii.as_dvec2();
        let along_z = DMat3::from_cols(DVec3::X * radii.x, DVec3::Z, DVec3::NEG_Y * radii.y);
        Self::new(
            ConvexCore::Frustum { bottom: 1.0, top: 1.0, half },
            &(*affine * DAffine3::from_mat3(along_z)),
        )
    }

    pub fn is_ball(&self) -> bool {
        matches!((&self.core, self.stretch), (ConvexCore::Capsule { half: 0.0, .. }, None))
    }

    /// Whether any of its surface is curved.
    pub fn is_round(&self) -> bool {
        matches!(self.core, ConvexCore::Capsule { .. } | ConvexCore::Frustum { .. })
    }

    /// No point of it is further than this from its centre.
    #[inline]
    pub fn bounding_radius(&self) -> f64 {
        let half_size = match self.core {
            ConvexCore::Capsule { radius, half } => vec3(radius, half + radius, radius),
            ConvexCore::Cuboid(half) => half,
            ConvexCore::Frustum { bottom, top, half } => Vec3::splat(bottom.max(top)).with_y(half),
            ConvexCore::Triangle([a, b, c]) => a.abs().max(b.abs()).max(c.abs()),
            ConvexCore::Hull(ref hull) => hull.half_size,
            ConvexCore::HalfSpace => Vec3::ZERO,
        };
        let stretched = self.stretch.map_or(half_size, |stretch| stretch.abs() * half_size);
        f64::from(stretched.length() + self.radius)
    }

    /// The map from its core to a frame in which it has the given `rotation`.
    #[inline(always)]
    pub fn linear(&self, rotation: DQuat) -> DMat3 {
        let axes = rotation_matrix(rotation);
        self.stretch.map_or(axes, |stretch| axes * stretch.as_dmat3())
    }

    /// Its bounds along the axes of `frame`, which is a rotation from its body's frame.
    #[inline]
    pub fn bounds(&self, frame: DQuat) -> Bounds {
        let (linear, center) = (self.linear(frame * self.rotation), frame * self.center);
        let reach = |sign: f64| {
            let (rows, mut reach) = (linear.transpose() * sign, DVec3::ZERO);
            (0..3).for_each(|axis| {
                reach[axis] = self.core.support(rows.col(axis)).dot(rows.col(axis))
            });
            reach
        };
        let [below, above] = match self.core {
            ConvexCore::Cuboid(half) => [linear.abs() * half.as_dvec3(); 2],
            ConvexCore::Capsule { radius: 0.0, half } => [linear.y_axis.abs() * f64::from(half); 2],
            _ => [reach(-1.0), reach(1.0)],
        };
        let radius = f64::from(self.radius);
        Bounds { min: center - (below + radius), max: center + (above + radius) }
    }
}

impl ConvexCore {
    /// Whether it is a primitive whose sizes are all from zero to `limit`.
    #[inline]
    pub fn has_sizes_within(&self, limit: f32) -> bool {
        let sizes = match *self {
            Self::Capsule { radius, half } => [radius, half, 0.0],
            Self::Cuboid(half) => half.into(),
            Self::Frustum { bottom, top, half } => [bottom, top, half],
            _ => return false,
        };
        sizes.iter().all(|size| (0.0..=limit).contains(size))
    }

    /// Its furthest point along `direction`, which may have any length.
    #[inline(always)]
    pub fn support(&self, direction: DVec3) -> DVec3 {
        match *self {
            Self::Capsule { radius, half } => {
                let end = DVec3::Y * f64::from(half).copysign(direction.y);
                if radius == 0.0 {
                    end
                } else {
                    end + direction.normalize_or_zero() * f64::from(radius)
                }
            }
            Self::Cuboid(half) => half.as_dvec3().copysign(direction),
            Self::Frustum { bottom, top, half } => {
                let (outward, length) = direction.with_y(0.0).normalize_and_length();
                let (bottom, top, half) = (f64::from(bottom), f64::from(top), f64::from(half));
                let is_top = (top - bottom) * length + 2.0 * half * direction.y > 0.0;
                if is_top { (outward * top).with_y(half) } else { (outward * bottom).with_y(-half) }
            }
            Self::Triangle([a, b, c]) => {
                let further = |one: DVec3, other: DVec3| {
                    if (other - one).dot(direction) > 0.0 { other } else { one }
                };
                further(further(a.as_dvec3(), b.as_dvec3()), c.as_dvec3())
            }
            Self::Hull(ref hull) => hull.points.furthest(direction.as_vec3()).as_dvec3(),
            Self::HalfSpace => DVec3::ZERO,
        }
    }
}
