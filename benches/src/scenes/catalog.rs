//! The scenes that are timed, by name.

use bevy::math::uvec2;

use super::{Scene, crowds, games, joints};

pub type Named = (&'static str, fn() -> Scene);

pub const CROWDS: [Named; 9] = [
    ("heap", crowds::heap),
    ("stacks", crowds::stacks),
    ("mixed_heap", crowds::mixed_heap),
    ("pyramid", crowds::pyramid),
    ("pebble", crowds::pyramid_on_a_pebble),
    ("terrain", crowds::terrain),
    ("landing", crowds::landing),
    ("churn", crowds::churn),
    ("big_box", crowds::big_box),
];

pub const FLAT: [Named; 2] =
    [("flat_heap", crowds::flat_heap), ("flat_pyramid", crowds::flat_pyramid)];

/// Scenes that run in bevy_tumble alone, each beside a plainer one.
pub const CROWD_PAIRS: [[Named; 2]; 2] = [
    [("bouncy_heap", crowds::bouncy_heap), ("heap", crowds::heap)],
    [("wide_heap", crowds::wide_heap), ("heap", crowds::heap)],
];

pub const GAME_PAIRS: [[Named; 2]; 2] = [
    [("characters", games::characters), ("capsules", games::capsules)],
    [("wall", games::wall), ("loose_wall", games::loose_wall)],
];

pub const GAMES: [Named; 18] = [
    ("props", games::props),
    ("arrows", games::arrows),
    ("piles", games::piles),
    ("cannonball_216_40", || games::cannonball(6, 40.0)),
    ("cannonball_216_100", || games::cannonball(6, 100.0)),
    ("cannonball_1000_40", || games::cannonball(10, 40.0)),
    ("cannonball_1000_100", || games::cannonball(10, 100.0)),
    ("blast", games::blast),
    ("pickups", games::pickups),
    ("tori", games::tori),
    ("jam", games::jam),
    ("cars", games::cars),
    ("ragdolls_10", || games::capsule_ragdolls(uvec2(2, 1), 10)),
    ("ragdolls_36", || games::capsule_ragdolls(uvec2(3, 3), 36)),
    ("ragdolls_100", || games::capsule_ragdolls(uvec2(5, 5), 100)),
    ("wall", games::wall),
    ("coil", games::coil),
    ("characters", games::characters),
];

pub const MECHANISMS: [Named; 3] =
    [("chains", joints::chains), ("ragdolls", joints::ragdolls), ("net", joints::net)];
