//! A body's state at the end of a tick, rounded to what its components hold.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};

use super::read::{BodyComponentsReadOnlyItem, hinge_axis};
use crate::{
    body::{
        Fault, InverseInertiaLocal, MountAnchor,
        outputs::BodyOutputs,
        state::{BodyState, BodyType},
    },
    math::{
        geometry::pose::{Pose, unit},
        motion::translation::split_velocity,
        rotation::{freedom::RotationFreedom, precise_step::SpinState, rounding::stored_rotation},
    },
};

/// The share by which projecting a momentum onto a hinge's axis and back may change it.
const AXIAL_ROUNDING: f64 = 1e-14;

/// What [`BodyState::outputs`] needs of a body's components.
#[derive(Clone, Copy)]
pub(crate) struct StoredBody<'a> {
    pub transform: &'a Transform,
    /// That of `transform`, in `f64`.
    pub translation: DVec3,
    /// That of its linear velocity.
    pub remainder: Vec3,
    pub momentum: Vec3,
    pub inertia: &'a InverseInertiaLocal,
    pub is_planar: bool,
}

impl<'a> StoredBody<'a> {
    pub fn new(body: &'a BodyComponentsReadOnlyItem, transform: &'a Transform) -> Self {
        Self {
            transform,
            translation: body.translation(transform),
            remainder: body.angular.stamp.remainder,
            momentum: body.angular.momentum.0,
            inertia: body.inertia,
            is_planar: body.planar,
        }
    }
}

impl BodyState {
    /// The values to store for a body that has been taken to the end of the tick, and its new anchor.
    ///
    /// The body moved in the space of its parent as that was before the tick, and is now carried to
    /// where the `parent` has ended up.
    pub fn outputs(
        &self,
        body: StoredBody,
        parent: &Pose,
    ) -> Result<(BodyOutputs, Option<MountAnchor>), Fault> {
        let transform = body.transform;
        let rotation = self.local_rotation(transform);
        let local = unit(rotation.as_dquat());
        let mut translation = self.local_translation(body, rotation, local);
        if let (Some(translation), true) = (&mut translation, body.is_planar) {
            translation.z = body.translation.z;
        }

        let mut freedom = self.rigid.freedom;
        let mut spin = SpinState { rotation: parent.child_rotation(local), ..self.rigid.spin };
        if let Some(anchor) = self.anchor.filter(|_| parent.rotation != self.parent.rotation) {
            if let (RotationFreedom::OneAxis { axis, .. }, Some(_)) = (&mut freedom, self.drive) {
                *axis = hinge_axis(&anchor, parent);
            }
            let carried = parent.rotation * (self.parent.rotation.conjugate() * spin.momentum);
            spin.momentum = freedom.allowed(spin.rotation, carried);
        }
        let exact = spin.momentum;
        let mut momentum = freedom.whole_momentum(spin).as_vec3();
        if momentum == body.momentum {
            // This keeps the sign of a zero.
            momentum = body.momentum;
        }
        if self.drive.is_none() {
            spin.momentum = momentum.as_dvec3();
        }
        let mut velocity = freedom.velocity(spin);
        let arm = spin.rotation * (self.center - self.local_pivot);
        let linear = self.rigid.velocity
            + if self.anchor.is_some() { velocity.cross(arm) } else { DVec3::ZERO };

        // A kinematic body is stepped with a unit tensor, and reports with its own.
        let mut state = momentum;
        if self.body_type == BodyType::Kinematic {
            (state, velocity) = (exact.as_vec3(), exact);
            freedom = RotationFreedom::ThreeAxes(body.inertia.precise());
            momentum = freedom.momentum(spin.rotation, velocity).as_vec3();
        }
        let anchor = self.anchor.map(|anchor| {
            let axis = hinge_axis(&anchor, parent);
            MountAnchor {
                parent_rotation: parent.rotation,
                angle: if self.drive.is_some() { self.rigid.angle } else { 0.0 },
                axial: if self.drive.is_some() { self.axial_momentum(&anchor) } else { 0.0 },
                orbital: arm.cross(linear * self.mass),
                transform: Transform {
                    translation: translation.map_or(transform.translation, |it| it.as_vec3()),
                    rotation,
                    ..*transform
                },
                momentum: state,
                rate: axis.dot(velocity) as f32,
                ..anchor
            }
        });
        if anchor.is_some_and(|anchor| {
            !(anchor.is_sound() && anchor.rate.is_finite() && anchor.angle().is_finite())
        }) {
            return Err(Fault::Overflow);
        }
        let outputs = BodyOutputs {
            translation,
            rotation,
            linear_velocity: (self.mass > 0.0 || self.body_type == BodyType::Kinematic)
                .then(|| split_velocity(linear)),
            momentum,
            velocity: velocity.as_vec3(),
            inverse_tensor: freedom.inverse_tensor(spin.rotation).as_mat3(),
        };
        Ok((outputs.checked()?, anchor))
    }

    /// The same state in the world, for a body that is not carried, once its `parent` has moved on without it.
    pub fn under(&self, parent: &Pose, body: StoredBody) -> Self {
        let rotation = parent.child_rotation(unit(body.transform.rotation.as_dquat()));
        let origin = parent.affine.transform_point3(body.translation);
        Self {
            parent: *parent,
            start_position: origin + rotation * self.local_pivot,
            start_rotation: rotation,
            ..*self
        }
    }

    /// It keeps the last value where only rounding would change it.
    fn axial_momentum(&self, anchor: &MountAnchor) -> f64 {
        let (axis, momentum) = (hinge_axis(anchor, &self.parent), self.rigid.spin.momentum);
        let axial = axis.dot(momentum);
        if (axial - anchor.axial).abs() <= AXIAL_ROUNDING * axial.abs() {
            anchor.axial
        } else {
            axial
        }
    }

    fn local_rotation(&self, transform: &Transform) -> Quat {
        match (self.anchor.filter(|_| self.drive.is_some()), self.rigid.freedom) {
            (Some(anchor), _) if self.rigid.angle == anchor.angle => transform.rotation,
            (Some(anchor), _) => anchor.rotation_at(self.rigid.angle).as_quat(),
            _ if self.rigid.spin.rotation == self.start_rotation => transform.rotation,
            (None, RotationFreedom::ThreeAxes(inertia)) => {
                stored_rotation(transform.rotation, &self.parent, self.rigid.spin, Some(inertia))
            }
            (None, _) => stored_rotation(transform.rotation, &self.parent, self.rigid.spin, None),
        }
    }

    /// It follows from the rounded rotation, so that the rounding does not move the pivot.
    #[inline]
    pub fn local_translation(
        &self,
        body: StoredBody,
        rotation: Quat,
        unit: DQuat,
    ) -> Option<DVec3> {
        let turned = rotation != body.transform.rotation;
        if let Some(anchor) = self.anchor {
            return turned.then(|| anchor.position - unit * anchor.arm());
        }
        if self.mass == 0.0 && self.body_type == BodyType::Dynamic {
            return None;
        }
        let mut shift = self.rigid.position - self.start_position;
        if turned && self.center != DVec3::ZERO {
            shift +=
                self.start_rotation * self.center - self.parent.child_rotation(unit) * self.center;
        }
        (shift != DVec3::ZERO).then(|| body.translation + self.parent.local_vector(shift))
    }
}
