//! Impacts that travel from body to body.
//!
//! Each round reflects all the points that are closing, together, and leaves out those that could bounce but are
//! not closing yet. What that sends together is reflected in the next round. So a cradle passes its swing along, a
//! symmetric hit stays symmetric, and at a restitution of one no energy is lost (Smith and others, "Reflections on
//! Simultaneous Impact", 2012).
//!
//! A point with no restitution is in every round as a support, so a crate on the floor is as hard as the floor.

use super::{
    group::{Row, solve_group},
    point::ImpactPoint,
};
use crate::{
    dynamics::solver::{body::SolverBodies, pinching::DrivenImpact},
    math::{disjoint_sets::DisjointSets, sort::CompactSort},
};

/// What an impact may spend, as rounds times points, and the most rounds that that can buy. With low restitution
/// the rounds would never end, so the last has none.
const ROUND_BUDGET: usize = 1 << 15;
const MAX_ROUNDS: usize = 256;

/// Every impact may have a round that bounces and one that does not.
const MIN_ROUNDS: usize = 2;

/// The rounds past those that all the impacts of an island may have in a tick. A body that is jammed hits again in every round of
/// every impact.
pub(crate) const SPARE_ROUNDS: usize = 4 * MAX_ROUNDS;

/// Well over the share by which a solved speed misses its target.
const ROUNDING: f64 = 1e-6;

/// Resolves every hit among `points`, with `time_left` of the substep, and adds the impulses to them. A point that
/// would arrive within `early_by` seconds counts as hitting now. Returns whether there was any hit.
pub(crate) fn resolve_impacts(
    bodies: &mut SolverBodies,
    points: &mut [ImpactPoint],
    time_left: f64,
    early_by: f64,
    spare_rounds: &mut usize,
) -> bool {
    let rounds = (ROUND_BUDGET / points.len().max(1))
        .clamp(MIN_ROUNDS, MAX_ROUNDS)
        .min(MIN_ROUNDS + *spare_rounds);
    let (mut driven, mut round) = (DrivenImpact::new(bodies, points, time_left), 0);
    while round < rounds {
        let is_hit = |point: &ImpactPoint| {
            let speed = point.approach_speed(bodies, time_left);
            // One that has been slowed to arrive just in time is no longer a hit.
            let is_due =
                point.is_touching() || point.separation < speed * early_by * (1.0 - ROUNDING);
            is_due && point.hits_at(speed, point.hit_speed)
        };
        let starts_impact = |point: &ImpactPoint| {
            (point.has_arrived() || early_by > 0.0)
                && point.hits_at(point.approach_speed(bodies, time_left), point.first_hit_speed)
        };
        if !points.iter().any(|point| is_hit(point) && (round > 0 || starts_impact(point))) {
            return round > 0 || points.iter().any(|point| point.yield_speed > 0.0);
        }
        *spare_rounds = spare_rounds.saturating_sub(usize::from(round >= MIN_ROUNDS));
        let is_last = round == rounds - 1;
        let row = |(index, point): (usize, &ImpactPoint)| {
            let is_hit = is_hit(point);
            let is_support = point.is_touching() && (point.restitution == 0.0 || is_last);
            let least_speed = if point.is_touching() { 0.0 } else { -point.separation / early_by };
            let rebound =
                if is_hit && !is_last { rebound_speed(point, bodies, time_left) } else { None };
            (is_hit || is_support)
                .then(|| Row::new(index, is_hit, least_speed, rebound.unwrap_or(least_speed)))
        };
        let mut rows: Vec<_> = points.iter().enumerate().filter_map(row).collect();
        sort_into_groups(&mut rows, points, bodies);
        for group in rows.chunk_by_mut(|one, other| one.group == other.group) {
            if group.iter().any(|row| row.is_hit) {
                solve_group(group, points, bodies, time_left);
                group.iter().for_each(|row| keep_impulse(row, &mut points[row.point], bodies));
            }
        }
        round += 1;
        if driven.as_mut().is_some_and(|impact| impact.give_way_if_pinched(bodies, points)) {
            round = 0;
        }
    }
    true
}

