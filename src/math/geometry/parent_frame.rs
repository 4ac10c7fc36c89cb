//! What the step of a free body needs to know of its parent.

use super::pose::Pose;
use crate::math::simd::{
    real::Real,
    vector::{Basis, Quaternion, Vector},
};

/// A parent's world rotation at the start of a tick and at its end.
///
/// A child moves in the space of its parent as that was at the start, and is then carried along to the
/// end, with its momentum left as it is in the world.
#[derive(Clone, Copy)]
pub(crate) struct ParentRotation<R> {
    pub start: Quaternion<R>,
    pub end: Quaternion<R>,
}

/// The world rotation, before it is carried, of a body whose own is `local`.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn before_carrying<R: Real>(
    parent: Option<ParentRotation<R>>,
    local: Quaternion<R>,
) -> Quaternion<R> {
    match parent {
        Some(parent) => parent.start * local,
        None => local,
    }
}

/// The world rotation, after it is carried, of a body whose own is `local`.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn after_carrying<R: Real>(
    parent: Option<ParentRotation<R>>,
    local: Quaternion<R>,
) -> Quaternion<R> {
    match parent {
        Some(parent) => parent.end * local,
        None => local,
    }
}

/// The space that a child's `Transform` is in.
#[derive(Clone, Copy)]
pub(crate) struct ParentFrame<R> {
    pub rotation: ParentRotation<R>,
    /// Takes a world displacement to a change of the child's translation.
    pub from_world: Basis<R>,
}

impl ParentFrame<f32> {
    /// A frame in which every step reports that it is not valid.
    pub const UNUSABLE: Self = {
        let v = Vector { x: f32::NAN, y: f32::NAN, z: f32::NAN };
        let q = Quaternion { v, w: f32::NAN };
        Self {
            rotation: ParentRotation { start: q, end: q },
            from_world: Basis { x: v, y: v, z: v },
        }
    };

    /// A parent that is mirrored or scaled flat is [unusable](Self::UNUSABLE), which leaves its
    /// children to the general step.
    pub fn new(start: &Pose, end: &Pose) -> Self {
        let is_plain = |pose: &Pose| pose.scale.min_element() > 0.0;
        if !(is_plain(start) && is_plain(end) && start.affine.matrix3.determinant().is_normal()) {
            return Self::UNUSABLE;
        }
        Self {
            rotation: ParentRotation {
                start: start.rotation.as_quat().into(),
                end: end.rotation.as_quat().into(),
            },
            from_world: start.affine.matrix3.inverse().as_mat3().into(),
        }
    }
}
