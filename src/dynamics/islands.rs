//! Islands: groups of dynamic bodies that edges join, which are solved and put to sleep together.
//!
//! An island is always exactly a connected group. Box2D leaves an island joined for a while after an
//! edge goes, but here an island chooses its own substeps, so that would make a result depend on history
//! that no snapshot holds.

use bevy::prelude::*;
use smallvec::SmallVec;

#[cfg(feature = "joints")]
use crate::joints::graph::JointGraph;
use crate::{
    body::id::BodyId,
    collision::{
        Contacts,
        body::Activity,
        contact_graph::{ContactGraph, ContactPair, PairId},
        world::PhysicsWorld,
    },
    math::disjoint_sets::DisjointSets,
};

/// Something that acts between two bodies. Islands look only at the `bodies`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Edge {
    pub bodies: [BodyId; 2],
    pub kind: EdgeKind,
}

/// Which constraint the solver makes of an [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EdgeKind {
    Contact(PairId),
    /// The group of joints with this index. It has an edge from its first body to each other one.
    #[cfg(feature = "joints")]
    Joints(usize),
}

impl Edge {
    pub fn pair(&self) -> Option<PairId> {
        match self.kind {
            EdgeKind::Contact(pair) => Some(pair),
            #[cfg(feature = "joints")]
            EdgeKind::Joints(_) => None,
        }
    }
}

/// A lone body's island needs no memory of its own.
type IslandBodies = SmallVec<[BodyId; 2]>;

#[derive(Default)]
pub(crate) struct Island {
    /// Its dynamic bodies. Static and kinematic ones pass nothing on, so they join no islands.
    pub bodies: IslandBodies,
    /// The contacts in the order of their keys, and then the joints. A lone body has none.
    pub edges: SmallVec<[Edge; 1]>,
}

#[cfg(feature = "joints")]
impl Island {
    /// The indices of its groups of joints, each with its edges.
    pub fn joint_groups(&self) -> impl Iterator<Item = (usize, &[Edge])> + Clone {
        let edges = &self.edges[self.edges.partition_point(|edge| edge.pair().is_some())..];
        edges.chunk_by(|one, other| one.kind == other.kind).filter_map(|edges| {
            match edges[0].kind {
                EdgeKind::Joints(group) => Some((group, edges)),
                EdgeKind::Contact(_) => None,
            }
        })
    }
}

#[derive(Resource, Default)]
pub(crate) struct Islands {
    pub awake: Vec<Island>,
    /// What `awake` was grouped from.
    members: Vec<BodyId>,
    edges: Vec<Edge>,
    /// The index in `awake` of the island of each of those edges.
    edge_islands: Vec<Option<usize>>,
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
        let island_of =
            |edge: &Edge| edge.bodies.into_iter().find_map(|body| groups.group_of(body));
        self.edge_islands = edges.iter().map(island_of).collect();
        for (&edge, island) in edges.iter().zip(&self.edge_islands) {
            if let &Some(island) = island {
                islands[island].edges.push(edge);
            }
        }
        (self.awake, self.members, self.edges) = (islands, members, edges);
    }

    /// The pairs of each awake island, in order.
    pub fn share_out<'a>(&self, graph: &'a mut ContactGraph) -> Vec<Vec<&'a mut ContactPair>> {
        let mut pairs =
            Vec::from_iter(self.awake.iter().map(|island| Vec::with_capacity(island.edges.len())));
        let ids = self.edges.iter().map_while(Edge::pair);
        for (pair, island) in graph.pairs_mut(ids).zip(&self.edge_islands) {
            if let &Some(island) = island {
                pairs[island].push(pair);
            }
        }
        pairs
    }
}

/// The connected groups among some bodies.
struct Groups<'a> {
    members: &'a [BodyId],
    places: Places<'a>,
    /// The group of each member, numbered from zero.
    groups: Vec<usize>,
    count: usize,
}

/// Finds where a body is in a sorted list.
enum Places<'a> {
    /// By its id.
    Table(Vec<Option<u32>>),
    /// For a few bodies among many, as when most are asleep.
    Search(&'a [BodyId]),
}

impl<'a> Places<'a> {
    /// The most entries that a table has for each member.
    const MAX_SPARSENESS: usize = 32;

    fn new(members: &'a [BodyId]) -> Self {
        let length = members.last().map_or(0, |body| body.index() + 1);
        if length > Self::MAX_SPARSENESS * members.len() {
            return Self::Search(members);
        }
        let mut table = vec![None; length];
        (0..).zip(members).for_each(|(place, body)| table[body.index()] = Some(place));
        Self::Table(table)
    }

    fn of(&self, body: BodyId) -> Option<u32> {
        match self {
            Self::Table(table) => *table.get(body.index())?,
            Self::Search(members) => members.binary_search(&body).ok().map(|place| place as u32),
        }
    }
}

impl<'a> Groups<'a> {
    /// The `members` must be sorted. An edge to any other body joins nothing.
    pub fn new(members: &'a [BodyId], edges: impl Iterator<Item = [BodyId; 2]>) -> Self {
        let (mut sets, places) = (DisjointSets::new(members.len()), Places::new(members));
        for bodies in edges {
            if let [Some(a), Some(b)] = bodies.map(|body| places.of(body)) {
                sets.join(a, b);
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
        Self { members, places, groups, count }
    }

    fn group_of(&self, body: BodyId) -> Option<usize> {
        self.places.of(body).map(|member| self.groups[member as usize])
    }

    /// The bodies of each group.
    pub fn bodies(&self) -> Vec<IslandBodies> {
        let mut bodies = vec![IslandBodies::new(); self.count];
        for (&body, &group) in self.members.iter().zip(&self.groups) {
            bodies[group].push(body);
        }
        bodies
    }
}

/// Groups the awake dynamic bodies by the edges between them. A sensor makes no edge.
pub(crate) fn update_islands(
    world: Res<PhysicsWorld>,
    contacts: Res<Contacts>,
    #[cfg(feature = "joints")] joints: Res<JointGraph>,
    mut islands: ResMut<Islands>,
) {
    let mut members = world.prepared.clone();
    members.retain(|&id| world.body(id).activity == Activity::Dynamic);
    members.sort_unstable();
    let edges = contacts.graph.edges.iter();
    let edges = edges.map(|&(id, bodies)| Edge { bodies, kind: EdgeKind::Contact(id) });
    #[cfg(feature = "joints")]
    let edges = edges.chain(joint_edges(&joints, &world));
    islands.update(members, edges.collect());
}

/// Those of each group that is awake.
#[cfg(feature = "joints")]
fn joint_edges(joints: &JointGraph, world: &PhysicsWorld) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (index, group) in joints.groups.iter().enumerate().filter(|(_, group)| group.is_loaded) {
        let ids = group.bodies.iter().chain(&group.anchors).filter_map(|&body| world.id(body));
        // The first may be frozen by bad input.
        let Some(hub) = ids.clone().find(|&id| world.body(id).activity == Activity::Dynamic) else {
            continue;
        };
        edges.extend(
            ids.filter(|&id| id != hub)
                .map(|id| Edge { bodies: [hub, id], kind: EdgeKind::Joints(index) }),
        );
    }
    edges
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
            assert_eq!(groups.iter().map(|group| group.len()).sum::<usize>(), members.len());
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
                assert_eq!(group[..], flooded);
            }
        }
    }
}
