//! The state of a body, and where it would go if nothing touched it.

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3, DVec4},
    prelude::*,
};
use bevy_tumble::MassProperties;

/// The most radians that the integration turns by in a step.
const TURN_PER_STEP: f64 = 0.02;

/// What an engine says of a body.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub position: DVec3,
    pub rotation: DQuat,
    /// Of the centre of mass.
    pub velocity: DVec3,
    pub spin: DVec3,
    pub is_asleep: bool,
}

impl State {
    pub fn new(transform: &Transform, velocity: Vec3, spin: Vec3, is_asleep: bool) -> Self {
        Self {
            position: transform.translation.as_dvec3(),
            rotation: transform.rotation.as_dquat().normalize(),
            velocity: velocity.as_dvec3(),
            spin: spin.as_dvec3(),
            is_asleep,
        }
    }

    pub fn pose(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.position)
    }

    /// The furthest that a point within `radius` of its origin is from where it is in `other`.
    pub fn distance(&self, other: &Self, radius: f64) -> f64 {
        let turn = (self.rotation * other.rotation.conjugate()).xyz().length();
        self.position.distance(other.position) + 2.0 * turn * radius
    }
}

pub struct Inertia {
    pub mass: f64,
    pub center: DVec3,
    tensor: DMat3,
    inverse: DMat3,
}

impl Inertia {
    pub fn new(properties: MassProperties) -> Self {
        let tensor = properties.tensor().as_dmat3();
        let (mass, center) = (properties.mass().into(), properties.center().as_dvec3());
        Self { mass, center, tensor, inverse: tensor.inverse() }
    }

    pub fn world_center(&self, state: &State) -> DVec3 {
        state.position + state.rotation * self.center
    }

    /// About the centre of mass.
    pub fn angular_momentum(&self, state: &State) -> DVec3 {
        state.rotation * (self.tensor * (state.rotation.conjugate() * state.spin))
    }

    pub fn kinetic_energy(&self, state: &State) -> f64 {
        (self.mass * state.velocity.length_squared() + self.angular_momentum(state).dot(state.spin))
            / 2.0
    }

    /// `state` after `time` of free fall, by the classical Runge–Kutta method.
    pub fn fly(&self, state: &State, gravity: DVec3, time: f64) -> State {
        let momentum = self.angular_momentum(state);
        let spin = |rotation: DQuat| rotation * (self.inverse * (rotation.conjugate() * momentum));
        let rate = |rotation: DVec4| {
            let rotation = DQuat::from_vec4(rotation);
            DVec4::from(DQuat::from_vec4(spin(rotation.normalize()).extend(0.0)) * rotation) / 2.0
        };
        let (mut rotation, mut left) = (state.rotation, time);
        while left > 0.0 {
            // An engine that has blown up must not hang the judge.
            let h = left.min((TURN_PER_STEP / spin(rotation).length()).max(time / 2000.0));
            let start = DVec4::from(rotation);
            let k1 = rate(start);
            let k2 = rate(start + k1 * h / 2.0);
            let k3 = rate(start + k2 * h / 2.0);
            let k4 = rate(start + k3 * h);
            rotation = DQuat::from_vec4(start + (k1 + 2.0 * (k2 + k3) + k4) * h / 6.0).normalize();
            left -= h;
        }
        let center = self.world_center(state) + (state.velocity + gravity * time / 2.0) * time;
        State {
            position: center - rotation * self.center,
            rotation,
            velocity: state.velocity + gravity * time,
            spin: spin(rotation),
            ..*state
        }
    }
}
