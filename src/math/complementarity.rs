//! The linear complementarity problem of contact, with limits, by an active set method.
//!
//! Given a positive semidefinite matrix A, it finds impulses x that leave no shortfall r − A·Δx, but for one that
//! a limit on x stands in the way of. The rows that are free are solved as equations. The step toward that solution stops
//! where an impulse reaches a limit, and that row is dropped; after a whole step, the worst of the others is added.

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
    let entry = |row: usize, column: usize| matrix[row * count + column];
    let can_push = |row: &usize| entry(*row, *row) > 0.0;
    let set = |row: usize, impulse: f64, impulses: &mut [f64], shortfalls: &mut [f64]| {
        let [low, high] = limits(row);
        let old = core::mem::replace(&mut impulses[row], impulse.max(low).min(high));
        for (other, shortfall) in shortfalls.iter_mut().enumerate() {
            *shortfall -= entry(row, other) * (impulses[row] - old);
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
    let mut active = Vec::from_iter((0..count).filter(can_push).filter(|&row| {
        let [low, high] = limits(row);
        low < impulses[row] && impulses[row] < high || urge(row, impulses, &shortfalls) > tolerance
    }));
    for _ in 0..MAX_CHANGES_PER_ROW * count {
        let mut steps = Vec::from_iter(active.iter().map(|&row| shortfalls[row]));
        if solve_symmetric(|row, column| entry(active[row], active[column]), &mut steps).is_none() {
            return;
        }
        let (mut share, mut blocked) = (1.0, None);
        for (place, (&row, &step)) in active.iter().zip(&steps).enumerate() {
            let limit = limits(row)[usize::from(step > 0.0)];
            if (limit - impulses[row]).abs() < (step * share).abs() {
                (share, blocked) = ((limit - impulses[row]) / step, Some((place, limit)));
            }
        }
        for (&row, step) in active.iter().zip(&steps) {
            set(row, impulses[row] + step * share, impulses, &mut shortfalls);
        }
        if let Some((place, limit)) = blocked {
            set(active.remove(place), limit, impulses, &mut shortfalls);
            continue;
        }
        let idle = (0..count).filter(|row| can_push(row) && !active.contains(row));
        let urges =
            idle.map(|row| (row, urge(row, impulses, &shortfalls))).filter(|it| it.1 > tolerance);
        match urges.max_by(|one, other| one.1.total_cmp(&other.1)) {
            Some((worst, _)) => active.push(worst),
            None => return,
        }
    }
}

/// Replaces b in `values` by the x of A·x = b, by Cholesky's factorisation. `None` if rounding has broken that.
fn solve_symmetric(entry: impl Fn(usize, usize) -> f64, values: &mut [f64]) -> Option<()> {
    let count = values.len();
    let mut lower = vec![0.0; count * count];
    for row in 0..count {
        for column in 0..=row {
            let known: f64 =
                (0..column).map(|k| lower[row * count + k] * lower[column * count + k]).sum();
            lower[row * count + column] = if column < row {
                (entry(row, column) - known) / lower[column * count + column]
            } else {
                Some((entry(row, row) * (1.0 + REGULARIZATION) - known).sqrt())
                    .filter(|&it| it > 0.0)?
            };
        }
        let known: f64 = (0..row).map(|k| lower[row * count + k] * values[k]).sum();
        values[row] = (values[row] - known) / lower[row * count + row];
    }
    for row in (0..count).rev() {
        let known: f64 = (row + 1..count).map(|k| lower[k * count + row] * values[k]).sum();
        values[row] = (values[row] - known) / lower[row * count + row];
    }
    values.iter().all(|value| value.is_finite()).then_some(())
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
