//! A body together with everything that acts on it this tick.

use std::borrow::Cow;

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DMat3, DVec3},
    prelude::*,
};

use super::{
    attractors::Attractors,
    held::{
        AngularDamping, Force, Gravity, GravityScale, LinearDamping, LocalForce, LocalTorque,
        Torque,
    },
    part_forces::{PartForceSum, PartForces},
    queue::{Push, QueuedPushes},
    steering::{Steering, SteeringContext, SteeringMemory},
    welds::welded_freedom,
};
#[cfg(feature = "fluids")]
use crate::fluids::{
    implicit::{Load, Loads},
    reader::FluidReader,
};
use crate::{
    body::{
        Fault, Input,
        blocker::{AwaitedLevels, Blocker, ColliderBlocked},
        fault::{finite, non_negative},
        jointed::Jointed,
        state::{BodyState, BodyType},
    },
    mass::{
        draining::{Drain, Drains},
        weigh::CenterShifts,
    },
    math::{
        geometry::{
            pose::Pose,
            tensor::{mapped, outer, rotation_matrix},
        },
        motion::{
            attraction::{Attracted, Pull},
            rigid::ExternalForces,
        },
        rotation::quick_step::UNIT_TOLERANCE,
    },
    mounts::read::BodyReader,
};

/// A body at the start of a tick, with its queued impulses applied. If it gets an impulse from the solver,
/// that replaces its state with the one at the end of the tick.
#[derive(Clone, Copy)]
pub(crate) struct PreparedBody {
    pub state: BodyState,
    pub forces: ExternalForces,
    pub steering: Option<SteeringMemory>,
    /// Whether the `f32` step of a free body has all that it needs to know.
    pub is_free: bool,
    /// Whether the solver has pushed it, and so has already taken `state` to the end of the tick.
    pub got_impulse: bool,
    /// If fluids can act on it, what to add to `forces` when no contact or joint does.
    #[cfg(feature = "fluids")]
    pub in_flight: Option<Load>,
    /// Whether the surface of a fluid bears it up.
    #[cfg(feature = "fluids")]
    pub is_afloat: bool,
}

#[derive(QueryData)]
pub(crate) struct HeldForces {
    force: Option<&'static Force>,
    local_force: Option<&'static LocalForce>,
    torque: Option<&'static Torque>,
    local_torque: Option<&'static LocalTorque>,
    linear_damping: Option<&'static LinearDamping>,
    angular_damping: Option<&'static AngularDamping>,
    gravity_scale: Option<&'static GravityScale>,
}

/// All else that preparing a body reads.
#[derive(QueryData)]
struct Circumstances {
    collider_blocked: Option<&'static ColliderBlocked>,
    awaits_levels: Has<AwaitedLevels>,
}

#[derive(SystemParam)]
pub(crate) struct BodyPreparer<'w, 's> {
    pub reader: BodyReader<'w, 's>,
    held: Query<'w, 's, (HeldForces, Circumstances)>,
    steered: Query<'w, 's, (&'static Steering, &'static SteeringMemory)>,
    joint_marks: Query<'w, 's, &'static Jointed>,
    gravity: Option<Res<'w, Gravity>>,
    attractors: Res<'w, Attractors>,
    queue: Res<'w, QueuedPushes>,
    part_forces: Res<'w, PartForces>,
    shifts: Res<'w, CenterShifts>,
    drains: Res<'w, Drains>,
    #[cfg(feature = "fluids")]
    pub fluids: FluidReader<'w, 's>,
    pub time: Res<'w, Time>,
}

impl BodyPreparer<'_, '_> {
    #[cfg(feature = "contacts")]
    pub fn prepare(&mut self, entity: Entity) -> Result<PreparedBody, Blocker> {
        let parent = self.reader.parent_pose(entity)?;
        self.prepare_under(entity, parent)
    }

    /// As [`prepare`](Self::prepare), under a parent with the given world pose.
    pub fn prepare_under(&mut self, entity: Entity, parent: Pose) -> Result<PreparedBody, Blocker> {
        let steering = self.steering_context(entity);
        self.prepare_toward(entity, parent, steering.as_deref())
    }

