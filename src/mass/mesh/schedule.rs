//! The components that the mass of meshes depends on.

use bevy::{mesh::skinning::SkinnedMesh, prelude::*};

use super::{
    components::{FillHoles, MeshFit, ShapeFromMesh},
    library::{MeshCache, follow_mesh_changes},
};
use crate::{
    body::edits::{Edit, WatchEdits},
    mass::parts::{PartOf, PartOwner},
};

type InBody = Or<(With<PartOf>, With<PartOwner>)>;

pub(crate) fn plugin(app: &mut App) {
    let has_meshes = resource_exists::<Messages<AssetEvent<Mesh>>>;
    app.init_resource::<MeshCache>()
        .watch::<ShapeFromMesh, ()>(Edit::Subtree)
        .watch::<MeshFit, ()>(Edit::Part)
        .watch::<FillHoles, ()>(Edit::Part)
        .watch::<SkinnedMesh, InBody>(Edit::Part)
        .watch::<Mesh3d, InBody>(Edit::Part)
        .watch::<WorldAssetRoot, InBody>(Edit::Part)
        .add_systems(Last, follow_mesh_changes.run_if(has_meshes));
}
