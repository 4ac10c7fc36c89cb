//! The system parameter through which a game pushes bodies.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{body_forces::BodyForces, error::ForcesError, queue::QueuedPushes};
use crate::{
    body::{TumbleClock, inherited::Inherited, labels::EntityLabels},
    mass::tree::IsBody,
    math::{Impact, geometry::pose::Pose, motion::impact::Response},
    mounts::read::BodyReader,
};

/// Pushes bodies, from any schedule, and reads how they move.
///
/// Pushes are queued for the next tick, so nothing depends on the frame rate. An impulse counts once,
/// even on the spawn frame or before a mesh has loaded. A force acts for the caller's own
/// `Time::delta`: call it on every run, from `Update` or `FixedUpdate`, and it gives the same push each
/// second, and none while paused. From `Update` it arrives a frame late, so hover from `FixedUpdate`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # #[derive(Component)]
/// # struct Target;
/// fn hit(mut forces: Forces, target: Single<Entity, With<Target>>) -> Result {
///     forces.get_mut(*target)?.apply_impulse_at(Vec3::X, Vec3::new(0.0, 1.5, 0.0));
///     Ok(())
/// }
/// # bevy::ecs::system::assert_is_system::<(), (), _>(hit);
/// ```
///
/// # What it borrows
///
/// It writes only [`QueuedPushes`]. It reads `Time`, [`TumbleClock`], `Transform`, `ChildOf`, `Name`, and the components
/// of a body's state and mounts: its momentum, velocities, inertia, computed mass, pivot, hinge (with
/// its angle and rate) and locks. To write one of those in the same system, take turns:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # #[derive(Component)]
/// # struct Ball;
/// fn serve(mut set: ParamSet<(Query<&mut Transform>, Forces)>, ball: Single<Entity, With<Ball>>) -> Result {
///     set.p0().get_mut(*ball)?.translation = Vec3::ZERO;
///     set.p1().get_mut(*ball)?.apply_impulse(Vec3::Y);
///     Ok(())
/// }
/// # bevy::ecs::system::assert_is_system::<(), (), _>(serve);
/// ```
#[derive(SystemParam)]
pub struct Forces<'w, 's> {
    pub(super) reader: BodyReader<'w, 's>,
    bodies: Query<'w, 's, (), IsBody>,
    owners: Local<'s, Inherited<Option<Entity>>>,
    queue: ResMut<'w, QueuedPushes>,
    time: Res<'w, Time>,
    clock: Option<Res<'w, TumbleClock>>,
    labels: EntityLabels<'w, 's>,
}

impl Forces<'_, '_> {
    /// The body that `entity` is, or is a part of. Its local frame is the body's, not the part's.
    ///
    /// # Errors
    ///
    /// If there is no body at or above `entity`.
    pub fn get_mut(&mut self, entity: Entity) -> Result<BodyForces<'_>, ForcesError> {
        let mut owner = Some(entity);
        if !self.bodies.contains(entity) {
            self.owners.clear();
            let own = |entity| self.bodies.contains(entity).then_some(entity);
            owner = self.owners.nearest(entity, &self.reader.parents, own);
        }
        let entity = owner.ok_or(ForcesError::NotABody(entity))?;

        self.reader.clear_pose_cache();
        let parent = self.reader.parent_pose(entity).ok();
        let transform = self.reader.transforms.get(entity).copied().unwrap_or_default();
        Ok(BodyForces {
            entity,
            pose: parent
                .unwrap_or(Pose::IDENTITY)
                .then(&self.reader.local_poses.of(entity).unwrap_or(Pose::IDENTITY)),
            parent,
            transform,
            body: self.reader.bodies.get(entity).ok(),
            since: self.reader.stage_ticks.since_step(),
            queue: &mut self.queue,
            delta: self.time.delta_secs().into(),
            clock_speed: self
                .clock
                .as_ref()
                .map_or(1.0, |clock| f64::from(clock.speed).min(clock.max_ticks.max(1).into())),
            name: self.labels.name(entity),
        })
    }

    /// Applies the impulse of a hit to `body`, and its opposite to `other`, or to nothing for the fixed
    /// world. It returns the first, in N·s: zero if they are already parting.
    ///
    /// It sees the impulses queued so far, so the same hit reported twice counts once.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tumble::prelude::*;
    /// fn bounce(mut forces: Forces, bodies: Query<(Entity, &Transform), With<RigidBody>>) -> Result {
    ///     for (ball, transform) in bodies.iter().filter(|(_, it)| it.translation.y < 0.5) {
    ///         let ground = Impact::new(transform.translation - Vec3::Y * 0.5, Dir3::Y);
    ///         forces.apply_contact_impulse(ball, None, ground.with_restitution(0.8).with_friction(0.5))?;
    ///     }
    ///     Ok(())
    /// }
    /// # bevy::ecs::system::assert_is_system::<(), (), _>(bounce);
    /// ```
    ///
    /// # Errors
    ///
    /// If either is not a body, has a fault or has yet to be weighed. Nothing is applied then.
    pub fn apply_contact_impulse(
        &mut self,
        body: Entity,
        other: Option<Entity>,
        impact: Impact,
    ) -> Result<Vec3, ForcesError> {
        let second = other
            .map(|other| {
                self.get_mut(other).and_then(|it| Ok((it.entity, it.response(impact.point)?)))
            })
            .transpose()?;
        let mut first = self.get_mut(body)?;
        let usable = (impact.point + *impact.normal).is_finite()
            && !(impact.restitution + impact.friction).is_nan();
        if !first.accepts(usable) || second.is_some_and(|(entity, _)| entity == first.entity) {
            return Ok(Vec3::ZERO);
        }
        let against = second.map_or(Response::FIXED, |(_, response)| response);
        let impulse = first.response(impact.point)?.against(against, impact).as_vec3();
        if impulse == Vec3::ZERO || !first.accepts(impulse.is_finite()) {
            return Ok(Vec3::ZERO);
        }
        first.apply_impulse_at(impulse, impact.point);
        if let Some((other, _)) = second {
            self.get_mut(other)?.apply_impulse_at(-impulse, impact.point);
        }
        Ok(impulse)
    }
}
