//! Choosing how finely to solve an island. It follows from the island's own sizes, masses and speeds, and never from how many
//! bodies it has. So a centimetre stack stands as well as a metre one, and one hard island does not slow the rest.

use bevy::math::DVec3;
use smallvec::SmallVec;

use super::{
    layout::{FAR_HEAVIER, IslandBody, IslandLayout, IslandPair, SolverInputs, are_in_the_open},
    loads::weigh_loads,
    softness::Softness,
};
use crate::{
    collision::{body::Body, extent::Roundness},
    shape::{convex::ConvexCore, geometry::Geometry},
};

/// The most that an island takes in a tick.
pub(crate) const MAX_SUBSTEPS: u32 = 128;

/// The numbers of substeps to choose from. They are few, so that many islands share one.
const SUBSTEP_COUNTS: [u32; 13] = [4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, MAX_SUBSTEPS];

/// The radians that a body should turn by in a substep, at most, unless it is a balanced ball.
const MAX_TURN: f64 = 0.2;

/// A [limb](IslandBody::is_limb) may turn so many times as far. Its joints follow any turn, and it never rolls by itself.
const LIMB_LEEWAY: f64 = 2.0;

/// The radians for a wheel, which its joint keeps from toppling or wobbling.
const MAX_WHEEL_TURN: f64 = 0.15;

/// The radians for a kinematic body, which is not turned to the moment of an impact.
const MAX_DRIVEN_TURN: f64 = 0.05;

/// The share of its size that turning may move the surface of a body with a rim by in a substep, and that of an oval one. As they
/// slap down flat, their lowest points race from one side to the other.
const MAX_RIM_SWEEP: f64 = 0.2;
const MAX_OVAL_SWEEP: f64 = 0.1;

/// The radians for a body that rolls or rocks on one piece, for the axle of one that does so on a rim, and for its point of contact
/// as that runs round the rim.
const MAX_ROLL: f64 = 0.1;
const MAX_WOBBLE: f64 = 0.03;
const MAX_PRECESSION: f64 = 0.25;

/// A rim counts as tilted by at least this sine.
const MIN_TILT: f64 = 0.02;

/// The fewest substeps for a body that rocks on a rim, and for an oval one.
const MIN_RIM_SUBSTEPS: f64 = 8.0;
const MIN_OVAL_SUBSTEPS: f64 = 12.0;

/// The most that a body gets for going round a ring, which it may only be passing.
const MAX_CURVING_SUBSTEPS: f64 = 32.0;

/// The share of their size that two round shapes should move over each other by in a substep, and the most that they get for that.
const MAX_CROSSING: f64 = 0.08;
const MAX_CROSSING_SUBSTEPS: f64 = 12.0;

/// A hit may spin a body so that its surface moves this many times as fast as its centre is sent.
const SPIN_PER_DEFLECTION: f64 = 2.0;

/// Islands that have the same one can be solved together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Plan {
    pub substeps: u32,
    /// Whether it has joints, or hinges that have a spring, a motor or limits.
    pub has_drives: bool,
    pub has_characters: bool,
    pub has_masonry: bool,
    /// Whether it has mechanisms, and all of them run on wheels.
    pub has_only_vehicles: bool,
}

