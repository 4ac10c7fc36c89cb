//! The ways that a body may turn, and the inertia that it then has.
//!
//! A lock is not a constraint to be solved. The tensor is restricted to the free axes and then
//! inverted; masking the inverse instead would give a tilted body the wrong moment.

use bevy::math::{DMat2, DMat3, DQuat, DVec2, DVec3};

use super::{
    inertia::{Inertia, NEGLIGIBLE_MOMENT, invert_moments},
    moser_veselov::Invariants,
    precise_step::{MAX_SUBSTEPS, SpinState, drift_one},
};
use crate::math::geometry::{
    pose::unit,
    principal::principal_axes,
    tensor::{mapped, outer, rotation_from_vector, rotation_matrix, trace},
};

/// Each `tensor` is in the body's axes, about the point that it turns about. Axes are in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RotationFreedom {
    ThreeAxes(Inertia<f64>),
    /// About any axis perpendicular to `locked`.
    TwoAxes {
        locked: DVec3,
        tensor: DMat3,
    },
    /// About one axis. Its moment is the same at every angle.
    OneAxis {
        axis: DVec3,
        inverse_moment: f64,
        tensor: DMat3,
    },
}

/// The [phase](Invariants::phase_squared) of a compact body, per radian that it turns.
const PHASE_PER_RADIAN: f64 = 2.5;

impl RotationFreedom {
    pub const NONE: Self =
        Self::OneAxis { axis: DVec3::ZERO, inverse_moment: 0.0, tensor: DMat3::ZERO };

    pub fn free(tensor: DMat3) -> Self {
        let (moments, frame) = principal_axes(tensor);
        let inverse_moments = invert_moments(moments).max(DVec3::ZERO);
        Self::ThreeAxes(Inertia { inverse_moments: inverse_moments.into(), frame: frame.into() })
    }

    pub fn about(axis: DVec3, tensor: DMat3, rotation: DQuat) -> Self {
        let local = rotation_matrix(rotation).transpose() * axis;
        let moment = local.dot(tensor * local);
        let dead = moment <= 0.5 * trace(tensor) * NEGLIGIBLE_MOMENT;
        Self::OneAxis { axis, inverse_moment: if dead { 0.0 } else { moment.recip() }, tensor }
    }

    /// The world tensor that gives ω from L.
    pub fn inverse_tensor(&self, rotation: DQuat) -> DMat3 {
        match *self {
            Self::ThreeAxes(inertia) => inertia.at(rotation.into()).inverse_tensor().into(),
            Self::OneAxis { axis, inverse_moment, .. } => outer(axis, axis) * inverse_moment,
            Self::TwoAxes { locked, tensor } => {
                let (u, v) = locked.any_orthonormal_pair();
                let world = mapped(tensor, rotation_matrix(rotation));
                let restrict = |axis| DVec2::new(u.dot(world * axis), v.dot(world * axis));
                let plane = DMat2::from_cols(restrict(u), restrict(v));
                let sum = plane.x_axis.x + plane.y_axis.y;
                let inverse = match sum {
                    ..=0.0 => DMat2::ZERO,
                    _ if plane.determinant() > sum * sum * NEGLIGIBLE_MOMENT => plane.inverse(),
                    // A dead axis lies in the plane, and only the one across it turns.
                    _ => plane / (sum * sum),
                };
                let extend = |column: DVec2| u * column.x + v * column.y;
                outer(extend(inverse.x_axis), u) + outer(extend(inverse.y_axis), v)
            }
        }
    }

    pub fn velocity(&self, spin: SpinState) -> DVec3 {
        match *self {
            Self::ThreeAxes(inertia) => {
                inertia.at(spin.rotation.into()).velocity(spin.momentum.into()).into()
            }
            _ => self.inverse_tensor(spin.rotation) * spin.momentum,
        }
    }

    /// The part of a torque or a momentum that the mount or the locks do not take up.
    pub fn allowed(&self, rotation: DQuat, push: DVec3) -> DVec3 {
        match *self {
            Self::ThreeAxes(inertia) => inertia.live_part(rotation, push),
            Self::TwoAxes { locked, .. } => push - locked * locked.dot(push),
            Self::OneAxis { inverse_moment: 0.0, .. } => DVec3::ZERO,
            Self::OneAxis { axis, .. } => axis * axis.dot(push),
        }
    }

