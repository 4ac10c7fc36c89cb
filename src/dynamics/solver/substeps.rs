//! The substeps of one island.
//!
//! Each substep is a whole small step: forces, warm start, solve, drift, relax. Many small steps of one
//! iteration converge far better than one step of many, since each sees where the bodies have got to
//! (Macklin and others, "Small Steps in Physics Simulation", 2019).

use super::{
    body::SolverBodies,
    constraints::{Constraints, Pass},
    drift::Drift,
    step_params::StepParams,
};

/// The biased pass may stop at this many times the tolerance. It only decides how far the bodies get in the substep,
/// and the relax pass then sets their speeds.
const BIASED_SLACK: f64 = 10.0;

/// Takes `bodies` through a tick. Each iteration solves the kinds of `constraints` in order, so the last
/// kind holds exactly.
pub(crate) fn run_substeps(
    bodies: &mut SolverBodies,
    constraints: &mut [&mut dyn Constraints],
    params: &StepParams,
) {
    let h = params.substep;
    let mut drift = Drift::begin(bodies, constraints, params);
    for _ in 0..params.substeps {
        constraints.iter_mut().for_each(|kind| kind.begin_substep(bodies));
        bodies.integrate_velocities(h);
        constraints.iter_mut().for_each(|kind| kind.after_forces(bodies));
        constraints.iter_mut().for_each(|kind| kind.warm_start(bodies));
        iterate(bodies, constraints, Pass::Biased, params);

        constraints.iter_mut().for_each(|kind| kind.before_drift(bodies));
        drift.advance(bodies, constraints);
        constraints.iter_mut().for_each(|kind| kind.after_drift(bodies));
        iterate(bodies, constraints, Pass::Relax, params);
        bodies.store_impulses();
    }
    constraints.iter_mut().for_each(|kind| kind.finish(bodies));
}

/// Repeats `pass` until it changes nothing, or has had all its iterations.
fn iterate(
    bodies: &mut SolverBodies,
    constraints: &mut [&mut dyn Constraints],
    pass: Pass,
    params: &StepParams,
) {
    let tolerance = params.tolerance * if pass == Pass::Biased { BIASED_SLACK } else { 1.0 };
    for _ in 0..params.max_iterations {
        let change =
            constraints.iter_mut().map(|kind| kind.solve(bodies, pass)).fold(0.0, f64::max);
        if change <= tolerance * tolerance {
            break;
        }
    }
    constraints.iter_mut().for_each(|kind| kind.mark_pressed(bodies));
}

#[cfg(test)]
mod tests {
    use bevy::math::DVec3;

    use super::*;
    use crate::{
        body::state::BodyType,
        dynamics::solver::{body::SolverBody, step_params::Impacts},
    };

    /// A massless rod of unit length between the centres of bodies 1 and 2.
    struct Rod {
        h: f64,
    }

    impl Constraints for Rod {
        fn warm_start(&mut self, _: &mut SolverBodies) {}

        fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64 {
            let between = bodies.poses[2].position - bodies.poses[1].position;
            let [_, a, b] = &mut bodies.velocities[..] else { unreachable!() };
            let (axis, relative) = (between.normalize(), b.linear - a.linear);
            let error = match pass {
                Pass::Biased => ((between + relative * self.h).length() - 1.0) / self.h,
                _ => relative.dot(axis),
            };
            let impulse = axis * error / (a.inverse_mass.x + b.inverse_mass.x);
            a.linear += impulse * a.inverse_mass;
            b.linear -= impulse * b.inverse_mass;
            error * error
        }
    }

    #[test]
    fn an_edge_that_is_no_contact_swings_two_masses_about_their_common_centre() {
        let mass = |mass: f64, x: f64, speed: f64| {
            let mut body = SolverBody::fixed();
            body.body_type = BodyType::Dynamic;
            (body.rigid.position, body.rigid.velocity) = (DVec3::X * x, DVec3::Y * speed);
            body.rigid.inverse_mass = DVec3::splat(mass.recip());
            body
        };
        let mut bodies = SolverBodies::new(vec![
            SolverBody::fixed(),
            mass(3.0, -0.25, -0.25),
            mass(1.0, 0.75, 0.75),
        ]);
        let params = StepParams {
            substeps: 1000,
            substep: 1e-3,
            max_iterations: 8,
            tolerance: 0.0,
            impacts: Impacts::Off,
            can_split: false,
            pair_count: 1,
        };
        run_substeps(&mut bodies, &mut [&mut Rod { h: params.substep }], &params);
        let after_one_radian = DVec3::new(1_f64.cos(), 1_f64.sin(), 0.0);
        assert!(bodies.states[1].rigid.position.distance(after_one_radian * -0.25) < 1e-6);
        assert!(bodies.states[2].rigid.position.distance(after_one_radian * 0.75) < 1e-6);
    }
}
