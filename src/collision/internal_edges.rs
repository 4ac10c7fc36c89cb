//! Internal edges: making a floor of tiles or triangles act as one surface.
//!
//! Each *facet* of the ground (a triangle, a tile, a link of a ring) is collided on its own, so a body that
//! slides toward the next one meets its edge, at a slant or head on, and would trip. Such a *ghost* contact
//! is known by its normal, which points into a neighbour: another facet holds the same point, and reaches
//! out past it along that normal. No true contact with the whole surface can do that.
//!
//! A ghost is not just dropped, since its facet may be all that is under part of a long body. It is found
//! again along the normal of the surface there: that of a true contact beside it, or of its own face.
//!
//! The test needs no adjacency, so it serves meshes, tiles and compounds alike, in 3D and in 2D.

use std::borrow::Cow;

use bevy::{math::DVec3, prelude::*};

use super::{
    body::{Activity, ColliderRef},
    broad_phase::ProxyId,
    contact_graph::{ContactGraph, ManifoldId, PairId},
    convex_pair::scratch::NarrowPhaseScratch,
    facet_pair::FacetPair,
    manifold::Manifold,
    neighbours::{MIN_PROTRUSION, is_buried, surface_of},
    rings::PosedRing,
    shape_pair::ShapePair,
    shapes::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
        posed::PosedConvex,
    },
    tolerances::{LINEAR_SLOP, SAME_NORMAL},
    view::WorldView,
};
use crate::{
    body::id::BodyId,
    math::{parallel::par_map, sort::CompactSort},
};

/// Contacts whose normals have a larger cosine than this press a body against the same surface.
const SAME_SURFACE: f64 = 0.9;

/// Enough shapes to be worth a thread.
const SHAPES_PER_JOB: usize = 64;

/// A manifold, taken as a dynamic shape against some ground.
#[derive(Clone, Copy)]
struct GroundContact {
    /// The contacts with the same values here are those of one shape with one surface.
    shape: (ProxyId, u32),
    /// All that rests is one surface, and each body that moves is another.
    surface: Option<BodyId>,
    id: ManifoldId,
    /// Which side of the manifold is the ground.
    ground_side: usize,
}

/// What is to become of a ghost contact.
struct Correction {
    id: ManifoldId,
    ground_side: usize,
    /// `None` if the other contacts already do all that it would.
    replacement: Option<Manifold>,
}

/// Replaces or removes every ghost contact of `pairs`, which are all those that have ground. They must be in the order of their keys.
pub(crate) fn correct_internal_edges(
    view: WorldView,
    graph: &mut ContactGraph,
    pairs: &[PairId],
    dt: f64,
) {
    let mut contacts = ground_contacts(view, graph, pairs);
    contacts.sort_by_key(|it| (it.shape, it.surface));
    let groups =
        contacts.chunk_by(|one, other| (one.shape, one.surface) == (other.shape, other.surface));
    let groups: Vec<_> = groups.collect();
    let corrections = par_map(groups.chunks(SHAPES_PER_JOB), |groups| {
        let (mut scratch, mut corrections) = (NarrowPhaseScratch::default(), Vec::new());
        for group in groups {
            correct_group(view, graph, group, dt, &mut scratch, &mut corrections);
        }
        corrections
    });

    // Between two compounds either side may be the ground, and the first that has a correction wins.
    let mut corrections: Vec<_> = corrections.into_iter().flatten().collect();
    corrections.compact_sort_by_key(|it| (it.id, it.ground_side));
    corrections.dedup_by_key(|it| it.id);
    let mut removed = Vec::new();
    for Correction { id, replacement, .. } in corrections {
        match replacement {
            Some(manifold) => graph[id] = manifold,
            None => removed.push(id),
        }
    }
    graph.drop_ghosts(&removed);
}

/// Whether `ground` could have an internal edge that would trip `shape`.
pub(crate) fn is_ground_for(ground: ColliderRef, shape: ColliderRef) -> bool {
    let is_one_convex =
        ground.body.proxies.len() == 1 && matches!(ground.piece.geometry, Geometry::Convex(_));
    shape.body.activity == Activity::Dynamic
        && !(ground.body.activity.is_moving() && is_one_convex)
        && !(ground.piece.is_sensor || shape.piece.is_sensor)
}

