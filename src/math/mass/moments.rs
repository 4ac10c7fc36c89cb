//! Integrals of 1, r and r·rᵀ over a region, from which its mass properties follow.

use core::ops::AddAssign;

use bevy::math::{DAffine3, DMat3, DVec3};

use super::properties::MassProperties;
use crate::math::geometry::tensor::{inertia_of, mapped, outer};

/// Running integrals. Keep the origin near the region, or they cancel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub measure: f64,
    pub first: DVec3,
    pub second: DMat3,
}

impl Moments {
    pub const ZERO: Self = Self { measure: 0.0, first: DVec3::ZERO, second: DMat3::ZERO };

    /// Adds a segment, a triangle or a tetrahedron of the given signed `measure`, or a weighted point.
    #[inline]
    pub fn add_simplex<const N: usize>(&mut self, measure: f64, corners: [DVec3; N]) {
        // ∫ r·rᵀ = measure · (Σ v·vᵀ + s·sᵀ) / N(N + 1), with s = Σ v.
        let (mut sum, mut squares) = (DVec3::ZERO, DMat3::ZERO);
        for corner in corners {
            sum += corner;
            squares += outer(corner, corner);
        }
        self.measure += measure;
        self.first += sum * (measure * (1.0 / N as f64));
        self.second += (squares + outer(sum, sum)) * (measure * (1.0 / (N * (N + 1)) as f64));
    }

    /// Adds the area of a triangle.
    #[inline]
    pub fn add_triangle(&mut self, [a, b, c]: [DVec3; 3]) {
        self.add_simplex(0.5 * (b - a).cross(c - a).length(), [a, b, c]);
    }

    /// Adds the signed volume between a triangle and the origin.
    #[inline]
    pub fn add_cone(&mut self, [a, b, c]: [DVec3; 3]) {
        self.add_simplex(a.dot(b.cross(c)) * (1.0 / 6.0), [DVec3::ZERO, a, b, c]);
    }

    #[cfg(feature = "fluids")]
    pub fn times(self, factor: f64) -> Self {
        Self {
            measure: self.measure * factor,
            first: self.first * factor,
            second: self.second * factor,
        }
    }

    /// The region, given where the origin of these integrals lies.
    pub fn about(self, origin: DVec3) -> Distribution {
        if self.measure == 0.0 {
            return Distribution::point(origin);
        }
        let center = self.first / self.measure;
        Distribution {
            measure: self.measure,
            center: origin + center,
            spread: self.second * self.measure.recip() - outer(center, center),
        }
    }
}

impl AddAssign for Moments {
    fn add_assign(&mut self, other: Self) {
        self.measure += other.measure;
        self.first += other.first;
        self.second += other.second;
    }
}

/// Evenly spread matter. A region with no measure still has a form, which a given mass can take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Distribution {
    /// The volume, area or length.
    pub measure: f64,
    pub center: DVec3,
    /// The mean of r·rᵀ about the centre.
    pub spread: DMat3,
}

impl Distribution {
    pub fn point(center: DVec3) -> Self {
        Self { measure: 0.0, center, spread: DMat3::ZERO }
    }

    /// The matter of `properties`, whose mass is its measure.
    #[cfg(feature = "mesh")]
    pub fn of(MassProperties { mass, center, tensor }: MassProperties) -> Self {
        let second_moments = crate::math::geometry::tensor::second_moments_of(tensor);
        Self { measure: mass, center, spread: second_moments * mass.max(f64::MIN_POSITIVE).recip() }
    }

    /// The image under a map that multiplies every piece of the measure by `growth`.
    pub fn mapped(self, affine: &DAffine3, growth: f64) -> Self {
        Self {
            measure: self.measure * growth,
            center: affine.transform_point3(self.center),
            spread: mapped(self.spread, affine.matrix3),
        }
    }

    /// The image of a solid.
    pub fn mapped_solid(self, affine: &DAffine3) -> Self {
        self.mapped(affine, affine.matrix3.determinant().abs())
    }

    pub fn with_mass(self, mass: f64) -> MassProperties {
        MassProperties { mass, center: self.center, tensor: inertia_of(self.spread) * mass }
    }
}
