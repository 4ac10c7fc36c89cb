//! Taking two pieces apart into the pairs of convex shapes that are near each other.

use bevy::math::{DAffine3, DVec3};

use super::{
    mesh::{FLAT_FACET, MeshContact, MeshPair},
    rings::{PosedRing, focus_on, is_in_hole},
};
use crate::{
    collision::{
        body::ColliderRef,
        facet_pair::{FacetPair, without_false_links},
        shape_pair::ShapePair,
    },
    geometry::{cast::comes_within, contact::Clipper},
    math::{
        geometry::{bounds::Bounds, polytope::greatest},
        sort::CompactSort,
    },
    shape::{
        convex::Convex,
        geometry::{Geometry, ON_EDGE},
    },
};

/// Two rings may touch all the way round if their axes have this cosine.
const STACKED: f64 = 0.98;

/// One convex shape of a piece, and its number.
struct NumberedFacet {
    number: u32,
    convex: Convex,
}

impl ShapePair<'_> {
    /// Whether any two facets may meet. A ring counts as a solid disc.
    pub fn may_meet(&self) -> bool {
        let [firsts, seconds] = [0, 1].map(|side| self.facets(side, false));
        let spare = self.margin - self.distance;
        firsts.iter().any(|first| {
            seconds.iter().any(|second| {
                let [a, b] = self.supports(self.pose([&first.convex, &second.convex]));
                comes_within([&a, &b], self.travel, spare)
            })
        })
    }

    /// As [`for_each_facet_pair`](Self::for_each_facet_pair), but a solid mesh is one surface. A face of that
    /// leaves out what is going to miss it.
    pub fn for_each_contact(
        &self,
        clipper: &mut Clipper,
        mut visit: impl FnMut(&mut Clipper, FacetPair),
    ) {
        let is_solid = !(self.is_planar() || self.colliders.iter().any(|it| it.piece.is_sensor));
        if let Some(side) = self.mesh_side().filter(|_| is_solid)
            && let (ground, other) = (self.colliders[side], self.colliders[1 - side])
            && let Geometry::Triangles(mesh, mesh_to_body) = &ground.piece.geometry
            && let Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. } =
                &other.piece.geometry
            && let Some(bounds) = self.path_over(side, 1.0)
            && let shape = other.pose(convex)
            && let contacts =
                MeshPair::new(self, side, (mesh, mesh_to_body), shape).contacts(bounds, clipper)
            && !contacts
                .iter()
                .any(|it| is_in_hole(&other.piece.geometry, shape, &it.contact, 1, self.size))
        {
            for MeshContact { facet, contact, is_smooth } in contacts {
                let triangle = (facet & ON_EDGE != 0).then(|| ground.piece.geometry.facet(facet));
                let ground = ground.pose(triangle.as_deref().unwrap_or(&FLAT_FACET));
                let pair = FacetPair::new([ground, shape], [facet, 0], contact);
                visit(
                    clipper,
                    FacetPair { is_smooth, ..if side == 0 { pair } else { pair.flipped() } },
                );
            }
        } else {
            self.for_each_facet_pair(clipper, visit);
        }
    }

    /// Visits each two convex shapes that are within the margin, in the order of their facets.
    pub fn for_each_facet_pair(
        &self,
        clipper: &mut Clipper,
        mut visit: impl FnMut(&mut Clipper, FacetPair),
    ) {
        let [a, b] = self.colliders.map(|collider| collider.piece);
        if let (Geometry::Convex(first), Geometry::Convex(second)) = (&a.geometry, &b.geometry) {
            let shapes = self.pose([first, second]);
            if let Some(contact) = self.contact_of_sides(clipper, shapes, self.last_normal([0; 2]))
            {
                visit(clipper, FacetPair::new(shapes, [0; 2], contact));
            }
            return;
        }
        // A ring is first taken as a solid disc, whose rim is exactly round. If the contact turns out to
        // be in its hole, it is taken as its links instead.
        let mut uses_links = [self.are_crossed_tori(); 2];
        loop {
            let [firsts, seconds] = [0, 1].map(|side| self.facets(side, uses_links[side]));
            let both = self.near_facets([&firsts, &seconds], uses_links == [true; 2]).into_iter();
            let mut pairs =
                Vec::from_iter(both.filter_map(|facets| self.facet_pair(clipper, facets)));
            let needs_links = |side: usize| {
                let geometry = &self.colliders[side].piece.geometry;
                !uses_links[side]
                    && pairs.iter().any(|it| {
                        is_in_hole(geometry, it.shapes[side], &it.contact, side, self.size)
                    })
            };
            if let Some(side) = (0..2).find(|&side| needs_links(side)) {
                uses_links[side] = true;
                continue;
            }
            if uses_links != [false; 2] {
                pairs = without_false_links(&pairs, self.size);
            }
            return pairs.into_iter().for_each(|pair| visit(clipper, pair));
        }
    }

    /// Whether both are tori, and do not lie one on the other. Their links are as round as their discs, and far cheaper.
    fn are_crossed_tori(&self) -> bool {
        let axis = |it: ColliderRef| match &it.piece.geometry {
            Geometry::Ring { rim, .. } if rim.radius > 0.0 => {
                Some(it.pose(rim).rotation * DVec3::Y)
            }
            _ => None,
        };
        let [a, b] = self.colliders.map(axis);
        !self.is_planar() && a.zip(b).is_some_and(|(a, b)| a.dot(b).abs() < STACKED)
    }

    /// Each two of the `facets` of its sides that may be within the margin, in order. If they `are_links`, one must also be the
    /// nearest to the other, since it is then turned to face that.
    fn near_facets<'b>(
        &self,
        facets: [&'b [NumberedFacet]; 2],
        are_links: bool,
    ) -> Vec<[&'b NumberedFacet; 2]> {
        let [firsts, seconds] = facets;
        if !are_links || self.is_planar() {
            return firsts.iter().flat_map(|a| seconds.iter().map(move |b| [a, b])).collect();
        }
        let centers = [0, 1].map(|side| {
            Vec::from_iter(
                facets[side].iter().map(|it| self.colliders[side].pose(&it.convex).center),
            )
        });
        let radius =
            |links: &[NumberedFacet]| links.first().map_or(0.0, |it| it.convex.bounding_radius());
        let (reach, mut near) = (radius(firsts) + radius(seconds) + self.margin, Vec::new());
        for side in (0..2).filter(|_| !firsts.is_empty() && !seconds.is_empty()) {
            for (own, center) in centers[side].iter().enumerate() {
                let others = &centers[1 - side];
                let (other, nearness) =
                    greatest(0..others.len(), |it| -others[it].distance_squared(*center));
                near.extend((-nearness <= reach * reach).then_some(if side == 0 {
                    [own, other]
                } else {
                    [other, own]
                }));
            }
        }
        near.compact_sort_by_key(|&it| it);
        near.dedup();
        near.into_iter().map(|[a, b]| [&firsts[a], &seconds[b]]).collect()
    }

    fn facet_pair<'b>(
        &self,
        clipper: &mut Clipper,
        [a, b]: [&'b NumberedFacet; 2],
    ) -> Option<FacetPair<'b>> {
        let (mut shapes, facets) = (self.pose([&a.convex, &b.convex]), [a.number, b.number]);
        let mut contact = self.contact_of_sides(clipper, shapes, self.last_normal(facets))?;
        let mut is_askew = false;
        for side in 0..2 {
            if let Some(ring) = PosedRing::of_link(self.colliders[side], facets[side]) {
                let focus = focus_on(shapes[1 - side], &contact, 1 - side);
                let angle = ring.angle_to(shapes[side], focus);
                is_askew |= !ring.can_turn_by(angle);
                shapes[side] = ring.turn_link(shapes[side], angle);
                contact = self.contact_of_sides(clipper, shapes, Some(contact.normal))?;
            }
        }
        Some(FacetPair { is_askew, ..FacetPair::new(shapes, facets, contact) })
    }

    /// The world bounds of all that the other piece may cover, as seen from `side`, if it goes on for so many `times` as long. `None`
    /// if it is endless.
    pub(super) fn path_over(&self, side: usize, times: f64) -> Option<Bounds> {
        let (own, other) = (self.colliders[side], self.colliders[1 - side]);
        let (origin, rotation) = (other.trajectory.origin, other.trajectory.rotation);
        if other.piece.geometry.is_half_space() {
            return None;
        }
        let start = other.piece.geometry.bounds(rotation);
        let spare = self.margin - self.distance + self.turning_distance() * (times - 1.0);
        let travel = self.travel_over(side) * times;
        let mut bounds = Bounds {
            min: origin + start.min + travel.min(DVec3::ZERO) - spare,
            max: origin + start.max + travel.max(DVec3::ZERO) + spare,
        };
        if self.is_planar() {
            let depth = own.piece.bounds.mapped(&own.trajectory.body_to_world());
            (bounds.min.z, bounds.max.z) = (depth.min.z - spare, depth.max.z + spare);
        }
        Some(bounds)
    }

    /// The convex shapes of one side that are near the other.
    fn facets(&self, side: usize, uses_links: bool) -> Vec<NumberedFacet> {
        let (own, other) = (self.colliders[side], self.colliders[1 - side]);
        let near = self.path_over(side, 1.0);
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
