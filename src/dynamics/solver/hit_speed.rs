//! Telling a hit from a contact that is only pressed together.

use bevy::math::DVec3;

use super::step_params::StepParams;
use crate::collision::manifold::Manifold;

/// A hit is faster than this many substeps of free fall. Anything slower cannot be told from resting.
const MIN_HIT_IN_SUBSTEPS_OF_FALL: f64 = 4.0;

/// It also covers this share of the size in a tick. The soft contact would stop a slower one just as well, but
/// would not make it bounce.
pub(crate) const MIN_HIT_TRAVEL: f64 = 2e-3;
pub(crate) const MIN_BOUNCE_TRAVEL: f64 = 1e-4;

/// The speed over which the points of `manifold` hit, given the `accelerations` of its bodies.
pub(crate) fn hit_speed(
    manifold: &Manifold,
    accelerations: [DVec3; 2],
    params: &StepParams,
) -> f64 {
    // The slowest touch sets off a kick. A soft contact that had begun to stop it would take its push back afterward.
    if manifold.material.kick > 0.0 {
        return 0.0;
    }
    let [a, b] = accelerations.map(|it| it.dot(manifold.geometry.normal).abs());
    let least_travel =
        if manifold.material.restitution > 0.0 { MIN_BOUNCE_TRAVEL } else { MIN_HIT_TRAVEL };
    let of_falling = MIN_HIT_IN_SUBSTEPS_OF_FALL * a.max(b) * params.substep;
    of_falling.max(least_travel * manifold.size / params.tick())
}
