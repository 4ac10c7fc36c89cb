//! The start of a mechanism's tick: taking in what a game has written.

use core::f64::consts::TAU;

use bevy::math::{DQuat, DVec3};

use super::{
    graph::Joint,
    group::{JointGroup, Jump},
    solver::{fracture::Excess, gaps::Pin, mechanism::Mechanism},
    state::JointState,
};

/// Rounding two `Transform`s opens a gap of up to this share of their distance from the origin.
const POSITION_ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

/// Far out, a game has to write a `WorldPosition`. So no gap of more than this share of a joint is put down to rounding.
const MAX_ROUNDING: f64 = 1e-3;

/// A gap of this share of its scale is more than the solver leaves.
const WRITTEN_GAP: f64 = 2e-3;

/// The same for a net. Holding its links back from a smaller one would only tear it further.
const NET_GAP: f64 = 0.25;

/// A rough mechanism keeps gaps of this share, and speeds that would open them in a tick. Its contacts would only bring them back.
const ROUGH_GAP: f64 = 1e-4;

/// A link that a game has moved away from its joints.
struct Leader {
    link: usize,
    shift: DVec3,
    turn: DQuat,
    /// Whether that is further than the size of one of them.
    is_teleported: bool,
}

/// Makes the poses that the tick starts from agree with the joints, and with what a game has written. Returns any jump that
/// the joints have made the links take, unless a game has asked for that.
pub(crate) fn settle_poses(group: &mut JointGroup, joints: &[Joint]) -> Option<Jump> {
    let is_rough = group.is_rough();
    let (mechanism, mut limits) = (&mut group.mechanism, Vec::new());
    for (&joint, &block) in group.joints.iter().zip(&group.free_blocks) {
        let (Some(index), [Some(angle), _]) = (block, joints[joint].written) else { continue };
        let block = &mut mechanism.blocks[index];
        let angle = f64::from(angle).clamp(block.limits[0].x, block.limits[1].x);
        limits.push((index, block.limits));
        block.limits = block.limits.map(|limit| limit.with_x(angle));
        // Whole turns need no moving.
        if !mechanism.gauges[block.gauge].kind.is_linear() {
            let turns = TAU * libm::round((angle - block.position.x) / TAU);
            block.position.x += turns;
            mechanism.readings[block.gauge].position.x += turns;
        }
    }
    let movable = mechanism.links.iter().filter(|link| link.can_be_pushed());
    let furthest = movable.map(|link| link.rigid.position.abs().max_element()).fold(0.0, f64::max);
    let resolution = (POSITION_ROUNDING * furthest).min(MAX_ROUNDING * mechanism.size);
    let is_apart = |share: f64| {
        mechanism.blocks.iter().any(|it| it.gap().length() >= share * it.scale + resolution)
    };
    let may_jump = limits.is_empty() && (mechanism.system.is_direct() || is_apart(NET_GAP));
    // A chassis that is lifted opens no gap.
    let is_lifted = mechanism.hubs().next().is_some()
        && !leaders(mechanism, &group.states, resolution).is_empty();
    let is_written = is_lifted || is_apart(WRITTEN_GAP);
    let jump = is_written.then(|| follow_leaders(mechanism, &group.states, resolution)).flatten();
    // A net or a stressed loop ends each tick with gaps, which come of its own motion.
    match mechanism.system.is_direct() {
        true if is_rough && limits.is_empty() && mechanism.is_closed(ROUGH_GAP, resolution) => {}
        true if is_rough || is_written || !limits.is_empty() => mechanism.close_gaps(resolution),
        _ => mechanism.close_gaps_in_motion(resolution),
    }
    for &(index, limits) in &limits {
        mechanism.blocks[index].limits = limits;
    }
    jump.filter(|_| may_jump)
}

/// The same for the velocities.
pub(crate) fn settle_velocities(group: &mut JointGroup, joints: &[Joint]) {
    let rate = |(&joint, &block): (&usize, &Option<usize>)| {
        Some((block?, f64::from(joints[joint].written[1]?)))
    };
    let mut rates = Vec::from_iter(group.joints.iter().zip(&group.free_blocks).filter_map(rate));
    let (is_rough, mechanism) = (group.is_rough(), &mut group.mechanism);
    mechanism.begin();
    if !(is_rough && rates.is_empty() && mechanism.is_in_step(ROUGH_GAP)) {
        mechanism.absorb_impulses(&rates);
    }
    // Welds that break take back the impulses that set the rates.
    loop {
        let broken_before = mechanism.broken.len();
        mechanism.break_overloaded_joints(Excess::Returned);
        let is_broken = |joint: usize| mechanism.broken.contains(&joint);
        rates.retain(|&(block, _)| !mechanism.blocks[block].joint.is_some_and(is_broken));
        if rates.is_empty() || mechanism.broken.len() == broken_before {
            break;
        }
        mechanism.absorb_impulses(&rates);
    }
    mechanism.store_impulses();
}

