//! The order of the parts that collide, which all of a tick's work follows.

use bevy::prelude::*;

/// The [`SpawnOrder`](crate::SpawnOrder) of a part's body, latest first, and then a hash of the part's shape and place.
///
/// A place in the hierarchy would change for all of a level's tiles when one is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rank(u64);

impl Rank {
    /// The rank of the part that is its body's own entity. It stays the same when the shape changes.
    pub const ROOT: Self = Self(u32::MAX as u64);

    /// The rank of any other part, from the `fingerprint` of its pieces.
    pub fn of_part(fingerprint: u64) -> Self {
        Self(fingerprint >> 33)
    }

    /// The same part's, among those of all bodies, given the `number` of its own.
    pub fn in_body(self, number: u32) -> Self {
        Self(u64::from(!number) << 32 | u64::from(self.0 as u32))
    }
}
