//! Cutting a batch into parts that threads can work on side by side: nested dissection.
//!
//! The bodies are halved across their longest extent, again and again, into *leaves*, and their rows are laid out
//! leaf by leaf. So each node of that tree covers one run of rows. A contact belongs to the lowest node that covers
//! both of its bodies, and the nodes of one height share no row. The tree follows from the bodies alone, so the
//! order of the impulses, and every bit of the result, is the same on any number of threads.

use core::ops::Range;

use bevy::prelude::*;

use crate::solver::layout::{FIXED, IslandBody};

/// Fewer would put more of the contacts on the cuts, where there is less to do side by side.
pub(crate) const MAX_BODIES_PER_LEAF: usize = 512;

pub(crate) struct Partition {
    /// The index in the batch of the body in each row. Each leaf starts with a row of its own for the fixed body.
    /// After the leaves come the bodies that are stepped in `f64`.
    pub bodies: Vec<usize>,
    /// The first row of each leaf, and then the end of the last.
    leaf_starts: Vec<usize>,
    /// For each body of the island but the fixed one.
    places: Vec<Place>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    row: u32,
    /// `None` if it is stepped in `f64`.
    leaf: Option<u32>,
}

/// A leaf has a height of zero. Above the root is one more node, for the contacts of bodies that are in no leaf.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub height: usize,
    /// Among those of its height.
    pub index: usize,
}

impl Partition {
    /// The `precise` bodies are stepped in `f64`, and get their rows in that order. Several islands are never cut, or each would depend on
    /// the rest.
    pub fn new(bodies: &[IslandBody], is_one_island: bool, precise: Vec<usize>) -> Self {
        let plain = bodies.iter().enumerate().skip(FIXED + 1).filter(|(_, body)| body.is_plain());
        let mut plain = Vec::from_iter(plain.map(|(index, body)| (body.pivot.as_vec3(), index)));
        let mut partition = Self {
            bodies: Vec::new(),
            leaf_starts: Vec::new(),
            places: vec![Place::default(); bodies.len()],
        };
        let leaf_count = plain.len().div_ceil(MAX_BODIES_PER_LEAF).next_power_of_two();
        partition.add_leaves(&mut plain, if is_one_island { leaf_count } else { 1 });
        partition.leaf_starts.push(partition.bodies.len());
        precise.into_iter().for_each(|body| partition.add_row(body, None));
        partition
    }

    fn add_leaves(&mut self, bodies: &mut [(Vec3, usize)], count: usize) {
        if count == 1 {
            let leaf = self.leaf_starts.len() as u32;
            self.leaf_starts.push(self.bodies.len());
            self.bodies.push(FIXED);
            return bodies.iter().for_each(|&(_, body)| self.add_row(body, Some(leaf)));
        }
        // By the variance, since a few strays would stretch the bounds.
        let mean = bodies.iter().map(|it| it.0).sum::<Vec3>() / bodies.len() as f32;
        let axis =
            bodies.iter().map(|it| (it.0 - mean) * (it.0 - mean)).sum::<Vec3>().max_position();
        let middle = bodies.len() / 2;
        bodies.select_nth_unstable_by(middle, |one, other| {
            one.0[axis].total_cmp(&other.0[axis]).then(one.1.cmp(&other.1))
        });
        let (low, high) = bodies.split_at_mut(middle);
        self.add_leaves(low, count / 2);
        self.add_leaves(high, count / 2);
    }

    fn add_row(&mut self, body: usize, leaf: Option<u32>) {
        self.places[body] = Place { row: self.bodies.len() as u32, leaf };
        self.bodies.push(body);
    }

    fn leaf_count(&self) -> usize {
        self.leaf_starts.len() - 1
    }

    /// The fixed body has the first.
    pub fn row_of(&self, body: usize) -> usize {
        self.places[body].row as usize
    }

    /// The rows of all the leaves.
    pub fn plain_rows(&self) -> Range<usize> {
        0..self.leaf_starts[self.leaf_count()]
    }

    /// That of the node above the root.
    pub fn top_height(&self) -> usize {
        self.leaf_count().ilog2() as usize + 1
    }

    pub fn node_count(&self, height: usize) -> usize {
        (self.leaf_count() >> height).max(1)
    }

    pub fn rows(&self, Node { height, index }: Node) -> Range<usize> {
        if height == self.top_height() {
            return 0..self.bodies.len();
        }
        self.leaf_starts[index << height]..self.leaf_starts[(index + 1) << height]
    }

    /// The node above the root.
    pub fn top(&self) -> Node {
        Node { height: self.top_height(), index: 0 }
    }

    /// The node of a contact between two `bodies`.
    pub fn locate(&self, [a, b]: [usize; 2]) -> Node {
        let leaves = [if a == FIXED { b } else { a }, if b == FIXED { a } else { b }]
            .map(|body| self.places[body].leaf);
        match leaves {
            [Some(one), Some(other)] => {
                let height = (u32::BITS - (one ^ other).leading_zeros()) as usize;
                Node { height, index: one as usize >> height }
            }
            _ => self.top(),
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::DVec3;

    use super::*;

    #[test]
    fn a_contact_finds_both_of_its_bodies_in_a_node_that_shares_no_row_with_others_of_its_height() {
        let mut random = fastrand::Rng::with_seed(8);
        for count in [2, 40, 513, 1500, 5000] {
            let body = |index: usize| {
                let pivot = DVec3::new(random.f64(), random.f64(), random.f64());
                IslandBody { pivot, moves_plainly: !index.is_multiple_of(17), ..IslandBody::FIXED }
            };
            let partition = Partition::new(
                &Vec::from_iter((0..count).map(body)),
                true,
                (17..count).step_by(17).collect(),
            );
            for height in 0..partition.top_height() {
                let nodes = (0..partition.node_count(height)).map(|index| Node { height, index });
                assert!(nodes.flat_map(|node| partition.rows(node)).eq(partition.plain_rows()));
            }
            for _ in 0..1000 {
                let bodies = [random.usize(..count), random.usize(1..count)];
                let rows = partition.rows(partition.locate(bodies));
                for body in bodies.into_iter().filter(|&body| body != FIXED) {
                    assert!(rows.contains(&partition.row_of(body)));
                    assert_eq!(partition.bodies[partition.row_of(body)], body);
                }
            }
        }
    }
}
