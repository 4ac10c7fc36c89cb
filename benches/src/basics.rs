//! What every scene is made with.

use core::time::Duration;

use bevy::prelude::*;

pub const TICK: Duration = Duration::from_micros(15_625);
pub const DT: f32 = 1.0 / 64.0;
pub const G: f32 = 9.81;

pub fn box_moments(size: Vec3) -> Vec3 {
    let squares = size * size / 12.0;
    squares.yzx() + squares.zxy()
}

pub fn random_vector(random: &mut fastrand::Rng, low: f32, high: f32) -> Vec3 {
    vec3(random.f32(), random.f32(), random.f32()) * (high - low) + low
}
