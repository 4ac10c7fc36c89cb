//! How an island's pairs are moving as the tick begins.

use bevy::math::Vec3;

use super::{
    hit_speed::{MIN_BOUNCE_TRAVEL, MIN_HIT_TRAVEL},
    layout::{IslandBody, IslandLayout, IslandPair, SolverInputs},
};
use crate::{
    collision::{manifold::Manifold, shape_pair::ShapePair},
    shape::{geometry::Geometry, tolerances::LINEAR_SLOP},
};

/// In an island that is not tiny, a hit is left to the soft contacts unless it moves by this many sizes in a tick.
const VERY_FAST_MOTION: f64 = 0.5;

/// Past this ratio of two touching masses, the soft contacts would let the heavier sink through the lighter.
const MAX_MASS_RATIO: f64 = 10.0;

/// A contact may be hit in this tick if it closes this many times its separation at its present speed.
const LOOKAHEAD: f64 = 1.5;

/// A tiny island is tracked if turning moves a surface by this share of the size in a tick. Past it, a corner that
/// the manifold lacks could sink in.
const MAX_UNTRACKED_TURNING: f64 = 0.05;

/// How closely an island can afford to be followed, by its number of dynamic bodies.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum IslandSize {
    /// Slow hits and slow turning are followed as closely as fast ones are.
    Tiny,
    /// While it has impacts it tracks all of its pairs, since a hit can make any of them fast.
    Small,
    /// Only very fast hits and bounces are impacts.
    Large,
    /// It never splits a drift, since each split would visit all of its bodies.
    Huge,
}

impl IslandSize {
    fn new(dynamic_count: usize) -> Self {
        match dynamic_count {
            ..=6 => Self::Tiny,
            7..=32 => Self::Small,
            33..=256 => Self::Large,
            _ => Self::Huge,
        }
    }
}

pub(crate) struct PairMotion {
    pub size: IslandSize,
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
    pub fn new(layout: &IslandLayout, inputs: &SolverInputs) -> Self {
        let (size, dt) = (IslandSize::new(layout.dynamic_count), inputs.dt);
        let is_bouncy = layout.pairs.iter().any(|it| it.pair.is_bouncy);
        let kick = layout.pairs.iter().map(|it| it.pair.kick).fold(0.0, f64::max);
        let mut motion = Self {
            size,
            has_hard_hit: false,
            pressure: 0.0,
            speed: 0.0,
            sizes_per_tick: 0.0,
            may_hit: is_bouncy,
            may_bounce: is_bouncy,
            needs_tracking: kick > 0.0 || layout.pairs.iter().any(|it| it.pair.is_fast),
        };
        if size == IslandSize::Huge {
            return motion;
        }
        let is_small = size <= IslandSize::Small;
        for pair in layout.pairs.iter().filter(|it| is_small || it.pair.is_fast) {
            motion.add_pair(pair, inputs);
        }
        let is_delicate = size == IslandSize::Tiny
            || is_bouncy
            || is_small && (!layout.mechanisms.is_empty() || is_lopsided(layout));
        for (manifold, bodies) in layout.manifolds().take_while(|_| is_delicate) {
            let speed = approach_speed(manifold, bodies.map(|body| &layout.bodies[body]), dt);
            motion.add_speed(speed, manifold.size, dt);
            motion.needs_tracking |= is_small
                && speed * dt > LINEAR_SLOP * manifold.size
                && !manifold.record.is_pressed();
        }
        if is_small && motion.needs_tracking {
            let pressures = layout.pairs.iter().map(|pair| pressure(pair, &layout.bodies));
            motion.pressure = pressures.fold(0.0, f64::max);
        }

        let least_travel = if is_bouncy { MIN_BOUNCE_TRAVEL } else { MIN_HIT_TRAVEL };
        // In a large island something always stirs. What is slower than a tick of free fall is only settling.
        let is_settling =
            || layout.bodies.iter().any(|body| motion.speed < body.acceleration.length() * dt);
        let is_closing = motion.sizes_per_tick > least_travel && (is_small || !is_settling());
        motion.may_hit =
            motion.has_hard_hit || is_delicate && (motion.needs_tracking || is_closing);
        motion.may_bounce = motion.may_hit && is_bouncy;
        motion
    }

    fn add_pair(&mut self, IslandPair { pair, .. }: &IslandPair, inputs: &SolverInputs) {
        let colliders = pair.proxies.map(|id| inputs.world.collider(id));
        let (shapes, is_tiny) =
            (ShapePair::new(colliders, inputs.dt), self.size == IslandSize::Tiny);
        let motion = shapes.own_motion();
        if pair.is_fast {
            self.has_hard_hit |= is_tiny || motion > VERY_FAST_MOTION * shapes.size;
            self.add_speed(motion / inputs.dt, shapes.size, inputs.dt);
        }
        let has_link = |side: usize| {
            matches!(colliders[side].piece.geometry, Geometry::Ring { .. })
                && pair.manifolds.iter().any(|manifold| manifold.record.key.facets[side] > 0)
        };
        let is_on_curve = motion > LINEAR_SLOP * shapes.size && (has_link(0) || has_link(1));
        self.has_hard_hit |= is_on_curve;
        // A small body that is off balance topples within a tick, however slowly it starts.
        let unsettled = pair.bodies.iter().filter(|&&id| !inputs.is_settled(id));
        let falls = unsettled.map(|&id| {
            inputs.world.body(id).trajectory.acceleration.length() * inputs.dt * inputs.dt / 2.0
        });
        let turning = falls.fold(shapes.turning_distance(), f64::max);
        self.needs_tracking |=
            is_on_curve || is_tiny && turning > MAX_UNTRACKED_TURNING * shapes.size;
    }

    fn add_speed(&mut self, speed: f64, size: f64, dt: f64) {
        self.speed = self.speed.max(speed);
        self.sizes_per_tick = self.sizes_per_tick.max(speed * dt / size);
    }
}

/// Whether two bodies that touch are far apart in mass.
fn is_lopsided(layout: &IslandLayout) -> bool {
    layout.manifolds().any(|(_, bodies)| {
        let [a, b] = bodies.map(|body| &layout.bodies[body]);
        a.is_dynamic && b.is_dynamic && a.mass.max(b.mass) > MAX_MASS_RATIO * a.mass.min(b.mass)
    })
}

fn pressure(pair: &IslandPair, bodies: &[IslandBody]) -> f64 {
    let forces = pair.pair.previous.iter().flat_map(|record| record.forces).flatten();
    let force = f64::from(forces.map(|(_, force)| force).sum::<Vec3>().length());
    let dynamic = pair
        .bodies
        .iter()
        .map(|&body| &bodies[body])
        .filter(|body| body.is_dynamic && body.mass > 0.0);
    dynamic.map(|body| force / (body.mass * body.size)).fold(0.0, f64::max)
}

/// The speed of the manifold's fastest closing point, or zero if it will not be hit in this tick.
fn approach_speed(manifold: &Manifold, [a, b]: [&IslandBody; 2], dt: f64) -> f64 {
    let speeds = manifold.geometry.points.iter().map(|point| {
        let relative =
            a.velocity_at(point.position) - b.velocity_at(point.position - manifold.sweep_offset);
        relative.dot(manifold.geometry.normal)
    });
    let speed = speeds.fold(0.0, f64::max);
    if LOOKAHEAD * speed * dt > manifold.separation() { speed } else { 0.0 }
}
