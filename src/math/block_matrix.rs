//! A sparse symmetric matrix of 3 × 3 blocks, and its factorisation A = L·D·Lᵀ.
//!
//! Blocks are eliminated in order of least degree. For the joints of a tree that fills in nothing, so the time is linear
//! (Baraff, "Linear-Time Dynamics using Lagrange Multipliers", 1996). The matrix may be singular: a row that repeats
//! earlier ones is dropped, and its unknown is zero.

use core::ops::Range;
use std::collections::BTreeSet;

use bevy::math::{BVec3, DMat3, DVec3};

use super::geometry::tensor::outer;
use crate::math::sort::CompactSort;

/// A row is dropped if elimination leaves less than this share of its diagonal. That is well over what the rounding of
/// `f32` axes leaves of a repeated row, and well under what a ratio of masses of a billion does.
const DROPPED_PIVOT: f64 = 1e-11;

/// A compliance that is not zero is raised to this share of its diagonal. A soft row that repeats others has only that for a
/// pivot, and if rounding swamped it, each solve would overshoot by more than the last.
const LEAST_COMPLIANCE: f64 = 1e-9;

/// Rows whose pivots keep this share of their diagonal can be eliminated in any order.
const SOUND_PIVOT: f64 = 1e-3;

/// Where a block of the matrix is stored.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Diagonal(usize),
    Entry(usize),
    /// Only its transpose is stored.
    Mirrored,
}

/// One step of the elimination.
struct Column {
    block: usize,
    /// Its entries below the diagonal, in the order in which their rows are eliminated.
    entries: Range<usize>,
}

pub(crate) struct BlockMatrix {
    columns: Vec<Column>,
    /// The index in `columns` of each block.
    places: Vec<usize>,
    /// The row of each entry.
    rows: Vec<usize>,
    /// For each column, and each two of its entries, the entry that their product is taken from.
    updates: Vec<usize>,
    diagonal: Vec<DMat3>,
    entries: Vec<DMat3>,
    /// D⁻¹, and the entries of L.
    inverse_pivots: Vec<DMat3>,
    factors: Vec<DMat3>,
    /// Whether any row of each block is in those.
    is_used: Vec<bool>,
}

impl BlockMatrix {
    /// A zero matrix of `count` by `count` blocks, with room between each two blocks of each of `cliques`. `None` if
    /// factorising it would take more than `max_work` products of blocks.
    pub fn new(count: usize, cliques: &[Vec<usize>], max_work: usize) -> Option<Self> {
        let eliminated = eliminate(count, cliques, max_work)?;
        let mut places = vec![0; count];
        for (place, &(block, _)) in eliminated.iter().enumerate() {
            places[block] = place;
        }
        let (mut columns, mut rows) = (Vec::with_capacity(count), Vec::new());
        for (block, mut below) in eliminated {
            below.compact_sort_by_key(|&row| places[row]);
            columns.push(Column { block, entries: rows.len()..rows.len() + below.len() });
            rows.extend(below);
        }
        let mut matrix = Self {
            diagonal: vec![DMat3::ZERO; count],
            entries: vec![DMat3::ZERO; rows.len()],
            inverse_pivots: vec![DMat3::ZERO; count],
            factors: vec![DMat3::ZERO; rows.len()],
            is_used: vec![false; count],
            updates: Vec::new(),
            columns,
            places,
            rows,
        };
        matrix.updates = matrix.plan_updates();
        Some(matrix)
    }

    fn plan_updates(&self) -> Vec<usize> {
        let mut updates = Vec::new();
        for column in &self.columns {
            let below = &self.rows[column.entries.clone()];
            for (index, &row) in below.iter().enumerate() {
                updates.extend(below[..index].iter().map(|&earlier| self.entry(row, earlier)));
            }
        }
        updates
    }

    fn entry(&self, row: usize, column: usize) -> usize {
        let entries = self.columns[self.places[column]].entries.clone();
        entries.start + self.rows[entries].partition_point(|&it| self.places[it] < self.places[row])
    }

    /// The two blocks must share a clique.
    pub fn slot(&self, row: usize, column: usize) -> Slot {
        match self.places[row].cmp(&self.places[column]) {
            core::cmp::Ordering::Equal => Slot::Diagonal(row),
            core::cmp::Ordering::Greater => Slot::Entry(self.entry(row, column)),
            core::cmp::Ordering::Less => Slot::Mirrored,
        }
    }

    pub fn clear(&mut self) {
        self.diagonal.fill(DMat3::ZERO);
        self.entries.fill(DMat3::ZERO);
    }

