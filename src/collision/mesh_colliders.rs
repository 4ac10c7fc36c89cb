//! The colliders of meshes, made once for each mesh.

use std::sync::{Arc, Weak};

use bevy::{
    ecs::system::SystemParam, mesh::skinning::SkinnedMesh, platform::collections::HashMap,
    prelude::*,
};

use super::{
    decomposition::{ConvexDecomposition, ConvexHulls, DecompositionJob},
    world::PhysicsWorld,
};
use crate::{
    body::{Fault, Flaw, blocker::Blocker},
    mass::{
        mesh::{
            MeshFit,
            groups::{self, MeshTree},
            library::{MeshLibrary, MeshVersion},
            morphs::MeshKey,
            triangles::Contents,
        },
        tree::PartNode,
    },
    math::{geometry::triangles::Triangles, mass::mesh::surface::Surface},
    shape::{
        convex::Convex,
        geometry::{Geometry, PartGeometry},
        hull::Hull,
        mesh::{CollisionMesh, Inside, check_range},
        primitives::pieces_of,
    },
};

type MeshInstance = groups::MeshInstance<Arc<MeshVersion>>;

/// What has been made of one version of a mesh.
#[derive(Default)]
struct CachedColliders {
    version: Weak<MeshVersion>,
    contents: Option<Contents>,
    /// The version before and its triangles, which an edit of a few vertices can start from.
    earlier: Option<(Contents, Arc<CollisionMesh>)>,
    hull: Option<Result<Arc<Hull>, Flaw>>,
    triangles: Option<Result<Arc<CollisionMesh>, Flaw>>,
    decompositions: Vec<DecompositionJob>,
}

#[derive(Default)]
pub(crate) struct ColliderCache(HashMap<MeshKey, CachedColliders>);

impl ColliderCache {
    fn of(&mut self, instance: &MeshInstance) -> &mut CachedColliders {
        let version = Arc::downgrade(&instance.surface);
        if !self.0.get(&instance.key).is_some_and(|cached| cached.version.ptr_eq(&version)) {
            let old = self.0.remove(&instance.key);
            let earlier = old.and_then(|old| old.contents.zip(old.triangles?.ok()));
            let contents = Some(instance.surface.0.clone());
            // Dead entries are cleared out only when the map would otherwise grow.
            if self.0.len() == self.0.capacity() {
                self.0.retain(|_, cached| cached.version.strong_count() > 0);
            }
            self.0
                .insert(instance.key, CachedColliders { version, contents, earlier, ..default() });
        }
        self.0.entry(instance.key).or_default()
    }
}

#[derive(SystemParam)]
pub(crate) struct MeshColliders<'w, 's> {
    tree: MeshTree<'w, 's>,
    cache: Local<'s, ColliderCache>,
    decomposed: Query<'w, 's, (&'static ConvexDecomposition, Option<&'static ConvexHulls>)>,
    spanning: Query<'w, 's, (), Or<(With<MeshFit>, With<ConvexDecomposition>, With<SkinnedMesh>)>>,
    commands: Commands<'w, 's>,
}

/// The parts that have been found so far.
type Parts = Vec<(PartNode, Result<PartGeometry, Flaw>)>;

/// The nodes of a body, and what is wanted of each.
#[derive(Clone, Copy)]
pub(crate) struct MeshRequest<'a> {
    pub nodes: &'a [PartNode],
    pub collides: &'a [bool],
    /// Whether a closed mesh has to tell what is inside it.
    pub has_inside: &'a [bool],
    pub is_dynamic: bool,
}

impl MeshColliders<'_, '_> {
    /// Whether the pieces of `part` depend on other parts, or theirs on it.
    pub fn spans_other_parts(&self, part: Entity) -> bool {
        self.spanning.contains(part)
    }

    /// Adds a part for each mesh that collides. Returns why any is missing.
    pub fn add_parts(
        &mut self,
        request: MeshRequest,
        world: &mut PhysicsWorld,
        parts: &mut Parts,
    ) -> Result<(), Blocker> {
        let (mut instances, mut result) = self.tree.instances(request.nodes, MeshLibrary::version);
        instances.retain(|instance| instance.affine.is_finite());
        for group in instances.chunk_by(|one, other| one.root == other.root) {
            result = result.and(self.add_group(request, group, world, parts));
        }
        result
    }

