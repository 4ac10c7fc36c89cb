//! Asking what is where.

mod arguments;
mod brute_force;
mod explosions;
mod fields;
mod filters;
#[cfg(feature = "picking")]
mod picking;
mod poses;
mod surfaces;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{scenery::*, *};

fn ball_at(x: f32) -> Fixture {
    fixture(Sphere::new(0.5), Transform::from_xyz(x, 0.0, 0.0))
}

const ALONG_X: Ray3d = Ray3d { origin: Vec3::ZERO, direction: Dir3::X };

/// The parts on the X axis, in order.
fn parts_along_x(
    sim: &mut Sim,
    filter: &SpatialFilter<impl Fn(Entity, Entity) -> bool>,
) -> Vec<Entity> {
    let hits = sim.space(|space| space.cast_ray_all(ALONG_X, f32::INFINITY, filter));
    assert_eq!(
        sim.space(|space| space.cast_ray(ALONG_X, f32::INFINITY, filter)),
        hits.first().copied()
    );
    hits.iter().map(|hit| hit.part).collect()
}

fn first_along_x(sim: &mut Sim) -> Option<Hit> {
    sim.space(|space| space.cast_ray(ALONG_X, 100.0, &SpatialFilter::default()))
}
