//! The blocks that tie two joints together. Each measures a sum of the free rows of both.

use bevy::math::DVec3;

use super::{
    group::JointGroup,
    rows::with_first,
    solver::{
        block::{Block, NO_LIMITS},
        drive::Drive,
        gauge::Gauge,
    },
    spec::{JointKind, JointSpec},
};
use crate::math::motion::hinge_drive::HingeDrive;

/// Adds those of the group's joint with this `index`. `coupled` are the indices of its two joints in the graph. `None` if either of
/// those has been left out.
pub(super) fn add_coupling(
    group: &mut JointGroup,
    index: usize,
    spec: &JointSpec,
    coupled: [usize; 2],
) -> Option<()> {
    let mechanism = &mut group.mechanism;
    let [first, second] = coupled.map(|joint| {
        let free_block = group.free_blocks[group.joints.binary_search(&joint).ok()?]?;
        // A wheel's strut comes just before its axle.
        Some(free_block - usize::from(spec.kind == JointKind::AntiRollBar))
    });
    let (blocks, scale) = ([first?, second?], mechanism.blocks[second?].scale);
    let [first, second] = blocks.map(|block| {
        let gauge = mechanism.blocks[block].gauge;
        (mechanism.gauges[gauge], mechanism.readings[gauge].position)
    });
    let [one, other] = [first.0, second.0]
        .map(|it| mechanism.links[it.links[1]].pose().rotation * (it.frames[1] * DVec3::Y));
    let max_impulse = f64::from(spec.attachment.strength) * mechanism.tick;
    let mut add = |weights: [f64; 2], settings: HingeDrive| {
        let weighted = |(gauge, position), weight: f64| {
            (Gauge { weights: DVec3::X * weight, ..gauge }, position)
        };
        let block = Block {
            scale,
            max_impulse,
            is_coupling: true,
            drive: Drive::new(settings, 0.0, None),
            ..Block::new(Some(index), with_first(NO_LIMITS, settings.limits))
        };
        mechanism.add_block(block, [weighted(second, weights[1]), weighted(first, weights[0])]);
    };
    match spec.kind {
        JointKind::Gear { ratio } => {
            add([-ratio, 1.0], HingeDrive { limits: [0.0; 2], ..HingeDrive::FREE })
        }
        JointKind::Differential => {
            // Its axles may both point outward.
            let (sign, friction_torque) = (one.dot(other).signum(), spec.drive.friction_torque);
            add([0.5, 0.5 * sign], HingeDrive { friction_torque: 0.0, ..spec.drive });
            if friction_torque > 0.0 {
                add([-1.0, sign], HingeDrive { friction_torque, ..HingeDrive::FREE });
            }
        }
        _ => add([-1.0, 1.0], spec.drive),
    }
    Some(())
}