    /// `None` unless the body steers. It is boxed, since few do.
    pub fn steering_context(&mut self, entity: Entity) -> Option<Box<SteeringContext>> {
        let target = self.steered.get(entity).ok()?.0.target();
        Some(Box::new(SteeringContext {
            target: target.and_then(|target| Some(self.reader.pose(target)?.affine.translation)),
            welded: welded_freedom(entity, &self.joint_marks, &mut self.reader),
        }))
    }

    /// As [`prepare_under`](Self::prepare_under), given its [`steering_context`](Self::steering_context) too. It needs no
    /// cache, so threads can share it.
    pub fn prepare_toward(
        &self,
        entity: Entity,
        parent: Pose,
        context: Option<&SteeringContext>,
    ) -> Result<PreparedBody, Blocker> {
        let (mut prepared, _gravity) = self.prepare_held(entity, parent, &self.attractors)?;
        let state = prepared.state;
        if state.body_type != BodyType::Dynamic {
            return Ok(prepared);
        }
        let (pushes, dt) = (self.queue.0.get(&entity), f64::from(self.time.delta_secs()));
        if let Some(pushes) = pushes {
            if !pushes.is_finite() {
                return Err(Fault::Overflow.into());
            }

            // A force at a world point keeps its lever arm for the tick. On a fast wheel, a point that
            // turned with the body would average its torque away.
            let at_points = Push { central: DVec3::ZERO, ..pushes.force };
            let torque = at_points.moment(&state, rotation_matrix(state.rigid.spin.rotation));
            if dt > 0.0 {
                prepared.add(
                    &Push { central: pushes.force.central, torque, ..default() },
                    &pushes.local_force,
                    dt,
                );
                prepared.forces.force += pushes.force.offset / dt;
            }
        }
        #[cfg(feature = "fluids")]
        prepared.immerse(self.fluids.loads(
            entity,
            &state,
            &prepared.forces,
            _gravity,
            self.time.delta_secs(),
        )?);
        if let Some(context) = context.filter(|_| dt > 0.0)
            && let Ok((steering, &memory)) = self.steered.get(entity)
        {
            let memory = steering.steer(memory, &prepared.state, &prepared.forces, context, dt)?;
            prepared.forces.torque += memory.torque;
            prepared.steering = Some(memory);
        }
        prepared.is_free &= prepared.forces.force_arms == DMat3::ZERO;
        Ok(prepared)
    }

    /// The body with its queued impulses, its held forces and the pull of the `attractors`, and what it would fall by.
    #[inline]
    pub fn prepare_held(
        &self,
        entity: Entity,
        parent: Pose,
        attractors: &Attractors,
    ) -> Result<(PreparedBody, DVec3), Blocker> {
        let state = self.reader.read_under(entity, parent)?;
        let (held, other) = self.held.get(entity).map_err(|_| Blocker::Waiting)?;
        if let Some(ColliderBlocked(blocker)) = other.collider_blocked {
            return Err(blocker.clone());
        }
        let mut prepared = PreparedBody::new(state);
        if state.body_type != BodyType::Dynamic {
            return Ok((prepared, DVec3::ZERO));
        }
        if other.awaits_levels {
            return Err(Blocker::Waiting);
        }

        if let Some(drains) = self.drains.0.get(&entity) {
            self.apply_drains(entity, drains, &mut prepared.state);
            prepared.is_free = false;
        }
        if let Some(&shift) = self.shifts.0.get(&entity) {
            prepared.state.rigid.position -= state.rigid.spin.rotation * shift * state.free_axes;
            prepared.is_free = false;
        }
        if let Some(pushes) = self.queue.0.get(&entity).filter(|pushes| pushes.is_finite()) {
            pushes.apply_impulses(&mut prepared.state);
        }
        let mut pull = None;
        if state.mass > 0.0 && !attractors.0.is_empty() {
            prepared.is_free &= !self.reader.parents.contains(entity);
            pull = self.pull(entity, &prepared, attractors);
        }
        let gravity = self.gravity.as_ref().map_or(Vec3::ZERO, |gravity| gravity.0);
        prepared.forces = held.forces(&state, gravity, pull)?;
        if let Some(sum) = self.part_forces.0.get(&entity) {
            let PartForceSum { world, local } = sum.as_ref().map_err(Clone::clone)?;
            prepared.add(world, local, 1.0);
        }
        Ok((prepared, held.gravity(gravity, pull)))
    }