    #[inline]
    pub fn add(&mut self, slot: Slot, value: DMat3) {
        match slot {
            Slot::Diagonal(block) => self.diagonal[block] += value,
            Slot::Entry(entry) => self.entries[entry] += value,
            Slot::Mirrored => {}
        }
    }

    /// Factorises the matrix with `compliances` added to its diagonal. A row whose compliance is infinite is left out.
    pub fn factorize(&mut self, compliances: &[DVec3]) {
        self.factors.copy_from_slice(&self.entries);
        self.inverse_pivots.copy_from_slice(&self.diagonal);
        for (is_used, compliances) in self.is_used.iter_mut().zip(compliances) {
            *is_used = compliances.is_finite_mask().any();
        }
        let mut updates = &self.updates[..];
        for Column { block, entries } in &self.columns {
            let (own, later) =
                updates.split_at(entries.len() * entries.len().saturating_sub(1) / 2);
            updates = later;
            if !self.is_used[*block] {
                continue;
            }
            let is_used = compliances[*block].is_finite_mask();
            let compliance = DVec3::select(is_used, compliances[*block], DVec3::ZERO);
            let diagonal = self.diagonal[*block].diagonal();
            let raised = compliance.max(diagonal * LEAST_COMPLIANCE);
            let compliance = DVec3::select(compliance.cmpgt(DVec3::ZERO), raised, compliance);
            let pivot = self.inverse_pivots[*block] + DMat3::from_diagonal(compliance);
            let inverse = pseudo_inverse(pivot, diagonal * DROPPED_PIVOT, is_used);
            self.inverse_pivots[*block] = inverse;
            // From the last entry back, so that the earlier ones are still those of the matrix.
            for (index, entry) in entries.clone().enumerate().rev() {
                let (row, value) = (self.rows[entry], self.factors[entry]);
                if !self.is_used[row] {
                    continue;
                }
                let factor = value * inverse;
                self.inverse_pivots[row] -= factor * value.transpose();
                let first_update = index * index.saturating_sub(1) / 2;
                for (earlier, &updated) in (entries.start..entry).zip(&own[first_update..]) {
                    if self.is_used[self.rows[earlier]] {
                        let product = factor * self.factors[earlier].transpose();
                        self.factors[updated] -= product;
                    }
                }
                self.factors[entry] = factor;
            }
        }
    }

    /// Replaces b in `values` by the x of A·x = b, as last factorised.
    pub fn solve(&self, values: &mut [DVec3]) {
        let used =
            |entries: &Range<usize>| entries.clone().filter(|&it| self.is_used[self.rows[it]]);
        for Column { block, entries } in self.columns.iter().filter(|it| self.is_used[it.block]) {
            let value = values[*block];
            for entry in used(entries) {
                values[self.rows[entry]] -= self.factors[entry] * value;
            }
        }
        for Column { block, entries } in self.columns.iter().rev() {
            if !self.is_used[*block] {
                values[*block] = DVec3::ZERO;
                continue;
            }
            let mut value = self.inverse_pivots[*block] * values[*block];
            for entry in used(entries) {
                value -= self.factors[entry].mul_transpose_vec3(values[self.rows[entry]]);
            }
            values[*block] = value;
        }
    }
}

/// The blocks in the order of least degree, each with the neighbours that it has when its turn comes.
fn eliminate(
    count: usize,
    cliques: &[Vec<usize>],
    max_work: usize,
) -> Option<Vec<(usize, Vec<usize>)>> {
    let work_of = |degree: usize| degree * (degree + 1) / 2;
    if cliques.iter().map(|clique| work_of(clique.len().saturating_sub(1))).sum::<usize>()
        > max_work
    {
        return None;
    }
    let mut neighbours = vec![BTreeSet::new(); count];
    for clique in cliques {
        for &block in clique {
            neighbours[block].extend(clique.iter().copied().filter(|&other| other != block));
        }
    }
    let mut queue = BTreeSet::from_iter((0..count).map(|block| (neighbours[block].len(), block)));
    let (mut eliminated, mut work) = (Vec::with_capacity(count), 0);
    while let Some((degree, block)) = queue.pop_first() {
        work += work_of(degree);
        if work > max_work {
            return None;
        }
        let below = Vec::from_iter(core::mem::take(&mut neighbours[block]));
        for &row in &below {
            queue.remove(&(neighbours[row].len(), row));
            neighbours[row].remove(&block);
            neighbours[row].extend(below.iter().copied().filter(|&other| other != row));
            queue.insert((neighbours[row].len(), row));
        }
        eliminated.push((block, below));
    }
    Some(eliminated)
}

