//! Solving one impact, among the bodies that its points join.
//!
//! The impulses along the normals are solved exactly, so that no ratio of masses matters. Gauss–Seidel sweeps then
//! add friction, and the two take turns.
//!
//! Impulses P that change the relative velocities at their points from v to v′ add an energy of ½·Σ P·(v + v′),
//! apart from the work of whatever drives a kinematic body. With friction, Newton's rule can make that positive. The
//! impulses are then blended toward those of a dead hit, until it is zero. Only a kick may add energy.

use bevy::math::DVec3;

use super::point::{ContactVector, ImpactPoint};
use crate::{
    math::{complementarity::solve_complementarity, motion::velocity::SolverVelocity},
    solver::jacobian::response_matrix,
};

/// The most rows that are solved exactly. The cost grows as their cube.
const MAX_EXACT_ROWS: usize = 64;

/// What a group may spend, as sweeps times rows. The exact solve comes again after so many sweeps.
const SWEEP_BUDGET: usize = 256;
const MAX_SWEEPS: usize = 64;
const SWEEPS_PER_EXACT_SOLVE: usize = 16;

/// The sweeps stop once none changes a speed by this share of the fastest hit's. A flat landing stays flat only if
/// its corners are solved alike to the last digits.
const TOLERANCE: f64 = 1e-6;

/// The same for a dead hit, after which the soft contacts carry on.
const DEAD_TOLERANCE: f64 = 1e-3;

/// Finds the impulse of each of `points`, and applies it.
pub(crate) fn solve_group(points: &mut [ImpactPoint], bodies: &mut [SolverVelocity]) {
    let inverse = |response: f64| if response > 0.0 { response.recip() } else { 0.0 };
    let masses = Vec::from_iter(points.iter().map(|point| {
        let across = if point.friction > 0.0 { inverse(point.slip_response(bodies)) } else { 0.0 };
        [inverse(point.row.response_to(&point.row, bodies)), across]
    }));
    let is_exact = (2..=MAX_EXACT_ROWS).contains(&points.len());
    let matrix =
        is_exact.then(|| response_matrix(&Vec::from_iter(points.iter().map(|it| it.row)), bodies));
    let mut group = Group { points, masses, matrix, bodies };
    let start = group.outcome();
    let shortfalls = group.points.iter().zip(&start.velocities);
    let fastest = shortfalls.map(|(point, it)| point.target_speed - it.along).fold(0.0, f64::max);
    let bounces = group.points.iter().any(|point| point.target_speed > 0.0);
    group.solve(if bounces { TOLERANCE } else { DEAD_TOLERANCE } * fastest);
    let bounce = group.outcome();
    if group.points.iter().any(|point| point.is_kick)
        || bounce.twice_energy_gain(&start) <= TOLERANCE * fastest * bounce.total_impulse()
    {
        return;
    }
    group.points.iter_mut().for_each(|point| point.target_speed = point.dead_speed);
    group.solve(TOLERANCE * fastest);
    let dead = group.outcome();
    // A dead hit gains only if the sweeps ran out.
    if dead.twice_energy_gain(&start) <= 0.0 {
        group.blend(&start, &dead, &bounce);
    } else {
        group.blend(&start, &start, &dead);
    }
}

struct Group<'a> {
    points: &'a mut [ImpactPoint],
    /// The effective masses of each, along its normal and across it.
    masses: Vec<[f64; 2]>,
    /// The response of each normal to each, if they are solved exactly.
    matrix: Option<Vec<f64>>,
    bodies: &'a mut [SolverVelocity],
}

/// The impulse of each row, and the separating velocity that it has with them all.
struct Outcome {
    impulses: Vec<ContactVector>,
    velocities: Vec<ContactVector>,
}

impl Outcome {
    fn total_impulse(&self) -> f64 {
        self.impulses.iter().map(|impulse| impulse.along.abs()).sum()
    }

