//! The bodies of a batch as the contacts see them: in `f32`, and from where they began the tick.
//!
//! Velocities are relative to their island's frame, and masses are in its unit, so that neither speed nor scale costs digits.
//! A row holds angular momentum and not ω. So equal and opposite impulses keep the total, however the inertia is rounded.

use core::ops::{Add, AddAssign, Mul, Range, Sub};

use bevy::{
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};

/// What a body's pivot has over its [base velocity](Pose::base_velocity), and its angular momentum, or a change or an integral of them. Each `w` is zero.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(32))]
pub(crate) struct Motion {
    pub linear: Vec4,
    pub angular: Vec4,
}

impl Motion {
    pub const ZERO: Self = Self { linear: Vec4::ZERO, angular: Vec4::ZERO };

    #[inline]
    pub fn new(linear: DVec3, angular: DVec3) -> Self {
        Self { linear: linear.as_vec3().extend(0.0), angular: angular.as_vec3().extend(0.0) }
    }

    #[inline]
    pub fn to_f64(self) -> [DVec3; 2] {
        [self.linear.xyz().as_dvec3(), self.angular.xyz().as_dvec3()]
    }
}

impl Add for Motion {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl AddAssign for Motion {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Motion {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f32> for Motion {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

/// The pose at which a body's contacts are linearised. It is renewed once the body has moved noticeably from it.
#[derive(Clone, Copy)]
pub(crate) struct Pose {
    /// Of its pivot. The `w` is one if it was renewed in the last drift, and else zero.
    pub position: Vec4,
    pub rotation: Vec4,
    /// The xx, yy and zz of its inverse inertia tensor, and the xy, yz and zx.
    pub diagonal: Vec4,
    pub off_diagonal: Vec4,
    /// The part of its ω that does not come of its momentum: that of its parents, or all of it if it is kinematic.
    pub driven_spin: Vec4,
    /// The part of its velocity that is kept apart, so that small impulses are not rounded away.
    pub base_velocity: Vec4,
}

impl Pose {
    pub const FIXED: Self = Self {
        position: Vec4::ZERO,
        rotation: Vec4::W,
        diagonal: Vec4::ZERO,
        off_diagonal: Vec4::ZERO,
        driven_spin: Vec4::ZERO,
        base_velocity: Vec4::ZERO,
    };

    #[inline]
    pub fn set_inverse_tensor(&mut self, tensor: DMat3) {
        self.diagonal = tensor.diagonal().extend(0.0).as_vec4();
        self.off_diagonal =
            DVec3::new(tensor.x_axis.y, tensor.y_axis.z, tensor.z_axis.x).extend(0.0).as_vec4();
    }

    #[inline]
    pub fn inverse_tensor(&self) -> DMat3 {
        let ([xx, yy, zz, _], [xy, yz, zx, _]) =
            (self.diagonal.as_dvec4().to_array(), self.off_diagonal.as_dvec4().to_array());
        DMat3::from_cols_array(&[xx, xy, zx, xy, yy, yz, zx, yz, zz])
    }

    /// That of a body with this angular `momentum`.
    #[inline]
    pub fn spin(&self, momentum: Vec4) -> Vec3A {
        self.own_spin(momentum) + Vec3A::from_vec4(self.driven_spin)
    }

    /// The same, without what is driven.
    #[inline]
    pub fn own_spin(&self, momentum: Vec4) -> Vec3A {
        let (across, next, last) = (self.off_diagonal, momentum.yzxw(), momentum.zxyw());
        Vec3A::from_vec4(self.diagonal * momentum + across * next + across.zxyw() * last)
    }

    #[inline]
    pub fn turn(&self) -> DQuat {
        let turn = DQuat::from_vec4(self.rotation.as_dvec4());
        // One step of Newton's method takes out its rounding.
        turn * (1.5 - 0.5 * turn.length_squared())
    }
}

/// Lists with one index.
pub(crate) struct Rows {
    pub velocities: Vec<Motion>,
    /// The integrals of the velocities since each pose.
    pub displacements: Vec<Motion>,
    /// What the contacts are to add to the velocities as the next substep begins.
    pub warm_starts: Vec<Motion>,
    pub poses: Vec<Pose>,
}

/// A run of [`Rows`] that starts with a fixed body's.
pub(crate) struct RowsMut<'a> {
    pub velocities: &'a mut [Motion],
    pub displacements: &'a mut [Motion],
    pub warm_starts: &'a mut [Motion],
    pub poses: &'a mut [Pose],
}

impl Rows {
    pub fn new(count: usize) -> Self {
        let zeros = vec![Motion::ZERO; count];
        Self {
            velocities: zeros.clone(),
            displacements: zeros.clone(),
            warm_starts: zeros,
            poses: vec![Pose::FIXED; count],
        }
    }

    pub fn range(&mut self, rows: Range<usize>) -> RowsMut<'_> {
        RowsMut {
            velocities: &mut self.velocities[rows.clone()],
            displacements: &mut self.displacements[rows.clone()],
            warm_starts: &mut self.warm_starts[rows.clone()],
            poses: &mut self.poses[rows],
        }
    }

    /// How far a body's pivot has come since the tick began, when it is `time` into the coming drift.
    #[inline]
    pub fn position(&self, row: usize, time: f64) -> DVec3 {
        let position = self.poses[row].position + self.displacements[row].linear;
        position.xyz().as_dvec3() + self.velocity(row) * time
    }

    /// The same, less precisely.
    #[inline]
    pub fn heading(&self, row: usize, time: f32) -> Vec3A {
        let (pose, velocity) = (&self.poses[row], self.velocities[row].linear);
        Vec3A::from_vec4(
            pose.position + self.displacements[row].linear + (pose.base_velocity + velocity) * time,
        )
    }

    #[inline]
    pub fn velocity(&self, row: usize) -> DVec3 {
        (self.poses[row].base_velocity.as_dvec4() + self.velocities[row].linear.as_dvec4()).xyz()
    }

    #[inline]
    pub fn spin(&self, row: usize) -> DVec3 {
        let (pose, momentum) = (&self.poses[row], self.velocities[row].angular.xyz().as_dvec3());
        pose.inverse_tensor() * momentum + pose.driven_spin.xyz().as_dvec3()
    }

    #[inline]
    pub fn apply_warm_start(&mut self, row: usize) {
        self.velocities[row] += core::mem::replace(&mut self.warm_starts[row], Motion::ZERO);
    }
}

impl RowsMut<'_> {
    /// Takes its first `count` rows away.
    pub fn split_off(&mut self, count: usize) -> Option<Self> {
        Some(Self {
            velocities: self.velocities.split_off_mut(..count)?,
            displacements: self.displacements.split_off_mut(..count)?,
            warm_starts: self.warm_starts.split_off_mut(..count)?,
            poses: self.poses.split_off_mut(..count)?,
        })
    }
}
