//! The resources of the step, and the components that it depends on.

use bevy::prelude::*;

use super::{
    clock::{LastTick, Warp},
    free::Leftovers,
    parents::ParentFrames,
};
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaWorld, Sleeping, Static, TumbleClock,
        edits::{Edit, WatchEdits},
    },
    forces::{attractors::Attractors, part_forces::PartForces, prepared_bodies::PreparedBodies},
    mounts::{LockedAxes, Planar},
};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<TumbleClock>()
        .init_resource::<TumbleClock>()
        .init_resource::<LastTick>()
        .init_resource::<Warp>()
        .init_resource::<PartForces>()
        .init_resource::<Attractors>()
        .init_resource::<PreparedBodies>()
        .init_resource::<ParentFrames>()
        .init_resource::<Leftovers>()
        .watch::<Static, ()>(Edit::Motion)
        .watch::<AngularMomentum, With<Static>>(Edit::Motion)
        .watch::<AngularVelocity, With<Static>>(Edit::Motion)
        .watch::<InverseInertiaWorld, With<Static>>(Edit::Motion)
        .watch_presence::<Sleeping, ()>(Edit::Motion)
        .watch_presence::<LockedAxes, ()>(Edit::Motion)
        .watch_presence::<Planar, ()>(Edit::Motion);
}
