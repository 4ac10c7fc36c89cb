//! The start of a mechanism's tick: taking in what a game has written.

use core::f64::consts::TAU;

use bevy::math::DVec3;

use super::{
    graph::Joint,
    group::JointGroup,
    solver::{link::Link, mechanism::Mechanism},
    state::JointState,
};

/// Rounding two `Transform`s opens a gap of up to this share of their distance from the origin.
const POSITION_ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

/// A gap of this share of its scale is more than the solver leaves.
const WRITTEN_GAP: f64 = 2e-3;

/// Makes the poses and the velocities that the tick starts from agree with the joints, and with what a game has written.
pub(crate) fn settle(group: &mut JointGroup, joints: &[Joint]) {
    let (mechanism, mut rates, mut limits) = (&mut group.mechanism, Vec::new(), Vec::new());
    for (&joint, &block) in group.joints.iter().zip(&group.free_blocks) {
        let (Some(index), [angle, rate]) = (block, joints[joint].written) else { continue };
        rates.extend(rate.map(|rate| (index, f64::from(rate))));
        if let Some(angle) = angle {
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
    }
    let movable = mechanism.links.iter().filter(|link| link.can_be_pushed());
    let furthest = movable.map(|link| link.rigid.position.abs().max_element()).fold(0.0, f64::max);
    let resolution = POSITION_ROUNDING * furthest;
    let moved = moved_links(mechanism, &group.states, resolution);
    if !moved.is_empty() {
        mechanism.follow(&moved, resolution);
    }
    // A net ends each tick with gaps, which come of its own motion.
    match mechanism.system.is_direct() {
        true => mechanism.close_gaps(resolution),
        false => mechanism.close_gaps_in_motion(resolution),
    }
    for (index, limits) in limits {
        mechanism.blocks[index].limits = limits;
    }
    mechanism.begin();
    mechanism.absorb_impulses(&rates);
    mechanism.break_overloaded_joints();
    mechanism.links.iter_mut().for_each(Link::store_impulses);
}

/// The dynamic links that a game has moved away from their joints, each with its shift. There are none if it has moved them all.
fn moved_links(
    mechanism: &Mechanism,
    states: &[JointState],
    resolution: f64,
) -> Vec<(usize, DVec3)> {
    let gaps =
        mechanism.blocks.iter().map(|it| it.gap().length() / (it.scale + resolution / WRITTEN_GAP));
    if gaps.fold(0.0, f64::max) < WRITTEN_GAP {
        return Vec::new();
    }
    let mut moved = Vec::new();
    for block in &mechanism.blocks {
        let left_at = block.joint.and_then(|joint| states[joint].left_at).into_iter().flatten();
        for (link, (position, rotation)) in
            mechanism.gauges[block.gauge].links.into_iter().zip(left_at)
        {
            let pose = mechanism.links[link].pose();
            let shift = pose.position - position.as_dvec3();
            let turn = 2.0 * (pose.rotation * rotation.as_dquat().conjugate()).xyz().length();
            let change = (shift.length() - resolution) / mechanism.size + turn;
            if mechanism.links[link].can_be_pushed()
                && change > WRITTEN_GAP / 4.0
                && change.is_finite()
            {
                moved.push((link, shift));
            }
        }
    }
    moved.sort_by_key(|it| it.0);
    moved.dedup_by_key(|it| it.0);
    let has_followers =
        moved.len() < mechanism.links.iter().filter(|it| it.can_be_pushed()).count();
    if has_followers { moved } else { Vec::new() }
}
