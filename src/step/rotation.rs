//! One tick of one freely turning body, as a plain function.

use bevy::{
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};

use crate::{
    body::{
        Fault, Input, InverseInertiaLocal,
        fault::{finite, non_negative, usable_rotation},
        outputs::BodyOutputs,
    },
    math::{
        geometry::{
            parent_frame::ParentRotation,
            pose::{Pose, unit},
        },
        motion::rigid::{ExternalForces, RigidState},
        rotation::{
            freedom::RotationFreedom,
            inertia::Inertia,
            precise_step::SpinState,
            quick_step::{AngularInputs, quick_step},
            rounding::stored_rotation,
            torque_free_step::torque_free_step,
        },
        simd::vector::Quaternion,
    },
};

/// The state that [`step_rotation`] advances.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RotationState {
    /// The world rotation, as in `Transform`.
    pub rotation: Quat,
    /// The world angular momentum in kg·m²/s, as in [`AngularMomentum`](crate::AngularMomentum).
    pub momentum: Vec3,
}

/// What acts on a body in [`step_rotation`]. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RotationInputs {
    /// As in [`Torque`](crate::Torque): N·m, in world space.
    pub torque: Vec3,
    /// As in [`LocalTorque`](crate::LocalTorque): N·m, turning with the body.
    pub local_torque: Vec3,
    /// As in [`AngularDamping`](crate::AngularDamping): 1/s.
    pub damping: f32,
}

/// Advances a rotation by `dt` seconds, without an `App`.
///
/// It gives the same bits as the plugin gives a body with no parent, so it predicts one exactly.
/// With no torque it is exact for any `dt`, so one call can also look far ahead.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let inertia = InverseInertiaLocal::from_moments(Vec3::new(1.0, 2.0, 3.0));
/// let mut state = RotationState { rotation: Quat::IDENTITY, momentum: Vec3::new(0.1, 10.0, 0.0) };
/// for _ in 0..235 {
///     state = step_rotation(state, &inertia, RotationInputs::default(), 1.0 / 64.0)?;
/// }
/// // Spun about its middle axis, the body has flipped over.
/// assert!((state.rotation * Vec3::Y).y < -0.99);
/// # Ok::<(), Fault>(())
/// ```
///
/// # Errors
///
/// The [`Fault`] that the plugin would give such a body.
pub fn step_rotation(
    state: RotationState,
    inertia: &InverseInertiaLocal,
    inputs: RotationInputs,
    dt: f32,
) -> Result<RotationState, Fault> {
    non_negative(dt, Input::TimeStep)?;
    let turned = match rotate_in_f32(state, inertia, inputs, None, dt) {
        Some(turned) => turned,
        None => rotate_in_f64(state, inertia, inputs, dt)?,
    };
    Ok(RotationState { rotation: turned.rotation, momentum: turned.momentum })
}

/// `None` if the body is too fast or too thin for it, or has a bad input.
pub(super) fn rotate_in_f32(
    state: RotationState,
    inertia: &InverseInertiaLocal,
    inputs: RotationInputs,
    parent: Option<ParentRotation<f32>>,
    dt: f32,
) -> Option<BodyOutputs> {
    let inertia = inertia.quick();
    let angular_inputs = (inputs != RotationInputs::default()).then(|| AngularInputs {
        torque: inputs.torque.into(),
        local_torque: inputs.local_torque.into(),
        damping: inputs.damping,
    });
    let turned = quick_step(
        state.rotation.into(),
        state.momentum.into(),
        inertia,
        angular_inputs,
        parent,
        dt,
    );
    turned.valid.then(|| BodyOutputs {
        translation: None,
        rotation: turned.rotation.into(),
        linear_velocity: None,
        momentum: turned.momentum.into(),
        velocity: turned.velocity.into(),
        inverse_tensor: turned.inverse_tensor.into(),
    })
}

/// For a body with no torque or damping, whose inputs are checked already.
pub(super) fn rotate_torque_free(
    state: RotationState,
    inertia: &InverseInertiaLocal,
    parent: Option<ParentRotation<f32>>,
    dt: f32,
) -> Result<BodyOutputs, Fault> {
    let widen = |rotation: Quat| Quaternion::from(rotation.as_dquat());
    let inertia = Inertia {
        inverse_moments: inertia.inverse_moments().as_dvec3().into(),
        frame: widen(inertia.frame()),
    };
    let parent = parent.map(|parent| ParentRotation {
        start: widen(parent.start.into()),
        end: widen(parent.end.into()),
    });
    let momentum = state.momentum.as_dvec3().into();
    let end = torque_free_step(widen(state.rotation), momentum, inertia, parent, dt.into());
    rounded_outputs(
        end.rotation.into(),
        state.momentum,
        end.velocity.into(),
        end.inverse_tensor.into(),
    )
}

/// For any body with no parent.
pub(super) fn rotate_in_f64(
    state: RotationState,
    inertia: &InverseInertiaLocal,
    inputs: RotationInputs,
    dt: f32,
) -> Result<BodyOutputs, Fault> {
    check_inputs(state, inertia, inputs)?;
    if inputs == RotationInputs::default() {
        return rotate_torque_free(state, inertia, None, dt);
    }

    let inertia = inertia.precise();
    let start = SpinState {
        rotation: unit(state.rotation.as_dquat()),
        momentum: state.momentum.as_dvec3(),
    };
    let forces = ExternalForces {
        torque: inputs.torque.as_dvec3(),
        local_torque: inputs.local_torque.as_dvec3(),
        angular_damping: inputs.damping.into(),
        ..ExternalForces::NONE
    };
    let mut rigid = RigidState::turning(start, RotationFreedom::ThreeAxes(inertia));
    rigid.advance(&forces, dt.into());

    // Comparing first keeps the sign of a zero.
    let (end, mut rotation) = (rigid.spin, state.rotation);
    let momentum =
        if end.momentum == start.momentum { state.momentum } else { end.momentum.as_vec3() };
    if end.rotation != start.rotation {
        rotation = stored_rotation(rotation, &Pose::IDENTITY, end, Some(inertia));
    }
    let world = inertia.at(unit(rotation.as_dquat()).into());
    rounded_outputs(
        rotation.as_dquat(),
        momentum,
        world.velocity(momentum.as_dvec3().into()).into(),
        world.inverse_tensor().into(),
    )
}

pub(super) fn check_inputs(
    state: RotationState,
    inertia: &InverseInertiaLocal,
    inputs: RotationInputs,
) -> Result<(), Fault> {
    usable_rotation(state.rotation, Input::Rotation)?;
    inertia.check()?;
    finite(state.momentum, Input::AngularMomentum)?;
    finite(inputs.torque, Input::Torque)?;
    finite(inputs.local_torque, Input::LocalTorque)?;
    non_negative(inputs.damping, Input::AngularDamping)
}

/// The results of an `f64` turn, as they are stored.
#[inline]
pub(super) fn rounded_outputs(
    rotation: DQuat,
    momentum: Vec3,
    velocity: DVec3,
    inverse_tensor: DMat3,
) -> Result<BodyOutputs, Fault> {
    let (rotation, velocity, inverse_tensor) =
        (rotation.as_quat(), velocity.as_vec3(), inverse_tensor.as_mat3());
    BodyOutputs {
        translation: None,
        rotation,
        linear_velocity: None,
        momentum,
        velocity,
        inverse_tensor,
    }
    .checked()
}
