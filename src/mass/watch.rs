//! From a game's edits to the bodies and colliders that must be built again.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet, EntityIndexMap},
        system::SystemParam,
    },
    math::DVec3,
    prelude::*,
};

use super::{
    parts::{PartOf, PartOwner},
    tree::PartTree,
};
use crate::{
    body::{
        Fault, ancestor::Ancestor, changes::StageTicks, dormant::Dormancy, edits::Edits,
        inherited::Inherited, late::LateEntityCommands, scan::ChangeScan,
    },
    math::sort::CompactSort,
};

/// The owners of parts that must be measured again this tick, each with its world scale.
#[derive(Resource, Default)]
pub(crate) struct StaleOwners(pub EntityIndexMap<Result<DVec3, Fault>>);

/// A part that moves changes its owner.
pub(super) fn notice_moved_parts(
    transforms: ChangeScan<Transform, With<PartOf>>,
    parts: Query<&PartOf>,
    stage_ticks: StageTicks,
    mut edits: ResMut<Edits>,
) {
    transforms.changed(stage_ticks.since_weighing(), |part, _| {
        edits.parts.extend(parts.get(part).map(PartOf::body));
    });
}

/// Of an owner's `Transform`, or an ancestor's, only the scale bears on mass and colliders.
///
/// It looks only at writes since the step, so the step must run it too, before its own writes hide them.
pub(super) fn notice_rescaling(
    owner_transforms: ChangeScan<Transform, With<PartOwner>>,
    ancestor_transforms: ChangeScan<Transform, With<Ancestor>>,
    owners: Query<&PartOwner>,
    mut ancestors: Query<&mut Ancestor>,
    stage_ticks: StageTicks,
    mut edits: ResMut<Edits>,
) {
    let since = stage_ticks.since_step();
    owner_transforms.changed(since, |entity, transform| {
        if owners.get(entity).is_ok_and(|owner| owner.local_scale != transform.scale) {
            edits.parts.push(entity);
        }
    });
    ancestor_transforms.changed(since, |entity, transform| {
        if let Ok(mut ancestor) = ancestors.get_mut(entity)
            && ancestor.scale != transform.scale
        {
            ancestor.scale = transform.scale;
            edits.subtrees.insert(entity);
        }
    });
}

/// The nearest body and the nearest `Collider` at or above an entity, and its world scale.
#[derive(Clone, Copy)]
pub(super) struct Ownership {
    body: Option<Entity>,
    collider_root: Option<Entity>,
    scale: DVec3,
}

#[derive(SystemParam)]
pub(super) struct Owners<'w, 's> {
    tree: PartTree<'w, 's>,
    dormancy: Dormancy<'w, 's>,
    inherited: Local<'s, Inherited<Ownership>>,
}

impl Owners<'_, '_> {
    fn ownership(&mut self, entity: Entity) -> Result<Ownership, Fault> {
        let tree = &self.tree;
        let none = Ownership { body: None, collider_root: None, scale: DVec3::ONE };
        self.inherited.resolve(entity, &tree.parents, none, |above, entity| {
            let above = match tree.transforms.get(entity) {
                Ok(local) => Ownership { scale: above.scale * local.scale.as_dvec3(), ..above },
                // An entity with no `Transform` cuts what is below it off from its owners.
                Err(_) => Ownership { scale: above.scale, ..none },
            };
            let is_collider_root = tree.collider_roots.contains(entity);
            Ok(Ownership {
                body: tree.bodies.contains(entity).then_some(entity).or(above.body),
                collider_root: is_collider_root.then_some(entity).or(above.collider_root),
                scale: above.scale,
            })
        })
    }

    /// The entity whose parts include `entity`, which may be itself.
    fn owner_of(&mut self, entity: Entity) -> Option<Entity> {
        if self.dormancy.contains(entity) {
            return None;
        }
        match self.ownership(entity) {
            Ok(ownership) => ownership.body.or(ownership.collider_root),
            Err(_) => self.tree.bodies.contains(entity).then_some(entity),
        }
    }
}

/// Adds each new part to its parent's `Children`, which Bevy does not do when it loads a `ChildOf` from a scene.
pub(super) fn list_children(mut owners: Owners, edits: Res<Edits>, mut commands: Commands) {
    owners.inherited.clear();
    let mut listed = EntityHashMap::<EntityHashSet>::default();
    let mut unlisted = Vec::new();
    for &entity in &edits.subtrees {
        let Ok(parent) = owners.tree.parents.get(entity).map(ChildOf::parent) else { continue };
        let children = owners.tree.children.get(parent).into_iter().flatten();
        let siblings = listed.entry(parent).or_insert_with(|| children.copied().collect());
        if !siblings.contains(&entity) && owners.owner_of(parent).is_some() {
            unlisted.push((entity, parent));
        }
    }
    unlisted.compact_sort_by_key(|(entity, _)| entity.index_u32());
    for (entity, parent) in unlisted {
        commands.entity(entity).try_insert(ChildOf(parent));
    }
}

/// Turns the edited entities into the stale owners, and unmarks the parts that have left their owners.
pub(super) fn find_stale_owners(
    mut owners: Owners,
    parts: Query<&PartOf>,
    mut edits: ResMut<Edits>,
    mut stale: ResMut<StaleOwners>,
    mut commands: Commands,
) {
    let edits = &mut *edits;
    let subtrees = core::mem::take(&mut edits.subtrees);
    edits.parts.extend(with_descendants(subtrees, &owners.tree.children));

    owners.inherited.clear();
    stale.0.clear();
    while let Some(entity) = edits.parts.pop() {
        if stale.0.contains_key(&entity) {
            continue;
        }
        let owner = owners.owner_of(entity);
        if let Ok(part) = parts.get(entity)
            && (Some(part.body) != owner
                || part.body == entity
                || !owners.tree.parents.contains(entity))
        {
            commands.entity(entity).remove_late::<PartOf>();
            if !parts.contains(part.body) {
                edits.parts.push(part.body);
            }
        }
        if let Some(owner) = owner {
            stale.0.insert(owner, owners.ownership(owner).map(|ownership| ownership.scale));
            edits.motion.insert(owner);
        }
    }
}

/// `roots` and all that is below them, each once.
pub(crate) fn with_descendants(
    roots: impl IntoIterator<Item = Entity>,
    children: &Query<&Children>,
) -> Vec<Entity> {
    let (mut pending, mut visited) = (Vec::from_iter(roots), EntityHashSet::default());
    let mut all = Vec::new();
    while let Some(entity) = pending.pop() {
        if visited.insert(entity) {
            all.push(entity);
            pending.extend(children.get(entity).into_iter().flatten());
        }
    }
    all
}

/// An owner gets a new ancestor only through an edit that makes it stale, so this keeps all of them marked.
pub(super) fn mark_ancestors(
    stale: Res<StaleOwners>,
    parents: Query<&ChildOf>,
    unmarked: Query<Option<&Transform>, Without<Ancestor>>,
    mut commands: Commands,
) {
    let mut visited = Inherited::default();
    for &owner in stale.0.keys() {
        // A cycle is reported when the body is stepped.
        _ = visited.above(owner, &parents, (), |(), ancestor| {
            if let Ok(transform) = unmarked.get(ancestor) {
                let mark = Ancestor::new(transform.copied().unwrap_or_default());
                commands.entity(ancestor).try_insert(mark);
            }
            Ok(())
        });
    }
}