impl Plan {
    /// It marks the bodies of `layout` that are overloaded, and gives each its share of the substeps.
    pub fn new(layout: &mut IslandLayout, inputs: &SolverInputs) -> Self {
        // The mass of the heaviest body whose load asks for each of the counts.
        let mut heaviest = [0.0_f64; SUBSTEP_COUNTS.len()];
        for (square, body) in weigh_loads(layout, inputs).into_iter().zip(&layout.bodies) {
            let rank = rank(square.sqrt() * inputs.dt / Softness::PHASE_PER_SUBSTEP);
            heaviest[rank] = heaviest[rank].max(body.mass);
        }
        let mut counts = substeps_for_motion(layout, inputs);
        for (count, body) in counts.iter_mut().zip(&layout.bodies) {
            // A pile stands best if it is as stiff all through, but a coin must not lift the table that it is put on.
            let for_loads = heaviest.iter().rposition(|mass| mass * FAR_HEAVIER > body.mass);
            let rank = rank(*count).max(for_loads.filter(|_| body.mass > 0.0).unwrap_or(0));
            *count = SUBSTEP_COUNTS[rank].min(inputs.max_substeps).into();
        }
        let substeps = counts.iter().copied().fold(0.0, f64::max);
        for (body, count) in layout.bodies.iter_mut().zip(counts) {
            body.substep_share = count / substeps;
        }
        let mut sources = layout.bodies.iter().filter_map(|body| body.source);
        Self {
            substeps: substeps as u32,
            has_characters: layout.bodies.iter().any(|body| body.is_character),
            has_masonry: layout.bodies.iter().any(IslandBody::is_masonry),
            has_only_vehicles: !layout.mechanisms.is_empty()
                && layout.mechanisms.iter().all(|links| is_vehicle(links, layout)),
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

/// The index of the least of the counts that is as many as are `needed`, or else of the last.
fn rank(needed: f64) -> usize {
    let enough = SUBSTEP_COUNTS.iter().position(|&count| f64::from(count) >= needed);
    enough.unwrap_or(SUBSTEP_COUNTS.len() - 1)
}

/// Whether the mechanism that has these `links` runs on wheels.
fn is_vehicle(links: &[usize], layout: &IslandLayout) -> bool {
    links.iter().any(|&link| layout.bodies[link].is_wheel)
}

/// Those that each body asks for. The links of a mechanism all ask for the same.
fn substeps_for_motion(layout: &IslandLayout, inputs: &SolverInputs) -> SmallVec<[f64; 2]> {
    let dt = inputs.dt;
    let mut needs = SmallVec::<[f64; 2]>::from_iter(layout.bodies.iter().map(|body| {
        let for_damping = body.source.map_or(0.0, |it| it.prepared.forces.substeps_for_damping(dt));
        substeps_to_follow(body, inputs).max(for_damping)
    }));
    for pair @ &IslandPair { bodies: [a, b], .. } in &layout.pairs {
        let needed = substeps_to_wander(pair, layout, inputs);
        if needed > 0.0 {
            let smaller = if layout.bodies[a].size < layout.bodies[b].size { a } else { b };
            needs[smaller] = needs[smaller].max(needed);
        }
    }
    #[cfg(feature = "joints")]
    for (group, links) in layout.groups.iter().zip(&layout.mechanisms) {
        let max_turn = match () {
            () if is_vehicle(links, layout) => MAX_WHEEL_TURN,
            () if super::layout::has_limbs(links, &layout.bodies) => MAX_TURN,
            () => MAX_ROLL,
        };
        let mut needed = group.mechanism.turn_rate() * dt / max_turn;
        if group.mechanism.is_net() {
            needed = needed.max(group.mechanism.substeps_for_net() as f64);
        }
        let needed = links.iter().map(|&link| needs[link]).fold(needed, f64::max);
        for &link in links.iter().filter(|&&link| layout.bodies[link].source.is_some()) {
            needs[link] = needed;
        }
    }
    needs
}

/// Those that the turning of `body` asks for.
fn substeps_to_follow(body: &IslandBody, inputs: &SolverInputs) -> f64 {
    let Some(Body { trajectory, extent, proxies, .. }) = body.source.map(|it| it.world_body) else {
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
    let (max_turn, least) = match extent.roundness {
        _ if body.is_kinematic() => (MAX_DRIVEN_TURN, 0.0),
        Roundness::None | Roundness::Even => (MAX_TURN, 0.0),
        Roundness::Rim => (MAX_TURN.min(MAX_RIM_SWEEP * body.size / extent.radius), 0.0),
        Roundness::Oval => (MAX_OVAL_SWEEP * body.size / extent.radius, MIN_OVAL_SUBSTEPS),
    };
    if body.is_wheel {
        return (turn / MAX_WHEEL_TURN).max((turn + from_hits) / MAX_TURN);
    }
    if body.is_limb {
        return (turn + from_hits) / (LIMB_LEEWAY * max_turn);
    }
    let for_turning = ((turn + from_hits) / max_turn).max(least);
    let Some((proxy, normal)) = body.pressed_on.filter(|_| body.is_undisturbed()) else {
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
        ConvexCore::Capsule { .. } if extent.axis.is_none() => for_rolling,
        _ => for_turning,
    }
}

/// Those that a pair asks for whose point of contact runs over both of its shapes.
#[inline]
fn substeps_to_wander(it: &IslandPair, layout: &IslandLayout, inputs: &SolverInputs) -> f64 {
    let bodies @ [a, b] = it.bodies.map(|body| &layout.bodies[body]);
    let proxies = || it.pair.proxies.map(|id| &inputs.world.broad_phase[id]);
    if !(a.is_round || b.is_round) || a.is_limb || b.is_limb {
        return 0.0;
    }
    if !it.pair.has_ring {
        let turns = |side: usize| bodies[side].is_round && proxies()[side].turning_radius > 0.0;
        // Two that are not balls cross each other, and a ball crosses the facets of a mesh.
        let crosses = are_in_the_open(bodies)
            && turns(0) == turns(1)
            && (turns(0) || it.pair.previous.len() > 1);
        let travel = if crosses { f64::from(it.pair.motion) / a.size.min(b.size) } else { 0.0 };
        return (travel / MAX_CROSSING).min(MAX_CROSSING_SUBSTEPS);
    }
    let [first, second] = proxies().map(|it| it.shape.radius());
    (f64::from(it.pair.motion) / first.max(second) / MAX_ROLL).min(MAX_CURVING_SUBSTEPS)
}
