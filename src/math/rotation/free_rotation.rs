//! Free rotation through any angle, in closed form.
//!
//! Seen from the body, the direction u of L obeys u̇ = u × ω and circles the axis of the largest or
//! of the smallest moment: u = (A₁·cn, A₂·sn, A₃·dn), Jacobi's solution of Euler's equations. Since
//! L is fixed in the world, that leaves only the precession about L, an integral of the third kind.

use super::elliptic::{Angle, Elliptic, Jacobi};
use crate::math::simd::{
    real::Real,
    vector::{Quaternion, Vector},
};

/// A spin this close to a principal axis, in radians, counts as on it. It keeps squares in range.
const ON_AXIS: f64 = 1e-30;

/// The unit quaternion that turns the principal frame through a step with no torque.
///
/// `a` holds the inverse principal moments, and `y` is L·dt in the principal frame.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn free_turn<R: Real<Scalar = f64>>(a: Vector<R>, y: Vector<R>) -> Quaternion<R> {
    let (zero, one) = (a.x.splat(0.0), a.x.splat(1.0));
    let time = y.dot(y).sqrt();
    let u = y * time.max(one.splat(f64::MIN_POSITIVE)).recip();

    let drift =
        Vector::new((a.z - a.y) * u.y * u.z, (a.x - a.z) * u.z * u.x, (a.y - a.x) * u.x * u.y);
    let steady = drift.abs_sum().at_most(a.max_element() * ON_AXIS);

    // Steady lanes divide by zero below, and every such value is replaced before it is used.
    let axes = Axes::new(a, u);
    let (a1, a2, a3) = (axes.moment(a, 0), axes.moment(a, 1), axes.moment(a, 2));
    let (u1, u2, u3) = (u.dot(axes.0[0]), u.dot(axes.0[1]), u.dot(axes.0[2]));
    let (d21, d32, d31) = (a2 - a1, a3 - a2, a3 - a1);
    // With 2H = Σ aᵢuᵢ², these are 2H − a₁, 2H − a₂ and a₃ − 2H. All share the sign of d31.
    let gap1 = d21 * u2 * u2 + d31 * u3 * u3;
    let gap2 = d32 * u3 * u3 - d21 * u1 * u1;
    let gap3 = d31 * u1 * u1 + d32 * u2 * u2;

    let rate_squared = d32 * gap1;
    let per_rate_squared = rate_squared.recip();
    let (per_d31, per_d32) = (d31.recip(), d32.recip());
    let amplitude1 = (gap3 * per_d31).sqrt();
    let amplitude2 = (gap3 * per_d32).sqrt();
    let amplitude3 = (gap1 * per_d31).sqrt();
    let amplitude3 = R::select(u3.less(zero), -amplitude3, amplitude3);
    let start = Jacobi { sn: u2 / amplitude2, cn: u1 / amplitude1, dn: u3 / amplitude3 };
    let rate = -d31 * amplitude3 * amplitude1 / amplitude2;

    // The precession is measured with axis 1 or axis 3, whichever stays 45° or more away from L.
    // Its rate is a₃ − d31·f with the first and a₁ + d31·f with the second, f = n·sn² / (1 + n·sn²).
    let use_first = gap3.abs().at_most(gap1.abs());
    let figure = Vector::select(use_first, axes.0[0], axes.0[2]);
    let n = R::select(use_first, gap3 * d32 * per_rate_squared, d21 * per_d32);
    let elliptic = Elliptic {
        m: d21 * gap3 * per_rate_squared,
        complement: (d31 * gap2 * per_rate_squared).max(one.splat(ON_AXIS * ON_AXIS * ON_AXIS)),
        n,
        g: R::select(use_first, -d31, d31) * n * rate * per_rate_squared,
    };
    let elliptic = Elliptic {
        m: R::select(steady, zero, elliptic.m),
        complement: R::select(steady, one, elliptic.complement),
        n: R::select(steady, zero, elliptic.n),
        g: R::select(steady, zero, elliptic.g),
    };
    let start = Jacobi {
        sn: R::select(steady, zero, start.sn),
        cn: R::select(steady, one, start.cn),
        dn: R::select(steady, one, start.dn),
    };
    let mean_rate = R::select(steady, a.dot(u.mul_elements(u)), R::select(use_first, a3, a1));
    let (end, precession) =
        elliptic.advance(start, R::select(steady, zero, rate * time), mean_rate * time);

    let u_end = axes.0[0] * (amplitude1 * end.cn)
        + axes.0[1] * (amplitude2 * end.sn)
        + axes.0[2] * (amplitude3 * end.dn);
    Quaternion::select(steady, about(u, precession), carry(figure, u, u_end, precession))
        .normalized()
}

/// The principal axes as a right-handed set: 3 is the one that L circles, and 2 is the middle one.
struct Axes<R>([Vector<R>; 3]);

impl<R: Real<Scalar = f64>> Axes<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    fn new(a: Vector<R>, u: Vector<R>) -> Self {
        let (zero, one) = (a.x.splat(0.0), a.x.splat(1.0));
        let (x, y, z) = (
            Vector::new(one, zero, zero),
            Vector::new(zero, one, zero),
            Vector::new(zero, zero, one),
        );
        let (least, most) = (a.min_element(), a.max_element());
        // Ties are broken from opposite ends, so the two always differ.
        let low = Vector::select(a.x.equals(least), x, Vector::select(a.y.equals(least), y, z));
        let high = Vector::select(a.z.equals(most), z, Vector::select(a.y.equals(most), y, x));
        let middle = a.dot(Vector::splat(one) - low - high);
        let (u_low, u_high) = (u.dot(low), u.dot(high));
        let circles_high =
            ((middle - least) * u_low * u_low).less((most - middle) * u_high * u_high);
        let (first, third) =
            (Vector::select(circles_high, low, high), Vector::select(circles_high, high, low));
        Self([first, third.cross(first), third])
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn moment(&self, a: Vector<R>, index: usize) -> R {
        a.dot(self.0[index].mul_elements(self.0[index]))
    }
}

/// The turn that takes `end` back to `start` and precesses `figure` about it. Not normalised.
#[cfg_attr(inline_lanes, inline(always))]
fn carry<R: Real<Scalar = f64>>(
    figure: Vector<R>,
    start: Vector<R>,
    end: Vector<R>,
    precession: Angle<R>,
) -> Quaternion<R> {
    let (start_height, end_height) = (figure.dot(start), figure.dot(end));
    let to_start = Quaternion::new(figure.cross(start), start_height + 1.0);
    let from_end = Quaternion::new(end.cross(figure), end_height + 1.0);
    let azimuth =
        Angle::new(start.dot(end) - start_height * end_height, from_end.v.dot(start) * -1.0);
    to_start * about(figure, precession * azimuth) * from_end
}

/// The turn by `angle` about the unit vector `axis`. Not normalised.
#[cfg_attr(inline_lanes, inline(always))]
fn about<R: Real<Scalar = f64>>(axis: Vector<R>, angle: Angle<R>) -> Quaternion<R> {
    // tan(θ/2) = sin / (1 + cos) = (1 − cos) / sin. Each form cancels on one half of the circle.
    let far = angle.cos.less(angle.cos.splat(0.0));
    let long = angle.length() + angle.cos.abs();
    Quaternion::new(axis * R::select(far, long, angle.sin), R::select(far, angle.sin, long))
}
