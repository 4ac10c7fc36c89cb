//! The contacts of one node of a [partition](crate::solver::partition): the work of one job.
//!
//! Each manifold gets the first *colour* that neither of its bodies has yet, and the colours are solved in order. That follows from
//! its own island alone, so no result depends on which other islands fill its group.

use core::ops::Range;

use super::{
    kernel::{Groups, Place, Sweep},
    loading::Loaded,
};
use crate::solver::{lanes::LANES, rows::RowsMut};

/// A pair's index in its batch, and that of one of its manifolds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ContactId {
    pub pair: u32,
    pub manifold: u32,
}

/// The colours that one body has: a bit for each of the first 64, and how many it has of the rest.
#[derive(Clone, Copy, Default)]
struct BodyColors {
    bits: u64,
    beyond: u32,
}

#[derive(Default)]
struct Color {
    groups: Vec<u32>,
    /// How many lanes of the last group are taken.
    last_count: u8,
}

/// Every run of rows that it is given starts at its own first row.
pub(crate) struct Block {
    pub rows: Range<usize>,
    pub groups: Box<dyn Groups>,
    body_colors: Vec<BodyColors>,
    colors: Vec<Color>,
    /// The groups, colour by colour. It is empty if that is out of date.
    order: Vec<u32>,
    group_colors: Vec<u32>,
    /// For each lane of each group.
    contacts: Vec<[ContactId; LANES]>,
    /// The groups that have marked manifolds.
    pub marked: Vec<u32>,
    is_marked: Vec<bool>,
    hits: Vec<Place>,
}

impl Block {
    /// With no contacts yet, and the memory of `groups`.
    pub fn new(rows: Range<usize>, mut groups: Box<dyn Groups>) -> Self {
        groups.clear();
        Self {
            body_colors: vec![BodyColors::default(); rows.len()],
            rows,
            groups,
            colors: Vec::new(),
            order: Vec::new(),
            group_colors: Vec::new(),
            contacts: Vec::new(),
            marked: Vec::new(),
            is_marked: Vec::new(),
            hits: Vec::new(),
        }
    }

    pub fn group_count(&self) -> usize {
        self.contacts.len()
    }

    /// Takes a colour for a manifold between two `rows`. A body that cannot be pushed is to be given as zero.
    pub fn take_color(&mut self, rows: [u32; 2]) -> u32 {
        let [a, b] = rows.map(|row| self.body_colors[row as usize]);
        let taken = a.bits | b.bits;
        let (bit, beyond) = match taken {
            u64::MAX => (0, a.beyond.max(b.beyond) + 1),
            _ => (1 << taken.trailing_ones(), 0),
        };
        for row in rows.into_iter().filter(|&row| row != 0) {
            let colors = &mut self.body_colors[row as usize];
            (colors.bits, colors.beyond) = (colors.bits | bit, colors.beyond.max(beyond));
        }
        taken.trailing_ones() + beyond.saturating_sub(1)
    }

    /// Takes a lane of this `color` for a `contact`.
    pub fn take_place(&mut self, color: u32, contact: ContactId) -> Place {
        if self.colors.len() <= color as usize {
            self.colors.resize_with(color as usize + 1, Color::default);
        }
        let (number, color) = (color, &mut self.colors[color as usize]);
        if usize::from(color.last_count) % LANES == 0 {
            color.groups.push(self.groups.add_group());
            color.last_count = 0;
            self.group_colors.push(number);
            self.is_marked.push(false);
            self.contacts.push([contact; LANES]);
            self.order.clear();
        }
        let place = Place { group: color.groups[color.groups.len() - 1], lane: color.last_count };
        color.last_count += 1;
        self.contacts[place.group as usize][usize::from(place.lane)] = contact;
        place
    }

    /// A `row` of the batch, counted from its own first.
    pub fn own_row(&self, row: usize) -> u32 {
        row.saturating_sub(self.rows.start) as u32
    }

    /// `rows` are those of the batch.
    pub fn load(&mut self, place: Place, rows: [usize; 2], loaded: &Loaded) {
        self.groups.load(place, rows.map(|row| self.own_row(row)), loaded);
        self.mark(place);
    }

    pub fn mark(&mut self, place: Place) {
        self.groups.mark(place);
        self.mark_group(place.group);
    }

    /// That is enough for a pass, which takes all of its lanes.
    pub fn mark_group(&mut self, group: u32) {
        if !core::mem::replace(&mut self.is_marked[group as usize], true) {
            self.marked.push(group);
        }
    }

    pub fn sweep(&mut self, sweep: Sweep, rows: &mut RowsMut) {
        if sweep.catches_up {
            // The warm starts of a body are summed in the order of the colours.
            self.marked.sort_unstable_by_key(|&group| (self.group_colors[group as usize], group));
            self.groups.sweep(&self.marked, sweep, rows, &mut self.hits);
            return self.marked.drain(..).for_each(|group| self.is_marked[group as usize] = false);
        }
        if self.order.is_empty() {
            self.order.extend(self.colors.iter().flat_map(|color| &color.groups));
        }
        self.groups.sweep(&self.order, sweep, rows, &mut self.hits);
    }

    pub fn has_hits(&self) -> bool {
        !self.hits.is_empty()
    }

    /// The contacts that the sweeps have found may take an impact.
    pub fn take_hits(&mut self) -> impl Iterator<Item = ContactId> {
        self.hits.drain(..).map(|it| self.contacts[it.group as usize][usize::from(it.lane)])
    }
}

#[cfg(test)]
mod tests {
    use super::{super::kernel::new_groups, *};

    #[test]
    fn no_body_has_a_colour_twice_even_as_a_hub() {
        let (mut block, mut random) =
            (Block::new(0..90, new_groups()), fastrand::Rng::with_seed(4));
        let mut seen = Vec::new();
        for _ in 0..600 {
            let rows = [random.u32(0..5), random.u32(5..90)];
            let color = block.take_color(rows);
            for row in rows.into_iter().filter(|&row| row != 0) {
                assert!(!seen.contains(&(row, color)));
                seen.push((row, color));
            }
        }
        assert!(seen.iter().any(|&(_, color)| color > u64::BITS));
    }

    #[test]
    fn a_chain_on_the_ground_takes_four_colours_at_most() {
        let mut block = Block::new(0..402, new_groups());
        let edges = (1..=400).flat_map(|body| [[0, body], [body, body + 1]]);
        assert!(edges.map(|rows| block.take_color(rows)).all(|color| color < 4));
    }
}
