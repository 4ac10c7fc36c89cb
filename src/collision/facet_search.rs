//! Taking two pieces apart into the pairs of convex shapes that are near each other.

use bevy::math::{DAffine3, DVec3};

use super::{
    convex_pair::{points::ContactPoint, scratch::NarrowPhaseScratch},
    facet_pair::{FacetPair, without_false_links},
    mesh_planes::{FlatStretch, MeshTriangle},
    rings::{PosedRing, focus_on},
    shape_pair::ShapePair,
    shapes::{convex::Convex, geometry::Geometry, posed::PosedConvex},
    time_of_impact::comes_within,
    tolerances::{FAST_MOTION, LINEAR_SLOP},
    volume::Volume,
};
use crate::math::{geometry::bounds::Bounds, sort::CompactSort};

/// One convex shape of a piece, and its number.
struct NumberedFacet {
    number: u32,
    convex: Convex,
}

impl ShapePair<'_> {
    /// Whether any two facets may meet. A ring counts as a solid disc.
    pub fn may_meet(&self, scratch: &mut NarrowPhaseScratch) -> bool {
        self.configure(scratch);
        let [firsts, seconds] = [0, 1].map(|side| self.facets(side, false, scratch.is_planar));
        let spare = self.margin - self.travel.length();
        firsts.iter().any(|first| {
            seconds.iter().any(|second| {
                let shapes = self.pose([&first.convex, &second.convex]);
                comes_within(scratch, shapes, self.travel, spare)
            })
        })
    }

    /// Visits each two convex shapes that are within the margin, in the order of their facets.
    pub fn for_each_facet_pair(
        &self,
        scratch: &mut NarrowPhaseScratch,
        mut visit: impl FnMut(&mut NarrowPhaseScratch, FacetPair),
    ) {
        let [a, b] = self.colliders.map(|collider| collider.piece);
        self.configure(scratch);
        if let (Geometry::Convex(first), Geometry::Convex(second)) = (&a.geometry, &b.geometry) {
            if let Some(pair) = self.facet_pair(scratch, self.pose([first, second]), [0, 0]) {
                visit(scratch, pair);
            }
            return;
        }
        // A ring is first taken as a solid disc, whose rim is exactly round. If the contact turns out to
        // be in its hole, it is taken as its links instead.
        let mut uses_links = [false; 2];
        loop {
            let [firsts, seconds] =
                [0, 1].map(|side| self.facets(side, uses_links[side], scratch.is_planar));
            let mut pairs = self.facet_pairs(scratch, [&firsts, &seconds]);
            let needs_links = |side: usize| {
                !uses_links[side] && pairs.iter().any(|pair| self.is_in_hole(side, pair))
            };
            if let Some(side) = (0..2).find(|&side| needs_links(side)) {
                uses_links[side] = true;
                continue;
            }
            if uses_links != [false; 2] {
                pairs = without_false_links(&pairs, self.size);
            }
            return pairs.into_iter().for_each(|pair| visit(scratch, pair));
        }
    }

    /// Each two of the `facets` of the two sides that are within the margin, in order.
    fn facet_pairs<'b>(
        &self,
        scratch: &mut NarrowPhaseScratch,
        facets: [&'b [NumberedFacet]; 2],
    ) -> Vec<FacetPair<'b>> {
        let mut pairs = Vec::new();
        let Some(mesh_side) = self.mesh_side().filter(|_| !scratch.is_planar) else {
            for a in facets[0] {
                for b in facets[1] {
                    pairs.extend(self.facet_pair(
                        scratch,
                        self.pose([&a.convex, &b.convex]),
                        [a.number, b.number],
                    ));
                }
            }
            return pairs;
        };
        let triangles = facets[mesh_side].iter().filter_map(|facet| {
            MeshTriangle::new(facet.number, self.colliders[mesh_side].pose(&facet.convex))
        });
        for stretch in FlatStretch::group(triangles, self.size) {
            for facet in facets[1 - mesh_side] {
                self.add_stretch(scratch, &stretch, mesh_side, facet, &mut pairs);
            }
        }
        pairs.compact_sort_by_key(|pair| pair.facets);
        pairs
    }

    /// Adds the contact of `facet` with the plane of `stretch`, or if that will not do, with each of its triangles.
    fn add_stretch<'b>(
        &self,
        scratch: &mut NarrowPhaseScratch,
        stretch: &FlatStretch<'b>,
        mesh_side: usize,
        facet: &'b NumberedFacet,
        pairs: &mut Vec<FacetPair<'b>>,
    ) {
        let shape = self.colliders[1 - mesh_side].pose(&facet.convex);
        let mut collide = |ground: PosedConvex<'b>, number: u32| match mesh_side {
            0 => self.facet_pair(scratch, [ground, shape], [number, facet.number]),
            _ => self.facet_pair(scratch, [shape, ground], [facet.number, number]),
        };
        // A longer way could cross a hole between its ends.
        let is_way_short = self.travel.length() <= FAST_MOTION * self.size;
        if let Some((normal, height)) = stretch.normal_and_height(shape.center) {
            let plane = PosedConvex::half_space(shape.center - normal * height, normal);
            let Some(pair) = collide(plane, stretch.triangles[0].number) else { return };
            let travel = if mesh_side == 0 { self.travel } else { -self.travel };
            if is_way_short && stretch.holds(&pair.contact, shape, travel) {
                return pairs.push(pair);
            }
        }
        let near = stretch.triangles.iter().filter(|it| !it.is_beside(shape, self.margin));
        pairs.extend(near.filter_map(|triangle| collide(triangle.facet, triangle.number)));
    }

    fn facet_pair<'b>(
        &self,
        scratch: &mut NarrowPhaseScratch,
        mut shapes: [PosedConvex<'b>; 2],
        facets: [u32; 2],
    ) -> Option<FacetPair<'b>> {
        let mut contact = scratch.contact_points(shapes[0], shapes[1], self.margin)?;
        let mut is_askew = false;
        for side in 0..2 {
            if let Some(ring) = PosedRing::of_link(self.colliders[side], facets[side]) {
                let focus = focus_on(shapes[1 - side], &contact, 1 - side);
                let angle = ring.angle_to(shapes[side], focus);
                is_askew |= !ring.can_turn_by(angle);
                shapes[side] = ring.turn_link(shapes[side], angle);
                contact = scratch.contact_points(shapes[0], shapes[1], self.margin)?;
            }
        }
        Some(FacetPair { is_askew, ..FacetPair::new(shapes, facets, contact) })
    }

    /// Whether `side` is a ring, and the contact with its solid disc is where the ring has no matter.
    fn is_in_hole(&self, side: usize, pair: &FacetPair) -> bool {
        let Geometry::Ring { hole_radius, wall, .. } = self.colliders[side].piece.geometry else {
            return false;
        };
        let (disc, contact) = (pair.shapes[side], &pair.contact);
        // A torus is a disc with rounding. A point counts by where it is under that, or a tilt would put the far rim in the hole.
        let rounding = f64::from(disc.convex.radius);
        let is_near_axis = |point: &ContactPoint| {
            let along_normal = if side == 0 { -rounding } else { point.separation + rounding };
            let on_disc = point.position + contact.normal * along_normal;
            (on_disc - disc.center).cross(disc.rotation * DVec3::Y).length() < hole_radius
        };
        let is_past_wall = contact.separation() < -0.5 * wall.max(LINEAR_SLOP * self.size);
        is_past_wall || contact.points.iter().any(is_near_axis)
    }

    /// The world bounds of all that the other piece may cover, as seen from `side`. `None` if it is endless.
    fn bounds_of_other(&self, side: usize, is_planar: bool) -> Option<Bounds> {
        let (own, other) = (self.colliders[side], self.colliders[1 - side]);
        let Volume::Box(start) = other.proxy.shape.volume(other.trajectory) else {
            return None;
        };
        let spare = self.margin - self.travel.length();
        let travel = if side == 0 { self.travel } else { -self.travel };
        let mut bounds = Bounds {
            min: start.min + travel.min(DVec3::ZERO) - spare,
            max: start.max + travel.max(DVec3::ZERO) + spare,
        };
        if is_planar {
            let depth = own.piece.bounds.mapped(&own.trajectory.body_to_world());
            (bounds.min.z, bounds.max.z) = (depth.min.z - spare, depth.max.z + spare);
        }
        Some(bounds)
    }

    /// The convex shapes of one side that are near the other.
    fn facets(&self, side: usize, uses_links: bool, is_planar: bool) -> Vec<NumberedFacet> {
        let (own, other) = (self.colliders[side], self.colliders[1 - side]);
        let near = self.bounds_of_other(side, is_planar);
        match &own.piece.geometry {
            Geometry::Ring { links, .. } if uses_links => {
                let body = own.trajectory;
                let near = near.map(|near| near.mapped(&DAffine3::from_translation(-body.origin)));
                let is_near =
                    |link: &Convex| near.is_none_or(|it| link.bounds(body.rotation).overlaps(it));
                let numbered = (1..).zip(links).filter(|(_, link)| is_near(link));
                numbered
                    .map(|(number, link)| NumberedFacet { number, convex: link.clone() })
                    .collect()
            }
            Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. } => {
                vec![NumberedFacet { number: 0, convex: convex.clone() }]
            }
            Geometry::Triangles(mesh, mesh_to_body) => {
                // Neither a half-space nor another mesh can be pushed, so only a sensor would ask.
                let is_mesh = matches!(other.piece.geometry, Geometry::Triangles(..));
                let Some(near) = near.filter(|_| !is_mesh) else { return Vec::new() };
                let mut numbers =
                    mesh.triangles_in(near, &(own.trajectory.body_to_world() * *mesh_to_body));
                numbers.sort_unstable();
                let facet =
                    |number| NumberedFacet { number, convex: mesh.triangle(number, mesh_to_body) };
                numbers.into_iter().map(facet).collect()
            }
        }
    }
}