    fn twice_energy_gain(&self, start: &Self) -> f64 {
        let velocities = self.velocities.iter().zip(&start.velocities);
        self.impulses
            .iter()
            .zip(velocities)
            .map(|(it, (&now, &before))| it.dot(now) + it.dot(before))
            .sum()
    }

    fn lerp(&self, other: &Self, share: f64) -> Self {
        let blend = |from: &[ContactVector], to: &[ContactVector]| {
            from.iter().zip(to).map(|(a, &b)| a.lerp(b, share)).collect()
        };
        Self {
            impulses: blend(&self.impulses, &other.impulses),
            velocities: blend(&self.velocities, &other.velocities),
        }
    }
}

impl Group<'_> {
    fn outcome(&self) -> Outcome {
        let velocity = |point: &ImpactPoint| ContactVector {
            along: point.speed(self.bodies),
            across: point.slip(self.bodies),
        };
        Outcome {
            impulses: self.points.iter().map(|point| point.impulse).collect(),
            velocities: self.points.iter().map(velocity).collect(),
        }
    }

    fn solve(&mut self, tolerance: f64) {
        for sweep in 0..(SWEEP_BUDGET / self.points.len()).clamp(2, MAX_SWEEPS) {
            if sweep % SWEEPS_PER_EXACT_SOLVE == 0 {
                self.solve_normals(tolerance);
            }
            if self.sweep() <= tolerance {
                return;
            }
        }
        self.solve_normals(tolerance);
    }

    fn solve_normals(&mut self, tolerance: f64) {
        let Some(matrix) = &self.matrix else { return };
        let shortfalls = self.points.iter().map(|it| it.target_speed - it.speed(self.bodies));
        let mut impulses = Vec::from_iter(self.points.iter().map(|point| point.impulse.along));
        let limits = |row: usize| self.points[row].limits;
        solve_complementarity(matrix, shortfalls.collect(), &mut impulses, limits, tolerance);
        for (point, along) in self.points.iter_mut().zip(impulses) {
            point.set_impulse(self.bodies, ContactVector { along, ..point.impulse });
        }
    }

    /// Returns the largest change of speed that it made.
    fn sweep(&mut self) -> f64 {
        let mut largest = 0.0_f64;
        for (point, &[normal_mass, tangent_mass]) in self.points.iter_mut().zip(&self.masses) {
            let (old, [least, most]) = (point.impulse, point.limits);
            let shortfall = point.target_speed - point.speed(self.bodies);
            let along = (old.along + normal_mass * shortfall).max(least).min(most);
            point.set_impulse(self.bodies, ContactVector { along, ..old });
            largest = largest.max((along - old.along).abs() / normal_mass);
            if tangent_mass > 0.0 && (along > 0.0 || old.across != DVec3::ZERO) {
                let sticking = old.across - point.slip(self.bodies) * tangent_mass;
                let across = sticking.clamp_length_max(point.friction * along);
                point.set_impulse(self.bodies, ContactVector { along, across });
                largest = largest.max(across.distance(old.across) / tangent_mass);
            }
        }
        largest
    }

    /// Sets the impulses as far from those of `safe` toward those of `gaining` as adds no energy to `start`.
    /// The gain is a quadratic in the share, which three values fix.
    fn blend(&mut self, start: &Outcome, safe: &Outcome, gaining: &Outcome) {
        let [c, middle, end] =
            [0.0, 0.5, 1.0].map(|share| safe.lerp(gaining, share).twice_energy_gain(start));
        let a = 2.0 * (end + c) - 4.0 * middle;
        let b = end - c - a;
        let root = ((b * b - 4.0 * a * c).sqrt() - b) / (2.0 * a);
        let share = if root > 0.0 { root.min(1.0) } else { 0.0 };
        for (point, impulse) in self.points.iter_mut().zip(safe.lerp(gaining, share).impulses) {
            point.set_impulse(self.bodies, impulse);
        }
    }
}
