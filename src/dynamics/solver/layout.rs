//! One island's bodies and pairs, numbered for the solver.

use bevy::{ecs::entity::EntityHashMap, math::DVec3, platform::collections::HashMap};

#[cfg(feature = "joints")]
use crate::joints::group::JointGroup;
use crate::{
    body::id::BodyId,
    collision::{
        body::{Activity, Body},
        contact_graph::ContactPair,
        manifold::Manifold,
        rest::SleepTimer,
        world::PhysicsWorld,
    },
    forces::{prepare::PreparedBody, prepared_bodies::PreparedBodies},
};

/// The index of the body that stands for all that does not move.
pub(crate) const FIXED: usize = 0;

/// What every island is solved from.
pub(crate) struct SolverInputs<'a> {
    pub world: &'a PhysicsWorld,
    pub prepared_bodies: &'a PreparedBodies,
    pub timers: &'a EntityHashMap<SleepTimer>,
    pub dt: f64,
}

impl SolverInputs<'_> {
    /// Whether a body is well on its way to sleep.
    pub fn is_settled(&self, id: BodyId) -> bool {
        self.timers.get(&self.world.body(id).entity).is_some_and(|timer| timer.is_settled)
    }
}

/// A body as the tick begins. What is read of every body in choosing a method is copied here, side by side.
#[derive(Clone, Copy)]
pub(crate) struct IslandBody<'a> {
    /// `None` for the fixed body.
    pub source: Option<BodySource<'a>>,
    pub is_dynamic: bool,
    pub mass: f64,
    /// That of its thinnest piece.
    pub size: f64,
    pub pivot: DVec3,
    pub acceleration: DVec3,
}

#[derive(Clone, Copy)]
pub(crate) struct BodySource<'a> {
    /// In `PreparedBodies`.
    pub index: usize,
    pub prepared: &'a PreparedBody,
    pub proxy: &'a Body,
}

impl<'a> IslandBody<'a> {
    const FIXED: Self = Self {
        source: None,
        is_dynamic: false,
        mass: 0.0,
        size: f64::INFINITY,
        pivot: DVec3::ZERO,
        acceleration: DVec3::ZERO,
    };

    /// `None` if it has not been prepared, which every body that moves and has an edge has.
    fn new(id: BodyId, inputs: &SolverInputs<'a>) -> Option<Self> {
        let proxy = inputs.world.body(id);
        let (index, prepared) = proxy.prepared_index.zip(proxy.prepared(inputs.prepared_bodies))?;
        Some(Self {
            source: Some(BodySource { index, prepared, proxy }),
            is_dynamic: proxy.activity == Activity::Dynamic,
            mass: prepared.state.mass,
            size: proxy.extent.least_size,
            pivot: proxy.trajectory.pivot,
            acceleration: proxy.trajectory.acceleration,
        })
    }

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.source.map_or(DVec3::ZERO, |source| source.proxy.trajectory.velocity_at(point))
    }
}

/// A pair of an island, and the indices of its bodies there. The solver leaves its results in the pair's records.
pub(crate) struct IslandPair<'a> {
    pub pair: &'a mut ContactPair,
    pub bodies: [usize; 2],
}

/// What an island that has contacts is made from.
pub(crate) struct IslandEdges<'a> {
    pub pairs: Vec<&'a mut ContactPair>,
    #[cfg(feature = "joints")]
    pub groups: Vec<&'a mut JointGroup>,
    pub body_count: usize,
}

pub(crate) struct IslandLayout<'a> {
    pub bodies: Vec<IslandBody<'a>>,
    /// In the order of their keys.
    pub pairs: Vec<IslandPair<'a>>,
    /// For each group of joints, the index of the body of each link.
    pub mechanisms: Vec<Vec<usize>>,
    #[cfg(feature = "joints")]
    pub groups: Vec<&'a mut JointGroup>,
    pub dynamic_count: usize,
}

impl<'a> IslandLayout<'a> {
    /// Bodies are numbered as the pairs name them, so that no result depends on their ids.
    pub fn new(edges: IslandEdges<'a>, inputs: &SolverInputs<'a>) -> Self {
        let (pairs, body_count) = (edges.pairs, edges.body_count);
        let mut ids = Vec::with_capacity(body_count);
        let mut indices = HashMap::<BodyId, usize>::with_capacity(body_count + 1);
        let mut index_of = |id: BodyId| {
            *indices.entry(id).or_insert_with(|| {
                if !inputs.world.body(id).activity.is_moving() {
                    return FIXED;
                }
                ids.push(id);
                ids.len()
            })
        };
        let pairs = pairs
            .into_iter()
            .map(|pair| IslandPair { bodies: pair.bodies.map(&mut index_of), pair })
            .collect();
        #[cfg(not(feature = "joints"))]
        let mechanisms = Vec::new();
        #[cfg(feature = "joints")]
        let mechanisms = Vec::from_iter(edges.groups.iter().map(|group| {
            let id_of =
                |index: Option<usize>| inputs.world.id(inputs.prepared_bodies.list[index?].entity);
            group
                .prepared_indices
                .iter()
                .map(|&index| id_of(index).map_or(FIXED, &mut index_of))
                .collect()
        }));
        let moving =
            ids.into_iter().map(|id| IslandBody::new(id, inputs).unwrap_or(IslandBody::FIXED));
        let bodies = Vec::from_iter([IslandBody::FIXED].into_iter().chain(moving));
        Self {
            dynamic_count: bodies.iter().filter(|body| body.is_dynamic).count(),
            bodies,
            pairs,
            mechanisms,
            #[cfg(feature = "joints")]
            groups: edges.groups,
        }
    }

    /// Every manifold, with the indices of its bodies.
    pub fn manifolds(&self) -> impl Iterator<Item = (&Manifold, [usize; 2])> {
        self.pairs
            .iter()
            .flat_map(|it| it.pair.manifolds.iter().map(|manifold| (manifold, it.bodies)))
    }
}
