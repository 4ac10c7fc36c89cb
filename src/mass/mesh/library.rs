//! What is known of each mesh, worked out once however many bodies share it.

use std::sync::Arc;

use bevy::{
    asset::{LoadState, UntypedAssetId},
    ecs::system::SystemParam,
    platform::collections::HashMap,
    prelude::*,
};

use super::{
    components::MeshFit,
    triangles::{hash_of_contents, triangles},
};
use crate::{
    body::{Fault, Flaw, blocker::Blocker},
    math::mass::mesh::{
        fit::Fit,
        surface::{Solid, Surface},
        triangles::Triangles,
    },
};

#[derive(Resource, Default)]
pub(crate) struct MeshCache(pub(super) HashMap<AssetId<Mesh>, CachedMesh>);

#[derive(Default)]
pub(crate) struct CachedMesh {
    /// `None` if the mesh has no triangles.
    surface: Option<Result<Option<Arc<Surface>>, Flaw>>,
    /// A hash of the data that the surface was made from.
    pub(super) contents: Option<u64>,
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
        let known = self.surfaces.0.entry(id).or_default();
        known.contents.get_or_insert_with(|| hash_of_contents(mesh));
        let surface = known.surface.get_or_insert_with(|| {
            let triangles = triangles(mesh)?;
            Ok((!triangles.indices.is_empty()).then(|| Arc::new(Surface::new(&triangles))))
        });
        Ok(surface.clone().map_err(|flaw| Fault::Part(part, flaw))?)
    }

    pub(super) fn known(&mut self, id: AssetId<Mesh>) -> &mut CachedMesh {
        self.surfaces.0.entry(id).or_default()
    }
}
