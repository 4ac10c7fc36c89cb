//! Solving some islands. Those with the same [`Plan`] make a *batch*, which is solved as one system, so that a thousand lone bodies
//! fill the lanes as a heap does. No result depends on what else is in a batch.

#[cfg(feature = "joints")]
use super::joints::JointConstraints;
use super::{
    body::PreciseBodies,
    constraints::Constraints,
    contact::{
        direct::DirectContacts,
        loading::Timing,
        now::Now,
        set::{ContactSet, Moment},
        totals::{finish, store_outcomes},
        tracking::Tracking,
    },
    energy::EnergyLimit,
    layout::{FIXED, IslandBody, IslandEdges, IslandLayout, IslandPair, SolverInputs},
    outcome::PushedBody,
    partition::{MAX_BODIES_PER_LEAF, Partition},
    pinching::mark_pinches,
    plain::{PlainBody, end_of_tick},
    plan::Plan,
    rows::Rows,
    scratch::ScratchPool,
    substeps::Substeps,
};
use crate::{collision::view::WorldView, math::parallel::par_map_if};

/// Enough to be worth a thread.
const BODIES_PER_JOB: usize = 256;
const PAIRS_PER_JOB: usize = 256;

/// Returns the dynamic bodies that got an impulse, at the end of the tick.
pub(crate) fn solve_batches<'a>(
    islands: Vec<IslandEdges<'a>>,
    inputs: &SolverInputs<'a>,
    pool: &ScratchPool,
) -> Vec<PushedBody> {
    // Each has whether it can take more islands, and whether it has several.
    let mut batches = Vec::<(Plan, IslandLayout, bool, bool)>::new();
    for edges in islands {
        let mut layout = IslandLayout::new(edges, inputs);
        mark_pinches(&mut layout, inputs);
        let plan = Plan::new(&mut layout, inputs);
        let can_share = !plan.has_drives && layout.bodies.len() <= MAX_BODIES_PER_LEAF;
        match batches.iter_mut().find(|it| it.0 == plan && it.2 && can_share) {
            Some((_, batch, _, is_mixed)) => {
                batch.append(layout);
                *is_mixed = true;
            }
            None => batches.push((plan, layout, can_share, false)),
        }
    }
    let mut pushed = Vec::new();
    for (plan, layout, _, is_mixed) in batches {
        solve_batch(layout, plan, !is_mixed, inputs, pool, &mut pushed);
    }
    pushed
}

