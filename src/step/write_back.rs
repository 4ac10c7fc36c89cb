//! Advancing one prepared body and writing it back.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{bits::write, single::step_as_lanes};
use crate::{
    body::{
        Fault, InverseInertiaLocal, MountAnchor, SpinStamp,
        blocker::{Blocker, Frozen},
        cells::Cells,
        changes::StageTicks,
        inherited::Inherited,
        outputs::BodyOutputs,
        poses::local_pose,
        report::FaultReporter,
    },
    forces::{SteeringMemory, prepare::PreparedBody},
    math::geometry::{parent_frame::ParentFrame, pose::Pose},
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
    cells: Cells<'w, 's>,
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
            let parent =
                self.poses.parent_pose(entity, (&self.parents, &self.cells), |ancestor| {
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
        if let Some((linear, (velocity, remainder))) =
            body.linear.as_mut().zip(outputs.linear_velocity)
        {
            write(&mut body.angular.stamp, |stamp| &mut stamp.remainder, remainder);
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
    let (state, stored) = (&prepared.state, StoredBody::new(body, transform));
    if prepared.got_impulse && !state.is_carried && body.parent.is_some() {
        return state.under(parent, stored).outputs(stored, parent);
    }
    if prepared.got_impulse {
        return state.outputs(stored, parent);
    }
    let frame = body.parent.map(|_| ParentFrame::new(&state.parent, parent));
    match step_as_lanes(prepared, stored, frame, dt) {
        Some(outputs) => Ok((outputs, None)),
        None => prepared.advanced(dt.into()).outputs(stored, parent),
    }
}
