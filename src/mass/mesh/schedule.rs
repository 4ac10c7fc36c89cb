//! The watchers that meshes add to weighing.

use bevy::prelude::*;

use super::{
    groups::{MeshFit, MeshPart, ShapeFromMesh},
    library::{MeshCache, follow_mesh_changes},
};
use crate::{
    body::edits::Edited,
    mass::{
        parts::PartOf,
        schedule::{MassSchedule, MassSet},
        tree::PartOwner,
        watch::watch,
    },
};

type InBody = Or<(With<PartOf>, With<PartOwner>)>;

pub(crate) fn plugin(app: &mut App) {
    let watchers = (
        watch::<ShapeFromMesh, ()>,
        watch::<MeshFit, ()>,
        watch::<Mesh3d, InBody>,
        watch::<WorldAssetRoot, InBody>,
        watch_removed_meshes,
    );
    let has_meshes = resource_exists::<Messages<AssetEvent<Mesh>>>;
    app.init_resource::<MeshCache>()
        .add_systems(MassSchedule, watchers.chain().in_set(MassSet::Watch))
        .add_systems(Last, follow_mesh_changes.run_if(has_meshes));
}

fn watch_removed_meshes(
    former: Query<Entity, (With<MeshPart>, Without<Mesh3d>)>,
    mut edited: ResMut<Edited>,
    mut commands: Commands,
) {
    for entity in &former {
        edited.alone.push(entity);
        commands.entity(entity).try_remove::<MeshPart>();
    }
}
