//! Every body that the lanes leave, one at a time.

use bevy::prelude::*;

use super::{
    free::Leftovers,
    parents::ParentFrames,
    routing::{Awake, Prepared, Special},
    write_back::BodyWriter,
};
use crate::{
    body::{
        InverseInertiaWorld, Static, blocker::Frozen, dormant::Dormancy, edits::Edits,
        inherited::Inherited, scalar_step::mark_for_scalar_step,
    },
    forces::{
        QueuedPushes, attractors::Attractors, part_forces::PartForces, prepare::BodyPreparer,
        prepared_bodies::PreparedBodies,
    },
    mass::{RigidBody, draining::Drains, weigh::CenterShifts},
    math::geometry::pose::Pose,
};

/// Keeps the lanes off the bodies that were edited, or that have something waiting for them outside
/// their components, and off the children that attractors pull.
pub(crate) fn mark_edited_bodies(
    edits: Res<Edits>,
    queue: Res<QueuedPushes>,
    part_forces: Res<PartForces>,
    (shifts, drains): (Res<CenterShifts>, Res<Drains>),
    attractors: Res<Attractors>,
    falling: Query<Entity, (With<RigidBody>, With<ChildOf>, Awake)>,
    mut inverse_tensors: Query<&mut InverseInertiaWorld, Without<Static>>,
) {
    let pushed = queue.0.keys().chain(part_forces.0.keys());
    let edited = shifts.0.keys().chain(drains.0.keys()).chain(&edits.motion);
    let attracted = (!attractors.0.is_empty()).then_some(&falling).into_iter().flatten();
    for entity in pushed.chain(edited).copied().chain(attracted) {
        if let Ok(inverse_tensor) = inverse_tensors.get_mut(entity) {
            mark_for_scalar_step(inverse_tensor);
        }
    }
}

pub(crate) fn prepare_special_bodies(
    bodies: Query<Entity, (Prepared, Awake)>,
    mut preparer: BodyPreparer,
    mut prepared_bodies: ResMut<PreparedBodies>,
) {
    preparer.reader.clear_pose_cache();
    prepared_bodies.prepare_all(bodies.iter(), &mut preparer);
}

/// Keeps the SIMD step off the bodies that a solver has already advanced. With fluids, one that has just woken has no push for it to read.
pub(crate) fn mark_pushed_bodies(
    prepared_bodies: Res<PreparedBodies>,
    mut inverse_tensors: Query<&mut InverseInertiaWorld>,
) {
    for body in &prepared_bodies.list {
        let Ok(prepared) = &body.prepared else { continue };
        let is_marked = prepared.got_impulse;
        #[cfg(feature = "fluids")]
        let is_marked = is_marked || prepared.in_flight.is_some();
        if is_marked && let Ok(inverse_tensor) = inverse_tensors.get_mut(body.entity) {
            mark_for_scalar_step(inverse_tensor);
        }
    }
}

/// Parents come first, so that each body's outputs fit the pose that it ends up with.
pub(crate) fn step_special_bodies(
    bodies: Query<Entity, (Special, Awake)>,
    prepared_bodies: Res<PreparedBodies>,
    parents: Query<&ChildOf>,
    mut writer: BodyWriter,
    mut depths: Local<Inherited<u32>>,
) {
    let mut order: Vec<_> =
        bodies.iter().filter_map(|entity| prepared_bodies.get(entity)).collect();
    depths.clear();
    order.sort_by_cached_key(|body| {
        depths.above(body.entity, &parents, 0, |depth, _| Ok(depth + 1)).unwrap_or(0)
    });
    writer.clear_pose_cache();
    for body in order {
        writer.step_and_write_back(body.entity, &body.prepared);
    }
}

/// Steps and writes back the bodies that the lanes have just left. No other body's step waits for one of these.
pub(crate) fn step_leftovers(
    mut leftovers: ResMut<Leftovers>,
    prepared_bodies: Res<PreparedBodies>,
    frames: Res<ParentFrames>,
    parents: Query<&ChildOf>,
    mut access: ParamSet<(BodyPreparer, BodyWriter)>,
) {
    access.p1().clear_pose_cache();
    for entity in core::mem::take(&mut leftovers.0) {
        if let Some(body) = prepared_bodies.get(entity) {
            access.p1().step_and_write_back(entity, &body.prepared);
            continue;
        }
        // Its parent may have moved by now.
        let parent = parents.get(entity).ok().and_then(|child_of| frames.start_pose(child_of));
        let parent = parent.map(|pose| pose.map(|it| access.p0().reader.cells.enter(it, entity)));
        let prepared = match parent.unwrap_or(Ok(Pose::IDENTITY)) {
            Ok(parent) => access.p0().prepare_under(entity, parent),
            Err(fault) => Err(fault.into()),
        };
        access.p1().step_and_write_back(entity, &prepared);
    }
}

/// Empties the queue of pushes. A frozen or disabled body keeps its impulses, unless its fault is an overflow, which
/// they may have caused.
pub(crate) fn clear_pushes(
    mut queue: ResMut<QueuedPushes>,
    (mut shifts, mut drains): (ResMut<CenterShifts>, ResMut<Drains>),
    held: Query<&Frozen, Without<Static>>,
    dormancy: Dormancy,
    time: Res<Time>,
) {
    shifts.0.clear();
    drains.0.clear();
    if queue.0.is_empty() {
        return;
    }
    queue.0.retain(|&entity, pushes| {
        let frozen = dormancy.contains(entity)
            || held.get(entity).is_ok_and(|frozen| !frozen.has_overflowed);
        if frozen {
            (pushes.force, pushes.local_force) = default();
        } else {
            pushes.impulse = default();
        }
        (frozen || time.delta().is_zero()) && *pushes != default()
    });
}

#[cfg(not(feature = "contacts"))]
pub(crate) fn clear_prepared_bodies(mut prepared_bodies: ResMut<PreparedBodies>) {
    prepared_bodies.clear();
}

/// A tick of no length skips contacts, so it leaves its edits for the next.
pub(crate) fn end_tick(mut edits: ResMut<Edits>, time: Res<Time>) {
    if !time.delta().is_zero() {
        edits.motion = default();
    }
}

pub(crate) fn has_special_bodies(bodies: Query<(), (Prepared, Awake)>) -> bool {
    !bodies.is_empty()
}

pub(crate) fn has_leftovers(leftovers: Res<Leftovers>) -> bool {
    !leftovers.0.is_empty()
}
