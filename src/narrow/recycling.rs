//! Recycling manifolds while their bodies barely move, an idea of Erin Catto's (Box3D).
//!
//! The points are found once and then carried along: each with the smaller shape, over a plane that moves with the
//! larger. They are kept in the record, so a snapshot that is restored goes on with the same ones.

use arrayvec::ArrayVec;
use bevy::math::DVec3;

use crate::{
    collision::{
        broad_phase::ProxyId,
        contact_graph::Manifolds,
        facet_pair::FacetPair,
        manifold::Manifold,
        record::{KeptPoints, ManifoldRecord},
        shape_pair::ShapePair,
    },
    geometry::{
        contact::Clipper,
        points::{ContactPoint, ContactPoints},
    },
    math::geometry::tensor::rotation_matrix,
    shape::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
        posed::PosedConvex,
    },
};

/// Points serve until the smaller shape has moved by this share of the size from where they were found.
const MAX_DRIFT: f64 = 0.02;

/// They are not kept if the two move by more than this share of the size in a tick.
const MAX_MOTION: f64 = 0.01;

/// A cylinder or a cone is on its cap if its axis has this cosine with the normal.
const ON_CAP: f64 = 0.999;

/// A pair whose manifold can be recycled in this tick.
pub(crate) struct Recyclable<'a> {
    pair: &'a ShapePair<'a>,
    shapes: [PosedConvex<'a>; 2],
    larger_side: usize,
    old: Option<&'a KeptPoints>,
}

impl<'a> Recyclable<'a> {
    /// `None` unless the two are slow, and had one manifold on the last tick. A round shape must be lying on a face, or it
    /// would get a flat spot.
    #[inline(always)]
    pub fn new(pair: &'a ShapePair<'a>) -> Option<Self> {
        let [ManifoldRecord { kept_points, forces, normal, .. }] = pair.records else {
            return None;
        };
        let [a, b] = pair.colliders.map(|collider| collider.piece);
        let (Geometry::Convex(first), Geometry::Convex(second)) = (&a.geometry, &b.geometry) else {
            return None;
        };
        let can_roll = |side: usize, convex: &Convex| {
            let axis = || pair.colliders[side].pose(convex).rotation * DVec3::Y;
            convex.is_round()
                && !(matches!(convex.core, ConvexCore::Frustum { .. })
                    && forces.iter().flatten().count() > 2
                    && axis().dot(normal.as_dvec3()).abs() > ON_CAP)
        };
        let can_roll = can_roll(0, first) || can_roll(1, second);
        let is_plain = !(can_roll || a.is_sensor || b.is_sensor || pair.is_planar());
        let radius = |side: usize| match pair.colliders[side].piece.geometry.is_half_space() {
            true => f64::INFINITY,
            false => pair.colliders[side].proxy.shape.radius(),
        };
        (is_plain && pair.motion() <= MAX_MOTION * pair.size).then(|| Self {
            pair,
            shapes: pair.pose([first, second]),
            larger_side: usize::from(radius(1) > radius(0)),
            old: kept_points.as_ref(),
        })
    }

    /// Adds its manifold for a tick of `dt`, if the two are within their margin.
    #[inline]
    pub fn add_to(
        &self,
        manifolds: &mut Manifolds,
        proxies: [ProxyId; 2],
        dt: f64,
        clipper: &mut Clipper,
    ) -> Option<()> {
        let found;
        let kept = match self.old.filter(|old| self.can_use(old)) {
            Some(old) => old,
            None => {
                found = self.find_points(clipper)?;
                &found
            }
        };
        let facets = FacetPair::new(self.shapes, [0; 2], self.carry(kept)?);
        manifolds.push(Manifold::new(self.pair, proxies, facets, DVec3::ZERO, dt));
        manifolds.last_mut()?.record.kept_points = Some(*kept);
        Some(())
    }

    fn larger_and_smaller(&self) -> [&PosedConvex<'a>; 2] {
        [&self.shapes[self.larger_side], &self.shapes[1 - self.larger_side]]
    }

    fn fingerprint(&self) -> u64 {
        let [a, b] = self.pair.colliders.map(|collider| collider.piece.fingerprint);
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn can_use(&self, old: &KeptPoints) -> bool {
        let [larger, smaller] = self.larger_and_smaller();
        let inverse = larger.rotation.conjugate();
        let (rotation, old_rotation) = (inverse * smaller.rotation, old.rotation.as_dquat());
        let turn = 2.0 * (rotation - old_rotation * rotation.dot(old_rotation).signum()).length();
        let drift = (inverse * (smaller.center - larger.center))
            .distance(old.translation.as_dvec3())
            + turn * self.pair.colliders[1 - self.larger_side].proxy.shape.radius();
        old.fingerprint == self.fingerprint()
            && old.normal.is_normalized()
            && drift <= MAX_DRIFT * self.pair.size
            && self.pair.margin + drift <= old.margin.into()
    }

    fn find_points(&self, clipper: &mut Clipper) -> Option<KeptPoints> {
        let ([larger, smaller], margin) = (
            self.larger_and_smaller(),
            self.pair.margin + (MAX_DRIFT + MAX_MOTION) * self.pair.size,
        );
        let hint =
            self.pair.last_normal([0; 2]).map(|it| if self.larger_side == 0 { it } else { -it });
        let contact = self.pair.contact(clipper, [*larger, *smaller], hint, margin)?;
        let inverse = larger.rotation.conjugate();
        let mut kept = KeptPoints {
            fingerprint: self.fingerprint(),
            translation: (inverse * (smaller.center - larger.center)).as_vec3(),
            rotation: (inverse * smaller.rotation).as_quat(),
            margin: margin as f32,
            normal: (inverse * contact.normal).as_vec3(),
            points: [None; _],
            features: contact.features(),
        };
        let origin = larger.center + larger.rotation * kept.translation.as_dvec3();
        for (slot, point) in kept.points.iter_mut().zip(&contact.points) {
            let on_smaller = smaller.rotation.conjugate()
                * (point.position + contact.normal * point.separation - smaller.center);
            *slot =
                Some((on_smaller.as_vec3(), contact.normal.dot(point.position - origin) as f32));
        }
        Some(kept)
    }

    /// Those of the `kept` points that are within the margin now.
    #[inline(always)]
    fn carry(&self, kept: &KeptPoints) -> Option<ContactPoints> {
        let [larger, smaller] = self.larger_and_smaller();
        let (axes, own_axes) =
            (rotation_matrix(larger.rotation), rotation_matrix(smaller.rotation));
        let normal = axes * kept.normal.as_dvec3();
        // One step of Newton's method takes out its rounding.
        let normal = normal * (1.5 - 0.5 * normal.length_squared());
        let (origin, mut points) =
            (larger.center + axes * kept.translation.as_dvec3(), ArrayVec::new());
        for (&(on_smaller, level), features) in kept.points.iter().flatten().zip(kept.features) {
            let position = smaller.center + own_axes * on_smaller.as_dvec3();
            let separation = normal.dot(position - origin) - f64::from(level);
            if separation.is_finite() && separation <= self.pair.margin {
                points.push(match self.larger_side {
                    0 => ContactPoint {
                        position: position - normal * separation,
                        separation,
                        features,
                    },
                    _ => ContactPoint { position, separation, features: features.flipped() },
                });
            }
        }
        let normal = if self.larger_side == 0 { normal } else { -normal };
        (!points.is_empty()).then_some(ContactPoints { normal, points })
    }
}
