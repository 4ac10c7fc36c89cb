//! Kepler's orbit through any time, in closed form.
//!
//! It is in universal variables (Danby, *Fundamentals of Celestial Mechanics*, 1988, section 6.9), so one formula serves every conic, a
//! straight fall, and a repulsion.

use core::f64::consts::TAU;

use bevy::math::DVec3;

/// Bisection alone would settle in fewer.
const MAX_ITERATIONS: usize = 200;

/// The anomaly has been found once a step changes it by less than this share.
const TOLERANCE: f64 = 1e-14;

/// The time of an escape grows as the exponential of this. Much past it, a product in Halley's step overflows, and the step reads as zero.
const MAX_HYPERBOLIC_ANOMALY: f64 = 200.0;

/// A point beside an attractor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Orbit {
    /// It is not zero.
    pub offset: DVec3,
    pub velocity: DVec3,
    /// G·M.
    pub strength: f64,
}

impl Orbit {
    /// The same orbit `dt` later, which is not negative.
    pub fn after(&self, mut dt: f64) -> Self {
        let Self { offset, velocity, strength } = *self;
        let (start, radial, binding) = (offset.length(), offset.dot(velocity), self.binding());
        let widest = if binding > 0.0 { TAU } else { MAX_HYPERBOLIC_ANOMALY };
        let (mut low, mut high) = (0.0, widest / binding.abs().sqrt());
        if binding > 0.0 {
            dt %= high * strength / binding;
        }
        // The time rises with the anomaly, at the rate of the distance. So Halley's method can be kept within a bracket.
        let (excess, mut anomaly) = (strength - binding * start, (dt / start).min(high));
        let (mut last_step, mut g) = (f64::INFINITY, [0.0; 4]);
        for _ in 0..MAX_ITERATIONS {
            g = universal_functions(binding, anomaly);
            let late = start * anomaly + radial * g[2] + excess * g[3] - dt;
            let distance = start + radial * g[1] + excess * g[2];
            let step = late / (distance - 0.5 * late * (radial * g[0] + excess * g[1]) / distance);
            if step.abs().min(high - low) <= TOLERANCE * anomaly {
                break;
            }
            *if late < 0.0 { &mut low } else { &mut high } = anomaly;
            let is_converging =
                low < anomaly - step && anomaly - step < high && step.abs() < 0.5 * last_step;
            let next = if is_converging {
                anomaly - step
            } else {
                (0.5 * (low + high)).min(2.0 * anomaly)
            };
            (last_step, anomaly) = ((next - anomaly).abs(), next);
        }
        let distance = start + radial * g[1] + excess * g[2];
        Self {
            offset: offset + velocity * (start * g[1] + radial * g[2])
                - offset * (strength * g[2] / start),
            velocity: velocity
                - (offset * (g[1] / start) + velocity * g[2]) * (strength / distance),
            strength,
        }
    }

    /// Twice the energy that each kilogram lacks to escape.
    fn binding(&self) -> f64 {
        2.0 * self.strength / self.offset.length() - self.velocity.length_squared()
    }

    /// The least and the greatest distance that it will have.
    pub fn apsides(&self) -> [f64; 2] {
        let (swirl, binding) = (self.offset.cross(self.velocity).length_squared(), self.binding());
        let root = (self.strength * self.strength - binding * swirl).max(0.0).sqrt();
        match () {
            () if binding > 0.0 => {
                [swirl / (self.strength + root), (self.strength + root) / binding]
            }
            () if self.offset.dot(self.velocity) >= 0.0 => [self.offset.length(), f64::INFINITY],
            () if self.strength > 0.0 => [swirl / (self.strength + root), f64::INFINITY],
            () => [(self.strength - root) / binding, f64::INFINITY],
        }
    }
}