    /// The same for the meshes of one `ShapeFromMesh`.
    fn add_group(
        &mut self,
        MeshRequest { nodes, collides, has_inside, is_dynamic }: MeshRequest,
        group: &[MeshInstance],
        world: &mut PhysicsWorld,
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
            let entity = nodes[instance.node].entity;
            let geometry = if is_dynamic {
                self.hull(entity, instance)?
            } else {
                // With no other owner, the earlier triangles need not be copied.
                if self.cache.of(instance).earlier.is_some() {
                    world.take_mesh(nodes[0].entity, entity);
                }
                self.triangles(entity, instance, has_inside[instance.node])?
            };
            parts.push((
                nodes[instance.node],
                geometry.map(|geometry| PartGeometry::solid(vec![geometry])),
            ));
        }
        Ok(())
    }

    fn hull(
        &mut self,
        entity: Entity,
        instance: &MeshInstance,
    ) -> Result<Result<Geometry, Flaw>, Blocker> {
        let cached = self.cache.of(instance);
        let hull = match &cached.hull {
            Some(hull) => hull,
            None => {
                cached.hull.insert(make_hull(self.tree.library.triangles(entity, instance.key)?))
            }
        };
        Ok(hull.clone().map(|it| Geometry::Convex(Convex::hull(it, &instance.affine))))
    }

    fn triangles(
        &mut self,
        entity: Entity,
        instance: &MeshInstance,
        has_inside: bool,
    ) -> Result<Result<Geometry, Flaw>, Blocker> {
        let (cached, library) = (self.cache.of(instance), &mut self.tree.library);
        let mesh = match &cached.triangles {
            Some(mesh) => mesh,
            None => {
                let edited =
                    cached.earlier.take().and_then(|it| follow_edit(it, instance, library));
                cached.triangles.insert(match edited {
                    Some(mesh) => Ok(mesh),
                    None => make_triangle_mesh(library.triangles(entity, instance.key)?),
                })
            }
        };
        if let (Ok(mesh), true) = (mesh, has_inside)
            && let Some(surface) = library.surface(entity, instance.key)?
        {
            mesh.inside.get_or_init(|| inside_of(&surface));
        }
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
                let triangles =
                    check_range(triangles).map_err(|flaw| Fault::Part(node.entity, flaw))?;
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
                    self.hull(node.entity, instance)?.map(|whole| vec![whole])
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

fn make_hull(triangles: Triangles) -> Result<Arc<Hull>, Flaw> {
    let points: Vec<_> = check_range(triangles)?.points().map(|point| point.as_vec3()).collect();
    Hull::around(&points).map(Arc::new).ok_or(Flaw::CannotCollide)
}

fn make_triangle_mesh(triangles: Triangles) -> Result<Arc<CollisionMesh>, Flaw> {
    CollisionMesh::new(check_range(triangles)?).map(Arc::new).ok_or(Flaw::CannotCollide)
}

/// An earlier version's `mesh`, made that of `instance`, if only a few vertices have moved.
fn follow_edit(
    (earlier, mut mesh): (Contents, Arc<CollisionMesh>),
    instance: &MeshInstance,
    library: &MeshLibrary,
) -> Option<Arc<CollisionMesh>> {
    let positions = library.plain_positions(instance.key)?;
    let suspects = instance.surface.0.moved_since(&earlier)?;
    let vertices = suspects.filter_map(|vertex| Some((vertex, *positions.get(vertex)?)));
    Arc::make_mut(&mut mesh).follow_vertices(vertices).then_some(mesh)
}

fn inside_of(surface: &Surface) -> Inside {
    match surface.solid.is_some() && surface.patch.is_none() {
        true if surface.has_mixed_winding => Inside::Parity,
        true => Inside::Winding,
        false => Inside::Nothing,
    }
}
