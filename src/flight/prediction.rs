//! The system parameter through which a game looks ahead.

use bevy::{ecs::system::SystemParam, math::DVec3, prelude::*};

#[cfg(feature = "fluids")]
use super::{
    body::Method,
    plan::{STEADY_PHASE, feels_tide},
};
use super::{
    body::{Flight, read_sky},
    plan::Plan,
    sky::Sky,
};
use crate::{
    body::state::BodyType,
    forces::{ForcesError, attractors::AttractorReader, prepare::BodyPreparer},
};
#[cfg(feature = "fluids")]
use crate::{
    fluids::reader::FluidReader,
    math::motion::{kepler::time_to_close, rigid::RigidState},
};

/// The most steps from one point to the next: those of an hour of ticks at 64 Hz, or so.
const MAX_STEPS: f64 = 262_144.0;

/// Tells where a body will be, and how it will be turned, if it touches nothing.
///
/// It takes in gravity and attractors, the forces and the damping that the body holds, its queued impulses, its mount and any fluids. It leaves
/// out contacts, joints, [`Steering`](crate::Steering), the motion of a parent, and what a game has yet to do.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # #[derive(Component)]
/// # struct Ship;
/// fn look_ahead(mut prediction: Prediction, ship: Single<Entity, With<Ship>>) -> Result {
///     // A point for every ten seconds, had it just been given a kick.
///     for state in prediction.path(*ship, 10.0)?.with_impulse(Vec3::X * 500.0).take(500) {
///         info!("at {} after {} s", state.position, state.seconds);
///     }
///     info!("in a day it faces {}", prediction.after(*ship, 86_400.0)?.rotation * Vec3::NEG_Z);
///     Ok(())
/// }
/// # bevy::ecs::system::assert_is_system::<(), (), _>(look_ahead);
/// ```
///
/// It only reads, and it borrows what [`Forces`](crate::Forces) does, so put the two in a `ParamSet`. With interpolation, use it from a fixed
/// schedule: elsewhere `Transform` holds the shown pose.
#[derive(SystemParam)]
pub struct Prediction<'w, 's> {
    preparer: BodyPreparer<'w, 's>,
    attractors: AttractorReader<'w, 's>,
    fixed_time: Option<Res<'w, Time<Fixed>>>,
}

/// A body at some time to come, in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictedState {
    /// From now.
    pub seconds: f64,
    /// That of its origin, as in [`WorldPosition`](crate::WorldPosition).
    pub position: DVec3,
    /// Its attitude.
    pub rotation: Quat,
    /// That of its centre of mass, in m/s.
    pub linear_velocity: Vec3,
    /// In rad/s.
    pub angular_velocity: Vec3,
}

/// The states of a body at even intervals, from [`Prediction::path`]. Each is worked out as it is asked for.
///
/// It ends only if the motion overflows, or if one interval would take more than 262,144 steps.
#[derive(Clone)]
pub struct PredictedPath<'a> {
    flight: Flight,
    sky: Sky,
    /// `None` once its horizon has passed.
    plan: Option<Plan>,
    tick: f64,
    interval: f64,
    seconds: f64,
    #[cfg(feature = "fluids")]
    fluids: &'a FluidReader<'a, 'a>,
    /// That of its hull, if it has one.
    #[cfg(feature = "fluids")]
    reach: Option<f64>,
    /// Where each attractor was when the fluids were placed.
    #[cfg(feature = "fluids")]
    first_centers: Vec<DVec3>,
    #[cfg(not(feature = "fluids"))]
    _borrow: core::marker::PhantomData<&'a ()>,
}

impl Prediction<'_, '_> {
    /// The states of `body` after each `interval` of seconds.
    ///
    /// # Errors
    ///
    /// If it is not a body, has a fault or has yet to be weighed, or if the interval is negative or not finite.
    pub fn path(&mut self, body: Entity, interval: f64) -> Result<PredictedPath<'_>, ForcesError> {
        let preparer = &mut self.preparer;
        if !preparer.reader.bodies.contains(body) {
            return Err(ForcesError::NotABody(body));
        }
        if !(0.0..f64::INFINITY).contains(&interval) {
            return Err(ForcesError::OutOfSight(body));
        }
        preparer.reader.clear_pose_cache();
        let flight = Flight::read(body, preparer).map_err(|_| ForcesError::NotReady(body))?;
        let sky = read_sky(&self.attractors, preparer);
        let fixed_time = self.fixed_time.as_deref().copied().unwrap_or_default();
        Ok(PredictedPath {
            #[cfg(feature = "fluids")]
            reach: preparer.fluids.reach(body, &flight.state),
            flight,
            #[cfg(feature = "fluids")]
            fluids: &preparer.fluids,
            #[cfg(feature = "fluids")]
            first_centers: sky.0.iter().map(|source| source.attractor.center).collect(),
            #[cfg(not(feature = "fluids"))]
            _borrow: default(),
            sky,
            plan: None,
            tick: fixed_time.timestep().as_secs_f64(),
            interval,
            seconds: 0.0,
        })
    }

    /// The state of `body` after so many `seconds`.
    ///
    /// # Errors
    ///
    /// Those of [`path`](Self::path), or if that has no first state.
    pub fn after(&mut self, body: Entity, seconds: f64) -> Result<PredictedState, ForcesError> {
        self.path(body, seconds)?.next().ok_or(ForcesError::OutOfSight(body))
    }
}