/// Newton's rule: e times the speed of the hit. A point that is still apart by s leaves at the speed that it would
/// have on getting back there, which under a pull g is √(e²·(v² + 2·g·s) − 2·g·s). `None` if it does not bounce.
fn rebound_speed(point: &ImpactPoint, bodies: &SolverBodies, time_left: f64) -> Option<f64> {
    let speed = point.approach_speed(bodies, time_left);
    let fall =
        (-2.0 * point.acceleration(bodies).dot(point.normal) * point.separation.max(0.0)).max(0.0);
    let square = point.restitution * point.restitution * (speed * speed + fall) - fall;
    // Rocking on a curve is a row of tiny hits that lose nothing. Dead ones would each leave it a little deeper.
    let rebound = square.max(0.0).sqrt().max(point.recovery_speed.min(speed)).max(point.kick);
    (rebound > 0.0).then_some(rebound)
}

fn dynamic_body(point: &ImpactPoint, bodies: &SolverBodies) -> usize {
    let [first, second] = point.bodies;
    if bodies.states[first].is_dynamic() { first } else { second }
}

/// Gives each of `rows` its group, and sorts them by that.
fn sort_into_groups(rows: &mut [Row], points: &[ImpactPoint], bodies: &SolverBodies) {
    let mut sets = DisjointSets::new(bodies.states.len());
    for row in &*rows {
        let [a, b] = points[row.point].bodies;
        if bodies.states[a].is_dynamic() && bodies.states[b].is_dynamic() {
            sets.join(a as u32, b as u32);
        }
    }
    let labels = sets.labels();
    for row in &mut *rows {
        row.group = labels[dynamic_body(&points[row.point], bodies)];
    }
    rows.compact_sort_by_key(|row| row.group);
}

fn keep_impulse(row: &Row, point: &mut ImpactPoint, bodies: &mut SolverBodies) {
    if row.is_hit {
        point.kick = 0.0;
    }
    if row.impulse.along != 0.0 {
        point.normal_impulse += row.impulse.along;
        point.impulse += point.normal * row.impulse.along + row.impulse.across;
        for body in point.bodies {
            bodies.states[body].got_impulse = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::DVec3;

    use super::*;
    use crate::{
        body::state::BodyType,
        dynamics::solver::{body::SolverBody, jacobian::Jacobian, layout::FIXED},
        math::complementarity::PUSH_ONLY,
    };

    /// A perfectly bouncy unit mass at 1 m/s, between two walls that it touches. Returns the sum of the impulses.
    fn rattle(spare_rounds: &mut usize) -> f64 {
        let mut ball = SolverBody::fixed();
        ball.body_type = BodyType::Dynamic;
        (ball.rigid.velocity, ball.rigid.inverse_mass) = (DVec3::X, DVec3::ONE);
        let mut bodies = SolverBodies::new(vec![SolverBody::fixed(), ball]);
        let mut walls = [DVec3::X, DVec3::NEG_X].map(|linear| {
            let row = Jacobian { bodies: [FIXED, 1], linear, angular: [DVec3::ZERO; 2] };
            let wall = ImpactPoint::support(row, PUSH_ONLY);
            ImpactPoint { restitution: 1.0, hit_speed: 0.01, first_hit_speed: 0.01, ..wall }
        });
        assert!(resolve_impacts(&mut bodies, &mut walls, 0.0, 0.0, spare_rounds));
        assert!(bodies.velocities[1].linear.length() < 1e-9);
        walls.iter().map(|wall| wall.normal_impulse).sum()
    }

    #[test]
    fn the_impacts_of_a_jammed_body_share_one_budget_of_rounds() {
        let mut spare_rounds = SPARE_ROUNDS;
        // Each round that bounces takes an impulse of 2, and the last takes 1.
        let rounds = Vec::from_iter((0..100).map(|_| (rattle(&mut spare_rounds) + 1.0) / 2.0));
        assert_eq!([rounds[0], rounds[99]], [MAX_ROUNDS as f64, MIN_ROUNDS as f64]);
        assert_eq!(rounds.iter().sum::<f64>(), (100 * MIN_ROUNDS + SPARE_ROUNDS) as f64);
    }
}
