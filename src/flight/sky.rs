//! The attractors as they go on moving.

use bevy::{math::DVec3, prelude::*};

use crate::forces::attractors::Attractor;

/// An attractor that falls counts as accelerating evenly through so many radians of its orbit.
const MAX_PHASE: f64 = 0.005;

#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub attractor: Attractor,
    pub acceleration: DVec3,
    /// What all but the other attractors give it, and how much it feels those along each axis.
    held: DVec3,
    response: DVec3,
}

impl Source {
    pub fn after(&self, dt: f64) -> Attractor {
        let Attractor { center, velocity, .. } = self.attractor;
        Attractor {
            center: center + (velocity + self.acceleration * (dt / 2.0)) * dt,
            velocity: velocity + self.acceleration * dt,
            ..self.attractor
        }
    }
}

#[derive(Clone)]
pub(crate) struct Sky(pub Vec<Source>);

impl Sky {
    /// `falling` gives the held acceleration and the response of an owner.
    pub fn new(attractors: Vec<Attractor>, mut falling: impl FnMut(Entity) -> [DVec3; 2]) -> Self {
        let source = |attractor: Attractor| {
            let [held, response] = falling(attractor.owner);
            Source { attractor, acceleration: DVec3::ZERO, held, response }
        };
        let mut sky = Self(attractors.into_iter().map(source).collect());
        for index in 0..sky.0.len() {
            sky.0[index].acceleration = sky.acceleration_of(&sky.0[index]);
        }
        sky
    }

    /// Those that pull `body`, each with its index.
    pub fn pulling(&self, body: Entity) -> impl Iterator<Item = (usize, &Source)> + Clone {
        self.0.iter().enumerate().filter(move |(_, source)| source.attractor.owner != body)
    }

    /// The acceleration of a `point` of `body`, after `dt`.
    pub fn field(&self, body: Entity, point: DVec3, dt: f64) -> DVec3 {
        self.pulling(body).map(|(_, source)| source.after(dt).field(point)).sum()
    }

    fn acceleration_of(&self, source: &Source) -> DVec3 {
        let Attractor { owner, center, .. } = source.attractor;
        source.held + self.field(owner, center, 0.0) * source.response
    }

    /// The rate, in rad/s, at which the pull changes on a `point` of `body` that has this `velocity` and this `scale` of gravity.
    pub fn rate(&self, body: Entity, point: DVec3, velocity: DVec3, scale: f64) -> f64 {
        let rate = |(_, Source { attractor, .. }): (usize, &Source)| {
            let reach = point.distance(attractor.center).max(attractor.radius);
            let falling = (attractor.gradient(point) * scale).abs().sqrt();
            falling.max(velocity.distance(attractor.velocity) / reach)
        };
        self.pulling(body).filter(|_| scale != 0.0).map(rate).fold(0.0, f64::max)
    }

    /// The time for which [`Source::after`] holds.
    pub fn horizon(&self) -> f64 {
        let rate = |&Source { attractor: it, response, .. }: &Source| {
            self.rate(it.owner, it.center, it.velocity, response.abs().max_element()).max(it.swing)
        };
        MAX_PHASE / self.0.iter().map(rate).fold(0.0, f64::max)
    }

    /// By Verlet's method.
    pub fn advance(&mut self, dt: f64) {
        self.0.iter_mut().for_each(|source| source.attractor = source.after(dt));
        for index in 0..self.0.len() {
            if self.0[index].response != DVec3::ZERO {
                let acceleration = self.acceleration_of(&self.0[index]);
                let source = &mut self.0[index];
                source.attractor.velocity += (acceleration - source.acceleration) * (dt / 2.0);
                source.acceleration = acceleration;
            }
        }
    }
}
