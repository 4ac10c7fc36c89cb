//! The pushes and the getters of one body.

use bevy::{math::DVec3, prelude::*};

use super::{
    error::ForcesError,
    queue::{Pushes, QueuedPushes},
};
use crate::{
    body::{
        changes::TickRange,
        labels::EntityLabel,
        state::{BodyState, BodyType},
    },
    math::{geometry::pose::Pose, motion::impact::Response},
    mounts::{Planar, read::BodyComponentsReadOnlyItem},
};

/// One body, from [`Forces::get_mut`](crate::Forces::get_mut).
///
/// Forces are in N, torques in N·m, and their impulses in N·s and N·m·s. Vectors and points are in
/// world space, or with `local` in the name, in the body's own. A local point starts at the entity's
/// origin, not at its centre of mass, and the body's scale applies to it. A push with no point acts at
/// the centre of mass.
///
/// A push that is not finite is dropped with a warning. One on a [`Static`](crate::Static) or
/// [`Kinematic`](crate::Kinematic) body does nothing. While a body waits for its mass or has a
/// [`Fault`](crate::Fault), its impulses are kept and its forces are not.
///
/// The velocities include the writes and the impulses that the next tick will apply. They leave out the
/// motion of any parent: for the muzzle of a turret, add the ship's `velocity_at` the same point.
pub struct BodyForces<'a> {
    pub(super) entity: Entity,
    pub(super) pose: Pose,
    pub(super) parent: Option<Pose>,
    pub(super) transform: Transform,
    /// `None` for a static body with no inertia.
    pub(super) body: Option<BodyComponentsReadOnlyItem<'a, 'a>>,
    pub(super) since: TickRange,
    pub(super) queue: &'a mut QueuedPushes,
    pub(super) delta: f64,
    pub(super) clock_speed: f64,
    pub(super) name: Option<&'a Name>,
}

