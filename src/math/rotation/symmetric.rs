//! Free rotation of a body with two equal moments, such as a rod, a capsule or a wheel.
//!
//! It precesses about L at |L|·a, where a is the inverse of those moments, and spins about its own axis by what is left of ω.
//! That is exact at any speed, and far cheaper than the [general form](super::free_rotation), which a thin body would need.

use bevy::math::{DQuat, DVec3};

use super::inertia::Inertia;
use crate::math::geometry::tensor::rotation_from_vector;

/// Under this square of an angle, three terms of a series are good to 1e-13.
const SMALL_SQUARED: f64 = 1e-3;

/// `rotation` after turning with no torque and L·dt = `momentum_dt`. `None` if no two moments are equal.
#[inline]
pub(crate) fn drift_symmetric(
    rotation: DQuat,
    inertia: Inertia<f64>,
    momentum_dt: DVec3,
) -> Option<DQuat> {
    let inverse = DVec3::from(inertia.inverse_moments);
    let own = (0..3).find(|&axis| inverse[(axis + 1) % 3] == inverse[(axis + 2) % 3])?;
    let (axis, across) =
        (rotation * (DQuat::from(inertia.frame) * DVec3::AXES[own]), inverse[(own + 1) % 3]);
    let spin = axis * ((inverse[own] - across) * axis.dot(momentum_dt));
    Some(turn(momentum_dt * across) * turn(spin) * rotation)
}

#[inline]
fn turn(vector: DVec3) -> DQuat {
    let square = vector.length_squared();
    if square > SMALL_SQUARED {
        return rotation_from_vector(vector);
    }
    let sine = 0.5 - square * (1.0 / 48.0 - square / 3840.0);
    DQuat::from_vec4((vector * sine).extend(1.0 - square * (1.0 / 8.0 - square / 384.0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::rotation::precise_step::drift_one;

    #[test]
    fn it_agrees_with_the_general_form() {
        let mut random = fastrand::Rng::with_seed(9);
        for case in 0..300 {
            let mut vector = || DVec3::new(random.f64(), random.f64(), random.f64()) - 0.5;
            let [rotation, frame] = [(); 2].map(|()| rotation_from_vector(vector() * 6.0));
            let mut inverse_moments = DVec3::ONE;
            inverse_moments[case % 3] = 1e3_f64.powf(vector().x + 0.4);
            let (inertia, momentum_dt) = (
                Inertia { inverse_moments: inverse_moments.into(), frame: frame.into() },
                vector() * 1e3_f64.powf(vector().x - 0.3),
            );
            let miss = drift_symmetric(rotation, inertia, momentum_dt).unwrap()
                * drift_one(rotation, inertia, momentum_dt).conjugate();
            assert!(miss.xyz().length() < 1e-9, "{miss}");
        }
    }
}
