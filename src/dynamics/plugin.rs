//! The order of a tick of bodies that act on each other, and the components that it depends on.

use bevy::prelude::*;

use super::{
    ccd::clamp_motion,
    context::Disturbances,
    detection::{find_pairs, prepare_and_wake, prepare_touching, run_narrow_phase},
    free_flight::place_flying_bodies,
    islands::{Islands, update_islands},
    pile_ups::split_pile_ups,
    recording::record_contacts,
    sleeping::{FallingAsleep, clear_prepared, put_to_sleep, update_sleep_timers},
    solve::solve_islands,
    sync::{
        ContactsReplaced, NotStepped, apply_edits, notice_moved_ancestors, notice_pushed_sleepers,
        notice_replaced_contacts,
    },
};
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaLocal, InverseInertiaWorld, Kinematic,
        LinearVelocity, Sleeping,
        edits::{Edit, Edits, WatchEdits},
        jointed::Jointed,
        stages::{ScanForEdits, StepSchedule, StepSet},
    },
    collision::{SleepingDisabled, colliders::Colliders, world::CollisionWorld},
    diagnostics::{TimedStage, lap},
    forces::{
        AngularDamping, Force, GravityScale, LinearDamping, LocalForce, LocalTorque, Steering,
        Torque,
    },
    mounts::{Hinge, HingeAngle, HingeRate, LockedAxes, Pivot},
};

#[cfg(feature = "joints")]
use {
    super::mechanisms::{list_links, place_links},
    crate::joints::{
        plugin::{JointSet, has_joints},
        solve::solve_mechanisms,
    },
};

/// The start of [`StepSet::Solve`], after which whatever a game has disturbed is awake.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct WakeDisturbed;

pub(crate) fn plugin(app: &mut App) {
    let wake = (notice_pushed_sleepers, apply_edits, prepare_and_wake, lap(TimedStage::Prepare));
    let pair = (
        prepare_touching,
        place_flying_bodies,
        split_pile_ups,
        find_pairs,
        lap(TimedStage::BroadPhase),
    );
    let collide = (run_narrow_phase, lap(TimedStage::NarrowPhase));
    let solve = (update_islands, lap(TimedStage::Islands), solve_islands, lap(TimedStage::Solver));
    let finish = (
        clamp_motion,
        lap(TimedStage::ContinuousCollision),
        update_sleep_timers,
        record_contacts,
        lap(TimedStage::SleepAndEvents),
    );
    #[cfg(feature = "joints")]
    let (pair, collide) = {
        app.configure_sets(StepSchedule, JointSet::Solve.after(WakeDisturbed).before(place_links))
            .configure_sets(
                StepSchedule,
                JointSet::Store.after(solve_islands).before(clamp_motion),
            );
        // Finding the pairs may have woken more mechanisms.
        (
            ((place_links, list_links).chain().run_if(has_joints), pair.chain()),
            ((solve_mechanisms, list_links).chain().run_if(has_joints), collide.chain()),
        )
    };
    let tick = (
        wake.chain().in_set(WakeDisturbed),
        pair.chain(),
        collide.chain(),
        solve.chain(),
        finish.chain(),
    );
    let settle = (put_to_sleep, clear_prepared, lap(TimedStage::SleepAndEvents));

    app.register_type::<(Sleeping, SleepingDisabled)>()
        .init_resource::<Islands>()
        .init_resource::<Disturbances>()
        .init_resource::<FallingAsleep>()
        .init_resource::<ContactsReplaced>()
        .add_plugins(watch_edits)
        .add_systems(
            StepSchedule,
            (notice_replaced_contacts, notice_moved_ancestors).in_set(ScanForEdits),
        )
        .add_systems(StepSchedule, tick.chain().in_set(StepSet::Solve).run_if(has_work))
        .add_systems(StepSchedule, settle.chain().in_set(StepSet::Settle).run_if(has_work));
}

/// A game with no colliders, mounts or joints pays for none of this.
fn has_work(
    time: Res<Time>,
    bodies: Res<CollisionWorld>,
    edits: Res<Edits>,
    replaced: Res<ContactsReplaced>,
) -> bool {
    !time.delta().is_zero() && (!bodies.is_empty() || !edits.motion.is_empty() || replaced.0)
}

/// An awake body is read on each tick anyway, so most columns are scanned only for resting ones. Whatever
/// changes a mass or a collider is noticed before the step, and arrives here as an edit too.
fn watch_edits(app: &mut App) {
    use Edit::{Motion, Rest};
    app.configure_sets(StepSchedule, Rest.run_if(|bodies: Res<CollisionWorld>| !bodies.is_empty()))
        .watch_despawns::<Colliders>(Motion)
        .watch_despawns::<Hinge>(Motion)
        .watch_despawns::<Pivot>(Motion)
        .watch_despawns::<Jointed>(Motion)
        .watch_presence::<Hinge, ()>(Motion)
        .watch_presence::<Pivot, ()>(Motion)
        .watch::<Transform, NotStepped>(Rest)
        .watch::<InverseInertiaLocal, With<Sleeping>>(Rest)
        .watch::<InverseInertiaWorld, With<Sleeping>>(Rest)
        .watch::<AngularMomentum, With<Sleeping>>(Rest)
        .watch::<AngularVelocity, With<Sleeping>>(Rest)
        .watch::<LinearVelocity, With<Sleeping>>(Rest)
        .watch::<Kinematic, With<Sleeping>>(Rest)
        .watch::<SleepingDisabled, With<Sleeping>>(Rest)
        .watch::<GravityScale, With<Sleeping>>(Rest)
        .watch::<AngularDamping, With<Sleeping>>(Rest)
        .watch::<LinearDamping, With<Sleeping>>(Rest)
        .watch::<Force, With<Sleeping>>(Rest)
        .watch::<LocalForce, With<Sleeping>>(Rest)
        .watch::<Torque, With<Sleeping>>(Rest)
        .watch::<LocalTorque, With<Sleeping>>(Rest)
        .watch::<Steering, With<Sleeping>>(Rest)
        .watch::<Hinge, With<Sleeping>>(Rest)
        .watch::<HingeAngle, With<Sleeping>>(Rest)
        .watch::<HingeRate, With<Sleeping>>(Rest)
        .watch::<Pivot, With<Sleeping>>(Rest)
        .watch::<LockedAxes, With<Sleeping>>(Rest);
}
