//! Rounding a velocity to `f32` without disturbing the energy of an orbit.
//!
//! Rounding the position and the velocity each to nearest moves the energy by a few parts in 1e8, at random. Over the
//! million ticks of a thousand laps that adds up to 1e-4. A neighbouring velocity can make up for most of both errors.

use bevy::math::{DVec3, Vec3};

/// The `f32` velocity next to `exact` whose kinetic energy, for each kilogram, is nearest to that of `exact` plus `gain`.
///
/// Each component moves by at most its own last bit. A step the size of the largest one's would swamp a slow approach.
pub(crate) fn velocity_with_gain(exact: DVec3, gain: f64) -> Vec3 {
    let error = |velocity: Vec3| (exact.dot(velocity.as_dvec3() - exact) - gain).abs();
    let mut best = exact.as_vec3();
    let [xs, ys, zs] = best.to_array().map(|it| [it, it.next_down(), it.next_up()]);
    for x in xs {
        for y in ys {
            for z in zs {
                let neighbour = Vec3::new(x, y, z);
                if error(neighbour) < error(best) {
                    best = neighbour;
                }
            }
        }
    }
    best
}
