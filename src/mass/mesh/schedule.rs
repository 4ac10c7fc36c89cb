//! The components that the mass of meshes depends on.

use bevy::{asset::AssetTrackingSystems, mesh::skinning::SkinnedMesh, prelude::*};

use super::{
    components::{FillHoles, MeshFit, ShapeFromMesh},
    edits::{SeenMeshes, follow_mesh_messages, notice_mesh_edits, start_frame},
    library::MeshCache,
};
use crate::{
    body::{
        edits::{Edit, WatchEdits},
        stages::{MassSchedule, ScanForEdits},
    },
    mass::parts::{PartOf, PartOwner},
};

type InBody = Or<(With<PartOf>, With<PartOwner>)>;

pub(crate) fn plugin(app: &mut App) {
    let has_meshes = resource_exists::<Assets<Mesh>>;
    let has_messages = resource_exists::<Messages<AssetEvent<Mesh>>>;
    app.init_resource::<MeshCache>()
        .init_resource::<SeenMeshes>()
        .watch::<ShapeFromMesh, ()>(Edit::Subtree)
        .watch::<MeshFit, ()>(Edit::Part)
        .watch::<FillHoles, ()>(Edit::Part)
        .watch::<SkinnedMesh, InBody>(Edit::Part)
        .watch::<Mesh3d, InBody>(Edit::Part)
        .watch::<WorldAssetRoot, InBody>(Edit::Part)
        .add_systems(PreUpdate, start_frame.after(AssetTrackingSystems).run_if(has_meshes))
        .add_systems(MassSchedule, notice_mesh_edits.in_set(ScanForEdits).run_if(has_meshes))
        .add_systems(
            Last,
            follow_mesh_messages.in_set(ScanForEdits).run_if(has_meshes).run_if(has_messages),
        );
}
