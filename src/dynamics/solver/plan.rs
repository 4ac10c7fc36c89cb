//! Choosing how finely to solve an island. It follows from the island's own sizes, masses and speeds, and never from how many
//! bodies it has. So a centimetre stack stands as well as a metre one, and one hard island does not slow the rest.

use bevy::math::DVec3;

use super::{
    layout::{IslandBody, IslandLayout, SolverInputs},
    loads::weigh_loads,
    softness::Softness,
};
use crate::{
    collision::{body::Body, colliders::Piece},
    shape::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
    },
};

/// The most that an island takes in a tick.
pub(crate) const MAX_SUBSTEPS: u32 = 128;

/// The numbers of substeps to choose from. They are far apart, so that an island seldom changes its choice, and many share one.
const SUBSTEP_COUNTS: [u32; 11] = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, MAX_SUBSTEPS];

/// The radians that a body should turn by in a substep, at most, unless it is a balanced ball.
const MAX_TURN: f64 = 0.2;

/// The same for a disc, whose radius is over so many times its thickness. As that slaps down, its lowest point races round its rim.
const MAX_DISC_TURN: f64 = 0.05;
const DISC_RADIUS: f64 = 2.0;

/// The same for a body that rolls or rocks on one piece, for the axle of one that does so on a rim, and for its point of contact
/// as that runs round the rim.
const MAX_ROLL: f64 = 0.1;
const MAX_WOBBLE: f64 = 0.03;
const MAX_PRECESSION: f64 = 0.25;

/// A rim counts as tilted by at least this sine.
const MIN_TILT: f64 = 0.02;

/// The fewest substeps for a body that rocks on a rim, and on an oval.
const MIN_RIM_SUBSTEPS: f64 = 8.0;
const MIN_OVAL_SUBSTEPS: f64 = 12.0;

/// The most that a body gets for going round a ring, which it may only be passing.
const MAX_CURVING_SUBSTEPS: f64 = 32.0;

/// A hit may spin a body so that its surface moves this many times as fast as its centre is sent.
const SPIN_PER_DEFLECTION: f64 = 2.0;

/// Islands that have the same one can be solved together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Plan {
    pub substeps: u32,
    /// Whether it has joints, or hinges that have a spring, a motor or limits.
    pub has_drives: bool,
    pub has_characters: bool,
}

impl Plan {
    /// It marks the bodies of `layout` that are overloaded.
    pub fn new(layout: &mut IslandLayout, inputs: &SolverInputs) -> Self {
        let dt = inputs.dt;
        let mut needed = weigh_loads(layout, inputs) * dt / Softness::PHASE_PER_SUBSTEP;
        for body in &layout.bodies {
            needed = needed.max(substeps_to_follow(body, inputs));
        }
        for pair in layout.pairs.iter().map(|it| &it.pair).filter(|pair| pair.has_ring) {
            let radii = pair.proxies.map(|id| inputs.world.broad_phase[id].shape.radius());
            let turn = f64::from(pair.motion) / radii[0].max(radii[1]);
            needed = needed.max((turn / MAX_ROLL).min(MAX_CURVING_SUBSTEPS));
        }
        let enough = SUBSTEP_COUNTS.into_iter().find(|&count| f64::from(count) >= needed);
        let mut sources = layout.bodies.iter().filter_map(|body| body.source);
        Self {
            substeps: enough.unwrap_or(MAX_SUBSTEPS).min(inputs.max_substeps),
            has_characters: layout.bodies.iter().any(|body| body.is_character),
            has_drives: !layout.mechanisms.is_empty()
                || sources.any(|it| it.prepared.state.drive.is_some()),
        }
    }

    /// The share of a substep for which forces act before the first drift. The rest of that kick comes after the last, so that
    /// a tick ends with the velocities of that moment. Joints and hinges take a whole kick before each drift.
    pub fn first_kick(self) -> f64 {
        if self.has_drives { 1.0 } else { 0.5 }
    }
}

/// Those that the turning of `body` asks for.
fn substeps_to_follow(body: &IslandBody, inputs: &SolverInputs) -> f64 {
    let Some(proxy @ Body { trajectory, extent, proxies, .. }) = body.source.map(|it| it.proxy)
    else {
        return 0.0;
    };
    let (world, dt) = (inputs.world, inputs.dt);
    if extent.axis.is_some() && world.broad_phase[proxies[0]].turning_radius == 0.0
        || proxies.is_empty() && !body.is_link
    {
        return 0.0;
    }
    let spin = trajectory.angular_velocity;
    let from_hits = SPIN_PER_DEFLECTION * trajectory.uncertainty / extent.radius.max(body.size);
    let turn = (extent.swing(trajectory.rotation, spin) * dt).max(trajectory.turn);
    let is_disc = extent.radius > DISC_RADIUS * body.size && world.pieces_of(proxy).any(has_rim);
    let for_turning = (turn + from_hits) / if is_disc { MAX_DISC_TURN } else { MAX_TURN };
    let Some((proxy, normal)) =
        body.pressed_on.filter(|_| body.is_dynamic && body.pressed_pairs == 1)
    else {
        return for_turning;
    };
    let collider = world.collider(proxy);
    let (Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. }) = &collider.piece.geometry
    else {
        return for_turning;
    };
    let for_rolling = for_turning.max(turn / MAX_ROLL);
    match convex.core {
        ConvexCore::Frustum { .. } => {
            let axle = collider.pose(convex).rotation * DVec3::Y;
            let wobble = spin.cross(axle).length() * dt;
            let precession = wobble / normal.as_dvec3().cross(axle).length().max(MIN_TILT);
            for_rolling
                .max(wobble / MAX_WOBBLE)
                .max(precession / MAX_PRECESSION)
                .max(MIN_RIM_SUBSTEPS)
        }
        ConvexCore::Capsule { .. } if convex.stretch.is_some() => {
            for_rolling.max(MIN_OVAL_SUBSTEPS)
        }
        ConvexCore::Capsule { .. } if extent.axis.is_none() => for_rolling,
        _ => for_turning,
    }
}

fn has_rim(piece: &Piece) -> bool {
    matches!(piece.geometry, Geometry::Convex(Convex { core: ConvexCore::Frustum { .. }, .. }))
}
