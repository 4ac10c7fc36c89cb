//! The entities that make up one body.

use bevy::{
    ecs::system::SystemParam,
    math::{DAffine3, DVec3},
    prelude::*,
};

use super::parts::{PartOf, PartOwner};
use crate::{
    body::{
        Fault, Flaw, Input, InverseInertiaLocal, Static, cells::Cells, inherited::Hierarchy,
        late::LateEntityCommands,
    },
    math::geometry::pose::Pose,
};

/// On each `Collider`, which owns the parts below it when there is no body above it.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct ColliderRoot;

/// On a node of a scene that Bevy has spawned again, beside the copy that was saved with its body.
#[derive(Component)]
pub(crate) struct Respawned;

/// An entity that starts a body of its own.
pub(crate) type IsBody = Or<(With<InverseInertiaLocal>, With<Static>)>;

/// A body's own entity, or one below it.
#[derive(Clone, Copy)]
pub(crate) struct PartNode {
    pub entity: Entity,
    /// Its place in the list of the nodes.
    pub index: usize,
    /// The index of its parent, which comes before it. The body is first, and has none.
    pub parent: Option<usize>,
    /// From this entity to the body's axes and origin, the body's world scale included.
    pub affine: DAffine3,
    /// Whether it neither weighs nor collides: it is at or below a part that is scaled to nothing, or is [`Respawned`].
    pub is_absent: bool,
}

#[derive(SystemParam)]
pub(crate) struct PartTree<'w, 's> {
    pub parents: Query<'w, 's, &'static ChildOf>,
    pub children: Query<'w, 's, &'static Children>,
    pub transforms: Query<'w, 's, &'static Transform>,
    pub bodies: Query<'w, 's, (), IsBody>,
    pub collider_roots: Query<'w, 's, (), With<ColliderRoot>>,
    cells: Cells<'w, 's>,
    respawned: Query<'w, 's, (), With<Respawned>>,
}

impl PartTree<'_, '_> {
    /// What `owner` is to remember, having been measured at the world `scale`.
    pub fn measured(&self, owner: Entity, scale: Option<DVec3>) -> PartOwner {
        let local_scale = self.transforms.get(owner).map_or(Vec3::ONE, |local| local.scale);
        PartOwner { scale, local_scale }
    }

    /// Lists `owner` and its parts. It lists them all even if one is bad, so that a mend is noticed.
    ///
    /// As in Bevy's own propagation, an entity with no `Transform` cuts off what is below it.
    pub fn walk(
        &self,
        owner: Entity,
        scale: DVec3,
        nodes: &mut Vec<PartNode>,
    ) -> Result<(), Fault> {
        let (mut result, is_body) = (start(owner, scale, nodes), self.bodies.contains(owner));
        let mut index = 0;
        while let Some(&PartNode { entity, .. }) = nodes.get(index) {
            for &child in self.children.get(entity).into_iter().flatten() {
                if !(self.bodies.contains(child) || !is_body && self.collider_roots.contains(child))
                {
                    result = result.and(self.add_child(child, index, nodes));
                }
            }
            index += 1;
        }
        result
    }

    /// As [`walk`](Self::walk), but it lists only the `parts` of `owner` that are given, and those on the way to them.
    #[cfg(feature = "contacts")]
    pub fn walk_to(
        &self,
        owner: Entity,
        scale: DVec3,
        parts: &[Entity],
        nodes: &mut Vec<PartNode>,
    ) -> Result<(), Fault> {
        let (mut result, mut path) = (start(owner, scale, nodes), Vec::new());
        let mut indices = bevy::ecs::entity::EntityHashMap::from_iter([(owner, 0)]);
        for &part in parts {
            let mut ancestors = [part].into_iter().chain(self.parents.iter_ancestors(part));
            let known = ancestors.find_map(|entity| {
                let index = indices.get(&entity).copied();
                path.extend(index.is_none().then_some(entity));
                index
            });
            let mut parent = known.ok_or(Fault::HierarchyCycle)?;
            while let Some(child) = path.pop() {
                result = result.and(self.add_child(child, parent, nodes));
                parent = nodes.len() - 1;
                indices.insert(child, parent);
            }
        }
        result
    }

    /// Adds `child` below the node with the index `parent`, if it has a `Transform`.
    fn add_child(
        &self,
        child: Entity,
        parent: usize,
        nodes: &mut Vec<PartNode>,
    ) -> Result<(), Fault> {
        let Ok(transform) = self.transforms.get(child) else { return Ok(()) };
        let (above, local) = (nodes[parent], self.cells.leave(Pose::new(transform), child).affine);
        nodes.push(PartNode {
            entity: child,
            index: nodes.len(),
            parent: Some(parent),
            affine: above.affine * local,
            is_absent: above.is_absent
                || transform.scale == Vec3::ZERO
                || self.respawned.contains(child),
        });
        let flaw = Flaw::NotFinite(Input::Transform);
        if local.is_finite() { Ok(()) } else { Err(Fault::Part(child, flaw)) }
    }
}

/// Makes `owner` the only one of `nodes`.
fn start(owner: Entity, scale: DVec3, nodes: &mut Vec<PartNode>) -> Result<(), Fault> {
    let affine = DAffine3::from_scale(scale);
    nodes.clear();
    nodes.push(PartNode { entity: owner, index: 0, parent: None, affine, is_absent: false });
    if scale.is_finite() { Ok(()) } else { Err(Fault::NotFinite(Input::Scale)) }
}

/// Nodes are named by their indices in the list that [`PartTree::walk`] makes.
impl Hierarchy for [PartNode] {
    type Node = usize;

    fn parent_of(&self, index: usize) -> Option<usize> {
        self[index].parent
    }
}

/// Marks `entity` as a part of `body`, and returns where its mass was before.
pub(crate) fn set_part_of(
    part_marks: &mut Query<&mut PartOf>,
    commands: &mut Commands,
    entity: Entity,
    part: PartOf,
) -> Option<DVec3> {
    let Some(mut mark) = part_marks.get_mut(entity).ok().filter(|old| old.body == part.body) else {
        commands.entity(entity).insert_late(part);
        return None;
    };
    mark.replace_if_neq(part)?.center
}
