//! Counting a scene once, though it was saved with its body.
//!
//! A save holds both a body's `WorldAssetRoot` and the children that came of it, so on loading Bevy spawns them again. The
//! saved copy is the one that counts, since it has the game's edits, and joints and contacts name its entities.

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
    world_serialization::{WorldInstance, WorldInstanceSpawner},
};

use crate::{
    mass::{parts::Mass, shape::Shape, tree::Respawned, watch::with_descendants},
    math::fingerprint::fingerprint,
};

/// What the copies of one node have in common.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Named(&'a Name),
    Unnamed { pose: u64, mesh: Option<AssetId<Mesh>>, has_shape: bool, child_count: usize },
}

#[derive(SystemParam)]
pub(super) struct SceneNodes<'w, 's> {
    nodes: Query<
        'w,
        's,
        (&'static Transform, Option<&'static Name>, Option<&'static Mesh3d>, Has<Shape>),
    >,
    parts: Query<'w, 's, (), Or<(With<Mesh3d>, With<Shape>, With<Mass>)>>,
    children: Query<'w, 's, &'static Children>,
}

impl SceneNodes<'_, '_> {
    /// `None` if there is no part at or below it, as when a save has left the meshes out.
    fn likeness(&self, node: Entity) -> Option<Likeness<'_>> {
        let (transform, name, mesh, has_shape) = self.nodes.get(node).ok()?;
        with_descendants([node], &self.children).iter().find(|&&it| self.parts.contains(it))?;
        Some(name.map_or_else(
            || Likeness::Unnamed {
                pose: fingerprint(transform.to_matrix().as_dmat4().to_cols_array()),
                mesh: mesh.map(|mesh| mesh.id()),
                has_shape,
                child_count: self.children.get(node).map_or(0, |children| children.len()),
            },
            Likeness::Named,
        ))
    }
}

/// Among the children of a scene's root, only as many of each likeness count as the scene has. Saved ones come first.
pub(super) fn mark_respawned_nodes(
    roots: Query<(&WorldInstance, &Children), Changed<Children>>,
    marked: Query<(), With<Respawned>>,
    spawner: Res<WorldInstanceSpawner>,
    nodes: SceneNodes,
    mut commands: Commands,
) {
    for (instance, children) in &roots {
        let spawned = EntityHashSet::from_iter(spawner.iter_instance_entities(**instance));
        let (fresh, others): (Vec<_>, Vec<_>) =
            children.iter().partition(|child| spawned.contains(child));
        let mut places_left = HashMap::<Likeness, usize>::new();
        for likeness in fresh.iter().filter_map(|&node| nodes.likeness(node)) {
            *places_left.entry(likeness).or_default() += 1;
        }
        for node in others.into_iter().chain(fresh) {
            let mut is_spare = false;
            if let Some(left) = nodes.likeness(node).and_then(|it| places_left.get_mut(&it)) {
                (is_spare, *left) = (*left == 0, left.saturating_sub(1));
            }
            match (is_spare, marked.contains(node)) {
                (true, false) => _ = commands.entity(node).try_insert(Respawned),
                (false, true) => _ = commands.entity(node).try_remove::<Respawned>(),
                _ => {}
            }
        }
    }
}
