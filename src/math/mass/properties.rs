//! The mass, centre and inertia of anything rigid.

use core::{
    iter::Sum,
    ops::{Add, AddAssign},
};

use bevy::{
    math::{DAffine3, DMat3, DVec3},
    prelude::*,
};

use crate::math::geometry::{
    pose::Pose,
    principal::principal_axes,
    tensor::{inertia_of, mapped, outer, second_moments_of},
};

/// A mass, its centre, and its inertia tensor about that centre: a plain value, kept in `f64`.
///
/// Adding two gives the properties of both together. The default is [`ZERO`](Self::ZERO).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let weight = MassProperties::point(1.0, Vec3::X * 0.5);
/// let dumbbell = weight + weight.translated(Vec3::NEG_X);
/// assert_eq!(dumbbell.center(), Vec3::ZERO);
/// assert_eq!(dumbbell.moment_about(Vec3::ZERO, Dir3::Y), 0.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct MassProperties {
    pub(crate) mass: f64,
    pub(crate) center: DVec3,
    pub(crate) tensor: DMat3,
}

impl MassProperties {
    /// Nothing at all.
    pub const ZERO: Self = Self { mass: 0.0, center: DVec3::ZERO, tensor: DMat3::ZERO };

    /// From a `mass` in kg, its `center` in metres, and the `tensor` about that centre in kg·m².
    ///
    /// The entries off the diagonal are those of the tensor itself: xy = −∫ x·y dm.
    #[must_use]
    pub fn new(mass: f32, center: Vec3, tensor: Mat3) -> Self {
        Self { mass: mass.into(), center: center.as_dvec3(), tensor: tensor.as_dmat3() }
    }

    /// `mass` kg, all at `position`.
    #[must_use]
    pub fn point(mass: f32, position: Vec3) -> Self {
        Self::new(mass, position, Mat3::ZERO)
    }

    /// The mass, in kg.
    #[must_use]
    pub fn mass(&self) -> f32 {
        self.mass as f32
    }

    /// The centre of mass, in metres.
    #[must_use]
    pub fn center(&self) -> Vec3 {
        self.center.as_vec3()
    }

    /// The inertia tensor about the centre of mass, in kg·m².
    #[must_use]
    pub fn tensor(&self) -> Mat3 {
        self.tensor.as_mat3()
    }

    /// The inertia tensor about `point`, in kg·m², by the parallel axis theorem.
    #[must_use]
    pub fn tensor_about(&self, point: Vec3) -> Mat3 {
        self.precise_tensor_about(point.as_dvec3()).as_mat3()
    }

    /// The moment of inertia about the line through `point` along `axis`, in kg·m².
    #[must_use]
    pub fn moment_about(&self, point: Vec3, axis: Dir3) -> f32 {
        let axis = axis.as_dvec3();
        (axis.dot(self.precise_tensor_about(point.as_dvec3()) * axis) / axis.dot(axis)) as f32
    }

    /// The moments about the axes of [`principal_frame`](Self::principal_frame), in kg·m².
    ///
    /// They are not sorted: where the tensor is diagonal they are its diagonal.
    #[must_use]
    pub fn principal_moments(&self) -> Vec3 {
        principal_axes(self.tensor).0.as_vec3()
    }

    /// The rotation that takes X, Y and Z to the principal axes.
    #[must_use]
    pub fn principal_frame(&self) -> Quat {
        principal_axes(self.tensor).1.as_quat()
    }

    /// The same distribution with a total of `mass` kg.
    #[must_use]
    pub fn with_mass(self, mass: f32) -> Self {
        let mass = f64::from(mass);
        let ratio = if self.mass == 0.0 { 1.0 } else { mass / self.mass };
        Self { mass, tensor: self.tensor * ratio, ..self }
    }

    /// Moved by `offset`.
    #[must_use]
    pub fn translated(self, offset: Vec3) -> Self {
        Self { center: self.center + offset.as_dvec3(), ..self }
    }

    /// Turned about the origin.
    #[must_use]
    pub fn rotated(self, rotation: Quat) -> Self {
        self.transformed(&Transform::from_rotation(rotation))
    }

    /// Stretched or mirrored about the origin. The mass stays; to keep a solid's density instead,
    /// follow with [`with_mass`](Self::with_mass).
    #[must_use]
    pub fn scaled(self, scale: Vec3) -> Self {
        self.transformed(&Transform::from_scale(scale))
    }

    /// [Scaled](Self::scaled), turned and moved, in that order.
    #[must_use]
    pub fn transformed(self, transform: &Transform) -> Self {
        self.mapped(&Pose::new(transform).affine)
    }

    pub(crate) fn mapped(self, affine: &DAffine3) -> Self {
        let tensor = if affine.matrix3 == DMat3::IDENTITY {
            self.tensor
        } else {
            inertia_of(mapped(second_moments_of(self.tensor), affine.matrix3))
        };
        Self { center: affine.transform_point3(self.center), tensor, ..self }
    }

    pub(crate) fn precise_tensor_about(&self, point: DVec3) -> DMat3 {
        let arm = self.center - point;
        self.tensor + inertia_of(outer(arm * self.mass, arm))
    }
}

impl Default for MassProperties {
    fn default() -> Self {
        Self::ZERO
    }
}

impl Add for MassProperties {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let mass = self.mass + other.mass;
        let center = match (self.mass, other.mass) {
            (_, 0.0) => self.center,
            (0.0, _) => other.center,
            _ => (self.center * self.mass + other.center * other.mass) / mass,
        };
        // About their common centre, two masses are their reduced mass at the distance between them.
        let arm = other.center - self.center;
        let reduced = if mass == 0.0 { 0.0 } else { self.mass * other.mass / mass };
        let tensor = self.tensor + other.tensor + inertia_of(outer(arm * reduced, arm));
        Self { mass, center, tensor }
    }
}

impl AddAssign for MassProperties {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for MassProperties {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, Add::add)
    }
}
