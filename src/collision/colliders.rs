//! The pieces that collide.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};

use super::{
    components::CollisionLayers,
    hook::ContactHook,
    material::{Material, SurfaceRules, TriangleSurfaces},
    rank::Rank,
    tire::Tread,
};
use crate::{
    body::numbering::Numbered,
    math::{fingerprint::fingerprint, geometry::bounds::Bounds},
    shape::{
        geometry::{Geometry, ON_EDGE},
        tolerances::LINEAR_SLOP,
    },
};

/// A one-way surface holds only along normals that have this cosine with its direction, or more.
const ONE_WAY_COSINE: f64 = 0.25;

/// On a body that collides, or on a `Collider` that has no body. Its pieces are in the physics world.
#[derive(Component)]
#[require(Numbered)]
pub(crate) struct Colliders {
    /// Whether each part can be built without the others. Those under a `MeshFit`, a decomposition or a skin cannot.
    pub has_independent_parts: bool,
}

/// A convex shape, a ring or a triangle mesh. Most parts are one piece, and a concave polygon is several.
#[derive(Clone)]
pub(crate) struct Piece {
    /// The part that it belongs to, and its place among that part's pieces.
    pub entity: Entity,
    pub index: u32,
    /// Whether its part has other pieces.
    pub has_siblings: bool,
    pub rank: Rank,
    /// The same for the same shape, place and surface. It leaves out entities, which loading a scene changes.
    pub fingerprint: u64,
    /// In the frame of `ComputedMass`: the body's axes and origin, with its world scale applied.
    pub geometry: Geometry,
    pub bounds: Bounds,
    /// The thickness of its whole part: the scale of every tolerance.
    pub size: f64,
    pub is_flat: bool,
    /// Whether it is flat and on a planar body, and so collides at any z.
    pub is_planar: bool,
    pub material: Material,
    pub rules: Option<Arc<SurfaceRules>>,
    pub tread: Option<Arc<Tread>>,
    pub layers: CollisionLayers,
    pub is_sensor: bool,
}

impl Piece {
    /// The coefficients of a contact between these `facets` of the two.
    #[inline]
    pub fn material_at(&self, other: &Self, facets: [u32; 2]) -> Material {
        if self.rules.is_none() && other.rules.is_none() {
            return self.material.combine(other.material);
        }
        let [(own, own_rules), (others, other_rules)] =
            [self.surface(facets[0]), other.surface(facets[1])];
        SurfaceRules::combine([own_rules, other_rules], [own, others])
    }

    /// The coefficients of the bounciest contact that the two may have.
    #[inline]
    pub fn material_with(&self, other: &Self) -> Material {
        if self.rules.is_none() && other.rules.is_none() {
            return self.material.combine(other.material);
        }
        let mut material = self.material_at(other, [u32::MAX; 2]);
        for (own, other) in [(self, other), (other, self)] {
            for (surface, rules) in own.triangle_surfaces().iter().flat_map(|it| &it.surfaces) {
                let there = SurfaceRules::combine(
                    [Some(rules), other.rules.as_deref()],
                    [*surface, other.material],
                );
                material.restitution = material.restitution.max(there.restitution);
            }
            if own.hook().is_some() {
                material.restitution = 1.0;
            }
        }
        material
    }

    fn triangle_surfaces(&self) -> Option<&TriangleSurfaces> {
        self.rules.as_ref()?.triangles.as_ref()
    }

    /// Which of its surfaces a `facet` has, if it has several.
    #[inline]
    pub fn material_index(&self, facet: u32) -> Option<u8> {
        let TriangleSurfaces { indices, triangles_per_index, .. } = self.triangle_surfaces()?;
        indices.get((facet & !ON_EDGE) as usize / triangles_per_index).copied()
    }

    /// The coefficients and the rules of one `facet`.
    pub fn surface(&self, facet: u32) -> (Material, Option<&SurfaceRules>) {
        match self.material_index(facet).zip(self.triangle_surfaces()) {
            Some((index, all)) => {
                (all.surfaces[usize::from(index)].0, Some(&all.surfaces[usize::from(index)].1))
            }
            None => (self.material, self.rules.as_deref()),
        }
    }

    #[inline]
    pub fn hook(&self) -> Option<&ContactHook> {
        self.rules.as_ref()?.hook.as_ref()
    }

    /// The bodies and parts that it passes through.
    #[inline]
    pub fn ignored(&self) -> &[Entity] {
        self.rules.as_ref().map_or(&[], |rules| &rules.ignored)
    }

    pub fn detects_sensors(&self) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.detects_sensors)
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

    /// Sets its `fingerprint`. A primitive is known by its bounds along two sets of axes, and anything else by its vertices too.
    pub fn fingerprinted(self) -> Self {
        const SLANTED: DQuat = DQuat::from_xyzw(0.1, 0.3, 0.3, 0.9);
        let slanted = self.geometry.bounds(SLANTED);
        let corners = [self.bounds.min, self.bounds.max, slanted.min, slanted.max];
        let shape = fingerprint(corners.into_iter().flat_map(|corner| corner.to_array()));
        let fingerprint = shape ^ self.geometry.detail_fingerprint() ^ self.surface_fingerprint();
        Self { fingerprint, ..self }
    }

    /// Its fingerprint, but of a mesh only the triangles that reach into `region`, which is in its body's frame.
    pub fn fingerprint_within(&self, region: Bounds) -> u64 {
        let Geometry::Triangles(mesh, mesh_to_body) = &self.geometry else {
            return self.fingerprint;
        };
        let of_triangle = |index: u32| {
            let corners = mesh.corners(index).map(|corner| mesh_to_body.transform_point3(corner));
            let (material, rules) = self.surface(index);
            let values = corners.into_iter().flat_map(|corner| corner.to_array());
            match self.material_index(index).and(rules) {
                Some(rules) => {
                    fingerprint(values.chain(material.coefficients())) ^ rules.fingerprint()
                }
                None => fingerprint(values),
            }
        };
        let triangles = mesh.triangles_in(region, mesh_to_body).into_iter().map(of_triangle);
        triangles.fold(self.surface_fingerprint(), u64::wrapping_add)
    }

    fn surface_fingerprint(&self) -> u64 {
        let [sensor, planar] = [self.is_sensor, self.is_planar].map(u32::from);
        let filters = [self.layers.memberships, self.layers.filters, sensor, planar].map(f64::from);
        let curves =
            self.tread.iter().flat_map(|it| it.curves).flat_map(|it| it.values()).map(f64::from);
        fingerprint(filters.into_iter().chain(self.material.coefficients()).chain(curves))
            ^ self.rules.as_ref().map_or(0, |rules| rules.fingerprint())
    }
}