    /// A body that the lanes could take gets the bits that they would give.
    fn pull(
        &self,
        entity: Entity,
        prepared: &PreparedBody,
        attractors: &Attractors,
    ) -> Option<Pull<f32>> {
        let (state, components) = (&prepared.state, self.reader.bodies.get(entity).ok()?);
        let (rigid, transform) = (&state.rigid, self.reader.transforms.get(entity).ok()?);
        let mut body = Attracted {
            rotation: transform.rotation.into(),
            momentum: rigid.spin.momentum.as_vec3().into(),
            inertia: components.inertia.quick(),
            center: state.center.as_vec3().into(),
            velocity: rigid.velocity.as_vec3().into(),
            mass: state.mass as f32,
        };
        let mut origin = components.translation(transform);
        if !(prepared.is_free
            && (transform.rotation.length_squared() - 1.0).abs() <= UNIT_TOLERANCE)
        {
            let (rotation, spin) = (rigid.spin.rotation.as_quat(), rigid.angular_velocity());
            (origin, body.center) = (state.world_center(), Vec3::ZERO.into());
            body.rotation = rotation.into();
            body.momentum = components.inertia.angular_momentum(rotation, spin.as_vec3()).into();
            body.velocity = rigid.velocity_at(origin).as_vec3().into();
        }
        Some(attractors.pull(entity, origin, &body, self.time.delta_secs()))
    }

    pub fn gravity_scale(&self, entity: Entity) -> f64 {
        self.held.get(entity).map_or(1.0, |(held, _)| held.scale().into())
    }

    /// Takes from `state` the momentum of the mass that has left, so that every point of the rest keeps its velocity.
    fn apply_drains(&self, entity: Entity, drains: &[Drain], state: &mut BodyState) {
        let Ok(body) = self.reader.bodies.get(entity) else { return };
        // L has been made from a written ω with the new inertia already.
        let written = body.angular.written_velocity(self.reader.stage_ticks.since_step());
        let spin = written.unwrap_or(body.angular.velocity.0).as_dvec3();
        let axes = rotation_matrix(state.rigid.spin.rotation);
        for Drain { before, after } in drains {
            state.rigid.velocity +=
                spin.cross(axes * (after.center - before.center)) * state.free_axes;
            let change = match state.anchor {
                Some(_) => {
                    after.precise_tensor_about(state.local_pivot)
                        - before.precise_tensor_about(state.local_pivot)
                }
                None => after.tensor - before.tensor,
            };
            if written.is_none() {
                state.rigid.apply_impulse(DVec3::ZERO, mapped(change, axes) * spin);
            }
        }
    }
}

impl PreparedBody {
    /// With nothing acting on it.
    #[inline]
    pub fn new(state: BodyState) -> Self {
        Self {
            state,
            forces: ExternalForces::NONE,
            steering: None,
            is_free: state.is_free,
            got_impulse: false,
            #[cfg(feature = "fluids")]
            in_flight: None,
            #[cfg(feature = "fluids")]
            is_afloat: false,
        }
    }

    /// Its state after `dt` seconds in which it touches nothing.
    pub fn advanced(&self, dt: f64) -> BodyState {
        let mut state = self.state;
        state.advance(&self.forces_in_flight(), dt);
        state
    }

    /// Whether a contact, a joint or the surface of a fluid bears on it.
    #[cfg(feature = "contacts")]
    #[inline]
    pub fn is_borne(&self) -> bool {
        #[cfg(feature = "fluids")]
        if self.is_afloat {
            return true;
        }
        self.got_impulse
    }

