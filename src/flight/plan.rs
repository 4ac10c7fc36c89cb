//! Choosing how a flight is stepped, and how long its steps may be.

use bevy::math::DVec3;

use super::{
    body::{Flight, Method},
    sky::Sky,
};
use crate::math::{
    geometry::tensor::trace,
    motion::kepler::time_to_close,
    rotation::{freedom::RotationFreedom, inertia::reciprocal_or_zero},
};

/// The radians of its orbit that a step may cover: with straight drifts, and with Kepler's.
const STRAIGHT_PHASE: f64 = 0.002;
const KEPLER_PHASE: f64 = 0.01;

/// The radians that a body may turn in a step: under its own torque or thrust, and under the tide alone.
const DRIVEN_TURN: f64 = 0.02;
const TIDAL_TURN: f64 = 0.05;

/// Through so many radians of an orbit, no pull more than doubles.
pub(crate) const STEADY_PHASE: f64 = 0.25;

/// A body that spins so many times as fast as it orbits is too stiff for the tide, which has about a thousandth of its energy.
const STIFF_SPIN: f64 = 50.0;

/// Unless the tide is more than this share of the pull, as beside a toy planet.
const STRONG_TIDE: f64 = 1e-4;

/// Moments that differ by less than this share are the same.
const SAME_MOMENT: f64 = 1e-6;

/// An orbit that would reach the inside of its attractor in fewer ticks is stepped straight.
const MIN_ORBIT_TICKS: f64 = 16.0;

#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub method: Method,
    /// The longest that a step may be, and the time for which all this holds. Either may be infinite.
    pub step: f64,
    pub horizon: f64,
}

impl Plan {
    /// No step is shorter than a `tick`.
    pub fn new(flight: &Flight, sky: &Sky, tick: f64) -> Self {
        let (state, forces) = (&flight.state, &flight.forces);
        let (rigid, center) = (&state.rigid, state.world_center());
        let rate = sky.rate(flight.entity, center, rigid.velocity, flight.gravity_scale);
        let (primary, time_outside) = primary_of(flight, sky, tick).unzip();
        let spin = rigid.angular_velocity().length();
        let has_tide = feels_tide(flight, sky, spin);
        let is_perturbed = primary.is_none_or(|index| {
            has_tide
                || sky.pulling(flight.entity).count() > 1
                || sky.0[index].acceleration != DVec3::ZERO
                || [forces.gravity, forces.force, forces.local_force] != [DVec3::ZERO; 3]
                || forces.linear_damping > 0.0
        });

        let (mut step, mut horizon) = (f64::INFINITY, time_outside.unwrap_or(f64::INFINITY));
        if is_perturbed && rate > 0.0 {
            let phase = if primary.is_some() { KEPLER_PHASE } else { STRAIGHT_PHASE };
            step = phase / rate.max(forces.linear_damping);
            horizon = horizon.min(STEADY_PHASE / rate);
        }
        if has_tide {
            step = step.min(TIDAL_TURN / spin);
        }
        if let Some(rate) = driven_rate(flight) {
            step = step.min(DRIVEN_TURN / (spin + rate));
            if rate > 0.0 {
                // By then its spin may have doubled.
                horizon = horizon.min((spin + rate) / (rate * rate));
            }
        }
        if state.anchor.is_some() {
            step = tick;
        }
        let method = Method { primary, is_perturbed, has_tide };
        Self { method, step: step.max(tick), horizon: horizon.max(tick) }
    }

    /// The number of steps in `seconds`.
    pub fn steps(&self, seconds: f64) -> f64 {
        (seconds / self.step).ceil().max(1.0)
    }

    /// Takes `flight` through `seconds`, which are within the horizon.
    pub fn fly(&self, flight: &mut Flight, sky: &Sky, seconds: f64) {
        let steps = self.steps(seconds);
        let dt = seconds / steps;
        (0..steps as u32)
            .for_each(|index| flight.step(sky, self.method, f64::from(index) * dt, dt));
    }
}

/// The attractor with the steepest field, if Kepler's orbit holds about it, and a time for which it does.
fn primary_of(flight: &Flight, sky: &Sky, tick: f64) -> Option<(usize, f64)> {
    let position = flight.state.rigid.position;
    let steepness = |index: usize| sky.0[index].attractor.gradient(position).abs();
    let pulling = sky.pulling(flight.entity).map(|(index, _)| index);
    let index = pulling.max_by(|&one, &other| steepness(one).total_cmp(&steepness(other)))?;
    let (source, locked) = (&sky.0[index], 1.0 - flight.state.free_axes);
    let (orbit, radius) = (flight.orbit_about(&source.attractor), source.attractor.radius);
    let (outward, distance) = orbit.offset.normalize_and_length();
    let leaves_plane = [orbit.offset, orbit.velocity, source.acceleration].map(|it| it * locked);
    if orbit.strength == 0.0 || distance <= radius || leaves_plane != [DVec3::ZERO; 3] {
        return None;
    }
    if orbit.apsides()[0] >= radius {
        return Some((index, f64::INFINITY));
    }
    let most = orbit.strength.abs() / (radius * radius) + flight.held_acceleration().length();
    let time = time_to_close(distance - radius, -orbit.velocity.dot(outward), most);
    (time >= MIN_ORBIT_TICKS * tick).then_some((index, time))
}

/// It is judged where the body comes nearest, so the answer is the same all along an orbit.
pub(super) fn feels_tide(flight: &Flight, sky: &Sky, spin: f64) -> bool {
    let moments = DVec3::from(flight.inertia.inverse_moments).map(reciprocal_or_zero);
    let spread = moments.max_element() - moments.min_element();
    flight.gravity_scale != 0.0
        && spread > SAME_MOMENT * moments.max_element()
        && sky.pulling(flight.entity).any(|(_, source)| {
            let orbit = flight.orbit_about(&source.attractor);
            let is_felt_at = |distance: f64| {
                let square = distance * distance;
                spin * spin * square * distance < STIFF_SPIN * STIFF_SPIN * orbit.strength.abs()
                    || spread > STRONG_TIDE * flight.state.mass * square
            };
            is_felt_at(source.attractor.radius) && is_felt_at(orbit.apsides()[0])
        })
}

/// The root of the angular acceleration that it may have. `None` if nothing depends on how it is turned, and its turning has a closed form.
fn driven_rate(flight: &Flight) -> Option<f64> {
    let (rigid, forces) = (&flight.state.rigid, &flight.forces);
    let arms = forces.force_arms.to_cols_array().map(f64::abs).into_iter().sum::<f64>();
    let torque = forces.torque.length() + forces.local_torque.length() + arms;
    let is_driven = torque > 0.0
        || forces.local_force != DVec3::ZERO
        || matches!(rigid.freedom, RotationFreedom::TwoAxes { .. });
    is_driven.then(|| (torque * trace(flight.state.inverse_inertia())).sqrt())
}
