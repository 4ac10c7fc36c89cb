//! For how long the manifolds of a pair hold.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};

use super::{now::Now, set::BatchPair};
use crate::{
    collision::{
        body::ColliderRef, contact_graph::ContactPair, extent::Roundness, manifold::Manifold,
        shape_pair::ShapePair,
    },
    geometry::distance::separation,
    shape::{convex::ConvexCore, geometry::Geometry, posed::PosedConvex, tolerances::FAST_MOTION},
    solver::{
        layout::{FIXED, are_hemmed_in, are_in_the_open},
        rows::Rows,
    },
};

/// A pair may get this share of its size further than its manifolds were found for. That is how deep it may sink unseen.
pub(super) const MAX_STRAY: f64 = 0.028;

/// The share of its size that a pair may move by on one manifold, if its point of contact wanders, if it has a rim or is in the
/// open, and if it is hemmed in.
const MAX_WANDERING: f64 = 0.08;
const MAX_OPEN_MOTION: f64 = 0.125;
const MAX_HEMMED_MOTION: f64 = 0.5;

/// The least cosine between an axle and a normal at which a cap is all but flat.
const NEARLY_FLAT: f64 = 0.98;

/// A stretch that is short of the next drift by this share is only so by rounding.
const ROUNDING: f64 = 1e-6;

/// Where the second body of a pair may go from the first.
#[derive(Clone, Copy)]
enum Way {
    /// Along this travel, or any part of it.
    Along(Vec3A),
    /// Anywhere but against this normal, which parts two shapes that have no manifold.
    Clear(Vec3A),
}

/// The path that the manifolds of a pair were found for.
#[derive(Clone, Copy)]
pub(super) struct Course {
    /// Since the tick began, in seconds.
    until: f64,
    /// Where the second body was from the first, from where it began the tick.
    start: Vec3A,
    way: Way,
    /// The rows of its bodies.
    rows: [u32; 2],
    /// How far each had turned, and how far that moves its surface for each radian.
    turns: [Vec4; 2],
    radii: [f32; 2],
    /// How far it may get off that way, with the turning.
    leeway: f32,
    /// How much of that the turning may be.
    max_turning: f32,
}

/// For how many times the stretch that `shapes` were made for the manifolds of a pair serve, up to `most`.
pub(super) fn lifetime(
    shapes: &ShapePair,
    most: f64,
    BatchPair { pair, rows, .. }: &BatchPair,
    now: &Now,
) -> f64 {
    if is_walled(shapes, pair, now) {
        return 0.0;
    }
    let cap_tilt = |collider: &ColliderRef| {
        let spin = collider.trajectory.angular_velocity.normalize_or_zero();
        flat_axle(collider, pair)
            .map_or(0.0, |axle| collider.turning_distance() * spin.cross(axle).length())
    };
    let tilt: f64 = shapes.colliders.iter().map(cap_tilt).sum();
    // Two round shapes, or one and a ridge, meet at a point that moves over both. The lanes follow that only for balls.
    let is_round = |it: &ColliderRef| matches!(&it.piece.geometry, Geometry::Convex(convex) if convex.is_round());
    let wanders = match shapes.colliders.iter().filter(|it| is_round(it)).count() {
        0 => false,
        1 => pair.manifolds.iter().any(Manifold::is_on_ridge),
        _ => shapes.turning_distance() > 0.0,
    };
    let has_rim = shapes.colliders.iter().any(|it| it.body.extent.roundness == Roundness::Rim);
    let bodies = rows.map(|row| &now.bodies[row]);
    let allowed = match wanders {
        true => MAX_WANDERING,
        false if has_rim || are_in_the_open(bodies) => MAX_OPEN_MOTION,
        false if are_hemmed_in(bodies) => MAX_HEMMED_MOTION,
        false => FAST_MOTION,
    };
    let lifetime = |roughness: f64| {
        let motion = shapes.own_motion() - shapes.gliding() * (1.0 - roughness);
        (shapes.size / (motion / allowed).max(tilt / MAX_STRAY)).min(most)
    };
    match [lifetime(1.0), lifetime(0.0)] {
        [rough, flat] if flat > 1.25 * rough => lifetime(shapes.roughness(flat)),
        [rough, _] => rough,
    }
}

/// That of a cap which is all but flat on the other side of `pair`. It may come down at any point of its rim.
fn flat_axle(collider: &ColliderRef, pair: &ContactPair) -> Option<DVec3> {
    let (Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. }) = &collider.piece.geometry
    else {
        return None;
    };
    matches!(convex.core, ConvexCore::Frustum { .. })
        .then(|| collider.pose(convex).rotation * DVec3::Y)
        .filter(|axle| axle.dot(pair.normal.as_dvec3()).abs() > NEARLY_FLAT)
}

/// Whether `pair` is a character and what may be a wall to it. Which slopes are walls changes as it walks.
fn is_walled(shapes: &ShapePair, pair: &ContactPair, now: &Now) -> bool {
    now.world.footings.involve(shapes.colliders)
        && (pair.is_grazing
            || pair.is_fast
            || pair.manifolds.iter().any(|it| it.material.friction == 0.0))
}

