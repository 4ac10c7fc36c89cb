//! The colliders of meshes, made once for each mesh.

use std::sync::{Arc, Weak};

use bevy::{ecs::system::SystemParam, platform::collections::HashMap, prelude::*};

use super::{
    build::MAX_LENGTH,
    shapes::{
        convex::{Convex, ConvexCore},
        geometry::{Geometry, TriangleMesh, pieces_of},
        hull::Hull,
    },
};
use crate::{
    body::{Flaw, blocker::Blocker},
    mass::{mesh::groups::MeshTree, tree::PartNode},
    math::mass::mesh::surface::Surface,
};

/// It is current for as long as the surface that it was made beside lives.
#[derive(Default)]
struct CachedColliders {
    surface: Weak<Surface>,
    hull: Option<Option<Arc<Hull>>>,
    mesh: Option<Arc<TriangleMesh>>,
}

#[derive(SystemParam)]
pub(crate) struct MeshColliders<'w, 's> {
    tree: MeshTree<'w, 's>,
    cache: Local<'s, HashMap<AssetId<Mesh>, CachedColliders>>,
}

type Part = (Entity, Result<(Vec<Geometry>, bool), Flaw>);

impl MeshColliders<'_, '_> {
    pub fn add_parts(
        &mut self,
        nodes: &[PartNode],
        collides: &[bool],
        is_dynamic: bool,
        parts: &mut Vec<Part>,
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
                let (PartNode { entity, affine, .. }, surface) =
                    (nodes[instance.node], Arc::downgrade(&instance.surface));
                if !self.cache.get(&instance.id).is_some_and(|cache| cache.surface.ptr_eq(&surface))
                {
                    if self.cache.len() == self.cache.capacity() {
                        self.cache.retain(|_, cache| cache.surface.strong_count() > 0);
                    }
                    self.cache.insert(instance.id, CachedColliders { surface, ..default() });
                }
                let cache = self.cache.entry(instance.id).or_default();
                if is_dynamic && cache.hull.is_none() || !is_dynamic && cache.mesh.is_none() {
                    let triangles = self.tree.library.triangles(entity, instance.id)?;
                    if triangles.points().any(|point| point.abs().max_element() > MAX_LENGTH) {
                        parts.push((entity, Err(Flaw::OutOfRange)));
                        continue;
                    } else if is_dynamic {
                        let points: Vec<_> =
                            triangles.points().map(|point| point.as_vec3()).collect();
                        cache.hull = Some(Hull::around(&points).map(Arc::new));
                    } else {
                        cache.mesh = Some(Arc::new(TriangleMesh::new(triangles.iter())));
                    }
                }
                let geometry = if is_dynamic {
                    cache
                        .hull
                        .clone()
                        .flatten()
                        .map(|hull| Geometry::Convex(Convex::new(ConvexCore::Hull(hull), &affine)))
                } else {
                    let usable = |mesh: &Arc<TriangleMesh>| {
                        !mesh.triangles.is_empty() && affine.inverse().is_finite()
                    };
                    cache.mesh.clone().filter(usable).map(|mesh| Geometry::Triangles(mesh, affine))
                };
                parts.push((
                    entity,
                    geometry.map(|geometry| (vec![geometry], false)).ok_or(Flaw::CannotCollide),
                ));
            }
        }
        Ok(())
    }
}
