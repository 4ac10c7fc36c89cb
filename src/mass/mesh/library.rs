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
    morphs::{MeshKey, Morphs},
    triangles::{Contents, triangles},
};
use crate::{
    body::{Fault, Flaw, blocker::Blocker},
    math::{
        geometry::triangles::Triangles,
        mass::mesh::{
            fit::Fit,
            surface::{Solid, Surface},
        },
    },
};

#[derive(Resource, Default)]
pub(crate) struct MeshCache(pub(super) HashMap<MeshKey, CachedMesh>);

/// It lives until its mesh is edited.
#[cfg(feature = "contacts")]
pub(crate) struct MeshVersion(pub Contents);

#[derive(Default)]
pub(crate) struct CachedMesh {
    /// `None` if the mesh has no triangles.
    #[cfg(feature = "contacts")]
    version: Option<Result<Option<Arc<MeshVersion>>, Flaw>>,
    /// `None` if the mesh has no triangles.
    surface: Option<Result<Option<Arc<Surface>>, Flaw>>,
    /// Of the data that all this was made from.
    pub(super) contents: Option<Contents>,
    pub(super) fits: HashMap<MeshFit, Fit>,
    /// What its open pieces enclose once their holes are capped, if that has been asked for.
    pub(super) filled: Option<Option<Solid>>,
    /// A hash of the meshes that it was last the first of, and the surface that they make if they close across each other.
    pub(super) joined: Option<(u64, Option<Arc<Surface>>)>,
    pub(super) warned: bool,
}

impl CachedMesh {
    /// What is known once an edit has given the mesh these `contents`.
    pub(super) fn edited(&self, contents: Contents) -> Self {
        Self {
            // A mesh whose vertices alone have moved still has its triangles.
            #[cfg(feature = "contacts")]
            version: match &self.version {
                Some(Ok(Some(old))) if contents.moved_since(&old.0).is_some() => {
                    Some(Ok(Some(Arc::new(MeshVersion(contents.clone())))))
                }
                _ => None,
            },
            contents: Some(contents),
            ..default()
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct MeshLibrary<'w, 's> {
    pub morphs: Morphs<'w, 's>,
    surfaces: ResMut<'w, MeshCache>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    server: Option<Res<'w, AssetServer>>,
}

impl MeshLibrary<'_, '_> {
    /// The triangles of the mesh with this `key`, which is on `part`.
    pub fn triangles(&self, part: Entity, key: MeshKey) -> Result<Triangles<'_>, Blocker> {
        match self.meshes.as_ref().and_then(|meshes| meshes.get(key.asset)) {
            Some(mesh) => Ok(triangles(mesh, self.morphs.weights(part))
                .map_err(|flaw| Fault::Part(part, flaw))?),
            None => Err(self.missing(part, key.asset.untyped())),
        }
    }

    /// The positions of a mesh that is drawn with no morph. They have not been checked.
    #[cfg(feature = "contacts")]
    pub fn plain_positions(&self, key: MeshKey) -> Option<&[[f32; 3]]> {
        let mesh = self.meshes.as_ref()?.get(key.asset).filter(|_| key.morph.is_none())?;
        mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3()
    }

    /// Why the asset `id`, which `part` needs, is not there.
    pub(super) fn missing(&self, part: Entity, id: UntypedAssetId) -> Blocker {
        match self.server.as_ref().and_then(|server| server.get_load_state(id)) {
            Some(LoadState::Failed(_)) => Fault::Part(part, Flaw::FailedToLoad).into(),
            _ => Blocker::Waiting,
        }
    }

    /// `None` if the mesh has no triangles.
    pub fn surface(&mut self, part: Entity, key: MeshKey) -> Result<Option<Arc<Surface>>, Blocker> {
        self.made_once(
            part,
            key,
            |known| &mut known.surface,
            |triangles, _| Surface::new(triangles),
        )
    }

    /// As [`surface`](Self::surface), for a caller that only needs to know when the mesh changes.
    #[cfg(feature = "contacts")]
    pub fn version(
        &mut self,
        part: Entity,
        key: MeshKey,
    ) -> Result<Option<Arc<MeshVersion>>, Blocker> {
        self.made_once(
            part,
            key,
            |known| &mut known.version,
            |_, contents| MeshVersion(contents.clone()),
        )
    }

    fn made_once<T>(
        &mut self,
        part: Entity,
        key: MeshKey,
        slot: fn(&mut CachedMesh) -> &mut Option<Result<Option<Arc<T>>, Flaw>>,
        make: fn(&Triangles, &Contents) -> T,
    ) -> Result<Option<Arc<T>>, Blocker> {
        let Some(mesh) = self.meshes.as_ref().and_then(|meshes| meshes.get(key.asset)) else {
            // The entry is what makes its arrival count as a change.
            self.known(key);
            return Err(self.missing(part, key.asset.untyped()));
        };
        let known = self.surfaces.0.entry(key).or_default();
        if let Some(made) = slot(known) {
            return Ok(made.clone().map_err(|flaw| Fault::Part(part, flaw))?);
        }
        let contents = known.contents.get_or_insert_with(|| Contents::of(mesh));
        let made = triangles(mesh, self.morphs.weights(part))
            .map(|it| (!it.indices.is_empty()).then(|| Arc::new(make(&it, contents))));
        Ok(slot(known).insert(made).clone().map_err(|flaw| Fault::Part(part, flaw))?)
    }

    pub(super) fn known(&mut self, key: MeshKey) -> &mut CachedMesh {
        self.surfaces.0.entry(key).or_default()
    }
}