/// Closes the gaps with no move of the links that a game has moved. After a teleport, the rest are first shifted along.
fn follow_leaders(
    mechanism: &mut Mechanism,
    states: &[JointState],
    resolution: f64,
) -> Option<Jump> {
    let (leaders, links) = (leaders(mechanism, states, resolution), &mechanism.links);
    let starts = Vec::from_iter(links.iter().map(|link| link.rigid.position));
    let (mut pins, teleported) =
        (vec![Pin::default(); links.len()], leaders.iter().find(|it| it.is_teleported));
    for leader in leaders.iter().filter(|it| links[it.link].can_be_pushed()) {
        pins[leader.link] = Pin { holds_place: true, holds_turn: true };
    }
    let followers =
        (0..links.len()).filter(|&it| links[it].can_be_pushed() && !pins[it].holds_turn);
    let mut followers = Vec::from_iter(followers);
    let has_followers = !followers.is_empty();
    let is_loose = links.iter().all(|link| link.mass() > 0.0 && link.can_be_pushed());
    carry_wheels(mechanism, &leaders, &mut followers);
    if !has_followers {
        pins.fill(Pin::default());
    } else if pins.iter().any(|pin| pin.holds_turn) {
        if let Some(leader) = teleported.filter(|_| is_loose) {
            mechanism.shift_links(followers.into_iter().map(|link| (link, leader.shift)));
        }
        mechanism.close_gaps_around(&pins, resolution);
    }
    // One that has only been turned may yet be pushed back by what stops the rest.
    for leader in &leaders {
        pins[leader.link].holds_place &=
            leader.shift.length() > WRITTEN_GAP * mechanism.size + resolution;
    }
    teleported.is_none().then_some(Jump { starts, pins, resolution })
}

/// Moves each wheel that is among the `followers` as its chassis has been moved, and takes it out of them. Closing its gaps would
/// leave it anywhere along its strut.
fn carry_wheels(mechanism: &mut Mechanism, leaders: &[Leader], followers: &mut Vec<usize>) {
    for [chassis, wheel] in Vec::from_iter(mechanism.hubs().map(|hub| hub.links)) {
        let leader = leaders.iter().find(|it| it.link == chassis);
        let (Some(leader), Some(place)) = (leader, followers.iter().position(|&it| it == wheel))
        else {
            continue;
        };
        followers.remove(place);
        let pivot = mechanism.links[chassis].pose().position;
        let (link, turn) = (&mut mechanism.links[wheel], leader.turn.normalize());
        let start = link.pose().position;
        let shift = pivot + turn * (start - (pivot - leader.shift)) - start;
        let is_free = link.rigid.inverse_mass.cmpgt(DVec3::ZERO);
        link.displace(DVec3::select(is_free, shift, DVec3::ZERO), link.free_part(turn));
        mechanism.read_gauges();
    }
}

fn leaders(mechanism: &Mechanism, states: &[JointState], resolution: f64) -> Vec<Leader> {
    let mut leaders = Vec::new();
    for block in &mechanism.blocks {
        let gauge = &mechanism.gauges[block.gauge];
        let left_at = block.joint.and_then(|joint| states[joint].left_at).into_iter().flatten();
        for (link, (position, rotation)) in gauge.links.into_iter().zip(left_at) {
            let pose = mechanism.links[link].pose();
            let shift = pose.position - position;
            let turn = pose.rotation * rotation.as_dquat().conjugate();
            let change = (shift.length() - resolution) / mechanism.size + 2.0 * turn.xyz().length();
            if change > WRITTEN_GAP / 4.0 && change.is_finite() {
                let is_teleported = gauge.kind.is_linear()
                    && shift.length().min(block.gap().length()) > block.scale;
                leaders.push(Leader { link, shift, turn, is_teleported });
            }
        }
    }
    leaders
}
