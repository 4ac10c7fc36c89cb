//! One query, taken from the trees down to single convex shapes.

use bevy::{
    ecs::entity::Entity,
    math::{DAffine3, DVec3},
};
use smallvec::SmallVec;

use super::{
    found::{Found, Nearest},
    probe::Probe,
    reach::{Reach, cost_limit, visit_nearest_first},
    rim::{Penetration, Rim},
};
use crate::{
    collision::{
        body::PlacedPiece,
        broad_phase::{Frame, ProxyId},
        world::PhysicsWorld,
    },
    geometry::{
        cast::{ConvexHit, cast, query_size},
        distance::{overlap, separation},
        rays::{Segment, has_closed_form},
        support::Support,
    },
    math::{geometry::bounds::Bounds, sort::CompactSort},
    shape::{
        convex::Convex, geometry::Geometry, mesh::CollisionMesh, posed::PosedConvex,
        tolerances::MAX_DISTANCE,
    },
};

/// Two hits of a cast within this share of the probe's radius of each other are one.
const SAME_HIT: f64 = 1e-4;

/// A gap of this share of the lengths that bear on it is well over any at which two shapes touch.
const CLEAR: f64 = 1e-4;

/// A probe rests on a surface if it is in that by less than this share of its depth along the normal.
const MAX_SUNK: f64 = 0.25;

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

