//! What is known of each mesh, worked out once however many bodies share it.

use std::sync::Arc;

use bevy::{
    asset::{LoadState, UntypedAssetId},
    ecs::system::SystemParam,
    platform::collections::HashMap,
    prelude::*,
};

use super::{
    components::{MeshFit, MeshPart},
    triangles::triangles,
};
use crate::{
    body::{Fault, Flaw, blocker::Blocker, edits::Edits},
    math::mass::mesh::{
        fit::Fit,
        surface::{Solid, Surface},
        triangles::Triangles,
    },
};

#[derive(Resource, Default)]
pub(crate) struct MeshCache(HashMap<AssetId<Mesh>, CachedMesh>);

#[derive(Default)]
pub(crate) struct CachedMesh {
    /// `None` if the mesh has no triangles.
    surface: Option<Result<Option<Arc<Surface>>, Flaw>>,
    pub(super) fits: HashMap<MeshFit, Fit>,
    /// What its open pieces enclose once their holes are capped, if that has been asked for.
    pub(super) filled: Option<Option<Solid>>,
    pub(super) warned: bool,
}

#[derive(SystemParam)]
pub(crate) struct MeshLibrary<'w> {
    surfaces: ResMut<'w, MeshCache>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    server: Option<Res<'w, AssetServer>>,
}

impl MeshLibrary<'_> {
    /// The triangles of the mesh `id`, which is on `part`.
    pub fn triangles(&self, part: Entity, id: AssetId<Mesh>) -> Result<Triangles<'_>, Blocker> {
        match self.meshes.as_ref().and_then(|meshes| meshes.get(id)) {
            Some(mesh) => Ok(triangles(mesh).map_err(|flaw| Fault::Part(part, flaw))?),
            None => Err(self.missing(part, id.untyped())),
        }
    }

    /// Why the asset `id`, which `part` needs, is not there.
    pub(super) fn missing(&self, part: Entity, id: UntypedAssetId) -> Blocker {
        match self.server.as_ref().and_then(|server| server.get_load_state(id)) {
            Some(LoadState::Failed(_)) => Fault::Part(part, Flaw::FailedToLoad).into(),
            _ => Blocker::Waiting,
        }
    }

    pub(super) fn surface(
        &mut self,
        part: Entity,
        id: AssetId<Mesh>,
    ) -> Result<Option<Arc<Surface>>, Blocker> {
        let Some(mesh) = self.meshes.as_ref().and_then(|meshes| meshes.get(id)) else {
            // The entry is what makes its arrival count as a change.
            self.known(id);
            return Err(self.missing(part, id.untyped()));
        };
        let surface = self.surfaces.0.entry(id).or_default().surface.get_or_insert_with(|| {
            let triangles = triangles(mesh)?;
            Ok((!triangles.indices.is_empty()).then(|| Arc::new(Surface::new(&triangles))))
        });
        Ok(surface.clone().map_err(|flaw| Fault::Part(part, flaw))?)
    }

    pub(super) fn known(&mut self, id: AssetId<Mesh>) -> &mut CachedMesh {
        self.surfaces.0.entry(id).or_default()
    }
}

/// Runs every frame, since the schedule that ticks may run too seldom to see every message.
pub(crate) fn follow_mesh_changes(
    mut events: MessageReader<AssetEvent<Mesh>>,
    parts: Query<(Entity, &Mesh3d), With<MeshPart>>,
    (mut surfaces, mut edits): (ResMut<MeshCache>, ResMut<Edits>),
) {
    let mut changed = Vec::new();
    for event in events.read() {
        match *event {
            AssetEvent::Modified { id } | AssetEvent::Removed { id } => {
                changed.extend(surfaces.0.remove(&id).map(|_| id));
            }
            AssetEvent::Added { id }
                if surfaces.0.get(&id).is_some_and(|known| known.surface.is_none()) =>
            {
                changed.push(id);
            }
            _ => {}
        }
    }
    if !changed.is_empty() {
        changed.sort_unstable();
        let users = parts.iter().filter(|(_, mesh)| changed.binary_search(&mesh.id()).is_ok());
        edits.subtrees.extend(users.map(|(entity, _)| entity));
    }
}