    /// What acts on it if no contact or joint does.
    #[inline]
    pub fn forces_in_flight(&self) -> Cow<'_, ExternalForces> {
        #[cfg(feature = "fluids")]
        if let Some(load) = &self.in_flight {
            return Cow::Owned(load.added_to(self.forces));
        }
        Cow::Borrowed(&self.forces)
    }

    /// Adds what the fluids do to it, if they can act on it.
    #[cfg(feature = "fluids")]
    #[inline]
    pub fn immerse(&mut self, loads: Option<Loads>) {
        (self.in_flight, self.is_afloat) =
            loads.map_or((None, false), |it| (Some(it.in_flight), it.is_afloat));
        if let Some(loads) = loads {
            self.forces = loads.held.added_to(self.forces);
        }
    }

    /// Adds pushes in the world's axes and in the body's, spread over `time`.
    fn add(&mut self, world: &Push, local: &Push, time: f64) {
        let forces = &mut self.forces;
        forces.force += world.sum() / time;
        forces.torque += world.torque / time;
        forces.force_arms += world.force_arms(&self.state) / time;
        forces.local_force += local.sum() / time;
        forces.local_torque += local.moment(&self.state, DMat3::IDENTITY) / time;
    }
}

impl HeldForcesItem<'_, '_> {
    #[inline]
    fn scale(&self) -> f32 {
        self.gravity_scale.map_or(1.0, |scale| scale.0)
    }

    /// What it would fall by, if nothing held it. `pull` is as for [`forces`](Self::forces).
    #[inline]
    pub fn gravity(&self, gravity: Vec3, pull: Option<Pull<f32>>) -> DVec3 {
        let uniform = gravity * self.scale();
        pull.map_or(uniform, |pull| uniform + Vec3::from(pull.acceleration) * self.scale())
            .as_dvec3()
    }

    /// `pull` is that of any attractors.
    #[inline]
    pub fn forces(
        &self,
        state: &BodyState,
        gravity: Vec3,
        pull: Option<Pull<f32>>,
    ) -> Result<ExternalForces, Fault> {
        let vector = |value: Option<Vec3>, input| {
            finite(value.unwrap_or_default(), input).map(|()| value.unwrap_or_default().as_dvec3())
        };
        let rate = |value: Option<f32>, input| {
            non_negative(value.unwrap_or_default(), input)
                .map(|()| value.unwrap_or_default().into())
        };
        let mut forces = ExternalForces {
            torque: vector(self.torque.map(|it| it.0), Input::Torque)?,
            local_torque: vector(self.local_torque.map(|it| it.0), Input::LocalTorque)?,
            angular_damping: rate(self.angular_damping.map(|it| it.0), Input::AngularDamping)?,
            ..ExternalForces::NONE
        };
        if state.mass == 0.0 {
            return Ok(forces);
        }
        let scale = self.scale();
        finite(gravity, Input::Gravity)?;
        finite(Vec3::splat(scale), Input::GravityScale)?;
        let gravity = self.gravity(gravity, pull);
        if let Some(pull) = pull {
            forces.torque = (forces.torque.as_vec3() + Vec3::from(pull.torque) * scale).as_dvec3();
        }
        forces.gravity = DVec3::select(state.free_axes.cmpeq(DVec3::ZERO), DVec3::ZERO, gravity);
        forces.force = vector(self.force.map(|it| it.0), Input::Force)?;
        forces.local_force = vector(self.local_force.map(|it| it.0), Input::LocalForce)?;
        forces.linear_damping = rate(self.linear_damping.map(|it| it.0), Input::LinearDamping)?;
        if state.center != state.local_pivot {
            let arm = state.center - state.local_pivot;
            forces.force_arms = outer(forces.force + gravity * state.mass, arm);
            forces.local_torque += arm.cross(forces.local_force);
        }
        Ok(forces)
    }
}
