//! Giving way where a kinematic body presses something against what cannot move either.
//!
//! Those constraints cannot all be met. Solved rigidly, they squeeze the body out at the speed of the press over the angle of
//! the wedge, which has no bound. So it is the kinematic body's contacts that give way:
//!
//! - An impact that takes more than any plain hit could is solved again, as if the kinematic body stood still.
//! - A pair that has had such an impact, or that squeezed its island on the last tick, is *pinched* until it has come apart.
//!   It pushes only as hard as it would take to move its own body.

use bevy::math::DVec3;

use super::{
    impacts::point::ImpactPoint,
    layout::{IslandLayout, IslandPair, SolverInputs},
};
use crate::{
    collision::{body::ColliderRef, manifold::Manifold, record::ManifoldRecord},
    math::motion::velocity::SolverVelocity,
    shape::tolerances::{ARRIVED, LINEAR_SLOP},
};

/// A hit changes a speed by at most this many times the speed of closing: twice for a perfect bounce, and √2 times that with
/// a friction of one.
const MAX_SPEED_GAIN: f64 = 3.0;

/// Lifting a body, or sliding it on rough ground, takes no more than this many times its weight.
const MAX_WEIGHTS: f64 = 2.0;

/// Bodies that lie in a groove are squeezed too, but by no more than this many times what it takes to lift them.
const MAX_SQUEEZE: f64 = 4.0;

/// A kinematic body that has sunk in by this share of the size is not moving what it pushes, as at the limit of a joint.
const JAMMED_DEPTH: f64 = 0.05;

/// The pairs that squeeze an island are those with at least this share of the greatest impulse.
const SQUEEZING_SHARE: f64 = 0.25;

/// The most speed that it takes in a tick of `dt` to move a body, under an `acceleration` and at a `closing` speed.
fn max_velocity_change(acceleration: f64, closing: f64, dt: f64) -> f64 {
    MAX_WEIGHTS * acceleration * dt + MAX_SPEED_GAIN * closing
}

/// That of gravity and forces on a dynamic body, and the centripetal one of a kinematic body's surface.
fn acceleration(collider: ColliderRef) -> f64 {
    match collider.body.activity.is_kinematic() {
        true => {
            let radius = collider.body.extent.radius;
            collider.trajectory.angular_velocity.length_squared() * radius
        }
        false => collider.trajectory.acceleration.length(),
    }
}

/// The most speed that a pinched `manifold` gives its body in a tick of `dt`. It also works an overlap off.
pub(crate) fn pinched_speed(manifold: &Manifold, [a, b]: [ColliderRef; 2], dt: f64) -> f64 {
    if !(a.body.activity.is_kinematic() || b.body.activity.is_kinematic()) {
        return f64::INFINITY;
    }
    let (point, approach) =
        (manifold.geometry.deepest().position, f64::from(manifold.record.approach_speed));
    let speed = a.trajectory.velocity_at(point).distance(b.trajectory.velocity_at(point));
    // What is sliding out of the wedge faster than a hit would send it is driven no further.
    let is_escaping = speed > MAX_SPEED_GAIN * approach;
    let closing = ARRIVED * manifold.size / dt + if is_escaping { 0.0 } else { approach };
    max_velocity_change(acceleration(a).max(acceleration(b)), closing, dt)
}

