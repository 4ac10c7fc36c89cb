//! Where a mount is fixed.

use bevy::{
    ecs::entity::MapEntities,
    math::{DQuat, DVec3},
    prelude::*,
};

use crate::math::geometry::{pose::unit, tensor::rotation_from_vector};

/// Where a [`Pivot`](crate::Pivot) or a [`Hinge`](crate::Hinge) is fixed. The plugin adds it and
/// removes it. A game needs it only to take a snapshot.
///
/// Found again from an `f32` `Transform` on each tick, the place would creep.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct MountAnchor {
    #[entities]
    pub(crate) parent: Option<Entity>,
    pub(crate) parent_rotation: DQuat,
    /// The mount's local point, and its axis or zero.
    pub(crate) point: Vec3,
    pub(crate) axis: Vec3,
    /// In the parent's space: the pin, and the rotation at angle zero.
    pub(crate) position: DVec3,
    pub(crate) rest: DQuat,
    pub(crate) angle: f64,
    /// The momentum about a hinge's axis, and the part of L that is the centre's motion about the pin.
    pub(crate) axial: f64,
    pub(crate) orbital: DVec3,
    /// As the last tick left them. Comparing values, not change ticks, is what survives a rollback.
    pub(crate) transform: Transform,
    pub(crate) momentum: Vec3,
    pub(crate) rate: f32,
}

impl MountAnchor {
    /// The anchor for a mount on a body at `transform`, which is `old` unless something has moved it. `translation` is
    /// that of `transform`, in `f64`.
    pub(crate) fn renew(
        old: Option<&Self>,
        parent: Option<Entity>,
        transform: &Transform,
        translation: DVec3,
        point: Vec3,
        axis: Vec3,
    ) -> Self {
        let old = old.copied().unwrap_or(Self { rest: DQuat::NAN, ..default() });
        let mut anchor = Self { parent, point, axis, transform: *transform, ..old };
        if anchor != old {
            let rotation = unit(transform.rotation.as_dquat());
            anchor.position = translation + rotation * anchor.arm();
            anchor.angle = if axis == Vec3::ZERO { 0.0 } else { old.angle };
            anchor.rest = rotation * rotation_from_vector(anchor.scaled_axis() * -anchor.angle);
        }
        anchor
    }

    /// A hinge's angle, as `HingeAngle` holds it.
    pub(crate) fn angle(&self) -> f32 {
        self.angle as f32
    }

    /// Whether a loaded or restored anchor can be used.
    pub(crate) fn is_sound(&self) -> bool {
        let sum = self.position + self.orbital + self.angle + self.axial;
        sum.is_finite() && self.rest.is_normalized() && self.parent_rotation.is_normalized()
    }

    /// The pin's offset from the origin, before the rotation.
    pub(crate) fn arm(&self) -> DVec3 {
        self.point.as_dvec3() * self.transform.scale.as_dvec3()
    }

    /// The hinge's line under the body's own scale. A mirrored door opens the mirrored way.
    pub(crate) fn scaled_axis(&self) -> DVec3 {
        let (axis, scale) = (self.axis.as_dvec3(), self.transform.scale.as_dvec3());
        (axis * scale * scale.signum().element_product()).normalize_or(axis.normalize_or_zero())
    }

    /// A hinge's rotation in its parent's space.
    pub(crate) fn rotation_at(&self, angle: f64) -> DQuat {
        self.rest * rotation_from_vector(self.scaled_axis() * angle)
    }
}
