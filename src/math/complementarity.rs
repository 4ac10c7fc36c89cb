//! The linear complementarity problem of contact, with limits, by an active set method.
//!
//! Given a positive semidefinite matrix A, it finds impulses x that leave no shortfall r − A·Δx, but for one that
//! a limit on x stands in the way of. The rows that are free are solved as equations. The step toward that solution stops
//! where an impulse reaches a limit, and that row is dropped; after a whole step, the worst of the others is added.

use bevy::math::{DVec2, DVec4};

/// The limits of an impulse along a normal.
pub(crate) const PUSH_ONLY: [f64; 2] = [0.0, f64::INFINITY];

/// The diagonal is raised by this share, since the four corners of a face are only three independent rows.
const REGULARIZATION: f64 = 1e-11;

/// The most times that the set changes, for each row. It is seldom near one.
const MAX_CHANGES_PER_ROW: usize = 3;

/// Improves `impulses`, with which the rows have the given `shortfalls`, until none is over `tolerance`. The
/// `matrix` is square, with its rows one after another.
pub(crate) fn solve_complementarity(
    matrix: &[f64],
    mut shortfalls: Vec<f64>,
    impulses: &mut [f64],
    limits: impl Fn(usize) -> [f64; 2],
    tolerance: f64,
) {
    let count = impulses.len();
    if count == 0 {
        return;
    }
    let can_push = |row: &usize| matrix[row * (count + 1)] > 0.0;
    let set = |row: usize, impulse: f64, impulses: &mut [f64], shortfalls: &mut [f64]| {
        let [low, high] = limits(row);
        let old = core::mem::replace(&mut impulses[row], impulse.max(low).min(high));
        let change = impulses[row] - old;
        if change != 0.0 {
            let entries = &matrix[row * count..];
            shortfalls.iter_mut().zip(entries).for_each(|(it, entry)| *it -= entry * change);
        }
    };
    // The part of its shortfall that a row's limits would let it make up.
    let urge = |row: usize, impulses: &[f64], shortfalls: &[f64]| {
        let [low, high] = limits(row);
        let has_room =
            if shortfalls[row] > 0.0 { impulses[row] < high } else { impulses[row] > low };
        if has_room { shortfalls[row].abs() } else { 0.0 }
    };
    (0..count).for_each(|row| set(row, impulses[row], impulses, &mut shortfalls));
    let (mut factor, mut steps) = (Factor::new(matrix, count), Vec::with_capacity(count));
    for row in (0..count).filter(can_push) {
        let [low, high] = limits(row);
        if low < impulses[row] && impulses[row] < high
            || urge(row, impulses, &shortfalls) > tolerance
        {
            factor.push(row);
        }
    }
    for _ in 0..MAX_CHANGES_PER_ROW * count {
        steps.clear();
        steps.extend(factor.rows.iter().map(|&row| shortfalls[row]));
        factor.solve(&mut steps);
        if !steps.iter().all(|step| step.is_finite()) {
            return;
        }
        let (mut share, mut blocked) = (1.0, None);
        for (place, (&row, &step)) in factor.rows.iter().zip(&steps).enumerate() {
            let limit = limits(row)[usize::from(step > 0.0)];
            if (limit - impulses[row]).abs() < (step * share).abs() {
                (share, blocked) = ((limit - impulses[row]) / step, Some((place, limit)));
            }
        }
        for (&row, step) in factor.rows.iter().zip(&steps).filter(|_| share != 0.0) {
            set(row, impulses[row] + step * share, impulses, &mut shortfalls);
        }
        if let Some((place, limit)) = blocked {
            set(factor.remove(place), limit, impulses, &mut shortfalls);
            continue;
        }
        let urges = (0..count).filter(can_push).map(|row| (row, urge(row, impulses, &shortfalls)));
        let idle = urges.filter(|(row, urge)| *urge > tolerance && !factor.rows.contains(row));
        match idle.max_by(|one, other| one.1.total_cmp(&other.1)) {
            Some((worst, _)) => factor.push(worst),
            None => return,
        }
    }
}

/// Cholesky's factor of the part of a matrix that some rows make. A row is added or removed in quadratic time.
struct Factor<'a> {
    matrix: &'a [f64],
    /// The length of a row, there and in `lower`.
    stride: usize,
    rows: Vec<usize>,
    lower: Vec<f64>,
}

