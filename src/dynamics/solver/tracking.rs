//! Choosing which of an island's pairs are [tracked](super::contact::tracked).

use bevy::platform::collections::HashSet;

use super::{
    layout::{IslandPair, SolverInputs},
    loads::Loads,
    pair_motion::{IslandSize, PairMotion},
};
use crate::narrow::neighbours::surface_of;

/// Takes those that are to be tracked out of `pairs`. Both keep their order.
pub(crate) fn take_tracked<'a>(
    pairs: &mut Vec<IslandPair<'a>>,
    motion: &PairMotion,
    loads: &Loads,
    is_crowd: bool,
    inputs: &SolverInputs,
) -> Vec<IslandPair<'a>> {
    // A crowd's lanes know nothing of belts, and never give way.
    let is_beyond_lanes = |it: &IslandPair| is_crowd && (it.pair.has_belt || it.pair.is_pinched);
    if !motion.needs_tracking && loads.overloaded.is_empty() && !pairs.iter().any(is_beyond_lanes) {
        return Vec::new();
    }
    if motion.size <= IslandSize::Small && motion.may_hit {
        return core::mem::take(pairs);
    }
    let needs_tracking = |it: &IslandPair| {
        it.pair.is_fast
            || it.pair.kick > 0.0
            || is_beyond_lanes(it)
            || it.bodies.iter().any(|body| loads.overloaded.contains(body))
    };
    // Internal edges are corrected among all the pairs of two surfaces, so those stay together.
    let surfaces = |it: &IslandPair| {
        let [a, b] = it.pair.proxies.map(|id| surface_of(inputs.world.collider(id)));
        [a.min(b), a.max(b)]
    };
    let tracked: HashSet<_> =
        pairs.iter().filter(|it| it.pair.has_ground && needs_tracking(it)).map(surfaces).collect();
    pairs
        .extract_if(.., |it| {
            needs_tracking(it) || it.pair.has_ground && tracked.contains(&surfaces(it))
        })
        .collect()
}
