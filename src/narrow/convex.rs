//! The contact of two convex shapes of a pair.

use bevy::math::DVec3;

use super::persistent_points::PersistentPoints;
use crate::{
    collision::shape_pair::{ShapePair, smaller_side},
    geometry::{
        contact::Clipper,
        points::{ContactPoint, ContactPoints},
        support::Support,
    },
    shape::{
        convex::ConvexCore,
        geometry::Geometry,
        posed::PosedConvex,
        tolerances::{MAX_POINTS, SAME_NORMAL, SAME_POINT},
    },
};

impl ShapePair<'_> {
    /// Its two `shapes`, as they see each other.
    #[inline(always)]
    pub fn supports<'a>(&self, [a, b]: [PosedConvex<'a>; 2]) -> [Support<'a>; 2] {
        [Support::new(a, self.is_planar()), Support::new(b, self.is_planar())]
    }

    /// The normal that two `facets` last had, from which the search for their new one starts.
    pub fn last_normal(&self, facets: [u32; 2]) -> Option<DVec3> {
        let record = self.records.iter().find(|record| record.key.facets == facets)?;
        let normal = record.normal.as_dvec3();
        (if self.is_planar() { normal.with_z(0.0) } else { normal }).try_normalize()
    }

    /// The points of two `shapes` that are within `margin` of each other. A `hint` is a normal that they have lately had.
    pub fn contact(
        &self,
        clipper: &mut Clipper,
        shapes: [PosedConvex; 2],
        hint: Option<DVec3>,
        margin: f64,
    ) -> Option<ContactPoints> {
        let [a, b] = self.supports(shapes);
        let normal = clipper.collide([&a, &b], hint, margin, self.size)?;
        self.reduce(normal, &mut clipper.candidates, margin, shapes[0])
    }

    /// As [`contact`](Self::contact), for a shape of each of its sides in order. One that cannot be pushed has its faces preferred.
    #[inline]
    pub fn contact_of_sides(
        &self,
        clipper: &mut Clipper,
        [a, b]: [PosedConvex; 2],
        hint: Option<DVec3>,
    ) -> Option<ContactPoints> {
        if self.colliders[1].body.activity.can_be_pushed() {
            return self.contact(clipper, [a, b], hint, self.margin);
        }
        self.contact(clipper, [b, a], hint.map(|it| -it), self.margin).map(ContactPoints::flipped)
    }

    /// The points of `shape` against the plane with `normal` that `ground` just reaches, as if that were endless.
    pub fn contact_with_plane(
        &self,
        clipper: &mut Clipper,
        [ground, shape]: [PosedConvex; 2],
        normal: DVec3,
    ) -> Option<ContactPoints> {
        let origin =
            shape.center + normal * (ground.support_distance(normal) - normal.dot(shape.center));
        clipper.over_plane(origin, normal, &Support::new(shape, self.is_planar()), self.margin);
        self.reduce(normal, &mut clipper.candidates, self.margin, ground)
    }

    /// The points of the second of `shapes` over the face of the first that has this `normal`. `None` if none has.
    pub fn contact_with_face(
        &self,
        clipper: &mut Clipper,
        shapes: [PosedConvex; 2],
        normal: DVec3,
    ) -> Option<ContactPoints> {
        let [ground, shape] = self.supports(shapes);
        clipper.candidates.clear();
        clipper.find_faces([&ground, &shape], normal);
        if clipper.faces[0].best(normal).normal.dot(normal) > SAME_NORMAL {
            clipper.clip_faces([&ground, &shape], normal, self.size);
        }
        self.reduce(normal, &mut clipper.candidates, self.margin, shapes[0])
    }

    /// The few of `candidates` within `margin` that will serve best. In 2D they are put at the z of the `first` shape.
    pub fn reduce(
        &self,
        normal: DVec3,
        candidates: &mut Vec<ContactPoint>,
        margin: f64,
        first: PosedConvex,
    ) -> Option<ContactPoints> {
        if self.is_planar() {
            candidates.iter_mut().for_each(|point| point.position.z = first.center.z);
        } else if candidates.len() > MAX_POINTS && self.may_have_spare_corners() {
            let side = smaller_side(self.squared_radii([false; 2]));
            let paths = [side, 1 - side].map(|side| self.colliders[side].trajectory);
            let [own, other] = paths.map(|it| it.angular_velocity.normalize_or_zero() * it.turn);
            let up = normal * normal.dot(paths[0].pivot - candidates[0].position).signum();
            let old = PersistentPoints::new(self.records, paths[0].pivot, self.size);
            if let Some(chosen) = old.choose(candidates, normal, up.cross(own - other)) {
                candidates.clear();
                candidates.extend(chosen);
            }
        }
        ContactPoints::reduce(normal, candidates, margin, SAME_POINT * self.size)
    }

    /// Whether either piece may lie on a face with more corners than a manifold has points.
    fn may_have_spare_corners(&self) -> bool {
        self.colliders.iter().any(|it| match &it.piece.geometry {
            Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. } => {
                matches!(convex.core, ConvexCore::Hull(_) | ConvexCore::Frustum { .. })
            }
            Geometry::Triangles(..) => false,
        })
    }
}
