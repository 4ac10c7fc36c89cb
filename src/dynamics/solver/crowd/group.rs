//! Eight manifolds that share no moving body, each in a frame of its own.
//!
//! The frame is the normal n and two tangents t and u, at the manifold's deepest point. There the six components of
//! the bodies' relative motion fall into two sets:
//!
//! - The *pressing* part is along n, about t and about u. A point at a·t + b·u parts at (1, b, −a) times it.
//! - The *sliding* part is along t, along u and about n. It is what friction works against.
//!
//! Impulses fall into the same two sets. So the points are solved among three numbers, and the bodies are read and
//! written only once for the whole manifold.

use fearless_simd::{Simd, f32x8};

use super::lanes::{LANES, Motion, Spatial};
use crate::{
    math::simd::{
        real::Real,
        vector::{Basis, Vector},
    },
    shape::tolerances::MAX_POINTS,
};

/// A relative motion or an impulse, in a manifold's frame.
#[derive(Clone, Copy)]
pub(crate) struct Parts<R> {
    pub pressing: Vector<R>,
    pub sliding: Vector<R>,
}

/// A symmetric 3 × 3 matrix.
#[derive(Clone, Copy)]
pub(crate) struct Symmetric<R> {
    pub diagonal: Vector<R>,
    /// The xy, the yz and the zx.
    pub off_diagonal: Vector<R>,
}

impl<R: Real> Symmetric<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn times(&self, v: Vector<R>) -> Vector<R> {
        let Vector { x: xy, y: yz, z: zx } = self.off_diagonal;
        self.diagonal.mul_elements(v)
            + Vector::new(xy * v.y + zx * v.z, xy * v.x + yz * v.z, zx * v.x + yz * v.y)
    }
}

/// One side of each manifold.
#[derive(Clone, Copy)]
pub(crate) struct Side<R> {
    /// From the pivot to the frame's origin: now, and as the tick began.
    pub lever: Vector<R>,
    pub start_lever: Vector<R>,
    pub inverse_mass: Vector<R>,
    pub inverse_tensor: Symmetric<R>,
}

impl<R: Real> Side<R> {
    /// The change of its velocities that `impulse` at the frame's origin makes.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn response(&self, impulse: Vector<R>, moment: Vector<R>) -> Spatial<R> {
        Spatial {
            linear: impulse.mul_elements(self.inverse_mass),
            angular: self.inverse_tensor.times(self.lever.cross(impulse) + moment),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Point<R> {
    /// The b and the −a of its place.
    pub arms: [R; 2],
    pub start_separation: R,
    /// The change of the pressing motion that a unit impulse here makes.
    pub response: Vector<R>,
    /// The effective mass. It is zero in a lane that lacks the point, or where that cannot give way.
    pub mass: R,
    /// Along the normal, in this substep.
    pub impulse: R,
}

impl<R: Real> Point<R> {
    /// What a `pressing` motion does along the normal here.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn part_of(&self, pressing: Vector<R>) -> R {
        pressing.x + pressing.y * self.arms[0] + pressing.z * self.arms[1]
    }

    /// The pressing impulse of an `impulse` along the normal here.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn pressing(&self, impulse: R) -> Vector<R> {
        Vector::new(impulse, impulse * self.arms[0], impulse * self.arms[1])
    }
}

