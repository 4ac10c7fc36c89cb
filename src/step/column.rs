//! One column of a table, in which single rows can be marked as changed.

use core::mem::take;

use bevy::{
    ecs::change_detection::{ContiguousComponentTicksMut, Tick},
    prelude::*,
};

use super::{
    bits::SameBits,
    transpose::{LANES, LaneRows},
};

/// A whole column, none of it yet marked as changed.
pub(super) type Unmarked<'w, T> = (&'w mut [T], ContiguousComponentTicksMut<'w>);

/// Values with their change ticks, so that single rows can be marked as changed.
pub(super) struct Column<'a, T> {
    pub values: &'a mut [T],
    pub ticks: &'a mut [Tick],
    now: Tick,
}

impl<'a, T> Column<'a, T> {
    pub fn new((values, ticks): &'a mut Unmarked<'_, T>) -> Self {
        Self { now: ticks.this_run(), values, ticks: ticks.changed_mut() }
    }

    pub fn split_off(&mut self, count: usize) -> Self {
        let (values, ticks);
        (values, self.values) = take(&mut self.values).split_at_mut(count);
        (ticks, self.ticks) = take(&mut self.ticks).split_at_mut(count);
        Self { values, ticks, now: self.now }
    }

    /// The batch that starts at `first`, all marked as changed.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn batch_mut(&mut self, first: usize) -> &mut [T; LANES] {
        self.ticks[first..first + LANES].fill(self.now);
        &mut self.values[first..].as_chunks_mut().0[0]
    }

    /// [`write`](Self::write) for each row of the batch that starts at `first`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn write_batch(
        &mut self,
        first: usize,
        field: impl Fn(&mut T) -> &mut Vec3,
        new: &LaneRows,
    ) {
        let rows = first..first + LANES;
        let (values, ticks) = (&mut self.values[rows.clone()], &mut self.ticks[rows]);
        let mut batch = Column { values, ticks, now: self.now };
        (0..LANES).for_each(|lane| batch.write(lane, &field, new.vector(lane)));
    }

    /// Writes a field of one row, unless it has those bits already.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn write<F: SameBits>(&mut self, row: usize, field: impl Fn(&mut T) -> &mut F, value: F) {
        let field = field(&mut self.values[row]);
        if !field.same_bits(&value) {
            *field = value;
            self.ticks[row] = self.now;
        }
    }
}

/// The batch of a column that starts at `first`.
#[cfg_attr(inline_lanes, inline(always))]
pub(super) fn batch<T>(column: &[T], first: usize) -> &[T; LANES] {
    &column[first..].as_chunks().0[0]
}
