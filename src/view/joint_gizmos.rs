//! Lines for where joints hold, and how far they let go.

use core::f32::consts::{PI, TAU};

use bevy::{math::DVec3, prelude::*};

use super::{gizmo_config::TumbleGizmos, marker_size::marker_size};
use crate::{
    body::Fault,
    joints::{
        read::JointComponents,
        spec::{JointKind, JointSpec},
        state::{bases, scaled_axis},
    },
    mass::ComputedMass,
    mounts::read::BodyReader,
};

/// The straight pieces of an arc or a circle.
const ARC_STEPS: u8 = 24;

/// A joint, in the world.
struct Placed {
    anchors: [Vec3; 2],
    /// Its axis as each end has it, or a wheel's strut and its axle.
    axes: [Vec3; 2],
    /// The first's [frame](bases).
    frame: Quat,
    /// A direction across the first's axis that turns with the second.
    spoke: Vec3,
    position: f32,
    /// How large it is drawn.
    size: f32,
}

pub(super) fn draw_joints(
    joints: Query<JointComponents, Without<Fault>>,
    masses: Query<&ComputedMass>,
    mut reader: BodyReader,
    mut gizmos: Gizmos<TumbleGizmos>,
) {
    let Some(color) = gizmos.config_ext.joint.filter(|_| gizmos.config.enabled) else { return };
    reader.clear_pose_cache();
    for joint in joints.iter().filter(|joint| !joint.is_broken) {
        let Some(spec) =
            joint.spec().ok().filter(|spec| joint.state.has_zero(spec.attachment.ends))
        else {
            continue;
        };
        let ends = spec.attachment.ends;
        let (Some(first), Some(second)) = (reader.pose(ends[0]), reader.pose(ends[1])) else {
            continue;
        };
        let [from, to] = joint.state.anchors(&spec);
        let anchors = [first.affine.transform_point3(from), second.affine.transform_point3(to)]
            .map(|it| it.as_vec3());
        let (axis, frame) =
            (scaled_axis(&spec, &first), second.rotation * joint.state.rotation.conjugate());
        let bases = bases(&spec, &first);
        let second_axis =
            if matches!(spec.kind, JointKind::Wheel(_)) { bases[1] * DVec3::Y } else { axis };
        let axes = [first.rotation * axis, frame * second_axis].map(|it| it.as_vec3());
        let size = marker_size(ends, &masses).unwrap_or(0.25);
        let to_second =
            (second.affine.translation.as_vec3() - anchors[1]).reject_from_normalized(axes[0]);
        let spoke = if to_second.length() > 0.1 * size {
            to_second
        } else {
            (frame * axis.any_orthonormal_vector()).as_vec3()
        };
        let placed = Placed {
            anchors,
            axes,
            frame: (first.rotation * bases[0]).as_quat(),
            spoke: spoke.normalize_or_zero(),
            position: joint.state.position(),
            size,
        };
        draw_joint(&mut gizmos, &spec, &placed, color);
    }
}

fn draw_joint(gizmos: &mut Gizmos<TumbleGizmos>, spec: &JointSpec, joint: &Placed, color: Color) {
    let &Placed { anchors: [from, to], axes: [axis, second_axis], frame, spoke, position, size } =
        joint;
    let [low, high] = spec.drive.limits.map(|limit| limit as f32);
    let steps = || (0..=ARC_STEPS).map(|step| f32::from(step) / f32::from(ARC_STEPS));
    for anchor in [from, to] {
        gizmos.sphere(anchor, 0.1 * size, color).resolution(8);
    }
    if !matches!(spec.kind, JointKind::Spherical { is_pinned: false, .. }) {
        gizmos.line(from, to, color);
    }
    match spec.kind {
        JointKind::Revolute => {
            gizmos.line(from - axis * 1.5 * size, from + axis * 1.5 * size, color);
            if high - low < TAU {
                let arc = steps().map(|share| {
                    from + Quat::from_axis_angle(axis, low.lerp(high, share) - position)
                        * spoke
                        * size
                });
                gizmos.lineloop([from].into_iter().chain(arc), color);
            }
        }
        JointKind::Prismatic => {
            let stops = [(low, -3.0), (high, 3.0)].map(|(limit, far)| {
                from + axis * if limit.is_finite() { limit } else { position + far * size }
            });
            gizmos.line(stops[0], stops[1], color);
        }
        JointKind::Wheel(_) => {
            let stops = [(low, -1.0), (high, 1.0)].map(|(limit, far)| {
                from + axis * if limit.is_finite() { limit } else { far * size }
            });
            gizmos.line(stops[0], stops[1], color);
            gizmos.line(to - second_axis * 1.5 * size, to + second_axis * 1.5 * size, color);
        }
        JointKind::Spherical { cone, .. } if (cone.widest() as f32) < PI => {
            let swings =
                vec2(cone.oval.map_or(cone.max_swing, |it| it.1) as f32, cone.max_swing as f32);
            let rim = steps().map(|share| {
                let Vec2 { x: y, y: z } = Vec2::from_angle(share * TAU) * swings;
                from + frame * Quat::from_scaled_axis(vec3(0.0, -z, y)) * Vec3::X * size
            });
            gizmos.linestrip(rim.clone(), color);
            rim.step_by(6).for_each(|point| gizmos.line(from, point, color));
            gizmos.line(from, from + second_axis * 1.3 * size, color);
        }
        _ => {}
    }
}
