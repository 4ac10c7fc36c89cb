//! Vectors, quaternions and rotation matrices over any [`Real`], which glam does not offer.

use core::ops::{Add, Mul, Neg, Sub};

use bevy::math::{DMat3, DQuat, DVec3, Mat3, Quat, Vec3};

use super::real::Real;

/// A 3D vector.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Vector<R> {
    pub x: R,
    pub y: R,
    pub z: R,
}

impl<R: Real> Vector<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new(x: R, y: R, z: R) -> Self {
        Self { x, y, z }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn splat(value: R) -> Self {
        Self::new(value, value, value)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn select(mask: R::Mask, if_true: Self, if_false: Self) -> Self {
        Self::new(
            R::select(mask, if_true.x, if_false.x),
            R::select(mask, if_true.y, if_false.y),
            R::select(mask, if_true.z, if_false.z),
        )
    }

    /// The product of each pair of components.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn mul_elements(self, other: Self) -> Self {
        Self::new(self.x * other.x, self.y * other.y, self.z * other.z)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn element_sum(self) -> R {
        self.x + self.y + self.z
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn dot(self, other: Self) -> R {
        self.mul_elements(other).element_sum()
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn max_element(self) -> R {
        self.x.max(self.y).max(self.z)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn min_element(self) -> R {
        self.x.min(self.y).min(self.z)
    }

    /// The sum of the components' magnitudes: NaN if any is, and free of underflow.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn abs_sum(self) -> R {
        self.x.abs() + self.y.abs() + self.z.abs()
    }
}

impl<R: Real> Add for Vector<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<R: Real> Sub for Vector<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<R: Real> Mul<R> for Vector<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn mul(self, factor: R) -> Self {
        self.mul_elements(Self::splat(factor))
    }
}

impl<R: Real> Neg for Vector<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

/// A quaternion, with vector part `v` and scalar part `w`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quaternion<R> {
    pub v: Vector<R>,
    pub w: R,
}

impl<R: Real> Quaternion<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new(v: Vector<R>, w: R) -> Self {
        Self { v, w }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn select(mask: R::Mask, if_true: Self, if_false: Self) -> Self {
        Self::new(
            Vector::select(mask, if_true.v, if_false.v),
            R::select(mask, if_true.w, if_false.w),
        )
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn dot(self, other: Self) -> R {
        self.v.dot(other.v) + self.w * other.w
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn equals(self, other: Self) -> R::Mask {
        self.v.x.equals(other.v.x)
            & self.v.y.equals(other.v.y)
            & self.v.z.equals(other.v.z)
            & self.w.equals(other.w)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn scaled(self, factor: R) -> Self {
        Self::new(self.v * factor, self.w * factor)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn normalized(self) -> Self {
        self.scaled(self.dot(self).sqrt().recip())
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn conjugate(self) -> Self {
        Self::new(-self.v, self.w)
    }

    /// The product (`vector`, 0) · `self`: twice the rate of change under a world spin `vector`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn spun_by(self, vector: Vector<R>) -> Self {
        Self::new(vector * self.w + vector.cross(self.v), -vector.dot(self.v))
    }

    /// What turning by it adds to `vector`, with none of the rounding of that. Its length must be 1.
    #[cfg(feature = "contacts")]
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn change_of(self, vector: Vector<R>) -> Vector<R> {
        let across = (self.v + self.v).cross(vector);
        across * self.w + self.v.cross(across)
    }

    /// The rotation matrix. The length must be 1 to about the square root of the precision.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn basis(self) -> Basis<R> {
        let Self { v, w } = self;
        let (one, two) = (w.constant(1.0), w.constant(2.0));
        // 2 / |q|², to first order in |q|² − 1.
        let s = v * (two * (two - self.dot(self)));
        let (square, ws) = (v.mul_elements(s), s * w);
        let (xy, yz, zx) = (v.x * s.y, v.y * s.z, v.z * s.x);
        Basis {
            x: Vector::new(one - (square.y + square.z), xy + ws.z, zx - ws.y),
            y: Vector::new(xy - ws.z, one - (square.z + square.x), yz + ws.x),
            z: Vector::new(zx + ws.y, yz - ws.x, one - (square.x + square.y)),
        }
    }
}

impl<R: Real> Add for Quaternion<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn add(self, other: Self) -> Self {
        Self::new(self.v + other.v, self.w + other.w)
    }
}

#[expect(clippy::suspicious_arithmetic_impl, reason = "a quaternion product is a sum")]
impl<R: Real> Mul for Quaternion<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn mul(self, other: Self) -> Self {
        other.scaled(self.w) + other.spun_by(self.v)
    }
}

/// A 3 × 3 matrix, as its columns.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Basis<R> {
    pub x: Vector<R>,
    pub y: Vector<R>,
    pub z: Vector<R>,
}

impl<R: Real> Basis<R> {
    /// M · `local`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn to_world(self, local: Vector<R>) -> Vector<R> {
        self.x * local.x + self.y * local.y + self.z * local.z
    }

