//! Carrying the bodies that a solver keeps pushing over from one tick to the next.
//!
//! Unless such a body has been edited, only its motion and its forces need reading. It then has the bits that reading all of it
//! would give.

use bevy::{ecs::query::QueryData, prelude::*};

use super::routing::{Awake, Ordinary};
#[cfg(feature = "fluids")]
use crate::fluids::reader::FluidReader;
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaLocal, InverseInertiaWorld, LinearVelocity,
        SpinStamp,
        changes::{StageTicks, TickRange},
        scalar_step::is_marked_for_scalar_step,
    },
    forces::{
        Gravity,
        attractors::Attractors,
        prepare::{HeldForces, PreparedBody},
        prepared_bodies::PreparedBodies,
    },
    mass::{ComputedMass, RigidBody},
    math::geometry::pose::{Pose, unit},
};

#[derive(QueryData)]
pub(crate) struct ResumedBody {
    transform: &'static Transform,
    velocity: &'static LinearVelocity,
    momentum: &'static AngularMomentum,
    held: HeldForces,
    stamp: Ref<'static, SpinStamp>,
    angular_velocity: Ref<'static, AngularVelocity>,
    inverse_tensor: Ref<'static, InverseInertiaWorld>,
    inertia: Ref<'static, InverseInertiaLocal>,
    mass: Ref<'static, ComputedMass>,
}

type FreeRoot = (Ordinary, Awake, With<RigidBody>, Without<ChildOf>);

/// Drops the last tick's prepared bodies, but for those that it can bring up to date.
pub(crate) fn resume_bodies(
    bodies: Query<ResumedBody, FreeRoot>,
    (gravity, attractors): (Option<Res<Gravity>>, Res<Attractors>),
    stage_ticks: StageTicks,
    #[cfg(feature = "fluids")] (fluids, time): (FluidReader, Res<Time>),
    mut prepared_bodies: ResMut<PreparedBodies>,
) {
    let (gravity, since) = (gravity.map_or(Vec3::ZERO, |it| it.0), stage_ticks.since_step());
    prepared_bodies.retain(|entry| match &mut entry.prepared {
        Ok(prepared)
            if entry.is_root
                && prepared.got_impulse
                && prepared.is_free
                && attractors.0.is_empty() =>
        {
            let Ok(body) = bodies.get(entry.entity) else { return false };
            let is_resumed = !body.is_edited(since) && body.resume(prepared, gravity);
            #[cfg(feature = "fluids")]
            let is_resumed = is_resumed && {
                let gravity = body.held.gravity(gravity, None);
                let loads = fluids.loads(
                    entry.entity,
                    &prepared.state,
                    &prepared.forces,
                    gravity,
                    time.delta_secs(),
                );
                loads.map(|loads| prepared.immerse(loads)).is_ok()
            };
            is_resumed
        }
        _ => false,
    });
}

impl ResumedBodyItem<'_, '_> {
    fn is_edited(&self, since: TickRange) -> bool {
        is_marked_for_scalar_step(self.inverse_tensor.last_changed(), since)
            || since.contains_any(&[
                self.stamp.last_changed(),
                self.angular_velocity.last_changed(),
                self.inertia.last_changed(),
                self.mass.last_changed(),
            ])
    }

    /// Returns whether its input is good.
    fn resume(&self, prepared: &mut PreparedBody, gravity: Vec3) -> bool {
        let (state, translation) =
            (&mut prepared.state, self.stamp.precise(self.transform.translation));
        let rotation = Pose::IDENTITY.child_rotation(unit(self.transform.rotation.as_dquat()));
        let position =
            Pose::IDENTITY.affine.transform_point3(translation) + rotation * state.center;
        (state.start_position, state.start_rotation) = (position, rotation);
        let rigid = &mut state.rigid;
        (rigid.position, rigid.velocity) = (position, self.stamp.precise_velocity(self.velocity.0));
        (rigid.spin.rotation, rigid.spin.momentum) = (rotation, self.momentum.as_dvec3());
        let is_finite = (position + rigid.velocity + rigid.spin.momentum).is_finite();
        let Ok(forces) = self.held.forces(state, gravity, None) else { return false };
        (prepared.forces, prepared.steering, prepared.got_impulse) = (forces, None, false);
        is_finite && state.mass > 0.0
    }
}
