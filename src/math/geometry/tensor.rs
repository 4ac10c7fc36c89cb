//! Operations on 3 × 3 tensors that glam lacks.

use bevy::math::{DMat3, DQuat, DVec3};

use super::principal::principal_axes;
use crate::math::simd::vector::Quaternion;

/// a·bᵀ.
#[inline]
pub(crate) fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

#[inline]
pub(crate) fn trace(tensor: DMat3) -> f64 {
    tensor.diagonal().element_sum()
}

/// A · `tensor` · Aᵀ.
#[inline]
pub(crate) fn mapped(tensor: DMat3, a: DMat3) -> DMat3 {
    a * tensor * a.transpose()
}

/// The matrix of a unit quaternion.
#[inline(always)]
pub(crate) fn rotation_matrix(rotation: DQuat) -> DMat3 {
    Quaternion::from(rotation).basis().into()
}

/// The inertia tensor tr(C)·1 − C of the second moments C = ∫ r·rᵀ dm.
#[inline]
pub(crate) fn inertia_of(second: DMat3) -> DMat3 {
    // Adding the other two terms, and not taking one from the trace, keeps a needle's small moment.
    let [xx, yy, zz] = second.diagonal().to_array();
    let mut inertia = DMat3::ZERO - second;
    (inertia.x_axis.x, inertia.y_axis.y, inertia.z_axis.z) = (yy + zz, zz + xx, xx + yy);
    inertia
}

/// The inverse of [`inertia_of`].
pub(crate) fn second_moments_of(inertia: DMat3) -> DMat3 {
    DMat3::IDENTITY * (0.5 * trace(inertia)) - inertia
}

/// The ratio of the most that `a` stretches any direction to the least.
pub(crate) fn distortion(a: DMat3) -> f64 {
    let (squares, _) = principal_axes(a.transpose() * a);
    (squares.max_element() / squares.min_element().max(f64::MIN_POSITIVE)).sqrt()
}

/// What `matrix` does to an area, as a vector along its normal: its inverse transpose, times its determinant.
#[cfg(any(feature = "mesh", feature = "fluids"))]
pub(crate) fn cofactors(matrix: DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

/// The matrix that takes b to `a` × b.
pub(crate) fn cross_matrix(a: DVec3) -> DMat3 {
    DMat3::from_cols(a.cross(DVec3::X), a.cross(DVec3::Y), a.cross(DVec3::Z))
}

/// Σ (R·r) × F, from the `force_arms` Σ F·rᵀ and the `axes` R.
#[inline]
pub(crate) fn moment_of(force_arms: DMat3, axes: DMat3) -> DVec3 {
    axes.x_axis.cross(force_arms.x_axis)
        + axes.y_axis.cross(force_arms.y_axis)
        + axes.z_axis.cross(force_arms.z_axis)
}

/// The turn about `vector` by its length.
pub(crate) fn rotation_from_vector(vector: DVec3) -> DQuat {
    let angle = vector.length();
    if angle == 0.0 {
        return DQuat::IDENTITY;
    }
    let (sin, cos) = libm::sincos(angle / 2.0);
    DQuat::from_vec4((vector * (sin / angle)).extend(cos))
}
