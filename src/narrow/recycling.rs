//! Recycling manifolds while their bodies barely move, an idea of Erin Catto's (Box3D).
//!
//! The points are found once and then carried along: each with the smaller shape, over a plane that moves with the
//! larger. They are kept in the record, so a snapshot that is restored goes on with the same ones.

use arrayvec::ArrayVec;
use bevy::math::DVec3;
use smallvec::SmallVec;

use super::mesh::{FLAT_FACET, MeshPair};
use crate::{
    collision::{
        body::ColliderRef,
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
        geometry::{Geometry, ON_EDGE},
        posed::PosedConvex,
    },
};

/// Points serve until the smaller shape has moved by this share of the size from where they were found.
const MAX_DRIFT: f64 = 0.02;

/// They are not kept if the two move by more than this share of the size in a tick.
const MAX_MOTION: f64 = 0.01;

/// A cylinder or a cone is on its cap if its axis has this cosine with the normal, and a capsule on its side if it has less than
/// the second.
const ON_CAP: f64 = 0.999;
const ON_SIDE: f64 = 0.02;

/// A pair whose manifolds can be recycled in this tick.
pub(crate) struct Recyclable<'a> {
    pair: &'a ShapePair<'a>,
    /// A mesh has only its pose here.
    shapes: [PosedConvex<'a>; 2],
    larger_side: usize,
    /// That of a capsule on a mesh, which carries the middles of its points and so can roll. Else it is zero.
    radius: f64,
}

impl<'a> Recyclable<'a> {
    /// `None` unless the two are slow, and had manifolds on the last tick. A round shape must not be able to roll off its points, or
    /// it would get a flat spot.
    #[inline(always)]
    pub fn new(pair: &'a ShapePair<'a>) -> Option<Self> {
        let pieces @ [a, b] = pair.colliders.map(|collider| collider.piece);
        if pair.motion() > MAX_MOTION * pair.size || a.is_sensor || b.is_sensor {
            return None;
        }
        // An outline stays the same only while its body turns about Z alone.
        let keeps_outline = |it: &ColliderRef| it.piece.is_planar || !it.body.activity.is_moving();
        if pair.is_planar()
            && (pair.mesh_side().is_some() || !pair.colliders.iter().all(keeps_outline))
        {
            return None;
        }
        let tilt = |shape: &PosedConvex, record: &ManifoldRecord| {
            (shape.rotation * DVec3::Y).dot(record.normal.as_dvec3()).abs()
        };
        let keeps_points = |shape: &PosedConvex, record: &ManifoldRecord| {
            !shape.convex.is_round()
                || matches!(shape.convex.core, ConvexCore::Frustum { .. })
                    && record.forces.iter().flatten().count() > 2
                    && tilt(shape, record) > ON_CAP
        };
        if let (Geometry::Convex(first), Geometry::Convex(second), [record]) =
            (&a.geometry, &b.geometry, pair.records)
        {
            let (shapes, radius) = (pair.pose([first, second]), |side: usize| {
                let is_endless = pieces[side].geometry.is_half_space();
                if is_endless { f64::INFINITY } else { pair.colliders[side].proxy.shape.radius() }
            });
            let larger_side = usize::from(radius(1) > radius(0));
            return shapes.iter().all(|it| keeps_points(it, record)).then_some(Self {
                pair,
                shapes,
                larger_side,
                radius: 0.0,
            });
        }
        let larger_side = pair.mesh_side().filter(|_| !pair.records.is_empty())?;
        let Geometry::Convex(convex) = &pieces[1 - larger_side].geometry else { return None };
        let mut convexes = [convex; 2];
        convexes[larger_side] = &FLAT_FACET;
        let shapes = pair.pose(convexes);
        let is_capsule = matches!(
            convex,
            Convex { core: ConvexCore::Capsule { radius: 0.0, .. }, stretch: None, .. }
        );
        let can_carry = |record: &ManifoldRecord| match is_capsule {
            true => {
                record.key.facets[larger_side] & ON_EDGE == 0
                    || !convex.is_ball() && tilt(&shapes[1 - larger_side], record) < ON_SIDE
            }
            false => keeps_points(&shapes[1 - larger_side], record),
        };
        let radius = if is_capsule { convex.radius.into() } else { 0.0 };
        pair.records.iter().all(can_carry).then_some(Self { pair, shapes, larger_side, radius })
    }

    /// Fills `manifolds` with those that are within the margin, for a tick of `dt`. Returns whether they are all the old ones.
    #[inline]
    pub fn add_to(
        &self,
        manifolds: &mut Manifolds,
        proxies: [ProxyId; 2],
        dt: f64,
        clipper: &mut Clipper,
    ) -> bool {
        let add = |manifolds: &mut Manifolds, facets: [u32; 2], kept: &KeptPoints| {
            let facets = FacetPair::new(self.shapes, facets, self.carry(kept)?);
            manifolds.push(Manifold::new(self.pair, proxies, facets, DVec3::ZERO, dt));
            manifolds.last_mut()?.record.kept_points = Some(*kept);
            Some(())
        };
        let records = self.pair.records;
        if records[0].kept_points.as_ref().is_some_and(|kept| self.can_use(kept))
            && records
                .iter()
                .try_for_each(|it| add(manifolds, it.key.facets, it.kept_points.as_ref()?))
                .is_some()
        {
            return true;
        }
        manifolds.clear();
        let found = self.find_points(clipper);
        let left_out =
            found.iter().filter(|(facets, kept, _)| add(manifolds, *facets, kept).is_none());
        let nearest = left_out.fold(f32::MAX, |least, &(_, _, separation)| least.min(separation));
        for kept in manifolds.iter_mut().filter_map(|it| it.record.kept_points.as_mut()) {
            kept.margin = kept.margin.min(nearest);
        }
        false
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

    /// The facets, the points and the separation of each contact that may come within the margin while it is recycled.
    #[inline(never)]
    fn find_points(&self, clipper: &mut Clipper) -> SmallVec<[([u32; 2], KeptPoints, f32); 2]> {
        let (&[&larger, &smaller], side) = (&self.larger_and_smaller(), self.larger_side);
        let wider = &self.pair.widened((MAX_DRIFT + MAX_MOTION) * self.pair.size);
        let keep = |facet: u32, contact: &ContactPoints| {
            let facets = if side == 0 { [facet, 0] } else { [0, facet] };
            (facets, self.keep(contact, wider.margin), contact.separation() as f32)
        };
        if let Geometry::Triangles(mesh, mesh_to_body) = &wider.colliders[side].piece.geometry
            && let Some(bounds) = wider.path_over(side, 1.0)
        {
            let contacts =
                MeshPair::new(wider, side, (mesh, mesh_to_body), smaller).contacts(bounds, clipper);
            return contacts.iter().map(|it| keep(it.facet, &it.contact)).collect();
        }
        let hint = wider.last_normal([0; 2]).map(|it| if side == 0 { it } else { -it });
        wider
            .contact(clipper, [larger, smaller], hint, wider.margin)
            .iter()
            .map(|it| keep(0, it))
            .collect()
    }

    /// The points of a `contact` within `margin`, which has the larger shape first.
    fn keep(&self, contact: &ContactPoints, margin: f64) -> KeptPoints {
        let [larger, smaller] = self.larger_and_smaller();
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
                * (point.position + contact.normal * (point.separation + self.radius)
                    - smaller.center);
            *slot =
                Some((on_smaller.as_vec3(), contact.normal.dot(point.position - origin) as f32));
        }
        kept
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
            let position = smaller.center + own_axes * on_smaller.as_dvec3() - normal * self.radius;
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