/// The contacts whose ground could have an internal edge.
fn ground_contacts(view: WorldView, graph: &ContactGraph, pairs: &[PairId]) -> Vec<GroundContact> {
    let mut contacts = Vec::new();
    for (id, manifold) in pairs.iter().flat_map(|&pair| graph.manifolds_of(pair)) {
        let colliders = manifold.proxies.map(|proxy| view.collider(proxy));
        for (ground_side, shape_side) in [(0, 1), (1, 0)] {
            let ground = colliders[ground_side];
            if is_ground_for(ground, colliders[shape_side]) {
                let shape = (manifold.proxies[shape_side], manifold.record.key.facets[shape_side]);
                let surface = surface_of(ground);
                contacts.push(GroundContact { shape, surface, id, ground_side });
            }
        }
    }
    contacts
}

/// One side of a manifold, as a convex shape.
struct Facet<'a> {
    convex: Cow<'a, Convex>,
    collider: ColliderRef<'a>,
}

impl<'a> Facet<'a> {
    fn new(view: WorldView<'a>, manifold: &Manifold, side: usize) -> Self {
        let collider = view.collider(manifold.proxies[side]);
        let convex = collider.piece.geometry.facet(manifold.record.key.facets[side]);
        Self { convex, collider }
    }

    fn posed(&self) -> PosedConvex<'_> {
        self.collider.pose(&self.convex)
    }
}

/// A facet of the ground, and its contact with the shape.
struct Ground<'a> {
    contact: GroundContact,
    manifold: &'a Manifold,
    facet: PosedConvex<'a>,
    /// The contact's normal, out of the ground.
    up: DVec3,
}

/// The points p with `normal` · p = `level`.
#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    level: f64,
}

impl Plane {
    fn is_same(self, other: Self, slop: f64) -> bool {
        self.normal.dot(other.normal) > SAME_NORMAL && (self.level - other.level).abs() <= slop
    }
}

impl Ground<'_> {
    fn slop(&self) -> f64 {
        LINEAR_SLOP * self.manifold.size
    }

    /// The plane with `normal` that the facet just reaches.
    fn plane(&self, normal: DVec3) -> Plane {
        Plane { normal, level: self.facet.support_distance(normal) }
    }

    fn points(&self) -> impl Iterator<Item = DVec3> {
        let points = self.manifold.geometry.points.iter();
        points.map(|point| self.manifold.on_each_shape(point)[self.contact.ground_side])
    }

    /// Whether its normal points into the surface at any of its points.
    fn is_ghost(&self, view: WorldView) -> bool {
        let side = self.contact.ground_side;
        let link = PosedRing::of_link(
            view.collider(self.manifold.proxies[side]),
            self.manifold.record.key.facets[side],
        );
        if link
            .is_some_and(|ring| self.points().any(|point| ring.could_have_normal(point, self.up)))
        {
            return false;
        }
        let is_covered = |point| is_buried(view, self.manifold, side, point, self.up);
        let is_lone_point = self.manifold.geometry.points.len() == 1;
        match (&self.facet.convex.core, self.facet.face_normal(self.up)) {
            (ConvexCore::HalfSpace, _) => false,
            // A triangle has no inside for a neighbour to cover, so its own normal is always true.
            (ConvexCore::Triangle(_), Some(face)) if face.dot(self.up) > SAME_NORMAL => false,
            (ConvexCore::Triangle(_), Some(face)) if self.is_slanted_within(face) => true,
            (ConvexCore::Cuboid(_) | ConvexCore::Hull(_), Some(face))
                if is_lone_point && self.is_slanted_within(face) =>
            {
                true
            }
            _ => self.points().any(is_covered),
        }
    }

    /// Whether its normal leans away from that of the `face`, though its points are well within that. GJK finds such
    /// normals for round shapes.
    fn is_slanted_within(&self, face: DVec3) -> bool {
        let step = self.up.reject_from_normalized(face).normalize_or_zero() * self.slop();
        !self.manifold.is_planar
            && face.dot(self.up) <= SAME_NORMAL
            && self.points().all(|point| self.facet.distance_to(point + step) < self.slop() / 2.0)
    }

    /// The normal of the facet's own face on the side of `shape`, going by the `planes` of the true contacts.
    fn own_face(
        &self,
        shape: PosedConvex,
        planes: &[Plane],
        scratch: &mut NarrowPhaseScratch,
    ) -> Option<DVec3> {
        if matches!(self.facet.convex.core, ConvexCore::Triangle(_)) && !self.manifold.is_planar {
            return self.facet.face_normal(shape.center - self.facet.center);
        }
        let normals = planes.iter().map(|plane| plane.normal);
        let hint = normals.max_by(|a, b| a.dot(self.up).total_cmp(&b.dot(self.up)))?;
        if self.manifold.is_planar {
            scratch.side_normal(self.facet, self.points().next()?, hint)
        } else {
            self.facet.face_normal(hint)
        }
    }
}

