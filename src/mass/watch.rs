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

/// An entity is looked for among its siblings one by one until so many have been.
const MAX_SIBLING_SEARCHES: usize = 16;

/// The owners of parts that must be measured again this tick.
#[derive(Resource, Default)]
pub(crate) struct StaleOwners(pub EntityIndexMap<Stale>);

/// What has to be done again for one owner.
pub(crate) struct Stale {
    /// In the world.
    pub scale: Result<DVec3, Fault>,
    /// Whether the owner itself has been edited, which may bear on every part.
    pub is_whole: bool,
    /// The parts that have been edited or added, and those that may have left.
    pub edited: Vec<Entity>,
    pub departed: Vec<Entity>,
    /// The parts of which only the `Mass` has been edited.
    pub reweighed: Vec<Entity>,
}

impl Stale {
    pub fn has_same_shapes(&self) -> bool {
        !self.is_whole && self.edited.is_empty() && self.departed.is_empty()
    }
}

/// A part that moves takes all that is below it along.
pub(crate) fn notice_moved_parts(
    transforms: ChangeScan<Transform, With<PartOf>>,
    children: Query<&Children>,
    stage_ticks: StageTicks,
    mut edits: ResMut<Edits>,
) {
    let mut moved = Vec::new();
    transforms.changed(stage_ticks.since_weighing(), |part, _| moved.push(part));
    edits.parts.extend(with_descendants(moved, &children));
}

/// Of an owner's `Transform`, or an ancestor's, only the scale bears on mass and colliders.
///
/// It looks only at writes since the step, so the step must run it too, before its own writes hide them.
pub(crate) fn notice_rescaling(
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
pub(crate) struct Ownership {
    body: Option<Entity>,
    collider_root: Option<Entity>,
    scale: DVec3,
}

#[derive(SystemParam)]
pub(crate) struct Owners<'w, 's> {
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
pub(crate) fn list_children(mut owners: Owners, edits: Res<Edits>, mut commands: Commands) {
    owners.inherited.clear();
    let mut listed = EntityHashMap::<EntityHashSet>::default();
    let mut unlisted = Vec::new();
    for &entity in &edits.subtrees {
        let Ok(parent) = owners.tree.parents.get(entity).map(ChildOf::parent) else { continue };
        let children = owners.tree.children.get(parent).map_or(&[][..], |children| children);
        let is_listed = if edits.subtrees.len() <= MAX_SIBLING_SEARCHES {
            children.iter().rev().any(|&child| child == entity)
        } else {
            listed
                .entry(parent)
                .or_insert_with(|| children.iter().copied().collect())
                .contains(&entity)
        };
        if !is_listed && owners.owner_of(parent).is_some() {
            unlisted.push((entity, parent));
        }
    }
    unlisted.compact_sort_by_key(|(entity, _)| entity.index_u32());
    for (entity, parent) in unlisted {
        commands.entity(entity).try_insert(ChildOf(parent));
    }
}

/// Turns the edited entities into the stale owners, and unmarks the parts that have left their owners.
pub(crate) fn find_stale_owners(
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
    let mut departures = core::mem::take(&mut edits.departures);
    let (mut visited, mut edited) = (EntityHashSet::default(), core::mem::take(&mut edits.parts));
    edited.extend(departures.iter().map(|&(part, _)| part));
    let weights = edits.weights.drain(..).map(|entity| (entity, true));
    for (entity, is_only_weight) in edited.into_iter().map(|entity| (entity, false)).chain(weights)
    {
        if !visited.insert(entity) {
            continue;
        }
        let owner = owners.owner_of(entity);
        if let Ok(part) = parts.get(entity)
            && (Some(part.body) != owner
                || part.body == entity
                || !owners.tree.parents.contains(entity))
        {
            commands.entity(entity).remove_late::<PartOf>();
            departures.push((entity, part.body));
        }
        let Some(owner) = owner else { continue };
        let stale = stale.of(owner, &mut owners);
        match (is_only_weight, entity == owner) {
            (true, _) => stale.reweighed.push(entity),
            (false, true) => stale.is_whole = true,
            (false, false) => stale.edited.push(entity),
        }
    }
    for (part, former) in departures {
        if let Some(owner) = owners.owner_of(former) {
            stale.of(owner, &mut owners).departed.push(part);
        }
    }
    edits.motion.extend(stale.0.keys());
}

impl StaleOwners {
    fn of(&mut self, owner: Entity, owners: &mut Owners) -> &mut Stale {
        self.0.entry(owner).or_insert_with(|| Stale {
            scale: owners.ownership(owner).map(|ownership| ownership.scale),
            is_whole: false,
            edited: Vec::new(),
            departed: Vec::new(),
            reweighed: Vec::new(),
        })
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
pub(crate) fn mark_ancestors(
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

pub(crate) fn has_part_edits(edits: Res<Edits>) -> bool {
    let Edits { parts, weights, subtrees, departures, .. } = &*edits;
    !(parts.is_empty() && weights.is_empty() && subtrees.is_empty() && departures.is_empty())
}
