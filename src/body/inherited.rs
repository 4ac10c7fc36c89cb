//! Values that an entity inherits from its ancestors, such as its world pose or its density.

use core::hash::Hash;

use bevy::{platform::collections::HashMap, prelude::*};

use super::fault::Fault;

/// Anything that knows the parent of each of its nodes.
pub(crate) trait Hierarchy {
    type Node: Copy + Eq + Hash;

    fn parent_of(&self, node: Self::Node) -> Option<Self::Node>;
}

impl Hierarchy for Query<'_, '_, &ChildOf> {
    type Node = Entity;

    fn parent_of(&self, entity: Entity) -> Option<Entity> {
        self.get(entity).ok().map(ChildOf::parent)
    }
}

impl Hierarchy for World {
    type Node = Entity;

    fn parent_of(&self, entity: Entity) -> Option<Entity> {
        self.get(entity).map(ChildOf::parent)
    }
}

/// Works out inherited values, and remembers one for each node that it visits, so that asking for a
/// whole hierarchy takes linear time. It never recurses, and a cycle is an error.
///
/// What it remembers is not checked against edits: [`clear`](Self::clear) it after any.
pub(crate) struct Inherited<T, Node = Entity> {
    known: HashMap<Node, Result<T, Fault>>,
    /// The nodes between the one asked for and its nearest known ancestor.
    path: Vec<Node>,
}

impl<T, Node> Default for Inherited<T, Node> {
    fn default() -> Self {
        Self { known: HashMap::default(), path: Vec::new() }
    }
}

impl<T: Copy, Node: Copy + Eq + Hash> Inherited<T, Node> {
    pub fn clear(&mut self) {
        // A burst of spawning should not leave its memory behind.
        let in_use = self.known.len();
        self.known.shrink_to(2 * in_use);
        self.known.clear();
    }

    /// Folds `descend` from the root down to `node`, starting from `above_root`.
    pub fn resolve(
        &mut self,
        node: Node,
        hierarchy: &(impl Hierarchy<Node = Node> + ?Sized),
        above_root: T,
        mut descend: impl FnMut(T, Node) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut next = Some(node);
        let mut value = loop {
            let Some(node) = next else { break Ok(above_root) };
            if let Some(value) = self.known.get(&node) {
                break value.clone();
            }
            // Only a cycle comes back to this entry before it is filled in.
            self.known.insert(node, Err(Fault::HierarchyCycle));
            self.path.push(node);
            next = hierarchy.parent_of(node);
        };
        while let Some(node) = self.path.pop() {
            value = value.and_then(|above| descend(above, node));
            self.known.insert(node, value.clone());
        }
        value
    }

    /// As [`resolve`](Self::resolve), but it stops at the parent of `node`.
    pub fn above(
        &mut self,
        node: Node,
        hierarchy: &(impl Hierarchy<Node = Node> + ?Sized),
        above_root: T,
        descend: impl FnMut(T, Node) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        match hierarchy.parent_of(node) {
            Some(parent) => self.resolve(parent, hierarchy, above_root, descend),
            None => Ok(above_root),
        }
    }
}

impl<T: Copy, Node: Copy + Eq + Hash> Inherited<Option<T>, Node> {
    /// The `own` value of `node`, or else of its nearest ancestor that has one. In a cycle there is none.
    pub fn nearest(
        &mut self,
        node: Node,
        hierarchy: &(impl Hierarchy<Node = Node> + ?Sized),
        own: impl Fn(Node) -> Option<T>,
    ) -> Option<T> {
        self.resolve(node, hierarchy, None, |above, node| Ok(own(node).or(above))).ok().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parent of each node, by index.
    impl Hierarchy for [Option<usize>] {
        type Node = usize;

        fn parent_of(&self, node: usize) -> Option<usize> {
            self[node]
        }
    }

    #[test]
    fn each_node_of_a_chain_is_visited_once() {
        let parents: Vec<_> = (0..100_usize).map(|node| node.checked_sub(1)).collect();
        let (mut depths, mut visits) = (Inherited::default(), 0);
        for node in (0..100).rev() {
            let depth = depths.resolve(node, &parents[..], 0, |above, _| {
                visits += 1;
                Ok(above + 1)
            });
            assert_eq!(depth, Ok(node + 1));
        }
        assert_eq!(visits, 100);
    }

    #[test]
    fn a_cycle_is_a_fault_for_all_that_hangs_from_it() {
        let parents = [Some(1), Some(0), Some(1), None];
        let mut inherited = Inherited::default();
        let results =
            [2, 0, 3].map(|node| inherited.resolve(node, &parents[..], (), |(), _| Ok(())));
        assert_eq!(results, [Err(Fault::HierarchyCycle), Err(Fault::HierarchyCycle), Ok(())]);
    }
}
