//! Values that follow from an entity's ancestors, such as its world pose.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::fault::Fault;

/// Remembers a value for each ancestor visited, so that a tick is linear in the size of a
/// hierarchy. It never recurses, and it survives a cycle.
pub(crate) struct Inherited<T> {
    known: EntityHashMap<Result<T, Fault>>,
    path: Vec<Entity>,
}

impl<T> Default for Inherited<T> {
    fn default() -> Self {
        Self { known: EntityHashMap::default(), path: Vec::new() }
    }
}

impl<T: Copy> Inherited<T> {
    pub fn clear(&mut self) {
        // A burst of spawning should not leave its memory behind.
        let in_use = self.known.len();
        self.known.shrink_to(2 * in_use);
        self.known.clear();
    }

    /// As [`resolve`](Self::resolve), but it stops at the parent of `entity`.
    pub fn above(
        &mut self,
        entity: Entity,
        parents: &Query<&ChildOf>,
        above_root: T,
        descend: impl FnMut(T, Entity) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        match parents.get(entity) {
            Ok(child_of) => self.resolve(child_of.parent(), parents, above_root, descend),
            Err(_) => Ok(above_root),
        }
    }

    /// Folds `descend` from the root down to `entity`, starting from `above_root`.
    pub fn resolve(
        &mut self,
        entity: Entity,
        parents: &Query<&ChildOf>,
        above_root: T,
        mut descend: impl FnMut(T, Entity) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut next = Some(entity);
        let mut value = loop {
            let Some(entity) = next else { break Ok(above_root) };
            if let Some(value) = self.known.get(&entity) {
                break value.clone();
            }
            // Only a cycle comes back to this entry before it is filled in.
            self.known.insert(entity, Err(Fault::HierarchyCycle));
            self.path.push(entity);
            next = parents.get(entity).ok().map(ChildOf::parent);
        };
        while let Some(entity) = self.path.pop() {
            value = value.and_then(|above| descend(above, entity));
            self.known.insert(entity, value.clone());
        }
        value
    }
}
