//! Where a ray enters a solid or crosses a triangle, in closed form.

use bevy::math::{DMat3, DVec3, Vec3};

use super::cast::ConvexHit;
use crate::shape::{
    convex::{Convex, ConvexCore},
    posed::PosedConvex,
};

/// A stretch whose determinant is under this share of its largest factor cubed is too flat to invert.
const MIN_VOLUME: f32 = 1e-9;

/// The points `origin` + t·`direction`, for t from zero to `limit`. The direction may have any length.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub origin: DVec3,
    pub direction: DVec3,
    pub limit: f64,
}

/// The stretch of a ray that is inside something.
#[derive(Clone, Copy)]
struct Span {
    enter: f64,
    exit: f64,
    /// Outward where it enters, of any length. It is zero if the ray starts inside.
    normal: DVec3,
}

/// Whether [`Segment::cast`] can take it.
pub(crate) fn has_closed_form(convex: &Convex) -> bool {
    let is_invertible = convex.stretch.is_none_or(|stretch| {
        let most = (stretch.abs() * Vec3::ONE).max_element();
        stretch.determinant().abs() > MIN_VOLUME * most * most * most
    });
    is_invertible
        && match &convex.core {
            ConvexCore::Capsule { radius, .. } => radius + convex.radius > 0.0,
            ConvexCore::Frustum { half, .. } => convex.radius == 0.0 && *half > 0.0,
            ConvexCore::Hull(hull) => convex.radius == 0.0 && hull.faces.len() > 3,
            ConvexCore::Cuboid(_) | ConvexCore::HalfSpace => true,
            ConvexCore::Triangle(_) => false,
        }
}

impl Segment {
    pub fn at(self, t: f64) -> DVec3 {
        self.origin + self.direction * t
    }

    /// Where it enters `shape`, which must [have a closed form](has_closed_form).
    pub fn cast(self, shape: PosedConvex) -> Option<ConvexHit> {
        let mut to_core = DMat3::from_quat(shape.rotation.conjugate());
        if let Some(stretch) = shape.convex.stretch {
            to_core = stretch.as_dmat3().inverse() * to_core;
        }
        let local = Self {
            origin: to_core * (self.origin - shape.center),
            direction: to_core * self.direction,
            ..self
        };
        let Span { enter, normal, .. } = local.in_core(shape.convex)?;
        Some(ConvexHit {
            distance: enter,
            point: self.at(enter),
            normal: (to_core.transpose() * normal).try_normalize(),
        })
    }

    /// The t at which it crosses a triangle from either side. It cannot slip between two that share an edge.
    pub fn crossing(self, corners: [DVec3; 3]) -> Option<f64> {
        let [a, b, c] = corners.map(|corner| corner - self.origin);
        let sides = DVec3::from(
            [a.cross(b), b.cross(c), c.cross(a)].map(|normal| normal.dot(self.direction)),
        );
        if sides.min_element() < 0.0 && sides.max_element() > 0.0 {
            return None;
        }
        let normal = (b - a).cross(c - a);
        Some(normal.dot(a) / normal.dot(self.direction)).filter(|t| (0.0..=self.limit).contains(t))
    }

    fn whole(self) -> Span {
        Span { enter: 0.0, exit: self.limit, normal: DVec3::ZERO }
    }

    fn in_core(self, convex: &Convex) -> Option<Span> {
        match convex.core {
            ConvexCore::HalfSpace => self.under_plane(self.whole(), DVec3::Y, 0.0),
            ConvexCore::Cuboid(half) => (0..3)
                .try_fold(self.whole(), |span, axis| self.in_slab(span, axis, half[axis].into())),
            ConvexCore::Hull(ref hull) => hull.faces.iter().try_fold(self.whole(), |span, face| {
                let normal = face.normal.as_dvec3();
                self.under_plane(span, normal, normal.dot(face.corners[0].as_dvec3()))
            }),
            ConvexCore::Frustum { bottom, top, half } => {
                self.in_frustum(bottom.into(), top.into(), half.into())
            }
            ConvexCore::Capsule { radius, half: 0.0 } => {
                self.in_ball(0.0, (radius + convex.radius).into())
            }
            ConvexCore::Capsule { radius, half } => {
                let (radius, half) = (f64::from(radius + convex.radius), f64::from(half));
                let parts = [
                    self.in_ball(half, radius),
                    self.in_ball(-half, radius),
                    self.in_frustum(radius, radius, half),
                ];
                parts.into_iter().flatten().min_by(|one, other| one.enter.total_cmp(&other.enter))
            }
            ConvexCore::Triangle(_) => None,
        }
    }

    /// The part of `span` at which `normal` · p ≤ `level`.
    #[inline]
    fn under_plane(self, mut span: Span, normal: DVec3, level: f64) -> Option<Span> {
        let (height, rate) = (normal.dot(self.origin) - level, normal.dot(self.direction));
        let t = -height / rate;
        if rate < 0.0 && t >= span.enter {
            (span.enter, span.normal) = (t, normal);
        } else if rate > 0.0 {
            span.exit = span.exit.min(t);
        }
        // One that starts on the surface and leaves does not hit it.
        (span.enter <= span.exit && (rate < 0.0 || height < 0.0)).then_some(span)
    }

    #[inline]
    fn in_slab(self, span: Span, axis: usize, half: f64) -> Option<Span> {
        self.under_plane(self.under_plane(span, DVec3::AXES[axis], half)?, -DVec3::AXES[axis], half)
    }

    /// The ball is at `height` along Y.
    fn in_ball(self, height: f64, radius: f64) -> Option<Span> {
        let from_center = self.origin - DVec3::Y * height;
        if from_center.length_squared() < radius * radius {
            return Some(self.whole());
        }
        // Going by the nearest approach keeps the digits of a small ball that is far away.
        let per_square = self.direction.length_squared().recip();
        let nearest = -from_center.dot(self.direction) * per_square;
        let squared_half_chord =
            radius * radius - (from_center + self.direction * nearest).length_squared();
        if nearest <= 0.0 || squared_half_chord < 0.0 {
            return None;
        }
        let enter = (nearest - (squared_half_chord * per_square).sqrt()).max(0.0);
        (enter <= self.limit).then(|| Span {
            enter,
            exit: self.limit,
            normal: from_center + self.direction * enter,
        })
    }

    /// Its side is where x² + z² = r(y)², which along the ray is a·t² + 2·b·t + c = 0.
    fn in_frustum(self, bottom: f64, top: f64, half: f64) -> Option<Span> {
        let span = self.in_slab(self.whole(), 1, half)?;
        let (start, direction, slope) =
            (self.at(span.enter), self.direction, (top - bottom) / (2.0 * half));
        let radius_at = |point: DVec3| bottom.midpoint(top) + slope * point.y;
        let across = |one: DVec3, other: DVec3| one.x * other.x + one.z * other.z;
        let (radius, growth) = (radius_at(start), slope * direction.y);
        let a = across(direction, direction) - growth * growth;
        let (b, c) =
            (across(start, direction) - radius * growth, across(start, start) - radius * radius);
        if c < 0.0 || c == 0.0 && span.normal != DVec3::ZERO {
            return Some(span);
        }
        let root = (b * b - a * c).sqrt();
        let t = if b < 0.0 { c / (root - b) } else { -(b + root) / a };
        let (enter, point) = (span.enter + t, start + direction * t);
        (t >= 0.0 && enter <= span.exit).then(|| Span {
            enter,
            normal: point.with_y(-slope * radius_at(point)),
            ..span
        })
    }
}
