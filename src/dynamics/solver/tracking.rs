//! Choosing which of an island's pairs are [tracked](super::contact::tracked).

use bevy::platform::collections::HashSet;

use super::{
    layout::{IslandPair, SolverInputs},
    loads::Loads,
    pair_motion::{IslandSize, PairMotion},
};
use crate::collision::{
    contact_graph::ContactGraph,
    narrow_phase::{Lookahead, refresh_manifolds},
    neighbours::surface_of,
    view::WorldView,
};

/// Takes those that are to be tracked out of `pairs`. Both keep their order.
pub(crate) fn take_tracked<'a>(
    pairs: &mut Vec<IslandPair<'a>>,
    motion: &PairMotion,
    loads: &Loads,
    is_crowd: bool,
    inputs: &SolverInputs,
) -> Vec<IslandPair<'a>> {
    if !motion.needs_tracking && loads.overloaded.is_empty() {
        return Vec::new();
    }
    if motion.size <= IslandSize::Small && motion.may_hit {
        return core::mem::take(pairs);
    }
    let is_lenient = is_crowd && motion.size > IslandSize::Small;
    take_whole_surfaces(pairs, inputs, |it| {
        it.pair.is_very_fast
            || it.pair.is_fast && !is_lenient
            || it.bodies.iter().any(|body| loads.overloaded.contains(body))
    })
}

/// Gives manifolds for the whole tick to the fast ones of `pairs`, which the narrow phase left to be tracked.
pub(crate) fn find_skipped_manifolds(pairs: &mut Vec<IslandPair>, inputs: &SolverInputs) {
    let mut fast = take_whole_surfaces(pairs, inputs, |it| it.pair.is_fast);
    let mut copies = ContactGraph::of_copies(fast.iter().map(|it| &*it.pair));
    let lookahead = Lookahead { time: inputs.dt, sweeps: true };
    refresh_manifolds(WorldView::at_start(inputs.world), &mut copies, inputs.records, lookahead);
    for (it, copy) in fast.iter_mut().zip(copies.pairs) {
        it.pair.manifolds = copy.manifolds;
    }
    pairs.append(&mut fast);
}

/// Takes out the `wanted` pairs. Internal edges are corrected among all the pairs of two surfaces, so those go together.
fn take_whole_surfaces<'a>(
    pairs: &mut Vec<IslandPair<'a>>,
    inputs: &SolverInputs,
    wanted: impl Fn(&IslandPair) -> bool,
) -> Vec<IslandPair<'a>> {
    let surfaces = |it: &IslandPair| {
        let [a, b] = it.pair.proxies.map(|id| surface_of(inputs.world.collider(id)));
        [a.min(b), a.max(b)]
    };
    let on_ground = pairs.iter().filter(|it| it.pair.has_ground && wanted(it));
    let taken: HashSet<_> = on_ground.map(surfaces).collect();
    pairs
        .extract_if(.., |it| wanted(it) || it.pair.has_ground && taken.contains(&surfaces(it)))
        .collect()
}
