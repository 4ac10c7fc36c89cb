//! A convex shape against a mesh, taken as one surface.
//!
//! The shape can touch only the surface's faces and its *ridges*, which are the edges that are convex or open. So a flat seam
//! or a valley gives no contact, and cannot trip it.
//!
//! - A face takes the shape's corners that are over it. It reaches on past a valley, since the shape is about to come onto it.
//!   The faces of one plane make one *patch*, so a fine mesh is no stiffer than a coarse one.
//! - A ridge that the shape's lowest point is short of adds the points at which the shape's own face crosses it.
//! - A ridge that the lowest point is beyond, as seen from both of its faces, is collided as a convex shape.

mod fences;

use bevy::math::{DAffine3, DVec3};
use smallvec::SmallVec;

use crate::{
    collision::shape_pair::ShapePair,
    geometry::{
        contact::{Clipper, lowest_slack},
        nearest::is_beside,
        points::{ContactPoint, ContactPoints},
        rays::Segment,
        support::Support,
    },
    math::geometry::bounds::Bounds,
    shape::{
        convex::Convex,
        geometry::ON_EDGE,
        mesh::CollisionMesh,
        posed::PosedConvex,
        tolerances::{LINEAR_SLOP, SAME_NORMAL},
    },
};

/// Where two faces meet, the normal may be that of either, and they are never quite level. Within this cosine they are one.
const SAME_FACE: f64 = 1.0 - 2e-5;

/// Triangles whose normals have a larger cosine face the same way.
const SAME_SURFACE: f64 = 0.9;

/// A shape that a face was holding up stays on that side of it while its centre is through by less than this share of the size.
const MAX_HELD_DEPTH: f64 = 0.5;

/// A shape has gone through a surface only if it crosses that this share of its depth over its tip. The step below is no part of it.
const MIN_CROSSING: f64 = 0.25;

/// A triangle is compared with no more patches than this, or rough ground would take quadratic time.
const MAX_PATCHES_SEARCHED: usize = 16;

/// The contact of a patch or a ridge, with the mesh as the first shape.
pub(super) struct MeshContact {
    /// The first triangle of the patch, or the ridge's triangle with [`ON_EDGE`].
    pub facet: u32,
    pub contact: ContactPoints,
    /// Whether its plane will do wherever the shape lands, as that of a patch or a gentle ridge will.
    pub is_smooth: bool,
}

/// A side of a triangle that may have a contact of its own.
struct Ridge<'a> {
    triangle: &'a Triangle,
    middle: DVec3,
    is_gentle: bool,
}

/// A triangle near the shape, in the world.
#[derive(Clone, Copy)]
struct Triangle {
    number: u32,
    corners: [DVec3; 3],
    /// Toward the shape.
    normal: DVec3,
    /// One if the corners go anticlockwise about `normal`, and else minus one.
    winding: f64,
    /// Whether the shape's centre has been pressed through it.
    is_holding: bool,
}

impl Triangle {
    #[inline]
    fn height_of(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.corners[0])
    }

    /// A corner of a side, and a direction in its plane that points out across that side.
    #[inline(always)]
    fn side(&self, side: usize) -> (DVec3, DVec3) {
        let (from, to) = (self.corners[side], self.corners[(side + 1) % 3]);
        (from, (to - from).cross(self.normal) * self.winding)
    }
}

/// The points that the triangles of one plane and one material have.
struct Patch {
    first: u32,
    normal: DVec3,
    /// The height of the shape's centre over it.
    height: f64,
    points: SmallVec<[ContactPoint; 4]>,
}

/// One shape and one mesh, while they are collided.
pub(super) struct MeshPair<'a> {
    pair: &'a ShapePair<'a>,
    mesh_side: usize,
    mesh: &'a CollisionMesh,
    mesh_to_body: &'a DAffine3,
    mesh_to_world: DAffine3,
    posed: PosedConvex<'a>,
    shape: Support<'a>,
    lowest_slack: f64,
    /// The shape's travel over the mesh.
    travel: DVec3,
}

