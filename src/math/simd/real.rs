//! One number, or a SIMD vector of them, behind one trait.
//!
//! The step is written once against [`Real`]. It uses only operations that IEEE 754 rounds exactly
//! (no fused multiply-add, no estimates), so a body gets the same bits alone as in any lane.
//!
//! Generic code is `#[inline(always)]`: only code inlined into the dispatching function is compiled
//! for the instruction set that is chosen at run time. `build.rs` says why that is only in optimised builds.

use core::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

#[cfg(feature = "contacts")]
use fearless_simd::{f32x8, mask32x8};
use fearless_simd::{f32x16, f64x8, mask32x16, mask64x8, prelude::*};

/// A truth value for each lane of a [`Real`].
pub(crate) trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// Whether any lane is true.
    fn any(self) -> bool;
}

/// A float, or several that are computed side by side.
pub(crate) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<Self::Scalar, Output = Self>
    + Sub<Self::Scalar, Output = Self>
    + Mul<Self::Scalar, Output = Self>
{
    /// The type of one lane.
    type Scalar: Copy + From<f32>;
    /// The result of a comparison.
    type Mask: Mask;

    /// `value` in every lane. It takes `self` because a vector proves that its instructions exist.
    fn splat(self, value: Self::Scalar) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn at_most(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    /// A constant that `f32` holds exactly, for code that is generic over the precision too.
    #[cfg_attr(inline_lanes, inline(always))]
    fn constant(self, value: f32) -> Self {
        self.splat(value.into())
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn is_zero(self) -> Self::Mask {
        self.equals(self.constant(0.0))
    }

    /// Unlike the hardware's `max`, this treats NaN alike on every instruction set.
    #[cfg_attr(inline_lanes, inline(always))]
    fn max(self, other: Self) -> Self {
        Self::select(other.less(self), self, other)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn min(self, other: Self) -> Self {
        Self::select(self.less(other), self, other)
    }
}

impl Mask for bool {
    #[cfg_attr(inline_lanes, inline(always))]
    fn any(self) -> bool {
        self
    }
}

macro_rules! scalar_real {
    ($float:ty) => {
        impl Real for $float {
            type Scalar = $float;
            type Mask = bool;

            #[cfg_attr(inline_lanes, inline(always))]
            fn splat(self, value: $float) -> Self {
                value
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn sqrt(self) -> Self {
                <$float>::sqrt(self)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn abs(self) -> Self {
                <$float>::abs(self)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn less(self, other: Self) -> bool {
                self < other
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn at_most(self, other: Self) -> bool {
                self <= other
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn equals(self, other: Self) -> bool {
                self == other
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
                if mask { if_true } else { if_false }
            }
        }
    };
}

macro_rules! vector_real {
    ($vector:ident, $mask:ident, $float:ty) => {
        impl<S: Simd> Mask for $mask<S> {
            #[cfg_attr(inline_lanes, inline(always))]
            fn any(self) -> bool {
                self.any_true()
            }
        }

        impl<S: Simd> Real for $vector<S> {
            type Scalar = $float;
            type Mask = $mask<S>;

            #[cfg_attr(inline_lanes, inline(always))]
            fn splat(self, value: $float) -> Self {
                <Self as SimdBase<S>>::splat(self.simd, value)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn sqrt(self) -> Self {
                SimdFloat::sqrt(self)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn abs(self) -> Self {
                SimdBase::abs(self)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn less(self, other: Self) -> Self::Mask {
                self.simd_lt(other)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn at_most(self, other: Self) -> Self::Mask {
                self.simd_le(other)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn equals(self, other: Self) -> Self::Mask {
                self.simd_eq(other)
            }
            #[cfg_attr(inline_lanes, inline(always))]
            fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self {
                mask.select(if_true, if_false)
            }
        }
    };
}

scalar_real!(f32);
scalar_real!(f64);
#[cfg(feature = "contacts")]
vector_real!(f32x8, mask32x8, f32);
vector_real!(f32x16, mask32x16, f32);
vector_real!(f64x8, mask64x8, f64);
