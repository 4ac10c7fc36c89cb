//! The law of drag and lift, for lanes and for one body alike. All is in the body's axes.

use super::components::Fluid;
use crate::math::simd::{
    real::Real,
    vector::{Basis, Symmetric, Vector},
};

/// A speed or a spin under this has no direction.
const STILL: f32 = 1e-18;

/// A lift coefficient that a game has set fades once the equator has under this share of the speed, or rounding would curl a ball with no spin.
const ONSET: f32 = 1e-4;

/// How a rigid surface resists a fluid. The forces are for a density of two.
#[derive(Clone, Copy, Default)]
pub(crate) struct Resistance<R> {
    /// From the velocity of its centre of pressure, times that speed, to the force against it.
    pub pull: Symmetric<R>,
    /// From its spin to what that centre's velocity has over that of the origin.
    pub lever: Basis<R>,
    /// From its spin, times the speed of its surface, to the torque against it.
    pub twist: Symmetric<R>,
    /// From the direction of its travel to how far the centre of pressure moves ahead. That turns a plate broadside.
    pub lead: Symmetric<R>,
    /// ω · `gyration` · ω is the mean square of the speed that a spin gives its surface.
    pub gyration: Symmetric<R>,
    /// The area that it shows along each axis: that of the faces which are square to it, and of the rest.
    pub shadows: [Vector<R>; 2],
    /// The coefficients that a game has set, on the area that it shows to the flow.
    pub drag: R,
    pub lift: R,
    /// From ρ·ω × v to the Magnus force of a slow spin.
    pub magnus: R,
    /// From the viscosity to the force at a unit speed, as for a ball of its area.
    pub stokes: R,
}

/// The fluid that a surface is in.
#[derive(Clone, Copy)]
pub(crate) struct Medium<R> {
    pub density: R,
    /// The force at a unit speed that does not go by inertia, in N·s/m.
    pub damping: R,
}

/// The law at one velocity, as a linear one. The symmetric parts of its matrices are never negative.
#[derive(Clone, Copy)]
pub(crate) struct Law<R> {
    /// From the spin to what the velocity of the centre of pressure has over that of the pivot.
    pub lever: Basis<R>,
    /// That velocity, through the fluid.
    pub travel: Vector<R>,
    /// From that to the force against it.
    pub pull: Basis<R>,
    /// From the spin to the torque against it.
    pub twist: Basis<R>,
}

impl<R: Real> Resistance<R> {
    /// The area that it shows along `way`, times the length of that.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn shadow(&self, way: Vector<R>) -> R {
        let round = self.shadows[1].mul_elements(way);
        self.shadows[0].mul_elements(way).abs_sum() + round.dot(round).sqrt()
    }

    /// The law when the pivot has a `velocity` through the `medium`, and the body's origin is at `origin` from the pivot.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn law(
        &self,
        origin: Vector<R>,
        velocity: Vector<R>,
        spin: Vector<R>,
        medium: Medium<R>,
    ) -> Law<R> {
        let (still, half) = (self.drag.constant(STILL), medium.density * self.drag.constant(0.5));
        let lever = self.lever + Basis::crossing(-origin);
        let heading = velocity + lever.to_world(spin);
        let lead = self.lead.times(heading) * heading.dot(heading).sqrt().max(still).recip();
        let travel = heading + spin.cross(lead);

        let (squared, swirl) = (travel.dot(travel), spin.dot(self.gyration.times(spin)).abs());
        let (speed, swept) = (squared.sqrt(), self.shadow(travel));
        // The lift coefficient of a ball is S / (1 + 2·S), where S is the speed of its equator over its own.
        let twice_equator = (swirl * half.constant(6.0)).sqrt();
        let saturation = speed / (speed + twice_equator).max(still);
        let onset =
            twice_equator / twice_equator.max(speed * half.constant(2.0 * ONSET)).max(still);
        let curl = medium.density * self.magnus * saturation
            + half * self.lift * onset * swept / spin.dot(spin).sqrt().max(still);
        Law {
            lever: lever + Basis::crossing(-lead),
            travel,
            pull: self.pull.full() * (half * speed)
                + Basis::diagonal(half * self.drag * swept + medium.damping)
                + Basis::crossing(spin * -curl),
            twist: self.twist.full() * (half * (squared + swirl).sqrt())
                + self.gyration.full() * (medium.damping + medium.damping),
        }
    }
}

impl<R: Real> Law<R> {
    /// The force, and the torque about the pivot, at the `spin` that it is for.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn load(&self, spin: Vector<R>) -> [Vector<R>; 2] {
        let force = -self.pull.to_world(self.travel);
        [force, self.lever.to_local(force) - self.twist.to_world(spin)]
    }
}

impl Resistance<f64> {
    pub fn medium(&self, fluid: &Fluid) -> Medium<f64> {
        Medium { density: fluid.density.into(), damping: self.stokes * f64::from(fluid.viscosity) }
    }

    pub fn packed(&self) -> Packed {
        let (Basis { x, y, z }, [flat, round]) = (self.lever, self.shadows);
        let tensors = [self.pull, self.twist, self.lead, self.gyration]
            .map(|it| [it.diagonal, it.off_diagonal]);
        let vectors = tensors.into_iter().flatten().chain([x, y, z, flat, round]);
        let mut values = vectors.flat_map(|it| [it.x, it.y, it.z]).chain([
            self.drag,
            self.lift,
            self.magnus,
            self.stokes,
        ]);
        Packed(core::array::from_fn(|_| {
            core::array::from_fn(|_| values.next().unwrap_or(0.0) as f32)
        }))
    }
}

/// A [`Resistance`], in rows that lanes can load.
#[derive(Clone, Copy)]
pub(crate) struct Packed(pub [[f32; 4]; Self::ROWS]);

impl Packed {
    pub const ROWS: usize = 11;

    pub fn precise(&self) -> Resistance<f64> {
        let mut rows = [[0.0; 4]; Self::ROWS];
        for (precise, &value) in rows.as_flattened_mut().iter_mut().zip(self.0.as_flattened()) {
            *precise = value.into();
        }
        Resistance::unpack(&rows)
    }
}

impl<R: Real> Resistance<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn unpack(rows: &[[R; 4]; Packed::ROWS]) -> Self {
        #[cfg_attr(inline_lanes, inline(always))]
        fn vector<R: Real>(values: &[R], index: usize) -> Vector<R> {
            Vector::new(values[3 * index], values[3 * index + 1], values[3 * index + 2])
        }
        #[cfg_attr(inline_lanes, inline(always))]
        fn tensor<R: Real>(values: &[R], index: usize) -> Symmetric<R> {
            Symmetric {
                diagonal: vector(values, 2 * index),
                off_diagonal: vector(values, 2 * index + 1),
            }
        }
        let values = rows.as_flattened();
        Self {
            pull: tensor(values, 0),
            twist: tensor(values, 1),
            lead: tensor(values, 2),
            gyration: tensor(values, 3),
            lever: Basis { x: vector(values, 8), y: vector(values, 9), z: vector(values, 10) },
            shadows: [vector(values, 11), vector(values, 12)],
            drag: values[39],
            lift: values[40],
            magnus: values[41],
            stokes: values[42],
        }
    }
}
