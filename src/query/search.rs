//! One query, taken from the trees down to single convex shapes.

use crate::collision::body::PlacedPiece;
use crate::collision::world::PhysicsWorld;
use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};

use super::{
    gjk::{self, Meeting},
    hit::Hit,
    probe::Probe,
    rays::{Segment, has_closed_form},
    reach::{Reach, cost_limit, visit_nearest_first},
    rim::Rim,
    support::Support,
    way_out::WayOut,
};
use crate::{
    collision::{
        broad_phase::{Frame, ProxyId},
        rings::PosedRing,
        shapes::{
            convex::Convex,
            geometry::Geometry,
            posed::{PosedConvex, UPRIGHT_PLANE},
            triangle_mesh::TriangleMesh,
        },
    },
    math::{geometry::bounds::Bounds, sort::CompactSort},
};

/// How often a link of a ring is turned to face its meeting. Each time squares the error.
const LINK_TURNS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub probe: &'a Probe,
    /// The unit direction of a cast. With none, it looks for what is near the probe where that is.
    pub direction: Option<DVec3>,
    pub max_distance: f64,
    /// Whether a cast leaves out what it starts inside, and what it would go through because that is one-way.
    pub ignores_start: bool,
    pub passes_one_way: bool,
    pub sees: &'a dyn Fn(&PlacedPiece) -> bool,
}

/// A [`Hit`] in `f64`.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub placed: &'a PlacedPiece,
    pub distance: f64,
    pub point: DVec3,
    pub normal: DVec3,
    pub triangle: Option<u32>,
}

impl Found<'_> {
    /// Ties go by rank, so that nothing depends on the trees.
    fn order(&self, other: &Self) -> core::cmp::Ordering {
        let key = |it: &Self| {
            (it.placed.piece.rank, it.placed.piece.entity, it.placed.piece.index, it.triangle)
        };
        (self.distance + 0.0)
            .total_cmp(&(other.distance + 0.0))
            .then_with(|| key(self).cmp(&key(other)))
    }

    pub fn belt_velocity(&self) -> DVec3 {
        self.placed
            .piece
            .belt_velocity(self.placed.place.rotation)
            .reject_from_normalized(self.normal)
    }

    pub(super) fn hit(self) -> Hit {
        Hit {
            body: self.placed.body,
            part: self.placed.piece.entity,
            distance: self.distance as f32,
            point: self.point.as_vec3(),
            normal: self.normal.as_vec3(),
            triangle: self.triangle,
            velocity: (self.placed.place.velocity_at(self.point) + self.belt_velocity()).as_vec3(),
        }
    }
}

/// The nearest that has been found so far.
struct Best<'a> {
    found: Option<Found<'a>>,
    /// Nothing further is of interest.
    limit: f64,
}

impl<'a> Best<'a> {
    #[inline]
    fn offer(&mut self, found: Option<Found<'a>>) {
        if let Some(found) =
            found.filter(|new| self.found.is_none_or(|old| new.order(&old).is_lt()))
        {
            (self.found, self.limit) = (Some(found), found.distance.max(0.0));
        }
    }
}

