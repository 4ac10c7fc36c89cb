//! A body of a mechanism.

use bevy::math::{DQuat, DVec3};

use crate::math::{
    geometry::{pose::unit, tensor::rotation_from_vector},
    motion::{
        rigid::{ExternalForces, RigidState},
        velocity::{ParentVelocity, SolverVelocity},
    },
    rotation::{freedom::RotationFreedom, precise_step::SpinState},
    simd::decay::Decay,
};

/// A body that is displaced by more than this many radians takes its momentum along. Left as it was, that of a thin body
/// could come to lie along its thin axis, and stand for far more energy.
const LARGE_DISPLACEMENT: f64 = 1e-3;

/// Where a link's pivot is in the world, and how it is turned.
#[derive(Clone, Copy)]
pub(crate) struct LinkPose {
    pub position: DVec3,
    pub rotation: DQuat,
    /// About its hinge, if it has one.
    pub angle: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub rigid: RigidState,
    /// Impulses go here first. [`store_impulses`](Self::store_impulses) adds them to `rigid`.
    pub velocity: SolverVelocity,
    pub forces: ExternalForces,
    pub parent_velocity: ParentVelocity,
    /// The time since the tick began.
    elapsed: f64,
}

impl Link {
    /// One that cannot be pushed is an *anchor*, and moves at its own velocities.
    pub fn new(
        rigid: RigidState,
        can_be_pushed: bool,
        forces: ExternalForces,
        parent_velocity: ParentVelocity,
    ) -> Self {
        let velocity = SolverVelocity::new(&rigid, can_be_pushed, parent_velocity);
        Self { rigid, velocity, forces, parent_velocity, elapsed: 0.0 }
    }

    /// An anchor that only its parents move.
    pub fn fixed(position: DVec3, rotation: DQuat, parent_velocity: ParentVelocity) -> Self {
        let at_rest = SpinState { rotation, momentum: DVec3::ZERO };
        let rigid = RigidState { position, ..RigidState::turning(at_rest, RotationFreedom::NONE) };
        Self::new(rigid, false, ExternalForces::NONE, parent_velocity)
    }

    /// The anchor that a mounted link is held to.
    pub fn holder(&self) -> Self {
        Self::fixed(self.rigid.position, self.rigid.spin.rotation, self.parent_velocity)
    }

    pub fn can_be_pushed(&self) -> bool {
        self.velocity.can_be_pushed
    }

    /// Zero if it only turns, or is an anchor.
    pub fn mass(&self) -> f64 {
        Some(self.rigid.inverse_mass.max_element().recip())
            .filter(|mass| mass.is_finite())
            .unwrap_or(0.0)
    }

    pub fn pose(&self) -> LinkPose {
        self.carried(&self.rigid, self.elapsed)
    }

    /// The pose that its parents have taken `rigid` to, at `time` into the tick.
    fn carried(&self, rigid: &RigidState, time: f64) -> LinkPose {
        let rotation = match self.parent_velocity.angular {
            DVec3::ZERO => rigid.spin.rotation,
            spin => rotation_from_vector(spin * time) * rigid.spin.rotation,
        };
        LinkPose {
            position: rigid.position + self.parent_velocity.linear * time,
            rotation,
            angle: rigid.angle,
        }
    }

    pub fn store_impulses(&mut self) {
        if self.can_be_pushed() {
            self.rigid.velocity = self.velocity.linear - self.parent_velocity.linear;
            self.rigid.apply_impulse(DVec3::ZERO, self.velocity.angular_impulse);
        }
        self.velocity.angular_impulse = DVec3::ZERO;
    }

    /// Applies its external forces and damping for `time`.
    pub fn apply_forces(&mut self, time: f64) {
        if !self.can_be_pushed() {
            return;
        }
        self.store_impulses();
        let (acceleration, torque) = self.rigid.acceleration_and_torque(&self.forces);
        let gain = |damping: f64, now: DVec3, rate: DVec3| match damping {
            0.0 => rate * time,
            _ => {
                DVec3::from(Decay::new(damping, time).end(now.into(), rate.into(), rate.into()))
                    - now
            }
        };
        self.velocity.linear += gain(self.forces.linear_damping, self.rigid.velocity, acceleration);
        self.velocity.apply_angular_impulse(gain(
            self.forces.angular_damping,
            self.rigid.spin.momentum,
            torque,
        ));
    }

    /// Its state and its pose after drifting for `time`, with the given velocity and momentum in place of its own.
    pub fn drifted(&self, velocity: DVec3, momentum: DVec3, time: f64) -> (RigidState, LinkPose) {
        let mut end = self.rigid;
        end.position += velocity * time;
        if momentum != DVec3::ZERO {
            end.drift_quickly(momentum * time);
        }
        (end, self.carried(&end, self.elapsed + time))
    }

    /// Ends a drift of `time` at `end`. Its impulses must have been stored.
    pub fn arrive(&mut self, end: RigidState, time: f64) {
        (self.rigid, self.elapsed) = (end, self.elapsed + time);
        self.velocity =
            SolverVelocity::new(&self.rigid, self.can_be_pushed(), self.parent_velocity);
    }

    /// Moves it by `shift` and turns it by `turn`, in no time. Its impulses must have been stored.
    pub fn displace(&mut self, shift: DVec3, turn: DVec3) {
        let (mut end, rotation) = (self.rigid, rotation_from_vector(turn));
        end.position += shift;
        end.spin.rotation = unit(rotation * end.spin.rotation);
        match end.freedom {
            RotationFreedom::OneAxis { axis, .. } => end.angle += axis.dot(turn),
            RotationFreedom::ThreeAxes(_) if turn.length() > LARGE_DISPLACEMENT => {
                end.spin.momentum = rotation * end.spin.momentum;
            }
            _ => {}
        }
        self.arrive(end, 0.0);
    }

    /// How fast it spins or wobbles, in rad/s. A wheel wobbles at |L| over its moment about a diameter.
    pub fn frequency(&self) -> f64 {
        let spin = self.velocity.angular.length();
        let RotationFreedom::ThreeAxes(inertia) = self.rigid.freedom else { return spin };
        let inverse = DVec3::from(inertia.inverse_moments);
        let middle = inverse.x.max(inverse.y).min(inverse.x.min(inverse.y).max(inverse.z));
        spin.max(self.rigid.spin.momentum.length() * middle)
    }
}
