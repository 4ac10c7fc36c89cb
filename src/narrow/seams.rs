//! Seams, or internal edges: making a floor of tiles or triangles act as one surface.
//!
//! Each *facet* of the ground (a triangle, a tile, a link of a ring) is collided on its own, so a body that
//! slides toward the next one meets its edge, at a slant or head on, and would trip. Such a *ghost* contact
//! is known by the [rule of seams](crate::geometry::seam).
//!
//! A ghost is not just dropped, since its facet may be all that is under part of a long body. It is found
//! again along the normal of the surface there: that of a true contact beside it, or of its own face.
//!
//! The test needs no adjacency, so it serves tiles, compounds and the ridges of meshes alike, in 3D and in 2D. The faces of a
//! mesh need it only where they lie under another, as the side of a box does under its top.

use std::borrow::Cow;

use bevy::{math::DVec3, prelude::*};

use super::{
    neighbours::{MIN_PROTRUSION, is_buried, surface_of},
    rings::PosedRing,
};
use crate::{
    body::id::BodyId,
    collision::{
        body::{Activity, ColliderRef},
        broad_phase::ProxyId,
        contact_graph::ContactPair,
        facet_pair::FacetPair,
        manifold::Manifold,
        shape_pair::ShapePair,
        view::WorldView,
    },
    geometry::{contact::Clipper, face::Faces, support::Support},
    math::{parallel::par_map, sort::CompactSort},
    shape::{
        convex::{Convex, ConvexCore},
        geometry::{Geometry, ON_EDGE},
        posed::PosedConvex,
        tolerances::{LINEAR_SLOP, SAME_NORMAL},
    },
};

/// Contacts whose normals have a larger cosine than this press a body against the same surface.
const SAME_SURFACE: f64 = 0.9;

/// Enough shapes to be worth a thread.
const SHAPES_PER_JOB: usize = 64;

/// The index of a pair among those that are corrected, and that of one of its manifolds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ManifoldId {
    pair: usize,
    index: usize,
}

impl ManifoldId {
    fn of<'a>(self, pairs: &'a [&mut ContactPair]) -> &'a Manifold {
        &pairs[self.pair].manifolds[self.index]
    }
}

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
pub(crate) fn correct_internal_edges(view: WorldView, pairs: &mut [&mut ContactPair], dt: f64) {
    let mut contacts = ground_contacts(view, pairs);
    contacts.sort_by_key(|it| (it.shape, it.surface));
    let groups =
        contacts.chunk_by(|one, other| (one.shape, one.surface) == (other.shape, other.surface));
    let groups: Vec<_> = groups.collect();
    let corrections = par_map(groups.chunks(SHAPES_PER_JOB), |groups| {
        let (mut clipper, mut corrections) = (Clipper::default(), Vec::new());
        for group in groups {
            correct_group(view, pairs, group, dt, &mut clipper, &mut corrections);
        }
        corrections
    });

    // Between two compounds either side may be the ground, and the first that has a correction wins.
    let mut corrections: Vec<_> = corrections.into_iter().flatten().collect();
    corrections.compact_sort_by_key(|it| (it.id, it.ground_side));
    corrections.dedup_by_key(|it| it.id);
    for Correction { id, replacement, .. } in corrections.into_iter().rev() {
        let pair = &mut *pairs[id.pair];
        match replacement {
            Some(manifold) => pair.manifolds[id.index] = manifold,
            None => {
                pair.manifolds.remove(id.index);
                pair.is_grazing = true;
            }
        }
    }
}

/// Whether `ground` could have an internal edge that would trip `shape`.
#[inline]
pub(crate) fn is_ground_for(ground: ColliderRef, shape: ColliderRef) -> bool {
    let is_ring = |it: ColliderRef| matches!(it.piece.geometry, Geometry::Ring { .. });
    // The links of two rings face each other.
    let is_seamless = ground.body.proxies.len() == 1
        && (matches!(ground.piece.geometry, Geometry::Convex(_))
            || is_ring(ground) && is_ring(shape));
    shape.body.activity == Activity::Dynamic
        && !(ground.body.activity.is_moving() && is_seamless)
        && !(ground.piece.is_sensor || shape.piece.is_sensor)
}