impl<'a> MeshPair<'a> {
    pub fn new(
        pair: &'a ShapePair<'a>,
        mesh_side: usize,
        (mesh, mesh_to_body): (&'a CollisionMesh, &'a DAffine3),
        posed: PosedConvex<'a>,
    ) -> Self {
        let mesh_to_world = pair.colliders[mesh_side].trajectory.body_to_world() * *mesh_to_body;
        let travel = pair.travel_over(mesh_side);
        let shape = Support::new(posed, false);
        Self {
            pair,
            mesh_side,
            mesh,
            mesh_to_body,
            mesh_to_world,
            posed,
            shape,
            lowest_slack: lowest_slack(&shape),
            travel,
        }
    }

    /// The contacts with the triangles that reach into the world `bounds`, in the order of their facets.
    pub fn contacts(&self, bounds: Bounds, clipper: &mut Clipper) -> SmallVec<[MeshContact; 4]> {
        let mut numbers = SmallVec::<[u32; 32]>::new();
        self.mesh.for_each_in(bounds.mapped(&self.mesh_to_world.inverse()), |it| numbers.push(it));
        numbers.sort_unstable();
        let mut near = SmallVec::<[Triangle; 16]>::new();
        for &number in &numbers {
            if let Some(triangle) = self.triangle(number) {
                near.push(triangle);
            }
        }

        let (mut patches, mut ridges) =
            (SmallVec::<[Patch; 4]>::new(), SmallVec::<[Ridge; 8]>::new());
        let mut faces_normal = DVec3::ZERO;
        for triangle in &near {
            let lowest = self.shape.furthest(-triangle.normal);
            if triangle.height_of(lowest) - self.shape.radius > self.pair.margin {
                continue;
            }
            if core::mem::replace(&mut faces_normal, triangle.normal) != triangle.normal {
                clipper.faces[1].find(&self.shape, -triangle.normal);
                clipper.faces[1].add_next_corner(&self.shape, -triangle.normal, self.pair.margin);
            }
            let fences = self.fences(triangle, lowest, clipper.faces[1].corners(), &mut ridges);
            self.clip_to_face(triangle, lowest, &fences, clipper);
            clipper.candidates.retain(|point| {
                point.separation <= self.pair.margin && self.is_in_front(triangle, point, &near)
            });
            if !clipper.candidates.is_empty() {
                self.add_to_patch(triangle, &clipper.candidates, &mut patches);
            }
        }

        let mut on_ridges = SmallVec::<[MeshContact; 4]>::new();
        for ridges in ridges.chunk_by(|one, other| one.triangle.number == other.triangle.number) {
            let is_gentle = ridges.iter().all(|ridge| ridge.is_gentle);
            self.add_ridge(Ridge { is_gentle, ..ridges[0] }, clipper, &mut patches, &mut on_ridges);
        }
        let mut contacts = SmallVec::new();
        for Patch { first, normal, points, .. } in &patches {
            clipper.candidates.clear();
            clipper.candidates.extend_from_slice(points);
            let contact =
                self.pair.reduce(*normal, &mut clipper.candidates, self.pair.margin, self.posed);
            contacts.extend(contact.map(|contact| MeshContact {
                facet: *first,
                contact,
                is_smooth: true,
            }));
        }
        contacts.extend(on_ridges);
        contacts
    }

    /// `None` if it has no area, or is out of reach.
    #[inline]
    fn triangle(&self, number: u32) -> Option<Triangle> {
        let ([a, b, c], place) =
            (self.mesh.corners(number), |it| self.mesh_to_world.transform_point3(it));
        let corners @ [a, b, c] = [place(a), place(b), place(c)];
        if is_beside(corners, &self.shape, self.pair.margin) {
            return None;
        }
        let normal = (b - a).cross(c - a).try_normalize()?;
        let (height, size) = (normal.dot(self.shape.center - a), self.pair.size);
        let away = normal * height.signum() * if self.mesh_side == 0 { -1.0 } else { 1.0 };
        let is_holding = height.abs() < MAX_HELD_DEPTH * size
            && self.pair.records.iter().any(|old| {
                old.normal.as_dvec3().dot(away) > SAME_FACE
                    && old.is_pressed()
                    && normal.dot(old.point - a).abs() < LINEAR_SLOP * size
            });
        let winding = if is_holding { -height.signum() } else { height.signum() };
        Some(Triangle { number, corners, normal: normal * winding, winding, is_holding })
    }

