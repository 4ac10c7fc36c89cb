//! The law of a tyre, as a change to that of [friction](super::friction).
//!
//! Up to its peak, a tyre is a damper: it creeps at a speed that goes as its force, and as the speed at which it travels. That is a
//! compliance of its rows, which is stable however stiff it is, and vanishes at a standstill. Past the peak its limit falls.

use super::group::{Constraint, TireLaw, effective_mass, is_set};
use crate::{
    collision::tire::Tread,
    math::simd::{real::Real, vector::Vector},
    solver::lanes::Spatial,
};

/// The least that any figure of a curve counts as, and its fall, in peak slips.
const LEAST: f32 = 1e-3;

/// The most that a figure does.
const MOST: f32 = 1e3;

/// An impulse under this has no compliance, which would be past the range of `f32`.
const LEAST_LIMIT: f32 = 1e-12;

impl TireLaw<f32> {
    pub fn new(tread: &Tread, is_first: bool) -> Self {
        let peak_slips = tread.curves.map(|it| it.peak_slip.clamp(LEAST, MOST));
        Self {
            peak_slips,
            excesses: tread.curves.map(|it| it.peak.clamp(LEAST, MOST) - 1.0),
            falloffs: [0, 1].map(|axis| {
                (tread.curves[axis].skid_slip / peak_slips[axis] - 1.0).max(LEAST).recip()
            }),
            is_first: is_first.into(),
            ..Self::default()
        }
    }

    pub fn is_tire(&self) -> bool {
        self.peak_slips[0] > 0.0
    }
}

impl<R: Real<Scalar = f32>> TireLaw<R> {
    /// The multiple of the limit of a skid that it has along t, along u and about n.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn grips(&self) -> Vector<R> {
        Vector::new(self.gains[0] + 1.0, self.gains[1] + 1.0, self.gains[1] + 1.0)
    }

    /// The slip that a unit impulse leaves along t, along u and about n, if a skid has this `limit`. A twist is a forward slip that
    /// differs across a patch, of which `per_radius` is one over the radius.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn compliances(&self, limit: R, per_radius: R) -> Vector<R> {
        let per_limit = effective_mass(limit, limit.splat(LEAST_LIMIT));
        let forward = self.creeps[1] * per_limit;
        Vector::new(self.creeps[0] * per_limit, forward, forward * (per_radius * per_radius))
    }
}

impl<R: Real<Scalar = f32>> Constraint<R> {
    /// Reads the curves of the lanes that are `wanted`, at the slip that these `velocities` have. Within a pass a light wheel spins
    /// up and is stopped again by turns, which would be taken for a skid.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn read_tire(&mut self, velocities: &[Spatial<R>; 2], wanted: R::Mask) {
        let (motion, linear, tire) = (self.motion(velocities), &self.linear, &mut self.tire);
        let lever =
            Vector::select(is_set(tire.is_first), linear.sides[0].lever, linear.sides[1].lever);
        let (lever, spin) = (
            linear.frame.to_local(lever),
            Vector::new(motion.sliding.z, motion.pressing.y, motion.pressing.z),
        );
        let (rolling, zero) = (spin.cross(lever), tire.is_first.splat(0.0));
        let travel = [motion.sliding.x - rolling.y, motion.sliding.y - rolling.z];
        let speed = (travel[0] * travel[0] + travel[1] * travel[1]).sqrt();
        let (slips, mut squares) = ([motion.sliding.x, motion.sliding.y], zero);
        for axis in 0..2 {
            let at_peak = (tire.peak_slips[axis] * speed).max(self.law.tremor);
            let slip = slips[axis] * effective_mass(at_peak, zero.splat(LEAST_LIMIT));
            squares = squares + slip * slip;
        }
        let past_peak = (squares.sqrt() - 1.0).max(zero).min(zero.splat(MOST * MOST));
        for axis in 0..2 {
            let left = (zero.splat(1.0) - past_peak * tire.falloffs[axis]).max(zero);
            let creep = tire.peak_slips[axis] * speed / (tire.excesses[axis] + 1.0);
            tire.gains[axis] = R::select(wanted, tire.excesses[axis] * left, tire.gains[axis]);
            tire.creeps[axis] = R::select(wanted, creep, tire.creeps[axis]);
        }
    }
}
