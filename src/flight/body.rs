//! One body in flight, and a step of it.
//!
//! A step is a drift, a kick and a drift, as a tick is. But where one attractor rules, the drifts are Kepler's orbit about it, and the kick
//! has only the rest (Wisdom and Holman, 1991). With nothing else, one step of any length is exact.

use bevy::{math::DVec3, prelude::*};

use super::sky::Sky;
use crate::{
    body::{blocker::Blocker, state::BodyState},
    forces::{
        attractors::{Attractor, AttractorReader, Attractors},
        prepare::{BodyPreparer, PreparedBody},
    },
    math::{
        geometry::tensor::outer,
        motion::{
            attraction::{Attracted, Pull},
            kepler::Orbit,
            rigid::ExternalForces,
        },
        rotation::inertia::Inertia,
    },
};

#[derive(Clone, Copy)]
pub(crate) struct Flight {
    pub entity: Entity,
    pub state: BodyState,
    /// All but the attractors and the fluids.
    pub forces: ExternalForces,
    pub gravity_scale: f64,
    /// About its centre of mass.
    pub inertia: Inertia<f64>,
}

/// What a step takes in.
#[derive(Clone, Copy)]
pub(crate) struct Method {
    /// The index of the attractor that it drifts about.
    pub primary: Option<usize>,
    /// Whether anything else accelerates it.
    pub is_perturbed: bool,
    /// Whether the gradient of gravity acts on its shape.
    pub has_tide: bool,
}

/// The attractors as they stand.
pub(crate) fn read_sky(attractors: &AttractorReader, preparer: &mut BodyPreparer) -> Sky {
    Sky::new(attractors.read(&mut preparer.reader), |owner| {
        Flight::read(owner, preparer)
            .map_or_else(|_| default(), |it| [it.held_acceleration(), it.response()])
    })
}

impl Flight {
    /// The body as it stands, with its queued impulses.
    pub fn read(entity: Entity, preparer: &mut BodyPreparer) -> Result<Self, Blocker> {
        let parent = preparer.reader.parent_pose(entity)?;
        let (PreparedBody { state, forces, .. }, _) =
            preparer.prepare_held(entity, parent, &Attractors::default())?;
        let body = preparer.reader.bodies.get(entity).map_err(|_| Blocker::Waiting)?;
        let gravity_scale = if state.mass > 0.0 { preparer.gravity_scale(entity) } else { 0.0 };
        Ok(Self { entity, state, forces, gravity_scale, inertia: body.inertia.precise() })
    }

    /// How much of the field it falls by, along each axis.
    pub fn response(&self) -> DVec3 {
        self.state.free_axes * self.gravity_scale
    }

    pub fn held_acceleration(&self) -> DVec3 {
        self.state.rigid.acceleration_and_torque(&self.forces).0
    }

    pub fn orbit_about(&self, attractor: &Attractor) -> Orbit {
        Orbit {
            offset: self.state.rigid.position - attractor.center,
            velocity: self.state.rigid.velocity - attractor.velocity,
            strength: attractor.strength * self.gravity_scale,
        }
    }

    /// Takes one of `dt`, from the `time` of the `sky`.
    pub fn step(&mut self, sky: &Sky, method: Method, time: f64, dt: f64) {
        let Some(primary) = method.primary.map(|index| &sky.0[index]) else {
            let forces = self.pulled_forces(self.pull(sky, method, self.midway(dt), time, dt));
            return self.state.advance(&forces, dt);
        };
        let mut orbit = self.orbit_about(&primary.after(time));
        if method.is_perturbed {
            orbit = orbit.after(dt / 2.0);
            let attractor = primary.after(time + dt / 2.0);
            let midway = attractor.center + orbit.offset;
            let mut pull = self.pull(sky, method, midway, time, dt);
            pull.acceleration =
                pull.acceleration - (attractor.field(midway) * self.gravity_scale).into();
            self.state.rigid.velocity = attractor.velocity + orbit.velocity;
            self.state.advance(&self.pulled_forces(pull), dt);
            orbit.velocity =
                self.state.rigid.velocity - attractor.velocity - primary.acceleration * dt;
            orbit = orbit.after(dt / 2.0);
        } else {
            orbit = orbit.after(dt);
            self.state.rigid.advance(&self.forces, dt);
        }
        let (attractor, rigid) = (primary.after(time + dt), &mut self.state.rigid);
        rigid.position = attractor.center + orbit.offset;
        rigid.velocity = attractor.velocity + orbit.velocity;
    }

    /// Where its centre of mass drifts straight to in half of `dt`.
    pub fn midway(&self, dt: f64) -> DVec3 {
        let (state, center) = (&self.state, self.state.world_center());
        let velocity = if state.anchor.is_some() {
            state.rigid.velocity_at(center)
        } else {
            state.rigid.velocity
        };
        center + velocity * (dt / 2.0)
    }

    /// That throughout a step of `dt` from `time`, which has its centre at `midway`.
    pub fn pull(&self, sky: &Sky, method: Method, midway: DVec3, time: f64, dt: f64) -> Pull<f64> {
        let (rigid, none) = (&self.state.rigid, Pull::none(dt));
        if self.gravity_scale == 0.0 || sky.0.is_empty() {
            return none;
        }
        if !method.has_tide {
            let field = sky.field(self.entity, midway, time + dt / 2.0);
            return Pull { acceleration: (field * self.gravity_scale).into(), ..none };
        }
        let momentum = match self.state.is_free {
            true => rigid.spin.momentum,
            false => self.inertia.at(rigid.spin.rotation.into()).momentum(rigid.angular_velocity()),
        };
        let body = Attracted {
            rotation: rigid.spin.rotation.into(),
            momentum: momentum.into(),
            inertia: self.inertia,
            center: none.torque,
            velocity: none.torque,
            mass: self.state.mass,
        };
        let body = body.midway(dt);
        let sum = sky.pulling(self.entity).fold(none, |sum, (_, source)| {
            let Attractor { center, strength, radius, .. } = source.after(time + dt / 2.0);
            sum + body.pull((midway - center).into(), strength, radius)
        });
        sum.scaled(self.gravity_scale)
    }

    pub fn pulled_forces(&self, pull: Pull<f64>) -> ExternalForces {
        let (state, acceleration) = (&self.state, DVec3::from(pull.acceleration));
        let mut forces = self.forces;
        forces.gravity += acceleration * state.free_axes;
        forces.torque += DVec3::from(pull.torque);
        if state.center != state.local_pivot {
            forces.force_arms += outer(acceleration * state.mass, state.center - state.local_pivot);
        }
        forces
    }
}
