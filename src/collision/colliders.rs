//! The colliders of one body, as they are built from its parts.

use core::iter::successors;
use std::sync::Arc;

use bevy::{
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};
use smallvec::SmallVec;

use super::{
    components::CollisionLayers,
    material::{Material, SurfaceRules},
    rank::Rank,
    shapes::geometry::Geometry,
    tolerances::LINEAR_SLOP,
};
use crate::{
    body::numbering::Numbered,
    math::{fingerprint::fingerprint, geometry::bounds::Bounds, sort::CompactSort},
};

/// A one-way surface holds only along normals that have this cosine with its direction, or more.
const ONE_WAY_COSINE: f64 = 0.25;

/// On a body that collides, or on a `Collider` that has no body. The collision world shares the set.
#[derive(Component)]
#[require(Numbered)]
pub(crate) struct Colliders(pub Arc<ColliderSet>);

pub(crate) struct ColliderSet {
    /// In the frame of `ComputedMass`: the body's axes and origin, with its world scale applied. They are
    /// in the order of their ranks.
    pub pieces: Vec<Piece>,
    /// Their places, in the order of their entities.
    by_entity: SmallVec<[u32; 2]>,
    /// The body above this one, which it does not collide with while it is mounted.
    pub holder: Option<Entity>,
    /// The same for the same shapes and materials. It leaves out the entities and their order, which
    /// loading a scene changes.
    pub fingerprint: u64,
    /// The size of the thinnest piece. It is infinite if there is none.
    pub least_size: f64,
    /// The body's nodes, each with the index of its parent.
    pub nodes: Nodes,
}

pub(crate) type Nodes = SmallVec<[(Entity, Option<usize>); 1]>;

impl Default for ColliderSet {
    fn default() -> Self {
        Self::new(Vec::new(), Nodes::new(), None)
    }
}

impl ColliderSet {
    pub fn new(pieces: Vec<Piece>, nodes: Nodes, holder: Option<Entity>) -> Self {
        let fingerprint = pieces.iter().map(Piece::fingerprint).fold(0, u64::wrapping_add);
        let least_size = pieces.iter().map(|piece| piece.size).fold(f64::INFINITY, f64::min);
        let mut by_entity = SmallVec::from_iter(0..pieces.len() as u32);
        by_entity.compact_sort_by_key(|&place| pieces[place as usize].entity);
        Self { pieces, by_entity, holder, fingerprint, least_size, nodes }
    }

    /// Whether `piece`, which is one of these, is at or below `part`.
    pub fn is_under(&self, piece: &Piece, part: Entity) -> bool {
        successors(Some(piece.rank.node()), |&node| self.nodes[node].1)
            .any(|node| self.nodes[node].0 == part)
    }

    /// The place of the piece of `part` that has this `index`. Every part has a first.
    pub fn find(&self, part: Entity, index: u32) -> Option<usize> {
        let name = |&place: &u32| {
            let piece = &self.pieces[place as usize];
            (piece.entity, piece.index)
        };
        let found = self.by_entity.binary_search_by_key(&(part, index), name).ok()?;
        Some(self.by_entity[found] as usize)
    }

    /// No point of any piece is further than this from `point`.
    pub fn bounding_radius(&self, point: DVec3) -> f64 {
        let furthest =
            |bounds: Bounds| ((bounds.center() - point).abs() + bounds.half_size()).length();
        self.pieces.iter().map(|piece| furthest(piece.bounds)).fold(0.0, f64::max)
    }
}

/// A convex shape, a ring or a triangle mesh. Most parts are one piece, and a concave polygon is several.
#[derive(Clone)]
pub(crate) struct Piece {
    /// The part that it belongs to, and its place among that part's pieces.
    pub entity: Entity,
    pub index: u32,
    /// In a [`ColliderSet`] it is only among the parts of that.
    pub rank: Rank,
    pub geometry: Geometry,
    pub bounds: Bounds,
    /// The thickness of its whole part: the scale of every tolerance.
    pub size: f64,
    pub is_flat: bool,
    /// Whether it is flat and on a planar body, and so collides at any z.
    pub is_planar: bool,
    pub material: Material,
    pub rules: Option<Arc<SurfaceRules>>,
    pub layers: CollisionLayers,
    pub is_sensor: bool,
}

impl Piece {
    /// A copy, ranked among the pieces of all bodies, given the `number` of its own.
    pub fn in_body(&self, number: u32) -> Self {
        Self { rank: self.rank.in_body(number), ..self.clone() }
    }

    /// The coefficients of a contact between the two.
    #[inline]
    pub fn material_with(&self, other: &Self) -> Material {
        match [self, other].map(|piece| piece.rules.as_deref()) {
            [None, None] => self.material.combine(other.material),
            rules => SurfaceRules::combine(rules, [self.material, other.material]),
        }
    }

    /// That of its surface over it, in the world, on a body with this `rotation`.
    #[inline]
    pub fn belt_velocity(&self, rotation: DQuat) -> DVec3 {
        self.rules.as_ref().map_or(DVec3::ZERO, |rules| rotation * rules.belt_velocity)
    }

    pub fn is_one_way(&self) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.one_way.is_some())
    }

    /// Whether it is solid to what it would push along `outward`, on a body with this `rotation`.
    pub fn faces(&self, outward: DVec3, rotation: DQuat) -> bool {
        let side = self.rules.as_ref().and_then(|rules| rules.one_way);
        side.is_none_or(|side| outward.dot(rotation * side) >= ONE_WAY_COSINE)
    }

    /// Whether it is a closed mesh, and has its inside along `outward` from a `point` of its surface.
    pub fn is_facing_inward(&self, point: DVec3, outward: DVec3, body_to_world: &DAffine3) -> bool {
        let Geometry::Triangles(mesh, mesh_to_body) = &self.geometry else { return false };
        let beyond = point + outward * (LINEAR_SLOP * self.size);
        mesh.contains((*body_to_world * *mesh_to_body).inverse().transform_point3(beyond))
    }

    /// A primitive is known by its bounds along two sets of axes, and anything else by its vertices too.
    fn fingerprint(&self) -> u64 {
        const SLANTED: DQuat = DQuat::from_xyzw(0.1, 0.3, 0.3, 0.9);
        let slanted = self.geometry.bounds(SLANTED);
        let corners = [self.bounds.min, self.bounds.max, slanted.min, slanted.max];
        let filters = [self.layers.memberships, self.layers.filters, self.is_sensor.into()];
        let Material { friction, restitution, rolling_resistance, spinning_resistance, kick } =
            self.material;
        let values = corners
            .into_iter()
            .flat_map(|corner| corner.to_array())
            .chain(filters.map(f64::from))
            .chain([friction, restitution, rolling_resistance, spinning_resistance])
            .chain((kick > 0.0).then_some(kick));
        let rules = self.rules.as_ref().map_or(0, |rules| rules.fingerprint());
        fingerprint(values) ^ self.geometry.detail_fingerprint() ^ rules
    }
}
