//! Noticing that a mesh has been edited.
//!
//! Bevy tells of that once a frame. An edit from a fixed schedule must count from the next tick, whatever the frame rate, so
//! after one of those, the meshes in use are compared with what they were.

use bevy::{
    ecs::{change_detection::Tick, system::SystemParam},
    platform::collections::HashSet,
    prelude::*,
};

use super::{components::MeshPart, library::MeshCache, morphs::Morphs, triangles::Contents};
use crate::body::edits::Edits;

/// The last change of `Assets<Mesh>` that has been accounted for.
#[derive(Resource, Default)]
pub(super) struct SeenMeshes(Tick);

#[derive(SystemParam)]
pub(super) struct MeshEdits<'w, 's> {
    meshes: Res<'w, Assets<Mesh>>,
    parts: Query<'w, 's, (Entity, &'static Mesh3d), With<MeshPart>>,
    cache: ResMut<'w, MeshCache>,
    edits: ResMut<'w, Edits>,
}

impl MeshEdits<'_, '_> {
    /// Forgets each mesh that `is_suspect` and is not as it was, and has its bodies built again.
    fn check(&mut self, is_suspect: impl Fn(AssetId<Mesh>) -> bool) {
        let mut edited = HashSet::<_>::new();
        self.cache.0.retain(|key, known| {
            if !is_suspect(key.asset) {
                return true;
            }
            let Some(contents) = self.meshes.get(key.asset).map(Contents::of) else {
                edited.insert(key.asset);
                return false;
            };
            if known.contents.as_ref() != Some(&contents) {
                edited.insert(key.asset);
                *known = known.edited(contents);
            }
            true
        });
        if !edited.is_empty() {
            let users = self.parts.iter().filter(|(_, mesh)| edited.contains(&mesh.id()));
            self.edits.subtrees.extend(users.map(|(entity, _)| entity));
        }
    }
}

/// Runs every frame, since the schedule that ticks may run too seldom to see every message.
pub(super) fn follow_mesh_messages(
    mut events: MessageReader<AssetEvent<Mesh>>,
    mut edits: MeshEdits,
) {
    let ids = events.read().filter_map(|event| match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } => {
            Some(id)
        }
        _ => None,
    });
    let ids = HashSet::<_>::from_iter(ids);
    if !ids.is_empty() {
        edits.check(|id| ids.contains(&id));
    }
}

/// An animation leaves a morph of its mesh behind on each tick.
pub(super) fn forget_unused_morphs(morphs: Morphs, mut cache: ResMut<MeshCache>) {
    let used = HashSet::<_>::from_iter(morphs.keys());
    cache.0.retain(|key, _| key.morph.is_none() || used.contains(key));
}

/// What has changed before a frame's ticks is left to the messages.
pub(super) fn start_frame(meshes: Res<Assets<Mesh>>, mut seen: ResMut<SeenMeshes>) {
    seen.0 = meshes.last_changed();
}

pub(super) fn notice_mesh_edits(mut seen: ResMut<SeenMeshes>, mut edits: MeshEdits) {
    let last_change = edits.meshes.last_changed();
    if core::mem::replace(&mut seen.0, last_change) != last_change {
        edits.check(|_| true);
    }
}
