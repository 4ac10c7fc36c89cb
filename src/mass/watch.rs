//! Finding the bodies whose parts have changed.
//!
//! Edits are found by scanning change ticks, which costs a fraction of a nanosecond an entity.
//! Removals are mostly noted by hooks: Bevy's record of them lasts two frames, and at a high frame
//! rate that is less than a tick.

use bevy::{
    ecs::{
        entity::{EntityHashSet, EntityIndexMap},
        query::ArchetypeFilter,
    },
    math::DVec3,
    prelude::*,
};

use super::{
    parts::PartOf,
    tree::{Assembly, IsBody, PartTree},
};
use crate::body::{
    Fault, InverseInertiaWorld, Static,
    ancestry::Ancestry,
    changes::{Marks, Scan},
    edits::Edited,
};

/// The owners of parts that must be measured again this tick, each with its world scale.
#[derive(Resource, Default)]
pub(crate) struct Stale(pub EntityIndexMap<Result<DVec3, Fault>>);

/// Notes the entities whose `T` changed. It bears on their own part alone.
pub(crate) fn watch<T: Component, F: ArchetypeFilter>(
    scan: Scan<T, F>,
    marks: Marks,
    mut edited: ResMut<Edited>,
) {
    scan.changed(marks.since_weighing(), |entity, _| edited.alone.push(entity));
}

/// Notes the entities whose `T` changed. It bears on everything below them too.
pub(crate) fn watch_inherited<T: Component>(
    scan: Scan<T>,
    marks: Marks,
    mut edited: ResMut<Edited>,
) {
    scan.changed(marks.since_weighing(), |entity, _| _ = edited.with_descendants.insert(entity));
}

/// Notes the parts that have lost their `Transform`, or have become bodies.
pub(super) fn watch_estranged(
    parts: Query<Entity, (With<PartOf>, Or<(Without<Transform>, IsBody)>)>,
    mut edited: ResMut<Edited>,
) {
    edited.with_descendants.extend(&parts);
}

/// Runs every frame too, so that it misses none.
pub(super) fn watch_orphans(
    mut orphans: RemovedComponents<ChildOf>,
    mut alive: Query<Option<&mut InverseInertiaWorld>, With<Transform>>,
    mut edited: ResMut<Edited>,
) {
    for orphan in orphans.read() {
        let Ok(flag) = alive.get_mut(orphan) else { continue };
        edited.with_descendants.insert(orphan);
        // Its world pose has changed with no write to its `Transform`.
        flag.into_iter().for_each(|mut flag| flag.set_changed());
    }
}

pub(super) fn watch_transforms(
    parts: Scan<Transform, With<PartOf>>,
    others: Scan<Transform, (With<ChildOf>, Without<PartOf>)>,
    owners: Query<&PartOf>,
    marks: Marks,
    mut edited: ResMut<Edited>,
) {
    let since = marks.since_weighing();
    parts.changed(since, |part, _| edited.alone.extend(owners.get(part).map(PartOf::body)));
    others.added(since, |entity, _| _ = edited.with_descendants.insert(entity));
}

/// Notes the bodies whose world scale has changed. The step's own writes are not even looked at.
pub(crate) fn watch_scales(
    roots: Scan<Transform, (With<Assembly>, Without<ChildOf>)>,
    assemblies: Query<&Assembly>,
    marks: Marks,
    mut edited: ResMut<Edited>,
) {
    roots.changed(marks.since_step(), |entity, transform| {
        if assemblies.get(entity).is_ok_and(|known| known.scale != Some(transform.scale.as_dvec3()))
        {
            edited.alone.push(entity);
        }
    });
}

/// What an entity's ancestors make of it.
#[derive(Clone, Copy)]
pub(super) struct Lineage {
    scale: DVec3,
    body: Option<Entity>,
    scenery: Option<Entity>,
}

/// Turns the edited entities into the stale owners.
pub(super) fn find_stale(
    tree: PartTree,
    parts: Query<&PartOf>,
    nested: Query<(Entity, &Assembly), (With<ChildOf>, Without<Static>)>,
    (mut edited, mut stale): (ResMut<Edited>, ResMut<Stale>),
    (mut lineages, mut visited): (Local<Ancestry<Lineage>>, Local<EntityHashSet>),
    mut commands: Commands,
) {
    lineages.clear();
    let mut lineage = |entity| {
        let root = Lineage { scale: DVec3::ONE, body: None, scenery: None };
        lineages.resolve(entity, &tree.parents, root, |above, entity| {
            let transform = tree.transforms.get(entity).ok();
            let linked =
                if transform.is_some() { above } else { Lineage { scale: above.scale, ..root } };
            Ok(Lineage {
                scale: above.scale * transform.map_or(DVec3::ONE, |local| local.scale.as_dvec3()),
                body: tree.bodies.contains(entity).then_some(entity).or(linked.body),
                scenery: tree.scenery.contains(entity).then_some(entity).or(linked.scenery),
            })
        })
    };
    let Edited { alone, with_descendants } = &mut *edited;
    for (entity, known) in &nested {
        if lineage(entity).ok().map(|lineage| lineage.scale) != known.scale {
            alone.push(entity);
        }
    }

    let mut pending: Vec<_> = with_descendants.drain().collect();
    visited.clear();
    while let Some(entity) = pending.pop() {
        if visited.insert(entity) {
            alone.push(entity);
            pending.extend(tree.children.get(entity).into_iter().flatten());
        }
    }

    stale.0.clear();
    while let Some(entity) = alone.pop() {
        if stale.0.contains_key(&entity) {
            continue;
        }
        let owner = match lineage(entity) {
            Ok(lineage) => lineage.body.or(lineage.scenery),
            Err(_) => tree.bodies.contains(entity).then_some(entity),
        };
        if let Ok(part) = parts.get(entity)
            && (Some(part.body) != owner || part.body == entity || !tree.parents.contains(entity))
        {
            commands.entity(entity).try_remove::<PartOf>();
            if !parts.contains(part.body) {
                alone.push(part.body);
            }
        }
        if let Some(owner) = owner {
            stale.0.insert(owner, lineage(owner).map(|lineage| lineage.scale));
        }
    }
}
