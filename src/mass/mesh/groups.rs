//! Which meshes a [`ShapeFromMesh`] stands for.

use std::sync::Arc;

use bevy::{
    ecs::system::SystemParam,
    math::{DAffine3, DVec3},
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
    world_serialization::{WorldInstance, WorldInstanceSpawner},
};

use super::{
    components::{MeshFit, MeshPart, ShapeFromMesh},
    library::MeshLibrary,
    morphs::MeshKey,
};
use crate::{
    body::{blocker::Blocker, inherited::Inherited},
    mass::{
        parts::{Hollow, PartOf},
        shape::Shape,
        tree::PartNode,
    },
    math::{
        MassProperties,
        mass::mesh::{fit::Fit, surface::Surface},
        sort::CompactSort,
    },
};

/// Gives a part that leaves its body the [`ShapeFromMesh`] that it was under, if any.
pub(crate) fn copy_inherited_mesh_shape(world: &mut World, part: Entity) {
    let root = Inherited::default().resolve(part, world, None, |above, entity| {
        // A `ShapeFromMesh` does not reach into a nested body, which is a part of nothing.
        let above = above.filter(|_| world.get::<PartOf>(entity).is_some());
        Ok(world.get::<ShapeFromMesh>(entity).map(|_| entity).or(above))
    });
    let Ok(Some(root)) = root else { return };
    let hollow = world.get::<Hollow>(root).copied();
    let mut part = world.entity_mut(part);
    // Beside a `ShapeFromMesh`, a `Shape` would no longer replace the part's own mesh.
    if !(part.contains::<Shape>() && part.contains::<Mesh3d>()) {
        part.insert(ShapeFromMesh);
        if let Some(hollow) = hollow {
            part.insert(hollow);
        }
    }
}

/// One mesh with triangles in it.
pub(crate) struct MeshInstance<S = Arc<Surface>> {
    /// The index of its node, and of the node with the [`ShapeFromMesh`].
    pub node: usize,
    pub root: usize,
    pub key: MeshKey,
    /// What the library knows of the mesh.
    pub surface: S,
    /// From the mesh to the body's axes and origin.
    pub affine: DAffine3,
}

#[derive(SystemParam)]
pub(crate) struct MeshTree<'w, 's> {
    pub library: MeshLibrary<'w, 's>,
    roots: Query<'w, 's, Option<&'static MeshFit>, With<ShapeFromMesh>>,
    meshes: Query<'w, 's, (&'static Mesh3d, Has<Shape>, Has<MeshPart>)>,
    scenes: Query<
        'w,
        's,
        (
            AnyOf<(&'static WorldAssetRoot, &'static DynamicWorldRoot)>,
            Option<&'static WorldInstance>,
        ),
    >,
    skins: Query<'w, 's, &'static SkinnedMesh>,
    bind_poses: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
    spawner: Option<Res<'w, WorldInstanceSpawner>>,
    commands: Commands<'w, 's>,
}

impl<'w, 's> MeshTree<'w, 's> {
    /// Whether `entity` has a [`ShapeFromMesh`].
    pub fn is_root(&self, entity: Entity) -> bool {
        self.roots.contains(entity)
    }

    /// The meshes among `nodes`, grouped by the [`ShapeFromMesh`] that they are under, and why any other is missing.
    pub fn instances<S>(
        &mut self,
        nodes: &[PartNode],
        look_up: fn(&mut MeshLibrary<'w, 's>, Entity, MeshKey) -> Result<Option<S>, Blocker>,
    ) -> (Vec<MeshInstance<S>>, Result<(), Blocker>) {
        let (mut instances, mut result) = (Vec::new(), Ok(()));
        if self.roots.is_empty() {
            return (instances, result);
        }
        let mut roots = Inherited::default();
        for (node, &PartNode { entity, is_absent, .. }) in nodes.iter().enumerate() {
            let own = |index: usize| self.roots.contains(nodes[index].entity).then_some(index);
            let Some(root) = roots.nearest(node, nodes, own).filter(|_| !is_absent) else {
                continue;
            };
            result = result.and(self.spawned(entity));
            let Ok((mesh, has_shape, marked)) = self.meshes.get(entity) else { continue };
            if has_shape && root != node {
                continue;
            }
            if !marked {
                self.commands.entity(entity).try_insert(MeshPart);
            }
            let key = self.library.morphs.key(entity, mesh);
            match (look_up(&mut self.library, entity, key), self.drawn_affine(nodes, node)) {
                (Ok(Some(surface)), Ok(affine)) => {
                    instances.push(MeshInstance { node, root, key, surface, affine })
                }
                (Ok(None), _) => {}
                (Err(blocker), _) | (_, Err(blocker)) => result = result.and(Err(blocker)),
            }
        }
        instances.compact_sort_by_key(|instance| instance.root);
        (instances, result)
    }

