//! What a joint keeps from tick to tick.

use bevy::{
    ecs::entity::MapEntities,
    math::{DQuat, DVec3},
    prelude::*,
};

use super::spec::{Hub, JointKind, JointSpec};
use crate::{
    body::{jointed::JointMark, numbering::Numbered},
    math::geometry::{
        pose::{Pose, unit},
        tensor::rotation_from_vector,
    },
};

/// The most radians that a wheel is steered by in a tick.
const MAX_STEERING_STEP: f64 = 0.25;

/// Output, on a joint: its zero, and how far it is from that. A snapshot must include it.
///
/// Inserting the default has the joint take the present poses for its zero. A revolute joint then turns to its
/// [`HingeAngle`](crate::HingeAngle), as it does at spawn, so insert `HingeAngle(0.0)` too.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointMark, Numbered)]
pub struct JointState {
    /// What the joint had when its zero was taken. The entities are `None` before that.
    #[entities]
    first: Option<Entity>,
    #[entities]
    second: Option<Entity>,
    anchor: Vec3,
    axis: Vec3,
    /// The zero: the point of the second that was at the anchor (or of a chassis that was at its wheel), the second's rotation in the
    /// first's, and a rod's length.
    found_anchor: DVec3,
    pub(crate) rotation: DQuat,
    pub(crate) length: f64,
    pub(crate) position: f64,
    pub(crate) speed: f32,
    /// On the second body at the end of the tick, for the next to start from.
    pub(crate) force: Vec3,
    pub(crate) torque: Vec3,
    /// The mass or the moment that it moves, and the mass that all of its mechanism had when that was worked out.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub(crate) inertia: Option<(f32, f32)>,
    /// The pivot and the rotation that each end's body was left with, which tell whether a game has moved it since.
    pub(crate) left_at: Option<[(DVec3, Quat); 2]>,
    /// Whether its mechanism has many links, and contacts pressed on those as the tick ended.
    #[reflect(default)]
    pub(crate) is_rough: bool,
    /// The angle that a wheel has been steered to.
    #[reflect(default)]
    pub(crate) steering: f64,
}

impl JointState {
    /// The angle of a revolute joint or a wheel, or the twist of a spherical joint, in radians; or the position of a prismatic
    /// joint or the length of a distance joint, in metres. It is zero on a spherical joint with no limits, spring, motor or friction.
    #[must_use]
    pub fn position(&self) -> f32 {
        self.position as f32
    }

    /// How fast the [`position`](Self::position) changes, each second.
    #[must_use]
    pub const fn speed(&self) -> f32 {
        self.speed
    }

    /// Moves all that it has in the world along with its bodies, by a rigid `motion`.
    #[cfg(feature = "contacts")]
    pub(crate) fn carry(&mut self, motion: &bevy::math::DAffine3) {
        let turn = DQuat::from_mat3(&motion.matrix3);
        for vector in [&mut self.force, &mut self.torque] {
            *vector = (turn * vector.as_dvec3()).as_vec3();
        }
        for (position, rotation) in self.left_at.iter_mut().flatten() {
            *position = motion.transform_point3(*position);
            *rotation = (turn * rotation.as_dquat()).as_quat();
        }
    }

    /// Whether it has taken a zero for these `ends`. A loaded one may not be usable.
    pub(crate) fn has_zero(&self, ends: [Entity; 2]) -> bool {
        let sum = self.found_anchor
            + self.length
            + self.position
            + self.steering
            + (self.force + self.torque).as_dvec3();
        [self.first, self.second] == ends.map(Some)
            && sum.is_finite()
            && self.rotation.is_normalized()
    }

