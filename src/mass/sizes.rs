//! Checking the sizes of a primitive.

use crate::body::{Flaw, Input};

/// The least that a thickened size may be, as a share of the largest.
const THINNEST: f64 = 1e-6;

/// How a primitive's sizes are read.
#[derive(Clone, Copy)]
pub(crate) enum Sizes {
    Exact,
    /// None is below [`THINNEST`]. That gives a form to a shape with no measure: a
    /// cylinder of no radius is a rod, and a torus of no thickness is a hoop.
    Thickened,
}

impl Sizes {
    pub fn of<const N: usize>(self, sizes: [f32; N]) -> Result<[f64; N], Flaw> {
        let mut largest = 0.0_f64;
        for size in sizes {
            largest = largest.max(Flaw::check(size, Input::Size)?);
        }
        let floor = if matches!(self, Self::Thickened) { largest * THINNEST } else { 0.0 };
        Ok(sizes.map(|size| f64::from(size).max(floor)))
    }
}
