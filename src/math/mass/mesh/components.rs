//! Splitting triangles into the pieces that share no position.

use std::borrow::Cow;

use bevy::{math::Vec3, platform::collections::HashMap};

use super::triangles::{TRIANGLES_PER_JOB, Triangles};
use crate::math::{disjoint_sets::DisjointSets, geometry::bounds::Bounds, parallel::par_map};

/// Positions are matched on a grid of this many cells along each axis: 21 bits, three to a `u64`.
const CELLS: f64 = ((1 << 21) - 2) as f64;

/// Calls `visit` with the triangles of each piece, and whether every edge has an opposite one.
pub(super) fn connected_components(
    triangles: &Triangles,
    bounds: Bounds,
    mut visit: impl FnMut(&[[u32; 3]], bool),
) {
    let (welded, count) = weld(triangles.positions, bounds);
    let weld = |triangle: &[u32; 3]| triangle.map(|index| welded[index as usize]);
    let mut sets = DisjointSets::new(count);
    for [a, b, c] in triangles.indices.iter().map(weld) {
        sets.join(a, b);
        sets.join(a, c);
    }

    let labels = sets.labels();
    let label = |triangle: &[u32; 3]| labels[welded[triangle[0] as usize] as usize];
    let mut sorted = Cow::from(&triangles.indices);
    if !sorted.is_sorted_by_key(label) {
        sorted.to_mut().sort_by_key(label);
    }
    for component in sorted.chunk_by(|one, other| label(one) == label(other)) {
        // An edge and its opposite cancel, and nothing else does but by a chance of 2⁻⁶⁴.
        let edge = |from: u32, to: u32| {
            let hash = |high: u32, low: u32| scramble(u64::from(high) << 32 | u64::from(low));
            hash(from, to).wrapping_sub(hash(to, from))
        };
        let sums = par_map(component.chunks(TRIANGLES_PER_JOB), |triangles| {
            triangles.iter().map(weld).fold(0_u64, |sum, [a, b, c]| {
                sum.wrapping_add(edge(a, b)).wrapping_add(edge(b, c)).wrapping_add(edge(c, a))
            })
        });
        let unpaired = sums.into_iter().fold(0, u64::wrapping_add);
        visit(component, unpaired == 0);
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