    /// Takes from the `poses` of the ends whatever part of the zero is not for `spec`. A new axis keeps the angle.
    pub(crate) fn renew(&mut self, spec: &JointSpec, [first, second]: [&Pose; 2]) {
        let (attachment, is_new) = (&spec.attachment, !self.has_zero(spec.attachment.ends));
        if is_new {
            *self = Self {
                first: Some(attachment.ends[0]),
                second: Some(attachment.ends[1]),
                ..default()
            };
        }
        let is_wheel = matches!(spec.kind, JointKind::Wheel(_));
        // A wheel keeps its place on its axle, wherever that is turned to.
        let axis = if let JointKind::Wheel(hub) = spec.kind { hub.axle } else { spec.axis };
        let old_axis = core::mem::replace(&mut self.axis, axis);
        if is_wheel && !is_new && old_axis != axis && old_axis.length().is_normal() {
            let [from, to] = [old_axis, axis].map(|it| scaled(spec, first, it));
            self.rotation = unit(DQuat::from_rotation_arc(from, to) * self.rotation);
        } else if old_axis != axis || is_new {
            let angle = if spec.kind == JointKind::Revolute { self.position } else { 0.0 };
            let relative = first.rotation.conjugate() * second.rotation;
            self.rotation =
                unit(rotation_from_vector(scaled_axis(spec, first) * -angle) * relative);
        }
        let point = || first.affine.transform_point3(attachment.anchor.as_dvec3());
        if core::mem::replace(&mut self.anchor, attachment.anchor) != attachment.anchor || is_new {
            self.found_anchor = match is_wheel {
                true => first.local_vector(second.affine.translation - first.affine.translation),
                false => second.local_vector(point() - second.affine.translation),
            };
        }
        if is_new {
            self.length = point().distance(second.affine.transform_point3(self.anchors(spec)[1]));
        }
    }

    /// Turns a wheel toward the steering of its `hub`, for a `tick`. Returns how fast.
    pub(crate) fn steer(&mut self, hub: &Hub, tick: f64) -> f64 {
        let (start, most) = (self.steering, (hub.steering_speed * tick).min(MAX_STEERING_STEP));
        self.steering = hub.steering.clamp(start - most, start + most);
        (self.steering - start) / tick
    }

    /// As a local point of each end.
    pub(crate) fn anchors(&self, spec: &JointSpec) -> [DVec3; 2] {
        let first = spec.attachment.anchor.as_dvec3();
        match (spec.attachment.second_anchor, spec.kind) {
            (_, JointKind::Wheel(hub)) if hub.finds_anchor => [self.found_anchor, DVec3::ZERO],
            (Some(anchor), _) => [first, anchor.as_dvec3()],
            (None, JointKind::Distance { .. }) => [first, DVec3::ZERO],
            (None, _) => [first, self.found_anchor],
        }
    }
}

/// A local `direction` of the joint's `first` end under its scale, before its rotation. A mirrored door opens the mirrored way.
fn scaled(spec: &JointSpec, first: &Pose, direction: Vec3) -> DVec3 {
    let is_mirrored =
        first.scale.signum().element_product() < 0.0 && spec.kind != JointKind::Prismatic;
    stretched(first, direction, is_mirrored)
}

fn stretched(first: &Pose, direction: Vec3, is_flipped: bool) -> DVec3 {
    let direction = direction.as_dvec3();
    (direction * first.scale * if is_flipped { -1.0 } else { 1.0 })
        .normalize_or(direction.normalize())
}

pub(crate) fn scaled_axis(spec: &JointSpec, first: &Pose) -> DVec3 {
    match spec.kind {
        JointKind::Wheel(_) => stretched(first, spec.axis, false),
        _ => scaled(spec, first, spec.axis),
    }
}

/// The frame of each end at the joint's zero, under the scale of the `first` and before its rotation. Their X is the axis, but on
/// the first of a ball joint it is the centre of the swing, with Y along any oval. On a wheel's chassis X is the strut, and on both Y is
/// toward the axle.
pub(crate) fn bases(spec: &JointSpec, first: &Pose) -> [DQuat; 2] {
    let axis = scaled_axis(spec, first);
    if let JointKind::Wheel(hub) = spec.kind {
        let axle = scaled(spec, first, hub.axle);
        let ahead = axis.cross(axle).normalize_or(axis.any_orthonormal_vector());
        return [
            DQuat::from_rotation_axes(axis, ahead.cross(axis), ahead),
            DQuat::from_rotation_axes(axle.cross(ahead), axle, ahead),
        ];
    }
    let JointKind::Spherical { cone, .. } = spec.kind else { return [basis_along(axis); 2] };
    let center = cone.center.map_or(axis, |center| scaled(spec, first, center));
    let toward =
        cone.oval.and_then(|it| scaled(spec, first, it.0).reject_from(center).try_normalize());
    let basis = toward.map_or_else(
        || basis_along(center),
        |y| DQuat::from_rotation_axes(center, y, center.cross(y)),
    );
    [basis, DQuat::from_rotation_arc(center, axis) * basis]
}

/// A rotation that takes X to `axis`.
pub(crate) fn basis_along(axis: DVec3) -> DQuat {
    let (y, z) = axis.any_orthonormal_pair();
    DQuat::from_rotation_axes(axis, y, z)
}
