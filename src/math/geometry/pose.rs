//! A chain of `Transform`s, composed in `f64`.

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3},
    transform::components::Transform,
};

use crate::math::{rotation::inertia::reciprocal_or_zero, simd::vector::Quaternion};

/// Where an entity is, relative to the world or to one of its ancestors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pose {
    /// The exact map of points, shear included.
    pub affine: DAffine3,
    /// The rotation that, after `scale`, gives `affine` when there is no shear.
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Pose {
    pub const IDENTITY: Self =
        Self { affine: DAffine3::IDENTITY, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// A zero rotation gives NaN, as any other bad value does.
    pub fn new(transform: &Transform) -> Self {
        let (rotation, scale) = (unit(transform.rotation.as_dquat()), transform.scale.as_dvec3());
        let axes = Quaternion::from(rotation).basis();
        let affine = DAffine3::from_cols(
            DVec3::from(axes.x) * scale.x,
            DVec3::from(axes.y) * scale.y,
            DVec3::from(axes.z) * scale.z,
            transform.translation.as_dvec3(),
        );
        Self { affine, rotation, scale }
    }

    pub fn from_scale(scale: DVec3) -> Self {
        Self { affine: DAffine3::from_scale(scale), rotation: DQuat::IDENTITY, scale }
    }

    /// The matrix of the rotation.
    pub fn axes(&self) -> DMat3 {
        Quaternion::from(self.rotation).basis().into()
    }

    /// The vector in this space that spans `outer`. Along an axis scaled to nothing it is zero.
    #[inline]
    pub fn local_vector(&self, outer: DVec3) -> DVec3 {
        if self.affine.matrix3 == DMat3::IDENTITY {
            return outer;
        }
        if self.affine.matrix3.determinant().is_normal() {
            return self.affine.matrix3.inverse() * outer;
        }
        self.axes().transpose() * outer * self.scale.map(reciprocal_or_zero)
    }

    /// The `Transform` of a child that is to have the pose `outer`.
    pub fn local_transform(&self, outer: &Self) -> Transform {
        Transform {
            translation: self
                .local_vector(outer.affine.translation - self.affine.translation)
                .as_vec3(),
            rotation: self.local_rotation(outer.rotation).as_quat(),
            scale: DVec3::select(
                self.scale.cmpeq(DVec3::ZERO),
                DVec3::ONE,
                outer.scale / self.scale,
            )
            .as_vec3(),
        }
    }

    /// The pose of a child whose own is `local`.
    pub fn then(&self, local: &Self) -> Self {
        Self {
            affine: self.affine * local.affine,
            rotation: self.child_rotation(local.rotation),
            scale: self.scale * local.scale,
        }
    }

    /// The outer rotation of a child whose own is `local`.
    #[inline]
    pub fn child_rotation(&self, local: DQuat) -> DQuat {
        product(self.rotation, self.mirror_rotation(local))
    }

    /// The inverse of [`Self::child_rotation`].
    pub fn local_rotation(&self, outer: DQuat) -> DQuat {
        self.mirror_rotation(product(self.rotation.conjugate(), outer))
    }

    /// An axis of rotation as the negative parts of `scale` show it. Its own inverse.
    #[inline]
    pub fn mirror_axis(&self, axis: DVec3) -> DVec3 {
        let signs = self.scale.signum();
        axis * signs * signs.element_product()
    }

    #[inline]
    fn mirror_rotation(&self, rotation: DQuat) -> DQuat {
        DQuat::from_vec4(self.mirror_axis(rotation.xyz()).extend(rotation.w))
    }
}

/// `rotation` at unit length, or NaN. Unlike glam's, it never asserts.
#[inline]
pub(crate) fn unit(rotation: DQuat) -> DQuat {
    Quaternion::from(rotation).normalized().into()
}

#[inline]
fn product(outer: DQuat, inner: DQuat) -> DQuat {
    (Quaternion::from(outer) * Quaternion::from(inner)).into()
}
