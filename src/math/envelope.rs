//! The Cholesky factor of a sparse positive definite matrix, stored from the first entry of each row to its diagonal.
//!
//! It needs no plan, so it suits a matrix whose pattern keeps changing (George and Liu, *Computer Solution of Large Sparse Positive
//! Definite Systems*, 1981, chapter 4).

/// A pivot that rounding has left under this share of its diagonal is raised to it.
const LEAST_PIVOT: f64 = 1e-14;

pub(crate) struct Envelope {
    /// Where each row starts among the `entries`, and where the last ends.
    starts: Vec<usize>,
    entries: Vec<f64>,
}

impl Envelope {
    /// A zero matrix, with the column of the first entry of each row.
    pub fn new(firsts: impl Iterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        for (row, first) in firsts.enumerate() {
            starts.push(starts[row] + row - first + 1);
        }
        Self { entries: vec![0.0; starts[starts.len() - 1]], starts }
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// Entries above the diagonal are ignored.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        if column <= row {
            self.entries[self.starts[row + 1] - 1 - (row - column)] += value;
        }
    }

    /// Replaces the matrix by its factor, with the inverse of that on the diagonal.
    pub fn factorize(&mut self) {
        for (row, range) in self.starts.windows(2).enumerate() {
            let (earlier, rest) = self.entries.split_at_mut(range[0]);
            let (own, rest) = rest.split_at_mut(range[1] - range[0] - 1);
            for (index, column) in (row - own.len()..row).enumerate() {
                let end = self.starts[column + 1] - 1;
                let sum = dot_of_tails(&own[..index], &earlier[self.starts[column]..end]);
                own[index] = (own[index] - sum) * earlier[end];
            }
            rest[0] = (rest[0] - dot_of_tails(own, own)).max(LEAST_PIVOT * rest[0]).sqrt().recip();
        }
    }

    /// Replaces b in `values` by the x of A·x = b.
    pub fn solve(&self, values: &mut [f64]) {
        for row in 0..values.len() {
            let [own @ .., inverse] = self.row(row) else { continue };
            values[row] = (values[row] - dot_of_tails(own, &values[..row])) * inverse;
        }
        for row in (0..values.len()).rev() {
            let [own @ .., inverse] = self.row(row) else { continue };
            values[row] *= inverse;
            let value = values[row];
            values[row - own.len()..].iter_mut().zip(own).for_each(|(it, by)| *it -= by * value);
        }
    }
}

/// The dot product of as much of their ends as both have. Several sums at once keep the processor busy.
#[inline]
pub(crate) fn dot_of_tails(a: &[f64], b: &[f64]) -> f64 {
    let count = a.len().min(b.len());
    let [(a, a_rest), (b, b_rest)] = [a, b].map(|it| it[it.len() - count..].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = core::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let [s, t, u, v] = core::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    a_rest.iter().zip(b_rest).fold((s + u) + (t + v), |sum, (a, b)| sum + a * b)
}

/// An order of a graph's nodes that keeps neighbours near each other, and so an envelope small: that of Cuthill and McKee, reversed.
pub(crate) fn narrow_order(neighbours: &[Vec<usize>]) -> Vec<usize> {
    let mut visits = vec![0_u8; neighbours.len()];
    let mut search = |start: usize, visit: u8| {
        let mut is_new = |&node: &usize| {
            let before = visits[node];
            visits[node] = before.max(visit);
            before < visit
        };
        let (mut found, mut done) = (Vec::from_iter(Some(start).filter(&mut is_new)), 0);
        while let Some(&node) = found.get(done) {
            found.extend(neighbours[node].iter().copied().filter(&mut is_new));
            done += 1;
        }
        found
    };
    let mut order = Vec::new();
    for node in 0..neighbours.len() {
        // The last that one search finds is at an end of the graph, where the next should start.
        if let Some(&end) = search(node, 1).last() {
            order.extend(search(end, 2).into_iter().rev());
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_solves_random_systems() {
        let mut random = fastrand::Rng::with_seed(3);
        for count in 1..40 {
            let firsts = Vec::from_iter((0..count).map(|row| random.usize(..=row)));
            let solution = Vec::from_iter((0..count).map(|_| random.f64()));
            let (mut matrix, mut values) =
                (Envelope::new(firsts.iter().copied()), vec![0.0; count]);
            for (row, first) in firsts.into_iter().enumerate() {
                for column in first..=row {
                    let entry = if column == row { count as f64 } else { random.f64() - 0.5 };
                    matrix.add(row, column, entry);
                    values[row] += entry * solution[column];
                    values[column] += entry * solution[row] * f64::from(column != row);
                }
            }
            matrix.factorize();
            matrix.solve(&mut values);
            assert!(values.iter().zip(&solution).all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }

    #[test]
    fn a_shuffled_chain_is_put_in_a_row() {
        let mut chain = Vec::from_iter(0..50);
        fastrand::Rng::with_seed(4).shuffle(&mut chain);
        let mut neighbours = vec![Vec::new(); chain.len()];
        for pair in chain.windows(2) {
            neighbours[pair[0]].push(pair[1]);
            neighbours[pair[1]].push(pair[0]);
        }
        let order = narrow_order(&neighbours);
        assert!(order == chain || order.iter().rev().eq(&chain));
    }
}
