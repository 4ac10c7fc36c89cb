//! A few bodies taken out of their [rows](super::rows) into `f64`, to be solved exactly among themselves.

use bevy::math::DVec3;

use super::{
    layout::{FIXED, IslandBody},
    rows::{Motion, Rows},
};
use crate::math::motion::velocity::SolverVelocity;

/// Lists with one index. Masses are in the island's unit.
#[derive(Default)]
pub(crate) struct NearbyBodies {
    pub rows: Vec<usize>,
    pub velocities: Vec<SolverVelocity>,
    /// The linear velocity that each was taken with.
    starts: Vec<DVec3>,
}

impl NearbyBodies {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.velocities.clear();
        self.starts.clear();
    }

    /// The index of the body in this `row`, which is added if it is new.
    pub fn index_of(&mut self, row: usize, bodies: &[IslandBody], rows: &Rows) -> usize {
        if let Some(index) = self.rows.iter().position(|&known| known == row) {
            return index;
        }
        let linear = rows.velocity(row);
        self.velocities.push(SolverVelocity {
            linear,
            angular: rows.spin(row),
            angular_impulse: DVec3::ZERO,
            inverse_mass: bodies[row].inverse_mass.as_dvec3(),
            inverse_tensor: rows.poses[row].inverse_tensor(),
            can_be_pushed: row != FIXED && bodies[row].is_dynamic,
        });
        self.rows.push(row);
        self.starts.push(linear);
        self.rows.len() - 1
    }

    /// Adds `change` to a body's velocity, as if it had been taken so.
    pub fn shift(&mut self, index: usize, change: DVec3) {
        self.velocities[index].linear += change;
        self.starts[index] += change;
    }

    /// The row of each that has been pushed, and what that adds to it.
    pub fn changes(&self) -> impl Iterator<Item = (usize, Motion)> {
        let change = |(now, start): (&SolverVelocity, &DVec3)| {
            Motion::new(now.linear - *start, now.angular_impulse)
        };
        let changes = self.velocities.iter().zip(&self.starts).map(change);
        self.rows.iter().copied().zip(changes).filter(|&(_, change)| change != Motion::ZERO)
    }
}
