//! One free body with no parent, exactly as a lane would step it.

use super::rotation::{RotationInputs, RotationState, turn_precisely, turn_quickly};
use crate::{
    body::{InverseInertiaLocal, outputs::BodyOutputs},
    math::motion::translation::{LinearInputs, quick_translation},
};

pub(super) struct FreeBodyInputs<'a> {
    pub state: RotationState,
    pub inertia: &'a InverseInertiaLocal,
    pub inputs: RotationInputs,
    /// `None` for a body that only turns.
    pub travel: Option<LinearInputs<f32>>,
}

impl FreeBodyInputs<'_> {
    /// Whether it has a thrust that turns with it, which a fast turn would need substeps for.
    pub fn is_thrusting(&self) -> bool {
        self.travel.is_some_and(|travel| travel.local_force.abs_sum() != 0.0)
    }
}

/// `None` if the body has a fault, or needs the general step's substeps.
pub(super) fn step_free_body(
    body_inputs @ &FreeBodyInputs { state, inertia, inputs, .. }: &FreeBodyInputs,
    dt: f32,
) -> Option<BodyOutputs> {
    let turned = match turn_quickly(state, inertia, inputs, dt) {
        None if !body_inputs.is_thrusting() => turn_precisely(state, inertia, inputs, dt).ok()?,
        quick => quick?,
    };
    add_travel(body_inputs, turned, dt)
}

pub(super) fn add_travel(
    &FreeBodyInputs { state, travel, .. }: &FreeBodyInputs,
    turned: BodyOutputs,
    dt: f32,
) -> Option<BodyOutputs> {
    let Some(travel) = travel else { return Some(turned) };
    let translated = quick_translation(travel, state.rotation.into(), turned.rotation.into(), dt);
    translated.valid.then(|| BodyOutputs {
        translation: Some(translated.translation.into()),
        linear_velocity: Some(translated.velocity.into()),
        ..turned
    })
}
