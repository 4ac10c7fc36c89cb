//! The components that the mass of meshes depends on.

use bevy::{
    asset::AssetTrackingSystems,
    ecs::{schedule::ScheduleConfigs, system::ScheduleSystem},
    mesh::{
        morph::{MeshMorphWeights, MorphWeights},
        skinning::SkinnedMesh,
    },
    prelude::*,
    world_serialization::WorldInstanceSpawner,
};

use super::{
    components::{FillHoles, MeshFit, ShapeFromMesh},
    edits::{
        SeenMeshes, follow_mesh_messages, forget_unused_morphs, notice_mesh_edits, start_frame,
    },
    library::MeshCache,
    respawned::mark_respawned_nodes,
};
use crate::{
    body::edits::{Edit, WatchEdits},
    mass::{
        parts::{PartOf, PartOwner},
        tree::Respawned,
    },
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
        .watch::<MorphWeights, InBody>(Edit::Part)
        .watch::<MeshMorphWeights, InBody>(Edit::Part)
        .watch_presence::<Respawned, ()>(Edit::Part)
        .add_systems(PreUpdate, start_frame.after(AssetTrackingSystems).run_if(has_meshes))
        .add_systems(
            Last,
            (follow_mesh_messages, forget_unused_morphs)
                .chain()
                .run_if(has_meshes)
                .run_if(has_messages),
        );
}

/// The systems that notice the scenes that have been spawned again, and the meshes that have been edited since the frame began.
pub(crate) fn notice_asset_edits() -> ScheduleConfigs<ScheduleSystem> {
    let scenes = mark_respawned_nodes.run_if(resource_exists::<WorldInstanceSpawner>);
    (scenes, notice_mesh_edits.run_if(resource_exists::<Assets<Mesh>>)).chain()
}
