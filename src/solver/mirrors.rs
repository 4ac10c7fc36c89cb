//! The [row](super::rows) that stands for a body that is stepped in `f64`, in its contacts.

use bevy::math::{DQuat, DVec3};

use super::{
    layout::IslandBody,
    rows::{Motion, Pose},
};
use crate::math::motion::{rigid::RigidState, velocity::SolverVelocity};

pub(crate) struct Mirror<'a> {
    /// The body as the tick began.
    start: &'a IslandBody<'a>,
    start_rotation: DQuat,
    /// What the row had when it last agreed with the body, and once impacts had added to that.
    written: Motion,
    after_impacts: Motion,
}

impl<'a> Mirror<'a> {
    pub fn new(start: &'a IslandBody<'a>, start_rotation: DQuat) -> Self {
        Self { start, start_rotation, written: Motion::ZERO, after_impacts: Motion::ZERO }
    }

    /// The body's pivot is at `position` and it has `rotation`, at `time` since the tick began. `carried_spin` is that of its parents.
    #[inline]
    pub fn write_pose(
        &self,
        pose: &mut Pose,
        (position, rotation): (DVec3, DQuat),
        velocity: &SolverVelocity,
        carried_spin: DVec3,
        time: f64,
    ) {
        let spin = if velocity.can_be_pushed { carried_spin } else { velocity.angular };
        pose.position =
            (position - self.start.pivot - self.start.frame_velocity * time).extend(1.0).as_vec4();
        pose.rotation = (rotation * self.start_rotation.conjugate()).as_quat().into();
        pose.driven_spin = spin.extend(0.0).as_vec4();
        pose.set_inverse_tensor(velocity.inverse_tensor * self.start.unit_mass);
    }

    #[inline]
    pub fn write(&mut self, row: &mut Motion, rigid: &RigidState, velocity: &SolverVelocity) {
        let momentum = match velocity.can_be_pushed {
            true => rigid.spin.momentum + velocity.angular_impulse,
            false => DVec3::ZERO,
        };
        let start = self.start;
        *row = Motion::new(velocity.linear - start.frame_velocity, momentum / start.unit_mass);
        (self.written, self.after_impacts) = (*row, *row);
    }

    /// What has been added to its `row` and is yet to be [read](Self::read).
    #[cfg(feature = "joints")]
    #[inline]
    pub fn unread(&self, row: Motion) -> Motion {
        row - self.written
    }

    pub fn note_impacts(&mut self, row: Motion) {
        self.after_impacts = row;
    }

    /// Gives the body the impulse that its `row` has had. Returns whether any of that comes of contacts that press.
    #[inline]
    pub fn read(&mut self, row: Motion, velocity: &mut SolverVelocity) -> bool {
        self.apply(row - self.written, velocity);
        self.written = row;
        core::mem::replace(&mut self.after_impacts, row) != row
    }

    /// Gives the body a `change` of its row. Returns whether that is any.
    #[inline]
    pub fn apply(&self, change: Motion, velocity: &mut SolverVelocity) -> bool {
        let is_any = change != Motion::ZERO && velocity.can_be_pushed;
        if is_any {
            let [linear, angular] = change.to_f64();
            velocity.linear += linear;
            velocity.apply_angular_impulse(angular * self.start.unit_mass);
        }
        is_any
    }
}
