//! Axis-aligned boxes in `f64`.

use bevy::math::{DAffine3, DVec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::with)
    }

    #[inline]
    pub fn with(self, point: DVec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn center(self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    pub fn half_size(self) -> DVec3 {
        (self.max - self.min) * 0.5
    }

    /// Whether `inner` is clear of every face.
    #[cfg(feature = "mesh")]
    pub fn surrounds(self, inner: Self) -> bool {
        self.min.cmplt(inner.min).all() && inner.max.cmplt(self.max).all()
    }

    #[cfg(feature = "contacts")]
    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    pub fn mapped(self, affine: &DAffine3) -> Self {
        let center = affine.transform_point3(self.center());
        let half = affine.matrix3.abs() * self.half_size();
        Self { min: center - half, max: center + half }
    }
}
