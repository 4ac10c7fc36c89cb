//! The order of the parts that collide, which all of a tick's work follows.

use bevy::prelude::*;

/// The [`SpawnOrder`](crate::SpawnOrder) of a part's body, and then the part's place in that. The latest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rank(u64);

impl Rank {
    /// That of the node with this `index`, among those of one body.
    pub fn of_node(index: usize) -> Self {
        Self(u64::from(!(index as u32)))
    }

    /// The index of its node.
    pub fn node(self) -> usize {
        !(self.0 as u32) as usize
    }

    /// The same part's, among those of all bodies, given the `number` of its own.
    pub fn in_body(self, number: u32) -> Self {
        Self(u64::from(!number) << 32 | u64::from(self.0 as u32))
    }
}
