//! Arithmetic that is written once, for one body and for SIMD lanes of them.

pub(crate) mod decay;
pub(crate) mod dispatch;
pub(crate) mod real;
pub(crate) mod vector;
