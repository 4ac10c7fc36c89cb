//! One free body, exactly as a lane would step it.

use bevy::math::DVec3;

use super::rotation::{
    RotationInputs, RotationState, check_inputs, rotate_in_f32, rotate_in_f64, rotate_torque_free,
};
use crate::{
    body::{InverseInertiaLocal, outputs::BodyOutputs},
    forces::prepare::PreparedBody,
    math::{
        geometry::parent_frame::ParentFrame,
        motion::translation::{
            LinearInputs, displaced, joined_velocity, quick_translation, split_velocity,
        },
    },
    mounts::write::StoredBody,
};

pub(super) struct FreeBodyInputs<'a> {
    pub state: RotationState,
    pub inertia: &'a InverseInertiaLocal,
    pub angular: RotationInputs,
    /// With the translation in `f64`. `None` for a body that only turns.
    pub linear: Option<(LinearInputs<f32>, DVec3)>,
    pub parent: Option<ParentFrame<f32>>,
}

/// The bits that the lanes would give a `prepared` body. `None` if they could not take it.
pub(super) fn step_as_lanes(
    prepared: &PreparedBody,
    stored: StoredBody,
    parent: Option<ParentFrame<f32>>,
    dt: f32,
) -> Option<BodyOutputs> {
    if !prepared.is_free || prepared.got_impulse {
        return None;
    }
    let (state, forces) = (&prepared.state, prepared.forces_in_flight());
    let (velocity, mut remainder) = split_velocity(state.rigid.velocity);
    // The sum in `f64` may have lost the last digits of a tiny one.
    if joined_velocity(velocity, stored.remainder) == state.rigid.velocity {
        remainder = stored.remainder;
    }
    let linear = LinearInputs {
        translation: stored.transform.translation.into(),
        velocity: velocity.into(),
        remainder: remainder.into(),
        center: state.center.as_vec3().into(),
        mass: state.mass as f32,
        gravity: forces.gravity.as_vec3().into(),
        force: forces.force.as_vec3().into(),
        local_force: forces.local_force.as_vec3().into(),
        damping: forces.linear_damping as f32,
    };
    let inputs = FreeBodyInputs {
        state: RotationState {
            rotation: stored.transform.rotation,
            momentum: state.rigid.spin.momentum.as_vec3(),
        },
        inertia: stored.inertia,
        parent,
        angular: RotationInputs {
            torque: forces.torque.as_vec3(),
            local_torque: forces.local_torque.as_vec3(),
            damping: forces.angular_damping as f32,
        },
        linear: (state.mass > 0.0).then_some((linear, stored.translation)),
    };
    inputs.step(dt)
}

impl FreeBodyInputs<'_> {
    /// Whether it has a force that turns with it, which a fast turn would need substeps for.
    fn has_local_force(&self) -> bool {
        self.linear.is_some_and(|(linear, _)| linear.local_force.abs_sum() != 0.0)
    }

    /// Whether its inputs are sound, and one exact free turn is all of its rotation.
    pub fn is_torque_free(&self) -> bool {
        self.angular == RotationInputs::default()
            && !self.has_local_force()
            && check_inputs(self.state, self.inertia, self.angular).is_ok()
    }

    /// `None` if the body has a fault, or needs the general step.
    pub fn step(&self, dt: f32) -> Option<BodyOutputs> {
        let Self { state, inertia, angular, .. } = *self;
        let parent = self.parent.map(|parent| parent.rotation);
        let rotated = if let Some(rotated) = rotate_in_f32(state, inertia, angular, parent, dt) {
            rotated
        } else if self.is_torque_free() {
            rotate_torque_free(state, inertia, parent, dt).ok()?
        } else if parent.is_none() && !self.has_local_force() {
            rotate_in_f64(state, inertia, angular, dt).ok()?
        } else {
            return None;
        };
        self.translate(rotated, dt)
    }

    /// Adds the translation to the outputs of the rotation.
    pub fn translate(&self, rotated: BodyOutputs, dt: f32) -> Option<BodyOutputs> {
        let Some((linear, translation)) = self.linear else { return Some(rotated) };
        let (start, end) = (self.state.rotation.into(), rotated.rotation.into());
        let translated = quick_translation(linear, start, end, self.parent.as_ref(), dt);
        translated.valid.then(|| BodyOutputs {
            translation: Some(displaced(
                translation,
                translated.cruise.into(),
                translated.offset.into(),
                dt,
            )),
            linear_velocity: Some((translated.velocity.into(), translated.remainder.into())),
            ..rotated
        })
    }
}
