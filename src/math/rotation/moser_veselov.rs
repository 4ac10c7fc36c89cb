//! Free rotation through a small angle: the preprocessed discrete Moser–Veselov map of order 6.
//!
//! Hairer and Vilmart, J. Phys. A 39 (2006). The plain map keeps L and the energy but runs at a
//! slightly wrong rate, which a change of the moments cancels. The usual step, a turn by ω·dt, is
//! no use here: it pumps in energy until the body spins about its thinnest axis.

use crate::math::simd::{
    real::{Mask, Real},
    vector::Vector,
};

/// The largest [`Invariants::phase_squared`] at which the map is as good as `f32`.
pub(crate) const MAX_PHASE_SQUARED: f32 = 0.45;

/// The squared phase above which the fixed point needs each further pass.
const EXTRA_PASSES: [f32; 3] = [0.02, 0.1, 0.25];

/// What free rotation leaves unchanged, for inverse principal moments `a` and `y` = L·dt in the
/// principal frame.
#[derive(Clone, Copy)]
pub(crate) struct Invariants<R> {
    /// The elementary symmetric polynomials of `a`.
    p1: R,
    p2: R,
    p3: R,
    /// Σ yᵢ².
    c: R,
    /// Σ aᵢyᵢ².
    h: R,
}

impl<R: Real> Invariants<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new(a: Vector<R>, y: Vector<R>) -> Self {
        let (squares, sum, product) = (y.mul_elements(y), a.x + a.y, a.x * a.y);
        Self {
            p1: sum + a.z,
            p2: product + sum * a.z,
            p3: product * a.z,
            c: squares.element_sum(),
            h: squares.dot(a),
        }
    }

    /// The square of the *phase*: an angle that bounds how far the spin and the wobble advance in the step.
    ///
    /// It is about 2.5·|ω|·dt for a compact body and more for a thin one. Being conserved, it never
    /// moves a free body from one method to another.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn phase_squared(self) -> R {
        self.p1 * self.h + self.p2 * self.c
    }
}

/// The `e` for which the quaternion (`e`, 1), normalised, turns the principal frame through a step.
///
/// Scale `a` to order one, and `y` inversely, or the products overflow.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn half_turn<R: Real<Scalar = f32>>(
    a: Vector<R>,
    y: Vector<R>,
    invariants: Invariants<R>,
) -> Vector<R> {
    let b = half_modified_moments(a, invariants);
    let fixed_point = FixedPoint {
        y,
        squares: b.mul_elements(b),
        differences: Vector::new(b.z - b.y, b.x - b.z, b.y - b.x),
    };
    let mut solution = y;
    for _ in 0..4 {
        solution = fixed_point.pass(solution);
    }
    let phase_squared = invariants.phase_squared();
    for limit in EXTRA_PASSES {
        let needed = phase_squared.splat(limit).less(phase_squared);
        if !needed.any() {
            break;
        }
        solution = Vector::select(needed, fixed_point.pass(solution), solution);
    }
    b.mul_elements(solution)
}

/// Half the inverse moments with which the map follows the true motion to order 6.
#[cfg_attr(inline_lanes, inline(always))]
fn half_modified_moments<R: Real<Scalar = f32>>(
    a: Vector<R>,
    Invariants { p1, p2, p3, c, h }: Invariants<R>,
) -> Vector<R> {
    let (p1h, p2h, p3h, p2c, p3c) = (p1 * h, p2 * h, p3 * h, p2 * c, p3 * c);
    let scale_4 = p2c - p1h * 2.0;
    let shift_4 = p2h - p3c * 2.0;
    let scale_6 = (p1h * (p1h - p2c) + p2c * p2c) * 2.0 - p2h * h + p3c * (h * 8.0 - p1 * c * 6.0);
    let shift_6 = p1h * (p3c * 8.0 - p2h) - p3h * h * 6.0 - p2c * (p2h + p3c);
    let scale = (scale_4 + scale_6 * 0.05) * (1.0 / 24.0);
    let shift = (shift_4 + shift_6 * 0.05) * (1.0 / 24.0);
    a * a.x.splat(0.5) + (a * scale + Vector::splat(shift))
}

/// Y = (1 + e·e)·y + Y × e, with eᵢ = bᵢYᵢ.
struct FixedPoint<R> {
    y: Vector<R>,
    squares: Vector<R>,
    differences: Vector<R>,
}

impl<R: Real> FixedPoint<R> {
    /// Each component uses the newest of the others, which about halves the passes.
    #[cfg_attr(inline_lanes, inline(always))]
    fn pass(&self, last: Vector<R>) -> Vector<R> {
        let (y, d) = (self.y, self.differences);
        let growth = y * self.squares.dot(last.mul_elements(last));
        let next_x = y.x + (growth.x + d.x * last.y * last.z);
        let next_y = y.y + (growth.y + d.y * last.z * next_x);
        let next_z = y.z + (growth.z + d.z * next_x * next_y);
        Vector::new(next_x, next_y, next_z)
    }
}
