//! How an island's pairs move, and which of them are to be [tracked](super::contact::tracked).

use bevy::platform::collections::HashSet;

use super::{
    body::SolverBody,
    contact::{
        constraint::{IslandContact, MIN_BOUNCE_TRAVEL, MIN_HIT_TRAVEL},
        tracked::IslandPair,
    },
};
use crate::collision::{
    contact_graph::ContactGraph, neighbours::surface_of, shape_pair::ShapePair,
    shapes::geometry::Geometry, tolerances::LINEAR_SLOP, world::CollisionWorld,
};

/// An island of no more pairs than this is *small*. It takes every hit as an impact, and tracks all of its pairs if
/// any needs it, since a hit can make any of them fast.
const SMALL_ISLAND_PAIRS: usize = 128;

/// A contact may be hit in this tick if it closes this many times its separation at its present speed.
const LOOKAHEAD: f64 = 1.5;

/// A small island is tracked if turning moves a surface by this share of the size in a tick. Past it, a corner that
/// the manifold lacks could sink in.
const MAX_UNTRACKED_TURNING: f64 = 0.05;

/// What the pairs of an island are doing as the tick begins.
#[derive(Default)]
pub(crate) struct PairMotion {
    pub pair_count: usize,
    /// The fastest that any pair is closing or, if it is fast, moving: in m/s, and in sizes a tick.
    pub speed: f64,
    pub sizes_per_tick: f64,
    /// Whether anything may hit, and whether that could bounce.
    pub may_hit: bool,
    pub may_bounce: bool,
    /// Whether any pair's manifolds would go stale within the tick.
    pub needs_tracking: bool,
}

impl PairMotion {
    pub fn new(
        pairs: &[IslandPair],
        contacts: &[IslandContact],
        bodies: &[SolverBody],
        world: &CollisionWorld,
        graph: &ContactGraph,
        dt: f64,
    ) -> Self {
        let mut motion = Self { pair_count: pairs.len(), ..Self::default() };
        let is_small = motion.is_small();
        let mut is_bouncy = contacts.iter().any(|contact| contact.material.restitution > 0.0);
        for pair in pairs.iter().map(|pair| &graph[pair.id]).filter(|pair| is_small || pair.is_fast)
        {
            let colliders @ [a, b] = pair.proxies.map(|id| world.collider(id));
            let shapes = ShapePair::new(colliders, dt);
            let (travel, turning) = (shapes.travel.length(), shapes.turning_distance());
            if pair.is_fast {
                motion.add_speed((travel + turning) / dt, shapes.size, dt);
                is_bouncy |= a.piece.material.combine(b.piece.material).restitution > 0.0;
            }
            let has_link = |side: usize| {
                matches!(colliders[side].piece.geometry, Geometry::Ring { .. })
                    && pair.manifolds.iter().any(|manifold| manifold.record.key.facets[side] > 0)
            };
            let is_on_curve =
                travel + turning > LINEAR_SLOP * shapes.size && (has_link(0) || has_link(1));
            motion.needs_tracking |=
                pair.is_fast || is_on_curve || turning > MAX_UNTRACKED_TURNING * shapes.size;
        }
        if is_small || is_bouncy {
            for contact in contacts {
                let (speed, size) = (approach_speed(bodies, contact, dt), contact.manifold.size);
                motion.add_speed(speed, size, dt);
                motion.needs_tracking |=
                    speed * dt > LINEAR_SLOP * size && !contact.manifold.record.is_pressed();
            }
        }
        let least_travel = if is_bouncy { MIN_BOUNCE_TRAVEL } else { MIN_HIT_TRAVEL };
        motion.may_hit = motion.needs_tracking || motion.sizes_per_tick > least_travel;
        motion.may_bounce = motion.may_hit && is_bouncy;
        motion
    }

    pub fn is_small(&self) -> bool {
        self.pair_count <= SMALL_ISLAND_PAIRS
    }

    fn add_speed(&mut self, speed: f64, size: f64, dt: f64) {
        self.speed = self.speed.max(speed);
        self.sizes_per_tick = self.sizes_per_tick.max(speed * dt / size);
    }
}

/// Those of `pairs` that are to be tracked, in the same order.
pub(crate) fn select_tracked(
    mut pairs: Vec<IslandPair>,
    motion: &PairMotion,
    world: &CollisionWorld,
    graph: &ContactGraph,
) -> Vec<IslandPair> {
    if !motion.needs_tracking {
        return Vec::new();
    }
    if !motion.is_small() {
        // Internal edges are corrected among all the pairs of two surfaces, so those stay together.
        let surfaces = |pair: &IslandPair| {
            let [a, b] = graph[pair.id].proxies.map(|id| surface_of(world.collider(id)));
            [a.min(b), a.max(b)]
        };
        let fast: HashSet<_> =
            pairs.iter().filter(|pair| graph[pair.id].is_fast).map(surfaces).collect();
        pairs.retain(|pair| {
            graph[pair.id].is_fast || graph[pair.id].has_ground && fast.contains(&surfaces(pair))
        });
    }
    pairs
}

/// The speed of the contact's fastest closing point, or zero if it will not be hit in this tick.
fn approach_speed(bodies: &[SolverBody], contact: &IslandContact, dt: f64) -> f64 {
    let (manifold, [a, b]) = (contact.manifold, contact.bodies.map(|index| &bodies[index]));
    let speed_at = |body: &SolverBody, point| {
        (body.rigid.velocity_at(point) + body.parent_velocity.linear).dot(manifold.geometry.normal)
    };
    let speeds = manifold.geometry.points.iter().map(|point| {
        speed_at(a, point.position) - speed_at(b, point.position - manifold.sweep_offset)
    });
    let speed = speeds.fold(0.0, f64::max);
    if LOOKAHEAD * speed * dt > manifold.separation() { speed } else { 0.0 }
}