impl Search<'_> {
    pub fn first<'s>(&self, scene: &'s PhysicsWorld) -> Option<Found<'s>> {
        let mut best = Best { found: None, limit: self.max_distance };
        self.visit_pieces(scene, |placed| {
            self.test_piece(placed, &mut best);
            best.limit
        });
        best.found
    }

    /// The nearest of each part, in order.
    pub fn all<'s>(&self, scene: &'s PhysicsWorld) -> Vec<Found<'s>> {
        let mut all = Vec::new();
        self.visit_pieces(scene, |placed| {
            let mut best = Best { found: None, limit: self.max_distance };
            self.test_piece(placed, &mut best);
            all.extend(best.found);
            self.max_distance
        });
        all.compact_sort_by(|one, other| {
            one.placed.piece.entity.cmp(&other.placed.piece.entity).then(one.order(other))
        });
        all.dedup_by_key(|found| found.placed.piece.entity);
        all.compact_sort_by(Found::order);
        all
    }

    /// Visits the pieces that it sees, for as long as they may be within the distance that `visit` returns.
    #[inline]
    fn visit_pieces<'s>(
        &self,
        scene: &'s PhysicsWorld,
        mut visit: impl FnMut(&'s PlacedPiece) -> f64,
    ) {
        let (Bounds { min, max }, mut limit) = (self.probe.bounds(), self.max_distance);
        for Frame { tree, origin, .. } in scene.broad_phase.frames() {
            let reach =
                Reach::new(Bounds { min: min - origin, max: max - origin }, self.direction, 0.0);
            let mut visit_leaf = |leaf: u32, limit: &mut f64| {
                let placed = scene.placed_piece(ProxyId::new(leaf));
                if (self.sees)(placed) {
                    *limit = visit(placed);
                }
                *limit
            };
            for &(leaf, _) in &tree.half_spaces {
                visit_leaf(leaf, &mut limit);
            }
            visit_nearest_first(
                &tree.bvh,
                limit,
                |min, max| reach.cost(min, max),
                |leaf| visit_leaf(leaf, &mut limit),
            );
        }
    }

    /// Whether the probe and a piece see each other along Z.
    fn is_planar_with(&self, placed: &PlacedPiece) -> bool {
        self.probe.is_planar
            || placed.piece.is_planar && self.direction.is_none_or(|direction| direction.z == 0.0)
    }

    fn test_piece<'s>(&self, placed: &'s PlacedPiece, best: &mut Best<'s>) {
        match &placed.piece.geometry {
            Geometry::Convex(convex) => {
                self.test_convex(placed, placed.place.pose(convex), None, best)
            }
            Geometry::Ring { .. } => self.test_ring(placed, best),
            Geometry::Triangles(mesh, mesh_to_body) => {
                self.test_mesh(placed, mesh, mesh_to_body, best)
            }
        }
    }

    fn test_convex<'s>(
        &self,
        placed: &'s PlacedPiece,
        target: PosedConvex,
        triangle: Option<u32>,
        best: &mut Best<'s>,
    ) {
        for probe in self.probe.posed() {
            if let Some(meeting) = self.meet(placed, target, probe, best.limit) {
                best.offer(
                    self.finish(placed, [target, probe], meeting)
                        .map(|found| Found { triangle, ..found }),
                );
            }
        }
    }

    /// The outside of a ring is its rim. Anywhere else it is a link, once that has turned to face the meeting.
    fn test_ring<'s>(&self, placed: &'s PlacedPiece, best: &mut Best<'s>) {
        let (geometry, place) = (&placed.piece.geometry, &placed.place);
        let (Geometry::Ring { links, .. }, Some(rim)) = (geometry, Rim::of(placed)) else {
            return;
        };
        for probe in self.probe.posed() {
            let Some(on_rim) = self.meet(placed, rim.disc, probe, best.limit) else { continue };
            if rim.is_solid_at(on_rim.point) {
                best.offer(self.finish(placed, [rim.disc, probe], on_rim));
                continue;
            }
            if self.direction.is_some() && on_rim.normal.is_none() {
                best.offer(self.start_in_ring(placed, links, probe));
            }
            for (facet, link) in (1..).zip(links) {
                let (unturned, ring) = (
                    place.pose(link),
                    PosedRing::new(geometry, facet, place.origin, place.rotation),
                );
                let limit = best.limit + link.bounding_radius();
                let (Some(ring), Some(first)) = (ring, self.meet(placed, unturned, probe, limit))
                else {
                    continue;
                };
                let turned = (0..LINK_TURNS).try_fold((unturned, first), |(_, meeting), _| {
                    let link = ring
                        .turn_link(unturned, ring.angle_to(unturned, self.focus(&meeting, probe)));
                    Some((link, self.meet(placed, link, probe, limit)?))
                });
                if let Some((link, meeting)) =
                    turned.filter(|(_, meeting)| meeting.distance <= best.limit)
                {
                    best.offer(self.finish(placed, [link, probe], meeting));
                }
            }
        }
    }

    /// The hit of a cast that starts inside the link that faces it. It may be on its way out, and miss every link that is unturned.
    fn start_in_ring<'s>(
        &self,
        placed: &'s PlacedPiece,
        links: &[Convex],
        probe: PosedConvex,
    ) -> Option<Found<'s>> {
        let place = &placed.place;
        let distance = |link: &PosedConvex| link.center.distance_squared(probe.center);
        let (facet, nearest) = (1..)
            .zip(links.iter().map(|link| place.pose(link)))
            .min_by(|(_, one), (_, other)| distance(one).total_cmp(&distance(other)))?;
        let ring = PosedRing::new(&placed.piece.geometry, facet, place.origin, place.rotation)?;
        let link = ring.turn_link(nearest, ring.angle_to(nearest, probe.center));
        let meeting = self.meet(placed, link, probe, 0.0).filter(|it| it.normal.is_none())?;
        self.finish(placed, [link, probe], meeting)
    }

    /// The point of the probe's core that a link should face.
    fn focus(&self, meeting: &Meeting, probe: PosedConvex) -> DVec3 {
        let gap = if self.direction.is_some() { 0.0 } else { meeting.distance };
        meeting.point
            + meeting.normal.unwrap_or_default()
                * (gap + Support::new(probe, self.probe.is_planar).radius)
    }

    fn test_mesh<'s>(
        &self,
        placed: &'s PlacedPiece,
        mesh: &TriangleMesh,
        mesh_to_body: &DAffine3,
        best: &mut Best<'s>,
    ) {
        let to_world = placed.place.body_to_world() * *mesh_to_body;
        let (to_mesh, bounds) = (to_world.inverse(), self.probe.bounds());
        let (origin, direction) = (
            to_mesh.transform_point3(self.probe.origin),
            self.direction.map(|it| to_mesh.matrix3 * it),
        );
        if self.direction.is_none() && placed.piece.is_sensor && mesh.contains(origin) {
            best.offer(Some(Found {
                placed,
                distance: 0.0,
                point: self.probe.origin,
                normal: DVec3::Y,
                triangle: None,
            }));
        }
        // A cast keeps its distances under any map, but the distance to a box has to be taken in the world.
        let reach = match direction {
            Some(_) => Reach::new(
                bounds.mapped(&to_mesh),
                direction,
                mesh.bounds.min.abs().max(mesh.bounds.max.abs()).max_element(),
            ),
            None => Reach::new(bounds, None, 0.0),
        };
        let cost = |min, max| {
            if direction.is_some() {
                reach.cost(min, max)
            } else {
                reach.mapped_cost(min, max, &to_world)
            }
        };
        let ray_direction = direction.filter(|_| self.probe.is_point() && !self.probe.is_planar);
        visit_nearest_first(&mesh.tree, best.limit, cost, |leaf| {
            let limit = cost_limit(best.limit);
            let is_in_reach =
                |bounds: Bounds| cost(bounds.min.as_vec3a(), bounds.max.as_vec3a()) < limit;
            mesh.for_each_in_leaf(leaf, is_in_reach, |index| {
                let triangle = Some(index);
                let Some(direction) = ray_direction else {
                    return self.test_convex(
                        placed,
                        placed.place.pose(&mesh.triangle(index, mesh_to_body)),
                        triangle,
                        best,
                    );
                };
                let (ray, corners @ [a, b, c]) =
                    (Segment { origin, direction, limit: best.limit }, mesh.corners(index));
                best.offer(ray.crossing(corners).and_then(|distance| {
                    let facing = (b - a).cross(c - a);
                    let normal =
                        (to_mesh.matrix3.transpose() * facing * -facing.dot(direction).signum())
                            .try_normalize()?;
                    let point = self.probe.origin + self.direction? * distance;
                    self.is_stopped_by(placed, point, normal).then_some(Found {
                        placed,
                        distance,
                        point,
                        normal,
                        triangle,
                    })
                }));
            });
            best.limit
        });
    }

    /// Where one convex shape of the probe meets one of a piece, within `limit`.
    #[inline]
    fn meet(
        &self,
        placed: &PlacedPiece,
        target: PosedConvex,
        probe: PosedConvex,
        limit: f64,
    ) -> Option<Meeting> {
        let is_planar = self.is_planar_with(placed);
        if let Some(direction) = self.direction
            && self.probe.is_point()
            && !(is_planar || placed.piece.is_flat)
            && has_closed_form(target.convex)
        {
            return Segment { origin: probe.center, direction, limit }.cast(target);
        }
        let [target, probe] = [target, probe].map(|shape| Support::new(shape, is_planar));
        if target
            .plane_normal()
            .is_some_and(|normal| target.seen(normal).length() <= UPRIGHT_PLANE.into())
        {
            return None;
        }
        let mut meeting = match self.direction {
            Some(direction) => gjk::cast(&target, &probe, direction, limit),
            None => Some(gjk::nearest(&target, &probe, gjk::touching_gap(&target, &probe)))
                .filter(|it| it.distance <= limit),
        }?;
        if is_planar {
            meeting.point.z = self.probe.origin.z;
        }
        Some(meeting)
    }

    /// Gives a meeting of a target and a probe that overlap its normal and its depth. `None` if it is to be left out.
    #[inline]
    fn finish<'s>(
        &self,
        placed: &'s PlacedPiece,
        shapes: [PosedConvex; 2],
        meeting: Meeting,
    ) -> Option<Found<'s>> {
        let Meeting { distance, point, normal } = meeting;
        let way_out = || self.way_out(placed, shapes, meeting);
        let (normal, distance) = match (normal, self.direction) {
            (Some(normal), _) if distance >= 0.0 => (normal, distance),
            (_, None) => way_out().map_or((DVec3::Y, distance), |way| (way.normal, -way.depth)),
            _ if self.ignores_start => return None,
            (_, Some(direction)) if self.probe.is_point() => (-direction, 0.0),
            (_, Some(direction)) => (way_out().map_or(-direction, |way| way.normal), 0.0),
        };
        self.is_stopped_by(placed, point, normal).then_some(Found {
            placed,
            distance,
            point,
            normal,
            triangle: None,
        })
    }

    /// How a probe leaves a target that it overlaps: as a contact would push it, or into a ring's hole if that is nearer.
    #[cold]
    fn way_out(
        &self,
        placed: &PlacedPiece,
        shapes @ [_, probe]: [PosedConvex; 2],
        meeting: Meeting,
    ) -> Option<WayOut> {
        let is_planar = self.is_planar_with(placed);
        let pushed = match meeting.normal {
            Some(normal) => WayOut { normal, depth: -meeting.distance },
            None => WayOut::by_contact(shapes, is_planar)?,
        };
        let into_hole =
            Rim::of(placed).and_then(|rim| rim.way_into_hole(Support::new(probe, is_planar)));
        Some(into_hole.filter(|way| way.depth < pushed.depth).unwrap_or(pushed))
    }

    fn is_stopped_by(
        &self,
        PlacedPiece { piece, place, .. }: &PlacedPiece,
        point: DVec3,
        normal: DVec3,
    ) -> bool {
        !(self.passes_one_way && piece.is_one_way())
            || piece.faces(normal, place.rotation)
                && !piece.is_facing_inward(point, normal, &place.body_to_world())
    }
}