/// Adds the bodies that got an impulse to `pushed`.
fn solve_batch<'a>(
    layout: IslandLayout<'a>,
    plan: Plan,
    is_one_island: bool,
    inputs: &SolverInputs<'a>,
    pool: &ScratchPool,
    pushed: &mut Vec<PushedBody>,
) {
    let (all, mechanisms) = (&layout.bodies, &layout.mechanisms);
    let unjointed = (FIXED + 1..all.len()).filter(|&it| !(all[it].is_plain() || all[it].is_link));
    let links = mechanisms.iter().flatten().copied().filter(|&it| all[it].is_link);
    let partition = Partition::new(all, is_one_island, unjointed.chain(links).collect());
    let rows_of = |links: &Vec<usize>| links.iter().map(|&body| partition.row_of(body)).collect();
    let links = Vec::from_iter(mechanisms.iter().map(rows_of));
    let bodies = Vec::from_iter(partition.bodies.iter().map(|&body| layout.bodies[body]));
    let (substep, is_shared) = (inputs.dt / f64::from(plan.substeps), partition.top_height() > 1);
    let timing = Timing { tick: inputs.dt, substep, kick: plan.first_kick() * substep };
    let now = Now { world: inputs.world, bodies: &bodies, elapsed: 0.0, time: 0.0, timing };

    let (mut rows, plain_count) = (Rows::new(bodies.len()), partition.plain_rows().end);
    let plain = start_plain(&bodies[..plain_count], &mut rows, substep, is_shared);
    let unjointed = &bodies[plain_count..bodies.partition_point(|body| !body.is_link)];
    let mut precise =
        PreciseBodies::new(unjointed, plain_count, &mut rows, substep, !plan.has_drives);
    #[cfg_attr(not(feature = "joints"), expect(unused_mut))]
    let mut drives: Vec<&mut dyn Constraints> = vec![&mut precise];
    #[cfg(feature = "joints")]
    let mut joints = (!layout.groups.is_empty())
        .then(|| JointConstraints::new(layout.groups, &links, &bodies, &mut rows, substep));
    #[cfg(feature = "joints")]
    drives.extend(joints.as_mut().map(|joints| joints as &mut dyn Constraints));
    let energy_limit = EnergyLimit::new(&bodies, &rows);
    let view = WorldView::at_start(inputs.world);
    let start = Moment { view, bodies: &bodies, rows: &rows, elapsed: 0.0, time: 0.0, timing };
    let pairs =
        layout.pairs.into_iter().map(|it| IslandPair { pair: &mut *it.pair, bodies: it.bodies });
    let mut set = ContactSet::new(pairs.collect(), &partition, &start, pool);
    set.start_loaded(&mut rows, &now);

    let (tracking, direct) =
        (Tracking::new(&set, &now), DirectContacts::new(&set, &bodies, &links));
    let mut substeps = Substeps { plan, now, rows, plain, set, tracking, direct, drives };
    substeps.run();

    let Substeps { now, mut rows, mut set, mut tracking, drives, .. } = substeps;
    let is_pushed = store_records(&mut set, &mut tracking, &rows, &now, is_shared);
    energy_limit.enforce(&bodies, &set.pairs, &mut rows, &is_pushed);
    set.give_back(pool);
    drives.into_iter().for_each(|kind| kind.finish(&mut rows));
    let ends = par_map_if(is_shared, (0..plain_count).step_by(BODIES_PER_JOB), |first| {
        let some = (first..plain_count.min(first + BODIES_PER_JOB)).filter(|&row| is_pushed[row]);
        let end = |row: usize| {
            end_of_tick(&bodies[row], rows.velocities[row], &rows.poses[row], inputs.dt)
        };
        Vec::from_iter(some.filter_map(end))
    });
    ends.into_iter().for_each(|mut ends| pushed.append(&mut ends));
    pushed.extend(precise.pushed(&is_pushed));
}

/// Starts the first `rows`, which are those of `bodies`.
fn start_plain(bodies: &[IslandBody], rows: &mut Rows, h: f64, is_shared: bool) -> Vec<PlainBody> {
    let mut plain = vec![PlainBody::FIXED; bodies.len()];
    let rows =
        rows.velocities.chunks_mut(BODIES_PER_JOB).zip(rows.poses.chunks_mut(BODIES_PER_JOB));
    let jobs = plain.chunks_mut(BODIES_PER_JOB).zip(bodies.chunks(BODIES_PER_JOB)).zip(rows);
    par_map_if(is_shared, jobs, |((plain, bodies), (velocities, poses))| {
        for ((plain, body), (velocity, pose)) in
            plain.iter_mut().zip(bodies).zip(velocities.iter_mut().zip(poses))
        {
            *plain = PlainBody::new(body, h, velocity, pose);
        }
    });
    plain
}

/// Fills in the records of every pair at the `end` of the tick. Returns whether each row has been pushed.
fn store_records(
    set: &mut ContactSet,
    tracking: &mut Tracking,
    rows: &Rows,
    end: &Now,
    is_shared: bool,
) -> Vec<bool> {
    let (pairs, blocks) = set.split();
    let jobs = pairs.chunks_mut(PAIRS_PER_JOB).zip(tracking.tracked.chunks_mut(PAIRS_PER_JOB));
    let pushed = par_map_if(is_shared, jobs, |(pairs, tracked)| {
        Vec::from_iter(pairs.iter_mut().zip(tracked).filter_map(|(pair, tracked)| {
            let groups = &blocks[pair.block].groups;
            let was_pressed = store_outcomes(pair, |place| groups.outcome(place), end);
            finish(pair, tracked, rows, end);
            was_pressed.then_some(pair.rows)
        }))
    });
    let mut is_pushed = core::mem::take(&mut tracking.was_pushed);
    pushed.iter().flatten().flatten().for_each(|&row| is_pushed[row] = true);
    is_pushed
}
