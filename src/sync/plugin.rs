//! What the persistent world adds to the app, and the components that it depends on.

use bevy::prelude::*;

use super::edits::{ContactsReplaced, NotStepped};
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaLocal, InverseInertiaWorld, Kinematic,
        LinearVelocity, Sleeping,
        edits::{Edit, Edits, WatchEdits},
        jointed::Jointed,
    },
    collision::{SleepingDisabled, colliders::Colliders, world::PhysicsWorld},
    dynamics::{
        context::Disturbances, islands::Islands, sleeping::FallingAsleep, solve::MaxSubsteps,
    },
    forces::{
        AngularDamping, Force, GravityScale, LinearDamping, LocalForce, LocalTorque, Steering,
        Torque,
    },
    mounts::{Hinge, HingeAngle, HingeRate, LockedAxes, Pivot},
};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(Sleeping, SleepingDisabled)>()
        .init_resource::<Islands>()
        .init_resource::<MaxSubsteps>()
        .init_resource::<Disturbances>()
        .init_resource::<FallingAsleep>()
        .init_resource::<ContactsReplaced>()
        .add_plugins((watch_edits, super::migration::plugin));
}

/// A game with no colliders, mounts or joints pays for none of this.
pub(crate) fn has_work(
    world: Res<PhysicsWorld>,
    edits: Res<Edits>,
    replaced: Res<ContactsReplaced>,
) -> bool {
    !world.is_empty() || !edits.motion.is_empty() || replaced.0
}

/// An awake body is read on each tick anyway, so most columns are scanned only for resting ones. Whatever
/// changes a mass or a collider is noticed before the step, and arrives here as an edit too.
fn watch_edits(app: &mut App) {
    use Edit::Motion;
    app.watch_despawns::<Colliders>(Motion)
        .watch_despawns::<Hinge>(Motion)
        .watch_despawns::<Pivot>(Motion)
        .watch_despawns::<Jointed>(Motion)
        .watch_presence::<Hinge, ()>(Motion)
        .watch_presence::<Pivot, ()>(Motion)
        .watch::<Transform, NotStepped>(Motion)
        .watch::<InverseInertiaLocal, With<Sleeping>>(Motion)
        .watch::<InverseInertiaWorld, With<Sleeping>>(Motion)
        .watch::<AngularMomentum, With<Sleeping>>(Motion)
        .watch::<AngularVelocity, With<Sleeping>>(Motion)
        .watch::<LinearVelocity, With<Sleeping>>(Motion)
        .watch::<Kinematic, With<Sleeping>>(Motion)
        .watch::<SleepingDisabled, With<Sleeping>>(Motion)
        .watch::<GravityScale, With<Sleeping>>(Motion)
        .watch::<AngularDamping, With<Sleeping>>(Motion)
        .watch::<LinearDamping, With<Sleeping>>(Motion)
        .watch::<Force, With<Sleeping>>(Motion)
        .watch::<LocalForce, With<Sleeping>>(Motion)
        .watch::<Torque, With<Sleeping>>(Motion)
        .watch::<LocalTorque, With<Sleeping>>(Motion)
        .watch::<Steering, With<Sleeping>>(Motion)
        .watch::<Hinge, With<Sleeping>>(Motion)
        .watch::<HingeAngle, With<Sleeping>>(Motion)
        .watch::<HingeRate, With<Sleeping>>(Motion)
        .watch::<Pivot, With<Sleeping>>(Motion)
        .watch::<LockedAxes, With<Sleeping>>(Motion);
}