impl<'a> Factor<'a> {
    fn new(matrix: &'a [f64], stride: usize) -> Self {
        Self { matrix, stride, rows: Vec::with_capacity(stride), lower: vec![0.0; matrix.len()] }
    }

    fn push(&mut self, row: usize) {
        let (count, entries) = (self.rows.len(), &self.matrix[row * self.stride..]);
        let (earlier, own) = self.lower.split_at_mut(count * self.stride);
        for (place, other) in earlier.chunks(self.stride).enumerate() {
            own[place] = (entries[self.rows[place]] - dot(&own[..place], other)) / other[place];
        }
        let pivot = (entries[row] - dot(&own[..count], own)).max(0.0);
        own[count] = (pivot + entries[row] * REGULARIZATION).sqrt();
        self.rows.push(row);
    }

    /// Returns the row that was at this `place`. Each later one is left with an entry past its diagonal, which a rotation removes.
    fn remove(&mut self, place: usize) -> usize {
        let (row, stride) = (self.rows.remove(place), self.stride);
        let end = self.rows.len() * stride;
        self.lower.copy_within((place + 1) * stride..end + stride, place * stride);
        for column in place..self.rows.len() {
            let first = column * stride + column;
            let turn = DVec2::from_slice(&self.lower[first..]).normalize_or(DVec2::X);
            for at in (first..end).step_by(stride) {
                let pair = DVec2::from_slice(&self.lower[at..]);
                (self.lower[at], self.lower[at + 1]) = (turn.dot(pair), turn.perp_dot(pair));
            }
        }
        row
    }

    /// Replaces b in `values` by the x of A·x = b.
    fn solve(&self, values: &mut [f64]) {
        let rows = self.lower.chunks(self.stride).take(values.len()).enumerate();
        for (place, row) in rows.clone() {
            values[place] = (values[place] - dot(&values[..place], row)) / row[place];
        }
        for (place, row) in rows.rev() {
            let value = values[place] / row[place];
            values[..place].iter_mut().zip(row).for_each(|(it, entry)| *it -= entry * value);
            values[place] = value;
        }
    }
}

/// With the start of `longer`. Four sums side by side do not wait on each other.
#[inline]
fn dot(values: &[f64], longer: &[f64]) -> f64 {
    let ((fours, rest), (others, other_rest)) =
        (values.as_chunks(), longer[..values.len()].as_chunks());
    let products =
        fours.iter().zip(others).map(|(&a, &b)| DVec4::from_array(a) * DVec4::from_array(b));
    products.sum::<DVec4>().element_sum()
        + rest.iter().zip(other_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_meets_the_conditions_with_redundant_rows_and_masses_a_million_apart() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let (count, freedoms) = (random.usize(1..16), random.usize(1..12));
            let inverse_masses = Vec::from_iter((0..freedoms).map(|_| 1e-6_f64.powf(random.f64())));
            let mut vector = || Vec::from_iter((0..freedoms).map(|_| random.f64() - 0.5));
            let (rows, velocity) = (Vec::from_iter((0..count).map(|_| vector())), vector());
            let product = |a: &[f64], b: &[f64]| {
                (0..freedoms).map(|k| a[k] * inverse_masses[k] * b[k]).sum::<f64>()
            };
            let matrix =
                Vec::from_iter(rows.iter().flat_map(|a| rows.iter().map(|b| product(a, b))));
            let closing = Vec::from_iter(
                rows.iter().map(|row| (0..freedoms).map(|k| row[k] * velocity[k]).sum::<f64>()),
            );

            let limits = |row: usize| if row % 3 == 2 { [-0.5, 0.5] } else { PUSH_ONLY };
            let mut impulses = vec![0.0; count];
            solve_complementarity(&matrix, closing.clone(), &mut impulses, limits, 1e-9);
            for row in 0..count {
                let left = closing[row]
                    - (0..count).map(|k| matrix[row * count + k] * impulses[k]).sum::<f64>();
                let (impulse, [low, high]) = (impulses[row], limits(row));
                assert!((low..=high).contains(&impulse));
                assert!(
                    (impulse == high || left < 1e-3) && (impulse == low || left > -1e-3),
                    "{left}"
                );
            }
        }
    }
}