/// Corrects the contacts of one shape with one surface.
fn correct_group(
    view: WorldView,
    graph: &ContactGraph,
    group: &[GroundContact],
    dt: f64,
    scratch: &mut NarrowPhaseScratch,
    corrections: &mut Vec<Correction>,
) {
    let shape = Facet::new(view, &graph[group[0].id], 1 - group[0].ground_side);
    let facets: Vec<_> =
        group.iter().map(|it| Facet::new(view, &graph[it.id], it.ground_side)).collect();
    let to_ground = |(&contact, facet): (&GroundContact, _)| {
        let (manifold, facet) = (&graph[contact.id], Facet::posed(facet));
        let up = if contact.ground_side == 0 {
            manifold.geometry.normal
        } else {
            -manifold.geometry.normal
        };
        Ground { contact, manifold, facet, up }
    };
    let all: Vec<_> = group.iter().zip(&facets).map(to_ground).collect();
    let (ghosts, exposed): (Vec<_>, Vec<_>) = all.iter().partition(|ground| ground.is_ghost(view));

    if ghosts.is_empty() {
        return;
    }

    let mut planes = Vec::<Plane>::new();
    for ground in exposed {
        let plane = ground.plane(ground.up);
        if !planes.iter().any(|known| known.is_same(plane, ground.slop())) {
            planes.push(plane);
        }
    }
    let mut configured = None;
    for ghost in ghosts {
        let pair = ShapePair::new(ghost.manifold.proxies.map(|proxy| view.collider(proxy)), dt)
            .with_records(&graph[ghost.contact.id.pair].previous);
        // A mesh may have hundreds of ghosts in a row, and as many records to read.
        if configured.replace(ghost.manifold.proxies) != Some(ghost.manifold.proxies) {
            pair.configure(scratch);
        }
        let Some(normal) = surface_normal(ghost, shape.posed(), &all, &planes, scratch) else {
            continue;
        };
        let plane = ghost.plane(normal);
        let mut contact = scratch.points_over_face(ghost.facet, normal, shape.posed(), pair.margin);
        // A plane that no contact has yet, such as the next facet of a bowl, is needed before the shape is
        // over its facet.
        let is_covered = |known: &Plane| {
            known.normal.dot(normal) > SAME_NORMAL && plane.level <= known.level + ghost.slop()
        };
        if !planes.iter().any(is_covered) {
            contact = contact.or_else(|| {
                scratch.points_over_plane(ghost.facet, normal, shape.posed(), pair.margin)
            });
            planes.extend(contact.is_some().then_some(plane));
        }

        let GroundContact { id, ground_side, .. } = ghost.contact;
        let replacement = contact.map(|contact| {
            let (shapes, contact) = match ground_side {
                0 => ([ghost.facet, shape.posed()], contact),
                _ => ([shape.posed(), ghost.facet], contact.flipped()),
            };
            let facets = FacetPair::new(shapes, ghost.manifold.record.key.facets, contact);
            Manifold::new(&pair, ghost.manifold.proxies, facets, DVec3::ZERO, dt)
        });
        corrections.push(Correction { id, ground_side, replacement });
    }
}

/// The normal that a `ghost` should have had: of the candidates that `shape` is above, the one that parts
/// it most widely from the facet. `None` leaves the contact as it is, as for a tip wedged in a corner.
fn surface_normal(
    ghost: &Ground,
    shape: PosedConvex,
    all: &[Ground],
    planes: &[Plane],
    scratch: &mut NarrowPhaseScratch,
) -> Option<DVec3> {
    let is_under = |plane: &&Plane| ghost.plane(plane.normal).level <= plane.level + ghost.slop();
    let beside = planes.iter().filter(is_under).map(|plane| plane.normal);
    let own = ghost.own_face(shape, planes, scratch);
    let mut best: Option<(DVec3, f64)> = None;
    for normal in beside.chain(own) {
        let separation = -shape.support_distance(-normal) - ghost.plane(normal).level;
        // The shape may be as deep in this facet as it has sunk into the rest of the surface.
        let sunk = || {
            let alike = all.iter().filter(|other| other.up.dot(normal) > SAME_SURFACE);
            alike.map(|other| other.manifold.separation()).fold(0.0, f64::min)
        };
        let is_above = separation >= -ghost.slop() || separation >= sunk() - ghost.slop();
        let rounding = MIN_PROTRUSION * ghost.manifold.size;
        if is_above && best.is_none_or(|(_, widest)| separation > widest + rounding) {
            best = Some((normal, separation));
        }
    }
    best.map(|(normal, _)| normal).filter(|normal| normal.dot(ghost.up) <= SAME_NORMAL)
}
