//! Where a party is heading, and for how long it stays clear of something.

use bevy::math::DVec3;

use super::party::Party;
use crate::{
    flight::{plan::STEADY_PHASE, sky::Sky},
    math::{
        geometry::enclosure::Enclosure,
        motion::kepler::{Orbit, time_to_close},
    },
};

/// The most steps of one search for a meeting.
const MAX_ADVANCES: u32 = 1024;

/// Two points of one orbit that are within this share of its radius of each other part by at most so many times the gradient.
const SIDE_BY_SIDE: f64 = 0.25;
const MAX_TIDE: f64 = 8.0;

/// A point that accelerates evenly, or an orbit about one.
#[derive(Clone, Copy)]
pub(super) struct Course {
    position: DVec3,
    velocity: DVec3,
    acceleration: DVec3,
    orbit: Option<Orbit>,
    /// Those of its orbit, or else zero.
    apsides: [f64; 2],
    /// The most acceleration that all this leaves out.
    stray: f64,
}

/// A point of a [`Course`].
struct Waypoint {
    position: DVec3,
    velocity: DVec3,
    /// The most that its orbit accelerates it by, for the time that it is `steady`.
    pull: f64,
    steady: f64,
    distance: f64,
}

impl Course {
    pub fn still(position: DVec3) -> Self {
        Self {
            position,
            velocity: DVec3::ZERO,
            acceleration: DVec3::ZERO,
            orbit: None,
            apsides: [0.0; 2],
            stray: 0.0,
        }
    }

    /// That of its pivot, up to its horizon.
    pub fn of(Party { flight, plan, .. }: &Party, sky: &Sky) -> Self {
        let (rigid, forces, method) = (&flight.state.rigid, &flight.forces, plan.method);
        let field = sky.field(flight.entity, rigid.position, 0.0) * flight.response();
        let acceleration = field + forces.gravity + forces.force * rigid.inverse_mass;
        let mut stray = forces.local_force.length() * rigid.inverse_mass.max_element();
        if forces.linear_damping > 0.0 {
            stray +=
                stray + acceleration.length() + forces.linear_damping * rigid.velocity.length();
        }
        let Some(primary) = method.primary.map(|index| &sky.0[index]) else {
            for (_, source) in sky.pulling(flight.entity) {
                let reach =
                    rigid.position.distance(source.attractor.center).max(source.attractor.radius);
                stray += (flight.response() * source.attractor.gradient(rigid.position) * reach)
                    .length();
            }
            return Self {
                velocity: rigid.velocity,
                acceleration,
                stray,
                ..Self::still(rigid.position)
            };
        };
        let own_field = primary.attractor.field(rigid.position) * flight.gravity_scale;
        if method.is_perturbed {
            stray += 2.0 * (acceleration - own_field - primary.acceleration).length();
        }
        let orbit = flight.orbit_about(&primary.attractor);
        Self {
            position: primary.attractor.center,
            velocity: primary.attractor.velocity,
            acceleration: primary.acceleration,
            orbit: Some(orbit),
            apsides: orbit.apsides(),
            stray,
        }
    }

    fn at(&self, time: f64) -> Waypoint {
        let position = self.position + (self.velocity + self.acceleration * (time / 2.0)) * time;
        let velocity = self.velocity + self.acceleration * time;
        let Some(orbit) = self.orbit.map(|orbit| orbit.after(time)) else {
            return Waypoint {
                position,
                velocity,
                pull: 0.0,
                steady: f64::INFINITY,
                distance: 0.0,
            };
        };
        let distance = orbit.offset.length();
        let pull = orbit.strength.abs() / (distance * distance);
        Waypoint {
            position: position + orbit.offset,
            velocity: velocity + orbit.velocity,
            pull: 2.0 * pull,
            steady: STEADY_PHASE * distance / orbit.velocity.length().max((pull * distance).sqrt()),
            distance,
        }
    }

    /// A box that a ball of this `radius` stays in for a `span`.
    #[cfg(feature = "contacts")]
    pub fn bounds(&self, radius: f64, span: f64) -> crate::math::geometry::bounds::Bounds {
        use crate::math::geometry::bounds::Bounds;
        let (mut ends, mut bend) = ([self.at(0.0), self.at(span)], self.acceleration.length());
        let mut margin = radius + self.stray * span * span / 2.0;
        match self.orbit {
            Some(_) if span <= ends[0].steady => bend += ends[0].pull,
            Some(_) => {
                let center = Self { orbit: None, ..*self };
                (ends, margin) = ([center.at(0.0), center.at(span)], margin + self.apsides[1]);
            }
            None => {}
        }
        let Bounds { min, max } = Bounds::of(ends.map(|it| it.position));
        margin += bend * span * span / 8.0;
        Bounds { min: min - margin, max: max + margin }
    }

    /// The least and the greatest distance that it will have from the point that `other` orbits, if those can be told.
    fn shell_about(&self, other: &Self) -> Option<[f64; 2]> {
        let apart = self.position.distance(other.position);
        let [least, most] = self.apsides;
        let is_alongside =
            (self.velocity, self.acceleration) == (other.velocity, other.acceleration);
        is_alongside.then(|| [(least - apart).max(apart - most), most + apart])
    }

    /// For how much of a `span` a ball of this `radius` stays out of an `enclosure` that follows the `other` course, to within a `tick`.
    /// Also returns the steps that it took to tell.
    pub fn time_apart(
        &self,
        radius: f64,
        (other, enclosure): (&Self, &Enclosure),
        span: f64,
        tick: f64,
    ) -> (f64, u32) {
        let stray = self.stray + other.stray;
        let room = radius + enclosure.reach() + stray * span * span / 2.0;
        let are_shells_apart = |center: &Self| {
            let shells = self.shell_about(center).zip(other.shell_about(center));
            shells.is_some_and(|(a, b)| (a[0] - b[1]).max(b[0] - a[1]) > room)
        };
        if are_shells_apart(self) || are_shells_apart(other) {
            return (span, 0);
        }
        let strength = |it: &Self| it.orbit.map(|orbit| (it.position, orbit.strength));
        let share_orbit = self.orbit.is_some() && strength(self) == strength(other);

        // Conservative advancement: the gap to a convex shape is never less than that to the plane which touches it.
        let mut time = 0.0;
        for steps in 1..=MAX_ADVANCES {
            let (a, b) = (self.at(time), other.at(time));
            let (offset, velocity) = (a.position - b.position, a.velocity - b.velocity);
            let (steady, distance) = (a.steady.min(b.steady), a.distance.min(b.distance));
            let (mut pull, furthest) =
                (a.pull + b.pull, offset.length() + velocity.length() * steady);
            if share_orbit && furthest < SIDE_BY_SIDE * distance {
                pull = pull.min(MAX_TIDE * a.pull.max(b.pull) / 2.0 * furthest / distance);
            }
            let (gap, normal) = enclosure.gap(offset, radius);
            let step = time_to_close(
                gap - stray * time * time / 2.0,
                stray * time - velocity.dot(normal),
                stray + pull + (other.acceleration - self.acceleration).dot(normal).max(0.0),
            );
            if step.is_nan() || step.min(steady) < tick {
                return (time, steps);
            }
            time += step.min(steady);
            if time >= span {
                return (span, steps);
            }
        }
        (time, MAX_ADVANCES)
    }
}