impl PredictedPath<'_> {
    /// The path from here on, if the body got an `impulse` at its centre of mass now, in N·s. It previews a throw or a burn.
    #[must_use]
    pub fn with_impulse(mut self, impulse: Vec3) -> Self {
        let state = &mut self.flight.state;
        if state.body_type == BodyType::Dynamic {
            let (impulse, arm) = (impulse.as_dvec3(), state.world_center() - state.rigid.position);
            state.rigid.apply_impulse(impulse, arm.cross(impulse));
        }
        Self { plan: None, ..self }
    }

    /// Goes through as much of the time that is `left` as one plan holds for. Returns that, and the steps that it took.
    fn advance(&mut self, left: f64) -> Option<(f64, f64)> {
        let mut seconds =
            if left > self.tick { left.min(self.sky.horizon().max(self.tick)) } else { left };
        #[cfg(feature = "fluids")]
        match self.time_out_of_fluids() {
            (time, _) if time >= left => {}
            // It enters on the tick that the simulation will.
            (time, _) if time >= self.tick => {
                seconds = seconds.min((time / self.tick).floor() * self.tick)
            }
            (_, shift) => return self.tick_in_fluids(left, shift),
        }
        let plan = self.plan.take().filter(|plan| plan.horizon >= seconds);
        let plan = plan.unwrap_or_else(|| Plan::new(&self.flight, &self.sky, self.tick));
        seconds = seconds.min(plan.horizon);
        if plan.steps(left) > MAX_STEPS {
            return None;
        }
        plan.fly(&mut self.flight, &self.sky, seconds);
        self.plan = Some(Plan { horizon: plan.horizon - seconds, ..plan });
        Some((seconds, plan.steps(seconds)))
    }

    /// A time for which it meets no fluid, and how far the nearest has gone along with its planet.
    #[cfg(feature = "fluids")]
    fn time_out_of_fluids(&self) -> (f64, DVec3) {
        let Self { flight, sky, .. } = self;
        let (rigid, mut nearest) = (&flight.state.rigid, (f64::INFINITY, DVec3::ZERO));
        let Some(reach) = self.reach else { return nearest };
        for region in self.fluids.fluids.around(flight.entity) {
            let mut planets = sky.0.iter().zip(&self.first_centers);
            let (shift, velocity) = planets
                .find(|(source, _)| source.attractor.owner == region.owner)
                .map_or_else(default, |(it, &first)| {
                    (it.attractor.center - first, it.attractor.velocity)
                });
            let (center, enclosure) = region.enclosure();
            let (gap, normal) = enclosure.gap(rigid.position - shift - center, reach);
            if gap <= 0.0 {
                return (0.0, shift);
            }
            let field = sky.field(flight.entity, rigid.position, 0.0) * flight.gravity_scale;
            let most = 2.0 * (field.length() + flight.held_acceleration().length())
                + flight.forces.linear_damping * rigid.velocity.length();
            let rate =
                sky.rate(flight.entity, rigid.position, rigid.velocity, flight.gravity_scale);
            let time = time_to_close(gap, (velocity - rigid.velocity).dot(normal), most);
            let time = time.min((STEADY_PHASE / rate).max(self.tick));
            if time < nearest.0 {
                nearest = (time, shift);
            }
        }
        nearest
    }

    #[cfg(feature = "fluids")]
    fn tick_in_fluids(&mut self, left: f64, shift: DVec3) -> Option<(f64, f64)> {
        let (flight, dt) = (&mut self.flight, left / (left / self.tick).ceil());
        let least_spin = flight.state.rigid.spin.momentum.length()
            * flight.inertia.inverse_moments.min_element();
        let has_tide = !flight.state.is_free || feels_tide(flight, &self.sky, least_spin);
        let method = Method { primary: None, is_perturbed: true, has_tide };
        let pull = flight.pull(&self.sky, method, flight.midway(dt), 0.0, dt);
        let forces = flight.pulled_forces(pull);
        let forces =
            self.fluids.added_ahead(flight.entity, &flight.state, shift, forces, dt).ok()?;
        match flight.state.drive {
            Some(_) => flight.state.advance(&forces, dt),
            None => flight.state.rigid.advance_by(RigidState::drift_quickly, &forces, dt),
        }
        self.plan = None;
        Some((dt, 1.0))
    }
}

impl Iterator for PredictedPath<'_> {
    type Item = PredictedState;

    fn next(&mut self) -> Option<PredictedState> {
        let (mut left, mut steps) = (self.interval, 0.0);
        while left > 0.0 {
            let (seconds, taken) = self.advance(left).filter(|_| steps < MAX_STEPS)?;
            self.sky.advance(seconds);
            (left, steps) = (left - seconds, steps + taken);
        }
        self.seconds += self.interval;
        let state = &self.flight.state;
        let (rigid, spin) = (&state.rigid, state.rigid.angular_velocity());
        let linear = rigid.velocity + spin.cross(state.world_center() - rigid.position);
        let predicted = PredictedState {
            seconds: self.seconds,
            position: rigid.position - rigid.spin.rotation * state.local_pivot,
            rotation: rigid.spin.rotation.as_quat(),
            linear_velocity: linear.as_vec3(),
            angular_velocity: spin.as_vec3(),
        };
        let is_finite = predicted.position.is_finite()
            && (predicted.linear_velocity + predicted.angular_velocity).is_finite();
        is_finite.then_some(predicted)
    }
}