/// sⁿ·cₙ(β·s²) for n from 0 to 3, where cₙ are Stumpff's functions. Their series is summed at a quarter of the argument, as often as it takes.
fn universal_functions(binding: f64, anomaly: f64) -> [f64; 4] {
    let (mut z, mut halvings) = (binding * anomaly * anomaly, 0);
    while z.abs() > 0.1 && z.is_finite() {
        (z, halvings) = (z / 4.0, halvings + 1);
    }
    let series = |n: f64| {
        [12.0, 10.0, 8.0, 6.0, 4.0, 2.0]
            .into_iter()
            .fold(1.0, |rest, k| 1.0 - z * rest * (1.0 / ((n + k - 1.0) * (n + k))))
    };
    let (mut c2, mut c3) = (series(2.0) / 2.0, series(3.0) / 6.0);
    let (mut c0, mut c1) = (1.0 - z * c2, 1.0 - z * c3);
    for _ in 0..halvings {
        z *= 4.0;
        (c3, c2, c1) = ((c2 + c0 * c3) / 4.0, c1 * c1 / 2.0, c0 * c1);
        c0 = 1.0 - z * c2;
    }
    [c0, c1 * anomaly, c2 * anomaly * anomaly, c3 * anomaly * anomaly * anomaly]
}

/// The time that it takes to close a `gap`, from a `speed` and with an `acceleration` toward it that is not negative.
pub(crate) fn time_to_close(gap: f64, speed: f64, acceleration: f64) -> f64 {
    if gap <= 0.0 {
        return 0.0;
    }
    2.0 * gap / (speed + (speed * speed + 2.0 * acceleration * gap).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By Runge and Kutta's method, with steps that follow the distance. Also returns the least and the greatest of that.
    fn integrate(orbit: Orbit, seconds: f64) -> (DVec3, DVec3, [f64; 2]) {
        let rates = |x: DVec3, v: DVec3| (v, x * (-orbit.strength / x.length().powi(3)));
        let (mut x, mut v, mut left) = (orbit.offset, orbit.velocity, seconds);
        let mut range = [x.length(); 2];
        while left > 0.0 {
            let pace = v.length() + (orbit.strength.abs() / x.length()).sqrt();
            let h = (1e-3 * x.length() / pace).min(left);
            let a = rates(x, v);
            let b = rates(x + a.0 * h / 2.0, v + a.1 * h / 2.0);
            let c = rates(x + b.0 * h / 2.0, v + b.1 * h / 2.0);
            let d = rates(x + c.0 * h, v + c.1 * h);
            x += (a.0 + 2.0 * (b.0 + c.0) + d.0) * h / 6.0;
            v += (a.1 + 2.0 * (b.1 + c.1) + d.1) * h / 6.0;
            (left, range) = (left - h, [range[0].min(x.length()), range[1].max(x.length())]);
        }
        (x, v, range)
    }

    #[test]
    fn every_kind_of_conic_agrees_with_an_integration() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..300 {
            let mut vector = || DVec3::from_array([(); 3].map(|()| 2.0 * random.f64() - 1.0));
            let (offset, heading, draws) = (vector().normalize(), vector().normalize(), vector());
            let speed = match case % 4 {
                0 => 2_f64.sqrt() * (1.0 + 1e-9 * draws.x),
                _ => 2_f64.powf(2.0 * draws.x),
            };
            let strength = if case % 5 == 0 { -1.0 } else { 1.0 };
            let orbit = Orbit { offset, velocity: heading * speed, strength };
            let seconds = 10_f64.powf(2.5 * draws.y - 1.0);
            let (end, (offset, velocity, range)) =
                (orbit.after(seconds), integrate(orbit, seconds));
            assert!(end.offset.distance(offset) < 1e-6 * offset.length(), "{orbit:?}, {seconds}");
            assert!(end.velocity.distance(velocity) < 1e-6 * velocity.length(), "{orbit:?}");
            let [least, most] = orbit.apsides();
            assert!(least < range[0] * (1.0 + 1e-9) && range[1] < most * (1.0 + 1e-9), "{orbit:?}");
        }
    }

    #[test]
    fn an_escape_keeps_its_energy_for_any_time() {
        let orbit = Orbit { offset: DVec3::X, velocity: DVec3::new(-1.0, 2.0, 0.0), strength: 1.0 };
        for seconds in (30..150).map(|it| 10_f64.powf(f64::from(it) / 10.0)).chain([0.0]) {
            let end = orbit.after(seconds);
            assert!((end.binding() / orbit.binding() - 1.0).abs() < 1e-9);
            assert!((end.offset.length() / (3_f64.sqrt() * seconds).max(1.0) - 1.0).abs() < 0.01);
        }
    }
}
