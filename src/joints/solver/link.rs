//! A body of a mechanism.

use bevy::math::{DQuat, DVec3};

use crate::math::{
    geometry::{pose::unit, tensor::rotation_from_vector},
    motion::{
        rigid::{ExternalForces, RigidState},
        steering::AttitudeError,
        velocity::{ParentVelocity, SolverVelocity},
    },
    rotation::{freedom::RotationFreedom, precise_step::SpinState, symmetric::drift_symmetric},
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
    #[inline]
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

    pub fn is_still(&self) -> bool {
        [self.velocity.linear, self.velocity.angular] == [DVec3::ZERO; 2]
    }

    /// Changes how it can give way. Its impulses must have been stored.
    pub fn set_freedom(&mut self, inverse_mass: DVec3, freedom: RotationFreedom) {
        (self.rigid.inverse_mass, self.rigid.freedom) = (inverse_mass, freedom);
        self.velocity =
            SolverVelocity::new(&self.rigid, self.can_be_pushed(), self.parent_velocity);
    }

    /// Zero if it only turns, or is an anchor.
    pub fn mass(&self) -> f64 {
        Some(self.rigid.inverse_mass.max_element().recip())
            .filter(|mass| mass.is_finite())
            .unwrap_or(0.0)
    }

    pub fn pose(&self) -> LinkPose {
        self.carried(&self.own_pose(), 0.0)
    }

    /// Where its parents will have taken its own `pose` to, `time` from now.
    #[inline]
    pub fn carried(&self, pose: &LinkPose, time: f64) -> LinkPose {
        let time = self.elapsed + time;
        LinkPose {
            position: pose.position + self.parent_velocity.linear * time,
            rotation: self.parent_velocity.carry(pose.rotation, time),
            angle: pose.angle,
        }
    }

    pub fn store_impulses(&mut self) {
        self.velocity.store_impulses(&mut self.rigid, self.parent_velocity);
    }

    /// All of it that a kick changes.
    pub fn motion(&self) -> [DVec3; 3] {
        [self.velocity.linear, self.velocity.angular, self.rigid.spin.momentum]
    }

    /// Goes back to a `motion` that it had at this pose, with its impulses stored.
    pub fn set_motion(&mut self, motion: [DVec3; 3]) {
        [self.velocity.linear, self.velocity.angular, self.rigid.spin.momentum] = motion;
        self.velocity.angular_impulse = DVec3::ZERO;
        self.store_impulses();
    }

    /// Applies its external forces and damping for `time`.
    pub fn apply_forces(&mut self, time: f64) {
        if self.can_be_pushed() {
            self.store_impulses();
            self.velocity.apply_forces(&self.rigid, &self.forces, time);
        }
    }

    /// Where it is, leaving out what its parents have done since the tick began.
    pub fn own_pose(&self) -> LinkPose {
        LinkPose {
            position: self.rigid.position,
            rotation: self.rigid.spin.rotation,
            angle: self.rigid.angle,
        }
    }

    /// Its own pose after drifting for `time`, with the given velocity and momentum in place of its own.
    pub fn drifted(&self, velocity: DVec3, momentum: DVec3, time: f64) -> LinkPose {
        let start = LinkPose { position: self.rigid.position + velocity * time, ..self.own_pose() };
        if momentum == DVec3::ZERO {
            return start;
        }
        if let RotationFreedom::ThreeAxes(inertia) = self.rigid.freedom
            && let Some(rotation) = drift_symmetric(start.rotation, inertia, momentum * time)
        {
            return LinkPose { rotation, ..start };
        }
        let mut end = self.rigid;
        end.drift_quickly(momentum * time);
        LinkPose { rotation: end.spin.rotation, angle: end.angle, ..start }
    }

    /// About its own pose after drifting for `time`, as if it turned evenly.
    #[inline]
    pub fn guessed(&self, time: f64) -> LinkPose {
        let (rigid, spin) = (&self.rigid, self.velocity.angular - self.parent_velocity.angular);
        match self.can_be_pushed() {
            true => self.nudged(&self.own_pose(), rigid.velocity * time, spin * time),
            false => self.drifted(rigid.velocity, rigid.spin.momentum, time),
        }
    }

    /// `pose`, moved by `shift` and turned by a small `turn`.
    #[inline]
    pub fn nudged(&self, pose: &LinkPose, shift: DVec3, turn: DVec3) -> LinkPose {
        // The series of tan(θ/2) / θ.
        let half = turn * (0.5 + turn.length_squared() / 24.0);
        let angle = match self.rigid.freedom {
            RotationFreedom::OneAxis { axis, .. } => pose.angle + axis.dot(turn),
            _ => pose.angle,
        };
        let rotation = if turn == DVec3::ZERO {
            pose.rotation
        } else {
            unit(DQuat::from_vec4(half.extend(1.0)) * pose.rotation)
        };
        LinkPose { position: pose.position + shift, rotation, angle }
    }

    /// Ends a drift of `time` at its own pose `end`.
    pub fn arrive(&mut self, end: &LinkPose, time: f64) {
        let has_turned = end.rotation != self.rigid.spin.rotation;
        (self.rigid.position, self.rigid.spin.rotation, self.rigid.angle) =
            (end.position, end.rotation, end.angle);
        self.elapsed += time;
        self.store_impulses();
        if has_turned {
            self.velocity =
                SolverVelocity::new(&self.rigid, self.can_be_pushed(), self.parent_velocity);
        }
    }

    /// Moves it by `shift` and turns it by `turn`, in no time. Its impulses must have been stored.
    pub fn displace(&mut self, shift: DVec3, turn: DVec3) {
        let mut end = self.nudged(&self.own_pose(), shift, turn);
        if turn.length() > LARGE_DISPLACEMENT {
            let rotation = rotation_from_vector(turn);
            end.rotation = unit(rotation * self.rigid.spin.rotation);
            if matches!(self.rigid.freedom, RotationFreedom::ThreeAxes(_)) {
                self.rigid.spin.momentum = rotation * self.rigid.spin.momentum;
            }
        }
        self.arrive(&end, 0.0);
    }

    /// As much of `turn` as it is free to make, as a rotation vector.
    pub fn free_part(&self, turn: DQuat) -> DVec3 {
        let turn = AttitudeError::Turn(turn).error(DVec3::ZERO);
        self.velocity.inverse_tensor * self.rigid.freedom.momentum(self.rigid.spin.rotation, turn)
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
