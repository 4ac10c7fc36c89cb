//! Advancing one loaded body and writing it back.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    bits::write,
    plain::{Plain, step_plain},
    report::Reporter,
    rotation::{RotationInputs, RotationState},
};
use crate::{
    body::{Fault, ancestry::Ancestry, changes::Marks, hold::Hold},
    forces::{SteeringMemory, loader::Loaded},
    math::{geometry::pose::Pose, motion::translation::Travel},
    mounts::{
        HingeAngle, HingeRate, MountAnchor,
        motion::{Body, BodyReadOnlyItem},
        placement::Placement,
    },
};

/// On a body that the last tick could not step.
#[derive(Component)]
pub(crate) struct Stalled;

#[derive(SystemParam)]
pub(super) struct Store<'w, 's> {
    bodies: Query<'w, 's, (Body, Option<&'static mut SteeringMemory>, Has<Stalled>)>,
    transforms: Query<'w, 's, &'static mut Transform>,
    parents: Query<'w, 's, &'static ChildOf>,
    poses: Local<'s, Ancestry<Pose>>,
    reporter: Reporter<'w, 's>,
    marks: Marks<'w>,
    time: Res<'w, Time>,
}

impl Store<'_, '_> {
    pub fn forget_poses(&mut self) {
        self.poses.clear();
    }

    /// Its ancestors must be finished first.
    pub fn finish(&mut self, entity: Entity, loaded: &Result<Loaded, Hold>) {
        let (Ok((body, _, stalled)), Ok(transform)) =
            (self.bodies.get(entity), self.transforms.get(entity))
        else {
            return;
        };
        let result = loaded.as_ref().map_err(Clone::clone).and_then(|loaded| {
            let transform_of = |ancestor| self.transforms.get(ancestor).ok().copied();
            let parent = self.poses.parent_pose(entity, &self.parents, transform_of)?;
            Ok((
                advance(loaded, &body, transform, &parent, self.time.delta_secs())?,
                loaded.steering,
            ))
        });
        let unapplied =
            body.angular.written_velocity(self.marks.since_step()).filter(|_| result.is_err());

        let (Ok((mut body, memory, _)), Ok(mut transform)) =
            (self.bodies.get_mut(entity), self.transforms.get_mut(entity))
        else {
            return;
        };
        body.angular.keep_pending(unapplied, &mut self.reporter.commands);
        let mut commands = self.reporter.commands.entity(entity);
        match (result.is_ok(), stalled) {
            (true, true) => _ = commands.try_remove::<Stalled>(),
            (false, false) => _ = commands.try_insert(Stalled),
            _ => {}
        }
        let ((placement, anchor), steering) = match result {
            Ok(done) => done,
            Err(Hold::Waiting) => return self.reporter.report(entity, Ok(())),
            Err(Hold::Fault(fault)) => return self.reporter.report(entity, Err(fault)),
        };

        write(&mut transform, |t| &mut t.rotation, placement.rotation);
        write(&mut body.angular.momentum, |l| &mut l.0, placement.momentum);
        write(&mut body.angular.velocity, |w| &mut w.0, placement.velocity);
        write(&mut body.angular.inverse_tensor, |i| &mut i.0, placement.inverse_tensor);
        if let Some(translation) = placement.translation {
            write(&mut transform, |t| &mut t.translation, translation);
        }
        if let Some((linear, velocity)) = body.linear.as_mut().zip(placement.linear_velocity) {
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

fn advance(
    loaded: &Loaded,
    body: &BodyReadOnlyItem,
    transform: &Transform,
    parent: &Pose,
    dt: f32,
) -> Result<(Placement, Option<MountAnchor>), Fault> {
    let (mut motion, loads) = (loaded.motion, &loaded.loads);
    if loaded.is_solved {
        return motion.place(body, transform, parent);
    }
    // A body gets the same bits here as the lanes would have given it.
    if loaded.is_plain {
        let plain = Plain {
            state: RotationState {
                rotation: transform.rotation,
                momentum: motion.rigid.spin.momentum.as_vec3(),
            },
            inertia: body.inertia,
            inputs: RotationInputs {
                torque: loads.torque.as_vec3(),
                local_torque: loads.local_torque.as_vec3(),
                damping: loads.angular_damping as f32,
            },
            travel: (motion.mass > 0.0).then(|| Travel {
                translation: transform.translation.into(),
                velocity: motion.rigid.velocity.as_vec3().into(),
                center: motion.center.as_vec3().into(),
                mass: motion.mass as f32,
                gravity: loads.gravity.as_vec3().into(),
                force: loads.force.as_vec3().into(),
                local_force: loads.local_force.as_vec3().into(),
                damping: loads.linear_damping as f32,
            }),
        };
        if let Some(placement) = step_plain(&plain, dt) {
            return Ok((placement, None));
        }
    }
    match motion.drive {
        Some(drive) => drive.advance(&mut motion.rigid, loads, dt.into()),
        None => motion.rigid.advance(loads, dt.into()),
    }
    motion.place(body, transform, parent)
}
