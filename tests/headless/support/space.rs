//! An Earth, ships to orbit it, and a fast clock.

use bevy::{math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use super::*;

pub const EARTH: PointGravity = PointGravity::at_surface(G, 6.371e6);

pub fn place(sim: &Sim, body: Entity) -> DVec3 {
    sim.get::<WorldPosition>(body).0
}

/// Where `body` is in the frame of `other`.
pub fn beside(sim: &Sim, body: Entity, other: Entity) -> DVec3 {
    sim.rotation(other).as_dquat().normalize().conjugate() * (place(sim, body) - place(sim, other))
}

/// Runs the schedule so many times at this `speed`. Returns the seconds that passed for the bodies.
pub fn warp(sim: &mut Sim, speed: f32, runs: usize) -> f64 {
    sim.world_mut().resource_mut::<TumbleClock>().speed = speed;
    let run = |_| {
        sim.ticks(1);
        sim.world().resource::<TumbleClock>().achieved_speed() * f64::from(DT)
    };
    (0..runs).map(run).sum()
}

/// Takes the bodies through exactly so many `ticks`, as fast as the clock will go. Returns the runs that it took.
pub fn skip(sim: &mut Sim, ticks: u32) -> usize {
    let (mut left, mut runs) = (f64::from(ticks), 0);
    while left > 1e-4 {
        left -= warp(sim, left.min(1e4) as f32, 1) / f64::from(DT);
        runs += 1;
    }
    runs
}

/// A ship of a tonne, so far above the Earth, with this share of the speed of a circular orbit.
pub fn ship(turn: Quat, altitude: f32, share: f32) -> impl Bundle {
    let radius = EARTH.radius + altitude;
    let velocity = turn * Vec3::Z * EARTH.orbital_speed(radius) * share;
    let position = WorldPosition((turn * Vec3::X * radius).as_dvec3());
    (block(1000.0, vec3(2.0, 3.0, 5.0)), position, LinearVelocity(velocity))
}