impl BodyForces<'_> {
    /// Pushes for the caller's `Time::delta`.
    pub fn apply_force(&mut self, force: Vec3) {
        self.push_for_delta(force, DVec3::ZERO, |pushes, force| pushes.force.central += force);
    }

    /// Pushes at `point` for the caller's `Time::delta`.
    pub fn apply_force_at(&mut self, force: Vec3, point: Vec3) {
        self.apply_force_at_world_point(force, point.as_dvec3());
    }

    /// [`apply_force_at`](Self::apply_force_at), with a point that keeps its digits far from the origin.
    pub fn apply_force_at_world_point(&mut self, force: Vec3, point: DVec3) {
        let point = self.to_local_point(point);
        self.push_for_delta(force, point, |pushes, force| pushes.force.add_at(force, point));
    }

    /// Turns for the caller's `Time::delta`.
    pub fn apply_torque(&mut self, torque: Vec3) {
        self.push_for_delta(torque, DVec3::ZERO, |pushes, torque| pushes.force.torque += torque);
    }

    /// Pushes, turning with the body, for the caller's `Time::delta`.
    pub fn apply_local_force(&mut self, force: Vec3) {
        self.push_for_delta(force, DVec3::ZERO, |pushes, force| {
            pushes.local_force.central += force
        });
    }

    /// Pushes at `point`, turning with the body, for the caller's `Time::delta`.
    pub fn apply_local_force_at(&mut self, force: Vec3, point: Vec3) {
        let point = point.as_dvec3() * self.pose.scale;
        self.push_for_delta(force, point, |pushes, force| pushes.local_force.add_at(force, point));
    }

    /// Turns about an axis of the body for the caller's `Time::delta`.
    pub fn apply_local_torque(&mut self, torque: Vec3) {
        self.push_for_delta(torque, DVec3::ZERO, |pushes, torque| {
            pushes.local_force.torque += torque
        });
    }

    /// Pushes with a force that depends on position, such as that of a spring or a magnet. `field` is given the centre of mass.
    ///
    /// Call it on every tick, from the fixed schedule and before [`TumbleSystems`](crate::TumbleSystems). It asks for the force
    /// where the body will be halfway through the tick, and so keeps the energy of any field that has a potential.
    /// [`apply_force`](Self::apply_force) with the present position adds energy on every tick.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tumble::prelude::*;
    /// fn tether(mut forces: Forces, buoy: Single<Entity, With<RigidBody>>) -> Result {
    ///     forces.get_mut(*buoy)?.apply_field(|position| -40.0 * position);
    ///     Ok(())
    /// }
    /// # bevy::ecs::system::assert_is_system::<(), (), _>(tether);
    /// ```
    pub fn apply_field(&mut self, field: impl FnOnce(Vec3) -> Vec3) {
        if let Some(midway) = self.midway() {
            self.apply_force(field(midway.world_center().as_vec3()));
        }
    }

    /// [`apply_field`](Self::apply_field) at a `local_point` of the body, whose world position `field` is given.
    pub fn apply_field_at(&mut self, local_point: Vec3, field: impl FnOnce(Vec3) -> Vec3) {
        if let Some(midway) = self.midway() {
            let lever = self.lever_in(&midway, local_point);
            let force = field((midway.world_center() + lever).as_vec3());
            self.apply_force(force);
            if force.is_finite() {
                self.apply_torque(lever.cross(force.as_dvec3()).as_vec3());
            }
        }
    }

    /// Where [`apply_field_at`](Self::apply_field_at) takes `local_point` to be, in the world. A spring between two bodies
    /// needs it for its other end.
    #[must_use]
    pub fn midway_point(&self, local_point: Vec3) -> Vec3 {
        match self.midway() {
            Some(midway) => midway.world_center() + self.lever_in(&midway, local_point),
            None => self.pose.affine.transform_point3(local_point.as_dvec3()),
        }
        .as_vec3()
    }

    /// Changes the linear momentum, once.
    pub fn apply_impulse(&mut self, impulse: Vec3) {
        self.push(impulse.as_dvec3(), DVec3::ZERO, |pushes, impulse| {
            pushes.impulse.central += impulse
        });
    }

    /// Hits the body at `point`, once.
    pub fn apply_impulse_at(&mut self, impulse: Vec3, point: Vec3) {
        self.apply_impulse_at_world_point(impulse, point.as_dvec3());
    }

    /// [`apply_impulse_at`](Self::apply_impulse_at), with a point that keeps its digits far from the origin.
    pub fn apply_impulse_at_world_point(&mut self, impulse: Vec3, point: DVec3) {
        let point = self.to_local_point(point);
        self.push(impulse.as_dvec3(), point, |pushes, impulse| {
            pushes.impulse.add_at(impulse, point)
        });
    }

    /// Changes the angular momentum, once.
    pub fn apply_angular_impulse(&mut self, impulse: Vec3) {
        self.push(impulse.as_dvec3(), DVec3::ZERO, |pushes, impulse| {
            pushes.impulse.torque += impulse
        });
    }

    /// [`apply_impulse`](Self::apply_impulse), in the body's frame as it is now.
    pub fn apply_local_impulse(&mut self, impulse: Vec3) {
        self.push(self.to_world_vector(impulse), DVec3::ZERO, |pushes, impulse| {
            pushes.impulse.central += impulse
        });
    }

    /// [`apply_impulse_at`](Self::apply_impulse_at), in the body's frame as it is now.
    pub fn apply_local_impulse_at(&mut self, impulse: Vec3, point: Vec3) {
        let point = point.as_dvec3() * self.pose.scale;
        self.push(self.to_world_vector(impulse), point, |pushes, impulse| {
            pushes.impulse.add_at(impulse, point)
        });
    }

    /// [`apply_angular_impulse`](Self::apply_angular_impulse), in the body's frame as it is now.
    pub fn apply_local_angular_impulse(&mut self, impulse: Vec3) {
        self.push(self.to_world_vector(impulse), DVec3::ZERO, |pushes, impulse| {
            pushes.impulse.torque += impulse
        });
    }

    /// [`apply_torque`](Self::apply_torque) about Z, for a [`Planar`] body.
    pub fn apply_planar_torque(&mut self, torque: f32) {
        self.apply_torque(vec3(0.0, 0.0, torque));
    }

    /// [`apply_angular_impulse`](Self::apply_angular_impulse) about Z, for a [`Planar`] body.
    pub fn apply_planar_angular_impulse(&mut self, impulse: f32) {
        self.apply_angular_impulse(vec3(0.0, 0.0, impulse));
    }

    /// The body's own entity, also when it was found through a part.
    #[must_use]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The world position of the body's origin, in metres.
    #[must_use]
    pub fn translation(&self) -> Vec3 {
        self.pose.affine.translation.as_vec3()
    }

    /// The same with all its digits, as in [`WorldPosition`](crate::WorldPosition).
    #[must_use]
    pub fn world_position(&self) -> DVec3 {
        self.pose.affine.translation
    }

    /// The world rotation.
    #[must_use]
    pub fn rotation(&self) -> Quat {
        self.pose.rotation.as_quat()
    }

    /// The angle about Z, in radians from −π to π, for a [`Planar`] body.
    #[must_use]
    pub fn planar_angle(&self) -> f32 {
        Planar::angle(self.rotation())
    }

    /// The world position of the centre of mass, in metres. It is the origin until the body is weighed.
    #[must_use]
    pub fn center_of_mass(&self) -> Vec3 {
        self.state().map_or(self.translation(), |state| state.world_center().as_vec3())
    }

    /// The velocity of the centre of mass, in m/s.
    #[must_use]
    pub fn linear_velocity(&self) -> Vec3 {
        let stored = || {
            self.body.as_ref().and_then(|body| body.linear).map_or(Vec3::ZERO, |linear| linear.0)
        };
        self.state()
            .map_or_else(stored, |state| state.rigid.velocity_at(state.world_center()).as_vec3())
    }

    /// In rad/s.
    #[must_use]
    pub fn angular_velocity(&self) -> Vec3 {
        let stored = || self.body.as_ref().map_or(Vec3::ZERO, |body| body.angular.velocity.0);
        self.state().map_or_else(stored, |state| state.rigid.angular_velocity().as_vec3())
    }

    /// The velocity, in m/s, of the point of the body that is at the world `point`.
    #[must_use]
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity_at_world_point(point.as_dvec3())
    }

    /// [`velocity_at`](Self::velocity_at), with a point that keeps its digits far from the origin.
    #[must_use]
    pub fn velocity_at_world_point(&self, point: DVec3) -> Vec3 {
        let arm = (point - self.pose.affine.translation).as_vec3();
        let stored = || self.linear_velocity() + self.angular_velocity().cross(arm);
        self.state().map_or_else(stored, |state| state.rigid.velocity_at(point).as_vec3())
    }

    /// The energy of its translation and its rotation, in joules. It is zero for a body that has no
    /// known mass or that nothing can push.
    #[must_use]
    pub fn kinetic_energy(&self) -> f32 {
        self.state().filter(|state| state.body_type == BodyType::Dynamic).map_or(
            0.0,
            |BodyState { rigid, mass, .. }| {
                (0.5 * (mass * rigid.velocity.length_squared()
                    + rigid.spin.momentum.dot(rigid.angular_velocity()))) as f32
            },
        )
    }

    pub(super) fn state(&self) -> Option<BodyState> {
        let mut state =
            self.body.as_ref()?.state(&self.transform, self.parent?, self.since).ok()?;
        if let Some(pushes) = self.queue.0.get(&self.entity) {
            pushes.apply_impulses(&mut state);
        }
        Some(state)
    }

    pub(super) fn midway(&self) -> Option<BodyState> {
        let dt = self.delta * self.clock_speed;
        Some(self.state()?.midway(if dt.is_finite() { dt } else { 0.0 }))
    }

    /// From the centre of mass to `local_point`, in the world, when the body is as in `state`.
    pub(super) fn lever_in(&self, state: &BodyState, local_point: Vec3) -> DVec3 {
        state.rigid.spin.rotation * (local_point.as_dvec3() * self.pose.scale - state.center)
    }

    pub(super) fn response(&self, point: Vec3) -> Result<Response, ForcesError> {
        if self.body.as_ref().is_none_or(|body| body.body_type() == BodyType::Static) {
            return Ok(Response::FIXED);
        }
        let state = self.state().ok_or(ForcesError::NotReady(self.entity))?;
        let (rigid, point) = (&state.rigid, point.as_dvec3());
        Ok(Response::new(
            rigid.velocity_at(point),
            point - rigid.position,
            rigid.inverse_mass,
            state.inverse_inertia(),
        ))
    }

    /// Warns unless a push is `finite`.
    pub(super) fn accepts(&self, finite: bool) -> bool {
        if !finite {
            warn!(
                "A push on {} is dropped: it, its point or the body's pose is NaN or infinite",
                EntityLabel(self.entity, self.name)
            );
        }
        finite
    }

    /// A world point in the frame of `ComputedMass`.
    fn to_local_point(&self, point: DVec3) -> DVec3 {
        self.pose.axes().transpose() * (point - self.pose.affine.translation)
    }

    fn to_world_vector(&self, local: Vec3) -> DVec3 {
        self.pose.axes() * local.as_dvec3()
    }

    fn push_for_delta(&mut self, vector: Vec3, point: DVec3, add: impl FnOnce(&mut Pushes, DVec3)) {
        self.push(vector.as_dvec3() * self.delta, point, add);
    }

    fn push(&mut self, vector: DVec3, point: DVec3, add: impl FnOnce(&mut Pushes, DVec3)) {
        let dynamic = self.body.as_ref().is_some_and(|body| body.body_type() == BodyType::Dynamic);
        if self.accepts(vector.is_finite() && point.is_finite()) && dynamic && vector != DVec3::ZERO
        {
            add(self.queue.0.entry(self.entity).or_default(), vector);
        }
    }
}