    /// The allowed momentum that gives the allowed part of `velocity`.
    pub fn momentum(&self, rotation: DQuat, velocity: DVec3) -> DVec3 {
        match *self {
            Self::ThreeAxes(inertia) => inertia.at(rotation.into()).momentum(velocity),
            Self::TwoAxes { tensor, .. } | Self::OneAxis { tensor, .. } => {
                let world = mapped(tensor, rotation_matrix(rotation));
                self.allowed(rotation, world * self.allowed(rotation, velocity))
            }
        }
    }

    /// The true L = I·ω, which has parts along held axes too. It is what the body has once it is let go.
    pub fn whole_momentum(&self, spin: SpinState) -> DVec3 {
        let (Self::TwoAxes { tensor, .. } | Self::OneAxis { tensor, .. }) = *self else {
            return spin.momentum;
        };
        let whole = mapped(tensor, rotation_matrix(spin.rotation)) * self.velocity(spin);
        spin.momentum + (whole - self.allowed(spin.rotation, whole))
    }

    /// The [phase](Invariants::phase_squared) that the spin and the wobble advance by, with L·dt = `momentum_dt`.
    pub fn phase(&self, rotation: DQuat, momentum_dt: DVec3) -> f64 {
        match *self {
            Self::ThreeAxes(inertia) => {
                let y = inertia.at(rotation.into()).axes.to_local(momentum_dt.into());
                Invariants::new(inertia.inverse_moments, y).phase_squared().sqrt()
            }
            _ => {
                let inverse = self.inverse_tensor(rotation);
                PHASE_PER_RADIAN * (trace(inverse) * momentum_dt.dot(inverse * momentum_dt)).sqrt()
            }
        }
    }

    /// Whether the [`phase`](Self::phase) is sure to be at most one radian, at any rotation, for an L·dt of this `squared_length`.
    pub fn is_gentle(&self, squared_length: f64) -> bool {
        let Self::ThreeAxes(Inertia { inverse_moments: a, .. }) = *self else { return false };
        let pairs = a.x * a.y + (a.x + a.y) * a.z;
        (a.element_sum() * a.max_element() + pairs) * squared_length <= 1.0
    }

    /// `rotation` after turning with no torque and an allowed L·dt = `momentum_dt`.
    pub fn drift(&self, rotation: DQuat, momentum_dt: DVec3) -> DQuat {
        match *self {
            _ if momentum_dt == DVec3::ZERO => rotation,
            Self::ThreeAxes(inertia) => drift_one(rotation, inertia, momentum_dt),
            Self::OneAxis { axis, inverse_moment, .. } => {
                rotation_from_vector(axis * (axis.dot(momentum_dt) * inverse_moment)) * rotation
            }
            Self::TwoAxes { .. } => {
                let substeps = ((2.0 * self.phase(rotation, momentum_dt)).ceil() as u32)
                    .clamp(1, MAX_SUBSTEPS);
                let turn =
                    |rotation| self.inverse_tensor(rotation) * (momentum_dt / f64::from(substeps));
                // The commutator-free method of order 4 (Celledoni, Marthinsen and Owren, 2003): it is
                // made of rotations, so it stays bounded however long the step.
                (0..substeps).fold(rotation, |start, _| {
                    let k1 = turn(start);
                    let half = rotation_from_vector(k1 / 2.0) * start;
                    let k2 = turn(half);
                    let k3 = turn(rotation_from_vector(k2 / 2.0) * start);
                    let k4 = turn(rotation_from_vector(k3 - k1 / 2.0) * half);
                    let (middle, tilt) = ((k1 + k4) / 12.0 + (k2 + k3) / 6.0, (k1 - k4) / 6.0);
                    unit(
                        rotation_from_vector(middle - tilt)
                            * rotation_from_vector(middle + tilt)
                            * start,
                    )
                })
            }
        }
    }
}