    /// Mᵀ · `world`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn to_local(self, world: Vector<R>) -> Vector<R> {
        Vector::new(self.x.dot(world), self.y.dot(world), self.z.dot(world))
    }

    /// M · diag(`principal`) · Mᵀ, symmetric to the bit.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn tensor(self, principal: Vector<R>) -> Self {
        let row_x = Vector::new(self.x.x, self.y.x, self.z.x);
        let row_y = Vector::new(self.x.y, self.y.y, self.z.y);
        let row_z = Vector::new(self.x.z, self.y.z, self.z.z);
        let (x, y, z) = (
            row_x.mul_elements(principal),
            row_y.mul_elements(principal),
            row_z.mul_elements(principal),
        );
        let (xy, yz, zx) = (x.dot(row_y), y.dot(row_z), z.dot(row_x));
        Self {
            x: Vector::new(x.dot(row_x), xy, zx),
            y: Vector::new(xy, y.dot(row_y), yz),
            z: Vector::new(zx, yz, z.dot(row_z)),
        }
    }
}

impl<R: Real> Add for Basis<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[cfg(feature = "fluids")]
impl<R: Real> Basis<R> {
    /// The matrix that multiplies by `value`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn diagonal(value: R) -> Self {
        let zero = value.constant(0.0);
        Self {
            x: Vector::new(value, zero, zero),
            y: Vector::new(zero, value, zero),
            z: Vector::new(zero, zero, value),
        }
    }

    /// The matrix that takes b to `a` × b.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn crossing(a: Vector<R>) -> Self {
        let zero = a.x.constant(0.0);
        Self {
            x: Vector::new(zero, a.z, -a.y),
            y: Vector::new(-a.z, zero, a.x),
            z: Vector::new(a.y, -a.x, zero),
        }
    }
}

impl<R: Real> Mul<R> for Basis<R> {
    type Output = Self;
    #[cfg_attr(inline_lanes, inline(always))]
    fn mul(self, factor: R) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// A symmetric 3 × 3 matrix.
#[cfg(any(feature = "contacts", feature = "fluids"))]
#[derive(Clone, Copy, Default)]
pub(crate) struct Symmetric<R> {
    pub diagonal: Vector<R>,
    /// The xy, the yz and the zx.
    pub off_diagonal: Vector<R>,
}

#[cfg(any(feature = "contacts", feature = "fluids"))]
impl<R: Real> Symmetric<R> {
    /// From the upper half of `matrix`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new(Basis { x, y, z }: Basis<R>) -> Self {
        Self { diagonal: Vector::new(x.x, y.y, z.z), off_diagonal: Vector::new(x.y, y.z, z.x) }
    }

    #[cfg(feature = "fluids")]
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn full(&self) -> Basis<R> {
        let (Vector { x: xx, y: yy, z: zz }, Vector { x: xy, y: yz, z: zx }) =
            (self.diagonal, self.off_diagonal);
        Basis { x: Vector::new(xx, xy, zx), y: Vector::new(xy, yy, yz), z: Vector::new(zx, yz, zz) }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn times(&self, v: Vector<R>) -> Vector<R> {
        let Vector { x: xy, y: yz, z: zx } = self.off_diagonal;
        self.diagonal.mul_elements(v)
            + Vector::new(xy * v.y + zx * v.z, xy * v.x + yz * v.z, zx * v.x + yz * v.y)
    }
}

macro_rules! glam_conversions {
    ($float:ty, $vector:ident, $quat:ident, $matrix:ident) => {
        impl From<Basis<$float>> for $matrix {
            #[cfg_attr(inline_lanes, inline(always))]
            fn from(m: Basis<$float>) -> Self {
                Self::from_cols(m.x.into(), m.y.into(), m.z.into())
            }
        }

        impl From<$matrix> for Basis<$float> {
            #[cfg_attr(inline_lanes, inline(always))]
            fn from(m: $matrix) -> Self {
                Self { x: m.x_axis.into(), y: m.y_axis.into(), z: m.z_axis.into() }
            }
        }

        impl From<$vector> for Vector<$float> {
            #[cfg_attr(inline_lanes, inline(always))]
            fn from(v: $vector) -> Self {
                Self::new(v.x, v.y, v.z)
            }
        }

        impl From<Vector<$float>> for $vector {
            #[cfg_attr(inline_lanes, inline(always))]
            fn from(v: Vector<$float>) -> Self {
                Self::new(v.x, v.y, v.z)
            }
        }

        impl From<$quat> for Quaternion<$float> {
            #[cfg_attr(inline_lanes, inline(always))]
            fn from(q: $quat) -> Self {
                Self::new(q.xyz().into(), q.w)
            }
        }

        impl From<Quaternion<$float>> for $quat {
            #[cfg_attr(inline_lanes, inline(always))]
            fn from(q: Quaternion<$float>) -> Self {
                Self::from_xyzw(q.v.x, q.v.y, q.v.z, q.w)
            }
        }
    };
}

glam_conversions!(f32, Vec3, Quat, Mat3);
glam_conversions!(f64, DVec3, DQuat, DMat3);
