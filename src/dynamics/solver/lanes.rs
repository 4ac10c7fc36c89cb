//! Solving one manifold, or eight that share no moving body, with the same code.

use bevy::math::{DMat3, DVec3};
use fearless_simd::{f64x8, prelude::*};

use super::body::{SolverVelocity, SubstepPose};
use crate::math::simd::{
    real::Real,
    vector::{Basis, Vector},
};

/// The most manifolds that are solved side by side.
pub(crate) const MAX_LANES: usize = 8;

/// A [`Real`] whose lanes can be read and written one by one.
pub(crate) trait Lanes: Real<Scalar = f64> + Send + Sync + 'static {
    const COUNT: usize;

    fn lanes(&self) -> &[f64];
    fn lanes_mut(&mut self) -> &mut [f64];
    fn gather(self, lane: impl Fn(usize) -> f64) -> Self;
    /// Runs `work`, which must be inlined, with the instructions that this type stands for.
    fn vectorize<T>(self, work: impl FnOnce() -> T) -> T;
}

impl Lanes for f64 {
    const COUNT: usize = 1;

    #[inline(always)]
    fn lanes(&self) -> &[f64] {
        core::slice::from_ref(self)
    }
    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f64] {
        core::slice::from_mut(self)
    }
    #[inline(always)]
    fn gather(self, lane: impl Fn(usize) -> f64) -> Self {
        lane(0)
    }
    #[inline(always)]
    fn vectorize<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

impl<S: Simd> Lanes for f64x8<S> {
    const COUNT: usize = MAX_LANES;

    #[inline(always)]
    fn lanes(&self) -> &[f64] {
        self.as_slice()
    }
    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f64] {
        self.as_mut_slice()
    }
    #[inline(always)]
    fn gather(self, lane: impl Fn(usize) -> f64) -> Self {
        Self::from_fn(self.simd, lane)
    }
    #[inline(always)]
    fn vectorize<T>(self, work: impl FnOnce() -> T) -> T {
        self.simd.vectorize(work)
    }
}

/// One lane of a vector.
#[inline(always)]
pub(crate) fn vector_lane<R: Lanes>(vector: &Vector<R>, lane: usize) -> DVec3 {
    DVec3::new(vector.x.lanes()[lane], vector.y.lanes()[lane], vector.z.lanes()[lane])
}

#[inline(always)]
pub(crate) fn set_vector_lane<R: Lanes>(vector: &mut Vector<R>, lane: usize, value: DVec3) {
    vector.x.lanes_mut()[lane] = value.x;
    vector.y.lanes_mut()[lane] = value.y;
    vector.z.lanes_mut()[lane] = value.z;
}

/// The bodies on one side of each lane.
pub(crate) struct BodyLanes<'a, R, T> {
    zero: R,
    rows: [&'a T; MAX_LANES],
}

impl<'a, R: Lanes, T> BodyLanes<'a, R, T> {
    #[inline(always)]
    pub fn new(zero: R, all: &'a [T], indices: &[usize; MAX_LANES]) -> Self {
        let mut rows = [&all[0]; MAX_LANES];
        for lane in 0..R::COUNT {
            rows[lane] = &all[indices[lane]];
        }
        Self { zero, rows }
    }

    #[inline(always)]
    pub fn scalar(&self, field: impl Fn(&T) -> f64) -> R {
        self.zero.gather(
            #[inline(always)]
            |lane| field(self.rows[lane]),
        )
    }

    #[inline(always)]
    pub fn vector(&self, field: impl Fn(&T) -> DVec3) -> Vector<R> {
        let (x, y) = (self.scalar(|row| field(row).x), self.scalar(|row| field(row).y));
        Vector::new(x, y, self.scalar(|row| field(row).z))
    }

    #[inline(always)]
    fn matrix(&self, field: impl Fn(&T) -> &DMat3) -> Basis<R> {
        let (x, y) = (self.vector(|row| field(row).x_axis), self.vector(|row| field(row).y_axis));
        Basis { x, y, z: self.vector(|row| field(row).z_axis) }
    }
}

/// A [`SolverVelocity`] for each lane. Its `angular_impulse` is only what has been added since it was gathered.
pub(crate) struct VelocityLanes<R> {
    pub linear: Vector<R>,
    pub angular: Vector<R>,
    angular_impulse: Vector<R>,
    pub inverse_mass: Vector<R>,
    pub inverse_tensor: Basis<R>,
}

impl<R: Lanes> VelocityLanes<R> {
    #[inline(always)]
    pub fn gather(rows: BodyLanes<R, SolverVelocity>) -> Self {
        let Basis { x, y, z } = rows.matrix(|it| &it.inverse_tensor);
        Self {
            linear: rows.vector(|it| it.linear),
            angular: rows.vector(|it| it.angular),
            angular_impulse: Vector::splat(rows.zero),
            inverse_mass: rows.vector(|it| it.inverse_mass),
            // It is symmetric, so three entries need not be fetched.
            inverse_tensor: Basis { x, y: Vector { x: x.y, ..y }, z: Vector::new(x.z, y.z, z.z) },
        }
    }

    #[inline(always)]
    pub fn scatter(&self, all: &mut [SolverVelocity], indices: &[usize; MAX_LANES]) {
        for (lane, &index) in indices[..R::COUNT].iter().enumerate() {
            let velocity = &mut all[index];
            velocity.linear = vector_lane(&self.linear, lane);
            velocity.angular = vector_lane(&self.angular, lane);
            velocity.angular_impulse += vector_lane(&self.angular_impulse, lane);
        }
    }

    #[inline(always)]
    pub fn at(&self, anchor: Vector<R>) -> Vector<R> {
        self.linear + self.angular.cross(anchor)
    }

    #[inline(always)]
    pub fn apply_impulse(&mut self, impulse: Vector<R>, angular: Vector<R>) {
        self.linear = self.linear + impulse.mul_elements(self.inverse_mass);
        self.angular = self.angular + self.inverse_tensor.to_world(angular);
        self.angular_impulse = self.angular_impulse + angular;
    }

    /// The change of velocity at `anchor` that an impulse there makes.
    #[inline(always)]
    pub fn response(&self, anchor: Vector<R>, impulse: Vector<R>) -> Vector<R> {
        impulse.mul_elements(self.inverse_mass)
            + self.inverse_tensor.to_world(anchor.cross(impulse)).cross(anchor)
    }
}

/// A [`SubstepPose`] for each lane.
pub(crate) struct SubstepPoseLanes<R> {
    pub position: Vector<R>,
    pub delta_rotation: Basis<R>,
    pub rolled_angle: Vector<R>,
}

impl<R: Lanes> SubstepPoseLanes<R> {
    #[inline(always)]
    pub fn gather(rows: BodyLanes<R, SubstepPose>) -> Self {
        Self {
            position: rows.vector(|it| it.position),
            delta_rotation: rows.matrix(|it| &it.delta_rotation),
            rolled_angle: rows.vector(|it| it.rolled_angle),
        }
    }
}
