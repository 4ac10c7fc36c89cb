//! One round of an impact, among bodies that its points join.
//!
//! The impulses along the normals are solved exactly, so that no ratio of masses matters. Gauss–Seidel sweeps then
//! add friction, and the two take turns.
//!
//! Impulses P that change the relative velocities at their points from v to v′ add an energy of ½·Σ P·(v + v′),
//! apart from the work of whatever drives a kinematic body. With friction, Newton's rule can make that positive. The
//! impulses are then blended toward those of a dead hit, until it is zero. Only a kick may add energy.

use bevy::math::DVec3;

use super::point::ImpactPoint;
use crate::{
    dynamics::solver::{body::SolverBodies, jacobian::response_matrix},
    math::complementarity::solve_complementarity,
};

/// The most rows that are solved exactly. The cost grows as their cube.
const MAX_EXACT_ROWS: usize = 64;

/// What a group may spend, as sweeps times rows. The exact solve comes again after so many sweeps.
const SWEEP_BUDGET: usize = 512;
const MAX_SWEEPS: usize = 64;
const SWEEPS_PER_EXACT_SOLVE: usize = 16;

/// The sweeps stop once none changes a speed by this share of the fastest hit's. A flat landing stays flat only if
/// its corners are solved alike to the last digits.
const TOLERANCE: f64 = 1e-8;

/// An impulse or a velocity, as its parts along a point's normal and across it.
#[derive(Clone, Copy, Default)]
pub(crate) struct ContactVector {
    pub along: f64,
    pub across: DVec3,
}

impl ContactVector {
    fn dot(self, other: Self) -> f64 {
        self.along * other.along + self.across.dot(other.across)
    }

    fn lerp(self, other: Self, share: f64) -> Self {
        Self {
            along: self.along + (other.along - self.along) * share,
            across: self.across.lerp(other.across, share),
        }
    }
}

/// A point's part in one round.
pub(crate) struct Row {
    /// Its index.
    pub point: usize,
    pub is_hit: bool,
    /// The same for rows that dynamic bodies join.
    pub group: u32,
    /// The separating speeds that it is to reach at least: in a dead hit, and with its restitution.
    dead_speed: f64,
    target_speed: f64,
    /// The effective masses along the normal and across it.
    normal_mass: f64,
    tangent_mass: f64,
    pub impulse: ContactVector,
}

impl Row {
    pub fn new(point: usize, is_hit: bool, dead_speed: f64, target_speed: f64) -> Self {
        Self {
            point,
            is_hit,
            group: 0,
            dead_speed,
            target_speed,
            normal_mass: 0.0,
            tangent_mass: 0.0,
            impulse: ContactVector::default(),
        }
    }
}

/// Finds the impulse of each of `rows`, and applies it.
pub(crate) fn solve_group(
    rows: &mut [Row],
    points: &[ImpactPoint],
    bodies: &mut SolverBodies,
    time_left: f64,
) {
    let inverse = |response: f64| if response > 0.0 { response.recip() } else { 0.0 };
    for row in &mut *rows {
        let point = &points[row.point];
        row.normal_mass = inverse(point.along_normal().response_to(&point.along_normal(), bodies));
        if point.friction > 0.0 {
            row.tangent_mass = inverse(point.slip_response(bodies));
        }
    }
    let mut group = Group { rows, points, bodies, time_left };
    let start = group.outcome();
    let fastest = start.velocities.iter().map(|velocity| -velocity.along).fold(0.0, f64::max);
    group.solve(TOLERANCE * fastest);
    let bounce = group.outcome();
    let has_kick = group.rows.iter().any(|row| row.is_hit && points[row.point].kick > 0.0);
    if has_kick || bounce.twice_energy_gain(&start) <= TOLERANCE * fastest * bounce.total_impulse()
    {
        return;
    }
    group.rows.iter_mut().for_each(|row| row.target_speed = row.dead_speed);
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
    rows: &'a mut [Row],
    points: &'a [ImpactPoint],
    bodies: &'a mut SolverBodies,
    time_left: f64,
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
        let velocity = |row: &Row| {
            let point = &self.points[row.point];
            ContactVector {
                along: -point.approach_speed(self.bodies, self.time_left),
                across: point.slip(self.bodies, self.time_left),
            }
        };
        Outcome {
            impulses: self.rows.iter().map(|row| row.impulse).collect(),
            velocities: self.rows.iter().map(velocity).collect(),
        }
    }

    fn set_impulse(&mut self, index: usize, impulse: ContactVector) {
        let row = &mut self.rows[index];
        let old = core::mem::replace(&mut row.impulse, impulse);
        self.points[row.point].apply(
            self.bodies,
            impulse.along - old.along,
            impulse.across - old.across,
        );
    }

    /// How much faster the row has yet to separate.
    fn shortfall(&self, row: &Row) -> f64 {
        row.target_speed + self.points[row.point].approach_speed(self.bodies, self.time_left)
    }

    fn solve(&mut self, tolerance: f64) {
        let is_exact = (2..=MAX_EXACT_ROWS).contains(&self.rows.len());
        for sweep in 0..(SWEEP_BUDGET / self.rows.len()).clamp(2, MAX_SWEEPS) {
            if is_exact && sweep % SWEEPS_PER_EXACT_SOLVE == 0 {
                self.solve_normals(tolerance);
            }
            if self.sweep() <= tolerance {
                return;
            }
        }
        if is_exact {
            self.solve_normals(tolerance);
        }
    }

    fn solve_normals(&mut self, tolerance: f64) {
        let normals =
            Vec::from_iter(self.rows.iter().map(|row| self.points[row.point].along_normal()));
        let matrix = response_matrix(&normals, self.bodies);
        let shortfalls = self.rows.iter().map(|row| self.shortfall(row)).collect();
        let mut impulses = Vec::from_iter(self.rows.iter().map(|row| row.impulse.along));
        solve_complementarity(
            &matrix,
            shortfalls,
            &mut impulses,
            |row| self.points[self.rows[row].point].limits,
            tolerance,
        );
        for (index, along) in impulses.into_iter().enumerate() {
            self.set_impulse(index, ContactVector { along, ..self.rows[index].impulse });
        }
    }

    /// Returns the largest change of speed that it made.
    fn sweep(&mut self) -> f64 {
        let mut largest = 0.0_f64;
        for index in 0..self.rows.len() {
            let Row { point, normal_mass, tangent_mass, impulse: old, .. } = self.rows[index];
            let [least, most] = self.points[point].limits;
            let along =
                (old.along + normal_mass * self.shortfall(&self.rows[index])).max(least).min(most);
            self.set_impulse(index, ContactVector { along, ..old });
            largest = largest.max((along - old.along).abs() / normal_mass);
            if tangent_mass > 0.0 {
                let point = &self.points[point];
                let sticking = old.across - point.slip(self.bodies, self.time_left) * tangent_mass;
                let across = sticking.clamp_length_max(point.friction * along);
                self.set_impulse(index, ContactVector { along, across });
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
        for (index, impulse) in safe.lerp(gaining, share).impulses.into_iter().enumerate() {
            self.set_impulse(index, impulse);
        }
    }
}
