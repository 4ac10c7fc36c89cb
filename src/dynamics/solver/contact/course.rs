//! For how long the manifolds of a pair hold.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};

use super::{now::Now, set::BatchPair};
use crate::{
    collision::{
        body::ColliderRef, contact_graph::ContactPair, manifold::Manifold, shape_pair::ShapePair,
    },
    dynamics::solver::{
        layout::{FIXED, are_in_the_open},
        rows::Rows,
    },
    shape::{
        convex::{Convex, ConvexCore},
        geometry::{Geometry, ON_EDGE},
        tolerances::FAST_MOTION,
    },
};

/// A pair may get this share of its size further than its manifolds were found for. That is how deep it may sink unseen.
pub(super) const MAX_STRAY: f64 = 0.05;

/// The share of its size that a pair may move by on one manifold, if its point of contact wanders, and if it is in the open.
const MAX_WANDERING: f64 = 0.08;
const MAX_OPEN_MOTION: f64 = 0.125;

/// The least cosine between an axle and a normal at which a cap is all but flat.
const NEARLY_FLAT: f64 = 0.98;

/// A stretch that is short of the next drift by this share is only so by rounding.
const ROUNDING: f64 = 1e-6;

/// The path that the manifolds of a pair were found for.
#[derive(Clone, Copy)]
pub(super) struct Course {
    /// Since the tick began, in seconds.
    until: f64,
    /// Of the second body from the first: where it was, from where it began the tick, and how far it was to go.
    start: Vec3A,
    travel: Vec3A,
    /// How far each had turned, and how far that moves its surface for each radian.
    turns: [Vec4; 2],
    radii: [f32; 2],
    /// How far it may get from that line, with the turning.
    leeway: f32,
}

/// For how many times the stretch that `shapes` were made for the manifolds of a pair serve.
pub(super) fn lifetime(
    shapes: &ShapePair,
    BatchPair { pair, rows, .. }: &BatchPair,
    now: &Now,
) -> f64 {
    if is_walled(shapes, pair, now) {
        return 0.0;
    }
    // A cap that is all but flat on something may come down at any point of its rim.
    let cap_tilt = |collider: &ColliderRef| match &collider.piece.geometry {
        Geometry::Convex(convex @ Convex { core: ConvexCore::Frustum { .. }, .. }) => {
            let axle = collider.pose(convex).rotation * DVec3::Y;
            let spin = collider.trajectory.angular_velocity;
            let is_flat = axle.dot(pair.normal.as_dvec3()).abs() > NEARLY_FLAT;
            if is_flat {
                collider.turning_distance() * spin.normalize_or_zero().cross(axle).length()
            } else {
                0.0
            }
        }
        _ => 0.0,
    };
    let tilt: f64 = shapes.colliders.iter().map(cap_tilt).sum();
    // Two round shapes, or one and a ridge, meet at a point that moves over both. The lanes follow that only for balls.
    let is_round = |it: &ColliderRef| matches!(&it.piece.geometry, Geometry::Convex(convex) if convex.is_round());
    let is_on_ridge = |it: &Manifold| it.record.key.facets.iter().any(|facet| facet & ON_EDGE != 0);
    let wanders = match shapes.colliders.iter().filter(|it| is_round(it)).count() {
        0 => false,
        1 => pair.manifolds.iter().any(is_on_ridge),
        _ => shapes.turning_distance() > 0.0,
    };
    let allowed = match wanders {
        true => MAX_WANDERING,
        false if are_in_the_open(rows.map(|row| &now.bodies[row])) => MAX_OPEN_MOTION,
        false => FAST_MOTION,
    };
    shapes.size / (shapes.own_motion() / allowed).max(tilt / MAX_STRAY)
}

/// Whether `pair` is a character and what may be a wall to it. Which slopes are walls changes as it walks.
fn is_walled(shapes: &ShapePair, pair: &ContactPair, now: &Now) -> bool {
    now.world.footings.involve(shapes.colliders)
        && (pair.is_grazing
            || pair.is_fast
            || pair.manifolds.iter().any(|it| it.material.friction == 0.0))
}

impl Course {
    pub fn new(shapes: &ShapePair, start: DVec3, turns: [DQuat; 2], until: f64) -> Self {
        let unsure: f64 = shapes.colliders.iter().map(|it| it.trajectory.uncertainty).sum();
        Self {
            until,
            start: start.as_vec3a(),
            travel: shapes.travel.as_vec3a(),
            turns: turns.map(|turn| turn.as_quat().into()),
            radii: shapes.colliders.map(|it| it.turning_radius() as f32),
            leeway: (shapes.margin - shapes.distance - unsure + MAX_STRAY * shapes.size) as f32,
        }
    }

    /// Whether the bodies in these two rows will have left it by the end of the coming drift.
    #[inline]
    pub fn is_left(&self, [a, b]: [usize; 2], rows: &Rows, now: &Now) -> bool {
        let (h, left) = (now.timing.substep, (now.timing.substep - now.time) as f32);
        if now.elapsed + h * (1.0 - ROUNDING) > self.until {
            return true;
        }
        let offset = (rows.position(b, h) - rows.position(a, h)).as_vec3a() - self.start;
        let share = offset.dot(self.travel) / self.travel.length_squared().max(f32::MIN_POSITIVE);
        let mut stray = offset.distance(self.travel * share.clamp(0.0, 1.0));
        for (side, row) in [a, b].into_iter().enumerate().filter(|&(_, row)| row != FIXED) {
            let (pose, spin) = (&rows.poses[row], rows.spin(row).as_vec3a());
            let (turned, swing) = match now.bodies[row].axis {
                Some(axis) => {
                    let [now, then] = [pose.rotation, self.turns[side]]
                        .map(|it| Quat::from_vec4(it).mul_vec3a(axis));
                    (now.distance(then), spin.cross(now).length())
                }
                None => (2.0 * pose.rotation.distance(self.turns[side]), spin.length()),
            };
            stray += self.radii[side] * (turned + swing * left);
        }
        stray > self.leeway
    }
}