    /// Whether `point` is over `triangle`, or has gone through the surface to get under it. It may instead have gone round, as
    /// the tip of a rod does that leans on an edge.
    fn is_in_front(&self, triangle: &Triangle, point: &ContactPoint, near: &[Triangle]) -> bool {
        let tip = point.position + triangle.normal * point.separation;
        let from_center =
            Segment { origin: self.shape.center, direction: tip - self.shape.center, limit: 1.0 };
        let is_crossed = |it: &Triangle| {
            it.normal.dot(triangle.normal) > SAME_SURFACE
                && from_center.crossing(it.corners).is_some_and(|share| {
                    let over_tip = (share - 1.0) * triangle.normal.dot(from_center.direction);
                    over_tip > MIN_CROSSING * -point.separation
                })
        };
        point.separation > -LINEAR_SLOP * self.pair.size
            || triangle.is_holding
            || is_crossed(triangle)
            || near.iter().any(is_crossed)
    }

    fn add_to_patch(
        &self,
        triangle: &Triangle,
        points: &[ContactPoint],
        patches: &mut SmallVec<[Patch; 4]>,
    ) {
        let (normal, first) = (triangle.normal, triangle.number);
        let height = triangle.height_of(self.shape.center);
        match self.patch_of(first, normal, height, SAME_NORMAL, patches) {
            Some(patch) => patch.points.extend_from_slice(points),
            None => patches.push(Patch { first, normal, height, points: points.into() }),
        }
    }

    /// The patch that has the material of the triangle `number`, this `height`, and a normal within this `cosine`.
    fn patch_of<'p>(
        &self,
        number: u32,
        normal: DVec3,
        height: f64,
        cosine: f64,
        patches: &'p mut [Patch],
    ) -> Option<&'p mut Patch> {
        let piece = self.pair.colliders[self.mesh_side].piece;
        patches.iter_mut().rev().take(MAX_PATCHES_SEARCHED).find(|patch| {
            patch.normal.dot(normal) > cosine
                && (patch.height - height).abs() <= LINEAR_SLOP * self.pair.size
                && piece.material_index(patch.first) == piece.material_index(number)
        })
    }

    /// Collides the triangle of a ridge as a convex shape. The points go to the patch that they lie in, if there is one.
    fn add_ridge(
        &self,
        Ridge { triangle, is_gentle, .. }: Ridge,
        clipper: &mut Clipper,
        patches: &mut [Patch],
        contacts: &mut SmallVec<[MeshContact; 4]>,
    ) {
        let (pair, facet) = (self.pair, triangle.number | ON_EDGE);
        let convex = self.mesh.triangle(triangle.number, self.mesh_to_body);
        let hint = match self.mesh_side {
            0 => pair.last_normal([facet, 0]),
            _ => pair.last_normal([0, facet]).map(|normal| -normal),
        };
        let shapes = [pair.colliders[self.mesh_side].pose(&convex), self.posed];
        let Some(contact) =
            pair.contact(clipper, shapes, hint.or(Some(triangle.normal)), pair.margin)
        else {
            return;
        };
        let (normal, deepest) = (contact.normal, contact.deepest());
        let is_coming = deepest.separation > 0.0
            && -self.travel.dot(normal) > deepest.separation.max(LINEAR_SLOP * pair.size);
        let cosine = if contact.points.len() > 1 { SAME_FACE } else { SAME_NORMAL };
        let height = normal.dot(self.shape.center - deepest.position);
        // Each triangle around a peak finds the same contact.
        let is_same = |known: &MeshContact| {
            known.contact.normal.dot(normal) > SAME_NORMAL
                && known.contact.points.len() == contact.points.len()
                && known.contact.deepest().position.distance(deepest.position)
                    <= LINEAR_SLOP * pair.size
        };
        match self.patch_of(triangle.number, normal, height, cosine, patches) {
            Some(patch) if !is_coming => patch.points.extend_from_slice(&contact.points),
            _ if contacts.iter().rev().take(MAX_PATCHES_SEARCHED).any(is_same) => {}
            _ => contacts.push(MeshContact { facet, contact, is_smooth: is_gentle }),
        }
    }
}

/// Stands for the mesh in the contact of a patch, which needs only to know that it is flat.
pub(super) static FLAT_FACET: Convex = Convex::HALF_SPACE;
