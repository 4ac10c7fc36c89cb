//! The colliders of meshes, made once for each mesh.

use std::sync::{Arc, Weak};

use bevy::{ecs::system::SystemParam, math::DAffine3, platform::collections::HashMap, prelude::*};

use super::{
    shapes::{
        convex::Convex,
        geometry::{Geometry, PartGeometry, pieces_of},
        hull::Hull,
        triangle_mesh::TriangleMesh,
    },
    tolerances::MAX_LENGTH,
};
use crate::{
    body::{Flaw, blocker::Blocker},
    mass::{
        mesh::groups::{MeshInstance, MeshTree},
        tree::PartNode,
    },
    math::mass::mesh::{surface::Surface, triangles::Triangles},
};

/// What has been made of one mesh. It is current for as long as the surface that it was made beside lives,
/// since an edit of the mesh drops that.
#[derive(Default)]
struct CachedColliders {
    surface: Weak<Surface>,
    hull: Option<Result<Arc<Hull>, Flaw>>,
    triangles: Option<Result<Arc<TriangleMesh>, Flaw>>,
}

#[derive(SystemParam)]
pub(crate) struct MeshColliders<'w, 's> {
    tree: MeshTree<'w, 's>,
    cache: Local<'s, HashMap<AssetId<Mesh>, CachedColliders>>,
}

impl MeshColliders<'_, '_> {
    /// Adds a part for each mesh among the `nodes` for which `collides` is true.
    pub fn add_parts(
        &mut self,
        nodes: &[PartNode],
        collides: &[bool],
        is_dynamic: bool,
        parts: &mut Vec<(Entity, Result<PartGeometry, Flaw>)>,
    ) -> Result<(), Blocker> {
        let instances = self.tree.instances(nodes)?;
        for group in instances.chunk_by(|one, other| one.root == other.root) {
            let root = group[0].root;
            if let Some((shape, affine)) = self.tree.fitted(nodes, group)? {
                if group.iter().any(|instance| collides[instance.node]) {
                    let entity = nodes[if collides[root] { root } else { group[0].node }].entity;
                    parts.push((entity, pieces_of(&shape, &affine)));
                }
                continue;
            }
            for instance in group.iter().filter(|instance| collides[instance.node]) {
                let PartNode { entity, affine, .. } = nodes[instance.node];
                let geometry = self.geometry(entity, instance, affine, is_dynamic)?;
                parts.push((entity, geometry.map(|geometry| PartGeometry::solid(vec![geometry]))));
            }
        }
        Ok(())
    }

    /// The convex hull of a mesh that can be pushed, or else its triangles.
    fn geometry(
        &mut self,
        entity: Entity,
        instance: &MeshInstance,
        affine: DAffine3,
        is_dynamic: bool,
    ) -> Result<Result<Geometry, Flaw>, Blocker> {
        let surface = Arc::downgrade(&instance.surface);
        if !self.cache.get(&instance.id).is_some_and(|cached| cached.surface.ptr_eq(&surface)) {
            // Dead entries are cleared out only when the map would otherwise grow.
            if self.cache.len() == self.cache.capacity() {
                self.cache.retain(|_, cached| cached.surface.strong_count() > 0);
            }
            self.cache.insert(instance.id, CachedColliders { surface, ..default() });
        }
        let cached = self.cache.entry(instance.id).or_default();
        let triangles = || self.tree.library.triangles(entity, instance.id);
        if is_dynamic {
            let hull = match &cached.hull {
                Some(hull) => hull,
                None => cached.hull.insert(make_hull(&triangles()?)),
            };
            return Ok(hull.clone().map(|it| Geometry::Convex(Convex::hull(it, &affine))));
        }
        let mesh = match &cached.triangles {
            Some(mesh) => mesh,
            None => cached.triangles.insert(make_triangle_mesh(&triangles()?, &instance.surface)),
        };
        let is_scaled_flat = !affine.inverse().is_finite();
        Ok(mesh.clone().and_then(|mesh| {
            if is_scaled_flat {
                Err(Flaw::CannotCollide)
            } else {
                Ok(Geometry::Triangles(mesh, affine))
            }
        }))
    }
}

fn check_range(triangles: &Triangles) -> Result<(), Flaw> {
    let is_in_range = triangles.points().all(|point| point.abs().max_element() <= MAX_LENGTH);
    if is_in_range { Ok(()) } else { Err(Flaw::OutOfRange) }
}

fn make_hull(triangles: &Triangles) -> Result<Arc<Hull>, Flaw> {
    check_range(triangles)?;
    let points: Vec<_> = triangles.points().map(|point| point.as_vec3()).collect();
    Hull::around(&points).map(Arc::new).ok_or(Flaw::CannotCollide)
}

fn make_triangle_mesh(triangles: &Triangles, surface: &Surface) -> Result<Arc<TriangleMesh>, Flaw> {
    check_range(triangles)?;
    let mesh =
        TriangleMesh::new(triangles.iter(), surface.solid.is_some() && surface.patch.is_none());
    if mesh.triangles.is_empty() { Err(Flaw::CannotCollide) } else { Ok(Arc::new(mesh)) }
}
