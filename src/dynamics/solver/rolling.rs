//! A tick of rolling, rocking or sliding that neither gains energy nor loses any but to friction.
//!
//! The [substeps](super::substeps) stop a contact's points at the start of each drift. On a curved surface the point of contact
//! moves on, so that is right only to first order, and a toy that rocks for thousands of ticks adds up the error. Here each
//! step is symmetric in time instead:
//!
//! ```text
//! drift h/2  →  kick  →  drift h/2
//! ```
//!
//! The kick stops the *mean* of each point's velocities before and after it. An impulse does work at just that mean velocity, so a
//! contact that holds does none, whatever the step. It is Moreau's midpoint rule (1988), and for rolling the nonholonomic integrator of
//! Ferraro, Iglesias and Martín de Diego (2008). To find the impulse, solve the rigid contacts for half of the step, and apply the result twice.
//!
//! The same rule would make every hit perfectly elastic, and it pushes no overlap apart. So it is only tried: at the first sign of
//! either, the tick is given up, and the substeps take it from its start.

use super::{
    body::SolverBodies,
    constraints::{Constraints, Pass},
    contact::{lasting::Standing, tracked::TrackedContacts},
    layout::{IslandBody, IslandLayout, IslandPair, SolverInputs},
    step_params::{Impacts, StepParams},
};
use crate::{
    collision::body::{Activity, ColliderRef},
    shape::geometry::Geometry,
};

/// The most dynamic bodies in an island that tries it. With more, something is nearly always landing.
const MAX_BODIES: usize = 2;

/// The fewest and the most kicks in a tick.
const MIN_KICKS: u32 = 8;
const MAX_KICKS: u32 = 256;

/// The phase, in radians, that a body's spin and wobble may advance between two kicks.
const MAX_PHASE: f64 = 0.25;

/// The most ω²·size / g, for the spin ω about the vertical. A tippe top needs more to turn over, and a rattleback has far less.
const MAX_FROUDE_NUMBER: f64 = 8.0;

/// A kick that has not converged after so many iterations could do work, so the tick is given up.
const MAX_ITERATIONS: usize = 100;

/// The least tolerance, in sizes a tick. With no gravity there would be none.
const MIN_TOLERANCE: f64 = 1e-9;

/// How finely to [`roll`] an island whose substeps would be `soft`, or `None` if it is not to be tried. Its `substep` is half a step.
pub(crate) fn rolling_params(
    layout: &IslandLayout,
    soft: &StepParams,
    inputs: &SolverInputs,
) -> Option<StepParams> {
    if layout.dynamic_count > MAX_BODIES || !layout.mechanisms.is_empty() {
        return None;
    }
    let states = || layout.bodies.iter().filter_map(|body| Some(&body.source?.prepared.state));
    let colliders = |it: &IslandPair| it.pair.proxies.map(|id| inputs.world.collider(id));
    let is_powered = |it: &IslandPair| {
        it.pair.kick > 0.0
            || it.pair.is_pinched
            || inputs.world.footings.foothold_of(colliders(it)).is_some()
    };
    let is_stirring = |it: &IslandPair| {
        it.pair.bodies.iter().any(|&id| {
            inputs.world.body(id).activity == Activity::Dynamic && !inputs.is_settled(id)
        })
    };
    if states().any(|state| state.drive.is_some())
        || layout.bodies.iter().any(is_drilling)
        || layout.pairs.iter().any(is_powered)
        || !layout.pairs.iter().any(|it| is_stirring(it) && has_wandering_point(colliders(it)))
    {
        return None;
    }
    let phases = states().map(|state| {
        let spin = state.rigid.spin;
        state.rigid.freedom.phase(spin.rotation, spin.momentum * inputs.dt)
    });
    let for_spin = (phases.fold(0.0, f64::max) / MAX_PHASE).ceil();
    if for_spin > f64::from(MAX_KICKS) {
        return None;
    }
    // With an even number, the errors of the kicks cancel in pairs.
    let kicks = (for_spin as u32).max(soft.substeps).max(MIN_KICKS).next_multiple_of(2);
    let half_step = inputs.dt / f64::from(2 * kicks);
    let size = layout.bodies.iter().map(|body| body.size).fold(f64::INFINITY, f64::min);
    Some(StepParams {
        substeps: 2 * kicks,
        substep: half_step,
        max_iterations: MAX_ITERATIONS,
        tolerance: (soft.tolerance * half_step / soft.substep)
            .max(MIN_TOLERANCE * size / inputs.dt),
        impacts: Impacts::All,
        can_split: false,
        pair_count: soft.pair_count,
    })
}