    /// Where the mesh of a `node` is drawn. A skinned one follows its bones, and not its own entity. In the bind pose they
    /// all agree, so the topmost stands for them.
    fn drawn_affine(&self, nodes: &[PartNode], node: usize) -> Result<DAffine3, Blocker> {
        let PartNode { entity, affine: own, .. } = nodes[node];
        let (Ok(skin), Some(assets)) = (self.skins.get(entity), &self.bind_poses) else {
            return Ok(own);
        };
        let id = skin.inverse_bindposes.id();
        let inverse_bind_poses =
            assets.get(id).ok_or_else(|| self.library.missing(entity, id.untyped()))?;
        let as_bone = |node: &PartNode| {
            let index = skin.joints.iter().position(|&bone| bone == node.entity)?;
            Some(node.affine * DAffine3::from_mat4(inverse_bind_poses.get(index)?.as_dmat4()))
        };
        Ok(nodes.iter().find_map(as_bone).filter(DAffine3::is_finite).unwrap_or(own))
    }

    /// The stand-in for `group`, which shares a [`ShapeFromMesh`], and its map to the body, if it asks for one.
    pub fn fitted<S>(
        &mut self,
        nodes: &[PartNode],
        group: &[MeshInstance<S>],
    ) -> Result<Option<(Shape, DAffine3)>, Blocker> {
        let root = &nodes[group[0].root];
        let Ok(Some(&kind)) = self.roots.get(root.entity) else { return Ok(None) };
        let (fit, frame) = if let [only] = group {
            let fit = match self.library.known(only.key).fits.get(&kind) {
                Some(&fit) => fit,
                None => self.fit(kind, nodes, group, |_| DAffine3::IDENTITY)?,
            };
            self.library.known(only.key).fits.insert(kind, fit);
            (fit, only.affine)
        } else {
            // An entity that is scaled flat has no frame of its own to fit in.
            let flat = !root.affine.matrix3.determinant().is_normal();
            let frame = if flat { DAffine3::IDENTITY } else { root.affine };
            (self.fit(kind, nodes, group, |instance| frame.inverse() * instance.affine)?, frame)
        };
        let half_size = fit.half_size.as_vec3();
        let shape = match kind {
            MeshFit::Cuboid => Cuboid { half_size }.into(),
            MeshFit::Capsule => Capsule3d { radius: half_size.x, half_length: half_size.y }.into(),
        };
        Ok(Some((shape, frame * DAffine3::from_rotation_translation(fit.rotation, fit.center))))
    }

    fn fit<S>(
        &mut self,
        kind: MeshFit,
        nodes: &[PartNode],
        group: &[MeshInstance<S>],
        place: impl Fn(&MeshInstance<S>) -> DAffine3,
    ) -> Result<Fit, Blocker> {
        let (mut points, mut shell) = (Vec::<DVec3>::new(), MassProperties::ZERO);
        for instance in group {
            let node = &nodes[instance.node];
            let Some(surface) = self.library.surface(node.entity, instance.key)? else { continue };
            let area = surface.shell;
            let (affine, triangles) =
                (place(instance), self.library.triangles(node.entity, instance.key)?);
            points.extend(triangles.points().map(|point| affine.transform_point3(point)));
            shell += area.with_mass(area.measure).mapped(&affine);
        }
        let cuboid = Fit::cuboid(&points, shell.tensor);
        Ok(if kind == MeshFit::Capsule { cuboid.capsule(&points) } else { cuboid })
    }

    /// Whether the scene that `entity` is the root of, if any, has been spawned below it.
    fn spawned(&self, entity: Entity) -> Result<(), Blocker> {
        let Ok(((fixed, dynamic), instance)) = self.scenes.get(entity) else { return Ok(()) };
        let id = fixed.map(|root| root.id().untyped()).or(dynamic.map(|root| root.id().untyped()));
        match (instance.zip(self.spawner.as_ref()), id) {
            (Some((instance, spawner)), _) if spawner.instance_is_ready(**instance) => Ok(()),
            (_, Some(id)) => Err(self.library.missing(entity, id)),
            (_, None) => Ok(()),
        }
    }
}