impl Search<'_> {
    pub fn first<'s>(&self, scene: &'s PhysicsWorld) -> Option<Found<'s>> {
        let mut best = self.nearest();
        loop {
            self.visit_pieces(scene, |placed| {
                self.test_piece(placed, &mut best);
                best.limit
            });
            if !best.start_again() {
                return best.take().map(|found| self.clamped(found));
            }
        }
    }

    /// The nearest of each part, in order.
    pub fn all<'s>(&self, scene: &'s PhysicsWorld) -> SmallVec<[Found<'s>; 4]> {
        let (mut all, mut best) = (SmallVec::<[Found; 4]>::new(), self.nearest());
        if self.ignores_start && self.direction.is_some() && !self.probe.is_point() {
            Search { max_distance: 0.0, ..*self }.visit_pieces(scene, |placed| {
                self.test_piece(placed, &mut best);
                best.take();
                0.0
            });
        }
        self.visit_pieces(scene, |placed| {
            self.test_piece(placed, &mut best);
            if let Some(found) = best.take() {
                all.push(found);
            }
            self.max_distance
        });
        all.compact_sort_by(|one, other| {
            one.placed.piece.entity.cmp(&other.placed.piece.entity).then(one.order(other))
        });
        all.dedup_by_key(|found| found.placed.piece.entity);
        all.compact_sort_by(Found::order);
        all.iter_mut().for_each(|found| *found = self.clamped(*found));
        all
    }

    /// The bodies that the probe overlaps, each once and in order.
    pub fn bodies(&self, scene: &PhysicsWorld) -> Vec<Entity> {
        let mut bodies = Vec::new();
        self.visit_pieces(scene, |placed| {
            if self.overlaps(placed) {
                bodies.push(placed.body);
            }
            0.0
        });
        bodies.sort_unstable();
        bodies.dedup();
        bodies
    }

    #[inline]
    fn overlaps(&self, placed: &PlacedPiece) -> bool {
        let Geometry::Convex(convex) = &placed.piece.geometry else {
            let mut best = self.nearest();
            self.test_piece(placed, &mut best);
            return best.take().is_some();
        };
        let is_planar = self.is_planar_with(placed);
        let target = Support::new(placed.place.pose(convex), is_planar);
        !target.has_no_outline()
            && self.probe.posed().any(|probe| {
                let probe = Support::new(probe, is_planar);
                overlap([&target, &probe], query_size(&target, &probe))
            })
    }

    fn nearest<'s>(&self) -> Nearest<'s> {
        let convexes = self.probe.convexes.iter().filter(|_| self.direction.is_some());
        Nearest::new(
            self.max_distance,
            SAME_HIT * convexes.map(Convex::bounding_radius).fold(0.0, f64::max),
            self.probe.is_planar,
        )
    }

    /// A cast that starts inside has gone no distance.
    fn clamped<'s>(&self, found: Found<'s>) -> Found<'s> {
        let least = if self.direction.is_some() { 0.0 } else { f64::NEG_INFINITY };
        Found { distance: found.distance.max(least), ..found }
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
            if tree.bvh.is_empty() && tree.half_spaces.is_empty() {
                continue;
            }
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
            if self.direction.is_none() && self.max_distance == 0.0 {
                reach.visit_overlaps(&tree.bvh, self.probe.box_test(), |leaf| {
                    _ = visit_leaf(leaf, &mut limit)
                });
                continue;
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

    fn test_piece<'s>(&self, placed: &'s PlacedPiece, best: &mut Nearest<'s>) {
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
        best: &mut Nearest<'s>,
    ) {
        for probe in self.probe.posed() {
            if let Some(meeting) = self.meet(placed, target, probe, best.limit) {
                if meeting.normal.is_none() && self.ignores_start {
                    best.starts.extend(
                        self.start_on(placed, [target, probe]).map(|it| Found { triangle, ..it }),
                    );
                }
                best.offer(
                    self.finish(placed, [target, probe], meeting)
                        .map(|found| Found { triangle, ..found }),
                );
            }
        }
    }

    fn test_mesh<'s>(
        &self,
        placed: &'s PlacedPiece,
        mesh: &CollisionMesh,
        mesh_to_body: &DAffine3,
        best: &mut Nearest<'s>,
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
            let within = self.path_bounds(bounds, best.limit).mapped(&to_mesh);
            mesh.for_each_in_leaf(leaf, within, is_in_reach, |index| {
                let triangle = Some(index);
                let Some(direction) = ray_direction else {
                    let corners = mesh.corners(index).map(|it| to_world.transform_point3(it));
                    if !self.is_planar_with(placed) && self.is_clear_of(corners, best.limit) {
                        return;
                    }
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

    /// The space that it may meet anything in, if the probe has these `bounds`.
    fn path_bounds(&self, Bounds { min, max }: Bounds, limit: f64) -> Bounds {
        let limit = limit.min(MAX_DISTANCE);
        let [back, on] = match self.direction {
            Some(direction) => {
                [DVec3::min, DVec3::max].map(|it| it(direction * limit, DVec3::ZERO))
            }
            None => [-limit, limit].map(DVec3::splat),
        };
        Bounds { min: min + back, max: max + on }
    }

    /// Whether the plane of a triangle, or one across an edge, parts it from the probe for all of the way to `limit`.
    fn is_clear_of(&self, corners @ [a, b, c]: [DVec3; 3], limit: f64) -> bool {
        let margin = CLEAR * (a.distance(b) + a.distance(c) + a.distance(self.probe.origin));
        let parts = |axis: DVec3, corner: DVec3| {
            let Some(axis) = axis.try_normalize() else { return false };
            let closing = self.direction.map_or(1.0, |it| (-it.dot(axis)).max(0.0));
            let front = axis.dot(corner) + closing * limit.min(f64::MAX) + margin;
            self.probe.posed().all(|probe| -probe.support_distance(-axis) > front)
        };
        let normal = (b - a).cross(c - a);
        parts(normal * normal.dot(self.probe.origin - a).signum(), a)
            || (0..3).any(|side| {
                let (from, to) = (corners[side], corners[(side + 1) % 3]);
                parts((to - from).cross(normal), from)
            })
    }

    /// Where one convex shape of the probe meets one of a piece, within `limit`.
    #[inline(always)]
    pub(super) fn meet(
        &self,
        placed: &PlacedPiece,
        target: PosedConvex,
        probe: PosedConvex,
        limit: f64,
    ) -> Option<ConvexHit> {
        let is_planar = self.is_planar_with(placed);
        if let Some(direction) = self.direction
            && self.probe.is_point()
            && !(is_planar || placed.piece.is_flat)
            && has_closed_form(target.convex)
        {
            return Segment { origin: probe.center, direction, limit }.cast(target);
        }
        let [target, probe] = [Support::new(target, is_planar), Support::new(probe, is_planar)];
        let mut meeting = match self.direction {
            Some(direction) => cast(&target, &probe, direction, limit)?,
            None => Some(self.nearest_of(&target, &probe, limit))
                .filter(|it| it.distance <= limit && !target.has_no_outline())?,
        };
        if is_planar {
            meeting.point.z = self.probe.origin.z;
        }
        Some(meeting)
    }

    /// Where the two are nearest or deepest, if that is within `limit`.
    fn nearest_of(&self, target: &Support, probe: &Support, limit: f64) -> ConvexHit {
        let nearest = separation([target, probe], None, limit, query_size(target, probe));
        ConvexHit { distance: nearest.distance, point: nearest.point, normal: Some(nearest.normal) }
    }

    /// The surface of a target that the probe starts in, if it only rests on that.
    #[cold]
    fn start_on<'s>(&self, placed: &'s PlacedPiece, shapes: [PosedConvex; 2]) -> Option<Found<'s>> {
        (!self.probe.is_point()).then_some(())?;
        let [target, probe] = shapes.map(|shape| Support::new(shape, self.is_planar_with(placed)));
        let ConvexHit { distance, point, normal } = self.nearest_of(&target, &probe, f64::INFINITY);
        let normal = normal?;
        let width = shapes[1].support_distance(normal) + shapes[1].support_distance(-normal);
        (-distance < MAX_SUNK * width && self.is_stopped_by(placed, point, normal))
            .then_some(Found { placed, distance, point, normal, triangle: None })
    }

    /// Gives a meeting of a target and a probe that overlap its normal and its depth. `None` if it is to be left out.
    #[inline]
    pub(super) fn finish<'s>(
        &self,
        placed: &'s PlacedPiece,
        shapes: [PosedConvex; 2],
        meeting: ConvexHit,
    ) -> Option<Found<'s>> {
        let ConvexHit { distance, point, normal } = meeting;
        let (normal, distance) = match (normal, self.direction) {
            (Some(normal), _) if distance >= 0.0 => (normal, distance),
            (_, Some(_)) if self.ignores_start => return None,
            (_, Some(direction)) if self.probe.is_point() => (-direction, 0.0),
            _ => {
                let Penetration { normal, depth } = self.way_out(placed, shapes, meeting);
                (normal, -depth)
            }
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
    fn way_out(
        &self,
        placed: &PlacedPiece,
        shapes: [PosedConvex; 2],
        meeting: ConvexHit,
    ) -> Penetration {
        let seen = |shape| Support::new(shape, self.is_planar_with(placed));
        let ConvexHit { distance, normal, .. } = match meeting.normal {
            Some(_) => meeting,
            None => self.nearest_of(&seen(shapes[0]), &seen(shapes[1]), f64::INFINITY),
        };
        let pushed = Penetration { normal: normal.unwrap_or(DVec3::Y), depth: -distance.min(0.0) };
        let into_hole = Rim::of(placed).and_then(|rim| rim.way_into_hole(seen(shapes[1])));
        into_hole.filter(|way| way.depth < pushed.depth).unwrap_or(pushed)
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
