//! The Cholesky factor of a sparse positive definite matrix of 6 × 6 blocks, stored from the first block of each row to its diagonal.
//!
//! It needs no plan, so it suits a matrix whose pattern keeps changing (George and Liu, *Computer Solution of Large Sparse Positive
//! Definite Systems*, 1981, chapter 4).

use core::array::from_fn;

use super::simd::dispatch::dispatch;

/// A pivot that rounding has left under this share of its diagonal is raised to it.
const LEAST_PIVOT: f64 = 1e-14;

pub(crate) type Vector6 = [f64; 6];

/// Its columns.
pub(crate) type Matrix6 = [Vector6; 6];

const ZERO: Matrix6 = [[0.0; 6]; 6];

pub(crate) struct Envelope {
    /// Where each row starts among the `blocks`, and where the last ends.
    starts: Vec<usize>,
    blocks: Vec<Matrix6>,
}

impl Envelope {
    /// A zero matrix, with the column of the first block of each row.
    pub fn new(firsts: &[usize]) -> Self {
        let mut starts = vec![0];
        for (row, first) in firsts.iter().enumerate() {
            starts.push(starts[row] + row - first + 1);
        }
        Self { blocks: vec![ZERO; starts[firsts.len()]], starts }
    }

    fn row(&self, row: usize) -> &[Matrix6] {
        &self.blocks[self.starts[row]..self.starts[row + 1]]
    }

    /// Adds a·bᵀ to a block that is not above the diagonal.
    pub fn add_product(&mut self, [row, column]: [usize; 2], a: &Matrix6, b: &Matrix6) {
        let block = &mut self.blocks[self.starts[row + 1] - 1 - (row - column)];
        *block = plus_product(*block, a, b);
    }

    /// Replaces the matrix by its factor, with the inverse of that on the diagonal.
    pub fn factorize(&mut self) {
        dispatch!(_simd => for (row, range) in self.starts.windows(2).enumerate() {
            let (earlier, rest) = self.blocks.split_at_mut(range[0]);
            let (own, rest) = rest.split_at_mut(range[1] - range[0] - 1);
            for (index, column) in (row - own.len()..row).enumerate() {
                let end = self.starts[column + 1] - 1;
                let left = less_tails(&own[index], &own[..index], &earlier[self.starts[column]..end]);
                own[index] = plus_product(ZERO, &left, &earlier[end]);
            }
            rest[0] = inverse_factor(less_tails(&rest[0], own, own), &rest[0]);
        });
    }

    /// Replaces b in `values` by the x of A·x = b.
    pub fn solve(&self, values: &mut [Vector6]) {
        for row in 0..values.len() {
            let [own @ .., inverse] = self.row(row) else { continue };
            let products = own.iter().zip(&values[row - own.len()..]).map(|(a, b)| times(a, b));
            values[row] = times(inverse, &products.fold(values[row], minus));
        }
        for row in (0..values.len()).rev() {
            let [own @ .., inverse] = self.row(row) else { continue };
            let value = transpose_times(inverse, &values[row]);
            values[row] = value;
            for (other, block) in values[row - own.len()..].iter_mut().zip(own) {
                *other = minus(*other, transpose_times(block, &value));
            }
        }
    }
}

#[inline(always)]
fn minus(a: Vector6, b: Vector6) -> Vector6 {
    from_fn(|row| a[row] - b[row])
}

#[inline(always)]
pub(crate) fn times(matrix: &Matrix6, vector: &Vector6) -> Vector6 {
    from_fn(|row| sum(|column| matrix[column][row] * vector[column]))
}

#[inline(always)]
pub(crate) fn transpose_times(matrix: &Matrix6, vector: &Vector6) -> Vector6 {
    from_fn(|column| sum(|row| matrix[column][row] * vector[row]))
}

/// Of six terms, in an order that suits vectors of two.
#[inline(always)]
fn sum(term: impl Fn(usize) -> f64) -> f64 {
    (term(0) + term(2) + term(4)) + (term(1) + term(3) + term(5))
}

/// `sum` + a·bᵀ.
#[cfg_attr(inline_lanes, inline(always))]
fn plus_product(mut sum: Matrix6, a: &Matrix6, b: &Matrix6) -> Matrix6 {
    for (a, b) in a.iter().zip(b) {
        for column in 0..6 {
            for row in 0..6 {
                sum[column][row] += a[row] * b[column];
            }
        }
    }
    sum
}

/// `block` − Σ a·bᵀ, over as much of their ends as both have.
#[cfg_attr(inline_lanes, inline(always))]
fn less_tails(block: &Matrix6, a: &[Matrix6], b: &[Matrix6]) -> Matrix6 {
    let mut sum = ZERO;
    for (a, b) in a.iter().rev().zip(b.iter().rev()) {
        sum = plus_product(sum, a, b);
    }
    from_fn(|column| minus(block[column], sum[column]))
}

/// The inverse of the lower triangular L of L·Lᵀ = `block`, which is what is left of a `whole` one.
fn inverse_factor(mut block: Matrix6, whole: &Matrix6) -> Matrix6 {
    let mut inverse: Matrix6 = from_fn(|column| from_fn(|row| f64::from(row == column)));
    for pivot in 0..6 {
        let scale = block[pivot][pivot].max(LEAST_PIVOT * whole[pivot][pivot]).sqrt().recip();
        let below: Vector6 =
            from_fn(|row| if row > pivot { block[pivot][row] * scale } else { 0.0 });
        for column in 0..6 {
            inverse[column][pivot] *= scale;
            inverse[column] = minus(inverse[column], below.map(|it| it * inverse[column][pivot]));
            block[column] = minus(block[column], below.map(|it| it * below[column]));
        }
    }
    inverse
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
            let mut vector = || -> Vector6 { from_fn(|_| random.f64() - 0.5) };
            let solution = Vec::from_iter((0..count).map(|_| vector()));
            let (mut matrix, mut values) = (Envelope::new(&firsts), vec![[0.0; 6]; count]);
            let identity: Matrix6 = from_fn(|column| from_fn(|row| f64::from(row == column)));
            for (row, first) in firsts.into_iter().enumerate() {
                for column in first..=row {
                    let block = match column == row {
                        true => identity.map(|it| it.map(|it| it * 6.0 * count as f64)),
                        false => from_fn(|_| vector()),
                    };
                    matrix.add_product([row, column], &block, &identity);
                    for (i, j) in (0..36).map(|it| (it / 6, it % 6)) {
                        values[row][i] += block[j][i] * solution[column][j];
                        values[column][j] +=
                            block[j][i] * solution[row][i] * f64::from(column != row);
                    }
                }
            }
            matrix.factorize();
            matrix.solve(&mut values);
            let mut pairs = values.as_flattened().iter().zip(solution.as_flattened());
            assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-12));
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