/// Whether a body spins like a top. A real contact is a patch, which cannot grip while it spins that fast (Contensou, 1963). Here it
/// is a point, which would, and a tippe top would never turn over. So such a body is left to the substeps, in which a point creeps.
fn is_drilling(body: &IslandBody) -> bool {
    let Some(source) = body.source.filter(|_| body.is_dynamic) else { return false };
    let spin =
        source.prepared.state.rigid.angular_velocity().dot(body.acceleration.normalize_or_zero());
    spin * spin * body.size > MAX_FROUDE_NUMBER * body.acceleration.length()
}

/// Whether the point at which two pieces touch moves over a curved surface in a way that the substeps get wrong. They are exact
/// for a balanced ball on flat ground that is at rest.
fn has_wandering_point([a, b]: [ColliderRef; 2]) -> bool {
    let is_round = |it: ColliderRef| match &it.piece.geometry {
        Geometry::Convex(convex) => convex.is_round(),
        Geometry::Ring { .. } => true,
        Geometry::Triangles(..) => false,
    };
    let is_flat_ground = |it: ColliderRef| !it.body.activity.is_moving() && !is_round(it);
    [(a, b), (b, a)].into_iter().any(|(own, other)| {
        own.body.activity == Activity::Dynamic
            && is_round(own)
            && (own.turning_radius() > 0.0 || !is_flat_ground(other))
    })
}

/// Takes `bodies` through a tick, and leaves the outcome in `pairs`. Returns `None`, with `pairs` as they were, if it gives up.
pub(crate) fn roll(
    mut bodies: SolverBodies,
    pairs: &mut [IslandPair],
    params: &StepParams,
    inputs: &SolverInputs,
) -> Option<SolverBodies> {
    let (half_step, step) = (params.substep, 2.0 * params.substep);
    let pairs = pairs.iter_mut().map(|it| IslandPair { pair: &mut *it.pair, bodies: it.bodies });
    let mut contacts = TrackedContacts::new(pairs.collect(), inputs, &bodies, params);
    if contacts.find_lasting(&bodies, step) != Standing::Touching {
        return None;
    }
    for index in 0..params.substeps / 2 {
        bodies.coast(if index == 0 { half_step } else { step });
        // No impulse need be known before the first kick, and nothing was closing half a step ago.
        let allowed = if index == 0 { Standing::Closing } else { Standing::Touching };
        if contacts.find_lasting(&bodies, step) > allowed {
            return None;
        }
        half_kick(&mut bodies, &mut contacts, half_step);
        stop_points(&mut bodies, &mut contacts, params)?;
        half_kick(&mut bodies, &mut contacts, half_step);
    }
    bodies.coast(half_step);
    if contacts.find_lasting(&bodies, 0.0) > Standing::Touching {
        return None;
    }
    // What is left to stop is of the third order in the step. It would otherwise be reflected back and forth for ever.
    stop_points(&mut bodies, &mut contacts, params)?;
    contacts.finish();
    Some(bodies)
}

/// Applies the external forces, and the impulses that the contacts have.
fn half_kick(bodies: &mut SolverBodies, contacts: &mut TrackedContacts, half_step: f64) {
    bodies.integrate_velocities(half_step);
    contacts.warm_start(bodies);
    bodies.store_impulses();
}

/// Solves the rigid contacts. `None` if that does not converge.
fn stop_points(
    bodies: &mut SolverBodies,
    contacts: &mut TrackedContacts,
    params: &StepParams,
) -> Option<()> {
    let tolerance = params.tolerance * params.tolerance;
    (0..params.max_iterations).find(|_| contacts.solve(bodies, Pass::Relax) <= tolerance)?;
    contacts.mark_pressed(bodies);
    bodies.store_impulses();
    Some(())
}
