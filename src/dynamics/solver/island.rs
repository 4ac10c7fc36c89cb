//! Solving one island: choosing the method for each pair, and collecting the results.
//!
//! | The pair | Is solved by |
//! |---|---|
//! | Is in an island of one or two bodies, of which one is round and nothing hits | [`roll`], in `f64` |
//! | Moves too far for one manifold to last the tick, holds an overloaded body, has a kick, or is a belt in a crowd | [`TrackedContacts`], in `f64` |
//! | Is any other of a crowd | [`Crowd`], in `f32` lanes and over the compute pool |
//! | Is any other | [`ContactConstraints`], in `f64` |

#[cfg(feature = "joints")]
use super::joints::JointConstraints;
use super::{
    body::{SolverBodies, SolverBody},
    constraints::Constraints,
    contact::{constraint::IslandContact, set::ContactConstraints, tracked::TrackedContacts},
    crowd::{bodies::fits_in_f32, set::solve_with_crowd},
    hinges::HingeConstraints,
    layout::{FIXED, IslandBody, IslandLayout, IslandPair, SolverInputs},
    loads::Loads,
    outcome::PushedBody,
    pair_motion::PairMotion,
    pinching::mark_pinches,
    precision::choose_step_params,
    rolling::{roll, rolling_params},
    scratch::ScratchPool,
    step_params::{Impacts, StepParams},
    substeps::run_substeps,
    tracking::take_tracked,
};

/// Returns the dynamic bodies that got an impulse, at the end of the tick.
pub(crate) fn solve_island(
    mut layout: IslandLayout,
    inputs: &SolverInputs,
    pool: &ScratchPool,
) -> Vec<PushedBody> {
    mark_pinches(&mut layout, inputs);
    let (motion, loads) =
        (PairMotion::new(&layout, inputs), Loads::new(&layout, inputs.world, inputs.dt));
    let params = choose_step_params(&layout, &motion, &loads, inputs.dt);
    if let Some(params) = rolling_params(&layout, &params, inputs) {
        let bodies = PreciseBodies::new(&layout.bodies, &[], &[], &loads, false).bodies;
        if let Some(bodies) = roll(bodies, &mut layout.pairs, &params, inputs) {
            return bodies.pushed().collect();
        }
    }
    let IslandLayout { bodies, mut pairs, mechanisms, .. } = layout;
    // Lanes take one iteration, and cannot stop at an impact.
    let is_crowd = params.max_iterations == 1
        && (params.impacts == Impacts::Off || !params.can_split)
        && bodies.iter().all(fits_in_f32);
    let mut tracked = take_tracked(&mut pairs, &motion, &loads, is_crowd, inputs);
    let precise = PreciseBodies::new(&bodies, &tracked, &mechanisms, &loads, is_crowd);
    #[cfg(feature = "joints")]
    let mut joints = (!mechanisms.is_empty()).then(|| {
        JointConstraints::new(
            layout.groups,
            &mechanisms,
            &precise.indices,
            &precise.bodies,
            &params,
        )
    });
    #[cfg(feature = "joints")]
    let mut joints = joints.as_mut().map(|joints| joints as &mut dyn Constraints);
    #[cfg(not(feature = "joints"))]
    let mut joints = None;
    if !is_crowd {
        return solve_one_by_one(precise.bodies, pairs, tracked, joints, &params, inputs);
    }

    let PreciseBodies { bodies: mut precise, indices } = precise;
    tracked
        .iter_mut()
        .for_each(|it| it.bodies = it.bodies.map(|body| indices[body].unwrap_or(FIXED)));
    let mut pushed = solve_with_crowd(&bodies, &indices, pairs, &params, pool, &mut |crowd| {
        solve_beside(
            crowd,
            &mut precise,
            core::mem::take(&mut tracked),
            joints.take(),
            &params,
            inputs,
        );
    });
    pushed.extend(precise.pushed());
    pushed
}

/// The bodies that are stepped in `f64`.
struct PreciseBodies {
    bodies: SolverBodies,
    /// For each body of the island, its index among them.
    indices: Vec<Option<usize>>,
}

impl PreciseBodies {
    /// In a crowd they are only those that lanes cannot step, or that are in `tracked` pairs or `mechanisms`. Otherwise they are all.
    fn new(
        all: &[IslandBody],
        tracked: &[IslandPair],
        mechanisms: &[Vec<usize>],
        loads: &Loads,
        is_crowd: bool,
    ) -> Self {
        let is_special = |body: &IslandBody| {
            !body.is_dynamic
                || body
                    .source
                    .is_some_and(|it| it.proxy.is_mounted || it.proxy.trajectory.is_carried())
        };
        let mut is_precise = Vec::from_iter(all.iter().map(|body| !is_crowd || is_special(body)));
        tracked.iter().flat_map(|pair| pair.bodies).for_each(|body| is_precise[body] = true);
        let mut is_link = vec![false; if mechanisms.is_empty() { 0 } else { all.len() }];
        for &body in mechanisms.iter().flatten() {
            (is_precise[body], is_link[body]) = (true, all[body].is_dynamic);
        }
        let (mut states, mut indices) = (Vec::new(), vec![None; all.len()]);
        for (index, body) in all.iter().enumerate().filter(|&(index, _)| is_precise[index]) {
            indices[index] = Some(states.len());
            let is_overloaded = loads.overloaded.contains(&index);
            let mut state =
                body.source.map_or_else(SolverBody::fixed, |it| SolverBody::new(it, is_overloaded));
            state.is_link = is_link.get(index) == Some(&true);
            states.push(state);
        }
        Self { bodies: SolverBodies::new(states), indices }
    }
}

fn solve_one_by_one(
    mut bodies: SolverBodies,
    mut pairs: Vec<IslandPair>,
    tracked: Vec<IslandPair>,
    joints: Option<&mut dyn Constraints>,
    params: &StepParams,
    inputs: &SolverInputs,
) -> Vec<PushedBody> {
    let mut contacts = ContactConstraints::new(params);
    contacts.load(pairs.iter().flat_map(|IslandPair { pair, bodies }| {
        let colliders = pair.proxies.map(|id| inputs.world.collider(id));
        pair.manifolds.iter().map(move |manifold| IslandContact {
            manifold,
            colliders,
            bodies: *bodies,
            is_pinched: pair.is_pinched,
        })
    }));
    solve_beside(&mut contacts, &mut bodies, tracked, joints, params, inputs);
    for (index, manifold) in pairs.iter_mut().flat_map(|it| &mut it.pair.manifolds).enumerate() {
        contacts.store(index, &mut manifold.record);
    }
    bodies.pushed().collect()
}

/// Runs the substeps with `contacts`, the `tracked` pairs, the hinges and the `joints`.
fn solve_beside(
    contacts: &mut dyn Constraints,
    bodies: &mut SolverBodies,
    tracked: Vec<IslandPair>,
    joints: Option<&mut dyn Constraints>,
    params: &StepParams,
    inputs: &SolverInputs,
) {
    let mut tracked =
        (!tracked.is_empty()).then(|| TrackedContacts::new(tracked, inputs, bodies, params));
    let mut hinges = HingeConstraints::new(bodies, params.substep);
    let mut kinds: Vec<&mut dyn Constraints> = vec![contacts];
    kinds.extend(tracked.as_mut().map(|tracked| tracked as &mut dyn Constraints));
    // Hinges and joints come last, so that they hold exactly.
    kinds.push(&mut hinges);
    kinds.extend(joints.map(|joints| joints as &mut dyn Constraints));
    run_substeps(bodies, &mut kinds, params);
    if let Some(tracked) = tracked {
        tracked.finish();
    }
}
