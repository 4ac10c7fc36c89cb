//! A convex shape, as parry's distance and clipping routines see it.
//!
//! Parry's own shapes cannot be stretched or sheared, and its hulls keep only four neighbouring corners
//! of a face, which a cylinder cannot stand on.

use core::{f32::consts::TAU, iter::successors};
use std::sync::Arc;

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3},
    prelude::*,
};
use parry3d::shape::{PolygonalFeature, SupportMap};

use super::hull::{Hull, LEVEL, UPRIGHT, furthest};
use crate::math::geometry::{bounds::Bounds, tensor::rotation_matrix};

/// An axis that is shorter than this share of the others has been scaled to nothing, and gives no direction.
const COLLAPSED: f64 = 1e-9;

/// Scales within this share of each other are even, and shear under it is none. It allows for a few `f32`
/// transforms in a row.
pub(crate) const EVEN_SCALE: f32 = 1e-5;

/// A stretched capsule touches along its side, and not at one end, when it leans by less than this sine.
const CAPSULE_SIDE: f32 = 0.01;

/// A level cap bears weight on so many points of its rim, which follow that to 0.5%.
const CAP_CORNERS: usize = 32;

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

    const fn at_origin(core: ConvexCore) -> Self {
        Self { core, stretch: None, radius: 0.0, rotation: DQuat::IDENTITY, center: DVec3::ZERO }
    }

    /// As much of `affine` as can be goes into the core's own sizes, where parry has exact routines.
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
            core => (core, Some(stretch), 0.0),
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

    /// Whether it is a stretched ball, capsule or cylinder.
    pub fn is_oval(&self) -> bool {
        self.stretch.is_some() && self.is_round()
    }

    /// No point of it is further than this from its centre.
    pub fn bounding_radius(&self) -> f64 {
        if let (ConvexCore::Hull(hull), Some(stretch)) = (&self.core, self.stretch) {
            return (stretch.abs() * hull.half_size).length().into();
        }
        let along = |axis: Vec3| {
            axis.dot(self.local_support_point(axis)).max(-axis.dot(self.local_support_point(-axis)))
        };
        f64::from(Vec3::from(Vec3::AXES.map(along)).length() + self.radius)
    }

    /// Its bounds along the axes of `frame`, which is a rotation from its body's frame.
    pub fn bounds(&self, frame: DQuat) -> Bounds {
        let axes = rotation_matrix(frame * self.rotation).transpose().as_mat3();
        let extent = |axis: Vec3| f64::from(self.local_support_point(axis).dot(axis) + self.radius);
        let along = |sign: f32| {
            DVec3::new(
                extent(axes.x_axis * sign),
                extent(axes.y_axis * sign),
                extent(axes.z_axis * sign),
            )
        };
        let center = frame * self.center;
        Bounds { min: center - along(-1.0), max: center + along(1.0) }
    }

    /// The corners of each face that is [level](LEVEL) with `direction`, or none if its [`feature`](Self::feature) has them all.
    pub(crate) fn level_faces(&self, direction: Vec3) -> Vec<Vec<Vec3>> {
        let stretch = self.stretch.unwrap_or(Mat3::IDENTITY);
        let d = || (stretch.transpose() * direction).normalize_or_zero();
        let mut faces: Vec<Vec<Vec3>> = match self.core {
            ConvexCore::Hull(ref hull) => {
                hull.level_faces(d()).iter().map(|face| face.corners.clone()).collect()
            }
            ConvexCore::Frustum { top, half, .. } if top > 0.0 && d().y > LEVEL => {
                vec![cap(top, half)]
            }
            ConvexCore::Frustum { bottom, half, .. } if bottom > 0.0 && d().y < -LEVEL => {
                vec![cap(bottom, -half)]
            }
            _ => Vec::new(),
        };
        faces.iter_mut().flatten().for_each(|corner| *corner = stretch * *corner);
        faces
    }

    /// The corner, edge or face that lies furthest along `direction`, before the rounding.
    pub(crate) fn feature(&self, direction: Vec3) -> PolygonalFeature {
        let d = self
            .stretch
            .map_or(direction, |stretch| stretch.transpose() * direction)
            .normalize_or(Vec3::Y);
        let mut feature = PolygonalFeature::default();
        let mut set = |corners: &[Vec3]| {
            feature.num_vertices = corners.len();
            for (slot, &corner) in feature.vertices.iter_mut().zip(corners) {
                *slot = self.stretch.map_or(corner, |stretch| stretch * corner);
            }
        };
        match self.core {
            ConvexCore::Capsule { radius, half }
                if half > 0.0 && (radius == 0.0 || d.y.abs() < CAPSULE_SIDE) =>
            {
                set(&[-half, half]
                    .map(|y| d.with_y(0.0).normalize_or_zero() * radius + Vec3::Y * y));
            }
            ConvexCore::Capsule { .. } | ConvexCore::HalfSpace => set(&[self.core.support(d)]),
            ConvexCore::Cuboid(half) => {
                let axis = d.abs().max_position();
                let [n, u, v] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3] * half);
                let n = n * d[axis].signum();
                set(&[n + u + v, n - u + v, n - u - v, n + u - v]);
            }
            ConvexCore::Frustum { bottom, top, half } => {
                let out =
                    if d.xz().length() < UPRIGHT { Vec3::X } else { d.with_y(0.0).normalize() };
                let side = (out * 2.0 * half + Vec3::Y * (bottom - top)).normalize_or(out);
                let (cap, y) = if d.y > 0.0 { (top, half) } else { (bottom, -half) };
                if cap > 0.0 && d.y.abs() > d.dot(side) {
                    set(&[out, out.cross(Vec3::Y), -out, Vec3::Y.cross(out)]
                        .map(|radial| radial * cap + Vec3::Y * y));
                } else if half > 0.0 {
                    set(&[out * bottom - Vec3::Y * half, out * top + Vec3::Y * half]);
                } else {
                    set(&[out * bottom]);
                }
            }
            ConvexCore::Triangle(corners) => set(&corners),
            ConvexCore::Hull(ref hull) => set(&hull.face(d)),
        }
        feature
    }
}

/// The corners that stand for a level cap of this `radius`, at the height `y`.
fn cap(radius: f32, y: f32) -> Vec<Vec3> {
    // The platform's own sine differs from one machine to the next.
    let (sine, cosine) = libm::sincosf(TAU / CAP_CORNERS as f32);
    let around = successors(Some(Vec2::X * radius), |it| Some(it.rotate(vec2(cosine, sine))));
    around.take(CAP_CORNERS).map(|it| vec3(it.x, y, it.y)).collect()
}

impl ConvexCore {
    fn support(&self, d: Vec3) -> Vec3 {
        match *self {
            Self::Capsule { radius, half } => {
                d.normalize_or_zero() * radius + Vec3::Y * half.copysign(d.y)
            }
            Self::Cuboid(half) => half.copysign(d),
            Self::Frustum { bottom, top, half } => {
                let out = d.with_y(0.0).normalize_or_zero();
                furthest(&[out * bottom - Vec3::Y * half, out * top + Vec3::Y * half], d)
            }
            Self::Triangle(corners) => furthest(&corners, d),
            Self::Hull(ref hull) => hull.points.furthest(d),
            Self::HalfSpace => Vec3::ZERO,
        }
    }
}

impl SupportMap for Convex {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        match self.stretch {
            Some(stretch) => stretch * self.core.support(stretch.transpose() * direction),
            None => self.core.support(direction),
        }
    }
}
