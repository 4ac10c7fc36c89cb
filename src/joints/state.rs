//! What a joint keeps from tick to tick.

use bevy::{
    ecs::entity::MapEntities,
    math::{DQuat, DVec3},
    prelude::*,
};

use super::spec::{JointKind, JointSpec};
use crate::{
    body::{jointed::JointMark, numbering::Numbered},
    math::geometry::{
        pose::{Pose, unit},
        tensor::rotation_from_vector,
    },
};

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
    /// The zero: the point of the second that was at the anchor, the second's rotation in the first's, and a rod's length.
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
}

impl JointState {
    /// The angle of a revolute joint or the twist of a spherical one, in radians; or the position of a prismatic joint or the
    /// length of a distance joint, in metres. It is zero on a spherical joint with no limits, spring, motor or friction.
    #[must_use]
    pub fn position(&self) -> f32 {
        self.position as f32
    }

    /// How fast the [`position`](Self::position) changes, each second.
    #[must_use]
    pub const fn speed(&self) -> f32 {
        self.speed
    }

    /// Whether it has taken a zero for these `ends`. A loaded one may not be usable.
    pub(crate) fn has_zero(&self, ends: [Entity; 2]) -> bool {
        let sum =
            self.found_anchor + self.length + self.position + (self.force + self.torque).as_dvec3();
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
        if core::mem::replace(&mut self.axis, spec.axis) != spec.axis || is_new {
            let angle = if spec.kind == JointKind::Revolute { self.position } else { 0.0 };
            let relative = first.rotation.conjugate() * second.rotation;
            self.rotation =
                unit(rotation_from_vector(scaled_axis(spec, first) * -angle) * relative);
        }
        let point = || first.affine.transform_point3(attachment.anchor.as_dvec3());
        if core::mem::replace(&mut self.anchor, attachment.anchor) != attachment.anchor || is_new {
            self.found_anchor = second.local_vector(point() - second.affine.translation);
        }
        if is_new {
            self.length =
                point().distance(second.affine.transform_point3(self.second_anchor(spec)));
        }
    }

    /// As a local point of the second end.
    pub(crate) fn second_anchor(&self, spec: &JointSpec) -> DVec3 {
        match (spec.attachment.second_anchor, spec.kind) {
            (Some(anchor), _) => anchor.as_dvec3(),
            (None, JointKind::Distance { .. }) => DVec3::ZERO,
            (None, _) => self.found_anchor,
        }
    }
}

/// The joint's axis under the scale of the `first` end, before its rotation. A mirrored door opens the mirrored way.
pub(crate) fn scaled_axis(spec: &JointSpec, first: &Pose) -> DVec3 {
    let handedness = if spec.kind == JointKind::Prismatic {
        1.0
    } else {
        first.scale.signum().element_product()
    };
    let axis = spec.axis.as_dvec3();
    (axis * first.scale * handedness).normalize_or(axis.normalize())
}
