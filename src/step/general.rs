//! Every body that the lanes leave, one at a time.

use bevy::prelude::*;

use super::{
    free::Special,
    store::{Stalled, Store},
};
use crate::{
    body::{Fault, InverseInertiaLocal, InverseInertiaWorld, Sleeping, Static, ancestry::Ancestry},
    forces::{
        QueuedPushes,
        loader::{Batch, Loader},
        thrusters::Thrusts,
    },
    mass::weigh::Shifts,
};

/// The bodies of ordinary tables that the lanes have left, untouched.
#[derive(Resource, Default)]
pub(super) struct Remaining(pub Vec<Entity>);

/// Keeps the lanes off the bodies that have something waiting for them outside their components.
pub(super) fn flag_pushed_bodies(
    (queue, thrusts, shifts): (Res<QueuedPushes>, Res<Thrusts>, Res<Shifts>),
    mut flags: Query<&mut InverseInertiaWorld, Without<Static>>,
) {
    for &entity in queue.0.keys().chain(thrusts.0.keys()).chain(shifts.0.keys()) {
        if let Ok(mut flag) = flags.get_mut(entity) {
            flag.set_changed();
        }
    }
}

pub(super) fn load_special_bodies(
    bodies: Query<Entity, (With<InverseInertiaLocal>, Special, Without<Static>, Without<Sleeping>)>,
    mut loader: Loader,
    mut batch: ResMut<Batch>,
) {
    loader.motions.forget_poses();
    batch.0.extend(bodies.iter().map(|entity| (entity, loader.load(entity))));
}

pub(super) fn step_remaining_bodies(
    (mut remaining, mut batch): (ResMut<Remaining>, ResMut<Batch>),
    mut set: ParamSet<(Loader, Store)>,
    parents: Query<&ChildOf>,
    (mut depths, mut order): (Local<Ancestry<u32>>, Local<Vec<(u32, usize)>>),
) {
    for entity in core::mem::take(&mut remaining.0) {
        let loaded = set.p0().load(entity);
        set.p1().finish(entity, &loaded);
    }

    // Parents come first, so that each body's outputs fit the pose that it ends up with.
    depths.clear();
    let mut depth =
        |entity| depths.above(entity, &parents, 0, |depth, _| Ok(depth + 1)).unwrap_or(0);
    order.extend(batch.0.iter().enumerate().map(|(index, &(entity, _))| (depth(entity), index)));
    order.sort_unstable();
    let mut store = set.p1();
    store.forget_poses();
    for (_, index) in order.drain(..) {
        let (entity, loaded) = &batch.0[index];
        store.finish(*entity, loaded);
    }
    batch.0.clear();
}

/// Only the impulses of a body that could not be stepped are kept. If they are what it could not be
/// stepped for, they go too, since nothing else could mend it.
pub(super) fn clear_pushes(
    mut queue: ResMut<QueuedPushes>,
    mut shifts: ResMut<Shifts>,
    held: Query<Option<&Fault>, (With<Stalled>, Without<Static>)>,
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
