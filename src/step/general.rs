//! Every body that the lanes leave, one at a time.

use bevy::prelude::*;

use super::{
    free::Special,
    write_back::{BodyWriter, Frozen},
};
use crate::{
    body::{
        Fault, InverseInertiaLocal, InverseInertiaWorld, Sleeping, Static, edits::Edits,
        inherited::Inherited,
    },
    forces::{
        QueuedPushes,
        part_forces::PartForces,
        prepare::{ActiveBodies, BodyPreparer},
    },
    mass::weigh::CenterShifts,
};

/// The bodies of ordinary tables that the lanes have left, untouched.
#[derive(Resource, Default)]
pub(super) struct Leftovers(pub Vec<Entity>);

/// Keeps the lanes off the bodies that were edited, or that have something waiting for them outside
/// their components. The flag is the change tick of `InverseInertiaWorld`, which the lanes scan anyway.
pub(super) fn flag_edited_bodies(
    edits: Res<Edits>,
    queue: Res<QueuedPushes>,
    part_forces: Res<PartForces>,
    shifts: Res<CenterShifts>,
    mut flags: Query<&mut InverseInertiaWorld, Without<Static>>,
) {
    let pushed = queue.0.keys().chain(part_forces.0.keys()).chain(shifts.0.keys());
    for &entity in pushed.chain(&edits.motion) {
        if let Ok(mut flag) = flags.get_mut(entity) {
            flag.set_changed();
        }
    }
}

pub(super) fn load_special_bodies(
    bodies: Query<Entity, (With<InverseInertiaLocal>, Special, Without<Static>, Without<Sleeping>)>,
    mut preparer: BodyPreparer,
    mut batch: ResMut<ActiveBodies>,
) {
    preparer.reader.clear_pose_cache();
    batch.0.extend(bodies.iter().map(|entity| (entity, preparer.prepare(entity))));
}

pub(super) fn step_remaining_bodies(
    (mut remaining, mut batch): (ResMut<Leftovers>, ResMut<ActiveBodies>),
    mut set: ParamSet<(BodyPreparer, BodyWriter)>,
    parents: Query<&ChildOf>,
    (mut depths, mut order): (Local<Inherited<u32>>, Local<Vec<(u32, usize)>>),
) {
    for entity in core::mem::take(&mut remaining.0) {
        let prepared = set.p0().prepare(entity);
        set.p1().finish(entity, &prepared);
    }

    // Parents come first, so that each body's outputs fit the pose that it ends up with.
    depths.clear();
    let mut depth =
        |entity| depths.above(entity, &parents, 0, |depth, _| Ok(depth + 1)).unwrap_or(0);
    order.extend(batch.0.iter().enumerate().map(|(index, &(entity, _))| (depth(entity), index)));
    order.sort_unstable();
    let mut store = set.p1();
    store.clear_pose_cache();
    for (_, index) in order.drain(..) {
        let (entity, prepared) = &batch.0[index];
        store.finish(*entity, prepared);
    }
    batch.0.clear();
}

/// Only the impulses of a body that could not be stepped are kept. If they are what it could not be
/// stepped for, they go too, since nothing else could mend it.
pub(super) fn clear_pushes(
    mut queue: ResMut<QueuedPushes>,
    mut shifts: ResMut<CenterShifts>,
    held: Query<Option<&Fault>, (With<Frozen>, Without<Static>)>,
    time: Res<Time>,
) {
    shifts.0.clear();
    if queue.0.is_empty() {
        return;
    }
    queue.0.retain(|&entity, pushes| {
        let frozen = held.get(entity).is_ok_and(|fault| fault != Some(&Fault::Overflow));
        if frozen {
            (pushes.force, pushes.local_force) = default();
        } else {
            pushes.impulse = default();
        }
        (frozen || time.delta().is_zero()) && *pushes != default()
    });
}

/// A tick of no length skips contacts, so it leaves its edits for the next.
pub(super) fn clear_edits(mut edits: ResMut<Edits>, time: Res<Time>) {
    if !time.delta().is_zero() {
        edits.motion = default();
    }
}
