//! Splitting triangles into the pieces that share no position.

use std::borrow::Cow;

use bevy::{math::Vec3, platform::collections::HashMap};

use crate::math::{
    disjoint_sets::DisjointSets,
    geometry::{
        bounds::Bounds,
        triangles::{TRIANGLES_PER_JOB, Triangles},
    },
    parallel::par_map,
};

/// Positions are matched on a grid of this many cells along each axis: 21 bits, three to a `u64`.
const CELLS: f64 = ((1 << 21) - 2) as f64;

/// Few enough to stay in the cache.
const MAX_BUCKETS: usize = 1 << 12;

/// Triangles that share positions.
pub(super) struct Component<'a> {
    pub triangles: &'a [[u32; 3]],
    /// For each position of the mesh, a number that its duplicates share.
    pub welded: &'a [u32],
}

impl Component<'_> {
    /// The edges of a triangle, by their welded ends.
    #[inline]
    pub fn edges(&self, triangle: [u32; 3]) -> [[u32; 2]; 3] {
        let [a, b, c] = triangle.map(|index| self.welded[index as usize]);
        [[a, b], [b, c], [c, a]]
    }

    /// Whether each edge has an opposite one.
    pub fn is_closed(&self) -> bool {
        // In the sum an edge and its opposite cancel. Nothing else does but by a chance of 2⁻⁶⁴.
        let jobs = par_map(self.triangles.chunks(TRIANGLES_PER_JOB), |triangles| {
            let hashes = triangles.iter().flat_map(|&it| self.edges(it)).map(hash_both_ways);
            hashes.map(|[forth, back]| forth.wrapping_sub(back)).fold(0, u64::wrapping_add)
        });
        jobs.into_iter().fold(0, u64::wrapping_add) == 0
    }

    /// Whether two neighbours are wound against each other. It may miss that if very many edges have no neighbour.
    pub fn has_mixed_winding(&self) -> bool {
        // Any two edges with the same ends cancel in the parity, but only opposite ones do in the sum. The edges are
        // spread over buckets, so that a few lone ones hide little.
        let mut buckets =
            vec![(0_u64, 0_u64); self.triangles.len().min(MAX_BUCKETS).next_power_of_two()];
        let mask = buckets.len() - 1;
        for [forth, back] in
            self.triangles.iter().flat_map(|&it| self.edges(it)).map(hash_both_ways)
        {
            let (sum, parity) = &mut buckets[(forth ^ back) as usize & mask];
            (*sum, *parity) = (sum.wrapping_add(forth.wrapping_sub(back)), *parity ^ forth ^ back);
        }
        buckets.into_iter().any(|(sum, parity)| sum != 0 && parity == 0)
    }
}

#[inline]
fn hash_both_ways([from, to]: [u32; 2]) -> [u64; 2] {
    [[from, to], [to, from]].map(|[high, low]| scramble(u64::from(high) << 32 | u64::from(low)))
}

/// Calls `visit` with each piece.
pub(super) fn connected_components(
    triangles: &Triangles,
    bounds: Bounds,
    mut visit: impl FnMut(Component),
) {
    let (welded, count) = weld(&triangles.positions, bounds);
    let weld = |triangle: &[u32; 3]| triangle.map(|index| welded[index as usize]);
    let mut sets = DisjointSets::new(count);
    for [a, b, c] in triangles.indices.iter().map(weld) {
        sets.join(a, b);
        sets.join(a, c);
    }

    let labels = sets.labels();
    let label = |triangle: &[u32; 3]| labels[welded[triangle[0] as usize] as usize];
    let mut sorted = Cow::from(&*triangles.indices);
    if !sorted.is_sorted_by_key(label) {
        sorted.to_mut().sort_by_key(label);
    }
    for triangles in sorted.chunk_by(|one, other| label(one) == label(other)) {
        visit(Component { triangles, welded: &welded });
    }
}

/// A number for each position that its duplicates share, and how many numbers there are.
fn weld(positions: &[[f32; 3]], bounds: Bounds) -> (Vec<u32>, usize) {
    let cells_per_unit = CELLS / (2.0 * bounds.half_size().max_element());
    let mut numbers = HashMap::<u64, u32>::with_capacity(positions.len().min(1 << 19));
    let mut look_up = |position: [f32; 3]| {
        let cell =
            ((Vec3::from(position).as_dvec3() - bounds.min) * cells_per_unit + 0.5).as_uvec3();
        let [x, y, z] = cell.to_array().map(u64::from);
        let next = numbers.len() as u32;
        *numbers.entry(x << 42 | y << 21 | z).or_insert(next)
    };
    // A split vertex mostly repeats one that came just before. No position is NaN.
    let mut recent = vec![([f32::NAN; 3], 0); positions.len().next_power_of_two().min(1 << 13)];
    let number = |&position: &[f32; 3]| {
        let [x, y, z] = position.map(|coordinate| u64::from(coordinate.to_bits()));
        let slot = scramble((x << 32 | y) ^ z << 16) as usize & (recent.len() - 1);
        if recent[slot].0 != position {
            recent[slot] = (position, look_up(position));
        }
        recent[slot].1
    };
    let welded = positions.iter().map(number).collect();
    (welded, numbers.len())
}

#[inline]
fn scramble(bits: u64) -> u64 {
    let product = u128::from(bits ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}