/// The inverse of the rows of `block` that are used, and whose pivots are over `least`. The largest pivot goes first.
#[inline]
fn pseudo_inverse(mut block: DMat3, least: DVec3, is_used: BVec3) -> DMat3 {
    let mut least = DVec3::select(is_used, least, DVec3::INFINITY);
    if let Some(inverse) = sound_inverse(block, least) {
        return inverse;
    }
    let (mut basis, mut inverse) = (DMat3::IDENTITY, DMat3::ZERO);
    for _ in 0..3 {
        let pivots = DVec3::select(block.diagonal().cmpgt(least), block.diagonal(), DVec3::ZERO);
        let row = pivots.max_position();
        if pivots[row] <= 0.0 {
            break;
        }
        let (column, direction, scale) = (block.col(row), basis.col(row), pivots[row].recip());
        inverse += outer(direction, direction * scale);
        block -= outer(column, column * scale);
        basis -= outer(direction, column * scale);
        least[row] = f64::INFINITY;
    }
    inverse
}

/// The inverse of a symmetric `block` by its cofactors, if no pivot could be near its `least`.
#[inline]
fn sound_inverse(block: DMat3, least: DVec3) -> Option<DMat3> {
    let (DVec3 { x: xx, y: xy, z: zx }, DVec3 { y: yy, z: yz, .. }, zz) =
        (block.x_axis, block.y_axis, block.z_axis.z);
    let x = DVec3::new(yy * zz - yz * yz, yz * zx - xy * zz, xy * yz - yy * zx);
    let y = DVec3::new(x.y, zz * xx - zx * zx, xy * zx - xx * yz);
    let z = DVec3::new(x.z, y.z, xx * yy - xy * xy);
    let determinant = block.x_axis.dot(x);
    let is_sound = (block.diagonal() * SOUND_PIVOT).cmpgt(least).all()
        && z.z > 0.0
        && determinant.is_normal()
        && determinant > SOUND_PIVOT * xx * yy * zz;
    is_sound.then(|| DMat3::from_cols(x, y, z) * determinant.recip())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The matrix is J·Jᵀ for a random sparse J, often with more rows than J has columns.
    #[test]
    fn it_solves_singular_systems_with_loops_and_rows_left_out() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let (count, bodies) = (random.usize(1..12), random.usize(1..12));
            let (mut cliques, mut jacobians) = (vec![Vec::new(); bodies], vec![Vec::new(); bodies]);
            for block in (0..count).flat_map(|block| [block; 2]) {
                let body = random.usize(..bodies);
                cliques[body].push(block);
                jacobians[body].push(DMat3::from_cols_array(&[(); 9].map(|()| random.f64() - 0.5)));
            }
            let mut matrix = BlockMatrix::new(count, &cliques, usize::MAX).unwrap();
            let mut products = Vec::new();
            for (clique, jacobians) in cliques.iter().zip(&jacobians) {
                for (&row, &one) in clique.iter().zip(jacobians) {
                    let others = clique.iter().zip(jacobians);
                    products.extend(
                        others.map(|(&column, other)| (row, column, one * other.transpose())),
                    );
                }
            }
            products.iter().for_each(|&(row, column, it)| matrix.add(matrix.slot(row, column), it));
            let times = |values: &[DVec3]| {
                let mut result = vec![DVec3::ZERO; count];
                products.iter().for_each(|&(row, column, it)| result[row] += it * values[column]);
                result
            };
            let mut vectors = |value: fn(f64) -> f64| {
                Vec::from_iter(
                    (0..count).map(|_| DVec3::from([(); 3].map(|()| value(random.f64())))),
                )
            };
            let compliances = vectors(|it| if it < 0.3 { f64::INFINITY } else { 0.0 });
            let wanted = times(&vectors(|it| it - 0.5));
            let mut solution = wanted.clone();
            matrix.factorize(&compliances);
            matrix.solve(&mut solution);
            for (block, reached) in times(&solution).into_iter().enumerate() {
                let is_used = compliances[block].is_finite_mask();
                let error = DVec3::select(is_used, reached - wanted[block], solution[block]);
                assert!(error.length() < 1e-4, "{error}");
            }
        }
    }

    #[test]
    fn a_chain_takes_linear_work_and_a_large_net_is_refused() {
        let chain = Vec::from_iter((1..1000).map(|link| vec![link - 1, link]));
        assert!(BlockMatrix::new(1000, &chain, 1000).is_some());
        let net = Vec::from_iter((30..900).map(|knot| vec![knot - 30, knot - 1, knot]));
        assert!(BlockMatrix::new(900, &net, 10_000).is_none());
    }
}