/// Marks the pairs of `layout` that are pinched, going by the last tick.
pub(crate) fn mark_pinches(layout: &mut IslandLayout, inputs: &SolverInputs) {
    let is_kinematic = |it: &IslandPair| {
        it.pair.bodies.iter().any(|&id| inputs.world.body(id).activity.is_kinematic())
    };
    if !layout.pairs.iter().any(is_kinematic) {
        return;
    }
    let push = |record: &ManifoldRecord| f64::from(record.impulse.dot(record.normal).abs());
    // What cannot be pushed gives the island a `net` impulse. The rest of the `total` only squeezes it.
    let (mut total, mut net, mut hardest) = (0.0, DVec3::ZERO, 0.0_f64);
    let (mut closing, mut pull) = (0.0_f64, 0.0_f64);
    for it in &layout.pairs {
        let [a, b] = it.bodies.map(|body| f64::from(layout.bodies[body].is_dynamic));
        for record in &it.pair.previous {
            closing = closing.max(record.approach_speed.into());
            total += push(record) * (b - a).abs();
            net += record.normal.as_dvec3() * (push(record) * (b - a));
        }
        if is_kinematic(it) {
            hardest = it.pair.previous.iter().map(push).fold(hardest, f64::max);
            pull = it
                .pair
                .proxies
                .map(|id| acceleration(inputs.world.collider(id)))
                .into_iter()
                .fold(pull, f64::max);
        }
    }
    let mass: f64 = layout.bodies.iter().map(|body| body.mass).sum();
    let most = mass * max_velocity_change(pull, closing, inputs.dt);
    let is_squeezed =
        total - net.length() > mass * max_velocity_change(MAX_SQUEEZE * pull, closing, inputs.dt);
    for it in layout.pairs.iter_mut().filter(|it| is_kinematic(it)) {
        let [a, b] = it.pair.proxies.map(|id| inputs.world.collider(id));
        let is_pinched = |record: &ManifoldRecord| {
            let depth = record.points.iter().flatten().fold(0.0, |most, it| it.1.max(most));
            let [depth, travel] = [depth.into(), f64::from(record.approach_speed) * inputs.dt]
                .map(|length: f64| length / a.size_with(b));
            record.is_pinched && (depth > LINEAR_SLOP || travel > ARRIVED)
                || is_squeezed && push(record) > SQUEEZING_SHARE * hardest
                || depth > JAMMED_DEPTH && push(record) > most
        };
        it.pair.is_pinched = it.pair.previous.iter().any(is_pinched);
    }
    // The next part of a press to arrive has no record yet.
    let sorted = |&IslandPair { bodies: [a, b], .. }: &IslandPair| [a.min(b), a.max(b)];
    let mut pinched =
        Vec::from_iter(layout.pairs.iter().filter(|it| it.pair.is_pinched).map(sorted));
    pinched.sort_unstable();
    for it in &mut layout.pairs {
        it.pair.is_pinched = pinched.binary_search(&sorted(it)).is_ok();
    }
}

/// Has `solve` find the impulses of an impact among `bodies` of this whole `mass`. If a kinematic body drives it, and it takes more
/// speed or more impulse than a hit could, it is solved again with the driven points that it pressed giving way.
pub(crate) fn solve_giving_way(
    points: &mut [ImpactPoint],
    bodies: &mut [SolverVelocity],
    mass: f64,
    solve: fn(&mut [ImpactPoint], &mut [SolverVelocity]),
) {
    if !points.iter().any(|point| point.driving_speed(bodies) > 0.0) {
        return solve(points, bodies);
    }
    let (velocities, mut starts) = (bodies.to_vec(), points.to_vec());
    let kick = |point: &ImpactPoint| if point.is_kick { point.target_speed } else { 0.0 };
    let speeds = points.iter().map(|point| kick(point) - point.speed(bodies).min(0.0));
    let max_change = MAX_SPEED_GAIN * speeds.fold(0.0, f64::max);
    loop {
        solve(points, bodies);
        let is_launched = |(now, before): (&SolverVelocity, &SolverVelocity)| {
            now.linear.distance(before.linear) > max_change
        };
        let is_jammed = |point: &ImpactPoint| {
            let mass = mass.max(point.row.response_to(&point.row, bodies).recip());
            point.driving_speed(bodies) > 0.0 && point.impulse.along > mass * max_change
        };
        if !(bodies.iter().zip(&velocities).any(is_launched) || points.iter().any(is_jammed)) {
            return;
        }
        let mut gives_way = false;
        for (start, point) in starts.iter_mut().zip(&*points) {
            if point.impulse.along > 0.0 && point.driving_speed(bodies) > start.yield_speed {
                (start.yield_speed, gives_way) = (point.driving_speed(bodies), true);
                start.target_speed = start.dead_speed;
            }
        }
        if !gives_way {
            return;
        }
        bodies.copy_from_slice(&velocities);
        points.copy_from_slice(&starts);
    }
}