impl Course {
    pub fn new(
        shapes: &ShapePair,
        it @ BatchPair { pair, .. }: &BatchPair,
        start: DVec3,
        turns: [DQuat; 2],
        until: f64,
    ) -> Self {
        let unsure: f64 = shapes.colliders.iter().map(|it| it.trajectory.uncertainty).sum();
        Self {
            until,
            rows: it.rows.map(|row| row as u32),
            start: start.as_vec3a(),
            way: Way::Along(shapes.travel.as_vec3a()),
            turns: turns.map(|turn| turn.as_quat().into()),
            radii: shapes.colliders.map(|it| it.turning_radius() as f32),
            leeway: (shapes.margin - shapes.distance - unsure + MAX_STRAY * shapes.size) as f32,
            max_turning: match shapes.colliders.iter().any(|it| flat_axle(it, pair).is_some()) {
                true => (2.0 * MAX_STRAY * shapes.size) as f32,
                false => f32::MAX,
            },
        }
    }

    /// That of the manifolds which `pair` began the tick with.
    pub fn at_start(it @ BatchPair { pair, .. }: &BatchPair, now: &Now) -> Self {
        let shapes = ShapePair::new(pair.proxies.map(|id| now.world.collider(id)), now.timing.tick);
        let share = if pair.is_fast { 0.0 } else { lifetime(&shapes, 1.0, it, now) };
        Self::new(&shapes, it, DVec3::ZERO, [DQuat::IDENTITY; 2], share * now.timing.tick)
    }

    /// That of two convex shapes which have no manifold, and need none in the coming drift.
    pub fn clear(it @ BatchPair { pair, .. }: &BatchPair, rows: &Rows, now: &Now) -> Option<Self> {
        let colliders = pair.proxies.map(|id| now.world.collider(id));
        let [Geometry::Convex(first), Geometry::Convex(second)] =
            colliders.map(|it| &it.piece.geometry)
        else {
            return None;
        };
        if !pair.manifolds.is_empty() || now.world.footings.involve(colliders) {
            return None;
        }
        let pose = |side: usize, convex| {
            let (row, start) = (it.rows[side], colliders[side].trajectory);
            let (origin, rotation) = now.pose(rows, row).unwrap_or((start.origin, start.rotation));
            PosedConvex::new(convex, origin, rotation)
        };
        let shapes = ShapePair::along(colliders, DVec3::ZERO, 0.0);
        let [a, b] = shapes.supports([pose(0, first), pose(1, second)]);
        let (reach, is_flipped) = (f64::from(pair.motion), b.plane_normal().is_some());
        let gap =
            separation(if is_flipped { [&b, &a] } else { [&a, &b] }, None, reach, shapes.size);
        let course = Self {
            until: f64::INFINITY,
            rows: it.rows.map(|row| row as u32),
            start: (rows.position(it.rows[1], now.time) - rows.position(it.rows[0], now.time))
                .as_vec3a(),
            way: Way::Clear(gap.normal.as_vec3a() * if is_flipped { -1.0 } else { 1.0 }),
            turns: it.rows.map(|row| rows.poses[row].rotation),
            radii: colliders.map(|it| it.turning_radius() as f32),
            leeway: (gap.distance - shapes.margin) as f32,
            max_turning: f32::MAX,
        };
        (course.leeway > 0.0 && !course.is_left(rows, now)).then_some(course)
    }

    pub fn expire(&mut self) {
        self.until = 0.0;
    }

    /// Whether its bodies will have left it by the end of the coming drift.
    #[inline]
    pub fn is_left(&self, rows: &Rows, now: &Now) -> bool {
        let (h, left) = (now.timing.substep, (now.timing.substep - now.time) as f32);
        if now.elapsed + h * (1.0 - ROUNDING) > self.until {
            return true;
        }
        let [a, b] = self.rows.map(|row| row as usize);
        let offset = rows.heading(b, h as f32) - rows.heading(a, h as f32) - self.start;
        let stray = match self.way {
            Way::Along(travel) => {
                let share = offset.dot(travel) / travel.length_squared().max(f32::MIN_POSITIVE);
                offset.distance(travel * share.clamp(0.0, 1.0))
            }
            Way::Clear(normal) => -offset.dot(normal),
        };
        let mut turning = 0.0;
        for (side, row) in [a, b].into_iter().enumerate() {
            if row == FIXED || self.radii[side] == 0.0 {
                continue;
            }
            let (pose, momentum) = (&rows.poses[row], rows.velocities[row].angular);
            let spin = pose.spin(momentum);
            let (turned, swing) = match now.bodies[row].axis {
                Some(axis) => {
                    let now = Quat::from_vec4(pose.rotation).mul_vec3a(axis);
                    let then = Quat::from_vec4(self.turns[side]).mul_vec3a(axis);
                    (now.distance(then), spin.cross(now).length())
                }
                None => (2.0 * pose.rotation.distance(self.turns[side]), spin.length()),
            };
            turning += self.radii[side] * (turned + swing * left);
        }
        stray + turning > self.leeway || turning > self.max_turning
    }
}
