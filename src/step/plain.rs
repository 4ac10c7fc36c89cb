//! One free body with no parent, exactly as a lane would step it.

use super::rotation::{RotationInputs, RotationState, turn_precisely, turn_quickly};
use crate::{
    body::InverseInertiaLocal,
    math::motion::translation::{Travel, glide},
    mounts::placement::Placement,
};

pub(super) struct Plain<'a> {
    pub state: RotationState,
    pub inertia: &'a InverseInertiaLocal,
    pub inputs: RotationInputs,
    /// `None` for a body that only turns.
    pub travel: Option<Travel<f32>>,
}

impl Plain<'_> {
    /// Whether it has a thrust that turns with it, which a fast turn would need substeps for.
    pub fn is_thrusting(&self) -> bool {
        self.travel.is_some_and(|travel| travel.local_force.size() != 0.0)
    }
}

/// `None` if the body has a fault, or needs the general step's substeps.
pub(super) fn step_plain(
    plain @ &Plain { state, inertia, inputs, .. }: &Plain,
    dt: f32,
) -> Option<Placement> {
    let turned = match turn_quickly(state, inertia, inputs, dt) {
        None if !plain.is_thrusting() => turn_precisely(state, inertia, inputs, dt).ok()?,
        quick => quick?,
    };
    add_travel(plain, turned, dt)
}

pub(super) fn add_travel(
    &Plain { state, travel, .. }: &Plain,
    turned: Placement,
    dt: f32,
) -> Option<Placement> {
    let Some(travel) = travel else { return Some(turned) };
    let glided = glide(travel, state.rotation.into(), turned.rotation.into(), dt);
    glided.valid.then(|| Placement {
        translation: Some(glided.translation.into()),
        linear_velocity: Some(glided.velocity.into()),
        ..turned
    })
}
