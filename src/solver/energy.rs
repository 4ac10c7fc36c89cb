//! Keeping a passive island from gaining energy.
//!
//! Contacts and joints are solved in turns, and at slightly different poses. What they leave over is small beside their impulses, but
//! those can be huge beside a light body. So where nothing could have done the work, a gain is scaled out of the velocities.

use super::{contact::set::BatchPair, layout::IslandBody, rows::Rows};
use crate::shape::tolerances::LINEAR_SLOP;

/// The share of its size that a round body may rise by in a tick for nothing. One that rolls is lifted out of its contact, which
/// would drive it on.
const ROUND_RISE: f64 = 1e-4;

/// That for any other, whose contacts give back what they had sunk.
const SPRING_BACK: f64 = 2.0 * LINEAR_SLOP;

/// A gain of this share of the kinetic energy is rounding, or a phase of the error of a substep.
const TOLERANCE: f64 = 1e-5;

/// An overlap of this share of the size was put there. What rises out of it is not slowed.
const PUT_INSIDE: f64 = 0.03;

/// That of the body in `row`.
fn kinetic_energy(body: &IslandBody, rows: &Rows, row: usize) -> f64 {
    let momentum = rows.velocities[row].angular;
    let turning = f64::from(rows.poses[row].spin(momentum).extend(0.0).dot(momentum));
    (body.mass * rows.velocity(row).length_squared() + body.unit_mass * turning) / 2.0
}

/// The kinetic energy of each row as the tick began.
pub(super) struct EnergyLimit(Vec<f64>);

/// What the pushed bodies of one island come to.
#[derive(Clone, Copy, Default)]
struct Balance {
    start: f64,
    end: f64,
    /// That of the forces, and what may be gained beyond it.
    work: f64,
    allowance: f64,
    has_touched: bool,
}

impl Balance {
    /// The share of their velocities that they may keep.
    fn share(&self) -> f64 {
        let most = (self.start * (1.0 + TOLERANCE) + self.work + self.allowance).max(0.0);
        if self.has_touched && self.end > most { (most / self.end).sqrt() } else { 1.0 }
    }
}

impl EnergyLimit {
    pub fn new(bodies: &[IslandBody], rows: &Rows) -> Self {
        Self(bodies.iter().enumerate().map(|(row, body)| kinetic_energy(body, rows, row)).collect())
    }

    /// Slows the links, and the bodies that contacts have pushed, of each island that has gained.
    pub fn enforce(
        &self,
        bodies: &[IslandBody],
        pairs: &[BatchPair],
        rows: &mut Rows,
        is_pushed: &[bool],
    ) {
        let members = bodies.iter().enumerate().filter_map(|(row, body)| {
            Some((row, body, body.passive_island? as usize))
                .filter(|_| is_pushed[row] || body.is_link)
        });
        let mut balances = vec![Balance::default(); bodies.len()];
        for (row, body, island) in members.clone() {
            let balance = &mut balances[island];
            balance.start += self.0[row];
            balance.end += kinetic_energy(body, rows, row);
            // A heavy body that rises from rest must not stop a light one that rolls by.
            let work = body.mass * body.acceleration.dot(rows.position(row, 0.0));
            balance.work += work.max(-self.0[row]);
            if is_pushed[row] {
                let rise = if body.is_round { ROUND_RISE } else { SPRING_BACK };
                balance.allowance += body.mass * body.acceleration.length() * rise * body.size;
                balance.has_touched = true;
            }
        }
        if balances.iter().all(|balance| balance.share() == 1.0) {
            return;
        }
        for BatchPair { pair, rows: [a, b], .. } in pairs {
            if let Some(island) = bodies[*a.max(b)].passive_island
                && let balance = &mut balances[island as usize]
                && balance.share() < 1.0
                && pair.manifolds.iter().any(|it| it.separation() < -PUT_INSIDE * it.size)
            {
                balance.work = balance.work.max(0.0);
            }
        }
        for (row, _, island) in members {
            let share = balances[island].share() as f32;
            if share < 1.0 {
                let (velocity, base) = (&mut rows.velocities[row], rows.poses[row].base_velocity);
                *velocity = *velocity * share;
                velocity.linear -= base * (1.0 - share);
            }
        }
    }
}
