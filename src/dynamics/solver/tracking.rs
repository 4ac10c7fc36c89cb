//! How an island's pairs move, and which of them are to be [tracked](super::contact::tracked).

use bevy::{math::Vec3, platform::collections::HashSet};

use super::{
    body::SolverBody,
    contact::{
        constraint::{IslandContact, MIN_BOUNCE_TRAVEL, MIN_HIT_TRAVEL},
        tracked::IslandPair,
    },
};
use crate::collision::{
    contact_graph::ContactGraph,
    neighbours::surface_of,
    record::{ManifoldRecord, records_of_pair},
    shape_pair::ShapePair,
    shapes::geometry::Geometry,
    tolerances::LINEAR_SLOP,
    world::CollisionWorld,
};

/// An island of no more dynamic bodies than this is *small*. While it has impacts it tracks all of its pairs,
/// since a hit can make any of them fast.
const SMALL_ISLAND_BODIES: usize = 32;

/// In an island of no more than this, slow hits and slow turning are followed as closely as fast ones are. In a
/// larger one they are too many, and each matters less.
const TINY_ISLAND_BODIES: usize = 6;

/// In such a larger island, a pair is left to the soft contacts unless it moves by this many sizes in a tick.
const VERY_FAST_MOTION: f64 = 0.5;

/// Past this ratio of two touching masses, the soft contacts would let the heavier sink through the lighter.
const MAX_MASS_RATIO: f64 = 10.0;

/// A contact may be hit in this tick if it closes this many times its separation at its present speed.
const LOOKAHEAD: f64 = 1.5;

/// A tiny island is tracked if turning moves a surface by this share of the size in a tick. Past it, a corner that
/// the manifold lacks could sink in.
const MAX_UNTRACKED_TURNING: f64 = 0.05;

/// What the pairs of an island are doing as the tick begins.
#[derive(Default)]
pub(crate) struct PairMotion {
    pub pair_count: usize,
    pub dynamic_count: usize,
    /// Whether a pair is too fast for the soft contacts to stop well, or is running round a curve.
    pub has_hard_hit: bool,
    /// In a small island, the most that a pair was pressed at the end of the last tick: its force, over the mass and the
    /// size of the lighter body.
    pub pressure: f64,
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
        records: &[ManifoldRecord],
        dt: f64,
    ) -> Self {
        let dynamic_count = bodies.iter().filter(|body| body.is_dynamic()).count();
        let mut motion = Self { pair_count: pairs.len(), dynamic_count, ..Self::default() };
        let is_small = motion.is_small();
        let is_tiny = dynamic_count <= TINY_ISLAND_BODIES;
        let mut is_bouncy = contacts.iter().any(|contact| contact.material.restitution > 0.0);
        for pair in pairs.iter().map(|pair| &graph[pair.id]).filter(|pair| is_small || pair.is_fast)
        {
            let colliders @ [a, b] = pair.proxies.map(|id| world.collider(id));
            let shapes = ShapePair::new(colliders, dt);
            let (travel, turning) = (shapes.travel.length(), shapes.turning_distance());
            if pair.is_fast {
                motion.has_hard_hit |= is_tiny || travel + turning > VERY_FAST_MOTION * shapes.size;
                motion.add_speed((travel + turning) / dt, shapes.size, dt);
                is_bouncy |= a.piece.material.combine(b.piece.material).restitution > 0.0;
            }
            let has_link = |side: usize| {
                matches!(colliders[side].piece.geometry, Geometry::Ring { .. })
                    && pair.manifolds.iter().any(|manifold| manifold.record.key.facets[side] > 0)
            };
            let is_on_curve =
                travel + turning > LINEAR_SLOP * shapes.size && (has_link(0) || has_link(1));
            motion.has_hard_hit |= is_on_curve;
            motion.needs_tracking |= pair.is_fast
                || is_on_curve
                || is_tiny && turning > MAX_UNTRACKED_TURNING * shapes.size;
        }
        let is_lopsided = |contact: &IslandContact| {
            let [a, b] = contact.bodies.map(|body| &bodies[body]);
            a.is_dynamic()
                && b.is_dynamic()
                && a.mass.max(b.mass) > MAX_MASS_RATIO * a.mass.min(b.mass)
        };
        let is_delicate = is_tiny || is_bouncy || is_small && contacts.iter().any(is_lopsided);
        if is_delicate {
            for contact in contacts {
                let (speed, size) = (approach_speed(bodies, contact, dt), contact.manifold.size);
                motion.add_speed(speed, size, dt);
                motion.needs_tracking |= is_small
                    && speed * dt > LINEAR_SLOP * size
                    && !contact.manifold.record.is_pressed();
            }
        }
        if is_small && motion.needs_tracking {
            let pressures = pairs
                .iter()
                .map(|pair| pressure(pair, records_of_pair(records, graph[pair.id].key), bodies));
            motion.pressure = pressures.fold(0.0, f64::max);
        }
        let least_travel = if is_bouncy { MIN_BOUNCE_TRAVEL } else { MIN_HIT_TRAVEL };
        motion.may_hit = motion.has_hard_hit
            || is_delicate && (motion.needs_tracking || motion.sizes_per_tick > least_travel);
        motion.may_bounce = motion.may_hit && is_bouncy;
        motion
    }

    pub fn is_small(&self) -> bool {
        self.dynamic_count <= SMALL_ISLAND_BODIES
    }

    fn add_speed(&mut self, speed: f64, size: f64, dt: f64) {
        self.speed = self.speed.max(speed);
        self.sizes_per_tick = self.sizes_per_tick.max(speed * dt / size);
    }
}

fn pressure(pair: &IslandPair, records: &[ManifoldRecord], bodies: &[SolverBody]) -> f64 {
    let forces = records.iter().flat_map(|record| record.forces).flatten();
    let force = f64::from(forces.map(|(_, force)| force).sum::<Vec3>().length());
    let dynamic = pair
        .bodies
        .iter()
        .map(|&body| &bodies[body])
        .filter(|body| body.is_dynamic() && body.mass > 0.0);
    dynamic.map(|body| force / (body.mass * body.size)).fold(0.0, f64::max)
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
    if !(motion.is_small() && motion.may_hit) {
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
