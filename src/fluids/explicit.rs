//! The midpoint rule in `f32`, for a body that one fluid surrounds and acts on gently, as air does on most things.
//!
//! Like the rest of the free step it has no branch on the data, gives the same bits in any lane, and reports afterwards whether it may be used.

use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
};

use super::resistance::{Medium, Packed, Resistance};
use crate::math::{
    geometry::tensor::{cross_matrix, trace},
    rotation::inertia::Inertia,
    simd::{
        real::Real,
        vector::{Quaternion, Vector},
    },
};

/// The most of any velocity that the fluid may take away in a tick, by a bound on that.
const MAX_DECAY: f32 = 0.1;

/// The square of the most radians that a swing into the wind, or under a balloon, may cover in a tick.
const MAX_SQUARED_PHASE: f32 = 0.25;

/// No spin gives a ball a higher lift coefficient.
const MAX_MAGNUS: f64 = 0.5;

/// All that this step needs of a [`Hull`](super::hull::Hull), in rows that lanes can load.
#[derive(Component, Clone, Copy)]
pub(crate) struct QuickHull {
    pub resistance: Packed,
    /// The centre of its volume, from that of its mass, and that volume.
    pub buoyancy: Vec4,
    /// Bounds on the rate of decay for a unit of ρ·v and of the viscosity, and on the squared rate of a swing for one of ρ·v². The last is
    /// the hull's reach.
    pub limits: Vec4,
}

impl Default for QuickHull {
    fn default() -> Self {
        Self { resistance: Packed([[0.0; 4]; _]), buoyancy: Vec4::ZERO, limits: Vec4::ZERO }
    }
}

impl QuickHull {
    /// For a hull that this step cannot take.
    pub const NEVER: Self =
        Self { resistance: Packed([[0.0; 4]; _]), buoyancy: Vec4::ZERO, limits: Vec4::NAN };

    pub fn new(
        resistance: Packed,
        buoyancy: Vec4,
        reach: f64,
        (center, mass, inverse_tensor): (DVec3, f64, DMat3),
    ) -> Self {
        let it = resistance.precise();
        let shadow = DVec3::from(it.shadows[0]).length() + it.shadows[1].max_element();
        let coefficient = it.drag + it.lift.abs() + if it.magnus > 0.0 { MAX_MAGNUS } else { 0.0 };
        let pull = DMat3::from(it.pull.full()) + DMat3::IDENTITY * (coefficient * shadow);
        let (lever, lead) =
            (DMat3::from(it.lever) + cross_matrix(center), DMat3::from(it.lead.full()));
        // The lead may lie along any of its own columns.
        let levers = [
            lever,
            cross_matrix(lead.x_axis),
            cross_matrix(lead.y_axis),
            cross_matrix(lead.z_axis),
        ];
        let turning = |pull: DMat3| {
            2.0 * levers
                .iter()
                .map(|&it| trace(inverse_tensor * it.transpose() * pull * it))
                .sum::<f64>()
        };
        let spinning = |twist: DMat3| trace(inverse_tensor * twist);
        let drag = trace(pull) / mass + turning(pull) + spinning(it.twist.full().into());
        let viscous =
            mass.recip() + turning(DMat3::IDENTITY) + 2.0 * spinning(it.gyration.full().into());
        let arm = levers.iter().map(|&it| trace(it.transpose() * it)).sum::<f64>().sqrt();
        let swing = turning(pull) / arm.max(f64::MIN_POSITIVE);
        let limits =
            DVec3::new(drag / 2.0, viscous * it.stokes, swing / 2.0).extend(reach).as_vec4();
        Self { resistance, buoyancy, limits }
    }

    pub fn reach(&self) -> f32 {
        self.limits.w
    }
}

/// A body at the start of a tick, and the fluid around it. Vectors are in the world, but for those that say otherwise.
pub(crate) struct Flight<R> {
    pub rotation: Quaternion<R>,
    pub velocity: Vector<R>,
    pub momentum: Vector<R>,
    pub inertia: Inertia<R>,
    /// In the body's axes.
    pub center: Vector<R>,
    pub mass: R,
    pub gravity: Vector<R>,
    pub force: Vector<R>,
    pub local_force: Vector<R>,
    pub density: R,
    pub viscosity: R,
    pub flow: Vector<R>,
    /// The fields of its [`QuickHull`].
    pub resistance: Resistance<R>,
    pub buoyancy: [R; 4],
    pub limits: [R; 4],
}

impl<R: Real<Scalar = f32>> Flight<R> {
    /// The force and the torque of the fluid throughout a tick of `dt`, and whether they may be used.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn push(&self, dt: R) -> ([Vector<R>; 2], R::Mask) {
        let Self { rotation, momentum, inertia, density, ref resistance, .. } = *self;
        let (half, [x, y, z, volume]) = (dt * 0.5, self.buoyancy);
        let start_spin = inertia.at(rotation).velocity(momentum);
        let axes = (rotation + rotation.spun_by(start_spin * (half * 0.5))).normalized().basis();
        let principal = inertia.frame.basis();
        let (inverse_tensor, momentum) =
            (principal.tensor(inertia.inverse_moments), axes.to_local(momentum));

        let (gravity, arm) = (axes.to_local(self.gravity), Vector::new(x, y, z));
        let lift = gravity * -(density * volume);
        let (righting, medium) =
            (arm.cross(lift), Medium { density, damping: self.viscosity * resistance.stokes });
        let (velocity, spin) =
            (axes.to_local(self.velocity - self.flow), inverse_tensor.to_world(momentum));
        let [force, torque] = resistance.law(-self.center, velocity, spin, medium).load(spin);
        let force = force + lift + axes.to_local(self.force) + self.local_force;
        let mean_velocity = velocity + (gravity + force * self.mass.recip()) * half;
        let mean_spin = inverse_tensor.to_world(momentum + (torque + righting) * half);
        let [force, torque] =
            resistance.law(-self.center, mean_velocity, mean_spin, medium).load(mean_spin);
        let push @ [force, torque] =
            [axes.to_world(force + lift), axes.to_world(torque + righting)];

        let [drag, viscous, swing, _] = self.limits;
        let squared_speed = velocity.dot(velocity).max(mean_velocity.dot(mean_velocity));
        let speed = (squared_speed + spin.dot(resistance.gyration.times(spin)).abs()).sqrt();
        let swing = swing * density * squared_speed
            + arm.abs_sum() * lift.abs_sum() * inertia.inverse_moments.max_element();
        let valid = ((drag * density * speed + viscous * self.viscosity) * dt)
            .at_most(dt.splat(MAX_DECAY))
            & (swing * dt * dt).at_most(dt.splat(MAX_SQUARED_PHASE))
            & (force.abs_sum() + torque.abs_sum()).less(dt.splat(f32::MAX));
        (push, valid)
    }
}
