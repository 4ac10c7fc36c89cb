//! Islands: groups of dynamic bodies that edges join, which are solved and put to sleep together.
//!
//! An island is always exactly a connected group. Box2D leaves an island joined for a while after an
//! edge goes, but here an island chooses its own substeps, so that would make a result depend on history
//! that no snapshot holds.

use bevy::prelude::*;
use slab::Slab;

use super::bodies::Bodies;
use crate::{
    body::id::BodyId,
    collision::{
        body_proxy::Activity,
        contact_graph::{ContactGraph, PairId},
        world::CollisionWorld,
    },
    math::disjoint_sets::DisjointSets,
};

/// Something that acts between two bodies. Islands and colours look only at the `bodies`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Edge {
    pub bodies: [BodyId; 2],
    pub kind: EdgeKind,
}

/// Which constraint the solver makes of an [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EdgeKind {
    Contact(PairId),
}

#[derive(Default)]
pub(crate) struct Island {
    /// Its dynamic bodies. Static and kinematic ones pass nothing on, so they join no islands.
    pub bodies: Vec<BodyId>,
    /// In the order of their keys. A lone body has none.
    pub edges: Vec<Edge>,
}

#[derive(Resource, Default)]
pub(crate) struct Islands {
    pub awake: Vec<Island>,
    /// What `awake` was grouped from.
    members: Vec<BodyId>,
    edges: Vec<Edge>,
    /// The bodies of each sleeping island. Nothing looks at one until it is disturbed.
    pub sleeping: Slab<Vec<BodyId>>,
}

impl Islands {
    /// Groups the awake `members`, unless they and their `edges` are as they were on the last tick.
    pub fn update(&mut self, members: Vec<BodyId>, edges: Vec<Edge>) {
        if members == self.members && edges == self.edges {
            return;
        }
        let groups = Groups::new(&members, edges.iter().map(|edge| edge.bodies));
        let mut islands: Vec<_> =
            groups.bodies().into_iter().map(|bodies| Island { bodies, ..default() }).collect();
        for &edge in &edges {
            if let Some(group) = edge.bodies.into_iter().find_map(|body| groups.group_of(body)) {
                islands[group].edges.push(edge);
            }
        }
        (self.awake, self.members, self.edges) = (islands, members, edges);
    }
}

/// The connected groups among some bodies.
pub(crate) struct Groups<'a> {
    members: &'a [BodyId],
    /// The group of each member, numbered from zero.
    groups: Vec<usize>,
    count: usize,
}

impl<'a> Groups<'a> {
    /// The `members` must be sorted. An edge to any other body joins nothing.
    pub fn new(members: &'a [BodyId], edges: impl Iterator<Item = [BodyId; 2]>) -> Self {
        let mut sets = DisjointSets::new(members.len());
        for bodies in edges {
            if let [Ok(a), Ok(b)] = bodies.map(|body| members.binary_search(&body)) {
                sets.join(a as u32, b as u32);
            }
        }
        // A set's label is its first member, so that one has been numbered before any other needs it.
        let (mut groups, mut count) = (Vec::with_capacity(members.len()), 0);
        for (member, label) in sets.labels().into_iter().enumerate() {
            if label as usize == member {
                groups.push(count);
                count += 1;
            } else {
                groups.push(groups[label as usize]);
            }
        }
        Self { members, groups, count }
    }

    fn group_of(&self, body: BodyId) -> Option<usize> {
        self.members.binary_search(&body).ok().map(|member| self.groups[member])
    }

    /// The bodies of each group.
    pub fn bodies(&self) -> Vec<Vec<BodyId>> {
        let mut bodies = vec![Vec::new(); self.count];
        for (&body, &group) in self.members.iter().zip(&self.groups) {
            bodies[group].push(body);
        }
        bodies
    }
}

/// Groups the awake dynamic bodies by the edges between them. A sensor makes no edge.
pub(crate) fn update_islands(
    bodies: Res<Bodies>,
    world: Res<CollisionWorld>,
    graph: Res<ContactGraph>,
    mut islands: ResMut<Islands>,
) {
    let mut members = bodies.prepared.clone();
    members.retain(|&id| world.body(id).activity == Activity::Dynamic);
    members.sort_unstable();
    let contacts = graph.iter().filter(|(_, pair)| pair.is_edge());
    let edges =
        contacts.map(|(id, pair)| Edge { bodies: pair.bodies, kind: EdgeKind::Contact(id) });
    islands.update(members, edges.collect());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_are_what_a_flood_fill_finds_and_do_not_join_through_other_bodies() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let members: Vec<_> = (0..30).filter(|_| random.u8(..4) > 0).map(BodyId::new).collect();
            let edges: Vec<_> =
                (0..25).map(|_| [(); 2].map(|()| BodyId::new(random.usize(..30)))).collect();
            let groups = Groups::new(&members, edges.iter().copied()).bodies();
            assert_eq!(groups.iter().map(Vec::len).sum::<usize>(), members.len());
            for group in groups {
                let mut flooded = vec![group[0]];
                while let Some(&next) = members.iter().find(|body| {
                    let joins = |edge: &[BodyId; 2]| {
                        edge.contains(body) && edge.iter().any(|it| flooded.contains(it))
                    };
                    !flooded.contains(body) && edges.iter().any(joins)
                }) {
                    flooded.push(next);
                }
                flooded.sort_unstable();
                assert_eq!(group, flooded);
            }
        }
    }
}
