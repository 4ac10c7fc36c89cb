//! The step in `f64` for any body: one at a surface, one with wings, or one so light that the fluid stops it within a tick.
//!
//! The body is held at its pose halfway through the tick, which keeps the energy of buoyancy. One that would cross its own draught in
//! that time is held where it ends, which is found by Newton's method. What comes of that is handed on as a steady force and a damping that
//! take the body the same way.

use bevy::math::{DAffine3, DMat3, DVec3};

use super::{
    components::Fluid,
    hull::Hull,
    immersed::{Course, Immersed},
    linear::Pair,
    wet::Wetter,
};
use crate::{
    body::{Fault, state::BodyState},
    math::{
        geometry::tensor::{mapped, rotation_matrix},
        motion::rigid::ExternalForces,
        simd::decay::{decay_for_lateness, mean_kept},
    },
};

/// A body crosses a surface if it rises or sinks by this share of its draught in a tick.
const CROSSING: f64 = 0.5;

/// Its rise is then found in up to so many steps, to this share of its draught.
const MAX_STEPS: usize = 24;
const TOLERANCE: f64 = 0.02;

/// What the fluids do throughout a tick, in the world. The torque is about the pivot.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    pub force: DVec3,
    pub torque: DVec3,
    pub linear_damping: f64,
    pub angular_damping: f64,
}

impl Load {
    #[inline]
    pub fn added_to(&self, forces: ExternalForces) -> ExternalForces {
        ExternalForces {
            force: forces.force + self.force,
            torque: forces.torque + self.torque,
            linear_damping: (forces.linear_damping + self.linear_damping).max(0.0),
            angular_damping: (forces.angular_damping + self.angular_damping).max(0.0),
            ..forces
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Loads {
    /// It has the true force at the velocity that the body starts with. A contact or a joint may keep it at that.
    pub held: Load,
    /// What to add to that if nothing does.
    pub in_flight: Load,
    /// Whether a surface bears it up.
    pub is_afloat: bool,
}

/// The fluids that a body is among.
pub(super) enum Surroundings<'a> {
    One(Fluid),
    /// The surface of some may cut it.
    Several(Wetter<'a>),
}

/// What acts on the body `state` under `forces` in a tick of `dt`.
pub(super) fn step(
    hull: &Hull,
    (state, forces): (&BodyState, &ExternalForces),
    gravity: DVec3,
    surroundings: &Surroundings,
    dt: f64,
) -> Result<Loads, Fault> {
    let midway = state.midway(dt);
    let axes = rotation_matrix(midway.rigid.spin.rotation);
    let (back, pivot, up) = (axes.transpose(), state.local_pivot, -gravity.normalize_or_zero());
    let mobility = [DMat3::from_diagonal(state.rigid.inverse_mass), midway.inverse_inertia()]
        .map(|it| mapped(it, back));
    let (acceleration, torque) = midway.rigid.acceleration_and_torque(forces);
    let others = Pair(back * acceleration * state.mass, back * torque);
    let start = Pair(back * state.rigid.velocity, back * midway.rigid.angular_velocity());

    // The body halfway through the tick, or else at the end of a `rise`.
    let try_at = |rise: Option<f64>| {
        let mut body = Immersed::new(state.mass, mobility, pivot, back * gravity, dt);
        match surroundings {
            Surroundings::One(fluid) => {
                body.surround(hull, fluid, back * fluid.velocity.as_dvec3())
            }
            Surroundings::Several(wetter) => {
                let shift = rise.map_or(0.0, |rise| rise - state.rigid.velocity.dot(up) * dt / 2.0);
                let to_world = DAffine3::from_mat3_translation(
                    axes,
                    midway.rigid.position - axes * pivot + up * shift,
                );
                let rising = back * up * (rise.unwrap_or(0.0) / dt);
                for part in &hull.parts {
                    wetter.for_each_piece(part, &to_world, |wet| {
                        body.wet(part, &wet, back * wet.fluid.velocity.as_dvec3(), rising)
                    })?;
                }
            }
        }
        let law = body.law(start);
        let course = body.fly(start, others, &law, hull.reach + pivot.length());
        Ok::<_, Fault>((body, law, course))
    };
    let momenta = [state.rigid.velocity * state.mass, state.rigid.spin.momentum];
    // A damping acts on all the momentum, so the force makes up for what it takes at the start.
    let load = |Pair(force, torque): Pair, decays: [f64; 2]| Load {
        force: axes * force + momenta[0] * (decays[0] / dt),
        torque: axes * torque + momenta[1] * (decays[1] / dt),
        linear_damping: decays[0] / dt,
        angular_damping: decays[1] / dt,
    };

    let (mut body, law, mut course) = try_at(None)?;
    // What is held is damped only as far as an explicit step would overshoot.
    let first_rates = body.rates(&law);
    let overshoots =
        [0, 1].map(|side| ((2.0 * first_rates[side]).max(course.rates[side]) * dt).max(1.0));
    let held = load(law.at(start) + body.buoyancy, overshoots.map(|it| it - it.recip()));

    if let Surroundings::Several(wetter) = surroundings {
        let rise_of = |course: &Course| (start.0 + course.mean_change.0).dot(back * up) * dt;
        let (mut rise, mut bracket) = (rise_of(&course), f64::NEG_INFINITY..f64::INFINITY);
        let draught = hull.draught(back * up, state.mass / wetter.greatest_density());
        for _ in 0..if draught > 0.0 && rise.abs() > CROSSING * draught { MAX_STEPS } else { 0 } {
            (body, _, course) = try_at(Some(rise))?;
            let found = rise_of(&course);
            if (found - rise).abs() <= TOLERANCE * draught || !found.is_finite() {
                break;
            }
            *if found > rise { &mut bracket.start } else { &mut bracket.end } = rise;
            let is_well_inside = (found - rise).abs() < (bracket.end - bracket.start) / 2.0;
            rise = if is_well_inside { found } else { bracket.start.midpoint(bracket.end) };
        }
    }

    let Course { impulse, mean_change, rates } = course;
    let change = body.response(impulse);
    let ends = [(mean_change.0, change.0, impulse.0), (mean_change.1, change.1, impulse.1)];
    let decays = [0, 1].map(|side| {
        let (mean, end, impulse) = ends[side];
        decay_for_lateness(mean.dot(impulse) / end.dot(impulse)).min(2.0 * rates[side] * dt)
    });
    let steady =
        Pair(impulse.0 / mean_kept(decays[0]), impulse.1 / mean_kept(decays[1])) * dt.recip();
    let flying = load(steady - others, decays);
    let in_flight = Load {
        force: flying.force - held.force,
        torque: flying.torque - held.torque,
        linear_damping: flying.linear_damping - held.linear_damping,
        angular_damping: flying.angular_damping - held.angular_damping,
    };
    let is_finite = (in_flight.force + in_flight.torque).is_finite();
    is_finite
        .then_some(Loads { held, in_flight, is_afloat: body.is_afloat() })
        .ok_or(Fault::Overflow)
}
