//! The entities that no step reaches: static bodies, colliders with no body, and mounts with no body.

use bevy::prelude::*;

use super::bits::write;
use crate::{
    body::{
        AngularVelocity, Fault, Input, InverseInertiaLocal, InverseInertiaWorld, Kinematic,
        MountAnchor, PendingAngularVelocity, Static, blocker::ColliderBlocked, changes::StageTicks,
        edits::Edits, fault::finite, jointed::JointMark, labels::EntityLabels,
        report::FaultReporter, writes::AngularComponents,
    },
    forces::Steering,
    mounts::{Hinge, HingeRate, Pivot},
};

type Unsettled = Or<(With<Fault>, With<PendingAngularVelocity>, With<ColliderBlocked>)>;

/// Zeroes the outputs of the static bodies that were edited, or that have anything else to be done.
pub(crate) fn hold_static_bodies(
    edits: Res<Edits>,
    statics: Query<(), With<Static>>,
    unsettled: Query<Entity, (With<Static>, Unsettled)>,
    mut bodies: Query<(AngularComponents, Has<Kinematic>)>,
    mut massless: Query<&mut AngularVelocity, Without<InverseInertiaWorld>>,
    mut hinges: Query<(&mut HingeRate, &mut MountAnchor)>,
    collider_blocked: Query<&ColliderBlocked>,
    (mut reporter, stage_ticks): (FaultReporter, StageTicks),
) {
    let edited = edits.motion.iter().copied().filter(|&entity| statics.contains(entity));
    let mut disturbed: Vec<_> = edited.chain(&unsettled).collect();
    disturbed.sort_unstable();
    disturbed.dedup();
    for entity in disturbed {
        // A kinematic body's ω is its state, and must outlast the zero.
        let written = bodies.get(entity).ok().and_then(|(body, is_kinematic)| {
            let state = Some(body.velocity.0).filter(|&spin| is_kinematic && spin != Vec3::ZERO);
            body.written_velocity(stage_ticks.since_step()).or(state)
        });
        let result = finite(written.unwrap_or_default(), Input::AngularVelocity);
        if let Ok((mut body, _)) = bodies.get_mut(entity) {
            body.keep_pending(written, &mut reporter.commands);
            if result.is_ok() {
                write(&mut body.velocity, |w| &mut w.0, Vec3::ZERO);
                write(&mut body.inverse_tensor, |i| &mut i.0, Mat3::ZERO);
            }
            body.renew_stamp();
        }
        if let Ok(mut velocity) = massless.get_mut(entity) {
            write(&mut velocity, |w| &mut w.0, Vec3::ZERO);
        }
        if let Ok((mut rate, mut anchor)) = hinges.get_mut(entity)
            && rate.0 == anchor.rate
        {
            (rate.0, anchor.rate) = (0.0, 0.0);
        }
        match result {
            Ok(()) => {
                reporter.report_collider(entity, collider_fault(collider_blocked.get(entity).ok()))
            }
            Err(_) => reporter.report(entity, result),
        }
    }
}

/// A fluid that is nothing else keeps its own fault.
#[cfg(feature = "fluids")]
type NotOnlyFluid = Or<(Without<crate::fluids::Fluid>, With<crate::mass::parts::PartOwner>)>;
#[cfg(not(feature = "fluids"))]
type NotOnlyFluid = ();

/// Keeps the fault of an entity that is not a body true to its collider, if it has one.
pub(crate) fn report_collider_faults(
    colliders: Query<
        (Entity, Option<&ColliderBlocked>),
        (
            Or<(With<Fault>, With<ColliderBlocked>)>,
            Without<InverseInertiaLocal>,
            Without<Static>,
            Without<JointMark>,
            NotOnlyFluid,
        ),
    >,
    mut reporter: FaultReporter,
) {
    for (entity, collider_blocked) in &colliders {
        reporter.report_collider(entity, collider_fault(collider_blocked));
    }
}

/// These do nothing on an entity that is not a body, which is easily forgotten on a node of a scene.
pub(crate) fn warn_of_idle_mounts(
    idle: Query<
        Entity,
        (
            Or<(Added<Hinge>, Added<Pivot>, Added<Steering>)>,
            Without<InverseInertiaLocal>,
            Without<Static>,
        ),
    >,
    labels: EntityLabels,
) {
    for entity in &idle {
        warn!(
            "{} is not a body, so its Hinge, Pivot or Steering does nothing; add RigidBody",
            labels.of(entity)
        );
    }
}

fn collider_fault(collider_blocked: Option<&ColliderBlocked>) -> Result<(), Fault> {
    collider_blocked.map_or(Ok(()), |blocked| blocked.0.clone().into_result())
}
