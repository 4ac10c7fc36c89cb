//! A step of ẋ = f − c·x, solved exactly, so that any damping is stable and decays at its true rate.
//!
//! With no damping it is the usual pair of half kicks around a drift.

use super::{real::Real, vector::Vector};

/// Below this c·dt the closed form loses digits by cancelling, and the series is as good as `f64`.
const SERIES_LIMIT: f64 = 1e-4;

/// The largest c·dt for which [`Decay::gentle`] is as good as `f32`.
pub(crate) const GENTLE_LIMIT: f32 = 0.25;

/// The weights of one step, with z = c·dt.
#[derive(Clone, Copy)]
pub(crate) struct Decay<R> {
    /// e⁻ᶻ.
    kept: R,
    /// (1 − e⁻ᶻ) / z.
    mean_kept: R,
    /// dt · (z − 1 + e⁻ᶻ) / z².
    late_time: R,
    /// dt · `mean_kept`.
    time: R,
    rate: R,
}

impl<R: Real> Decay<R> {
    /// By series, for `rate`·`dt` up to [`GENTLE_LIMIT`].
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn gentle(rate: R, dt: R) -> Self {
        let (z, one) = (rate * dt, dt.constant(1.0));
        let mut series = one;
        for order in [7.0, 6.0, 5.0, 4.0, 3.0] {
            series = one - z * dt.constant(1.0 / order) * series;
        }
        let late = series * dt.constant(0.5);
        let mean_kept = one - z * late;
        Self {
            kept: one - z * mean_kept,
            mean_kept,
            late_time: late * dt,
            time: mean_kept * dt,
            rate,
        }
    }

    /// The mean of x over the step, under the force at its start.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn mean(self, x: Vector<R>, force: Vector<R>) -> Vector<R> {
        x * self.mean_kept + force * self.late_time
    }

    /// That less x, with no loss of digits if x is large.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn mean_change(self, x: Vector<R>, force: Vector<R>) -> Vector<R> {
        (force - x * self.rate) * self.late_time
    }

    /// x at the end of the step, under a force that goes evenly from `first` to `last`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn end(self, x: Vector<R>, first: Vector<R>, last: Vector<R>) -> Vector<R> {
        // Rounding e⁻ᶻ itself would misstate a weak damping, and subtracting would a strong one.
        let weak = self.kept.constant(0.5).less(self.kept);
        Vector::select(
            weak,
            x + self.change(x, first, last),
            x * self.kept + self.push(first, last),
        )
    }

    /// That less x.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn change(self, x: Vector<R>, first: Vector<R>, last: Vector<R>) -> Vector<R> {
        self.push(first, last) - x * (self.rate * self.time)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn push(self, first: Vector<R>, last: Vector<R>) -> Vector<R> {
        first * self.time + (last - first) * self.late_time
    }
}

impl Decay<f64> {
    /// [`mean`](Self::mean) in one dimension.
    pub fn scalar_mean(self, x: f64, force: f64) -> f64 {
        self.mean(Vector::splat(x), Vector::splat(force)).x
    }

    /// [`end`](Self::end) in one dimension.
    pub fn scalar_end(self, x: f64, first: f64, last: f64) -> f64 {
        self.end(Vector::splat(x), Vector::splat(first), Vector::splat(last)).x
    }

    /// For any `rate` from zero up.
    pub fn new(rate: f64, dt: f64) -> Self {
        let z = rate * dt;
        if z < SERIES_LIMIT {
            return Self::gentle(rate, dt);
        }
        let mean_kept = -libm::expm1(-z) / z;
        Self {
            kept: libm::exp(-z),
            mean_kept,
            late_time: (1.0 - mean_kept) / rate,
            time: mean_kept * dt,
            rate,
        }
    }
}

/// Where the mean of x lies, from its start to its end, over a step with z = c·dt. It goes from a half to one as z grows.
pub(crate) fn lateness(z: f64) -> f64 {
    if z < 0.1 { 0.5 + z / 12.0 } else { -libm::expm1(-z).recip() - z.recip() }
}

/// The inverse of [`lateness`], to 0.3%, by Kröger's approximation (2015) to that of Langevin's function. It is zero for NaN.
#[cfg(feature = "fluids")]
pub(crate) fn decay_for_lateness(lateness: f64) -> f64 {
    let y = (2.0 * lateness - 1.0).clamp(0.0, 1.0);
    let square = y * y;
    let series = 3.0 - square * (6.0 + square * (1.0 - 2.0 * square)) / 5.0;
    (2.0 * y * series / (1.0 - square)).max(0.0)
}

/// The mean over a step of the share of x that is left, with z = c·dt.
#[cfg(feature = "fluids")]
pub(crate) fn mean_kept(z: f64) -> f64 {
    Decay::new(z, 1.0).mean_kept
}
