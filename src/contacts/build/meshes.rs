//! The colliders of meshes, made once for each mesh.

use std::sync::{Arc, Weak};

use bevy::{ecs::system::SystemParam, platform::collections::HashMap, prelude::*};

use super::MAX_LENGTH;
use crate::{
    body::{Flaw, blocker::Blocker},
    contacts::geometry::{
        convex::{Convex, Core},
        hull::Hull,
        pieces::{Geometry, TriangleSoup, pieces_of},
    },
    mass::{mesh::groups::MeshTree, tree::PartNode},
    math::mass::mesh::surface::Surface,
};

/// It is current for as long as the surface that it was made beside lives.
#[derive(Default)]
struct Made {
    surface: Weak<Surface>,
    hull: Option<Option<Arc<Hull>>>,
    soup: Option<Arc<TriangleSoup>>,
}

#[derive(SystemParam)]
pub(super) struct MeshColliders<'w, 's> {
    tree: MeshTree<'w, 's>,
    made: Local<'s, HashMap<AssetId<Mesh>, Made>>,
}

type Part = (Entity, Result<(Vec<Geometry>, bool), Flaw>);

impl MeshColliders<'_, '_> {
    pub fn add_parts(
        &mut self,
        nodes: &[PartNode],
        collides: &[bool],
        can_be_pushed: bool,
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
                if !self.made.get(&instance.id).is_some_and(|made| made.surface.ptr_eq(&surface)) {
                    if self.made.len() == self.made.capacity() {
                        self.made.retain(|_, made| made.surface.strong_count() > 0);
                    }
                    self.made.insert(instance.id, Made { surface, ..default() });
                }
                let made = self.made.entry(instance.id).or_default();
                if can_be_pushed && made.hull.is_none() || !can_be_pushed && made.soup.is_none() {
                    let triangles = self.tree.library.triangles(entity, instance.id)?;
                    if triangles.points().any(|point| point.abs().max_element() > MAX_LENGTH) {
                        parts.push((entity, Err(Flaw::OutOfRange)));
                        continue;
                    } else if can_be_pushed {
                        let points: Vec<_> =
                            triangles.points().map(|point| point.as_vec3()).collect();
                        made.hull = Some(Hull::around(&points).map(Arc::new));
                    } else {
                        made.soup = Some(Arc::new(TriangleSoup::new(triangles.iter())));
                    }
                }
                let geometry = if can_be_pushed {
                    made.hull
                        .clone()
                        .flatten()
                        .map(|hull| Geometry::Convex(Convex::new(Core::Hull(hull), &affine)))
                } else {
                    let usable = |soup: &Arc<TriangleSoup>| {
                        !soup.triangles.is_empty() && affine.inverse().is_finite()
                    };
                    made.soup.clone().filter(usable).map(|soup| Geometry::Triangles(soup, affine))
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
