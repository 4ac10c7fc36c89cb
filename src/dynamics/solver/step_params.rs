//! How finely an island is solved. It follows from the island's own sizes, masses and speeds, so a
//! centimetre stack stands as well as a metre one, and one hard case does not slow the rest.

use bevy::math::DVec3;

use super::{body::SolverBody, contact_impulses::STIFFNESS, island::Link};
use crate::body::state::BodyType;

const SUBSTEPS: [u32; 11] = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];

/// The share of its size that a body may sink under its load.
const SINK: f64 = 0.002;

/// The share of its size that a body may close in a substep, and the reach that it may turn through.
const TRAVEL: f64 = 0.01;
const TURN: f64 = 0.5;

/// The passes a substep, and the substeps a tick, that an island may spend on precision alone, times its
/// manifolds and its bodies. So a lone body gets many even on a rough floor, and a pile gets none.
const BUDGET: usize = 384;

#[derive(Clone, Copy)]
pub(crate) struct StepParams {
    pub substeps: u32,
    /// In seconds.
    pub substep: f64,
    pub max_passes: usize,
    /// Passes stop once none changes a speed by more than this.
    pub tolerance: f64,
}

impl StepParams {
    pub fn new(bodies: &[SolverBody], links: &[Link], dt: f64) -> Self {
        let approach_speed = |&(found, [a, b]): &Link| {
            let speed_at = |body: &SolverBody, point| {
                (body.rigid.velocity_at(point) + body.parent_velocity.linear)
                    .dot(found.touch.normal)
            };
            let speeds = found.touch.points().iter().map(|&(point, _)| {
                speed_at(&bodies[a], point) - speed_at(&bodies[b], point - found.advance)
            });
            let speed = speeds.fold(0.0, f64::max);
            if 1.5 * speed * dt > found.separation() { speed } else { 0.0 }
        };
        let moving =
            bodies.iter().filter(|body| body.body_type == BodyType::Dynamic).count().max(1);
        let affordable = (BUDGET / links.len() / moving).clamp(1, 32);
        let (mut for_precision, mut fastest) = (0.0_f64, 0.0_f64);
        if affordable > 1 {
            for link in links {
                let speed = approach_speed(link);
                (for_precision, fastest) =
                    (for_precision.max(speed * dt / (TRAVEL * link.0.size)), fastest.max(speed));
            }
            for rigid in bodies.iter().map(|body| &body.rigid) {
                for_precision = for_precision
                    .max(rigid.freedom.phase(rigid.spin.rotation, rigid.spin.momentum * dt) / TURN);
            }
        }
        let needed = (load_frequency(bodies, links) * dt / STIFFNESS)
            .max(for_precision.min(affordable as f64));
        let substeps =
            SUBSTEPS.into_iter().find(|&count| f64::from(count) >= needed).unwrap_or(128);
        let substep = dt / f64::from(substeps);
        let fall =
            bodies.iter().map(|body| body.acceleration.length()).fold(0.0, f64::max) * substep;
        Self {
            substeps,
            substep,
            max_passes: affordable,
            // A flat landing stays flat only if its corners are solved alike to the last digits.
            tolerance: if fastest > 4.0 * fall { 1e-8 * fastest } else { 1e-4 * fall },
        }
    }
}

/// The angular frequency that contacts need for no body to sink by more than [`SINK`].
///
/// The load is found by handing each body's weight down to those that it rests on. The last tick's
/// impulses would give it too, but every impact would then slow a whole pile.
fn load_frequency(bodies: &[SolverBody], links: &[Link]) -> f64 {
    let weight: DVec3 = bodies.iter().map(|body| body.acceleration * body.mass).sum();
    let down = weight.normalize_or_zero();
    let mut supports: Vec<_> = (links
        .iter()
        .filter(|(found, _)| found.touch.normal.dot(down).abs() > 0.5))
    .map(|&(found, [a, b])| if found.touch.normal.dot(down) > 0.0 { (a, b) } else { (b, a) })
    .map(|(upper, lower)| (bodies[upper].rigid.position.dot(down), upper, lower))
    .filter(|&(_, upper, _)| bodies[upper].mass > 0.0)
    .collect();
    supports.sort_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));

    let mut forces: Vec<_> =
        bodies.iter().map(|body| body.acceleration.length() * body.mass).collect();
    for resting in supports.chunk_by(|one, other| one.1 == other.1) {
        let share = forces[resting[0].1] / resting.len() as f64;
        resting.iter().for_each(|&(_, _, lower)| forces[lower] += share);
    }
    let squares = bodies
        .iter()
        .zip(forces)
        .filter(|(body, _)| body.mass > 0.0)
        .map(|(body, load)| load / (body.mass * SINK * body.size));
    squares.fold(0.0, f64::max).sqrt()
}
