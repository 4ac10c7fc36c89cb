//! Air and water.

mod displacing;
mod flight;
mod floating;
mod own_drag;
mod stability;
mod state;

use core::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_tumble::prelude::*;

use crate::support::*;

/// With water below y = 0, and a vacuum above. The entity is the water.
fn sea() -> (Sim, Entity) {
    let mut sim = Sim::new();
    let water = sim.spawn((Fluid::WATER, Shape::from(InfinitePlane3d::default())));
    (sim, water)
}

/// With this `fluid` everywhere.
fn filled(fluid: Fluid) -> Sim {
    let mut sim = Sim::new();
    sim.spawn(fluid);
    sim
}

/// The same with no gravity.
fn weightless(fluid: Fluid) -> Sim {
    let mut sim = filled(fluid);
    sim.insert_resource(Gravity::ZERO);
    sim
}

/// Each update is then one tick.
fn set_tick_rate(sim: &mut Sim, hertz: f32) {
    let tick = Duration::from_secs_f32(hertz.recip());
    sim.world_mut().resource_mut::<Time<Fixed>>().set_timestep(tick);
    sim.insert_resource(TimeUpdateStrategy::ManualDuration(tick));
}

/// What `measure` gives after each of so many `ticks`.
fn record<T>(sim: &mut Sim, ticks: usize, measure: impl Fn(&Sim) -> T) -> Vec<T> {
    Vec::from_iter((0..ticks).map(|_| {
        sim.ticks(1);
        measure(sim)
    }))
}

/// A body with the density that water has, times `relative`.
fn floater(shape: impl Into<Shape>, relative: f32) -> impl Bundle {
    (RigidBody, shape.into(), Density(1000.0 * relative))
}
