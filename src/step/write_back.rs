//! Advancing one prepared body and writing it back.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    bits::write,
    rotation::{RotationInputs, RotationState},
    single::FreeBodyInputs,
};
use crate::{
    body::{
        Fault, InverseInertiaLocal, MountAnchor, SpinStamp,
        blocker::{Blocker, Frozen},
        changes::StageTicks,
        inherited::Inherited,
        outputs::BodyOutputs,
        poses::local_pose,
        report::FaultReporter,
    },
    forces::{SteeringMemory, prepare::PreparedBody},
    math::{
        geometry::{parent_frame::ParentFrame, pose::Pose},
        motion::translation::LinearInputs,
    },
    mounts::{
        HingeAngle, HingeRate,
        read::{BodyComponents, BodyComponentsReadOnlyItem},
        write::StoredBody,
    },
};

#[derive(SystemParam)]
pub(crate) struct BodyWriter<'w, 's> {
    bodies: Query<
        'w,
        's,
        (BodyComponents, Option<&'static mut SteeringMemory>, Option<&'static Frozen>),
    >,
    transforms: Query<'w, 's, &'static mut Transform>,
    /// Those that `bodies` does not have.
    stamps: Query<'w, 's, &'static SpinStamp, Without<InverseInertiaLocal>>,
    parents: Query<'w, 's, &'static ChildOf>,
    poses: Local<'s, Inherited<Pose>>,
    reporter: FaultReporter<'w, 's>,
    stage_ticks: StageTicks<'w>,
    time: Res<'w, Time>,
}

impl BodyWriter<'_, '_> {
    pub fn clear_pose_cache(&mut self) {
        self.poses.clear();
    }

    /// Its ancestors must be finished first.
    pub fn step_and_write_back(
        &mut self,
        entity: Entity,
        prepared: &Result<PreparedBody, Blocker>,
    ) {
        let (Ok((body, _, was_frozen)), Ok(transform)) =
            (self.bodies.get(entity), self.transforms.get(entity))
        else {
            return;
        };
        let result = prepared.as_ref().map_err(Clone::clone).and_then(|prepared| {
            let parent = self.poses.parent_pose(entity, &self.parents, |ancestor| {
                let of_body =
                    self.bodies.get(ancestor).map(|(it, ..)| it.angular.stamp.into_inner());
                let stamp = of_body.or_else(|_| self.stamps.get(ancestor)).ok();
                Some(local_pose(self.transforms.get(ancestor).ok()?, stamp))
            })?;
            Ok(end_of_tick_outputs(prepared, &body, transform, &parent, self.time.delta_secs())?)
        });
        let was_frozen = was_frozen.copied();
        let unapplied = body
            .angular
            .written_velocity(self.stage_ticks.since_step())
            .filter(|_| result.is_err());

        let (Ok((mut body, memory, _)), Ok(mut transform)) =
            (self.bodies.get_mut(entity), self.transforms.get_mut(entity))
        else {
            return;
        };
        body.angular.keep_pending(unapplied, &mut self.reporter.commands);
        let mut commands = self.reporter.commands.entity(entity);
        let has_overflowed = matches!(result, Err(Blocker::Fault(Fault::Overflow)));
        match result.is_err().then_some(Frozen { has_overflowed }) {
            frozen if frozen == was_frozen => {}
            Some(frozen) => _ = commands.try_insert(frozen),
            None => _ = commands.try_remove::<Frozen>(),
        }
        let steering = prepared.as_ref().ok().and_then(|prepared| prepared.steering);
        let (outputs, anchor) = match result {
            Ok(done) => done,
            Err(blocker) => {
                body.angular.renew_stamp();
                return self.reporter.report(entity, blocker.into_result());
            }
        };

        write(&mut transform, |t| &mut t.rotation, outputs.rotation);
        write(&mut body.angular.momentum, |l| &mut l.0, outputs.momentum);
        write(&mut body.angular.velocity, |w| &mut w.0, outputs.velocity);
        write(&mut body.angular.inverse_tensor, |i| &mut i.0, outputs.inverse_tensor);
        body.angular.renew_stamp();
        if let Some(translation) = outputs.translation {
            body.angular.stamp.translation = translation;
            write(&mut transform, |t| &mut t.translation, translation.as_vec3());
        }
        if let Some((linear, velocity)) = body.linear.as_mut().zip(outputs.linear_velocity) {
            write(linear, |v| &mut v.0, velocity);
        }
        if let Some((mut memory, steering)) = memory.zip(steering) {
            memory.set_if_neq(steering);
        }
        match (&mut body.readings, anchor.filter(|_| body.hinge.is_some())) {
            (Some((angle, rate)), Some(anchor)) => {
                angle.set_if_neq(HingeAngle(anchor.angle()));
                rate.set_if_neq(HingeRate(anchor.rate));
            }
            (Some(_), None) => _ = commands.try_remove::<(HingeAngle, HingeRate)>(),
            (None, _) => {}
        }
        match (body.anchor, anchor) {
            (Some(mut old), Some(anchor)) => _ = old.set_if_neq(anchor),
            (None, Some(anchor)) => _ = commands.try_insert(anchor),
            (Some(_), None) => _ = commands.try_remove::<MountAnchor>(),
            (None, None) => {}
        }
        self.reporter.report(entity, Ok(()));
    }
}

/// What to store for a body, and its new anchor. It is advanced here, unless the solver has done that.
fn end_of_tick_outputs(
    prepared: &PreparedBody,
    body: &BodyComponentsReadOnlyItem,
    transform: &Transform,
    parent: &Pose,
    dt: f32,
) -> Result<(BodyOutputs, Option<MountAnchor>), Fault> {
    let (state, forces) = (&prepared.state, &prepared.forces);
    let stored = StoredBody::new(body, transform);
    if prepared.got_impulse && !state.is_carried && body.parent.is_some() {
        return state.under(parent, stored).outputs(stored, parent);
    }
    if prepared.got_impulse {
        return state.outputs(stored, parent);
    }
    // A body gets the same bits here as the lanes would have given it.
    if prepared.is_free {
        let body_inputs = FreeBodyInputs {
            state: RotationState {
                rotation: transform.rotation,
                momentum: state.rigid.spin.momentum.as_vec3(),
            },
            inertia: body.inertia,
            parent: body.parent.map(|_| ParentFrame::new(&state.parent, parent)),
            angular: RotationInputs {
                torque: forces.torque.as_vec3(),
                local_torque: forces.local_torque.as_vec3(),
                damping: forces.angular_damping as f32,
            },
            linear: (state.mass > 0.0).then(|| {
                (
                    LinearInputs {
                        translation: transform.translation.into(),
                        velocity: state.rigid.velocity.as_vec3().into(),
                        center: state.center.as_vec3().into(),
                        mass: state.mass as f32,
                        gravity: forces.gravity.as_vec3().into(),
                        force: forces.force.as_vec3().into(),
                        local_force: forces.local_force.as_vec3().into(),
                        damping: forces.linear_damping as f32,
                    },
                    stored.translation,
                )
            }),
        };
        if let Some(outputs) = body_inputs.step(dt) {
            return Ok((outputs, None));
        }
    }
    prepared.advanced(dt.into()).outputs(stored, parent)
}
