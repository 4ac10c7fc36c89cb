//! The bodies of a crowd, in `f32` and relative to the start of the tick.

use core::ops::RangeInclusive;

use bevy::{math::DVec3, prelude::*};

use super::lanes::Motion;
use crate::{
    body::state::BodyType,
    dynamics::solver::{
        body::SolverBodies,
        layout::{BodySource, IslandBody},
        outcome::PushedBody,
    },
    math::motion::velocity::SolverVelocity,
    math::{geometry::tensor::trace, motion::rigid::RigidState, simd::decay::Decay},
};

/// Within these, the squares of impulses and the inverses of moments are far from the ends of `f32`'s range.
const MASSES: RangeInclusive<f64> = 1e-9..=1e12;
const SIZES: RangeInclusive<f64> = 1e-5..=1e5;

pub(crate) fn fits_in_f32(body: &IslandBody) -> bool {
    let Some(source) = body.source.filter(|_| body.is_dynamic) else { return true };
    let mass = match body.mass {
        // It only turns, and its inertia stands for its mass.
        0.0 => (trace(source.prepared.state.inverse_inertia()) * body.size * body.size)
            .max(1.0 / MASSES.end())
            .recip(),
        mass => mass,
    };
    MASSES.contains(&mass) && SIZES.contains(&body.size)
}

/// How a body answers an impulse, throughout the tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mobility {
    /// Along each axis. The `w` is its [usual](SolverVelocity::usual_inverse_mass) one.
    pub inverse_mass: Vec4,
    /// The xx, yy and zz of its inverse inertia tensor, and the xy, yz and zx.
    pub diagonal: Vec4,
    pub off_diagonal: Vec4,
}

/// What moves a body besides its contacts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flight {
    /// What forces add to its velocities in a substep, and the shares of them that damping leaves.
    kick: Motion,
    retained: [f32; 2],
}

impl Flight {
    /// The velocities at the end of a substep that starts with `velocity`.
    #[inline]
    pub fn after_substep(&self, velocity: Motion) -> Motion {
        Motion {
            linear: velocity.linear * self.retained[0],
            angular: velocity.angular * self.retained[1],
        } + self.kick
    }
}

/// What a crowd needs of a body as the tick begins. The default is a body that does not move.
#[derive(Clone, Copy, Default)]
pub(crate) struct BodyStart {
    pub velocity: Motion,
    pub mobility: Mobility,
    pub flight: Flight,
}

impl BodyStart {
    /// For substeps of `h`.
    pub fn new(BodySource { prepared, proxy, .. }: BodySource, h: f64) -> Self {
        let (state, forces) = (&prepared.state, &prepared.forces);
        let velocity = SolverVelocity::new(
            &state.rigid,
            state.body_type == BodyType::Dynamic,
            proxy.trajectory.parent_velocity,
        );
        let tensor = velocity.inverse_tensor.as_mat3();
        let usual = velocity.usual_inverse_mass(|| proxy.extent.radius);
        let (acceleration, torque) = state.rigid.acceleration_and_torque(forces);
        let decay = |damping: f64, rate: DVec3| match damping {
            0.0 => (1.0, rate * h),
            _ => {
                let (decay, zero) = (Decay::new(damping, h), DVec3::ZERO.into());
                (
                    decay.end(DVec3::ONE.into(), zero, zero).x as f32,
                    decay.end(zero, rate.into(), rate.into()).into(),
                )
            }
        };
        let linear = decay(forces.linear_damping, acceleration);
        let angular = decay(forces.angular_damping, velocity.inverse_tensor * torque);
        Self {
            velocity: Motion::new(velocity.linear, velocity.angular),
            mobility: Mobility {
                inverse_mass: velocity.inverse_mass.extend(usual).as_vec4(),
                diagonal: tensor.diagonal().extend(0.0),
                off_diagonal: vec4(tensor.x_axis.y, tensor.y_axis.z, tensor.z_axis.x, 0.0),
            },
            flight: Flight {
                kick: Motion::new(linear.1, angular.1),
                retained: [linear.0, angular.0],
            },
        }
    }
}

/// A body at the end of a tick in which its velocities changed by `change` and covered `displacement`.
///
/// Its inertia was held, so that turns the change of ω into the angular impulse. It turns freely with its mean
/// momentum, since a turn straight about ω would add energy.
pub(crate) fn end_of_tick(source: BodySource, change: Motion, displacement: Motion) -> PushedBody {
    let mut rigid = source.prepared.state.rigid;
    let ([linear, angular], [travel, turn]) = (change.to_f64(), displacement.to_f64());
    rigid.velocity += linear;
    rigid.position += travel;
    rigid.spin.momentum += rigid.freedom.momentum(rigid.spin.rotation, angular);
    if !rigid.turn_if_slow(turn) {
        rigid.drift_quickly(rigid.freedom.momentum(rigid.spin.rotation, turn));
    }
    PushedBody::new(source.index, &rigid)
}

/// The row that stands for a body that is stepped in `f64`, in its contacts with the crowd.
pub(crate) struct Mirror<'a> {
    pub row: usize,
    /// Among the solver's own bodies.
    pub index: usize,
    pub start: &'a RigidState,
    /// What the crowd has added to its velocities in this substep.
    pub pushed: Motion,
}

impl Mirror<'_> {
    pub fn velocity(&self, bodies: &SolverBodies) -> Motion {
        Motion::new(bodies.velocities[self.index].linear, bodies.velocities[self.index].angular)
    }

    pub fn displacement(&self, bodies: &SolverBodies) -> Motion {
        Motion::new(
            bodies.poses[self.index].position - self.start.position,
            bodies.poses[self.index].rolled_angle,
        )
    }

    /// Gives the body the impulse that made this `change` in its row.
    pub fn push(&self, bodies: &mut SolverBodies, change: Motion) {
        if change != Motion::default() {
            let ([linear, angular], velocity) =
                (change.to_f64(), &mut bodies.velocities[self.index]);
            velocity.linear += linear;
            velocity.apply_angular_impulse(
                self.start.freedom.momentum(self.start.spin.rotation, angular),
            );
            bodies.states[self.index].got_impulse = true;
        }
    }
}
