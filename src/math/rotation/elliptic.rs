//! Jacobi's elliptic functions, and the integral of the third kind that goes with them.
//!
//! A series at a small argument is doubled back up to the real one. That takes only arithmetic and
//! square roots, so it runs in lanes, and its cost grows with the logarithm of the argument.

use core::ops::Mul;

use crate::math::simd::real::{Mask, Real};

/// A complex number that stands for its argument.
#[derive(Clone, Copy)]
pub(crate) struct Angle<R> {
    pub cos: R,
    pub sin: R,
}

impl<R: Real> Angle<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new(cos: R, sin: R) -> Self {
        Self { cos, sin }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn length(self) -> R {
        (self.cos * self.cos + self.sin * self.sin).sqrt()
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn normalized(self) -> Self {
        let scale = self.length().recip();
        Self::new(self.cos * scale, self.sin * scale)
    }
}

impl<R: Real> Mul for Angle<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.cos * other.cos - self.sin * other.sin,
            self.sin * other.cos + self.cos * other.sin,
        )
    }
}

/// The three functions at one argument.
#[derive(Clone, Copy)]
pub(crate) struct Jacobi<R> {
    pub sn: R,
    pub cn: R,
    pub dn: R,
}

/// One family of elliptic functions, and the angle g·∫ sn² / (1 + n·sn²) along it.
pub(crate) struct Elliptic<R> {
    /// The parameter, in 0..=1.
    pub m: R,
    /// 1 − m, found without cancellation, and above zero.
    pub complement: R,
    /// The characteristic, in 0..=1.
    pub n: R,
    /// ±√(n·(1 + n)·(n + m)), the factor that makes the integral's addition theorem an arctangent.
    pub g: R,
}

/// The series below are good to 1e-10 of the argument up to here.
const SERIES_LIMIT: f64 = 1.0 / 16.0;

/// More than any product of finite `f32` inputs needs. It ends the loop for the others.
const MAX_DOUBLINGS: u32 = 400;

impl<R: Real<Scalar = f64>> Elliptic<R> {
    /// The functions at `x` past `start`, and `offset` plus the angle gathered on the way.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn advance(&self, start: Jacobi<R>, x: R, offset: R) -> (Jacobi<R>, Angle<R>) {
        let (step, angle) = self.at(x, offset);
        let (Jacobi { sn: s0, cn: c0, dn: d0 }, Jacobi { sn: s, cn: c, dn: d }) = (start, step);
        // 1 − m·s0²·s², in a form that does not cancel as m nears 1.
        let scale = (c * c + s * s * d0 * d0).recip();
        let end = Jacobi {
            sn: (s0 * c * d + s * c0 * d0) * scale,
            cn: (c0 * c - s0 * s * d0 * d) * scale,
            dn: (d0 * d - self.m * s0 * s * c0 * c) * scale,
        };
        (end, angle * self.addition_angle(s0 * s, end))
    }

    /// The angle at u + v, less those at u and at v, given sn u · sn v and the functions at u + v.
    #[cfg_attr(inline_lanes, inline(always))]
    fn addition_angle(&self, sines: R, sum: Jacobi<R>) -> Angle<R> {
        Angle::new(
            self.n * (sum.sn * sum.sn - sines * sum.cn * sum.dn) + 1.0,
            self.g * sines * sum.sn,
        )
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn at(&self, x: R, offset: R) -> (Jacobi<R>, Angle<R>) {
        let size = x.abs().max(offset.abs());
        let (one, limit) = (x.splat(1.0), x.splat(SERIES_LIMIT));
        let mut share = one;
        for _ in 0..MAX_DOUBLINGS {
            let too_large = limit.less(size * share);
            if !too_large.any() {
                break;
            }
            share = R::select(too_large, share * 0.5, share);
        }

        let (mut value, mut angle) = self.series(x * share, offset * share);
        loop {
            let short = share.less(one);
            if !short.any() {
                return (value, angle);
            }
            let twice = self.doubled(value);
            let turned =
                (angle * angle * self.addition_angle(value.sn * value.sn, twice)).normalized();
            value = Jacobi {
                sn: R::select(short, twice.sn, value.sn),
                cn: R::select(short, twice.cn, value.cn),
                dn: R::select(short, twice.dn, value.dn),
            };
            angle = Angle::new(
                R::select(short, turned.cos, angle.cos),
                R::select(short, turned.sin, angle.sin),
            );
            share = share * 2.0;
        }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn series(&self, x: R, offset: R) -> (Jacobi<R>, Angle<R>) {
        let (m, n, x2) = (self.m, self.n, x * x);
        let sn_3 = (m + 1.0) * (1.0 / 6.0);
        let sn_5 = ((m + 14.0) * m + 1.0) * (1.0 / 120.0);
        let sn_7 = (((m + 135.0) * m + 135.0) * m + 1.0) * (1.0 / 5040.0);
        let sn = x - x * x2 * (sn_3 - x2 * (sn_5 - x2 * sn_7));

        // The integrand is sn² − n·sn⁴ + n²·sn⁶ − …
        let integral_5 = (sn_3 * 2.0 + n) * (1.0 / 5.0);
        let integral_7 = (sn_3 * sn_3 + sn_5 * 2.0 + n * (sn_3 * 4.0 + n)) * (1.0 / 7.0);
        let integral = x * x2 * (x2 * (x2 * integral_7 - integral_5) + 1.0 / 3.0);

        let t = offset + self.g * integral;
        let t2 = t * t;
        let sin = t * (t2 * (t2 * (t2 * (-1.0 / 5040.0) + 1.0 / 120.0) - 1.0 / 6.0) + 1.0);
        let cn_squared = -sn * sn + 1.0;
        let (cn, dn) = (cn_squared.sqrt(), (self.complement + m * cn_squared).sqrt());
        (Jacobi { sn, cn, dn }, Angle::new((-sin * sin + 1.0).sqrt(), sin))
    }

    /// Normalising keeps the identities between the three true through any number of doublings.
    #[cfg_attr(inline_lanes, inline(always))]
    fn doubled(&self, Jacobi { sn, cn, dn }: Jacobi<R>) -> Jacobi<R> {
        let (s2, c2) = (sn * sn, cn * cn);
        let (cos, sin) = (c2 * c2 - self.complement * s2 * s2, sn * cn * dn * 2.0);
        // Neither root waits for the other.
        let square = cos * cos + sin * sin;
        let (scale, dn) =
            (square.sqrt().recip(), (self.complement * square + self.m * cos * cos).sqrt());
        Jacobi { sn: sin * scale, cn: cos * scale, dn: dn * scale }
    }
}