/// Impulses are those on the second body. An unused lane is all zeros, between the fixed body and itself.
#[derive(Clone)]
pub(crate) struct ContactGroup<S: Simd> {
    /// For each side, the row of the body in each lane.
    pub bodies: [[u32; LANES]; 2],
    /// The most that any lane has.
    pub point_count: usize,
    pub has_resistance: bool,
    /// n, t and u.
    pub frame: Basis<f32x8<S>>,
    pub sides: [Side<f32x8<S>>; 2],
    /// As the manifold's.
    pub first_share: f32x8<S>,
    pub max_bias_depth: f32x8<S>,
    pub friction: f32x8<S>,
    /// The change of the sliding motion that a pressing impulse makes, and that a sliding one does.
    pub cross_response: Basis<f32x8<S>>,
    pub sliding_response: Symmetric<f32x8<S>>,
    /// A response under this counts as none.
    pub least_response: f32x8<S>,
    /// The effective moment about n.
    pub twist_mass: f32x8<S>,
    /// How far the pressing motion has gone since the tick began.
    pub pressing_displacement: Vector<f32x8<S>>,
    /// In this substep.
    pub sliding_impulse: Vector<f32x8<S>>,
    /// What the warm start lacks because the levers have moved since its impulse was applied.
    pub missing_moment: Vector<f32x8<S>>,
    /// Along n, t and u, in all the substeps so far.
    pub total_impulse: Vector<f32x8<S>>,
    /// Over zero once any pass has left an impulse, even if a later one takes it back.
    pub standing_impulse: f32x8<S>,
    pub points: [Point<f32x8<S>>; MAX_POINTS],
    pub resistance: Resistance<f32x8<S>>,
    pub bounce: Bounce<f32x8<S>>,
}

/// Rolling and spinning resistance.
#[derive(Clone, Copy)]
pub(crate) struct Resistance<R> {
    /// The limit of each for a unit normal impulse.
    pub rolling_arm: R,
    pub spinning_arm: R,
    /// The effective moment across the normal.
    pub rolling_mass: R,
    /// The pressing impulse of the rolling resistance, in this substep.
    pub impulse: Vector<R>,
    /// The change of the pressing motion that a pressing impulse makes.
    pub pressing_response: Symmetric<R>,
}

#[derive(Clone, Copy)]
pub(crate) struct Bounce<R> {
    pub restitution: R,
    /// A point that closes faster than this bounces. It is infinite where there is no restitution.
    pub hit_speed: R,
}

impl<S: Simd> ContactGroup<S> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn gather(&self, rows: &[Motion]) -> [Spatial<f32x8<S>>; 2] {
        let simd = self.friction.simd;
        [Spatial::gather(simd, rows, &self.bodies[0]), Spatial::gather(simd, rows, &self.bodies[1])]
    }

    /// That of the second body less that of the first.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn relative_motion(&self, [a, b]: &[Spatial<f32x8<S>>; 2]) -> Parts<f32x8<S>> {
        let at_origin = b.linear - a.linear + b.angular.cross(self.sides[1].lever)
            - a.angular.cross(self.sides[0].lever);
        let (linear, angular) =
            (self.frame.to_local(at_origin), self.frame.to_local(b.angular - a.angular));
        Parts {
            pressing: Vector::new(linear.x, angular.y, angular.z),
            sliding: Vector::new(linear.y, linear.z, angular.x),
        }
    }

    /// An impulse and its moment about the frame's origin, along the world's axes.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn to_world(&self, Parts { pressing, sliding }: Parts<f32x8<S>>) -> Spatial<f32x8<S>> {
        Spatial {
            linear: self.frame.to_world(Vector::new(pressing.x, sliding.x, sliding.y)),
            angular: self.frame.to_world(Vector::new(sliding.z, pressing.y, pressing.z)),
        }
    }

    /// Gives the second body `impulse` and the first its opposite, each with one of `moments` besides, and stores
    /// their new `velocities` in `rows`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn apply(
        &self,
        [a, b]: [Spatial<f32x8<S>>; 2],
        impulse: Vector<f32x8<S>>,
        moments: [Vector<f32x8<S>>; 2],
        rows: &mut [Motion],
    ) {
        let change = self.sides[0].response(impulse, moments[0]);
        Spatial { linear: a.linear - change.linear, angular: a.angular - change.angular }
            .scatter(rows, &self.bodies[0]);
        (b + self.sides[1].response(impulse, moments[1])).scatter(rows, &self.bodies[1]);
    }

    /// The pressing impulse of all the points.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn pressing_impulse(&self) -> Vector<f32x8<S>> {
        let mut sum = Vector::splat(self.friction.splat(0.0));
        for point in &self.points[..self.point_count] {
            sum = sum + point.pressing(point.impulse);
        }
        sum
    }
}

/// One over `response`, or zero if that is no more than `least`.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn effective_mass<R: Real>(response: R, least: R) -> R {
    R::select(least.less(response), response.recip(), response.constant(0.0))
}