/// Whether the manifolds of a shape with a mesh that is alone may have a ghost among them.
pub(crate) fn may_have_ghost(manifolds: &[Manifold]) -> bool {
    manifolds.iter().any(|it| {
        it.is_planar
            || it.is_on_ridge()
            || it.geometry.normal.dot(manifolds[0].geometry.normal) <= SAME_SURFACE.sqrt()
    })
}

/// The contacts whose ground could have an internal edge.
fn ground_contacts(view: WorldView, pairs: &[&mut ContactPair]) -> Vec<GroundContact> {
    let mut contacts = Vec::new();
    let ids =
        |pair: usize| (0..pairs[pair].manifolds.len()).map(move |index| ManifoldId { pair, index });
    for id in (0..pairs.len()).flat_map(ids) {
        let manifold = id.of(pairs);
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

    fn corrected(&self, replacement: Option<Manifold>) -> Correction {
        Correction { id: self.contact.id, ground_side: self.contact.ground_side, replacement }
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
        match self.facet.convex.core {
            ConvexCore::HalfSpace => false,
            // A triangle has no inside for a neighbour to cover, so its own normal is true.
            ConvexCore::Triangle(_)
                if !self.manifold.is_planar
                    && self
                        .face_normal(self.up)
                        .is_some_and(|it| it.dot(self.up) > SAME_NORMAL) =>
            {
                false
            }
            _ => self.points().any(|point| is_buried(view, self.manifold, side, point, self.up)),
        }
    }

    /// Whether it is a triangle under the plane on which `other` holds `shape`, and meets the shape only because that has sunk in.
    fn is_hidden_by(&self, other: &Self, shape: PosedConvex) -> bool {
        if !matches!(self.facet.convex.core, ConvexCore::Triangle(_))
            || self.up.dot(other.up) > SAME_SURFACE
        {
            return false;
        }
        let level = other.plane(other.up).level;
        let floor = level + other.manifold.separation().min(0.0) - self.slop();
        self.plane(other.up).level <= level + self.slop()
            && -shape.support_distance(-other.up) >= floor
            && self.points().all(|point| other.up.dot(point) >= floor)
    }

    /// The normal of the facet's face that looks most nearly along `direction`. `None` if it is round there.
    fn face_normal(&self, direction: DVec3) -> Option<DVec3> {
        if let (&ConvexCore::Triangle([a, b, c]), false) =
            (&self.facet.convex.core, self.manifold.is_planar)
        {
            let normal = (self.facet.rotation * (b - a).as_dvec3().cross((c - a).as_dvec3()))
                .try_normalize()?;
            return Some(normal * normal.dot(direction).signum());
        }
        let mut faces = Faces::default();
        faces.find(&Support::new(self.facet, self.manifold.is_planar), direction);
        Some(faces.best(direction).normal).filter(|&normal| normal != DVec3::ZERO)
    }

    /// The normal of the facet's own face on the side of `shape`, going by the `planes` of the true contacts.
    fn own_face(&self, shape: PosedConvex, planes: &[Plane]) -> Option<DVec3> {
        if matches!(self.facet.convex.core, ConvexCore::Triangle(_)) && !self.manifold.is_planar {
            return self.face_normal(shape.center - self.facet.center);
        }
        let normals = planes.iter().map(|plane| plane.normal);
        self.face_normal(normals.max_by(|a, b| a.dot(self.up).total_cmp(&b.dot(self.up)))?)
    }
}

/// Corrects the contacts of one shape with one surface.
fn correct_group(
    view: WorldView,
    pairs: &[&mut ContactPair],
    group: &[GroundContact],
    dt: f64,
    clipper: &mut Clipper,
    corrections: &mut Vec<Correction>,
) {
    let shape = Facet::new(view, group[0].id.of(pairs), 1 - group[0].ground_side);
    let facets: Vec<_> =
        group.iter().map(|it| Facet::new(view, it.id.of(pairs), it.ground_side)).collect();
    let to_ground = |(&contact, facet): (&GroundContact, _)| {
        let (manifold, facet) = (contact.id.of(pairs), Facet::posed(facet));
        let up = if contact.ground_side == 0 {
            manifold.geometry.normal
        } else {
            -manifold.geometry.normal
        };
        Ground { contact, manifold, facet, up }
    };
    let all: Vec<_> = group.iter().zip(&facets).map(to_ground).collect();
    let (mut ghosts, mut exposed): (Vec<_>, Vec<_>) =
        all.iter().partition(|ground| ground.is_ghost(view));
    let holding = exposed.clone();
    for grounds in [&mut ghosts, &mut exposed] {
        let is_hidden =
            |it: &mut &Ground| holding.iter().any(|other| it.is_hidden_by(other, shape.posed()));
        corrections.extend(grounds.extract_if(.., is_hidden).map(|it| it.corrected(None)));
    }
    if ghosts.is_empty() {
        return;
    }

    let (mut planes, mut least_gap) = (Vec::<Plane>::new(), f64::INFINITY);
    for ground in exposed {
        least_gap = least_gap.min(ground.manifold.separation());
        let plane = ground.plane(ground.up);
        if !planes.iter().any(|known| known.is_same(plane, ground.slop())) {
            planes.push(plane);
        }
    }
    for ghost in ghosts {
        let pair = ShapePair::new(ghost.manifold.proxies.map(|proxy| view.collider(proxy)), dt)
            .with_records(&pairs[ghost.contact.id.pair].previous);
        let Some(normal) = surface_normal(ghost, shape.posed(), &all, &planes) else { continue };
        let (plane, shapes) = (ghost.plane(normal), [ghost.facet, shape.posed()]);
        // The face under a ridge has its own contact already.
        let is_ridge = ghost.manifold.record.key.facets[ghost.contact.ground_side] & ON_EDGE != 0;
        let mut contact =
            if is_ridge { None } else { pair.contact_with_face(clipper, shapes, normal) };
        // A plane that no contact has yet, such as the next facet of a bowl, is needed before the shape is
        // over its facet. So is one whose contacts all miss the lowest point, as they may over a saddle.
        let is_covered = |known: &Plane| {
            known.normal.dot(normal) > SAME_NORMAL && plane.level <= known.level + ghost.slop()
        };
        if !planes.iter().any(is_covered) || ghost.manifold.separation() < least_gap - ghost.slop()
        {
            contact = contact.or_else(|| pair.contact_with_plane(clipper, shapes, normal));
            planes.extend(contact.is_some().then_some(plane));
        }

        corrections.push(ghost.corrected(contact.map(|contact| {
            let mut facets = FacetPair::new(shapes, [0; 2], contact);
            if ghost.contact.ground_side == 1 {
                facets = facets.flipped();
            }
            facets.facets = ghost.manifold.record.key.facets;
            Manifold::new(&pair, ghost.manifold.proxies, facets, DVec3::ZERO, dt)
        })));
    }
}

/// The normal that a `ghost` should have had: of the candidates that `shape` is above, the one that parts
/// it most widely from the facet. `None` leaves the contact as it is, as for a tip wedged in a corner.
fn surface_normal(
    ghost: &Ground,
    shape: PosedConvex,
    all: &[Ground],
    planes: &[Plane],
) -> Option<DVec3> {
    let is_under = |plane: &&Plane| ghost.plane(plane.normal).level <= plane.level + ghost.slop();
    let beside = planes.iter().filter(is_under).map(|plane| plane.normal);
    let own = ghost.own_face(shape, planes);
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
