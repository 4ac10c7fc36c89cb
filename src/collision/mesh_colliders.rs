//! The colliders of meshes, made once for each mesh.

use std::sync::{Arc, Weak};

use bevy::{ecs::system::SystemParam, platform::collections::HashMap, prelude::*};

use super::{
    decomposition::{ConvexDecomposition, ConvexHulls, DecompositionJob},
    shapes::{
        convex::Convex,
        geometry::{Geometry, PartGeometry},
        hull::Hull,
        primitives::pieces_of,
        triangle_mesh::{Inside, TriangleMesh},
    },
    tolerances::MAX_LENGTH,
};
use crate::{
    body::{Fault, Flaw, blocker::Blocker},
    mass::{
        mesh::{
            groups::{MeshInstance, MeshTree},
            morphs::MeshKey,
        },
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
    decompositions: Vec<DecompositionJob>,
}

#[derive(Default)]
pub(crate) struct ColliderCache(HashMap<MeshKey, CachedColliders>);

impl ColliderCache {
    fn of(&mut self, instance: &MeshInstance) -> &mut CachedColliders {
        let surface = Arc::downgrade(&instance.surface);
        if !self.0.get(&instance.key).is_some_and(|cached| cached.surface.ptr_eq(&surface)) {
            // Dead entries are cleared out only when the map would otherwise grow.
            if self.0.len() == self.0.capacity() {
                self.0.retain(|_, cached| cached.surface.strong_count() > 0);
            }
            self.0.insert(instance.key, CachedColliders { surface, ..default() });
        }
        self.0.entry(instance.key).or_default()
    }
}

#[derive(SystemParam)]
pub(crate) struct MeshColliders<'w, 's> {
    tree: MeshTree<'w, 's>,
    cache: Local<'s, ColliderCache>,
    decomposed: Query<'w, 's, (&'static ConvexDecomposition, Option<&'static ConvexHulls>)>,
    commands: Commands<'w, 's>,
}

/// The parts that have been found so far.
type Parts = Vec<(PartNode, Result<PartGeometry, Flaw>)>;

impl MeshColliders<'_, '_> {
    /// Adds a part for each mesh among the `nodes` for which `collides` is true. Returns why any is missing.
    pub fn add_parts(
        &mut self,
        nodes: &[PartNode],
        collides: &[bool],
        is_dynamic: bool,
        parts: &mut Parts,
    ) -> Result<(), Blocker> {
        let (mut instances, mut result) = self.tree.instances(nodes);
        instances.retain(|instance| instance.affine.is_finite());
        for group in instances.chunk_by(|one, other| one.root == other.root) {
            result = result.and(self.add_group(nodes, group, collides, is_dynamic, parts));
        }
        result
    }

    /// The same for the meshes of one `ShapeFromMesh`.
    fn add_group(
        &mut self,
        nodes: &[PartNode],
        group: &[MeshInstance],
        collides: &[bool],
        is_dynamic: bool,
        parts: &mut Parts,
    ) -> Result<(), Blocker> {
        let root = group[0].root;
        let colliding = Vec::from_iter(group.iter().filter(|instance| collides[instance.node]));
        if let Some((shape, affine)) = self.tree.fitted(nodes, group)? {
            let node = nodes[if collides[root] { root } else { group[0].node }];
            parts.extend((!colliding.is_empty()).then(|| (node, pieces_of(&shape, &affine))));
            return Ok(());
        }
        if is_dynamic && self.decomposed.contains(nodes[root].entity) {
            return self.add_decomposed(nodes, root, &colliding, parts);
        }
        for instance in colliding {
            let geometry = self.geometry(nodes[instance.node].entity, instance, is_dynamic)?;
            parts.push((
                nodes[instance.node],
                geometry.map(|geometry| PartGeometry::solid(vec![geometry])),
            ));
        }
        Ok(())
    }

    /// The convex hull of a mesh that can be pushed, or else its triangles.
    fn geometry(
        &mut self,
        entity: Entity,
        instance: &MeshInstance,
        is_dynamic: bool,
    ) -> Result<Result<Geometry, Flaw>, Blocker> {
        let cached = self.cache.of(instance);
        let triangles = || self.tree.library.triangles(entity, instance.key);
        if is_dynamic {
            let hull = match &cached.hull {
                Some(hull) => hull,
                None => cached.hull.insert(make_hull(&triangles()?)),
            };
            return Ok(hull.clone().map(|it| Geometry::Convex(Convex::hull(it, &instance.affine))));
        }
        let mesh = match &cached.triangles {
            Some(mesh) => mesh,
            None => cached.triangles.insert(make_triangle_mesh(&triangles()?, &instance.surface)),
        };
        Ok(mesh.clone().and_then(|mesh| Geometry::triangles(mesh, instance.affine)))
    }

    /// Adds the hulls of `instances`, once all of them are ready, and leaves a copy on their `root`.
    fn add_decomposed(
        &mut self,
        nodes: &[PartNode],
        root: usize,
        instances: &[&MeshInstance],
        parts: &mut Parts,
    ) -> Result<(), Blocker> {
        let Ok((&settings, saved)) = self.decomposed.get_inner(nodes[root].entity) else {
            return Ok(());
        };
        let (mut found, mut result) = (ConvexHulls::default(), Ok(()));
        for &instance in instances {
            let (node, jobs) = (nodes[instance.node], &mut self.cache.of(instance).decompositions);
            let index =
                jobs.iter().position(|job| job.has_settings(settings)).unwrap_or(jobs.len());
            if index == jobs.len() {
                let triangles = self.tree.library.triangles(node.entity, instance.key)?;
                check_range(&triangles).map_err(|flaw| Fault::Part(node.entity, flaw))?;
                jobs.push(DecompositionJob::start(settings, &triangles, saved));
            }
            let Some(decomposed) = jobs[index].result(saved) else {
                result = Err(Blocker::Waiting);
                continue;
            };
            found.meshes.push(decomposed.saved.clone());
            let hulls = decomposed
                .hulls
                .iter()
                .map(|hull| Geometry::Convex(Convex::hull(hull.clone(), &instance.affine)));
            let pieces = match Vec::from_iter(hulls) {
                pieces if pieces.is_empty() => {
                    self.geometry(node.entity, instance, true)?.map(|whole| vec![whole])
                }
                pieces => Ok(pieces),
            };
            parts.push((node, pieces.map(PartGeometry::solid)));
        }
        if result.is_ok() && saved != Some(&found) {
            self.commands.entity(nodes[root].entity).try_insert(found);
        }
        result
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
    let inside = match surface.solid.is_some() && surface.patch.is_none() {
        true if surface.has_mixed_winding => Inside::Parity,
        true => Inside::Winding,
        false => Inside::Nothing,
    };
    TriangleMesh::new(triangles.iter(), inside).map(Arc::new).ok_or(Flaw::CannotCollide)
}
