//! Names for the parts of a convex shape that a point of contact lies on.

use bevy::prelude::*;

/// A corner, an edge or the inside of a face, by the numbers of the shape's corners. A ball's centre and the lowest point of
/// a rim count as corners. It stays the same while the shape slides or rolls on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Feature([u8; 2]);

impl Feature {
    /// No edge has its numbers in this order.
    pub const FACE: Self = Self([1, 0]);

    pub const fn corner(number: u8) -> Self {
        Self([number; 2])
    }

    pub fn edge(from: u8, to: u8) -> Self {
        Self([from.min(to), from.max(to)])
    }

    /// The corner at which two edges meet.
    pub fn meeting(self, other: Self) -> Self {
        Self::corner(self.0[usize::from(!other.0.contains(&self.0[0]))])
    }

    /// Whether it is `edge`, or one of its ends.
    pub fn is_on(self, edge: Self) -> bool {
        self != Self::FACE && self.0.iter().all(|number| edge.0.contains(number))
    }
}

/// The features of the first shape and the second, as one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct FeaturePair(u32);

impl FeaturePair {
    pub const fn new(Feature([a, b]): Feature, Feature([c, d]): Feature) -> Self {
        Self(u32::from_le_bytes([a, b, c, d]))
    }

    pub const fn flipped(self) -> Self {
        Self(self.0.rotate_left(16))
    }
}
