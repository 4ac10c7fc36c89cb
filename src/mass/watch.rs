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
    tree::{IsBody, PartOwner, PartTree},
};
use crate::body::{
    Fault, InverseInertiaWorld, Static,
    changes::{ChangeScan, StageTicks},
    edits::Edited,
    inherited::Inherited,
};

/// The owners of parts that must be measured again this tick, each with its world scale.
#[derive(Resource, Default)]
pub(crate) struct StaleOwners(pub EntityIndexMap<Result<DVec3, Fault>>);

/// Notes the entities whose `T` changed. It bears on their own part alone.
pub(crate) fn watch<T: Component, F: ArchetypeFilter>(
    scan: ChangeScan<T, F>,
    stage_ticks: StageTicks,
    mut edited: ResMut<Edited>,
) {
    scan.changed(stage_ticks.since_weighing(), |entity, _| edited.alone.push(entity));
}

/// Notes the entities whose `T` changed. It bears on everything below them too.
pub(crate) fn watch_inherited<T: Component>(
    scan: ChangeScan<T>,
    stage_ticks: StageTicks,
    mut edited: ResMut<Edited>,
) {
    scan.changed(stage_ticks.since_weighing(), |entity, _| {
        _ = edited.with_descendants.insert(entity)
    });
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
    parts: ChangeScan<Transform, With<PartOf>>,
    others: ChangeScan<Transform, (With<ChildOf>, Without<PartOf>)>,
    owners: Query<&PartOf>,
    stage_ticks: StageTicks,
    mut edited: ResMut<Edited>,
) {
    let since = stage_ticks.since_weighing();
    parts.changed(since, |part, _| edited.alone.extend(owners.get(part).map(PartOf::body)));
    others.added(since, |entity, _| _ = edited.with_descendants.insert(entity));
}

/// Notes the bodies whose world scale has changed. The step's own writes are not even looked at.
pub(crate) fn watch_scales(
    roots: ChangeScan<Transform, (With<PartOwner>, Without<ChildOf>)>,
    part_owners: Query<&PartOwner>,
    stage_ticks: StageTicks,
    mut edited: ResMut<Edited>,
) {
    roots.changed(stage_ticks.since_step(), |entity, transform| {
        if part_owners
            .get(entity)
            .is_ok_and(|known| known.scale != Some(transform.scale.as_dvec3()))
        {
            edited.alone.push(entity);
        }
    });
}

/// What an entity's ancestors make of it.
#[derive(Clone, Copy)]
pub(super) struct Ownership {
    scale: DVec3,
    body: Option<Entity>,
    scenery: Option<Entity>,
}

/// Turns the edited entities into the stale owners.
pub(super) fn find_stale(
    tree: PartTree,
    parts: Query<&PartOf>,
    nested: Query<(Entity, &PartOwner), (With<ChildOf>, Without<Static>)>,
    (mut edited, mut stale): (ResMut<Edited>, ResMut<StaleOwners>),
    (mut ownerships, mut visited): (Local<Inherited<Ownership>>, Local<EntityHashSet>),
    mut commands: Commands,
) {
    ownerships.clear();
    let mut ownership = |entity| {
        let root = Ownership { scale: DVec3::ONE, body: None, scenery: None };
        ownerships.resolve(entity, &tree.parents, root, |above, entity| {
            let transform = tree.transforms.get(entity).ok();
            let linked =
                if transform.is_some() { above } else { Ownership { scale: above.scale, ..root } };
            Ok(Ownership {
                scale: above.scale * transform.map_or(DVec3::ONE, |local| local.scale.as_dvec3()),
                body: tree.bodies.contains(entity).then_some(entity).or(linked.body),
                scenery: tree.scenery.contains(entity).then_some(entity).or(linked.scenery),
            })
        })
    };
    let Edited { alone, with_descendants } = &mut *edited;
    for (entity, known) in &nested {
        if ownership(entity).ok().map(|ownership| ownership.scale) != known.scale {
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
        let owner = match ownership(entity) {
            Ok(ownership) => ownership.body.or(ownership.scenery),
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
            stale.0.insert(owner, ownership(owner).map(|ownership| ownership.scale));
        }
    }
}
